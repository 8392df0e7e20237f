"""Snapshots, queries, waits and scripts."""

from typing import Any, ClassVar, Literal

import msgspec

from ..page.waits import Condition
from ..tree.query_kinds import QueryKind
from .base import NoResult, R, Result, TabArguments, Unsigned, always
from .facts import SnapshotFacts, WrittenFile
from .network import ExchangeRow


class EvalResult(WrittenFile, kw_only=True):
    """`value` is `{"value": ...}`. One too long to send has the start of its JSON instead."""

    evaluated: bool = always(True)
    value: Any = None
    marked: bool | None = None
    inline_limit: int | None = None
    cut_strings: int | None = None
    value_text: str | None = None
    truncated: bool = False
    total_chars: int | None = None
    pages: int | None = None
    # With `out_file`.
    bytes: int | None = None
    format: str | None = None


class EvalArguments(TabArguments[EvalResult], kw_only=True):
    tool: ClassVar[str] = "web_eval"
    code: str | None = None
    body: str | None = None
    awaited: bool = msgspec.field(default=True, name="await")
    timeout_ms: int = 10000
    max_chars: int = 6000
    strict: bool = False
    out_file: str | None = None
    # With these the value comes whole, and a function is called with them.
    args: list[Any] | None = None
    isolated: bool = False


class SnapshotResult(SnapshotFacts, kw_only=True):
    detail: int = always(1)
    unchanged: bool = False
    hints: list[tuple[int, str]] | None = None


class SnapshotArguments(TabArguments[SnapshotResult], kw_only=True):
    tool: ClassVar[str] = "web_snapshot"
    mode: str | None = None
    history: bool = False
    detail: int = 1
    scope: Unsigned | None = None
    max_chars: int = 0
    # The extension "whole_trees": no budget, and a wait for the page to stop changing.
    whole: bool = False
    settle_ms: Unsigned = 0
    # Before that wait, the time that the page gets to react if it may have more to come.
    reaction_ms: Unsigned = 0
    # False is quicker, and may miss what has become clickable since the last snapshot.
    inspect: bool = True
    # The extension "hints": the answer has them beside the text, by id.
    hints: bool = False


class BoxesResult(Result, kw_only=True):
    """Each box is an id with its left, top, right and bottom, in CSS pixels."""

    boxes: list[tuple[int, tuple[float, float, float, float]]]
    scale: float
    scroll: tuple[float, float]


class BoxesArguments(TabArguments[BoxesResult], kw_only=True):
    tool: ClassVar[str] = "web_boxes"
    ids: tuple[Unsigned, ...]


class QueryResult(Result, kw_only=True):
    kind: str = always("")
    arg: str = always("")
    matches: str


class QueryArguments(TabArguments[QueryResult], kw_only=True):
    tool: ClassVar[str] = "web_query"
    kind: QueryKind = "find_text"
    arg: str = ""


class NodeArguments(TabArguments[R], kw_only=True):
    id: Unsigned


class ExpandResult(Result, kw_only=True):
    id: int = always(0)
    offset: int = always(0)
    text: str
    total_chars: int | None = None
    source: str | None = None


class ExpandArguments(NodeArguments[ExpandResult], kw_only=True):
    tool: ClassVar[str] = "web_expand"
    offset: Unsigned = 0
    length: int = msgspec.field(default=8000, name="len")


class SecretResult(Result, kw_only=True):
    id: int
    frame_origin: str


class SecretArguments(NodeArguments[SecretResult], kw_only=True):
    tool: ClassVar[str] = "web_secret"
    value: str | None = None


class WaitResult(Result, kw_only=True):
    waited_for: str = always("")
    arg: str | None = None
    settled: bool = always(True)
    detail: str = always("")
    # For a response.
    response: ExchangeRow | None = None
    next_since: int | None = None


class WaitArguments(TabArguments[WaitResult], kw_only=True):
    tool: ClassVar[str] = "web_wait"
    condition: Condition | Literal["response"] = msgspec.field(default="load", name="for")
    arg: str | None = None
    response: dict[str, Any] | None = None
    since: int | None = None
    after_seq: int | None = None


class UntilArguments(TabArguments[NoResult], kw_only=True):
    tool: ClassVar[str] = "web_until"
    condition: Condition | Literal["url", "domcontentloaded"] = msgspec.field(name="for")
    arg: str = ""
