"""The tools that return tree text, and the trees inside the answers of other tools."""

import asyncio
import contextlib
import itertools
from typing import Literal

from ..._wire.arguments.base import FollowUp
from ..._wire.arguments.facts import LoadResult, SnapshotFacts
from ..._wire.arguments.input import FollowUpArguments, FollowUpResult
from ..._wire.arguments.opening import OpenResult
from ..._wire.arguments.tree import (
    BoxesArguments,
    BoxesResult,
    ExpandArguments,
    ExpandResult,
    QueryArguments,
    QueryResult,
    SecretArguments,
    SecretResult,
    SnapshotArguments,
    SnapshotResult,
)
from ..._wire.errors import FailedError, StaleRefError
from ..._wire.tree.nodes import Node
from ..._wire.tree.queries import run_query
from ..._wire.tree.writer import (
    delta_lines,
    fit_lines,
    join_lines,
    subtree_span,
    tree_header,
    tree_lines,
)
from ..core.frames import DocumentGoneError
from ..core.registry import tool
from ..core.tab import Feature, LoadArguments, Tab
from ..navigation.emulation import Emulation
from .evaluate import LastValue
from .positions import corners_of, hints_of
from .reactions import Reactions
from .tree import Revision, not_in_page, stale, tree_of
from .waits import settle

Kind = Literal["full", "delta"]

_MIN_BYTES, _MAX_BYTES, _ACTION_BYTES = 500, 32_000, 8000
_MAX_EXPAND = 60_000
_MAX_SEEN_NODES = 100_000
_SETTLE_SECONDS = 1.5
_FOLLOW_UP_SECONDS = 5.0


