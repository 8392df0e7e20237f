"""HTTP connections for direct loads, kept open between them, and their errors in Chromium's words.

With a route or a check on addresses they go through the same proxy of ours as a browser's do.
"""

import asyncio
import contextlib
import errno
import functools
import socket
import ssl
import sys
from collections.abc import AsyncIterator, Hashable, Iterator
from pathlib import Path
from typing import Any

import httpcore2 as httpcore

from ..chromium.certificates import read_certificates
from ..chromium.settings import Settings
from ..egress.egress import Egress
from ..engine import Engine

IDLE_SECONDS = 30.0
PROTOCOL_ERROR = "net::ERR_INVALID_HTTP_RESPONSE"
NO_RESPONSE = "net::ERR_EMPTY_RESPONSE"
ERRORS = (
    httpcore.NetworkError,
    httpcore.ProtocolError,
    httpcore.ProxyError,
    httpcore.TimeoutException,
    OSError,
)

_MAX_IDLE_CONNECTIONS = 100
_BY_NUMBER = {
    errno.ECONNREFUSED: "net::ERR_CONNECTION_REFUSED",
    errno.ECONNRESET: "net::ERR_CONNECTION_RESET",
    errno.EPIPE: "net::ERR_CONNECTION_RESET",
    errno.ENETUNREACH: "net::ERR_ADDRESS_UNREACHABLE",
    errno.EHOSTUNREACH: "net::ERR_ADDRESS_UNREACHABLE",
    errno.ETIMEDOUT: "net::ERR_CONNECTION_TIMED_OUT",
}
# By OpenSSL's number for why a certificate failed.
_BY_VERIFY_CODE = {
    **dict.fromkeys((9, 10), "net::ERR_CERT_DATE_INVALID"),
    **dict.fromkeys((62, 64), "net::ERR_CERT_COMMON_NAME_INVALID"),
}


class Connections:
    """The connections of one identity."""

    def __init__(self, settings: Settings, egress: Egress | None) -> None:
        self.egress = egress
        self._trust = settings.ca_file, settings.ignore_https_errors
        self._pools: dict[bool, httpcore.AsyncConnectionPool] = {}

    async def send(self, request: httpcore.Request) -> httpcore.Response:
        """Returns once the head has come. Raises one of `ERRORS`."""
        pool = self._pool(is_secure=request.url.scheme == b"https")
        origin = request.url.origin
        was_open = any(each.can_handle_request(origin) for each in pool.connections)
        try:
            return await pool.handle_async_request(request)
        except (httpcore.ReadError, httpcore.WriteError, httpcore.RemoteProtocolError):
            # A server may close a connection just as we use it again.
            if not was_open:
                raise
        return await pool.handle_async_request(request)

    async def aclose(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].aclose()

    def _pool(self, *, is_secure: bool) -> httpcore.AsyncConnectionPool:
        if is_secure not in self._pools:
            self._pools[is_secure] = httpcore.AsyncConnectionPool(
                ssl_context=_tls_context(*self._trust) if is_secure else None,
                proxy=httpcore.Proxy(self.egress.proxy_server) if self.egress else None,
                max_connections=None,
                max_keepalive_connections=_MAX_IDLE_CONNECTIONS,
                keepalive_expiry=IDLE_SECONDS,
                http2=True,
                network_backend=_Backend(),
            )
        return self._pools[is_secure]


class _Backend(httpcore.AnyIOBackend):
    async def connect_tcp(self, host: str, *args: Any, **options: Any) -> Any:
        # As in Chromium, these names mean loopback and never go to a name server (RFC 6761).
        is_local = host.removesuffix(".").endswith(".localhost")
        return await super().connect_tcp("localhost" if is_local else host, *args, **options)


@functools.cache
def _tls_context(ca_file: Path | None, ignores_errors: bool) -> ssl.SSLContext:
    # On macOS, OpenSSL does not know where the system keeps its authorities.
    is_macos = sys.platform == "darwin"
    context = httpcore.default_ssl_context() if is_macos else ssl.create_default_context()
    # Python 3.13 is stricter here than browsers are.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if ca_file:
        context.load_verify_locations(cadata=b"".join(read_certificates(ca_file)))
    if ignores_errors:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


class _Shared:
    def __init__(self, engine: Engine, egress: Egress | None) -> None:
        self.egress = egress
        self.opened = egress and engine.spawn(egress.open())
        self.by_identity: dict[Hashable, Connections] = {}
        self.users = 0
        self.timer: asyncio.TimerHandle | None = None


class Network:
    """A service: the ways out that are in use. One is closed once it has been idle for a while."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._open: dict[Hashable, _Shared] = {}

    @contextlib.asynccontextmanager
    async def connections(
        self, egress: Egress | None, identity: Hashable
    ) -> AsyncIterator[Connections]:
        """With no `identity` they end with the block."""
        key = egress and egress.key
        shared = self._open.get(key) or self._open.setdefault(key, _Shared(self._engine, egress))
        shared.users += 1
        if shared.timer:
            shared.timer.cancel()
        connections = shared.by_identity.get(identity) or Connections(
            self._engine.settings, shared.egress
        )
        if identity is not None:
            shared.by_identity[identity] = connections
        try:
            if shared.opened:
                await asyncio.shield(shared.opened)
            yield connections
        finally:
            if identity is None:
                self._engine.spawn(connections.aclose())
            shared.users -= 1
            if not shared.users:
                shared.timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._close, key)

    def _close(self, key: Hashable) -> None:
        shared = self._open.pop(key)
        for connections in shared.by_identity.values():
            self._engine.spawn(connections.aclose())
        if shared.egress:
            shared.egress.close()


def in_chromiums_words(error: BaseException) -> str:
    for cause in _causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return _BY_VERIFY_CODE.get(cause.verify_code, "net::ERR_CERT_AUTHORITY_INVALID")
        if isinstance(cause, ssl.SSLError):
            return "net::ERR_SSL_PROTOCOL_ERROR"
        if isinstance(cause, socket.gaierror):
            return "net::ERR_NAME_NOT_RESOLVED"
        if isinstance(cause, OSError) and cause.errno in _BY_NUMBER:
            return _BY_NUMBER[cause.errno]
    if isinstance(error, httpcore.ProxyError):
        return "net::ERR_TUNNEL_CONNECTION_FAILED"
    if isinstance(error, httpcore.ProtocolError):
        return NO_RESPONSE if "disconnected" in str(error) else PROTOCOL_ERROR
    is_connecting = isinstance(error, httpcore.ConnectError)
    return "net::ERR_CONNECTION_FAILED" if is_connecting else "net::ERR_CONNECTION_RESET"


def _causes(error: BaseException) -> Iterator[BaseException]:
    yield error
    for inner in (error.__cause__, *error.args, *getattr(error, "exceptions", ())):
        if isinstance(inner, BaseException):
            yield from _causes(inner)
