"""From what the caller gave to an open WebSocket. No error quotes more than a host and a port."""

import asyncio
import contextlib
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from wsproto.utilities import ProtocolError

from ...._platform import filesystem
from ...._wire.codec import decode
from ...._wire.errors import InvalidArgsError, UnavailableError
from ...._wire.network.devtools_address import DevToolsAddress, is_local_search
from ...._wire.network.environment import EnvironmentProxies
from ...._wire.network.hosts import join_host_port, parse_address
from ...._wire.page.fetching import REDIRECT_STATUSES
from ...._wire.urls import Url, join_url, split_url
from ...http.client import HttpClient
from ...http.dialling import ByEnvironment, DialError, Direct
from ...http.heads import INVALID, HttpError
from .websocket import RefusedHandshakeError, WebSocket

_DIAL_TIMEOUT = 15.0
_MAX_ANSWER_BYTES = 1 << 20
_MAX_REDIRECTS = 5
_PORT_FILE = "DevToolsActivePort"
_LINUX_FOLDERS = ("google-chrome*", "chromium", "microsoft-edge*")
_CONFINED_FOLDERS = ("snap/chromium/common/chromium", ".var/app/*/config/*")
_WINDOWS_FOLDERS = ("Google/Chrome*", "Chromium", "Microsoft/Edge*", "BraveSoftware/Brave-*")
_MAC_FOLDERS = ("Google/Chrome*", "Chromium", "Microsoft Edge*")
_HOW_TO_ALLOW = (
    "Allow it at chrome://inspect/#remote-debugging, or start the browser with "
    "--remote-debugging-port=0 and a --user-data-dir of its own."
)
_FAULTS = (OSError, DialError, HttpError, ProtocolError, RefusedHandshakeError)


async def connect(cdp_url: str, headers: Mapping[str, str]) -> WebSocket:
    """It can take as long as a person does to allow the connection. Raises `UnavailableError`."""
    if is_local_search(cdp_url):
        return await _connect_locally(cdp_url, headers)
    address = DevToolsAddress.parse(cdp_url)
    try:
        is_socket = address.scheme.startswith("ws")
        *likely, last = [address] if is_socket else await _ask_for_sockets(address, headers)
        for each in likely:
            with contextlib.suppress(*_FAULTS):
                return await _open_redirected(address, each, headers)
        return await _open_redirected(address, last, headers)
    except _FAULTS as error:
        raise _unreachable(address, error) from None


async def _open_redirected(
    given: DevToolsAddress, address: DevToolsAddress, headers: Mapping[str, str]
) -> WebSocket:
    for _ in range(_MAX_REDIRECTS):
        # The headers are a login for the host that was given, and for no other.
        is_theirs = address.host == given.host and address.is_secure >= given.is_secure
        login = address.authorization or (given.authorization if is_theirs else None)
        try:
            return await _open(address._replace(authorization=login), headers if is_theirs else {})
        except RefusedHandshakeError as error:
            if error.status not in REDIRECT_STATUSES or not error.location:
                raise
            try:
                address = DevToolsAddress.parse(join_url(_url(address).href, error.location))
            except InvalidArgsError:
                raise ConnectionError("it redirects to no WebSocket") from None
    raise ConnectionError(f"it redirects more than {_MAX_REDIRECTS} times")


async def _connect_locally(cdp_url: str, headers: Mapping[str, str]) -> WebSocket:
    is_folder = cdp_url.startswith(("/", "~"))
    files = [Path(cdp_url).expanduser() / _PORT_FILE] if is_folder else _port_files()  # noqa: ASYNC240
    for address in _addresses_in(files):
        try:
            return await _open(address, headers)
        except _FAULTS as error:
            # The file outlives its browser, whose port may have gone to another program.
            if getattr(error, "status", None) == 403:
                raise _unreachable(address, error) from None
    where = f"in {cdp_url}" if is_folder else "here"
    raise UnavailableError(f"no running browser {where} allows debugging. {_HOW_TO_ALLOW}")


def _port_files() -> list[Path]:
    """Those in the browsers' usual data folders, the newest first."""
    home = filesystem.home()
    if sys.platform == "darwin":
        folders = [(home / "Library/Application Support", name) for name in _MAC_FOLDERS]
    elif sys.platform == "win32":
        folders = [(filesystem.user_cache(), f"{name}/User Data") for name in _WINDOWS_FOLDERS]
    else:
        config = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
        folders = [(config, name) for name in _LINUX_FOLDERS]
        folders += [(home, name) for name in _CONFINED_FOLDERS]
    files = [file for parent, name in folders for file in parent.glob(f"{name}/{_PORT_FILE}")]
    return sorted(files, key=lambda file: -file.stat().st_mtime)


