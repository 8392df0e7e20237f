"""The viewer's HTTP: its own public files, and a WebSocket for whoever has the token."""

import hmac
import math
import os
import re
from pathlib import Path
from typing import NoReturn
from urllib.parse import quote

import anyio
import h11
from anyio.abc import ByteStream
from wsproto import ConnectionType, WSConnection, events
from wsproto.utilities import LocalProtocolError, RemoteProtocolError

from .offers import Offers

MAX_MESSAGE_CHARS = 1 << 21
_REQUEST_SECONDS = 10
_SUBPROTOCOL = "sketerm-viewer.v1"
_POLICY_VIOLATION = 1008

# Any port, because an SSH tunnel may use another. No other name, because a site can point its own
# at 127.0.0.1.
_LOOPBACK_HOST = re.compile(rb"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_FILES = {f"/{path.name}".encode(): path for path in Path(__file__).with_name("static").iterdir()}
_FILES[b"/"] = _FILES.pop(b"/index.html")
_CHUNK = 1 << 20
_HEADERS = [
    (
        "Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    ),
    ("Cross-Origin-Opener-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "no-store"),
    ("Connection", "close"),
]

PEER_FAULTS = (
    anyio.BrokenResourceError,
    anyio.EndOfStream,
    h11.RemoteProtocolError,
    LocalProtocolError,
    RemoteProtocolError,
)
"""What a peer can cause by leaving or by talking nonsense. None is the viewer's own failure."""


class WebSocket:
    """An accepted WebSocket that receives text."""

    def __init__(self, stream: ByteStream, protocol: WSConnection) -> None:
        self._stream = stream
        self._protocol = protocol
        self._sending = anyio.Lock()

    async def send(self, data: str | bytes) -> None:
        await self._send(
            events.TextMessage(data) if isinstance(data, str) else events.BytesMessage(data)
        )

    async def receive(self) -> str:
        """The next message. `EndOfStream` once the peer has closed, or was closed on."""
        message = ""
        while True:
            for event in self._protocol.events():
                match event:
                    case events.TextMessage(data=part, message_finished=finished):
                        message += part
                        if len(message) > MAX_MESSAGE_CHARS:
                            await self.refuse(f"a message is over {MAX_MESSAGE_CHARS} characters")
                        if finished:
                            return message
                    case events.BytesMessage():
                        await self.refuse("messages must be text")
                    case events.Ping():
                        await self._send(event.response())
                    case events.CloseConnection():
                        await self._send(event.response())
                        raise anyio.EndOfStream
            self._protocol.receive_data(await self._stream.receive())

    async def refuse(self, reason: str) -> NoReturn:
        """Tell the peer what it did wrong, and raise `EndOfStream`."""
        await self._send(events.CloseConnection(_POLICY_VIOLATION, reason))
        raise anyio.EndOfStream

    async def _send(self, event: events.Event) -> None:
        async with self._sending:
            await self._stream.send(self._protocol.send(event))


async def answer(stream: ByteStream, token: str, offers: Offers) -> WebSocket | None:
    """Answer one request. Only a WebSocket from the viewer's own page is left open."""
    with anyio.move_on_after(_REQUEST_SECONDS) as limit:
        http = h11.Connection(h11.SERVER)
        while (request := http.next_event()) is h11.NEED_DATA:
            http.receive_data(await stream.receive())
        assert isinstance(request, h11.Request)
        headers, path = dict(request.headers), request.target.partition(b"?")[0]
        host = headers.get(b"host", b"")
        if not _LOOPBACK_HOST.fullmatch(host):
            await _respond(stream, http, 403, b"Open the viewer as 127.0.0.1 or localhost.")
        elif request.method != b"GET":
            await _respond(stream, http, 405, b"Only GET is served.")
        elif path in _FILES:
            file = _FILES[path]
            await _respond(stream, http, 200, file.read_bytes(), _TYPES[file.suffix])
        elif offered := offers.path(path.decode("latin-1").removeprefix("/download/")):
            limit.deadline = math.inf
            await _send_file(stream, http, offered)
        elif path != b"/socket":
            await _respond(stream, http, 404, b"Not found.")
        elif headers.get(b"origin") != b"http://" + host:
            await _respond(stream, http, 403, b"Only the viewer's own page may connect.")
        elif not hmac.compare_digest(
            # A browser lets a script set no other header, and a URL would end up in logs.
            headers.get(b"sec-websocket-protocol", b"").replace(b" ", b""),
            f"{_SUBPROTOCOL},{token}".encode(),
        ):
            await _respond(stream, http, 403, b"The token is wrong.")
        else:
            protocol = WSConnection(ConnectionType.SERVER)
            protocol.initiate_upgrade_connection(list(request.headers), "/socket")
            next(protocol.events())
            await stream.send(protocol.send(events.AcceptConnection(_SUBPROTOCOL)))
            return WebSocket(stream, protocol)
    return None


async def _respond(
    stream: ByteStream,
    http: h11.Connection,
    status: int,
    body: bytes,
    media_type: str = "text/plain",
) -> None:
    headers = [("Content-Type", f"{media_type}; charset=utf-8"), ("Content-Length", str(len(body)))]
    head = http.send(h11.Response(status_code=status, headers=headers + _HEADERS))
    await stream.send((head or b"") + body)


async def _send_file(stream: ByteStream, http: h11.Connection, path: Path) -> None:
    """Only ever to be saved: shown on this origin, a site's file could read the token."""
    try:
        file = await anyio.open_file(path, "rb")
    except OSError:
        await _respond(stream, http, 404, b"The file is gone.")
        return
    async with file:
        headers = [
            ("Content-Type", "application/octet-stream"),
            ("Content-Length", str(await file.seek(0, os.SEEK_END))),
            ("Content-Disposition", f"attachment; filename*=UTF-8''{quote(path.name, safe='')}"),
        ]
        await stream.send(
            http.send(h11.Response(status_code=200, headers=headers + _HEADERS)) or b""
        )
        await file.seek(0)
        while chunk := await file.read(_CHUNK):
            await stream.send(chunk)
