"""An HTTP proxy that is one identity's only way out.

It takes CONNECT and absolute `http://` requests. It never looks inside a tunnel, so TLS stays
between Chromium and the site.

A connection from Chromium is tied to one connection onwards, and the two end together. Plain
requests are read, to see that each is for that host. Responses are passed on unread, so Chromium
decides whether to reuse the connection just as it would with no proxy.
"""

import asyncio
import contextlib
import re
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

import h11

from ..._wire.network.hosts import join_host_port
from ..._wire.network.kinds import BlockReason
from ..._wire.network.policy_rules import Endpoint
from ..bounded import BoundedDict
from ..http.dialling import (
    CONNECT_TIMEOUT,
    PROXY_LOGIN_FAILED,
    DialError,
    Dialler,
    Link,
    Streams,
    refusal,
)
from ..tasks import TaskGroup

MAX_HEAD_BYTES = 64 * 1024  # The limit of an asyncio stream.
HEAD_TIMEOUT = 10.0
MAX_CONNECTIONS = 256

_CHUNK = 256 * 1024
_TLS = b"\x16"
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


class _Request(NamedTuple):
    head: h11.Request
    host: str
    port: int
    body_size: int

    @property
    def is_tunnel(self) -> bool:
        return self.head.method == b"CONNECT"


