"""Looking again until something holds, and saying what was seen last if it never does."""

import re
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

import anyio

from ..._wire.durations import check_duration
from ..._wire.errors import AmbiguousMatchError, SketermTimeoutError, StaleRefError
from ..._wire.input.locators import TextMatch

DEFAULT_SECONDS = 5.0
_PAUSES = (0.02, 0.05, 0.1)
_LOOK_SECONDS = 1.0
_MAX_SHOWN = 2000


class Absent(NamedTuple):
    """There was nothing to judge, so neither an assertion nor its negation holds."""

    why: str


class Failure(NamedTuple):
    actual: object


async def retry(
    look: Callable[[float], Awaitable[Any]], holds: Callable[[Any], bool], timeout: float | None
) -> Failure | None:
    """`look` gets the seconds that it may take. It is called once at least."""
    seconds = check_duration("timeout", DEFAULT_SECONDS if timeout is None else timeout)
    deadline, pauses = anyio.current_time() + seconds, iter(_PAUSES)
    actual: Any = Absent("the page did not answer")
    while True:
        try:
            actual = await look(max(deadline - anyio.current_time(), _LOOK_SECONDS))
        except AmbiguousMatchError as error:
            actual = Absent(error.message)
        except StaleRefError:
            actual = Absent("the element has left the page")
        except SketermTimeoutError as error:
            if type(error) is not SketermTimeoutError:
                raise
        else:
            if not isinstance(actual, Absent) and holds(actual):
                return None
        if (left := deadline - anyio.current_time()) <= 0:
            return Failure(actual)
        await anyio.sleep(min(next(pauses, _PAUSES[-1]), left))


def shown(value: object) -> str:
    """As a literal, so that a page's text cannot steer a terminal or pose as our words."""
    if isinstance(value, Absent):
        return "".join(c if c.isprintable() else " " for c in value.why)
    text = repr(value)
    return text if len(text) <= _MAX_SHOWN else f"{text[:_MAX_SHOWN]}... (cut)"


def squeezed(text: str) -> str:
    return " ".join(text.replace("\u200b", "").split())


def matches(
    expected: TextMatch, actual: str | None, *, part: bool = False, ignore_case: bool = False
) -> bool:
    """A pattern is searched for. A text is the whole of `actual`, or with `part` in it."""
    if actual is None:
        return False
    if isinstance(expected, re.Pattern):
        flags = expected.flags | (re.IGNORECASE if ignore_case else 0)
        return re.search(expected.pattern, actual, flags) is not None
    if ignore_case:
        expected, actual = expected.casefold(), actual.casefold()
    return expected in actual if part else expected == actual
