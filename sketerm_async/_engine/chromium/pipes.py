"""Separated messages over a pair of file descriptors, without blocking the event loop."""

from collections.abc import Callable

from ..._platform import pipes
from ..._wire.codec import Splitter
from ..._wire.errors import ProtocolMismatchError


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
        self._separator = separator
        self._splitter = Splitter(separator)
        self._on_message, self._on_end = on_message, on_end
        self._closed = False
        self._writer = pipes.Writer(writing)
        self._reader = pipes.Reader(reading, self._receive, self._end)

    def send(self, message: bytes) -> None:
        if not self._closed:
            self._writer.send(message + self._separator)

    async def drained(self) -> None:
        """Return once all that was sent has been written."""
        await self._writer.drained()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._reader.close()
            self._writer.close()

    def _receive(self, data: bytes) -> None:
        try:
            messages = self._splitter.feed(data)
        except ProtocolMismatchError as error:
            self._reader.stop()
            self._end(error)
            return
        for message in messages:
            if message:
                self._on_message(message)

    def _end(self, fault: Exception | None) -> None:
        if not fault and (last := self._splitter.flush()):
            self._on_message(last)
        if not self._closed:
            self._on_end(fault)
