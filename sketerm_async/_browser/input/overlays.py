"""Handlers for overlays, which run inside the action or assertion that meets one."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field

import anyio

import sketerm_async

from ..._wire.errors import SketermTimeoutError
from ..._wire.input.locators import Step, describe
from ..base.core import PageCore
from ..base.countdown import Countdown

# A handler's own actions must not set off handlers.
_IS_HANDLING: ContextVar[bool] = ContextVar("is_handling", default=False)


@dataclass(eq=False)
class Overlay:
    locator: sketerm_async.Locator
    steps: tuple[Step, ...]
    handler: Callable[[sketerm_async.Locator], object]
    times: float
    waits: bool
    lock: anyio.Lock = field(default_factory=anyio.Lock)

    async def shows(self, timeout: float) -> bool:
        return bool(await self.locator.filter(visible=True).count(timeout=timeout))


class Overlays:
    """A page's handlers."""

    def __init__(self, page: PageCore) -> None:
        self._all: list[Overlay] = []

    @contextlib.contextmanager
    def watching(self, overlay: Overlay) -> Iterator[None]:
        self._all.append(overlay)
        try:
            yield
        finally:
            self._all.remove(overlay)

    def active(self) -> list[Overlay]:
        return [] if _IS_HANDLING.get() else [each for each in self._all if each.times]

    async def handle_shown(self, seconds: float) -> None:
        time = Countdown(seconds, "looking for overlays")
        for overlay in self.active():
            await self.handle(overlay, time)

    async def handle(self, overlay: Overlay, time: Countdown) -> None:
        """Run its handler if it still shows: another handler or task may have closed it."""
        waited_for = "its handler to end"
        with anyio.move_on_after(time.left()), contextlib.suppress(_OutOfTime):
            async with overlay.lock:
                if overlay not in self.active() or not await overlay.shows(time.left()):
                    return
                overlay.times -= 1
                await _call(overlay)
                if overlay.waits:
                    waited_for = "it to go after its handler"
                    await _until_hidden(overlay, time)
                return
        raise SketermTimeoutError(
            f"the overlay {describe(overlay.steps)} showed, and time ran out waiting for "
            f"{waited_for}",
            details={"check": "uncovered"},
        )


class _OutOfTime(Exception):
    pass


async def _call(overlay: Overlay) -> None:
    token = _IS_HANDLING.set(True)
    try:
        if inspect.isawaitable(result := overlay.handler(overlay.locator)):
            await result
    finally:
        _IS_HANDLING.reset(token)


async def _until_hidden(overlay: Overlay, time: Countdown) -> None:
    try:
        await overlay.locator.wait_for("hidden", timeout=time.left())
    except SketermTimeoutError:
        raise _OutOfTime from None
