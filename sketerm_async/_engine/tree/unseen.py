"""Telling a frame's scripts what only DevTools can see: listeners and closed shadow roots."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from weakref import WeakKeyDictionary

from ..chromium.devtools import DevToolsError, Json
from ..core.frames import DocumentGoneError, Frame, Handle
from ..core.tab import Feature, Tab

_CLICKS = frozenset({"click", "dblclick", "contextmenu"})
_PRESSES = frozenset({"mousedown", "mouseup", "pointerdown", "pointerup"})
# A framework's root listens to every kind of event, for the whole page.
_DELEGATE_TYPES = 24
_CLOSED_ROOT = 'shadowrootmode="closed"'
_HANDLES_AT_ONCE = 1000
_SEARCH_INTERVAL = 0.5
# DevTools refuses an answer that is nested too deeply, so a document is read in layers.
_LAYER_DEPTH = 48


class _Document:
    """What one document has been told."""

    def __init__(self, frame: Frame) -> None:
        self.serial = frame.document
        self.node: Handle | None = None
        self.own_node = ""
        self.nodes: set[int] = set()
        self.listeners: list[tuple[int, str]] = []
        self.roots: set[int] = set()
        self.search_after = 0.0


class Unseen(Feature):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self._documents: WeakKeyDictionary[Frame, _Document] = WeakKeyDictionary()

    async def reveal(self, frame: Frame) -> None:
        """Bring both up to date, before a walk."""
        with contextlib.suppress(DevToolsError):
            known = await self._document(frame)
            await asyncio.gather(_pass_listeners(frame, known), _open_roots(frame, known))

    async def find_roots(self, frame: Frame, *, again: bool) -> bool:
        """Open the closed roots of a new document or, at intervals, `again`. True if any is new."""
        with contextlib.suppress(DevToolsError, DocumentGoneError):
            known = await self._document(frame)
            if not known.search_after or (again and time.monotonic() > known.search_after):
                return await _open_roots(frame, known)
        return False

    async def _document(self, frame: Frame) -> _Document:
        known = self._documents.get(frame)
        if known is None or known.serial != frame.document:
            known = self._documents[frame] = _Document(frame)
        known.node = known.node or await frame.call_for_handle("documentNode")
        return known


async def _pass_listeners(frame: Frame, known: _Document) -> None:
    assert known.node
    # Asked from our own world, this corrupts the renderer's heap, which crashes a little later.
    known.own_node = known.own_node or await _in_pages_world(known.node)
    params = {"objectId": known.own_node, "depth": -1, "pierce": True}
    types = defaultdict(set)
    for each in (await frame.session.send("DOMDebugger.getEventListeners", params))["listeners"]:
        types[each.get("backendNodeId", 0)].add(each["type"])
    listeners = [
        (node, "click" if heard & _CLICKS else "press")
        for node, heard in types.items()
        if node and len(heard) < _DELEGATE_TYPES and heard & (_CLICKS | _PRESSES)
    ]
    if listeners != known.listeners:
        new = [node for node, _ in listeners if node not in known.nodes]
        await _hand_over(frame, "learnNodes", new)
        await frame.call("setListeners", listeners)
        known.nodes.update(new)
        known.listeners = listeners


async def _in_pages_world(node: Handle) -> str:
    session = node.frame.session
    described = (await session.send("DOM.describeNode", {"objectId": node.object_id}))["node"]
    found = await session.send("DOM.resolveNode", {"backendNodeId": described["backendNodeId"]})
    return str(found["object"]["objectId"])


async def _open_roots(frame: Frame, known: _Document) -> bool:
    assert known.node
    began = time.monotonic()
    document = {"objectId": known.node.object_id}
    # The markup is far quicker to get than the nodes, and most pages have no closed root.
    markup = await frame.session.send("DOM.getOuterHTML", document | {"includeShadowDOM": True})
    new = []
    if _CLOSED_ROOT in markup["outerHTML"]:
        new = [root for root in await _closed_roots(frame, document) if root not in known.roots]
        await _hand_over(frame, "openRoots", new)
        known.roots.update(new)
    ended = time.monotonic()
    known.search_after = ended + max(_SEARCH_INTERVAL, 10 * (ended - began))
    return bool(new)


async def _closed_roots(frame: Frame, start: Json) -> list[int]:
    params = start | {"depth": _LAYER_DEPTH, "pierce": True}
    roots = []
    for node in _descendants((await frame.session.send("DOM.describeNode", params))["node"]):
        if node.get("shadowRootType") == "closed":
            roots.append(node["backendNodeId"])
        if node.get("childNodeCount") and "children" not in node:
            roots += await _closed_roots(frame, {"backendNodeId": node["backendNodeId"]})
    return roots


def _descendants(node: Json) -> Iterator[Json]:
    for child in (*node.get("shadowRoots", ()), *node.get("children", ())):
        if child.get("shadowRootType") != "user-agent":
            yield child
            yield from _descendants(child)


async def _hand_over(frame: Frame, function: str, nodes: list[int]) -> None:
    """Call `function` with the nodes that can still be had, and then the list of their numbers."""
    for start in range(0, len(nodes), _HANDLES_AT_ONCE):
        group = f"unseen-{nodes[start]}-{time.monotonic()}"
        try:
            found = await _resolved(frame, nodes[start : start + _HANDLES_AT_ONCE], group)
            await frame.call(function, *found.values(), list(found))
        finally:
            frame.session.post("Runtime.releaseObjectGroup", {"objectGroup": group})


async def _resolved(frame: Frame, nodes: Iterable[int], group: str) -> dict[int, Handle]:
    world = {"executionContextId": await frame.context_id(), "objectGroup": group}
    asked = {n: frame.session.send("DOM.resolveNode", {"backendNodeId": n, **world}) for n in nodes}
    answers = await asyncio.gather(*asked.values(), return_exceptions=True)
    return {
        node: Handle(frame, answer["object"]["objectId"])
        for node, answer in zip(asked, answers, strict=True)
        if isinstance(answer, dict) and "objectId" in answer["object"]
    }
