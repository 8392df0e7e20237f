"""The one HTTP client: GET over HTTP/1.1, on kept connections that a `Dialler` makes.

A connection carries one request at a time, and is kept only once its response has been read to
the end. So no response can hold up or break another. Redirects, cookies and content codings are
the caller's.
"""

import asyncio
import contextlib
import ssl
from collections.abc import AsyncIterator, Callable, Hashable, Iterable
from urllib.parse import quote

import h11

from ..._wire.urls import Url, join_url, split_url
from .dialling import CONNECT_TIMEOUT, PROXY_LOGIN_FAILED, DialError, Dialler, Link
from .heads import Head, HttpError, split_head
from .tls import handshake_error, tls_context

IDLE_SECONDS = 30.0
MAX_IDLE_CONNECTIONS = 200
NO_RESPONSE = "net::ERR_EMPTY_RESPONSE"
RESET = "net::ERR_CONNECTION_RESET"

_READ_SIZE = 256 << 10
_MAX_INTERIM_RESPONSES = 32
_ASCII = "".join(map(chr, range(0x20, 0x7F)))

# A partition and an origin.
_Key = tuple[Hashable, str]
Fields = Iterable[tuple[bytes, bytes]]


class _Connection:
    def __init__(self, link: Link, *, is_secure: bool) -> None:
        self.link, self.is_secure = link, is_secure
        self.has_heard = False
        self.is_reusable = False

    def close(self) -> None:
        self.link.writer.transport.abort()

    async def ask(self, url: Url, fields: Fields) -> "Response":
        self.has_heard = self.is_reusable = False
        target, own = _target(url), [(b"Connection", b"keep-alive")]
        if (for_proxy := self.link.proxy_headers) is not None:
            # A simple proxy would pass a second request to the site as it is, with our login in it.
            target, own = url.origin + target, [*for_proxy, (b"Connection", b"close")]
        protocol = h11.Connection(h11.CLIENT)
        host, *rest = fields
        try:
            request = h11.Request(method="GET", target=target, headers=[host, *own, *rest])
        except (h11.LocalProtocolError, UnicodeError):
            raise HttpError("net::ERR_INVALID_ARGUMENT") from None
        self.link.writer.write(protocol.send(request) + protocol.send(h11.EndOfMessage()))
        data = b""
        for _ in range(_MAX_INTERIM_RESPONSES):
            head, data = await self._head(data)
            if head.status // 100 != 1:
                protocol.receive_data(head.framing() + data)
                return Response(head, self, protocol)
        raise HttpError("net::ERR_TOO_MANY_RETRIES")

    async def receive(self) -> bytes:
        try:
            data = await self.link.reader.read(_READ_SIZE)
        except OSError:
            raise HttpError(RESET) from None
        self.has_heard |= bool(data)
        return data

    async def _head(self, data: bytes) -> tuple[Head, bytes]:
        is_all = False
        while not (data and (found := split_head(data, is_all=is_all))):
            more = await self.receive()
            if (is_all := not more) and (self.is_secure or not data):
                raise HttpError("net::ERR_RESPONSE_HEADERS_TRUNCATED" if data else NO_RESPONSE)
            data += more
        return found


class Response:
    """`address` is the server's, unless a proxy made the connection."""

    def __init__(self, head: Head, connection: _Connection, protocol: h11.Connection) -> None:
        self.head, self.address = head, connection.link.address
        self._connection, self._protocol = connection, protocol

    async def read(self) -> bytes:
        """The next part of the body, or nothing at its end. Raises `HttpError` if it breaks off."""
        protocol, connection, parts = self._protocol, self._connection, []
        while protocol.their_state in (h11.SEND_RESPONSE, h11.SEND_BODY):
            try:
                event = protocol.next_event()
            except h11.RemoteProtocolError:
                raise HttpError(self._why_broken()) from None
            if isinstance(event, h11.Data):
                parts.append(event.data)
            elif isinstance(event, h11.EndOfMessage):
                is_clean = protocol.trailing_data == (b"", False)
                is_ours = connection.link.proxy_headers is None
                connection.is_reusable = is_clean and is_ours and self.head.keeps_alive
            elif event is h11.NEED_DATA:
                if parts:
                    break
                protocol.receive_data(await connection.receive())
        return b"".join(parts)

    def _why_broken(self) -> str:
        if not self.head.is_chunked:
            return "net::ERR_CONTENT_LENGTH_MISMATCH"
        has_ended = self._protocol.trailing_data[1]
        return f"net::ERR_{'INCOMPLETE' if has_ended else 'INVALID'}_CHUNKED_ENCODING"


