"""Declaring an option once, with all that follows from it.

An option is a key of a `TypedDict`, annotated with `option(...)`. Type checkers read the key.
`OptionSet` makes the annotations into an attrs class, whose validators check what callers pass.
The wire's arguments, the command line's flags and the reference are read from its fields.
"""

import functools
import os
from collections.abc import Callable, Iterator, Mapping
from typing import (
    TYPE_CHECKING,
    Any,
    Generic,
    Literal,
    NamedTuple,
    TypeVar,
    cast,
    get_args,
    get_origin,
)

from ..._wire.errors import InvalidArgsError

if TYPE_CHECKING:
    from ..._wire.capabilities import Capability

D = TypeVar("D", bound=Mapping[str, object])
Check = Callable[[str, Any], object]


class Rule(NamedTuple):
    """What follows from an option besides its check. See `option`."""

    doc: str
    kinds: tuple[Any, ...]
    send: Callable[[Any], Any] | bool
    unsent: object
    needs: "Capability | None"
    echoed: bool
    engine_only: bool
    flag: bool


def option(
    doc: str,
    check: Check | None = None,
    *,
    send: Callable[[Any], Any] | bool = True,
    unsent: object = None,
    needs: "Capability | None" = None,
    echoed: bool = False,
    engine_only: bool = False,
    flag: bool = True,
) -> Callable[[tuple[Any, ...]], Any]:
    """An attrs field, made once the option's types are known.

    Args:
        doc: For the reference. Its first sentence is the flag's help.
        check: Gets the name and a value, and raises `InvalidArgsError`. Booleans, literals, paths
            and strings are checked by their type without one.
        send: True sends the value under its own name, and a function says what to send instead:
            fields of `OpenArguments` for a page, and the engine's flags for a browser.
        unsent: A value that means the same as leaving the option out.
        needs: What the server must offer, or nothing is opened.
        echoed: The server must answer with the same value, or the page is closed.
        engine_only: A Sketerm refuses this browser option.
        flag: False if it has no use on a command line.
    """

    def field(kinds: tuple[Any, ...]) -> Any:
        import attrs

        judge = check or _check_for(kinds)
        rule = Rule(doc, kinds, send, unsent, needs, echoed, engine_only, flag)
        return attrs.field(
            default=None,
            converter=lambda value: tuple(value) if isinstance(value, Iterator) else value,
            # Not `attrs.validators.optional`, whose module is slow to import.
            validator=lambda _, at, value: value is None or judge(at.name, value),
            metadata={Rule: rule},
        )

    return field


class OptionSet(Generic[D]):
    """The options of one `TypedDict`."""

    def __init__(self, declared: type[D]) -> None:
        self._declared = declared

    @functools.cached_property
    def rules(self) -> Mapping[str, Rule]:
        import attrs

        return {field.name: field.metadata[Rule] for field in attrs.fields(self._fields)}

    def check(self, options: Mapping[str, object]) -> D:
        """The options that are not None. A wrong name is a `TypeError`, as for any function."""
        if not options:
            # Making the class is slow, and many programs never need it.
            return cast(D, {})
        check_names(options, self._declared)
        checked = self._fields(**options)
        return cast(D, {k: getattr(checked, k) for k, v in options.items() if v is not None})

    def inherit(self, inherited: D, own: Mapping[str, object]) -> D:
        """`own` laid over `inherited`. What is absent or None never loosens anything."""
        return cast(D, {**inherited, **self.check(own)})

    @functools.cached_property
    def _fields(self) -> Any:
        import attrs

        fields = {}
        for name, hint in self._declared.__annotations__.items():
            union, field = get_args(hint)
            fields[name] = field(tuple(kind for kind in get_args(union) if kind is not type(None)))
        # No repr: headers and routes hold passwords.
        return attrs.make_class(self._declared.__name__, fields, repr=False, eq=False)


def check_names(options: Mapping[str, object], known: type) -> None:
    """Raise `TypeError` for a keyword that the `TypedDict` called `known` does not have."""
    if unknown := sorted(options.keys() - known.__annotations__.keys()):
        raise TypeError(
            f"unknown option {unknown[0]!r}; the options are {', '.join(known.__annotations__)}"
        )


def check_switch(name: str, value: object) -> None:
    if not (isinstance(value, int) and value in (0, 1)):
        raise InvalidArgsError(f"{name} must be True or False, not {value!r}")


def check_path(name: str, value: object) -> None:
    text = os.fspath(value) if isinstance(value, str | os.PathLike) else None
    if not isinstance(text, str) or not text or "\0" in text:
        raise InvalidArgsError(f"{name} must be a path, and {value!r} is not a path")


def check_line(name: str, value: object) -> None:
    if not isinstance(value, str) or any((c < " " and c != "\t") or c == "\x7f" for c in value):
        raise InvalidArgsError(f"{name} must be one line of text")


def check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        few = len(choices) == 2
        wanted = " or ".join(map(repr, choices)) if few else f"one of {', '.join(choices)}"
        raise InvalidArgsError(f"{name} must be {wanted}, not {value!r}")


def _check_for(kinds: tuple[Any, ...]) -> Check:
    if get_origin(kinds[0]) is Literal:
        return functools.partial(check_choice, choices=get_args(kinds[0]))
    known: dict[object, Check] = {
        (bool,): check_switch,
        (str,): check_line,
        (str, os.PathLike[str]): check_path,
    }
    return known[kinds]
