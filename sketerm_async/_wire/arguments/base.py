"""What the arguments of all tools share.

An argument at its default is not sent, so the defaults of Sketerm's tools must be Sketerm's own.
"""

from typing import Annotated, Any, ClassVar, Literal

import msgspec

Unsigned = Annotated[int, msgspec.Meta(ge=0, lt=2**32)]
FollowUp = Literal["delta", "full", "none"]


class Arguments(msgspec.Struct, kw_only=True):
    """One call of the tool named `tool`. Redeclare `timeout_ms` for another default."""

    tool: ClassVar[str]
    timeout_ms: int = 15000

    @property
    def timeout(self) -> float:
        return max(self.timeout_ms, 1) / 1000

    def to_wire(self) -> dict[str, Any]:
        cls = type(self)
        if cls not in _DEFAULTS:
            _DEFAULTS[cls] = [(f.encode_name, f.default) for f in msgspec.structs.fields(cls)]
        pairs = zip(_DEFAULTS[cls], msgspec.structs.astuple(self), strict=True)
        return {name: value for (name, default), value in pairs if value != default}


class TabArguments(Arguments, kw_only=True):
    """The base for a tool that works on one tab."""

    pane: Unsigned | None = None
    view: Unsigned | None = None


_DEFAULTS: dict[type[Arguments], list[tuple[str, object]]] = {}
