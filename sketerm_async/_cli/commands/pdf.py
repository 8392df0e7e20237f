"""`sketerm-async pdf`: a page as it would print."""

import tempfile
from typing import Any

import anyio
import click

from ... import Page
from .. import destination, options
from ..pages import Loader, with_loader


@click.command("pdf")
@click.argument("url", type=options.URL)
@destination.option
@click.option(
    "--paper",
    type=click.Choice(["a4", "letter", "legal"], case_sensitive=False),
    help="By default, the size that the page's CSS asks for, or else letter.",
)
@click.option("--landscape", is_flag=True, help="Turn the paper on its side.")
@click.option("--background/--no-background", default=True, help="Print background colours.")
@click.option("--margins/--no-margins", default=True, help="Leave a margin.")
@with_loader
def command(url: str, out: str | None, loader: Loader, **layout: Any) -> None:
    """Save URL as a PDF, and print the file's path."""

    async def report(page: Page) -> None:
        with tempfile.TemporaryDirectory(prefix="sketerm-pdf-") as folder:
            draft = anyio.Path(folder, "page.pdf")
            await page.pdf(draft, **layout)
            destination.write(await draft.read_bytes(), out, draft.name)

    loader.run(url, report)
