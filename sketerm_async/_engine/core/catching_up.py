"""The events of a document that was there before we listened.

Chromium pauses neither a tab that a person opens, nor any in a browser that we attach to. That
browser may also bring a page back from its back/forward cache, with no load at all.
"""

import contextlib
from collections.abc import Iterable

from ..chromium.devtools import DevToolsError, Json, Session, Target
from .frames import Frame, Frames
from .loads import Loads

_AFTER = """new Promise((resolve) => {{
  if ({done}) resolve(); else addEventListener("{event}", () => resolve(), {{ once: true }});
}})"""
_PARSED = _AFTER.format(done="document.readyState !== 'loading'", event="DOMContentLoaded")
_LOADED = _AFTER.format(done="document.readyState === 'complete'", event="load")
_RESPONSE = """({
  status: performance.getEntriesByType("navigation")[0]?.responseStatus || null,
  mimeType: document.contentType,
})"""


async def replay_commits(target: Target, frames: Frames) -> None:
    """Report the documents of a page or of a frame's process, unless that has been done."""
    tree = (await target.session.send("Page.getFrameTree"))["frameTree"]
    frame = frames.by_id.get(target.id)
    is_blank = tree["frame"]["url"] in ("", ":", "about:blank") and "childFrames" not in tree
    if frame and not frame.url and not is_blank:
        _replay(target.session, tree)


async def replay_restored(targets: Iterable[Target], frames: Frames, loads: Loads) -> None:
    for target in targets:
        if target.type in ("page", "iframe"):
            with contextlib.suppress(DevToolsError):
                tree = (await target.session.send("Page.getFrameTree"))["frameTree"]
                for each in tree.get("childFrames", ()) if target.type == "page" else [tree]:
                    _replay(target.session, each)
    await replay_load(frames.main, loads)


async def recall_response(main: Frame, loads: Loads) -> None:
    """If the shown document's request was missed, take what the document knows of the answer."""
    load = loads.shown
    is_known = load.missed_response or (load.request and load.request.response)
    if load.loader_id and not (is_known or load.is_error_page):
        load.missed_response = await _evaluate(main, _RESPONSE)
        loads.changed()


async def replay_load(main: Frame, loads: Loads) -> None:
    """If the shown document's request was missed, so may the stages of its load have been."""
    load = loads.shown
    if load.request or not load.loader_id:
        return
    await recall_response(main, loads)
    await _evaluate(main, _PARSED)
    if loads.shown is load and not (load.dom_ready and loads.receipt.sequence):
        main.session.emit("Page.domContentEventFired", {})
    await _evaluate(main, _LOADED)
    if loads.shown is load and not load.loaded:
        main.session.emit("Page.loadEventFired", {})


def _replay(session: Session, tree: Json) -> None:
    session.emit("Page.frameNavigated", {"frame": tree["frame"], "type": "Navigation"})
    for child in tree.get("childFrames", ()):
        _replay(session, child)


async def _evaluate(frame: Frame, expression: str) -> Json | None:
    params = {"expression": expression, "contextId": await frame.context_id()}
    params |= {"awaitPromise": True, "returnByValue": True}
    value: Json | None = (await frame.session.send("Runtime.evaluate", params))["result"].get(
        "value"
    )
    return value
