"""Snapshots of a page, and searches of its live tree."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

import anyio
from msgspec.structs import replace

from ..._wire.arguments.base import Arguments
from ..._wire.arguments.tree import ExpandArguments, QueryArguments, SnapshotArguments
from ..._wire.capabilities import Extension
from ..._wire.codec import encode
from ..._wire.errors import (
    AmbiguousMatchError,
    InvalidArgsError,
    NotFoundError,
    PageClosedError,
    ProtocolMismatchError,
    StaleRefError,
    UnavailableError,
)
from ..._wire.tree.nodes import Node, add_hints, has_header, parse_tree
from ..._wire.tree.queries import QueryKind
from ..._wire.tree.writer import interactive_tree, join_lines, tree_lines
from ..base.countdown import Countdown
from ..base.page_base import PageBase
from .snapshot import Snapshot, within_budget

SnapshotDetail = Literal["short", "medium", "long"]

MIN_CHARS = 500
_DETAILS = {"short": 0, "medium": 1, "long": 2}
_EXPAND_LENGTH = 60_000


class SnapshotMethods(PageBase):
    """Snapshots."""

    # The server counts every tree it sends as seen, even one that never reached the caller.
    _missed_a_tree = False

    async def snapshot(
        self,
        *,
        delta: bool = False,
        scope: Node | int | None = None,
        interactive: bool = False,
        detail: SnapshotDetail = "long",
        hints: bool = False,
        max_chars: int | None = None,
        timeout: float | None = None,
    ) -> Snapshot:
        """The page's accessibility tree, with its frames and shadow roots.

        Args:
            delta: Only what changed since the last snapshot. Where the whole tree says that
                better, as after a navigation, the result's `kind` is `"full"`.
            scope: Only this node and its descendants.
            interactive: Only what takes input, with the headings, landmarks and rows around it.
            detail: Cut each name at 40, 160 or 4,000 characters. A cut is marked; see `expand`.
            hints: End a line with `<...>`: where a link leads, a field's type, or how a nameless
                target looks and where it is. It is also the node's `hint`. Engine only.
            max_chars: Cut the text at a line's end, at 500 characters or more. The result's
                `rest` continues it.

        Raises:
            StaleRefError: `scope` has left the page.
            NavigationError: The page never loaded.
        """
        if detail not in _DETAILS:
            raise InvalidArgsError(f"detail must be one of {', '.join(_DETAILS)}, not {detail!r}")
        if max_chars is not None and not (isinstance(max_chars, int) and max_chars >= MIN_CHARS):
            raise InvalidArgsError(f"max_chars must be at least {MIN_CHARS}, not {max_chars!r}")
        if delta and interactive:
            raise InvalidArgsError("a delta has no interactive form; give one of the two")
        scope_id = None if scope is None else self._node_id(scope)
        if hints:
            self._require(Extension.HINTS, "hints=True")
        snapshot = await self._snapshot(delta, scope_id, _DETAILS[detail], timeout, hints=hints)
        if interactive:
            lines = tree_lines(interactive_tree(snapshot.nodes), _DETAILS[detail])
            snapshot = replace(snapshot, text=join_lines(snapshot.text.partition("\n")[0], lines))
        return snapshot if max_chars is None else within_budget(snapshot, max_chars)

    async def query(
        self, text: str, *, beside: str | None = None, timeout: float | None = None
    ) -> tuple[Node, ...]:
        """The nodes whose name or value contains `text`, in any case. The next delta is unchanged.

        With `beside`, the nodes named `text` in the smallest container that also holds that text:
        `query("Delete", beside="milk")`. Two such containers raise `AmbiguousMatchError`.
        """
        if not isinstance(text, str) or not text.strip():
            raise InvalidArgsError("the text must be a string that is not empty")
        if beside is None:
            return parse_tree(await self._query("find_text", text, timeout), self._handle)
        wanted = encode({"text": beside, "name": text}).decode()
        matches = await self._query("within_text", wanted, timeout)
        body = matches.partition("\n")[2]
        if body.startswith("  in "):
            places = [line.removeprefix("  in ") for line in body.removesuffix("\n").split("\n")]
            raise AmbiguousMatchError(
                f"{beside!r} is beside {text!r} in several places: {'; '.join(places)}",
                details={"candidates": places},
            )
        return parse_tree(matches, self._handle)

    async def focused(self, *, timeout: float | None = None) -> Node | None:
        """The node that has the keyboard's focus, if any does."""
        return next(iter(parse_tree(await self._query("focused", "", timeout), self._handle)), None)

    async def form_fields(
        self, within: Node | int | None = None, *, timeout: float | None = None
    ) -> tuple[Node, ...]:
        """The page's fields, or those under one node, with their values and their `context`."""
        node_id = "" if within is None else str(self._node_id(within))
        matches = await self._query("form", node_id, timeout)
        if matches.partition("\n")[0].endswith("unknown id"):
            raise _stale(int(node_id))
        return parse_tree(matches, self._handle)

    async def expand(self, node: Node | int, *, timeout: float | None = None) -> str:
        """A node's whole text, however much of it a snapshot cut."""
        arguments = ExpandArguments(id=self._node_id(node), length=_EXPAND_LENGTH)
        parts, time = [], Countdown(self._seconds(timeout), "expand")
        while True:
            facts = await self._call_on_node(arguments, arguments.id, time.left())
            parts.append(facts["text"])
            if "total_chars" not in facts and "while the page is navigating" in facts["text"]:
                raise UnavailableError(facts["text"])
            arguments.offset += _EXPAND_LENGTH
            # An old server gives no total, so only a short part shows the end.
            is_short = len(facts["text"].encode("utf-16-le")) < 2 * (_EXPAND_LENGTH - 1)
            if is_short or arguments.offset >= facts.get("total_chars", float("inf")):
                return "".join(parts)

    def _node_id(self, node: Node | int) -> int:
        """The wire's id for a node or ref that a caller gave."""
        if isinstance(node, Node):
            if node.page_id not in (None, self._handle):
                raise InvalidArgsError(f"node [{node.id}] is from another page")
            return node.id
        if isinstance(node, bool) or not isinstance(node, int) or not 0 < node < 2**32:
            raise InvalidArgsError(f"expected a snapshot's node or its id, not {node!r}")
        return node

    async def _snapshot(
        self,
        delta: bool,
        scope: int | None,
        detail: int,
        timeout: float | None,
        *,
        settle_ms: int = 0,
        reaction_ms: int = 0,
        hints: bool = False,
    ) -> Snapshot:
        time = Countdown(self._seconds(timeout), "snapshot")
        mode = "auto" if delta and not self._missed_a_tree else "full"
        arguments = SnapshotArguments(mode=mode, scope=scope, detail=detail)
        if self._has(Extension.WHOLE_TREES):
            arguments.whole, arguments.settle_ms = True, settle_ms
            arguments.reaction_ms = reaction_ms
        elif reaction_ms:
            await anyio.sleep(reaction_ms / 1000)
        arguments.hints = hints and self._has(Extension.HINTS)
        try:
            facts = await self._call_on_node(arguments, scope, timeout)
            text = _tree_text(facts, "snapshot")
            if facts.get("snapshot_truncated"):
                if facts["kind"] == "delta":
                    return await self._snapshot(False, scope, detail, time.left())
                text = await self._uncut(text, time.left())
        except StaleRefError:
            raise
        except BaseException:
            self._missed_a_tree = True
            raise
        if mode == "full" and scope is None:
            self._missed_a_tree = False
        return Snapshot(
            text=add_hints(text, dict(facts["hints"])) if arguments.hints else text,
            kind="delta" if facts.get("kind") == "delta" else "full",
            document=facts.get("document", 0),
            revision=facts.get("revision", 0),
            page_id=self._handle,
            _hinted=arguments.hints,
        )

    async def _uncut(self, text: str, timeout: float | None) -> str:
        """Sketerm cuts a snapshot at 32,000 bytes, but not the answer to a query for its root."""
        root = parse_tree(text)[0].id
        body = (await self._query("subtree", str(root), timeout)).partition("\n")[2]
        if not body:
            raise UnavailableError("the page navigated during the snapshot; take another")
        return text.partition("\n")[0] + "\n" + body

    async def _query(self, kind: QueryKind, arg: str, timeout: float | None) -> str:
        arguments = QueryArguments(kind=kind, arg=arg)
        time = Countdown(self._seconds(timeout), "query")
        facts = (await self._call(arguments, timeout=timeout)).facts
        if facts.get("matches", "").startswith("query no snapshot yet"):
            await self._call(SnapshotArguments(mode="peek"), timeout=time.left())
            facts = (await self._call(arguments, timeout=time.left())).facts
        return _tree_text(facts, "matches")

    async def _call_on_node(
        self, arguments: Arguments, node_id: int | None, timeout: float | None
    ) -> Mapping[str, Any]:
        try:
            return (await self._call(arguments, timeout=timeout)).facts
        except NotFoundError as error:
            if node_id is None or isinstance(error, PageClosedError):
                raise
            raise _stale(node_id) from None


def _stale(node_id: int) -> StaleRefError:
    return StaleRefError(f"node [{node_id}] is not in the page; take a new snapshot")


def _tree_text(facts: Mapping[str, Any], key: str) -> str:
    text = facts.get(key)
    if not isinstance(text, str):
        raise ProtocolMismatchError(f"the server's answer has no {key}")
    if not has_header(text):
        raise UnavailableError(f"the page has no tree at present: {text.strip()[:200]}")
    return text
