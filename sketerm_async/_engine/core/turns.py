"""A call's turn on its tab, which it gives up early if it only waits."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Iterator
from contextvars import ContextVar

from .. import cdp
from ..chromium.devtools import Session

_SCRIPT_SECONDS = 0.05


class Turn:
    """`on_early_end` tells the client, which has a queue of its own."""

    def __init__(self, on_early_end: Callable[[], None]) -> None:
        self._on_early_end: Callable[[], None] | None = on_early_end
        self._lock: asyncio.Lock | None = None

    async def take(self, lock: asyncio.Lock) -> None:
        await lock.acquire()
        self._lock = lock

    def end(self, *, is_early: bool = False) -> None:
        lock, self._lock = self._lock, None
        if lock:
            lock.release()
            if is_early and self._on_early_end:
                self._on_early_end()
                self._on_early_end = None

    @contextlib.asynccontextmanager
    async def given_up(self) -> AsyncIterator[None]:
        """Let other calls go ahead during the block, and queue up again after it."""
        lock = self._lock
        self.end(is_early=True)
        yield
        if lock:
            await self.take(lock)


TURN: ContextVar[Turn] = ContextVar("turn")


@contextlib.contextmanager
def awaiting_script(session: Session) -> Iterator[None]:
    """Around a caller's script. Once the page is free and no answer has come, it only waits."""
    turn = TURN.get()

    def is_free(probe: asyncio.Future[cdp.Evaluation]) -> None:
        if not (probe.cancelled() or probe.exception() or timer.cancelled()):
            turn.end(is_early=True)

    timer = asyncio.get_running_loop().call_later(
        _SCRIPT_SECONDS, lambda: session.send(cdp.Runtime.Evaluate("0")).add_done_callback(is_free)
    )
    try:
        yield
    finally:
        timer.cancel()
