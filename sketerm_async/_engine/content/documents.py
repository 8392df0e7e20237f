"""Taking a tab's document, with its frames, and having its text extracted."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NamedTuple, TypeVar

from ..._reader.jobs import Options, Reading, RenderedDocument, RenderedJob
from ..._wire.errors import FailedError, NavigationError
from ..._wire.page.navigation import without_credentials
from ..._wire.urls import split_url
from ..chromium.devtools import DevToolsError, Json
from ..core.frames import DocumentGoneError, Frame
from ..core.tab import Tab
from ..tasks import run_all
from .workers import Workers

T = TypeVar("T")

# For all the frames of a page together. One that spins must not cost the page its text.
FRAMES_SECONDS = 3.0
_MAX_TRIES = 10


class Rendered(NamedTuple):
    job: RenderedJob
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


async def rendered(tab: Tab, options: Options, *, with_refs: bool = False) -> Rendered:
    """What the page shows, ready for `extract`."""
    scope = (options.selector, options.exclude, options.menus)
    page = await tab.main.call("readRendered", *scope, with_refs)
    unread: list[str] = []
    deadline = asyncio.get_running_loop().time() + FRAMES_SECONDS

    async def with_frames(frame: Frame, content: Json) -> RenderedDocument:
        inner = await run_all(inside(frame, ref, src) for ref, src in content["frames"])
        return RenderedDocument(_without_password(content["json"], content["url"]), tuple(inner))

    async def inside(frame: Frame, ref: str, src: str) -> RenderedDocument | None:
        try:
            async with asyncio.timeout_at(deadline):
                child = await frame.call_for_frame("elementOf", ref)
                content = child and await child.call(
                    "readRendered", None, options.exclude, None, False
                )
        except (TimeoutError, DocumentGoneError, DevToolsError):
            child = content = None
        if child and content and _has_loaded(content["url"], src):
            return await with_frames(child, content)
        unread.append(without_credentials(src))
        return None

    job = RenderedJob(await with_frames(tab.main, page), options)
    return Rendered(job, page["matches"], unread)


async def extract(tab: Tab, job: RenderedJob) -> Reading:
    return await tab.engine.service(Workers).run(job)


def _without_password(text: str, url: str) -> str:
    """A script can write the page's own address anywhere."""
    parts = split_url(url)
    has_login = parts.username or parts.password
    # In the normal form, a login's own `@` is percent-encoded.
    credentials = parts.href.partition("//")[2].partition("@")[0] if has_login else ""
    return text.replace(f"//{credentials}@", "//") if credentials else text


def _has_loaded(url: str, src: str) -> bool:
    is_waiting = url == "about:blank" and src.startswith("http")
    return not is_waiting and not url.startswith("chrome-error:")
