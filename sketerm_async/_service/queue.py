"""The queue for an engine's tabs: first come, first served, and bounded in length and in time."""

from types import TracebackType

import anyio

from .failures import Failure
from .settings import Settings


class Turn:
    """The right to use one tab. The end of a `with` block gives it back, once."""

    def __init__(self, tabs: anyio.Semaphore) -> None:
        self._tabs: anyio.Semaphore | None = tabs

    def __enter__(self) -> None:
        pass

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self._tabs:
            self._tabs.release()
            self._tabs = None


class Queue:
    def __init__(self, settings: Settings) -> None:
        self.waiting = 0
        self._settings = settings
        self._tabs = anyio.Semaphore(settings.concurrency, fast_acquire=True)

    @property
    def busy(self) -> int:
        return self._settings.concurrency - self._tabs.value

    async def admit(self) -> Turn:
        """A new request's turn. Raises `Failure` if the queue is full or does not move in time."""
        if self.waiting >= self._settings.max_queue:
            raise Failure("queue_timeout", f"{self.waiting} requests already wait for a tab")
        with anyio.move_on_after(self._settings.queue_ms / 1000):
            return await self.rejoin()
        raise Failure("queue_timeout", f"no tab came free in {self._settings.queue_ms} ms")

    async def rejoin(self) -> Turn:
        """One more turn for a request that was admitted, however long that takes."""
        self.waiting += 1
        try:
            await self._tabs.acquire()
        finally:
            self.waiting -= 1
        return Turn(self._tabs)
