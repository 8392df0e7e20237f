"""A tab's live tree: one walk of every frame, joined, under ids that are never given twice.

Each document numbers its own nodes. The tab hands runs of those numbers runs of ids, so an id
leads back to its node without a table of every node that was ever listed.
"""

from __future__ import annotations

import asyncio
import contextlib
import functools
from bisect import bisect_right
from collections import deque
from collections.abc import Awaitable, Callable
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from ..._wire.errors import FailedError, NavigationError, NotFoundError, StaleRefError
from ..._wire.tree.nodes import Node
from ..core.frames import DocumentGoneError, Frame
from ..core.tab import Feature, Tab
from ..tasks import run_all
from .dom_inspector import DomInspector

#: How long an embedded frame may take to answer before it is marked as unread.
_FRAME_WAIT = 2.0
_HISTORY_LENGTH = 8
_NO_MORE = (0, (), "")

T = TypeVar("T")
Revision = tuple[int, list[Node]]


class _Run(NamedTuple):
    first_id: int
    first_number: int
    document: _Document


class _Document:
    def __init__(self, frame: Frame, key: str) -> None:
        self.frame = frame
        self.serial = frame.document
        self.key = key
        self.runs: list[_Run] = []
        self.numbered = 0

    @property
    def is_gone(self) -> bool:
        return self.frame.document != self.serial

    def id_of(self, number: int) -> int:
        run = self.runs[-1]
        if number < run.first_number:
            run = self.runs[bisect_right(self.runs, number, key=attrgetter("first_number")) - 1]
        return run.first_id + number - run.first_number


class _Part(NamedTuple):
    """One frame's rows. `inner` maps each iframe's number to its content, or to None if unread."""

    document: _Document
    url: str
    rows: list[list[Any]]
    inner: dict[int, _Part | None]


def stale(node_id: int, why: str = "the element left the page") -> StaleRefError:
    """The error for an id that no longer names an element."""
    return StaleRefError(f"unknown id: {why} ([{node_id}]); take a new snapshot")


def not_in_page(node_id: int) -> NotFoundError:
    """The same, where the wire calls for `not_found`."""
    return NotFoundError(f"node [{node_id}] is not in the page; take a new snapshot")


def tree_of(tab: Tab) -> Tree:
    return tab.feature(Tree)


