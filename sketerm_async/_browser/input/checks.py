"""Checking the arguments of locators and actions."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal, get_args

from ..._wire.arguments.input import ScrollResult
from ..._wire.codec import parse
from ..._wire.errors import InvalidArgsError
from ..._wire.input.commands import (
    ScrollTo,
)
from ..._wire.page.navigation import WaitUntil, one_spelling
from ..base.action_result import ScrollPosition

ActionWait = WaitUntil | Literal["none"] | None
"""How long an action waits for a navigation that it starts. None means `"load"`."""
Point = tuple[float, float]
"""An x and a y in CSS pixels."""


def check_action_wait(until: ActionWait) -> WaitUntil | Literal["none"]:
    one_of("wait_until", until or "load", (*get_args(WaitUntil), "none"))
    return one_spelling(until) or "load"


def check_scroll(
    dx: float, dy: float, to: object, places: Sequence[str] = get_args(ScrollTo)
) -> None:
    check_point((dx, dy))
    if (to is None) != bool(dx or dy):
        raise InvalidArgsError("give either to, or a dx or dy that is not 0")
    if to is not None:
        one_of("to", to, places)


def position_of(scrolled: ScrollResult) -> ScrollPosition:
    before, after = scrolled.before, scrolled.after
    moved = any(before.get(axis) != after.get(axis) for axis in "xy")
    return parse({**after, "moved": moved}, ScrollPosition)


def one_of(name: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InvalidArgsError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def whole_number(name: str, value: object, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
        raise InvalidArgsError(
            f"{name} must be a whole number from {least} to {most}, not {value!r}"
        )
    return value


def check_point(position: object) -> Point | None:
    match position:
        case None:
            return None
        case (int() | float() as x, int() | float() as y) if math.isfinite(x + y):
            return x, y
    raise InvalidArgsError(f"expected two numbers of pixels, not {position!r}")


def several(values: Any) -> list[Any]:
    if isinstance(values, Iterable) and not isinstance(values, str | bytes):
        return list(values)
    return [] if values is None else [values]