class HttpClient:
    """`tls` gives the context when one is first needed. `close` ends the idle connections.

    With `tunnels`, even a plain request passes an HTTP proxy in a tunnel, unread.
    """

    def __init__(
        self,
        dialler: Dialler,
        tls: Callable[[], ssl.SSLContext] = tls_context,
        *,
        tunnels: bool = False,
    ) -> None:
        self._dialler, self._tls, self._tunnels = dialler, tls, tunnels
        self._idle: dict[_Key, list[_Connection]] = {}
        # The oldest first.
        self._expiries: dict[_Connection, tuple[_Key, asyncio.TimerHandle]] = {}

    @contextlib.asynccontextmanager
    async def get(
        self, url: Url, fields: Fields, *, partition: Hashable = None
    ) -> AsyncIterator[Response]:
        """The response, once its head has come. Raises `HttpError` or `DialError`.

        `Host` is the first of `fields`. Requests share connections only within a `partition`.
        """
        key, fields = (partition, url.origin), list(fields)
        while True:
            kept = self._take(key)
            connection = kept or _Connection(await self._connect(url), is_secure=_is_secure(url))
            try:
                try:
                    response = await connection.ask(url, fields)
                except HttpError:
                    # A server may close a connection just as we use it again.
                    if kept and not connection.has_heard:
                        continue
                    raise
                if connection.link.proxy_headers is not None:
                    await self._check_proxy_login(url, response.head.status)
                yield response
                return
            finally:
                self._give_back(key, connection)

    async def open_stream(self, url: Url) -> Link:
        """A connection to `url`'s host for another protocol, with TLS if its scheme has that."""
        return await self._connect(url, is_http=False)

    def close(self) -> None:
        while self._expiries:
            self._drop(next(iter(self._expiries)))

    def close_partition(self, partition: Hashable) -> None:
        for connection, (key, _) in list(self._expiries.items()):
            if key[0] == partition:
                self._drop(connection)

    async def _connect(self, url: Url, *, is_http: bool = True) -> Link:
        try:
            async with asyncio.timeout(3 * CONNECT_TIMEOUT):
                tunnel = self._tunnels or _is_secure(url) or not is_http
                link = await self._dialler.dial(url.host, url.port or 0, tunnel=tunnel)
                if _is_secure(url):
                    await self._shake_hands(link, url.host)
                return link
        except TimeoutError:
            raise HttpError("net::ERR_CONNECTION_TIMED_OUT") from None

    async def _shake_hands(self, link: Link, host: str) -> None:
        with contextlib.ExitStack() as undo:
            undo.callback(link.writer.transport.abort)
            try:
                await link.writer.start_tls(self._tls(), server_hostname=host.removesuffix("."))
            except OSError as error:
                raise HttpError(handshake_error(error)) from None
            undo.pop_all()

    async def _check_proxy_login(self, url: Url, status: int) -> None:
        """Some proxies refuse a login with 401, as a site does. Only a proxy answers CONNECT."""
        if status == 407:
            raise DialError(PROXY_LOGIN_FAILED)
        if status == 401:
            try:
                (await self.open_stream(url)).writer.close()
            except DialError as error:
                if error.error == PROXY_LOGIN_FAILED:
                    raise

    def _take(self, key: _Key) -> _Connection | None:
        while idle := self._idle.get(key):
            self._forget(connection := idle[-1])
            if not (connection.link.reader.at_eof() or connection.link.writer.is_closing()):
                return connection
            connection.close()
        return None

    def _give_back(self, key: _Key, connection: _Connection) -> None:
        if not connection.is_reusable:
            connection.close()
            return
        self._idle.setdefault(key, []).append(connection)
        timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._drop, connection)
        self._expiries[connection] = key, timer
        if len(self._expiries) > MAX_IDLE_CONNECTIONS:
            self._drop(next(iter(self._expiries)))

    def _drop(self, connection: _Connection) -> None:
        self._forget(connection)
        connection.close()

    def _forget(self, connection: _Connection) -> None:
        key, timer = self._expiries.pop(connection)
        timer.cancel()
        self._idle[key].remove(connection)
        if not self._idle[key]:
            del self._idle[key]


def redirect_target(url: Url, location: str) -> Url:
    """Where a `Location` leads, with its bytes as they came. Empty if that is no URL."""
    target = join_url(url.href, quote(location, _ASCII, "latin-1"))
    keeps_fragment = target and url.fragment and "#" not in location
    return split_url(f"{target}#{url.fragment}" if keeps_fragment else target)


def _is_secure(url: Url) -> bool:
    return url.scheme in ("https", "wss")


def _target(url: Url) -> str:
    """An empty query keeps its question mark."""
    return url.target + "?" * (not url.query and url.href.partition("#")[0].endswith("?"))
