"""Ctrl-C and Ctrl-Break, and the standard streams."""

import errno
import io
import os
import signal
import sys
from collections.abc import Callable
from typing import TextIO

assert sys.platform == "win32"

import _winapi
import msvcrt

STOP_SIGNALS: tuple[int, ...] = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
HANG_UP_SIGNALS: tuple[int, ...] = ()
QUOTE = '"'

_FILE_TYPE_PIPE = 3


def on_signal(number: int, callback: Callable[[], object]) -> None:
    import asyncio

    loop = asyncio.get_running_loop()
    signal.signal(number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(callback))


def takes_bytes(stream: TextIO | None) -> bool:
    """A console would read them in its code page. Python's own stream hands it characters."""
    raw = getattr(stream, "buffer", None)
    return raw is None or isinstance(getattr(raw, "raw", raw), io.FileIO)


def message_encoding() -> str:
    return "utf-8"


def is_broken_pipe(error: OSError) -> bool:
    return error.errno in (errno.EPIPE, errno.EINVAL)


def take_input() -> int:
    """While a read of a pipe waits, so does any other use of it: by a child, or a loading DLL."""
    taken, nothing = os.dup(0), os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    msvcrt.setmode(taken, os.O_BINARY)
    return taken


def waiting_input() -> bytes | None:
    """A console gives up only Enter, as a terminal that reads whole lines does."""
    if not takes_bytes(sys.stdin):
        while msvcrt.kbhit():
            if msvcrt.getwch() in "\r\n":
                return b"\n"
        return None
    handle = msvcrt.get_osfhandle(0)
    if _winapi.GetFileType(handle) == _FILE_TYPE_PIPE and not _winapi.PeekNamedPipe(handle)[0]:
        return None
    return os.read(0, 4096)
