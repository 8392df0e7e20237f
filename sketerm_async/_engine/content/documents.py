"""Taking a tab's document, with its frames, and having its text extracted."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from typing import NamedTuple, TypeVar

from ..._reader.jobs import Extraction, Job
from ..._wire.errors import FailedError, NavigationError
from ..._wire.page.navigation import without_credentials
from ..chromium.devtools import DevToolsError, Json
from ..core.frames import DocumentGoneError, Frame
from ..core.tab import Tab
from .workers import Workers

T = TypeVar("T")

# For all the frames of a page together. One that spins must not cost the page its text.
FRAMES_SECONDS = 3.0
_MAX_TRIES = 10
_SLOT = re.compile(r'<frame n="(\d+)"/>')
# A frame's own landmark must not pass for that of the page.
_MAIN = re.compile(r"<(/?)main\b")


class Rendered(NamedTuple):
    job: Job
    url: str
    matches: int
    unread_frames: list[str]


async def from_document(tab: Tab, read: Callable[[], Awaitable[T]]) -> T:
    """`read()` of the page's document, again if it navigates meanwhile.

    Raises `NavigationError` if all that there is to read is Chromium's error page or blank one.
    """
    loads = tab.loads
    await tab.until(lambda: loads.pending is None)
    for _ in range(_MAX_TRIES):
        _check_loaded(tab)
        try:
            result = await read()
        except DocumentGoneError:
            await loads.settle("domcontentloaded")
        else:
            _check_loaded(tab)
            return result
    raise FailedError(f"the page navigated {_MAX_TRIES} times while it was being read")


def _check_loaded(tab: Tab) -> None:
    loads = tab.loads
    if loads.shown.is_error_page:
        navigation = loads.shown.navigation()
    elif loads.last.dropped and (loads.last.overdue or tab.url == "about:blank"):
        navigation = loads.last.navigation()
    else:
        return
    cause = "no answer in time" if loads.last.overdue and loads.last.dropped else navigation.cause
    raise NavigationError(
        f"there is nothing to read: {without_credentials(navigation.url)} did not load: {cause}",
        details={"outcome": navigation.outcome.value, "status": navigation.status},
    )


async def rendered(
    tab: Tab, *, selector: str | None, main_only: bool, with_refs: bool = False
) -> Rendered:
    """What the page shows, ready for `extract`."""
    page = await tab.main.call("readRendered", selector, with_refs)
    unread: list[str] = []
    deadline = asyncio.get_running_loop().time() + FRAMES_SECONDS
    xml = await _with_frames(tab.main, page, unread, deadline)
    job = Job(xml, page["title"], main_only, page["article"])
    return Rendered(job, page["url"], page["matches"], unread)


async def extract(tab: Tab, job: Job) -> Extraction:
    return await tab.engine.service(Workers).extract(job)


async def _with_frames(frame: Frame, page: Json, unread: list[str], deadline: float) -> str:
    async def inside(ref: str, src: str) -> str:
        try:
            async with asyncio.timeout_at(deadline):
                child = await _frame_of(frame, ref)
                content = child and await child.call("readRendered", None, False)
        except (TimeoutError, DocumentGoneError, DevToolsError):
            child = content = None
        if child and content and _has_loaded(content["url"], src):
            xml = await _with_frames(child, content, unread, deadline)
            return _MAIN.sub(r"<\1div", xml)
        unread.append(without_credentials(src))
        return ""

    if not page["frames"]:
        return str(page["xml"])
    contents = await asyncio.gather(*(inside(ref, src) for ref, src in page["frames"]))
    return _SLOT.sub(lambda slot: contents[int(slot[1])], page["xml"])


async def _frame_of(parent: Frame, ref: str) -> Frame | None:
    element = await parent.call_for_handle("elementOf", ref)
    if element is None:
        return None
    try:
        return await parent.content_frame(element)
    finally:
        element.release()


def _has_loaded(url: str, src: str) -> bool:
    is_waiting = url == "about:blank" and src.startswith("http")
    return not is_waiting and not url.startswith("chrome-error:")
