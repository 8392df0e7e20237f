"""What an action changed that a person could see, and that a tree does not show."""

from .. import Page
from .._wire.errors import FailedError, NavigationError, UnavailableError
from .._wire.package_files import text_beside

_NO_ANSWER = (FailedError, NavigationError, UnavailableError)


async def watch_looks(page: Page) -> None:
    await _run(page, "watch")


async def changed_looks(page: Page) -> list[str] | None:
    """A line for each change since `watch_looks`. None if a part of the page cannot be watched."""
    return await _run(page, "report")


async def _run(page: Page, what: str) -> list[str] | None:
    try:
        lines: list[str] | None = await page.evaluate(
            text_beside(__file__, "looks.js"), what, isolated=True
        )
    except _NO_ANSWER:
        return None
    return lines
