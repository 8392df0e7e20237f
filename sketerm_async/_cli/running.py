"""Running a subcommand's coroutine so that a signal unwinds it and leaves nothing behind."""

import functools
import signal
from collections.abc import Awaitable, Callable
from typing import TypeVar, TypeVarTuple

import anyio
import click

from .._platform import console, pipes

T = TypeVar("T")
Args = TypeVarTuple("Args")

# anyio's options for the event loop of a command.
LOOP = {"loop_factory": pipes.new_event_loop}


def run(work: Callable[[*Args], Awaitable[T]], *args: *Args) -> T:
    """Run `work(*args)` on asyncio and return its result.

    SIGINT, SIGTERM or SIGHUP cancels it; once it has unwound, the command exits with 128 plus the
    signal's number. A second signal ends the process at once. A lone error never comes out in a
    group.
    """

    async def supervise() -> T:
        received: list[int] = []
        # Under nohup a hang-up is ignored.
        heeded = [
            each for each in console.HANG_UP_SIGNALS if signal.getsignal(each) != signal.SIG_IGN
        ]
        watched = [*console.STOP_SIGNALS, *heeded]

        def stop(number: int) -> None:
            received.append(number)
            for each in watched:
                signal.signal(each, signal.SIG_DFL)
            scope.cancel()

        with anyio.CancelScope() as scope:
            for each in watched:
                console.on_signal(each, functools.partial(stop, each))
            result = await work(*args)
        if received:
            raise click.exceptions.Exit(128 + received[0])
        return result

    try:
        return anyio.run(supervise, backend_options=LOOP)
    except BaseExceptionGroup as group:
        error: BaseException = group
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        raise error from error.__cause__