def _addresses_in(files: list[Path]) -> Iterator[DevToolsAddress]:
    for file in files:
        with contextlib.suppress(OSError, ValueError, InvalidArgsError):
            port, path = file.read_text("utf-8-sig").split()
            yield DevToolsAddress.parse(f"ws://127.0.0.1:{int(port)}/{path.lstrip('/')}")


async def _ask_for_sockets(
    address: DevToolsAddress, headers: Mapping[str, str]
) -> list[DevToolsAddress]:
    """Where the socket may be, the likeliest first."""
    path, mark, query = address.target.partition("?")
    path = path.rstrip("/").removesuffix("/json/version")
    asking = address._replace(target=f"{path}/json/version{mark}{query}")
    for host in _host_headers(address, headers):
        status, body = await _get(asking, host, headers)
        if status != 500:
            break
    if status == 404 and _is_loopback(address.host):
        # A Chrome whose user has allowed debugging tells its path only in that file.
        for local in _addresses_in(_port_files()):
            if local.port == address.port:
                return [local]
    if status != 200:
        raise RefusedHandshakeError(status)
    try:
        named = DevToolsAddress.parse(decode(body)["webSocketDebuggerUrl"])
    except (ValueError, LookupError, TypeError, AttributeError, InvalidArgsError):
        raise ConnectionError("its /json/version names no WebSocket") from None
    if named.host != address.host and not _is_loopback(named.host):
        return [named]
    # Behind a forwarded port or a TLS proxy, a browser does not know its own address.
    target = named.target if "?" in named.target else f"{named.target}{mark}{query}"
    here = address._replace(scheme="wss" if address.is_secure else "ws", target=target)
    is_beside = named.port != address.port and (
        named.host == address.host or _is_loopback(address.host)
    )
    return [here, named._replace(host=address.host)] if is_beside else [here]


async def _get(
    address: DevToolsAddress, host: str, headers: Mapping[str, str]
) -> tuple[int, bytes]:
    fields, body = [(b"Host", host.encode()), *_header_lines(address, headers)], b""
    with contextlib.closing(_client(address)) as client:
        async with asyncio.timeout(_DIAL_TIMEOUT), client.get(_url(address), fields) as response:
            while len(body) < _MAX_ANSWER_BYTES and (part := await response.read()):
                body += part
    return response.head.status, body


async def _open(address: DevToolsAddress, headers: Mapping[str, str]) -> WebSocket:
    hosts = _host_headers(address, headers)
    while True:
        async with asyncio.timeout(_DIAL_TIMEOUT):
            link = await _client(address).open_stream(_url(address))
        socket = WebSocket(link.reader, link.writer)
        try:
            await socket.shake_hands(hosts.pop(0), address.target, _header_lines(address, headers))
        except BaseException as error:
            socket.close()
            if not (hosts and getattr(error, "status", None) == 500):
                raise
        else:
            return socket


def _host_headers(address: DevToolsAddress, headers: Mapping[str, str]) -> list[str]:
    """Chrome answers 500 to any name but localhost, such as that of its own container."""
    if given := [value for name, value in headers.items() if name.lower() == "host"]:
        return given
    is_usual = address.port == (443 if address.is_secure else 80)
    port = None if is_usual else address.port
    return [join_host_port(address.host, port), join_host_port("localhost", port)]


def _header_lines(
    address: DevToolsAddress, headers: Mapping[str, str]
) -> list[tuple[bytes, bytes]]:
    lines = {name.lower(): value for name, value in headers.items()}
    lines.pop("host", None)
    if address.authorization:
        lines.setdefault("authorization", address.authorization)
    return [(name.encode(), value.strip().encode()) for name, value in lines.items()]


def _url(address: DevToolsAddress) -> Url:
    return split_url(f"{address}{address.target}")


def _client(address: DevToolsAddress) -> HttpClient:
    """It goes through the environment's proxy, if that has one for the host."""
    direct, proxies = Direct(lambda host, port: True), EnvironmentProxies.read(os.environ)
    if proxies is None:
        return HttpClient(direct)
    proxy = proxies.secure if address.is_secure else proxies.plain
    chosen = proxies._replace(plain=proxy, secure=proxy)
    return HttpClient(ByEnvironment(chosen, direct, checks=False), tunnels=True)


def _is_loopback(host: str) -> bool:
    address = parse_address(host)
    return address.is_loopback or address.is_unspecified if address else host == "localhost"


def _unreachable(address: DevToolsAddress, error: Exception) -> UnavailableError:
    cause = str(error) or "it did not answer"
    if isinstance(error, ProtocolError) or cause == INVALID:
        # Their text quotes what was sent or received.
        cause = "it does not speak HTTP as a browser does"
    elif cause == "net::ERR_CONNECTION_REFUSED":
        cause = f"nothing listens there. {_HOW_TO_ALLOW}"
    elif getattr(error, "status", None) in (401, 403):
        cause += ". Check the token and cdp_headers, or allow the connection in the browser"
    return UnavailableError(f"cannot attach to the browser at {address}: {cause}")
