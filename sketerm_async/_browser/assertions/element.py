"""What the assertions on a locator stand on: looking at its one element, or at all."""

import functools
from collections.abc import Awaitable, Callable
from typing import Any

from ..._wire.errors import (
    InvalidArgsError,
    StaleRefError,
)
from ..._wire.input.commands import Command, Fact
from ..base.faces import core_of
from ..input.commands import ask
from ..input.element.base import steps_of
from ..input.locator import Locator
from .base import Assertions, Look
from .retrying import Absent

# pytest then shows the caller's line, and none of ours.
__tracebackhide__ = True

_NO_MATCH = Absent("no element matches")


class ElementAssertions(Assertions):
    def __init__(self, locator: Locator, message: str | None) -> None:
        super().__init__(
            repr(locator).removeprefix("<Locator ").removesuffix(">"), message, locator.page
        )
        self._locator = locator

    async def _matches(self, seconds: float) -> int:
        try:
            return await self._locator.count(timeout=seconds)
        except StaleRefError:
            return 0

    def _of_one(self, ask: Callable[..., Awaitable[Any]]) -> Look:
        async def look(seconds: float) -> Any:
            return await ask(timeout=seconds) if await self._matches(seconds) else _NO_MATCH

        return look

    def _fact(self, fact: Fact, name: str = "") -> Look:
        """Of the one element. One that has no such fact fails an assertion and its opposite."""

        async def read(timeout: float) -> Any:
            try:
                return await self._ask(Command(verb="read", fact=fact, text=name), timeout)
            except InvalidArgsError as error:
                return Absent(error.message)

        return self._of_one(read)

    def _facts(self, fact: Fact, name: str = "") -> Look:
        """Of every match."""
        return functools.partial(self._ask, Command(verb="read_all", fact=fact, text=name))

    async def _ask(self, command: Command, timeout: float) -> Any:
        return await ask(core_of(self._locator.page), steps_of(self._locator), command, timeout)
