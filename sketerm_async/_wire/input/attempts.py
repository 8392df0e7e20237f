"""Trying an operation in the page until its checks hold: the steps that every verb is made of."""

from __future__ import annotations

from typing import Any, Protocol

from ..errors import (
    AmbiguousMatchError,
    ConflictError,
    NotFoundError,
    SketermError,
    SketermTimeoutError,
    StaleRefError,
    error_from_wire,
)
from .commands import Answer, Command, Point, Steps
from .events import (
    InputEvent,
    PointerEvent,
    click_events,
)
from .files import Files
from .locators import Step, describe

#: How long an option may take to appear.
OPTION_PATIENCE = 4.0
# How long a command waits for its element before other calls may go ahead.
_HOLD = 0.05
# Until its input has landed, one of these can start again from nothing.
_REPEATABLE = ("click", "hover", "check")


class Surface(Protocol):
    """A page, as the driver needs it."""

    async def attempt(self, steps: Steps, op: dict[str, Any]) -> Answer:
        """Run `api.attempt`. Points come back in the top frame's viewport."""

    async def changed(self) -> None:
        """Return when another attempt is worth it."""

    async def stand_by(self) -> None:
        """The same, and other calls on the page may run meanwhile."""

    def pointer(self) -> tuple[int, int] | None:
        """Where the pointer rests, if that is known."""

    async def send(self, events: list[InputEvent]) -> None:
        """Deliver events, all or none."""

    async def landed(self) -> bool:
        """Drop the guard of the last attempt. False if it had to stop the input."""

    async def choose_files(self, driver: Attempts, steps: Steps, files: Files) -> bool:
        """Upload. True if the input takes several files."""

    async def drop(self, driver: Attempts, steps: Steps) -> None:
        """Drop the command's files and data on the element."""

    async def node_id(self, answer: Answer) -> int:
        """The snapshot id of an attempt's element."""

    async def sleep(self, seconds: float) -> None: ...

    def now(self) -> float: ...

    def is_leaving(self) -> bool:
        """Whether the input has started a load."""


