"""Keeping a block open for a fixture, which may be set up in one task and torn down in another."""

import contextlib
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager
from typing import TypeVar

import anyio

from .._rpc.owner import Owner, outlast_cancellation

T = TypeVar("T")


@contextlib.asynccontextmanager
async def held(block: Callable[[], AbstractAsyncContextManager[T]]) -> AsyncIterator[T]:
    """`block` runs in a task of its own. What it raises comes out here."""
    entered, leave, left = anyio.Event(), anyio.Event(), anyio.Event()
    values: list[T] = []
    errors: list[BaseException] = []

    async def run() -> None:
        try:
            async with block() as value:
                values.append(value)
                entered.set()
                await leave.wait()
        except anyio.get_cancelled_exc_class():
            raise
        except BaseException as error:
            errors.append(error)
        finally:
            entered.set()
            left.set()

    async def shut_down() -> None:
        leave.set()
        await left.wait()

    owner = Owner(
        on_failure=errors.append, shut_down=shut_down, abandon=lambda: None, task_group=None
    )
    owner.spawn(run)
    try:
        await entered.wait()
        if values:
            yield values[0]
    finally:
        owner.stop()
        await outlast_cancellation(owner.done)
    if errors:
        raise errors[0]
