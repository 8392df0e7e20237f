"""Building the caller's own types from JSON values, for `into=`."""

import datetime
import decimal
import enum
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, get_origin

from ..._wire.errors import FailedError, InvalidArgsError

if TYPE_CHECKING:
    import cattrs

T = TypeVar("T")

_FINISH: dict[object, type] = {tuple: tuple, set: set, frozenset: frozenset}


def structure(value: object, into: type[T]) -> T:
    """`value` as `into`. Nothing is coerced: `"3"` is no number, and `2.5` no whole one."""
    import cattrs

    try:
        return _converter().structure(value, into)
    except cattrs.StructureHandlerNotFoundError as error:
        raise InvalidArgsError(f"into= cannot build a {error.type_!r}") from None
    except (cattrs.BaseValidationError, ValueError, TypeError, KeyError, AttributeError) as error:
        faults = cattrs.transform_error(error, format_exception=_describe)
        name = getattr(into, "__name__", into)
        raise FailedError(f"the value does not fit {name}: {'; '.join(faults[:10])}") from None


def _describe(error: BaseException, wanted: type | None) -> str:
    return f"{error.args[0]!r} is missing" if isinstance(error, KeyError) else str(error)


def _only(kinds: tuple[type, ...], build: Callable[[Any], object]) -> Callable[[Any, Any], object]:
    def hook(value: Any, wanted: Any) -> object:
        if type(value) not in kinds:
            found = "None" if value is None else type(value).__name__
            raise TypeError(f"expected {getattr(wanted, '__name__', wanted)}, found {found}")
        return wanted(value) if isinstance(wanted, enum.EnumType) else build(value)

    return hook


def _whole(number: float | decimal.Decimal) -> int:
    if number % 1 != 0:
        raise ValueError(f"expected int, found {number}")
    return int(number)


def _moment(kind: Any) -> Callable[[Any], object]:
    return lambda value: kind.fromisoformat(value) if isinstance(value, str) else value


@functools.cache
def _converter() -> "cattrs.Converter":
    import cattrs
    from cattrs.cols import is_sequence, list_structure_factory
    from cattrs.strategies import configure_union_passthrough

    converter, numbers = cattrs.Converter(), (int, float, decimal.Decimal)
    configure_union_passthrough(str | bool | int | float | None, converter)
    for kind, hook in {
        str: _only((str,), str),
        bool: _only((bool,), bool),
        int: _only(numbers, _whole),
        float: _only(numbers, float),
        decimal.Decimal: _only(numbers, lambda number: decimal.Decimal(str(number))),
        datetime.date: _only((str, datetime.date), _moment(datetime.date)),
        datetime.datetime: _only((str, datetime.datetime), _moment(datetime.datetime)),
    }.items():
        converter.register_structure_hook(kind, hook)

    # Text and objects can be iterated too, and would come apart into letters or keys.
    def is_list(wanted: Any) -> bool:
        return is_sequence(wanted) or (get_origin(wanted) or wanted) in (set, frozenset)

    def list_hook(wanted: Any) -> Callable[[Any, Any], object]:
        build, each = list_structure_factory(wanted, converter), get_origin(wanted) or wanted
        return _only((list, tuple), lambda items: _FINISH.get(each, list)(build(items, wanted)))

    converter.register_structure_hook_factory(is_list, list_hook)
    converter.register_structure_hook_func(
        lambda wanted: hasattr(wanted, "model_validate"),
        lambda value, wanted: wanted.model_validate(value),
    )
    return converter