class Tree(Feature):
    """`nodes`, `document` and `revision` are as of the last walk."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.nodes: list[Node] = []
        self.document = 0
        self.revision = 0
        #: The latest revisions that no caller has been sent.
        self.history: deque[Revision] = deque(maxlen=_HISTORY_LENGTH)
        #: By id, the hint and the kind of place to give, from the walks that asked for them.
        self.hints: dict[int, tuple[str, str]] = {}
        self._issued = 0
        self._runs: list[_Run] = []
        self._documents: dict[str, _Document] = {}
        self._main_key = ""
        self._walked: _Part | None = None
        self._stuck: set[Frame] = set()
        self._walking = asyncio.Lock()

    def locate(self, node_id: int) -> tuple[Frame, str]:
        """The frame and in-page ref behind an id. The page may still find that ref stale."""
        if not 0 < node_id <= self._issued:
            raise stale(node_id, "never issued in this tab")
        index = bisect_right(self._runs, node_id, key=attrgetter("first_id")) - 1
        if index >= 0:
            first_id, first_number, document = self._runs[index]
            number = first_number + node_id - first_id
            # The runs of forgotten documents leave gaps, into which this one does not reach.
            covers = number <= document.numbered and document.id_of(number) == node_id
            if covers and not document.is_gone:
                return document.frame, f"{document.key}:{number}"
        raise stale(node_id, "it belonged to the previous document")

    def id_of(self, frame: Frame, ref: str) -> int:
        """The id of an in-page ref, whether or not a snapshot lists it."""
        key, _, number = ref.partition(":")
        return self._cover(frame, key, int(number)).id_of(int(number))

    async def walk(self, *, hinted: bool = False, inspects: bool = True) -> list[Node]:
        """Read the whole tree afresh.

        In a large app most of that is asking DevTools for listeners and closed shadow roots.
        Without `inspects`, a document that has been walked before keeps those that it knows.
        """
        async with self._walking:
            part = None
            while part is None:
                self._check_loaded()
                inspects |= self._walked is None or self._walked.document.is_gone
                with contextlib.suppress(DocumentGoneError):
                    part = await self._read(self.tab.main, None, hinted, inspects)
            self._count_document(part.document.key)
            nodes = self.nodes if part == self._walked else _join(part)
            self._walked = part
            if nodes is not self.nodes and nodes != self.nodes:
                self.nodes = nodes
                self.revision += 1
                self.history.append((self.revision, nodes))
            return self.nodes

    async def walk_under(self, node_id: int, *, hinted: bool = False) -> list[Node]:
        """Read one element and its descendants, which is quicker than the whole."""
        with contextlib.suppress(StaleRefError, DocumentGoneError):
            if part := await self._read(*self.locate(node_id), hinted):
                if part.document.frame.parent is None:
                    self._count_document(part.document.key)
                return _join(part)
        raise not_in_page(node_id)

    async def unless_stuck(self, frame: Frame, ask: Callable[[], Awaitable[T]]) -> T | None:
        """What an embedded frame answers in time. One that still owes an answer is not asked."""
        if frame not in self._stuck:
            asking = self.tab.tasks.start(ask())
            await asyncio.wait([asking], timeout=_FRAME_WAIT)
            if asking.done():
                return asking.result()
            self._stuck.add(frame)
            asking.add_done_callback(lambda _: self._stuck.discard(frame))
        return None

    def _check_loaded(self) -> None:
        if self.tab.loads.shown.is_error_page:
            cause = self.tab.loads.shown.blocked_reason or self.tab.loads.shown.error
            raise NavigationError(f"the page did not load ({cause}), so it has no tree")

    def _count_document(self, key: str) -> None:
        if key != self._main_key:
            self._main_key = key
            self.document += 1

    def _cover(self, frame: Frame, key: str, highest: int) -> _Document:
        """Make sure that the document's numbers up to `highest` have ids."""
        document = self._documents.get(key)
        if document is None:
            self._documents = {k: d for k, d in self._documents.items() if not d.is_gone}
            self._runs = [run for run in self._runs if not run.document.is_gone]
            document = self._documents[key] = _Document(frame, key)
        if highest > document.numbered:
            if not document.runs or document.id_of(document.numbered) != self._issued:
                document.runs.append(_Run(self._issued + 1, document.numbered + 1, document))
                self._runs.append(document.runs[-1])
            self._issued += highest - document.numbered
            document.numbered = highest
        return document

    async def _read(
        self, frame: Frame, ref: str | None, hinted: bool, inspects: bool = True
    ) -> _Part | None:
        if frame.parent and not ref:
            walked = await self.unless_stuck(frame, lambda: self._ask(frame, None, hinted))
        else:
            walked = await self._ask(frame, ref, hinted, inspects)
        if walked is None:
            return None
        rows, has_source = walked["rows"], dict(walked["frames"])
        document = self._cover(frame, walked["key"], max(rows)[0])
        part = _Part(document, walked["url"], rows, dict.fromkeys(has_source))
        self.hints.update((document.id_of(n), (hint, place)) for n, hint, place in walked["hints"])

        async def read_child(child: Frame) -> None:
            with contextlib.suppress(FailedError):
                number = await child.call_on_owner("numberOf")
                inner = await self._read(child, None, hinted) if number in has_source else None
                if inner is None or inner.url.startswith("chrome-error:"):
                    return
                # Until its source has loaded, a frame shows an empty document.
                if inner.url != "about:blank" or len(inner.rows) > 1 or not has_source[number]:
                    part.inner[number] = inner

        if has_source:
            await run_all(map(read_child, frame.children))
        return part

    async def _ask(self, frame: Frame, ref: str | None, hinted: bool, inspects: bool = True) -> Any:
        serial = frame.document
        walk = functools.partial(frame.call, "walk", ref, hinted)
        walked = await (
            self.tab.feature(DomInspector).informed(frame, walk) if inspects else walk()
        )
        if frame.document != serial:
            raise DocumentGoneError("the page navigated during the walk")
        return walked


def _join(part: _Part) -> list[Node]:
    nodes: list[Node] = []
    _add_rows(part, part.rows, nodes, [None])
    return nodes


def _add_rows(
    part: _Part, rows: list[list[Any]], nodes: list[Node], path: list[int | None]
) -> None:
    """`path` holds the parent for each depth. An iframe stands in for its document's own row."""
    id_of, inner = part.document.id_of, part.inner
    base = max(len(path) - 2, 0)
    for number, depth, role, name, children, more in rows:
        cut, states, value = more or _NO_MORE
        depth += base
        node_id = id_of(number)
        path[depth + 1 :] = (node_id,)
        node = Node(
            id=node_id,
            role=role,
            name=name,
            value=value,
            states=tuple(states),
            depth=depth,
            parent=path[depth],
            children=children,
            cut=cut,
        )
        if number not in inner:
            nodes.append(node)
        elif content := inner[number]:
            _, _, _, title, children, _ = content.rows[0]
            nodes.append(replace(node, name=name or title, children=children))
            _add_rows(content, content.rows[1:], nodes, path.copy())
        else:
            nodes.append(replace(node, states=(*node.states, "unread")))
