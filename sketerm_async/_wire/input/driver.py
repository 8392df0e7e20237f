"""What each action and query on a locator consists of.

The engine runs this next to the page, so that a whole action is one call. Over a plain wire the
client runs it, with scripts and raw input. Either supplies a `Surface` and the deadline: nothing
here gives up, it only keeps what to say when time runs out.
"""

import itertools
import math
from typing import Any

from ..errors import (
    InvalidArgsError,
)
from .attempts import Surface
from .commands import Answer, Command, Point, Steps
from .events import (
    PointerEvent,
)
from .fields import FieldVerbs
from .locators import Step

_DRAG_MOVES = 8
_DRAG_REST = 0.06
_OVERSHOOT = 4


class Driver(FieldVerbs):
    """Carries out one command."""

    def __init__(self, surface: Surface, steps: Steps, command: Command) -> None:
        super().__init__(surface, steps, command)
        self._rows: list[Any] = []

    async def run(self) -> Any:
        """The value of a query, or None for an action."""
        verb = self.command.verb
        if special := getattr(self, f"_do_{verb}", None):
            return await special()
        return (await self.until(self.steps, verb)).value

    def out_of_time(self, seconds: float) -> Any:
        """The part of a value that will do, or else the error that says what was missing."""
        if self._rows:
            return {"rows": self._rows, "stopped": "timeout"}
        return super().out_of_time(seconds)

    async def _aim(self, steps: Steps, position: tuple[float, float] | None) -> tuple[int, int]:
        if not steps:
            return await self._in_window(position)
        answer = await self.until(steps, "point", position=position, force=self.command.force)
        assert answer.point
        return answer.point

    async def _in_window(self, position: Point | None) -> tuple[int, int]:
        if position is None:
            raise InvalidArgsError(f"{self.command.verb} needs a locator or a position")
        x, y = map(round, position)
        answer = await self.attempt([Step(by="point", point=(x, y))], "attached")
        if answer.check:
            raise InvalidArgsError(f"the point {x},{y} is outside the window")
        self.target = self.target or answer.target
        return x, y

    async def _do_click(self) -> None:
        command = self.command
        if self.steps:
            await self.click(self.steps)
            return
        await self._click_at(*await self._in_window(command.position))

    async def _do_hover(self) -> None:
        command = self.command
        while True:
            point = await self._aim(self.steps, command.position)
            await self._deliver([await self._approach(self.surface.pointer() or point, point)])
            # The pointer's arrival may itself have brought up an overlay.
            if not command.overlays:
                return
            if not (await self.attempt(self.steps, "point", position=command.position)).check:
                return

    async def _do_drag(self) -> None:
        command = self.command
        # Known to be there before a button is held for it.
        if command.other:
            await self.until(command.other, "attached")
        for point in (*command.via, *([] if command.other else [command.other_position])):
            await self._in_window(point)
        self.target = ""
        x, y = await self._aim(self.steps, command.position)
        await self._send([PointerEvent(x=x, y=y), PointerEvent(action="down", x=x, y=y)])
        path: list[Point] = [(x, y), *command.via]
        if command.other and command.moves:
            end = await self.until(
                command.other, "point", position=command.other_position, force=True
            )
            assert end.point
            await self._send([await self._approach((x, y), end.point)])
            await self._deliver([PointerEvent(action="up", x=end.point[0], y=end.point[1])])
            return
        if command.other:
            # Past the distance at which a drag starts, before any scrolling moves the source away.
            await self._send([PointerEvent(x=x + step, y=y + step) for step in (1, 6)])
            end = await self.until(
                command.other, "point", position=command.other_position, force=True
            )
            assert end.point
            # As a hand does, and since a sortable list gives way only past an item's middle.
            path += [_beyond(path[-1], end.point), end.point]
        elif command.other_position:
            path.append(command.other_position)
        for (x0, y0), (x1, y1) in itertools.pairwise(path):
            moves = min(_DRAG_MOVES, 1 + int(math.dist((x0, y0), (x1, y1)) / _OVERSHOOT))
            for n in range(1, moves + 1):
                share = n / moves
                x, y = round(x0 + (x1 - x0) * share), round(y0 + (y1 - y0) * share)
                await self._send([PointerEvent(x=x, y=y)])
        # Sortable lists look for what is under the pointer on a timer.
        await self.surface.sleep(_DRAG_REST)
        await self._send([PointerEvent(x=x, y=y)])
        await self._deliver([PointerEvent(action="up", x=x, y=y)])

    async def _do_upload(self) -> bool:
        return await self.surface.choose_files(self, self.steps, self.command.files)

    async def _do_drop(self) -> None:
        await self.surface.drop(self, self.steps)

    async def _do_read(self) -> Any:
        facts = {"fact": self.command.fact, "name": self.command.text}
        return (await self.until(self.steps, self.command.verb, **facts)).value

    _do_read_all = _do_read

    async def _do_ref(self) -> int:
        return await self.surface.node_id(await self.until(self.steps, "identify"))

    async def _do_id(self) -> int:
        return await self.surface.node_id(await self.until(self.steps, "attached"))

    async def _do_attribute(self) -> Any:
        return (await self.until(self.steps, "attribute", name=self.command.text)).value

    async def _do_visible(self) -> bool:
        return bool((await self.attempt(self.steps, "visible")).value)

    async def _do_scroll(self) -> Any:
        command = self.command
        facts = {"dx": command.dx, "dy": command.dy, "to": command.to, "main": command.main}
        return (await self.until(self.steps, "scroll", **facts)).value

    async def _do_rows(self) -> Any:
        return (await self.until(self.steps, "rows", to=self.command.to)).value

    async def _do_wait(self) -> None:
        state = self.command.state
        if state not in ("hidden", "detached"):
            await self.until(self.steps, "expect", state=state)
            return
        steps = [*self.steps, *[Step(by="filter")] * (state == "hidden")]
        while left := (await self.until(steps, "count")).value:
            still = "visible" if state == "hidden" else "in the page"
            self._unmet = Answer(check=state, why=f"{left} of its matches are still {still}")
            await self.surface.changed()

    async def _do_collect(self) -> dict[str, Any]:
        limit, token = self.command.max_rows, self.surface.now()
        while True:
            found = await self.until(self.steps, "collect", token=token, idle=self.command.idle)
            self._rows += found.value["rows"]
            if len(self._rows) > limit:
                return {"rows": self._rows[:limit], "stopped": "max_rows"}
            if found.value["end"]:
                return {"rows": self._rows, "stopped": "end"}
            if not found.value["rows"]:
                await self.surface.changed()


def _beyond(start: Point, end: Point) -> Point:
    x, y = (to + _OVERSHOOT * ((to > at) - (to < at)) for at, to in zip(start, end, strict=True))
    return x, y
