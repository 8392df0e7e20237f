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


@public
class Clock:
    """The time that a page, its frames, workers and popups see. Engine only.

    The first call takes over dates, timers and animation frames, also in the documents to come.
    Timers that the page set before it stay real, so call it before loading. A moment is a
    `datetime`, ISO text, or seconds since the epoch. One with no zone is this machine's.
    """

    def __init__(self, page: PageCore) -> None:
        self._page = page
        self._state: dict[str, Any] | None = None
        self._turn = new_turn()

    async def install(self, time: Moment | None = None) -> None:
        """Take over the clock, which goes on running, from `time` if that is given."""
        await (self._step("look") if time is None else self.set_time(time))

    async def set_time(self, time: Moment) -> None:
        """Set the date, which goes on from there. No timer fires."""
        await self._step("set", _milliseconds(time))

    async def set_fixed_time(self, time: Moment) -> None:
        """Have every date be `time`, while timers keep running."""
        await self._step("fix", _milliseconds(time))

    async def pause(self) -> None:
        """Stop time, until `resume`. Only `run_for` and `fast_forward` move it."""
        await self._step("pause")

    async def pause_at(self, time: Moment) -> None:
        """`fast_forward` to `time`, and stop there."""
        await self._step("pauseAt", _milliseconds(time))

    async def resume(self) -> None:
        """Let time run again."""
        await self._step("resume")

    async def run_for(self, seconds: float | timedelta) -> None:
        """Let this much time pass at once, with each timer firing as often as it would."""
        await self._step("run", _span(seconds))

    async def fast_forward(self, seconds: float | timedelta) -> None:
        """Jump ahead, as a laptop that slept does: each timer that is due fires once."""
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
