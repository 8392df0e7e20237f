"""Time limits that stand still while a call waits for its turn at something shared."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar

_limits: ContextVar[tuple[tuple[asyncio.Timeout, object], ...]] = ContextVar("limits", default=())


@asynccontextmanager
async def time_limit(seconds: float | None) -> AsyncIterator[None]:
    """`asyncio.timeout`, less the time that the same task spends in `off_the_clock`."""
    async with asyncio.timeout(seconds) as limit:
        token = _limits.set((*_limits.get(), (limit, asyncio.current_task())))
        try:
            yield
        finally:
            _limits.reset(token)


@contextmanager
def off_the_clock() -> Iterator[None]:
    now = asyncio.get_running_loop().time
    left = [
        (limit, when - now())
        for limit, task in _limits.get()
        if task is asyncio.current_task() and not limit.expired()
        if (when := limit.when()) is not None
    ]
    for limit, _ in left:
        limit.reschedule(None)
    try:
        yield
    finally:
        for limit, seconds in left:
            limit.reschedule(now() + seconds)
