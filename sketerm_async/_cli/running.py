"""Running a subcommand's coroutine so that a signal unwinds it and leaves nothing behind."""

import asyncio
import signal
from collections.abc import Awaitable, Callable
from typing import TypeVar, TypeVarTuple

import anyio
import click

T = TypeVar("T")
Args = TypeVarTuple("Args")


def run(work: Callable[[*Args], Awaitable[T]], *args: *Args) -> T:
    """Run `work(*args)` on asyncio and return its result.

    SIGINT, SIGTERM or SIGHUP cancels it; once it has unwound, the command exits with 128 plus the
    signal's number. A second signal ends the process at once. A lone error never comes out in a
    group.
    """

    async def supervise() -> T:
        loop = asyncio.get_running_loop()
        received: list[int] = []
        watched = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
            watched.append(signal.SIGHUP)

        def stop(number: int) -> None:
            received.append(number)
            for each in watched:
                signal.signal(each, signal.SIG_DFL)
            scope.cancel()

        with anyio.CancelScope() as scope:
            for each in watched:
                loop.add_signal_handler(each, stop, each)
            result = await work(*args)
        if received:
            raise click.exceptions.Exit(128 + received[0])
        return result

    try:
        return anyio.run(supervise)
    except BaseExceptionGroup as group:
        error: BaseException = group
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        raise error from error.__cause__
