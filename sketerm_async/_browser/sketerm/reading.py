"""Reading and pictures on a Sketerm, which gives only Markdown, HTML, links and a PNG."""

import anyio.to_thread
from msgspec.structs import replace

from ..._wire.arguments.content import (
    ContentArguments,
    MatchesArguments,
    ReadArguments,
    ScreenshotArguments,
)
from ..._wire.codec import to_facts
from ..._wire.errors import ConflictError
from ..._wire.page.images import convert_image
from ..._wire.page.navigation import Outcome, without_credentials
from ..._wire.results import ToolResult
from ..base.core import PageCore
from ..base.countdown import Countdown
from ..content.reading import read_text
from .fallbacks import Facts, fallback


@fallback(ReadArguments)
async def _read(page: PageCore, arguments: ReadArguments, seconds: float) -> ToolResult:
    # It would read the browser's error page.
    if page.navigation.outcome in (Outcome.NETWORK_ERROR, Outcome.BLOCKED):
        page.navigation.raise_for_status()
    return await page.send(replace(arguments, whole=False), seconds)


@fallback(ContentArguments)
async def _content(page: PageCore, wanted: ContentArguments, seconds: float) -> Facts:
    """What Sketerm's Markdown lacks, and what it cannot be asked, is read from the HTML."""
    markdown, html, time = None, "", Countdown(seconds, "read")
    if "article" in wanted.parts and wanted.links and wanted.images and not wanted.exclude:
        scope = ReadArguments(selector=wanted.selector, include_chrome=wanted.include_chrome)
        markdown = await read_text(page, "markdown", scope, seconds)
    url, title = without_credentials(page.url), page.title
    try:
        html = await read_text(page, "body", ReadArguments(mode="raw"), time.left())
    except ConflictError:
        if markdown is None or "html" in wanted.parts:
            raise
    facts: Facts = {"url": url, "title": page.title, "html": html}
    if "links" in wanted.parts:
        links = await page.face.links(timeout=time.left())
        facts["links"] = list(dict.fromkeys(link.url for link in links))
    if "article" in wanted.parts:
        # Slow to import.
        from .articles import article_of

        article = await anyio.to_thread.run_sync(
            article_of, markdown, html, url, title, wanted, abandon_on_cancel=True
        )
        facts["article"] = to_facts(article)
    return facts


@fallback(MatchesArguments)
async def _matches(page: PageCore, arguments: MatchesArguments, seconds: float) -> Facts:
    from ..._reader.matches import of_stored
    from ..._reader.tree.stored import StoredPage

    html, url = await page.face.html(timeout=seconds), page.url if "://" in page.url else ""
    matches = await anyio.to_thread.run_sync(
        lambda: of_stored(StoredPage(html, url), arguments.queries), abandon_on_cancel=True
    )
    return {"matches": to_facts(matches)}


@fallback(ScreenshotArguments)
async def _screenshot(page: PageCore, wanted: ScreenshotArguments, seconds: float) -> ToolResult:
    if wanted.full_page or wanted.clip:
        page.backend.require("engine", "a picture of anything but the viewport")
    result = await page.send(ScreenshotArguments(), seconds)
    if wanted.format == "png" or not result.images:
        return result
    png = result.images[0]
    data = await anyio.to_thread.run_sync(convert_image, png, wanted.format, wanted.quality)
    return replace(result, images=(data,))
