"""`page.clock`."""

import time
from datetime import UTC, datetime, timedelta
from typing import Any

from ..._wire.arguments.hooks import InjectArguments
from ..._wire.codec import encode
from ..._wire.errors import InvalidArgsError
from ..._wire.package_files import text_beside
from ..._wire.public import public
from ..base.backend import new_turn
from ..base.core import PageCore

Moment = datetime | str | float
"""A point in time: a `datetime`, an ISO 8601 string, or seconds since the epoch."""


@public
class Clock:
    """A fake clock for a page and its frames, workers and popups, as `Page.clock`. Engine only.

    The first call replaces dates, timers and animation frames, in later documents too. Timers that
    the page set earlier stay real, so call it before loading. A time is a `datetime`, an ISO 8601
    string, or seconds since the epoch. One with no time zone is in this machine's.
    """

    def __init__(self, page: PageCore) -> None:
        self._page = page
        self._state: dict[str, Any] | None = None
        self._turn = new_turn()

    async def install(self, time: Moment | None = None) -> None:
        """Install the fake clock and let it run, starting from `time` if that is given."""
        await (self._step("look") if time is None else self.set_time(time))

    async def set_time(self, time: Moment) -> None:
        """Set the current time, like `set_system_time`. It runs on from there; no timer fires."""
        await self._step("set", _milliseconds(time))

    async def set_fixed_time(self, time: Moment) -> None:
        """Make `Date` always return `time`, while timers keep running."""
        await self._step("fix", _milliseconds(time))

    async def pause(self) -> None:
        """Stop the clock until `resume`. Meanwhile only `run_for` and `fast_forward` advance it."""
        await self._step("pause")

    async def pause_at(self, time: Moment) -> None:
        """Jump to `time` and pause there. Timers that are due fire once, as in `fast_forward`."""
        await self._step("pauseAt", _milliseconds(time))

    async def resume(self) -> None:
        """Restart the clock after a pause."""
        await self._step("resume")

    async def run_for(self, seconds: float | timedelta) -> None:
        """Advance the clock by `seconds`, firing each timer as often as it would in that time."""
        await self._step("run", _span(seconds))

    async def fast_forward(self, seconds: float | timedelta) -> None:
        """Jump the clock forward by `seconds`, firing each timer that is due only once."""
        await self._step("jump", _span(seconds))

    async def _step(self, step: str, value: float | None = None) -> None:
        async with self._turn:
            now = time.time() * 1000
            state = self._state or {"now": now, "at": now, "paused": False, "fixed": None}
            call = f"{_installing(state)}(...{encode([step, value]).decode()})"
            result = await self._page.run(InjectArguments(now=call))
            self._state = result.value or state
            await self._page.call(InjectArguments(name="clock", script=_installing(self._state)))


def _installing(state: object) -> str:
    return f"({text_beside(__file__, 'clock.js')})({encode(state).decode()})"


def _milliseconds(moment: Moment) -> float:
    try:
        moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
        moment = moment if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)
    except (ValueError, TypeError, OverflowError, OSError):
        raise InvalidArgsError(
            f"a moment is a datetime, ISO text or seconds since the epoch, not {moment!r}"
        ) from None
    return moment.timestamp() * 1000


def _span(seconds: float | timedelta) -> float:
    span = seconds.total_seconds() if isinstance(seconds, timedelta) else seconds
    if not isinstance(span, int | float) or not 0 <= span < 1e12:
        raise InvalidArgsError(f"time can only go forward, by seconds, not by {seconds!r}")
    return span * 1000
