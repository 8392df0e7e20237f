"""Trying an operation in the page until its checks hold: the steps that every verb is made of."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

from ..errors import (
    AmbiguousMatchError,
    NotFoundError,
    SketermError,
    SketermTimeoutError,
    error_from_wire,
)
from .commands import Answer, Command, Steps
from .events import (
    InputEvent,
    click_events,
)
from .locators import Step, describe

#: How long an option may take to appear.
OPTION_PATIENCE = 4.0


class Surface(Protocol):
    """A page, as the driver needs it."""

    async def attempt(self, steps: Steps, op: dict[str, Any]) -> Answer:
        """Run `api.attempt`. Points come back in the top frame's viewport."""

    async def changed(self) -> None:
        """Return when another attempt is worth it."""

    async def send(self, events: list[InputEvent]) -> None:
        """Deliver events, all or none."""

    async def landed(self) -> bool:
        """Drop the guard of the last attempt. False if it had to stop the input."""

    async def choose_files(self, driver: Attempts, steps: Steps, files: Sequence[str]) -> bool:
        """Upload. True if the input takes several files."""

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
        self.has_sent = False
        self._unmet: Answer | None = None

    def out_of_time(self, seconds: float) -> Any:
        """Raise the error that says what was missing."""
        unmet = self._unmet
        if unmet and unmet.check == "option":
            raise NotFoundError(unmet.why)
        why = unmet.why if unmet else "the page did not answer"
        if self.has_sent and not unmet:
            why = "the page was still busy with the input"
        what = f"{self.command.verb} on {describe(self.steps)}" if self.steps else self.command.verb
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
        while (answer := await self.attempt(steps, op, **facts)).check:
            if answer.check == "option" and self.surface.now() - began > OPTION_PATIENCE:
                raise NotFoundError(answer.why)
            if answer.check != "option":
                self._check_patience(began)
            await self.surface.changed()
        self.target = self.target or answer.target
        self.point = answer.point or self.point
        return answer

    async def click(self, steps: Steps, op: str = "point", **facts: Any) -> Answer:
        """Click where `op` points, if it does. A press that would miss is stopped and repeated."""
        command = self.command
        facts |= {"position": command.position, "force": command.force}
        began = self.surface.now()
        while True:
            answer = await self.until(steps, op, enabled=True, guarded=not command.force, **facts)
            if answer.point is None:
                return answer
            events = click_events(
                *answer.point,
                button=command.button,
                count=command.count,
                modifiers=command.modifiers,
            )
            if await self._deliver(events):
                return answer
            why = f"{answer.target} moved or was covered as the pointer arrived"
            self._unmet = Answer(check="uncovered", why=why)
            self._check_patience(began)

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
