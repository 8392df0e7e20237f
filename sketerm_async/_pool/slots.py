"""A fair queue for a fixed number of places."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator

import anyio
import anyio.lowlevel

from .._wire.errors import QueueTimeoutError, SketermError


class Slot:
    """One of the places. The end of a `with` block gives it back, once."""

    def __init__(self, release: Callable[[], None]) -> None:
        self._release: Callable[[], None] | None = release

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        if release := self._release:
            self._release = None
            release()


class Slots:
    """First come, first served. A freed place passes straight to the oldest waiter."""

    def __init__(self, count: int, max_waiting: int | None, what: str = "tabs") -> None:
        self.count = count
        self._places = f"{count} {what}"
        self.taken = 0
        self._max_waiting = math.inf if max_waiting is None else max_waiting
        # A waiter that is no longer listed here has been given a place.
        self._waiters: dict[anyio.Event, None] = {}
        self._closed: SketermError | None = None

    @property
    def waiting(self) -> int:
        return len(self._waiters)

    async def acquire(self, timeout: float | None) -> Slot:
        """If this raises or is cancelled, no place is held. An endless wait is never refused."""
        await anyio.lowlevel.checkpoint_if_cancelled()
        self.check_open()
        if self.taken < self.count:
            self.taken += 1
            return Slot(self._release)
        if self.waiting >= self._max_waiting and timeout != math.inf:
            raise QueueTimeoutError(
                f"the queue is full: {self.waiting} callers already wait for {self._places}"
            )
        turn = anyio.Event()
        self._waiters[turn] = None
        try:
            with anyio.move_on_after(timeout):
                await turn.wait()
            self.check_open()
            if turn in self._waiters:
                raise QueueTimeoutError(f"none of {self._places} came free in {timeout:g} s")
        except BaseException:
            if turn in self._waiters:
                del self._waiters[turn]
            else:
                self._release()
            raise
        return Slot(self._release)

    def _release(self) -> None:
        if self._waiters:
            turn = next(iter(self._waiters))
            del self._waiters[turn]
            turn.set()
        else:
            self.taken -= 1

    def close(self, error: SketermError) -> None:
        """Fail every waiter, and every later `acquire`, with `error`."""
        self._closed = self._closed or error
        for turn in self._waiters:
            turn.set()

    def check_open(self) -> None:
        if self._closed:
            raise self._closed.copy()


class SlotsByKey:
    """A queue of `count` places for each key that is in use."""

    def __init__(self, count: int, max_waiting: int | None, what: str) -> None:
        self._make = functools.partial(Slots, count, max_waiting, what)
        self._queues: dict[str, tuple[Slots, int]] = {}

    @property
    def waiting(self) -> int:
        return sum(slots.waiting for slots, _ in self._queues.values())

    @contextlib.contextmanager
    def of(self, key: str) -> Iterator[Slots]:
        slots, users = self._queues.get(key) or (self._make(), 0)
        self._queues[key] = slots, users + 1
        try:
            yield slots
        finally:
            if (users := self._queues.pop(key)[1] - 1) > 0:
                self._queues[key] = slots, users
