"""Snapshots of a page, and searches of its live tree."""

from __future__ import annotations

from typing import Literal

from msgspec.structs import replace

from ..._wire.arguments.base import Arguments, R
from ..._wire.arguments.tree import (
    ExpandArguments,
    QueryArguments,
    SnapshotArguments,
    SnapshotResult,
)
from ..._wire.codec import encode
from ..._wire.errors import (
    AmbiguousMatchError,
    InvalidArgsError,
    NavigationError,
    NotFoundError,
    PageClosedError,
    ProtocolMismatchError,
    SketermTimeoutError,
    StaleRefError,
    UnavailableError,
)
from ..._wire.tree.nodes import Node, has_header
from ..._wire.tree.query_kinds import QueryKind
from ..._wire.tree.writer import interactive_tree, join_lines, tree_lines
from ..base.core import PageCore
from ..base.countdown import Countdown
from ..base.faces import PageBase
from .snapshot import Snapshot, within_budget

SnapshotDetail = Literal["short", "medium", "long"]
"""How long a name in a snapshot may be: 40, 160 or 4,000 characters."""

MIN_CHARS = 500
_DETAILS = {"short": 0, "medium": 1, "long": 2}
_EXPAND_LENGTH = 60_000


class SnapshotMethods(PageBase):
    """Snapshots."""

    @property
    def first_snapshot(self) -> Snapshot | None:
        """The snapshot taken when the page opened with `snapshot=True`, at `"medium"` detail.

        If the load failed or was too slow it is None, and `snapshot_error` says why.
        """
        return self._core.part(Trees).first

    @property
    def snapshot_error(self) -> str | None:
        """Why there is no `first_snapshot`, if one was asked for."""
        return self._core.part(Trees).first_error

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
        """Take a snapshot of the page's accessibility tree, with its frames and shadow roots.

        Each node has a role, a name and a ref: a number that `click` and other actions accept.

        Args:
            delta: Return only what changed since the last snapshot. After a navigation, for one,
                the whole tree comes instead, and the result's `kind` is `"full"`.
            scope: Include only this node and its descendants.
            interactive: Include only interactive elements, with the headings, landmarks and rows
                around them.
            detail: Truncate each name at 40 (`"short"`), 160 (`"medium"`) or 4,000 (`"long"`)
                characters. `expand` returns the full text.
            hints: End lines with `<...>`: a link's target, a field's type, or the look and position
                of a nameless control. It is also the node's `hint`. Engine only.
            max_chars: Truncate the text at the end of a line, to fit this size (at least 500). The
                result's `rest` continues it.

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
        scope_id = None if scope is None else self._core.node_id(scope)
        if hints:
            self._core.backend.require("engine", "hints=True")
        snapshot = await self._core.part(Trees).take(
            SnapshotArguments(
                mode="auto" if delta else "full",
                scope=scope_id,
                detail=_DETAILS[detail],
                hints=hints,
            ),
            timeout,
        )
        if interactive:
            lines = tree_lines(interactive_tree(snapshot.nodes), _DETAILS[detail])
            snapshot = replace(snapshot, text=join_lines(snapshot.text.partition("\n")[0], lines))
        return snapshot if max_chars is None else within_budget(snapshot, max_chars)

    async def query(
        self, text: str, *, beside: str | None = None, timeout: float | None = None
    ) -> tuple[Node, ...]:
        """Search the live page for nodes whose name or value contains `text`, ignoring case.

        With `beside`, find the nodes named `text` in the smallest container that also has that
        text, as in `query("Delete", beside="milk")`. Two such containers raise
        `AmbiguousMatchError`. A query does not affect the next delta snapshot.
        """
        if not isinstance(text, str) or not text.strip():
            raise InvalidArgsError("the text must be a string that is not empty")
        if beside is None:
            return self._nodes_in(await query_tree(self._core, "find_text", text, timeout))
        wanted = encode({"text": beside, "name": text}).decode()
        matches = await query_tree(self._core, "within_text", wanted, timeout)
        body = matches.partition("\n")[2]
        if body.startswith("  in "):
            places = [line.removeprefix("  in ") for line in body.removesuffix("\n").split("\n")]
            raise AmbiguousMatchError(
                f"{beside!r} is beside {text!r} in several places: {'; '.join(places)}",
                details={"candidates": places},
            )
        return self._nodes_in(matches)

    async def focused(self, *, timeout: float | None = None) -> Node | None:
        """Return the node that has the keyboard focus, or None."""
        return next(
            iter(self._nodes_in(await query_tree(self._core, "focused", "", timeout))), None
        )

    async def form_fields(
        self, within: Node | int | None = None, *, timeout: float | None = None
    ) -> tuple[Node, ...]:
        """Return the form fields of the page, or of one node, with their values and `context`."""
        node_id = "" if within is None else str(self._core.node_id(within))
        matches = await query_tree(self._core, "form", node_id, timeout)
        if matches.partition("\n")[0].endswith("unknown id"):
            raise _stale(int(node_id))
        return self._nodes_in(matches)

    def _nodes_in(self, text: str) -> tuple[Node, ...]:
        from ..._wire.tree.parser import parse_tree

        return parse_tree(text, self._core.handle)

    async def expand(self, node: Node | int, *, timeout: float | None = None) -> str:
        """Return a node's full text, including what a snapshot truncated."""
        arguments = ExpandArguments(id=self._core.node_id(node), length=_EXPAND_LENGTH)
        parts, time = [], Countdown(self._core.seconds(timeout), "expand")
        while True:
            part = await _run_on_node(self._core, arguments, arguments.id, time.left())
            parts.append(part.text)
            if part.total_chars is None and "while the page is navigating" in part.text:
                raise UnavailableError(part.text)
            arguments.offset += _EXPAND_LENGTH
            # An old server gives no total, so only a short part shows the end.
            is_short = len(part.text.encode("utf-16-le")) < 2 * (_EXPAND_LENGTH - 1)
            if is_short or arguments.offset >= (part.total_chars or float("inf")):
                return "".join(parts)


