"""Telling a frame's scripts what only DevTools can see: listeners and closed shadow roots."""

from __future__ import annotations

import contextlib
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator
from typing import Any
from weakref import WeakKeyDictionary

from ..._wire.errors import SketermError
from .. import cdp
from ..chromium.devtools import DevToolsError
from ..core.frames import DocumentGoneError, Frame, Handle
from ..core.tab import Feature, Tab
from ..tasks import run_all

_CLICKS = frozenset({"click", "dblclick", "contextmenu"})
_PRESSES = frozenset({"mousedown", "mouseup", "pointerdown", "pointerup"})
# A framework's root listens to every kind of event, for the whole page.
_DELEGATE_TYPES = 24
_CLOSED_ROOT = 'shadowrootmode="closed"'
_HANDLES_AT_ONCE = 1000
_SEARCH_INTERVAL = 0.5
_LARGE_CHARS = 100_000
# DevTools refuses an answer that is nested too deeply, so a document is read in layers.
_LAYER_DEPTH = 48


class _Document:
    """What one document has been told."""

    def __init__(self, frame: Frame) -> None:
        self.serial = frame.document
        # Its object in the page's own world.
        self.node = ""
        self.nodes: set[int] = set()
        self.listeners: list[tuple[int, str]] = []
        self.roots: set[int] = set()
        self.search_after = 0.0
        self.is_large = False


class DomInspector(Feature):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self._documents: WeakKeyDictionary[Frame, _Document] = WeakKeyDictionary()

    async def reveal(self, frame: Frame) -> None:
        """Bring both up to date, before a walk."""
        with contextlib.suppress(DevToolsError):
            known = await self._document(frame)
            await run_all([_pass_listeners(frame, known), _open_roots(frame, known)])

    async def informed(self, frame: Frame, walk: Callable[[], Awaitable[Any]]) -> Any:
        """As `reveal` and then `walk`. Closed roots are rare, so they are looked for meanwhile."""

        async def pass_listeners() -> None:
            await _pass_listeners(frame, await self._document(frame))

        with contextlib.suppress(DevToolsError):
            # Each further round trip is a chance for the page to put a paint before the walk.
            await run_all([pass_listeners(), frame.api_with("walk")])
            known = await self._document(frame)
            walked, has_new_roots = await run_all([walk(), _open_roots(frame, known)])
            if not has_new_roots:
                return walked
        return await walk()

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
        known.node = known.node or await _document_in_main_world(frame)
        return known


async def _document_in_main_world(frame: Frame) -> str:
    if frame.parent is None:
        found = await frame.session.send(cdp.Runtime.Evaluate("document", silent=True))
        return found.result.object_id
    ours = await frame.call_for_handle("documentNode")
    assert ours is not None
    return (await ours.in_main_world()).object_id


async def _pass_listeners(frame: Frame, known: _Document) -> None:
    # Asked from our own world, this corrupts the renderer's heap, which crashes a little later.
    types = defaultdict(set)
    for each in (
        await frame.session.send(
            cdp.DOMDebugger.GetEventListeners(object_id=known.node, depth=-1, pierce=True)
        )
    ).listeners:
        types[each.backend_node_id].add(each.type)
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


async def _open_roots(frame: Frame, known: _Document) -> bool:
    began, document = time.monotonic(), known.node
    # The markup is far quicker to get than the nodes, and most pages have no closed root.
    part = await frame.call_for_handle("shownPart") if known.is_large else None
    asked = cdp.DOM.GetOuterHTML(part.object_id if part else document, include_shadow_dom=True)
    answer = frame.session.send(asked)
    if part:
        part.release()
    markup = await answer
    known.is_large |= len(markup.outer_html) > _LARGE_CHARS
    new = []
    if _CLOSED_ROOT in markup.outer_html:
        new = [
            root for root in await _closed_roots(frame, None, document) if root not in known.roots
        ]
        await _hand_over(frame, "openRoots", new)
        known.roots.update(new)
    ended = time.monotonic()
    known.search_after = ended + max(_SEARCH_INTERVAL, 10 * (ended - began))
    return bool(new)


async def _closed_roots(
    frame: Frame, node_id: int | None, object_id: str | None = None
) -> list[int]:
    command = cdp.DOM.DescribeNode(node_id, object_id, depth=_LAYER_DEPTH, pierce=True)
    roots = []
    for node in _descendants((await frame.session.send(command)).node):
        if node.shadow_root_type == "closed":
            roots.append(node.backend_node_id)
        if node.child_node_count and node.children is None:
            roots += await _closed_roots(frame, node.backend_node_id)
    return roots


def _descendants(node: cdp.Node) -> Iterator[cdp.Node]:
    for child in (*node.shadow_roots, *(node.children or ())):
        if child.shadow_root_type != "user-agent":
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
            frame.session.post(cdp.Runtime.ReleaseObjectGroup(object_group=group))


async def _resolved(frame: Frame, nodes: Iterable[int], group: str) -> dict[int, Handle]:
    world = await frame.context_id()
    asked = {node: frame.session.send(cdp.DOM.ResolveNode(node, group, world)) for node in nodes}
    found = {}
    for node, reply in asked.items():
        with contextlib.suppress(SketermError):
            if object_id := (await reply).object.object_id:
                found[node] = Handle(frame, object_id)
    return found