class EgressProxy:
    """`admit` gives a reason to refuse a host before any name is resolved."""

    def __init__(
        self,
        dialler: Dialler,
        admit: Callable[[str, int], BlockReason | None] = lambda host, port: None,
        on_refusal: Callable[[], object] = lambda: None,
        tasks: TaskGroup | None = None,
    ) -> None:
        self.dialler = dialler
        self.attempts: dict[tuple[str, int | None], Attempt] = BoundedDict(_REMEMBERED_HOSTS)
        self._admit = admit
        self._on_refusal = on_refusal
        self._connections = TaskGroup(tasks)

    def accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Serve a new connection in the background."""
        self._start(lambda: self._serve(reader, writer), writer)

    def accept_socket(
        self,
        allows: Callable[[str], bool],
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        """As `accept`, for a port that only WebSockets come to. `allows` gets each one's URL."""
        self._start(lambda: self._serve_socket(allows, reader, writer), writer)

    def _start(self, serve: Callable[[], Awaitable[None]], writer: asyncio.StreamWriter) -> None:
        if len(self._connections.running) >= MAX_CONNECTIONS:
            writer.close()
        else:
            serving = self._connections.start(serve())
            serving.add_done_callback(lambda _: writer.close())

    def close(self) -> None:
        self._connections.cancel()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError, EOFError, asyncio.LimitOverrunError):
            try:
                async with asyncio.timeout(HEAD_TIMEOUT):
                    request = await _read_request(reader)
            except ValueError:
                writer.write(_answer("400 Bad Request"))
                return
            host, port, tunnel = request.host, request.port, request.is_tunnel
            try:
                link = await self.dial(host, port, tunnel=tunnel)
                with contextlib.closing(link.writer):
                    self.attempts[host, port] = Attempt(time.monotonic(), link.address)
                    if tunnel:
                        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                    async with TaskGroup() as sending:
                        sending.start(_send(request, reader, link))
                        if link.proxy_headers is not None:
                            await self._pass_head(link, writer, host, port)
                        await _copy(link.reader, writer)
            except DialError as failure:
                self.attempts[host, port] = Attempt(
                    time.monotonic(), None, failure.error, failure.reason
                )
                if failure.reason:
                    writer.write(_answer("403 Forbidden", "X-Onyxweb-Egress: refused"))
                elif tunnel:
                    # A plain request gets no answer, since a 502 would pass for the site's own.
                    writer.write(_answer("502 Bad Gateway"))

    async def _serve_socket(
        self,
        allows: Callable[[str], bool],
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        with contextlib.suppress(OSError, EOFError, ValueError, DialError):
            async with asyncio.timeout(HEAD_TIMEOUT):
                _, host, port, _ = await _read_request(reader)
                writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                first = await reader.readexactly(1)
            if allows(f"{'wss' if first == _TLS else 'ws'}://{join_host_port(host, port)}/"):
                link = await self.dial(host, port, tunnel=True)
                link.writer.write(first)
                await relay((reader, writer), (link.reader, link.writer))

    async def dial(self, host: str, port: int, *, tunnel: bool) -> Link:
        try:
            if reason := self._admit(host, port):
                raise refusal(reason)
            async with asyncio.timeout(CONNECT_TIMEOUT):
                return await self.dialler.dial(host, port, tunnel=tunnel)
        except TimeoutError:
            raise DialError("net::ERR_CONNECTION_TIMED_OUT") from None
        except DialError as failure:
            if failure.reason:
                self._on_refusal()
            raise

    async def _pass_head(
        self, link: Link, writer: asyncio.StreamWriter, host: str, port: int
    ) -> None:
        """Pass on the head of an HTTP proxy's answer, unless it refuses our login."""
        head = await _final_head(link.reader)
        asked = _ASKS_FOR_LOGIN.match(head)
        if asked and (asked[1] == b"407" or await self._login_fails(host, port)):
            raise DialError(PROXY_LOGIN_FAILED)
        # A simple proxy would pass a second request to the site as it is, with our login in it.
        writer.write(_KEEPS_ALIVE.sub(b"", head) + b"Connection: close\r\n\r\n")

    async def _login_fails(self, host: str, port: int) -> bool:
        """Some proxies refuse a login with 401, as a site does. Only a proxy answers CONNECT."""
        try:
            (await self.dial(host, port, tunnel=True)).writer.close()
        except DialError as failure:
            return failure.error == PROXY_LOGIN_FAILED
        return False


async def _read_request(reader: asyncio.StreamReader) -> _Request:
    """Read a request's head. Raises `ValueError` for one that Chromium would not send a proxy."""
    peer = h11.Connection(h11.SERVER)
    try:
        peer.receive_data(await reader.readuntil(b"\r\n\r\n"))
        head = peer.next_event()
    except (h11.ProtocolError, asyncio.LimitOverrunError) as error:
        raise ValueError("the head is malformed or too long") from error
    if not isinstance(head, h11.Request) or b"transfer-encoding" in (headers := dict(head.headers)):
        raise ValueError("the request has no known length")
    return _Request(head, *_destination(head), int(headers.get(b"content-length", 0)))


def _destination(request: h11.Request) -> tuple[str, int]:
    target = request.target.decode("ascii")
    scheme, host, port = Endpoint.of(f"tcp://{target}" if request.method == b"CONNECT" else target)
    if not host or not port or scheme != ("tcp" if request.method == b"CONNECT" else "http"):
        raise ValueError("this is no request to a proxy")
    return host, port


def _forwarded(request: h11.Request, link: Link) -> bytes:
    target = request.target
    headers = [pair for pair in request.headers.raw_items() if pair[0].lower() not in _HOP_HEADERS]
    if link.proxy_headers is None:
        target = b"/" + b"".join(target.split(b"/", 3)[3:])
        headers.append((b"Connection", b"keep-alive"))
    else:
        headers += [*link.proxy_headers, (b"Connection", b"close")]
    lines = [b"%s %s HTTP/1.1" % (request.method, target), *map(b": ".join, headers)]
    return b"\r\n".join([*lines, b"", b""])


def _answer(status: str, *headers: str) -> bytes:
    lines = [f"HTTP/1.1 {status}", *headers, "Content-Length: 0", "Connection: close", "", ""]
    return "\r\n".join(lines).encode()


async def _send(first: _Request, reader: asyncio.StreamReader, link: Link) -> None:
    """Send on all that Chromium sends, until it stops or names another host."""
    with contextlib.suppress(OSError, EOFError, ValueError):
        if first.is_tunnel:
            await _copy(reader, link.writer)
        else:
            await _send_requests(first, reader, link)
    # Chromium never half-closes: it has lost interest. This also ends the other direction, and
    # Chromium repeats on a new connection a request that a reused one did not answer.
    link.writer.transport.abort()


async def _send_requests(first: _Request, reader: asyncio.StreamReader, link: Link) -> None:
    request = first
    while True:
        link.writer.write(_forwarded(request.head, link))
        for sent in range(0, request.body_size, _CHUNK):
            link.writer.write(await reader.readexactly(min(_CHUNK, request.body_size - sent)))
            await link.writer.drain()
        await link.writer.drain()
        request = await _read_request(reader)
        same_host = (request.host, request.port) == (first.host, first.port)
        if request.is_tunnel or not same_host or link.proxy_headers is not None:
            return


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


async def relay(near: Streams, far: Streams) -> None:
    """Pass bytes both ways until the far side has ended, and then close it."""

    async def send() -> None:
        with contextlib.suppress(OSError):
            await _copy(near[0], far[1])
            far[1].write_eof()

    with contextlib.closing(far[1]):
        async with TaskGroup() as sending:
            sending.start(send())
            await _copy(far[0], near[1])


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while data := await reader.read(_CHUNK):
        writer.write(data)
        await writer.drain()
