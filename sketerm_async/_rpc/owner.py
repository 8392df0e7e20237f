"""The one task that owns a connection's background work, whichever tasks open and close it.

Its work is shielded from every caller's cancellation, so cleanup can still make calls. It ends
only through `stop`, or when its event loop or its task group is ending.
"""

import asyncio
import math
from collections.abc import Awaitable, Callable
from typing import Any

import anyio
import anyio.abc
import sniffio

Work = Callable[..., Awaitable[object]]

# asyncio holds its tasks weakly.
_DETACHED: set[asyncio.Task[None]] = set()


async def outlast_cancellation(event: anyio.Event, limit: float = math.inf) -> None:
    """Wait for `event`, for at most `limit` seconds, even if cancelled.

    A shield does not stop asyncio's own `Task.cancel`, so that is held back and raised afterwards.
    """
    deadline = anyio.current_time() + limit
    interruption = None
    while not event.is_set() and anyio.current_time() < deadline:
        try:
            with anyio.CancelScope(deadline=deadline, shield=True):
                await event.wait()
        except asyncio.CancelledError as error:
            interruption = error
    if interruption:
        raise interruption


class Owner:
    """Runs `shut_down` once stopped, then `abandon`, which must also do without it."""

    def __init__(
        self,
        *,
        on_failure: Callable[[Exception], None],
        shut_down: Work,
        abandon: Callable[[], None],
        task_group: anyio.abc.TaskGroup | None,
    ) -> None:
        self.running = 0
        self.done = anyio.Event()
        self._on_failure, self._shut_down, self._abandon = on_failure, shut_down, abandon
        self._stopping = anyio.Event()
        self._tasks: anyio.abc.TaskGroup | None = None
        self._early: list[tuple[Work, tuple[Any, ...]]] = []
        self._accepting = True
        if task_group is not None:
            task_group.start_soon(self._own, name="sketerm")
        elif sniffio.current_async_library() == "trio":
            import trio

            trio.lowlevel.spawn_system_task(self._own, name="sketerm")
        else:
            task = asyncio.create_task(self._own(), name="sketerm")  # noqa: TID251
            _DETACHED.add(task)
            task.add_done_callback(_DETACHED.discard)
            # A task that is cancelled before its first step never reaches its `finally`.
            task.add_done_callback(lambda _: self._finish())

    def spawn(self, work: Work, *args: Any) -> bool:
        """Run `work(*args)` in the background. False if it is too late for that."""
        if self._accepting and self._tasks:
            self._tasks.start_soon(self._guard, work, args, name=work)
        elif self._accepting:
            self._early.append((work, args))
        return self._accepting

    def stop(self) -> None:
        self._stopping.set()

    async def _own(self) -> None:
        try:
            async with anyio.create_task_group() as outer:
                outer.start_soon(self._supervise)
                try:
                    await self._stopping.wait()
                finally:
                    self.stop()
        finally:
            self._finish()

    async def _supervise(self) -> None:
        with anyio.CancelScope(shield=True):
            async with anyio.create_task_group() as self._tasks:
                try:
                    for work, args in self._early:
                        self.spawn(work, *args)
                    self._early.clear()
                    await self._stopping.wait()
                    await self._guard(self._shut_down, ())
                finally:
                    self._accepting = False
                    self._tasks.cancel_scope.cancel()

    async def _guard(self, work: Work, args: tuple[Any, ...]) -> None:
        self.running += 1
        try:
            await work(*args)
        except Exception as error:
            self._on_failure(error)
        finally:
            self.running -= 1

    def _finish(self) -> None:
        if not self.done.is_set():
            self._accepting = False
            try:
                self._abandon()
            finally:
                self.done.set()