class Attempts:
    """One command under way. `target` and `point` say where it acted.

    `held` is what a control holds afterwards, if that is not what it was given.
    """

    def __init__(self, surface: Surface, steps: Steps, command: Command) -> None:
        self.surface = surface
        self.steps = steps
        self.command = command
        self.target = ""
        self.point: tuple[int, int] | None = None
        self.held: str | None = None
        # Whether the command's text went into a password field, or another secret one.
        self.is_secret = False
        self.has_sent = False
        self._unmet: Answer | None = None
        self._is_resumed = command.resumed

    def out_of_time(self, seconds: float) -> Any:
        """Raise the error that says what was missing."""
        unmet = self._unmet
        if unmet and unmet.check == "option":
            raise NotFoundError(unmet.why)
        why = unmet.why if unmet else "the page did not answer"
        if self.has_sent and not unmet:
            why = "the page was still busy with the input"
        what: str = self.command.verb
        if self.steps:
            # No method has the name of one of these verbs.
            is_shared = what in ("id", "ids", "read", "read_all")
            what = f"{'looking for' if is_shared else what + ' on'} {describe(self.steps)}"
        raise SketermTimeoutError(
            f"{what} timed out after {seconds:g} s: {why}", details={"check": unmet and unmet.check}
        )

    async def attempt(self, steps: Steps, op: str, **facts: Any) -> Answer:
        """One try, which raises what the page refuses."""
        answer = await self.surface.attempt(steps, {"op": op, **facts})
        if answer.error:
            raise _refusal(answer, steps)
        self._unmet = answer if answer.check else None
        return answer

    async def until(self, steps: Steps, op: str, **facts: Any) -> Answer:
        """Try until every check holds."""
        began = self.surface.now()
        can_restart = not self.has_sent or self.command.verb in _REPEATABLE
        while True:
            if can_restart and steps is self.steps:
                await self._check_overlays()
            if not (answer := await self.attempt(steps, op, **facts)).check:
                break
            if answer.check == "option" and self.surface.now() - began > OPTION_PATIENCE:
                raise NotFoundError(answer.why)
            if answer.check != "option":
                self._check_patience(began)
            is_waiting = can_restart and self.surface.now() - began > _HOLD
            await (self.surface.stand_by() if is_waiting else self.surface.changed())
        self.target = self.target or answer.target
        self.point = answer.point or self.point
        return answer

    async def click(self, steps: Steps, op: str = "point", **facts: Any) -> Answer:
        """Click where `op` points, if it does. A press that would miss is stopped and repeated."""
        command = self.command
        facts |= {
            "position": command.position,
            "force": command.force,
            "still": not command.scrolls,
        }
        guarded = not (command.force or command.trial)
        began = self.surface.now()
        while True:
            answer = await self.until(steps, op, enabled=True, guarded=guarded, **facts)
            if answer.point is None or command.trial or await self._click_at(*answer.point):
                return answer
            why = f"{answer.target} moved or was covered as the pointer arrived"
            self._unmet = Answer(check="uncovered", why=why)
            self._check_patience(began)

    async def _click_at(self, x: int, y: int) -> bool:
        command = self.command
        _, *presses = click_events(
            x, y, button=command.button, count=command.count, modifiers=command.modifiers
        )
        events = [await self._approach(self.surface.pointer() or (x, y), (x, y))]
        for number, edge in enumerate(presses):
            if command.delay and number % 2:
                await self._send(events)
                await self.surface.sleep(command.delay)
                events = []
            events.append(edge)
        return await self._deliver(events)

    async def _approach(self, start: Point, end: Point) -> InputEvent:
        """Send all the moves of the way but the last, which is returned."""
        count, (x0, y0), (x1, y1) = self.command.moves or 1, start, end
        *earlier, last = (
            PointerEvent(
                x=round(x0 + (x1 - x0) * n / count),
                y=round(y0 + (y1 - y0) * n / count),
                modifiers=self.command.modifiers,
            )
            for n in range(1, count + 1)
        )
        # The browser would merge moves that it gets together.
        for move in earlier:
            await self._send([move])
        return last

    async def _check_overlays(self) -> None:
        # One that always shows would else stop every try.
        was_resumed, self._is_resumed = self._is_resumed, False
        shown = [
            at
            for at, steps in enumerate(() if was_resumed else self.command.overlays)
            if await self._shows(steps)
        ]
        if shown:
            raise ConflictError("an overlay is in the way", details={"overlays": shown})

    async def _shows(self, steps: Steps) -> bool:
        try:
            answer = await self.surface.attempt([*steps, Step(by="filter")], {"op": "count"})
        except StaleRefError:
            return False
        if answer.error:
            raise _refusal(answer, steps)
        return bool(answer.value)

    def _check_patience(self, began: float) -> None:
        if 0 < self.command.patience < self.surface.now() - began:
            self.out_of_time(self.command.patience)

    async def _send(self, events: list[InputEvent]) -> None:
        self.has_sent = True
        await self.surface.send(events)

    async def _deliver(self, events: list[InputEvent]) -> bool:
        await self._send(events)
        return await self.surface.landed()


def same_element(answer: Answer) -> Steps:
    """The very element of an attempt, whatever its locator matches by now."""
    return [Step(by="refs", refs=(answer.ref or "",))]


def _refusal(answer: Answer, steps: Steps) -> SketermError:
    if answer.error != "ambiguous_match":
        return error_from_wire(answer.error or "failed", answer.why, None, None)
    why = answer.why or (
        f"{describe(steps)} matches {answer.value} elements; narrow it with a name, a filter or "
        f"nth: {'; '.join(answer.candidates)}"
    )
    return AmbiguousMatchError(why, details={"candidates": answer.candidates})
