"""What a test asks of calls that have yet to arrive, and the record of those that did."""

import dataclasses
import inspect
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Generic, Literal, TypeVar

from .._wire.public import public
from ._transport import Signal

T = TypeVar("T")


@public
@dataclasses.dataclass(eq=False)
class Call:
    """A tool call that a `ScriptedSketerm` has received.

    `state` goes from `"queued"` to `"running"`, and ends as `"answered"` or `"cancelled"`.
    """

    tool: str
    arguments: dict[str, Any]
    state: Literal["queued", "running", "answered", "cancelled"] = "queued"


@public
class Stall:
    """Holds back answers until `release`. Made by `ScriptedSketerm.stall`."""

    def __init__(self) -> None:
        self._calls: list[Call] = []
        self._released = False
        self._changed = Signal()

    async def wait(self, count: int = 1) -> Call:
        """Wait until `count` calls have reached the stall, and return the last of them."""
        while len(self._calls) < count:
            await self._changed.wait()
        return self._calls[count - 1]

    def release(self) -> None:
        """Send the held answers, and stop holding new ones."""
        self._released = True
        self._changed.notify()

    async def _hold(self, call: Call) -> None:
        self._calls.append(call)
        self._changed.notify()
        while not self._released:
            await self._changed.wait()


@dataclasses.dataclass
class _Rule(Generic[T]):
    tool: str
    where: Mapping[str, Any]
    times: int | None
    effect: T


class Rules(Generic[T]):
    """Effects that wait for a matching call, used up in the order they were added."""

    def __init__(self) -> None:
        self._rules: list[_Rule[T]] = []

    def add(self, tool: str, where: Mapping[str, Any] | None, times: int | None, effect: T) -> None:
        if times is not None and times < 1:
            raise ValueError(f"times must be at least 1, or None for always, not {times}")
        self._rules.append(_Rule(tool, where or {}, times, effect))

    def take(self, call: Call) -> T | None:
        for rule in self._rules:
            if rule.tool == call.tool and rule.times != 0:
                if any(call.arguments.get(name) != value for name, value in rule.where.items()):
                    continue
                if rule.times is not None:
                    rule.times -= 1
                return rule.effect
        return None


@dataclasses.dataclass(frozen=True)
class Answer:
    """Facts to send, or a function of the call that gives them or raises."""

    facts: Mapping[str, Any] | Callable[[Call], Any]
    merge: bool
    omit: tuple[str, ...] = ()


Hold = Callable[[Call], Awaitable[None]]


async def produce(source: Any, *args: Any) -> Any:
    """`source` itself or, if it is a function, sync or async, what it returns."""
    value = source(*args) if callable(source) else source
    return await value if inspect.isawaitable(value) else value
