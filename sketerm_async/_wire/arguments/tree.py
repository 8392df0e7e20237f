"""Snapshots, queries, waits and scripts."""

from typing import Any, ClassVar, Literal

import msgspec

from ..page.waits import Condition
from ..tree.queries import QueryKind
from .base import TabArguments, Unsigned


class EvalArguments(TabArguments, kw_only=True):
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


class SnapshotArguments(TabArguments, kw_only=True):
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
    # The extension "hints": the answer has them beside the text, by id.
    hints: bool = False


class BoxesArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_boxes"
    ids: tuple[Unsigned, ...]


class QueryArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_query"
    kind: QueryKind = "find_text"
    arg: str = ""


class NodeArguments(TabArguments, kw_only=True):
    id: Unsigned


class ExpandArguments(NodeArguments, kw_only=True):
    tool: ClassVar[str] = "web_expand"
    offset: Unsigned = 0
    length: int = msgspec.field(default=8000, name="len")


class SecretArguments(NodeArguments, kw_only=True):
    tool: ClassVar[str] = "web_secret"
    value: str | None = None


class WaitArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_wait"
    condition: Condition | Literal["response"] = msgspec.field(default="load", name="for")
    arg: str | None = None
    response: dict[str, Any] | None = None
    since: int | None = None
    after_seq: int | None = None


class UntilArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_until"
    condition: Condition | Literal["url", "domcontentloaded"] = msgspec.field(name="for")
    arg: str = ""
