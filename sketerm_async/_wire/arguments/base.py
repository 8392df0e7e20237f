"""What the arguments and the results of all tools share.

An argument at its default is not sent, so the defaults of Sketerm's tools must be Sketerm's own.
"""

import copy
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, Literal, TypeVar, get_args

import msgspec

T = TypeVar("T")
if TYPE_CHECKING:
    import typing_extensions

    R = typing_extensions.TypeVar("R", covariant=True, default=Any)
else:
    R = TypeVar("R", covariant=True)

Unsigned = Annotated[int, msgspec.Meta(ge=0, lt=2**32)]
FollowUp = Literal["delta", "full", "none"]


def always(default: T) -> T:
    """A default for a key that a Sketerm may leave out, and that the engine always sends."""
    is_mutable = isinstance(default, dict | list)
    return msgspec.field(default_factory=lambda: copy.copy(default) if is_mutable else default)


class Result(msgspec.Struct, omit_defaults=True):
    """The facts of a tool's answer, or a part of them. A field at its default is not sent."""

    def __repr__(self) -> str:
        # The values can be page text, cookies or a token.
        return f"<{type(self).__name__}>"


class NoResult(Result):
    """Of a tool that has nothing to tell."""


class TabResult(Result, kw_only=True):
    """Of a tool that need not work on a tab. If it did, `view` is that tab."""

    view: int | None = None


class ImageResult(Result, kw_only=True):
    """`images` has pairs of MIME type and base64. They are sent beside the facts, as blocks."""

    images: tuple[tuple[str, str], ...] = ()


def facts_of(result: msgspec.Struct) -> dict[str, Any]:
    """The keys that `result` has on the wire. Its members stay as they are."""
    pairs = zip(_defaults(type(result)), msgspec.structs.astuple(result), strict=True)
    return {name: value for (name, default), value in pairs if value is not default}


class Arguments(msgspec.Struct, Generic[R], kw_only=True):
    """One call of the tool named `tool`, whose result is an `R`.

    Redeclare `timeout_ms` for another default.
    """

    tool: ClassVar[str]
    timeout_ms: int = 15000

    @property
    def timeout(self) -> float:
        return max(self.timeout_ms, 1) / 1000

    @classmethod
    def result_type(cls) -> type[R]:
        kind: type[R] = _result_type(cls)
        return kind

    def to_wire(self) -> dict[str, Any]:
        pairs = zip(_defaults(type(self)), msgspec.structs.astuple(self), strict=True)
        return {name: value for (name, default), value in pairs if value != default}


class TabArguments(Arguments[R], kw_only=True):
    """The base for a tool that works on one tab."""

    pane: Unsigned | None = None
    view: Unsigned | None = None
    out_of_turn: bool = False


def _cached(function: Callable[[Any], T]) -> Callable[[Any], T]:
    """To mypy, the class of a struct is not hashable."""
    return functools.cache(function)


@_cached
def _defaults(kind: Any) -> list[tuple[str, object]]:
    """Not from `msgspec.structs.fields`, which is slow: it resolves every annotation."""
    names, defaults = kind.__struct_encode_fields__, kind.__struct_defaults__
    required = [msgspec.NODEFAULT] * (len(names) - len(defaults))
    return list(zip(names, (*required, *defaults), strict=True))


@_cached
def _result_type(kind: type) -> Any:
    """The nearest class that was given for `R`."""
    bases = (base for each in kind.__mro__ for base in vars(each).get("__orig_bases__", ()))
    return next((arg for base in bases for arg in get_args(base) if isinstance(arg, type)), Result)
