"""Signals, and the standard streams."""

import os
import select
import signal
import sys
from collections.abc import Callable
from typing import TextIO

assert sys.platform != "win32"

# What asks a program to stop, and what tells it that its terminal has gone.
STOP_SIGNALS: tuple[int, ...] = (signal.SIGINT, signal.SIGTERM)
HANG_UP_SIGNALS: tuple[int, ...] = (signal.SIGHUP,)
# What the user's shell takes around a word.
QUOTE = "'"


def on_signal(number: int, callback: Callable[[], object]) -> None:
    """Have the running asyncio loop call `callback` whenever the signal comes."""
    import asyncio

    asyncio.get_running_loop().add_signal_handler(number, callback)


def takes_bytes(stream: TextIO | None) -> bool:
    """Whether UTF-8 that is written to the descriptor of this standard stream arrives as such."""
    return True


def message_encoding() -> str:
    """For standard error."""
    return sys.stderr.encoding if sys.stderr else "utf-8"


def is_broken_pipe(error: OSError) -> bool:
    """Whether a write failed because its reader has gone."""
    return isinstance(error, BrokenPipeError)


def take_input() -> int:
    """A descriptor of standard input, on which this process may wait while it does other things."""
    return os.dup(0)


def waiting_input() -> bytes | None:
    """What standard input holds now: None if nothing yet, and empty at its end."""
    # Reading the terminal would stop a background job, and the keys are the shell's.
    if os.isatty(0) and os.tcgetpgrp(0) != os.getpgrp():
        return None
    return os.read(0, 4096) if select.select([0], [], [], 0)[0] else None
