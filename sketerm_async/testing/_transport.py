"""A byte stream between two tasks of one process."""

import anyio
import anyio.abc
import anyio.lowlevel

from .._wire.public import public

# Like a pipe's, so that a peer that stops reading is felt by the writer.
_CAPACITY = 65536


class Signal:
    """Wakes every task that waits for some state to change."""

    def __init__(self) -> None:
        self._event: anyio.Event | None = None

    def notify(self) -> None:
        if self._event is not None:
            self._event.set()
            self._event = None

    async def wait(self) -> None:
        if self._event is None:
            self._event = anyio.Event()
        await self._event.wait()


class _Pipe:
    def __init__(self) -> None:
        self.buffer = bytearray()
        self.writable = True
        self.readable = True
        self.error: Exception | None = None
        self.changed = Signal()


@public
class MemoryTransport(anyio.abc.ByteStream):
    """One end of an in-memory connection. Get two from `memory_transport_pair`.

    `send` waits while the peer has 64 KiB unread, and then takes its bytes whole: a cancelled
    `send` has written nothing.
    """

    def __init__(self, incoming: _Pipe, outgoing: _Pipe) -> None:
        self._incoming = incoming
        self._outgoing = outgoing

    async def receive(self, max_bytes: int = 65536) -> bytes:
        """Wait for bytes. At the end, raises `anyio.EndOfStream` or the peer's `abort` error."""
        await anyio.lowlevel.checkpoint()
        pipe = self._incoming
        while pipe.readable and pipe.writable and not pipe.buffer:
            await pipe.changed.wait()
        if not pipe.readable:
            raise anyio.ClosedResourceError
        if not pipe.buffer:
            raise pipe.error or anyio.EndOfStream
        data = bytes(pipe.buffer[:max_bytes])
        del pipe.buffer[:max_bytes]
        pipe.changed.notify()
        return data

    async def send(self, item: bytes) -> None:
        """Write `item`. Raises `anyio.BrokenResourceError` once the peer has closed."""
        await anyio.lowlevel.checkpoint()
        pipe = self._outgoing
        while pipe.readable and pipe.writable and len(pipe.buffer) >= _CAPACITY:
            await pipe.changed.wait()
        self.send_nowait(item)

    def send_nowait(self, item: bytes) -> None:
        """Write `item` at once, however much the peer has left unread."""
        pipe = self._outgoing
        if not pipe.writable:
            raise anyio.ClosedResourceError
        if not pipe.readable:
            raise anyio.BrokenResourceError
        pipe.buffer += item
        pipe.changed.notify()

    async def send_eof(self) -> None:
        """End the peer's input. This end can still receive."""
        self._outgoing.writable = False
        self._outgoing.changed.notify()
        await anyio.lowlevel.checkpoint()

    def abort(self, error: Exception | None = None) -> None:
        """Close at once. The peer reads what was sent, and then gets `error` or end of stream."""
        if self._outgoing.writable:
            self._outgoing.error = error
        self._outgoing.writable = self._incoming.readable = False
        self._outgoing.changed.notify()
        self._incoming.changed.notify()

    async def aclose(self) -> None:
        """Close both directions."""
        self.abort()
        await anyio.lowlevel.checkpoint()


def memory_transport_pair() -> tuple[MemoryTransport, MemoryTransport]:
    """Make two connected transports: one for `connect`, and one on which to act as the server."""
    there, back = _Pipe(), _Pipe()
    return MemoryTransport(back, there), MemoryTransport(there, back)
