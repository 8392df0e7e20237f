"""The proxy: an HTTP proxy that is one identity's only way out.

It takes CONNECT, and one absolute `http://` request per connection. It never looks inside a
tunnel, so TLS stays between Chromium and the site.
"""

import asyncio
import contextlib
import re
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

import h11

from ..._wire.network.kinds import BlockReason
from ..._wire.network.policy_rules import Endpoint
from .dialling import CONNECT_TIMEOUT, PROXY_LOGIN_FAILED, DialError, Dialler, Link, refusal

MAX_HEAD_BYTES = 16 * 1024
HEAD_TIMEOUT = 10.0
MAX_CONNECTIONS = 256

_CHUNK = 256 * 1024
_REMEMBERED_HOSTS = 1024
_HOP_HEADERS = (b"connection", b"proxy-connection", b"keep-alive", b"proxy-authorization")
_ASKS_FOR_LOGIN = re.compile(rb"HTTP/\S+ (401|407)")
_KEEPS_ALIVE = re.compile(rb"^(?:proxy-)?connection:.*\n", re.I | re.M)
_INTERIM = re.compile(rb"HTTP/\S+ 1")


class Attempt(NamedTuple):
    """How the last connection to a host went. Chromium itself only learns that it failed."""

    at: float
    address: str | None = None
    error: str | None = None
    reason: BlockReason | None = None


