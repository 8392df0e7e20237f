"""Standard streams that may be closed or full.

A stream that was closed gets /dev/null, so that no file opened later takes its number. Output that
cannot be written is an error which names the stream. A message that cannot be written is dropped.
"""

import contextlib
import io
import os
import sys
from typing import TYPE_CHECKING

from .._platform import console

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class _Output(io.FileIO):
    """Fails once. Python flushes again as it exits, and would turn the status into 120."""

    has_failed = False

    def write(self, data: "ReadableBuffer", /) -> int:
        if self.has_failed:
            return memoryview(data).nbytes
        try:
            return super().write(data)
        except OSError as error:
            self.has_failed = True
            if console.is_broken_pipe(error):
                raise BrokenPipeError from error
            error.filename = "cannot write to standard output"
            raise


class _Messages(io.FileIO):
    def write(self, data: "ReadableBuffer", /) -> int:
        with contextlib.suppress(OSError):
            return super().write(data)
        return memoryview(data).nbytes


def prepare() -> None:
    """Replace `sys.stdout` and `sys.stderr`, and give `sys.stdin` a value if it has none."""
    for number, stream in enumerate((sys.stdin, sys.stdout, sys.stderr)):
        if stream is None:
            # For reading only, so that a write still fails as on a closed stream.
            os.dup2(os.open(os.devnull, os.O_RDONLY), number)
            os.set_inheritable(number, True)
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BufferedReader(io.FileIO(0, closefd=False)))
    if console.takes_bytes(sys.stdout):
        # Pages hold any character, whatever the locale can encode.
        output = io.BufferedWriter(_Output(1, "w", closefd=False))
        sys.stdout = io.TextIOWrapper(output, "utf-8", "replace", "\n", output.isatty())
    elif isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    if console.takes_bytes(sys.stderr):
        messages = io.BufferedWriter(_Messages(2, "w", closefd=False))
        encoding = console.message_encoding()
        sys.stderr = io.TextIOWrapper(messages, encoding, "backslashreplace", "\n", True)
