"""What every method of a locator stands on: its page, its steps, and sending a command."""

from __future__ import annotations

from typing import Any

from msgspec.structs import replace

import sketerm_async

from ...._wire.arguments.scripts import Held
from ...._wire.input.commands import (
    Command,
    Fact,
    Steps,
)
from ...._wire.input.locators import Step, check_length
from ...base.action_result import ActionResult
from ...base.faces import core_of
from ...base.handles import InPage
from ..checks import (
    ActionWait,
    check_action_wait,
)
from ..commands import act, ask


class ElementBase(InPage):
    def __init__(
        self,
        page: sketerm_async.Page,
        steps: Steps,
        *,
        patience: float = 0,
        wait_until: ActionWait = None,
    ) -> None:
        check_length(steps)
        self._page, self._core = page, core_of(page)
        self._steps = tuple(steps)
        # The agent tools wait less for an element, in seconds, and longer for a load.
        self._patience, self._until = patience, wait_until

    def _held(self) -> Held:
        return Held(steps=self._steps)

    async def _read(self, fact: Fact, timeout: float | None) -> Any:
        return await self._ask(Command(verb="read", fact=fact), timeout)

    async def _ask(self, command: Command, timeout: float | None) -> Any:
        return await ask(self._core, self._steps, command, timeout)

    async def _act(
        self, command: Command, until: ActionWait, timeout: float | None
    ) -> ActionResult:
        command = replace(command, patience=self._patience)
        until = until or self._until
        return await act(self._core, self._steps, command, check_action_wait(until), timeout)


def steps_of(locator: ElementBase) -> tuple[Step, ...]:
    return locator._steps  # noqa: SLF001
