"""Text messages over a WebSocket, with the same manners as a `MessagePipe`."""

import asyncio
import contextlib
from collections.abc import Callable

from wsproto import ConnectionType, WSConnection, events
from wsproto.utilities import ProtocolError

from ...._wire.codec import MAX_MESSAGE_BYTES

_READ_SIZE = 256 * 1024


class RefusedHandshakeError(Exception):
    def __init__(self, status: int, location: str = "") -> None:
        super().__init__(f"it answered HTTP {status}")
        self.status = status
        self.location = location


class WebSocket:
    """`heard_at` is the loop's time when anything last arrived."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.heard_at = asyncio.get_running_loop().time()
        self._reader, self._writer = reader, writer
        self._protocol = WSConnection(ConnectionType.CLIENT)

    async def shake_hands(self, host: str, target: str, headers: list[tuple[bytes, bytes]]) -> None:
        self._write(events.Request(host=host, target=target, extra_headers=headers))
        while True:
            await self._read()
            for event in self._protocol.events():
                if isinstance(event, events.RejectConnection):
                    location = dict(event.headers).get(b"location", b"").decode(errors="replace")
                    raise RefusedHandshakeError(event.status_code, location)
                return

    def send(self, message: bytes) -> None:
        if not self._writer.is_closing():
            self._write(events.TextMessage(message.decode()))

    async def receive_all(self, on_message: Callable[[bytes], None]) -> str:
        """Returns, with the cause, once the connection has ended."""
        message = bytearray()
        try:
            while True:
                for event in self._protocol.events():
                    if isinstance(event, events.Message):
                        data = event.data
                        message += data.encode() if isinstance(data, str) else data
                        if len(message) > MAX_MESSAGE_BYTES:
                            return f"a message is over {MAX_MESSAGE_BYTES:,} bytes"
                        if event.message_finished:
                            on_message(bytes(message))
                            message.clear()
                    elif isinstance(event, events.Ping):
                        self._write(event.response())
                    elif isinstance(event, events.CloseConnection):
                        return f"the other end closed it, with code {int(event.code)}"
                await self._read()
        except (OSError, ProtocolError, ValueError) as error:
            return getattr(error, "strerror", None) or str(error)

    def close(self) -> None:
        if not self._writer.is_closing():
            with contextlib.suppress(ProtocolError):
                self._write(events.CloseConnection(1000))
            self._writer.close()

    def _write(self, event: events.Event) -> None:
        self._writer.write(self._protocol.send(event))

    async def _read(self) -> None:
        data = await self._reader.read(_READ_SIZE)
        if not data:
            raise ConnectionError("the other end closed it")
        self.heard_at = asyncio.get_running_loop().time()
        self._protocol.receive_data(data)
