"""Separated messages over a pair of file descriptors, without blocking the event loop."""

import asyncio
import os
from collections import deque
from collections.abc import Callable

from ..._wire.codec import Splitter
from ..._wire.errors import ProtocolMismatchError

READ_SIZE = 64 * 1024


class MessagePipe:
    """Calls `on_message` for each message, then `on_end` once, with the fault if there was one."""

    def __init__(
        self,
        reading: int,
        writing: int,
        separator: bytes,
        on_message: Callable[[bytes], None],
        on_end: Callable[[Exception | None], None],
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._reading, self._writing = reading, writing
        self._separator = separator
        self._splitter = Splitter(separator)
        self._on_message, self._on_end = on_message, on_end
        self._unsent: deque[memoryview] = deque()
        self._closed = False
        self._drained = asyncio.Event()
        self._drained.set()
        os.set_blocking(reading, False)
        os.set_blocking(writing, False)
        try:
            self._loop.add_reader(reading, self._read)
        except PermissionError:
            # A regular file or /dev/null cannot be polled, and never blocks.
            self._loop.call_soon(self._read_file)

    def send(self, message: bytes) -> None:
        if not self._closed:
            self._unsent.append(memoryview(message + self._separator))
            if len(self._unsent) == 1 and not self._write():
                self._drained.clear()
                self._loop.add_writer(self._writing, self._resume_writing)

    async def drained(self) -> None:
        """Return once all that was sent has been written."""
        await self._drained.wait()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._loop.remove_reader(self._reading)
            self._loop.remove_writer(self._writing)
            os.close(self._reading)
            os.close(self._writing)

    def _write(self) -> bool:
        try:
            while self._unsent:
                written = os.write(self._writing, self._unsent[0])
                if rest := self._unsent[0][written:]:
                    self._unsent[0] = rest
                    return False
                self._unsent.popleft()
        except BlockingIOError:
            return False
        except ConnectionError:
            # The peer is gone, which the reading side is about to report.
            self._unsent.clear()
        return True

    def _resume_writing(self) -> None:
        if self._write():
            self._drained.set()
            self._loop.remove_writer(self._writing)

    def _read_file(self) -> None:
        while not self._closed and self._read():
            pass

    def _read(self) -> bool:
        fault = None
        try:
            data = os.read(self._reading, READ_SIZE)
            messages = self._splitter.feed(data) if data else [self._splitter.flush()]
        except BlockingIOError:
            return True
        except (ConnectionError, ProtocolMismatchError) as error:
            data, messages, fault = b"", [], error
        for message in messages:
            if message:
                self._on_message(message)
        if not data and not self._closed:
            self._loop.remove_reader(self._reading)
            self._on_end(fault)
        return bool(data)
