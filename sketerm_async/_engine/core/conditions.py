"""Waiting for a condition on a tab, without polling."""

import asyncio
import contextlib
from collections.abc import Callable


class Conditions:
    def __init__(self) -> None:
        self._waiters: dict[asyncio.Future[None], Callable[[], bool]] = {}

    async def until(self, holds: Callable[[], bool], *, timeout: float | None = None) -> bool:
        """Wait until `holds()`, which is asked again at every `notify`. False on timeout."""
        if holds():
            return True
        waiter = asyncio.get_running_loop().create_future()
        self._waiters[waiter] = holds
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    await waiter
                return True
            return False
        finally:
            del self._waiters[waiter]

    def notify(self) -> None:
        """Something that a waiter may care about has changed."""
        for waiter, holds in list(self._waiters.items()):
            if not waiter.done() and holds() and not waiter.done():
                waiter.set_result(None)
