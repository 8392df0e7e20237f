"""`sketerm-async screenshot`: a picture of a page."""

from pathlib import Path

import click

from ... import Page
from ..._wire.page.images import ImageFormat
from .. import destination, options
from ..pages import Loader, with_loader

_FORMATS: dict[str, ImageFormat] = {"png": "png", "jpeg": "jpeg", "jpg": "jpeg", "webp": "webp"}


@click.command("screenshot")
@click.argument("url", type=options.URL)
@destination.option
@click.option("--full-page", is_flag=True, help="The whole document, not just the viewport.")
@click.option(
    "--format",
    "form",
    type=click.Choice(list(_FORMATS), case_sensitive=False),
    help="By default it follows the name of the file, or is png.",
)
@click.option("--quality", type=click.IntRange(1, 100), help="For JPEG and WebP.  [default: 80]")
@click.option("--scale", type=click.FloatRange(0.5, 4), help="Pixels for each CSS pixel.")
@with_loader
def command(
    url: str,
    out: str | None,
    full_page: bool,
    form: str | None,
    quality: int | None,
    scale: float | None,
    loader: Loader,
) -> None:
    """Save a picture of URL, and print the file's path."""
    form = form or Path(out or "").suffix[1:].lower() or "png"
    if form not in _FORMATS:
        raise click.UsageError(f"A picture cannot be a .{form} file. Use .png, .jpg or .webp.")

    async def report(page: Page) -> None:
        picture = await page.screenshot(full_page=full_page, format=_FORMATS[form], quality=quality)
        destination.write(picture.data, out, f"screenshot.{form}")

    loader.run(url, report, device_scale_factor=scale)
