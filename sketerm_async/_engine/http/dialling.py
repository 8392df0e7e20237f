"""How a proxy reaches a host: itself, at an address that it checked, or through a proxy."""

import asyncio
import contextlib
import errno
import socket
import ssl
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple, Protocol

import h11
from python_socks import ProxyError, ProxyType
from python_socks.async_.asyncio import Proxy as SocksProxy

from ..._platform import sockets
from ..._wire.credentials import basic_authorization
from ..._wire.network.environment import EnvironmentProxies, Upstream
from ..._wire.network.hosts import is_private_address, join_host_port, parse_address
from ..._wire.network.kinds import BlockReason
from ..._wire.network.routes import Credentials, ProxyAddress
from ..bounded import BoundedDict
from ..tasks import Shared, TaskGroup

CONNECT_TIMEOUT = 10.0
NOT_RESOLVED = "net::ERR_NAME_NOT_RESOLVED"
PROXY_DOWN = "net::ERR_PROXY_CONNECTION_FAILED"
PROXY_LOGIN_FAILED = "net::ERR_PROXY_AUTHENTICATION_FAILED"

_NAME_SECONDS = 30.0
_LOOK_UP_SECONDS = 3.0
_REMEMBERED_NAMES = 1024
_NEXT_ADDRESS_AFTER = 0.25
_ERRORS: dict[int | None, str] = {
    errno.ECONNREFUSED: "net::ERR_CONNECTION_REFUSED",
    errno.ENETUNREACH: "net::ERR_ADDRESS_UNREACHABLE",
    errno.EHOSTUNREACH: "net::ERR_ADDRESS_UNREACHABLE",
}

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class DialError(Exception):
    """No connection was made. `error` is in Chromium's words; `reason` is set for a refusal."""

    def __init__(self, error: str, reason: BlockReason | None = None) -> None:
        super().__init__(error)
        self.error = error
        self.reason = reason


def refusal(reason: BlockReason) -> DialError:
    return DialError("net::ERR_BLOCKED_BY_CLIENT", reason)


class Link(NamedTuple):
    """An open connection. With `proxy_headers` its far end is an HTTP proxy, not the host."""

    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    address: str | None = None
    proxy_headers: list[tuple[bytes, bytes]] | None = None


class Dialler(Protocol):
    async def dial(self, host: str, port: int, *, tunnel: bool) -> Link:
        """Connect to `host`, or raise `DialError`. Without `tunnel`, for plain HTTP requests."""


async def resolve(host: str) -> list[str]:
    """The system's addresses for a name."""
    answers = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(answer[4][0]) for answer in answers))


def is_own_address(address: str) -> bool:
    """Whether one of this machine's interfaces has the address. Nothing is sent."""
    try:
        with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET) as probe:
            probe.bind((address, 0))
    except OSError:
        return False
    return True


class Direct:
    """Resolves a name once, checks every answer, and dials only those answers."""

    def __init__(
        self,
        may_be_private: Callable[[str, int], bool],
        *,
        refuse_own: bool = False,
        resolve: Callable[[str], Awaitable[list[str]]] = resolve,
        connect: Callable[[str, int], Awaitable[Streams]] = asyncio.open_connection,
        tasks: TaskGroup | None = None,
    ) -> None:
        self._tasks = tasks or TaskGroup()
        self.may_be_private = may_be_private
        self._refuse_own = refuse_own
        self._resolve = resolve
        self._connect = connect
        self._names: dict[str, tuple[float, Shared[list[str]]]] = BoundedDict(_REMEMBERED_NAMES)

    async def checked(self, host: str, port: int) -> list[str]:
        """The addresses that may be dialled for `host`. One bad answer refuses them all."""
        addresses = await self._addresses(host)
        if not addresses:
            raise DialError(NOT_RESOLVED)
        if not self.may_be_private(host, port) and any(
            is_private_address(each) or (self._refuse_own and is_own_address(each))
            for each in addresses
        ):
            raise refusal(BlockReason.RESOLVED_PRIVATE_ADDRESS)
        return addresses

    async def dial(self, host: str, port: int, *, tunnel: bool) -> Link:
        addresses = await self.checked(host, port)
        try:
            return await self._first_to_answer(addresses, port)
        except OSError as error:
            cause = _ERRORS.get(sockets.error_number(error), "net::ERR_CONNECTION_FAILED")
            raise DialError(cause) from error

    async def _addresses(self, host: str) -> list[str]:
        if address := parse_address(host):
            return [str(address)]
        # As in Chromium, these names mean loopback and never go to a name server (RFC 6761).
        if f".{host.removesuffix('.')}".endswith(".localhost"):
            return ["127.0.0.1", "::1"]
        now = time.monotonic()
        if host not in self._names or self._names[host][0] < now:
            self._names[host] = now + _NAME_SECONDS, self._tasks.share(self._look_up(host))
        return await self._names[host][1]

    async def _look_up(self, host: str) -> list[str]:
        try:
            async with asyncio.timeout(CONNECT_TIMEOUT):
                return await self._resolve(host)
        except (OSError, UnicodeError):
            self._names.pop(host, None)
            return []

    async def _first_to_answer(self, addresses: list[str], port: int) -> Link:
        """Start on the next address whenever the last has failed or is slow (RFC 8305)."""
        if len(addresses) == 1:
            return Link(*await self._connect(addresses[0], port), addresses[0])
        links: list[Link] = []
        errors: list[Exception] = []
        endings = asyncio.Semaphore(0)

        async def attempt(address: str) -> None:
            try:
                links.append(Link(*await self._connect(address, port), address))
            except Exception as error:
                errors.append(error)
            endings.release()

        try:
            async with TaskGroup() as attempts:
                waiting = addresses[::-1]
                while not links and len(errors) < len(addresses):
                    if waiting:
                        attempts.start(attempt(waiting.pop()))
                    with contextlib.suppress(TimeoutError):
                        async with asyncio.timeout(_NEXT_ADDRESS_AFTER if waiting else None):
                            await endings.acquire()
            if not links:
                raise errors[0]
            return links.pop(0)
        finally:
            for link in links:
                link.writer.close()


