"""A page stream's socket. Bytes are received straight into the decoder's buffers.

No task reads in the background: a reader that stalls leaves the bytes with the kernel, and the
server then waits. Any await here can be cancelled without losing the place in either direction.
"""

from collections.abc import Iterable
from contextlib import ExitStack, suppress

import anyio
import anyio.lowlevel

from ..._platform import channels
from ..._wire.errors import IOFailedError
from ..._wire.stream.events import StreamEvent
from ..._wire.stream.framing import Endpoint, StreamDecoder, encode


class StreamSocket:
    """Connects and authenticates as it is made. Neither can block: the listener is ours alone."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.decoder = StreamDecoder(audio=endpoint.audio)
        self._writing = anyio.Lock(fast_acquire=True)
        self._unsent = memoryview(b"")
        try:
            with ExitStack() as failure:
                self._socket = channels.StreamClient(endpoint.socket_path)
                failure.callback(self._socket.close)
                self._socket.send_some(memoryview(encode(endpoint.auth)))
                failure.pop_all()
        except OSError as error:
            raise IOFailedError(
                f"cannot connect to the page stream at {endpoint.socket_path}: "
                f"{error.strerror or error}. It can only be reached from the server's own machine"
            ) from error

    @property
    def closed(self) -> bool:
        return self._socket.closed

    def close(self) -> None:
        """Close now, and wake whoever waits to read or write."""
        self._socket.close()

    async def receive(self) -> StreamEvent | None:
        """The next event, or None once either end has closed."""
        await anyio.lowlevel.checkpoint()
        if self._unsent and not self._writing.locked():
            # It may be an acknowledgement, and no frame comes without it.
            await self.send([b""])
        while not self.closed:
            try:
                count = self._socket.receive_into(self.decoder.room())
            except BlockingIOError:
                with suppress(anyio.ClosedResourceError):
                    await self._socket.wait_readable()
                continue
            except ConnectionError:
                # The server closed with input of ours unread.
                break
            if count == 0:
                break
            if (event := self.decoder.advance(count)) is not None:
                return event
        return None

    async def send(self, messages: Iterable[bytes]) -> bool:
        """Write the messages with nothing between them. False if either end has closed.

        Each is taken from `messages` only when its turn has come. If this is cancelled, the one
        that was taken is completed by the next call, and the rest are never sent.
        """
        await anyio.lowlevel.checkpoint()
        async with self._writing:
            try:
                await self._flush()
                for message in messages:
                    self._unsent = memoryview(message)
                    await self._flush()
            except (OSError, anyio.ClosedResourceError):
                self._unsent = memoryview(b"")
                return False
        return True

    async def _flush(self) -> None:
        while self._unsent:
            try:
                sent = self._socket.send_some(self._unsent)
                self._unsent = self._unsent[sent:]
            except BlockingIOError:
                await self._socket.wait_writable()