class SnapshotBaseline(Feature):
    """What the caller was last shown, from which the next delta starts."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.nodes: list[Node] = []
        self.revision = 0
        # Nodes that were shown in this document and have left it since.
        self._seen: dict[int, Node] = {}

    async def loaded(self, arguments: LoadArguments, result: LoadResult) -> None:
        await self.add_snapshot(result, arguments.snapshot)
        if isinstance(result, OpenResult):
            result.kind = None

    async def add_snapshot(self, result: SnapshotFacts, wanted: FollowUp) -> None:
        if wanted == "none":
            return
        try:
            async with asyncio.timeout(_FOLLOW_UP_SECONDS):
                await tree_of(self.tab).walk()
        except (TimeoutError, FailedError) as error:
            result.snapshot_error = f"skipped: {_why(error)}"
            return
        _fill(result, self.tab, *self.take(delta=wanted == "delta"), _MAX_BYTES)

    def take(self, *, delta: bool, detail: int = 1) -> tuple[Kind, str]:
        """The kind and text of the tree as last walked, which becomes the baseline."""
        tree = tree_of(self.tab)
        text = self._delta(self._mark, (tree.revision, tree.nodes), detail) if delta else None
        if _is_same_document(self.nodes, tree.nodes) and len(self._seen) < _MAX_SEEN_NODES:
            if self.nodes is not tree.nodes:
                present = {node.id for node in tree.nodes}
                self._seen.update((node.id, node) for node in self.nodes if node.id not in present)
        else:
            self._seen.clear()
        self.nodes, self.revision = tree.nodes, tree.revision
        tree.history.clear()
        return ("delta", text) if text else ("full", self.whole(tree.nodes, detail))

    def take_under(self, scope: int, detail: int) -> tuple[Kind, str]:
        """As `take`, for one subtree. Changes elsewhere are left for a later delta."""
        tree = tree_of(self.tab)
        now, before = subtree_span(tree.nodes, scope), subtree_span(self.nodes, scope)
        if now is None:
            raise not_in_page(scope)
        new = tree.nodes[now]
        if before is None or self.nodes[before][0].depth != new[0].depth:
            return "full", self.whole(new, detail, scope)
        lines = delta_lines(self.nodes[before], new, detail)
        inside = {node.id for node in new}
        head, tail = self.nodes[: before.start], self.nodes[before.stop :]
        if not any(node.id in inside for node in head + tail):
            self.nodes = head + new + tail
        return "delta", join_lines(
            f"delta rev {self.revision}->{tree.revision} scope [{scope}]", lines
        )

    def take_history(self, detail: int) -> tuple[Kind, str]:
        """Every revision that a walk has found since the baseline, in turn."""
        history = list(tree_of(self.tab).history)
        blocks = []
        if history and history[0][0] > self.revision + 1:
            blocks.append("... earlier changes dropped\n")
        for old, new in itertools.pairwise([self._mark, *history]):
            blocks.append(self._delta(old, new, detail) or self.whole(new[1], detail))
        _, net = self.take(delta=True, detail=detail)
        return "delta", "".join(blocks) or net

    def whole(self, nodes: list[Node], detail: int, scope: int | None = None) -> str:
        tree = tree_of(self.tab)
        header = tree_header(tree.document, tree.revision, self.tab.url, scope)
        return join_lines(header, tree_lines(nodes, detail))

    @property
    def _mark(self) -> Revision:
        return self.revision, self.nodes

    def _delta(self, before: Revision, after: Revision, detail: int) -> str | None:
        """None where the whole tree says it better."""
        (since, old), (revision, new) = before, after
        if not _is_same_document(old, new):
            return None
        lines = [] if old is new else delta_lines(old, new, detail, self._seen)
        return (
            join_lines(f"delta rev {since}->{revision}", lines) if len(lines) < len(new) else None
        )


def _is_same_document(old: list[Node], new: list[Node]) -> bool:
    return bool(old) and old[0].id == new[0].id


def _why(error: Exception) -> str:
    return str(error) or "the page did not answer in time"


def _fill(result: SnapshotFacts, tab: Tab, kind: Kind, text: str, max_bytes: int | None) -> None:
    tree = tree_of(tab)
    result.kind, result.document, result.revision = kind, tree.document, tree.revision
    result.snapshot, result.snapshot_total_lines = _fitted(text, max_bytes)
    result.snapshot_truncated = result.snapshot_total_lines is not None


def _fitted(text: str, max_bytes: int | None) -> tuple[str, int | None]:
    """With the number of lines that it had, if it was cut."""
    if max_bytes is None or len(text.encode()) <= max_bytes:
        return text, None
    lines = text.removesuffix("\n").split("\n")
    advice = "narrow it with scope, or search it with web_query"
    text, _ = fit_lines(lines, max_bytes, advice, lambda line: len(line.encode()))
    return text, len(lines)


def _budget(max_chars: int, default: int, whole: bool) -> int | None:
    if whole:
        return None
    return min(max(max_chars, _MIN_BYTES), _MAX_BYTES) if max_chars > 0 else default


async def follow_up(tab: Tab, arguments: FollowUpArguments, result: FollowUpResult) -> None:
    """Add the tree after an action. One that cannot be read does not fail the action."""
    snapshot, scope = arguments.snapshot, arguments.scope
    if snapshot == "none":
        result.delta_kind = "none"
        return
    await settle(tab, _SETTLE_SECONDS)
    try:
        async with asyncio.timeout(_FOLLOW_UP_SECONDS):
            nodes = await tree_of(tab).walk()
    except (TimeoutError, FailedError) as error:
        result.delta_error = _why(error)
        return
    baseline = tab.feature(SnapshotBaseline)
    span = None if scope is None else subtree_span(nodes, scope)
    if scope is None or span is None:
        kind, text = baseline.take(delta=snapshot == "delta")
    elif snapshot == "delta":
        kind, text = baseline.take_under(scope, 1)
    else:
        kind, text = "full", baseline.whole(nodes[span], 1, scope)
    budget = _budget(arguments.max_chars, _ACTION_BYTES, whole=False)
    result.delta, result.delta_total_lines = _fitted(text, budget)
    result.delta_kind, result.delta_truncated = kind, result.delta_total_lines is not None
    if scope is not None:
        result.scope, result.scope_state = scope, "live" if span else "gone"


@tool(SnapshotArguments, acts=False)
async def web_snapshot(tab: Tab, arguments: SnapshotArguments) -> SnapshotResult:
    """The page's accessibility tree, or what changed in it since it was last sent."""
    tree, baseline, scope = tree_of(tab), tab.feature(SnapshotBaseline), arguments.scope
    mode = "history" if arguments.history else arguments.mode or ("full" if scope else "auto")
    detail = min(max(arguments.detail, 0), 2)
    if arguments.settle_ms:
        delay, limit = arguments.reaction_ms / 1000, arguments.settle_ms / 1000
        await tab.feature(Reactions).walk_after(delay, limit, hinted=arguments.hints)
    kind: Kind
    if scope and mode == "full":
        nodes = await tree.walk_under(scope, hinted=arguments.hints)
        kind, text = "full", baseline.whole(nodes, detail, scope)
    else:
        if not arguments.settle_ms:
            await tree.walk(hinted=arguments.hints, inspects=arguments.inspect)
        if mode == "peek":
            kind, text = "delta", ""
        elif scope:
            kind, text = baseline.take_under(scope, detail)
        elif mode == "history":
            kind, text = baseline.take_history(detail)
        else:
            kind, text = baseline.take(delta=mode != "full", detail=detail)
    result = SnapshotResult(
        detail=detail, unchanged=text.startswith("delta") and text.count("\n") == 1
    )
    _fill(result, tab, kind, text, _budget(arguments.max_chars, _MAX_BYTES, arguments.whole))
    if arguments.hints:
        result.hints = list((await hints_of(tab)).items())
    return result