class Socks:
    """Hands each name to a SOCKS5 proxy, which `locate` finds or starts."""

    def __init__(
        self, locate: Callable[[], Awaitable[ProxyAddress]], login: Credentials | None
    ) -> None:
        self._locate = locate
        self._login = (login.username, login.password) if login else (None, None)

    async def dial(self, host: str, port: int, *, tunnel: bool) -> Link:
        address, (username, password) = await self._locate(), self._login
        proxy = SocksProxy(
            ProxyType.SOCKS5, address.host, address.port, username, password, rdns=True
        )
        try:
            connected = await proxy.connect(host, port, timeout=2 * CONNECT_TIMEOUT)
        except ProxyError as error:
            if "authentication" in str(error).lower():
                raise DialError(PROXY_LOGIN_FAILED) from None
            raise DialError("net::ERR_SOCKS_CONNECTION_FAILED") from None
        except (OSError, EOFError):
            raise DialError(PROXY_DOWN) from None
        return Link(*await asyncio.open_connection(sock=connected))


class HttpProxy:
    """Tunnels through an HTTP proxy. Plain requests go to it whole: many refuse CONNECT to 80."""

    def __init__(self, address: ProxyAddress, login: Credentials | None) -> None:
        self._address = address
        self._tls = ssl.create_default_context() if address.scheme == "https" else None
        self._headers = []
        if login:
            authorization = basic_authorization(login.username, login.password)
            self._headers = [(b"Proxy-Authorization", authorization.encode())]

    async def dial(self, host: str, port: int, *, tunnel: bool) -> Link:
        try:
            reader, writer = await asyncio.open_connection(
                self._address.host, self._address.port, ssl=self._tls
            )
        except OSError:
            raise DialError(PROXY_DOWN) from None
        if not tunnel:
            return Link(reader, writer, None, self._headers)
        try:
            await self._open_tunnel(reader, writer, join_host_port(host, port).encode())
        except BaseException:
            writer.close()
            raise
        return Link(reader, writer)

    async def _open_tunnel(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, target: bytes
    ) -> None:
        peer = h11.Connection(h11.CLIENT)
        headers = [(b"Host", target), *self._headers]
        writer.write(peer.send(h11.Request(method="CONNECT", target=target, headers=headers)))
        try:
            peer.receive_data(await reader.readuntil(b"\r\n\r\n"))
            status = getattr(peer.next_event(), "status_code", 0)
        except (OSError, EOFError, asyncio.LimitOverrunError, h11.ProtocolError):
            raise DialError(PROXY_DOWN) from None
        # Some proxies answer a wrong password with 401.
        if status in (401, 407):
            raise DialError(PROXY_LOGIN_FAILED)
        if status // 100 != 2:
            raise DialError("net::ERR_TUNNEL_CONNECTION_FAILED")


class ByEnvironment:
    """Goes through the environment's proxy for a host, or direct if it has none.

    With `checks`, a name that is private as far as this machine can tell is refused first. The
    proxy resolves it again, and gets the names that only it can resolve.
    """

    def __init__(self, proxies: EnvironmentProxies, direct: Direct, *, checks: bool) -> None:
        self._proxies, self._direct, self._checks = proxies, direct, checks
        self._diallers = {each: _through(each) for each in (proxies.plain, proxies.secure) if each}
        self._unresolved: dict[str, float] = BoundedDict(_REMEMBERED_NAMES)

    async def dial(self, host: str, port: int, *, tunnel: bool) -> Link:
        # A tunnel does not say what it carries, but to port 80 that is a plain WebSocket.
        upstream = self._proxies.upstream(host, port, secure=tunnel and port != 80)
        if upstream is None:
            return await self._direct.dial(host, port, tunnel=tunnel)
        if self._checks:
            await self.checked(host, port)
        return await self._diallers[upstream].dial(host, port, tunnel=tunnel)

    async def checked(self, host: str, port: int) -> None:
        """Raise `DialError` for a host that may not be reached."""
        try:
            # Behind a proxy there is often no name server, and each look-up waits for it.
            if self._unresolved.get(host, 0) > time.monotonic():
                raise DialError(NOT_RESOLVED)
            async with asyncio.timeout(_LOOK_UP_SECONDS):
                await self._direct.checked(host, port)
        except (DialError, TimeoutError) as error:
            if isinstance(error, DialError) and error.reason:
                raise
            self._note_unresolved(host)
            if "." not in host.removesuffix(".") and not self._direct.may_be_private(host, port):
                raise refusal(BlockReason.PRIVATE_ADDRESS) from None

    def _note_unresolved(self, host: str) -> None:
        if self._unresolved.get(host, 0) <= time.monotonic():
            self._unresolved[host] = time.monotonic() + _NAME_SECONDS


def _through(upstream: Upstream) -> Dialler:
    async def locate() -> ProxyAddress:
        return upstream.address

    is_socks = upstream.address.scheme == "socks5h"
    return Socks(locate, upstream.login) if is_socks else HttpProxy(*upstream)
