"""The tools for one frame: which element holds it, and sending it elsewhere."""

import asyncio
import contextlib

from ...._wire.arguments.scripts import (
    ElementResult,
    FrameElementArguments,
    FrameLoadArguments,
    FrameLoadResult,
    FramesOfArguments,
    FramesOfResult,
)
from ...._wire.errors import InvalidArgsError
from ...._wire.page.navigation import Navigation, Outcome
from ... import cdp
from ...chromium.devtools import DevToolsError
from ...core.frames import DocumentGoneError, Frame
from ...core.loads import wire_form
from ...core.registry import tool
from ...core.tab import Tab
from ...core.turns import TURN
from ...tree.positions import owner_ref
from ...tree.tree import tree_of

_STATUS = "performance.getEntriesByType('navigation')[0]?.responseStatus ?? 0"
_FAILURES = {"net::ERR_ABORTED": Outcome.ABORTED, "net::ERR_BLOCKED_BY_CLIENT": Outcome.BLOCKED}


def _embedded(tab: Tab, key: str) -> tuple[Frame, Frame]:
    frame = tab.frames.named(key)
    if frame.parent is None:
        raise InvalidArgsError("the main frame is not inside an element")
    return frame, frame.parent


@tool(FrameElementArguments, acts=False)
async def web_frame_element(tab: Tab, arguments: FrameElementArguments) -> ElementResult:
    """The id of the element that holds a frame."""
    frame, parent = _embedded(tab, arguments.frame)
    return ElementResult(id=tree_of(tab).id_of(parent, await owner_ref(frame)))


@tool(FramesOfArguments, acts=False)
async def web_element_frames(tab: Tab, arguments: FramesOfArguments) -> FramesOfResult:
    """The frame that an element is in, and the one that it holds."""
    owner, ref = tree_of(tab).locate(arguments.id)
    content = await owner.call_for_frame("elementOf", ref)
    return FramesOfResult(owner=owner.key, content=content.key if content else None)


@tool(FrameLoadArguments, timed=False)
async def web_frame_load(tab: Tab, arguments: FrameLoadArguments) -> FrameLoadResult:
    """Send an embedded frame to `url`, if one is given, and wait for its load."""
    (frame, _), url = _embedded(tab, arguments.frame), arguments.url
    # Interception judges these. DevTools would also let a frame show a file.
    if url is not None and not url.lower().startswith(("http://", "https://", "about:blank")):
        raise InvalidArgsError("a frame can be sent to an http or https URL, or to about:blank")
    TURN.get().end(is_early=True)
    outcome, error, status, settled = Outcome.PENDING, None, None, False
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(arguments.timeout):
            error = None if url is None else await _commit(tab, frame, url)
            if error:
                outcome = _FAILURES.get(error, Outcome.NETWORK_ERROR)
            else:
                status = await _ask(tab, frame, _STATUS) or None
                outcome = Outcome.HTTP_ERROR if (status or 0) >= 400 else Outcome.PAGE
                outcome = outcome if status else Outcome.NON_HTTP
                if arguments.stage != "commit":
                    await _ask(tab, frame, _reached(arguments.stage))
            settled = True
    loads = (each for each in reversed(tab.requests.log) if each.type == "Document")
    request = next((each for each in loads if each.frame_id == frame.id), None)
    navigation = Navigation(
        seq=request.seq if request and status else None,
        outcome=outcome,
        url=url if url and (error or outcome is Outcome.PENDING) else frame.url,
        requested_url=url,
        status=status,
        error=error,
        settled=settled,
    )
    return FrameLoadResult(navigation=wire_form(navigation))


async def _commit(tab: Tab, frame: Frame, url: str) -> str | None:
    """Chromium's error, if the frame has no new document to show."""
    document = frame.document
    # A frame that moves to another process answers no more on its old session.
    with contextlib.suppress(DevToolsError):
        started = await frame.session.send(cdp.Page.Navigate(url, frame_id=frame.id))
        is_status = started.error_text == "net::ERR_HTTP_RESPONSE_CODE_FAILURE"
        if not started.loader_id or (started.error_text and not is_status):
            return started.error_text
    await tab.until(lambda: frame.document != document and bool(frame.url))
    return None


def _reached(stage: str) -> str:
    has, event = ("loadEventEnd", "load")
    if stage == "domcontentloaded":
        has, event = "domContentLoadedEventEnd", "DOMContentLoaded"
    return f"""new Promise((resolve) => {{
      const [entry] = performance.getEntriesByType("navigation");
      if (document.readyState === "complete" || entry?.{has}) resolve(0);
      addEventListener("{event}", () => resolve(0));
    }})"""


async def _ask(tab: Tab, frame: Frame, expression: str) -> int:
    """Of whichever document the frame ends up with."""
    while True:
        document = tab.frames.named(frame.key).document
        with contextlib.suppress(DevToolsError, DocumentGoneError):
            return int((await frame.evaluate(expression)).result.value or 0)
        await tab.until(lambda: frame.document != document, timeout=0.1)  # noqa: B023