class Trees:
    """A page's snapshots."""

    def __init__(self, page: PageCore) -> None:
        self._page = page
        # The server counts every tree it sends as seen, even one that never reached the caller.
        self._missed_one = False
        self.first: Snapshot | None = None
        self.first_error: str | None = None

    async def keep_first(self, tree: SnapshotResult) -> None:
        """Take what an open has brought. A tree that was cut there is asked for again."""
        try:
            if tree.snapshot is None:
                load = self._page.navigation
                cause = load.cause if load.settled else "the page was still loading"
                is_fine = load.settled and load.ok
                self.first_error = (tree.snapshot_error or "none came") if is_fine else cause
            elif tree.snapshot_truncated:
                self.first = await self.take(SnapshotArguments(mode="full"))
            else:
                self.first = self._snapshot_of(tree)
        except (SketermTimeoutError, UnavailableError, NavigationError) as error:
            self.first_error = error.message

    async def take(self, arguments: SnapshotArguments, timeout: float | None = None) -> Snapshot:
        """It has hints only if the server can give them."""
        arguments.whole, arguments.mode = True, "full" if self._missed_one else arguments.mode
        try:
            tree = await _run_on_node(self._page, arguments, arguments.scope, timeout)
            snapshot = self._snapshot_of(tree)
        except StaleRefError:
            raise
        except BaseException:
            self._missed_one = True
            raise
        if arguments.mode == "full" and arguments.scope is None:
            self._missed_one = False
        return snapshot

    def _snapshot_of(self, tree: SnapshotResult) -> Snapshot:
        text = _tree_text(tree.snapshot)
        if tree.hints is not None:
            from ..._wire.tree.parser import add_hints

            text = add_hints(text, dict(tree.hints))
        return Snapshot(
            text=text,
            kind=tree.kind or "full",
            document=tree.document or 0,
            revision=tree.revision or 0,
            page_id=self._page.handle,
            _hinted=tree.hints is not None,
        )


async def query_tree(page: PageCore, kind: QueryKind, arg: str, timeout: float | None) -> str:
    arguments = QueryArguments(kind=kind, arg=arg)
    time = Countdown(page.seconds(timeout), "query")
    found = await page.run(arguments, timeout=timeout)
    if found.matches.startswith("query no snapshot yet"):
        await page.call(SnapshotArguments(mode="peek"), timeout=time.left())
        found = await page.run(arguments, timeout=time.left())
    return _tree_text(found.matches)


async def _run_on_node(
    page: PageCore, arguments: Arguments[R], node_id: int | None, timeout: float | None
) -> R:
    try:
        return await page.run(arguments, timeout=timeout)
    except NotFoundError as error:
        if node_id is None or isinstance(error, PageClosedError):
            raise
        raise _stale(node_id) from None


def _stale(node_id: int) -> StaleRefError:
    return StaleRefError(f"node [{node_id}] is not in the page; take a new snapshot")


def _tree_text(text: str | None) -> str:
    if text is None:
        raise ProtocolMismatchError("the server's answer has no snapshot")
    if not has_header(text):
        raise UnavailableError(f"the page has no tree at present: {text.strip()[:200]}")
    return text
