"""Jobs that run side by side, with results that come out in order."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

import anyio

T = TypeVar("T")

_MAX_UNDELIVERED = 64 * 1024 * 1024


async def run_in_order(
    count: int,
    job: Callable[[int], Awaitable[T]],
    deliver: Callable[[int, T], Awaitable[None]],
    workers: int,
    weight: Callable[[T], int],
) -> None:
    """Deliver `job(0)`, `job(1)` and so on. No job starts while too much waits to be delivered."""
    results: dict[int, T] = {}
    changed = anyio.Condition()
    indexes = iter(range(count))

    async def work() -> None:
        while True:
            async with changed:
                await changed.wait_for(
                    lambda: sum(map(weight, results.values())) < _MAX_UNDELIVERED
                )
            if (index := next(indexes, None)) is None:
                return
            results[index] = await job(index)
            async with changed:
                changed.notify_all()

    async with anyio.create_task_group() as tasks:
        for _ in range(min(workers, count)):
            tasks.start_soon(work)
        for index in range(count):
            async with changed:
                while index not in results:
                    await changed.wait()
                result = results.pop(index)
                changed.notify_all()
            await deliver(index, result)
