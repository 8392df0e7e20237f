"""`sketerm-async snapshot`: a page's accessibility tree."""

import click

from ... import Page
from .. import options, output
from ..pages import Loader, with_loader

_FIELDS = ("id", "role", "name", "value", "states", "depth", "parent")


@click.command("snapshot")
@click.argument("url", type=options.URL)
@click.option("--interactive", is_flag=True, help="Only what takes input, with its headings.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each node.")
@with_loader
def command(url: str, interactive: bool, as_json: bool, loader: Loader) -> None:
    """Print the roles, names and refs of URL, one node on each line."""

    async def report(page: Page) -> None:
        snapshot = await page.snapshot(interactive=interactive)
        if not as_json:
            output.echo(snapshot.text.rstrip("\n"))
            return
        for node in snapshot.nodes:
            output.echo_json({name: getattr(node, name) for name in _FIELDS})

    loader.run(url, report)
