"""Task groups, which own every task of the engine.

The engine has one, and so does each connection to a Chromium, each identity, each tab and each
proxy. A block that runs several things at once has one too. `asyncio.TaskGroup` does not serve for
the long-lived ones: it needs a task to host it, and one task's failure would end a whole tab.
"""

from __future__ import annotations

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Generator, Iterable, Iterator
from typing import Any, Generic, Self, TypeVar

from .._wire.errors import FailedError, SketermError

T = TypeVar("T")

_CANCELLED = FailedError("the work was cancelled")

log = logging.getLogger(__name__)


class TaskGroup:
    """Its tasks are also those of `parent`. As a block, it cancels them and waits at its end.

    `cause` is None until it is cancelled. From then on, a task is cancelled as it is started.
    """

    def __init__(self, parent: TaskGroup | None = None) -> None:
        self.parent = parent
        self.cause: SketermError | None = None
        self.running: set[asyncio.Future[Any]] = set()
        self._guests: dict[asyncio.Task[Any], bool] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        self.cancel()
        await self.wait()

    def start(self, work: Awaitable[T], *, is_background: bool = True) -> asyncio.Future[T]:
        """Run `work` until it ends or the group is cancelled.

        A failure ends no other task. In the background, an unexpected one is logged.
        """
        task = asyncio.ensure_future(work)  # noqa: TID251
        groups = self.lineage()

        def ended(_: object) -> None:
            for group in groups:
                group.running.discard(task)
            # One of ours means that a page or a browser went away, which its callers are told.
            if (error := _failure(task)) and is_background and not isinstance(error, SketermError):
                log.error("a background task failed", exc_info=error)

        task.add_done_callback(ended)
        for group in groups:
            group.running.add(task)
            if group.cause:
                task.cancel()
        return task

    def share(self, work: Awaitable[T]) -> Shared[T]:
        """As `start`, for work that must be done whether or not its callers stay."""
        return Shared(self.start(work), self)

    @contextlib.contextmanager
    def joined(self) -> Iterator[None]:
        """The block is cancelled with the group, and then raises the group's `cause`."""
        task = asyncio.current_task()
        assert task is not None
        if self.cause:
            raise self.cause.copy()
        others, self._guests[task] = task.cancelling(), False
        try:
            yield
        except asyncio.CancelledError:
            if self.cause and self._guests[task] and task.cancelling() == others + 1:
                raise self.cause.copy() from None
            raise
        finally:
            if self._guests.pop(task):
                task.uncancel()

    def cancel(self, cause: SketermError | None = None) -> None:
        """Cancel every task but the calling one. Only the first call counts."""
        if self.cause is None:
            self.cause, caller = (
                cause or _CANCELLED,
                asyncio.current_task(),
            )
            for guest in self._guests:
                self._guests[guest] = guest is not caller and guest.cancel()
            for task in self.running - {caller}:
                task.cancel()

    async def wait(self) -> None:
        """Until every task but the calling one has ended."""
        while running := [t for t in self.running - {asyncio.current_task()} if not t.done()]:
            await asyncio.wait(running)

    def lineage(self) -> list[TaskGroup]:
        return [self, *self.parent.lineage()] if self.parent else [self]


class Shared(Generic[T]):
    """Work that is done once for all who await it. One who is cancelled leaves it running.

    If its group cancels it, they get that group's `cause`.
    """

    def __init__(self, future: asyncio.Future[T], group: TaskGroup | None = None) -> None:
        self._future, self._group = future, group
        # Everybody may have gone by the time it fails.
        future.add_done_callback(_failure)

    def __await__(self) -> Generator[Any, None, T]:
        yield from self.ended().__await__()
        return self.result()

    @property
    def is_done(self) -> bool:
        return self._future.done()

    @property
    def has_failed(self) -> bool:
        return self.is_done and (self._future.cancelled() or self._future.exception() is not None)

    async def ended(self, timeout: float | None = None) -> bool:
        """Wait for its end, however that comes. False on timeout."""
        if not self.is_done:
            await asyncio.wait([self._future], timeout=timeout)
        return self.is_done

    def result(self) -> T:
        if self._future.cancelled():
            causes = [group.cause for group in (self._group.lineage() if self._group else ())]
            raise next(filter(None, causes), _CANCELLED).copy()
        return self._future.result()


async def run_all(works: Iterable[Awaitable[T]]) -> list[T]:
    """Run them at once, for their results in order. The first to fail ends the others."""
    works = list(works)
    if len(works) < 2:
        return [await work for work in works]
    return [task.result() for task in await _race(works, asyncio.FIRST_EXCEPTION)]


async def run_until_first_ends(*works: Awaitable[object]) -> None:
    for task in await _race(works, asyncio.FIRST_COMPLETED):
        task.result()


async def _race(works: Iterable[Awaitable[T]], return_when: str) -> list[asyncio.Future[T]]:
    """Those that had ended, in order, when `asyncio.wait` returned. The rest are cancelled."""
    async with TaskGroup() as group:
        tasks = [group.start(work, is_background=False) for work in works]
        await asyncio.wait(tasks, return_when=return_when)
        return [task for task in tasks if task.done()]


def _failure(task: asyncio.Future[Any]) -> BaseException | None:
    """Asking also keeps asyncio from logging it."""
    return None if task.cancelled() else task.exception()
