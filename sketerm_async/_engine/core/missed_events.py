"""Replaying the load events of a document that was there before we attached.

Chromium pauses neither a tab that a person opens, nor any in a browser that we attach to. That
browser may also bring a page back from its back/forward cache, with no load at all.
"""

import contextlib
from collections.abc import Iterable

from .. import cdp
from ..chromium.devtools import DevToolsError, Session, Target
from .frames import Frame, Frames
from .loads import Loads

_AFTER = """new Promise((resolve) => {{
  if ({done}) resolve(); else addEventListener("{event}", () => resolve(), {{ once: true }});
}})"""
_PARSED = _AFTER.format(done="document.readyState !== 'loading'", event="DOMContentLoaded")
_LOADED = _AFTER.format(done="document.readyState === 'complete'", event="load")
_RESPONSE = """({
  status: performance.getEntriesByType("navigation")[0]?.responseStatus || 0,
  mimeType: document.contentType,
})"""


async def replay_commits(target: Target, frames: Frames) -> None:
    """Report the documents of a page or of a frame's process, unless that has been done."""
    tree = (await target.session.send(cdp.Page.GetFrameTree())).frame_tree
    frame = frames.by_id.get(target.id)
    is_blank = tree.frame.url in ("", ":", "about:blank") and not tree.child_frames
    if frame and not frame.url and not is_blank:
        _replay(target.session, tree)


async def replay_restored(targets: Iterable[Target], frames: Frames, loads: Loads) -> None:
    for target in targets:
        if target.has_document:
            with contextlib.suppress(DevToolsError):
                tree = (await target.session.send(cdp.Page.GetFrameTree())).frame_tree
                for each in tree.child_frames if target.type == "page" else [tree]:
                    _replay(target.session, each)
    await replay_load(frames.main, loads)


async def recall_response(main: Frame, loads: Loads) -> None:
    """If the shown document's request was missed, take what the document knows of the answer."""
    load = loads.shown
    is_known = load.missed_response or (load.request and load.request.response)
    if load.loader_id and not (is_known or load.is_error_page):
        known = (await main.evaluate(_RESPONSE)).result.value or {"status": 0, "mimeType": ""}
        load.missed_response = cdp.Response(known["status"], "", {}, known["mimeType"])
        loads.changed()


async def replay_load(main: Frame, loads: Loads) -> None:
    """If the shown document's request was missed, so may the stages of its load have been."""
    load = loads.shown
    if load.request or not load.loader_id:
        return
    await recall_response(main, loads)
    await main.evaluate(_PARSED)
    if loads.shown is load and not (load.dom_ready and loads.receipt.sequence):
        main.session.emit(cdp.Page.DomContentEventFired())
    await main.evaluate(_LOADED)
    if loads.shown is load and not load.loaded:
        main.session.emit(cdp.Page.LoadEventFired())


def _replay(session: Session, tree: cdp.FrameTree) -> None:
    session.emit(cdp.Page.FrameNavigated(tree.frame, "Navigation"))
    for child in tree.child_frames:
        _replay(session, child)