class EgressProxy:
    """`admit` gives a reason to refuse a host before any name is resolved."""

    def __init__(
        self,
        dialler: Dialler,
        admit: Callable[[str, int], BlockReason | None] = lambda host, port: None,
        on_refusal: Callable[[], object] = lambda: None,
    ) -> None:
        self.dialler = dialler
        self.attempts: dict[tuple[str, int | None], Attempt] = {}
        self._admit = admit
        self._on_refusal = on_refusal
        self._connections: set[asyncio.Task[None]] = set()
        self._closed = False

    def accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Serve a new connection in the background."""
        if self._closed or len(self._connections) >= MAX_CONNECTIONS:
            writer.close()
            return
        task = asyncio.create_task(self._serve(reader, writer))
        self._connections.add(task)
        task.add_done_callback(self._connections.discard)
        task.add_done_callback(lambda _: writer.close())

    def close(self) -> None:
        self._closed = True
        for task in self._connections:
            task.cancel()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError, EOFError, asyncio.LimitOverrunError):
            peer = h11.Connection(h11.SERVER)
            try:
                request = await _read_request(peer, reader)
                tunnel = request.method == b"CONNECT"
                host, port = _destination(request)
            except (h11.ProtocolError, ValueError):
                writer.write(_answer("400 Bad Request"))
                return
            try:
                link = await self._dial(host, port, tunnel)
                with contextlib.closing(link.writer):
                    self._note(host, port, address=link.address)
                    if tunnel:
                        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                    else:
                        link.writer.write(_forwarded(request, link))
                    link.writer.write(peer.trailing_data[0])
                    head = None if tunnel else self._pass_head(link, writer, host, port)
                    await _relay(reader, writer, link, head)
            except DialError as failure:
                self._note(host, port, error=failure.error, reason=failure.reason)
                if failure.reason:
                    self._on_refusal()
                    writer.write(_answer("403 Forbidden", "X-Onyxweb-Egress: refused"))
                elif tunnel:
                    # A plain request gets no answer, since a 502 would pass for the site's own.
                    writer.write(_answer("502 Bad Gateway"))

    async def _dial(self, host: str, port: int, tunnel: bool) -> Link:
        if reason := self._admit(host, port):
            raise refusal(reason)
        try:
            async with asyncio.timeout(CONNECT_TIMEOUT):
                return await self.dialler.dial(host, port, tunnel=tunnel)
        except TimeoutError:
            raise DialError("net::ERR_CONNECTION_TIMED_OUT") from None

    async def _pass_head(
        self, link: Link, writer: asyncio.StreamWriter, host: str, port: int
    ) -> None:
        head = await _final_head(link.reader)
        asked = link.proxy_headers is not None and _ASKS_FOR_LOGIN.match(head)
        if asked and (asked[1] == b"407" or await self._login_fails(host, port)):
            raise DialError(PROXY_LOGIN_FAILED)
        # The connection must end here, or Chromium's next request would go to this host.
        writer.write(_KEEPS_ALIVE.sub(b"", head) + b"Connection: close\r\n\r\n")

    async def _login_fails(self, host: str, port: int) -> bool:
        """Some proxies refuse a login with 401, as a site does. Only a proxy answers CONNECT."""
        try:
            (await self._dial(host, port, tunnel=True)).writer.close()
        except DialError as failure:
            return failure.error == PROXY_LOGIN_FAILED
        return False

    def _note(
        self,
        host: str,
        port: int,
        *,
        address: str | None = None,
        error: str | None = None,
        reason: BlockReason | None = None,
    ) -> None:
        self.attempts.pop((host, port), None)
        self.attempts[host, port] = Attempt(time.monotonic(), address, error, reason)
        if len(self.attempts) > _REMEMBERED_HOSTS:
            del self.attempts[next(iter(self.attempts))]


async def _read_request(peer: h11.Connection, reader: asyncio.StreamReader) -> h11.Request:
    left = MAX_HEAD_BYTES
    async with asyncio.timeout(HEAD_TIMEOUT):
        while (event := peer.next_event()) is h11.NEED_DATA and left:
            data = await reader.read(left)
            left -= len(data)
            peer.receive_data(data)
    if not isinstance(event, h11.Request):
        raise ValueError("the head is cut short or too long")
    return event


def _destination(request: h11.Request) -> tuple[str, int]:
    target = request.target.decode("ascii")
    scheme, host, port = Endpoint.of(f"tcp://{target}" if request.method == b"CONNECT" else target)
    if not host or not port or scheme != ("tcp" if request.method == b"CONNECT" else "http"):
        raise ValueError("this is no request to a proxy")
    return host, port


def _forwarded(request: h11.Request, link: Link) -> bytes:
    target = request.target
    if link.proxy_headers is None:
        target = b"/" + b"".join(target.split(b"/", 3)[3:])
    headers = [pair for pair in request.headers.raw_items() if pair[0].lower() not in _HOP_HEADERS]
    headers += [*(link.proxy_headers or ()), (b"Connection", b"close")]
    lines = [b"%s %s HTTP/1.1" % (request.method, target), *map(b": ".join, headers)]
    return b"\r\n".join([*lines, b"", b""])


def _answer(status: str, *headers: str) -> bytes:
    lines = [f"HTTP/1.1 {status}", *headers, "Content-Length: 0", "Connection: close", "", ""]
    return "\r\n".join(lines).encode()


async def _relay(
    reader: asyncio.StreamReader,
    writer: asyncio.StreamWriter,
    link: Link,
    head: Awaitable[None] | None,
) -> None:
    async def send() -> None:
        with contextlib.suppress(OSError):
            await _copy(reader, link.writer)
        # Chromium never half-closes: it has lost interest. This also ends the other direction.
        link.writer.transport.abort()

    sending = asyncio.create_task(send())
    try:
        if head:
            await head
        await _copy(link.reader, writer)
    finally:
        sending.cancel()


async def _final_head(reader: asyncio.StreamReader) -> bytes:
    """The head of the response that is not an interim one, without its blank line."""
    while True:
        lines = [await reader.readuntil()]
        while lines[-1].strip():
            lines.append(await reader.readuntil())
            if sum(map(len, lines)) > _CHUNK:
                raise DialError("net::ERR_RESPONSE_HEADERS_TOO_BIG")
        if not _INTERIM.match(lines[0]):
            return b"".join(lines[:-1])


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while data := await reader.read(_CHUNK):
        writer.write(data)
        await writer.drain()