@tool(BoxesArguments, acts=False)
async def web_boxes(tab: Tab, arguments: BoxesArguments) -> BoxesResult:
    """The corners in the window of those of the nodes that a press would reach."""
    boxes = await corners_of(tab, arguments.ids, exposed=True)
    window, scale = await tab.main.call("scrollPosition"), tab.feature(Emulation).scale
    return BoxesResult(boxes=list(boxes.items()), scale=scale, scroll=(window["x"], window["y"]))


@tool(QueryArguments, acts=False)
async def web_query(tab: Tab, arguments: QueryArguments) -> QueryResult:
    """Search the live tree: by text, for a subtree, for the focus, or for a form's fields."""
    matches = run_query(await tree_of(tab).walk(), arguments.kind, arguments.arg)
    return QueryResult(kind=arguments.kind, arg=arguments.arg, matches=matches)


@tool(ExpandArguments, acts=False)
async def web_expand(tab: Tab, arguments: ExpandArguments) -> ExpandResult:
    """Part of a node's whole text or, for id 0, of the last evaluated value."""
    length = min(max(arguments.length, 1), _MAX_EXPAND)
    if arguments.id == 0:
        return tab.feature(LastValue).page(arguments.offset, length)
    with contextlib.suppress(StaleRefError, DocumentGoneError):
        frame, ref = tree_of(tab).locate(arguments.id)
        if part := await frame.call("expand", ref, arguments.offset, length):
            text, total = part
            return ExpandResult(
                id=arguments.id, offset=arguments.offset, text=text, total_chars=total
            )
    raise not_in_page(arguments.id)


@tool(SecretArguments)
async def web_secret(tab: Tab, arguments: SecretArguments) -> SecretResult:
    """The origin of a field's document. With `value`, fill the field and mask it from now on."""
    frame, ref = tree_of(tab).locate(arguments.id)
    origin = await frame.call("fillSecret", ref, arguments.value)
    if origin is None:
        raise stale(arguments.id)
    return SecretResult(id=arguments.id, frame_origin=origin)
