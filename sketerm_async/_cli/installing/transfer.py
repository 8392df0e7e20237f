"""Fetching a file through the user's proxy, with progress on standard error."""

import base64
import contextlib
import hashlib
import http.client
import re
import socket
import ssl
import sys
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from typing import IO, Any
from urllib.parse import unquote, urlsplit

import click
import truststore
from python_socks import ProxyError
from python_socks.sync import Proxy

from ..._wire.credentials import without_credentials
from ..output import progress_bar, warn

_SILENCE = 60.0
_CHUNK = 256 * 1024


def fetch(url: str, file: IO[bytes], *, limit: int, label: str | None = None) -> None:
    """Write all of `url` to `file`, or raise. Progress is shown under `label`, if there is one."""
    try:
        with _open(url) as response:
            _copy(response, file, limit, label)
    except (OSError, ValueError, http.client.HTTPException, ProxyError) as error:
        is_wrapped = type(error) is urllib.error.URLError
        cause = getattr(error, "reason", error) if is_wrapped else error
        raise click.ClickException(
            f"cannot download {without_credentials(url)}: {cause}. Behind a firewall, set "
            "https_proxy, or SKETERM_BROWSER_MIRROR to a mirror."
        ) from None


def _copy(response: Any, file: IO[bytes], limit: int, label: str | None) -> None:
    length = response.headers.get("Content-Length")
    expected = None if length is None else int(length)
    size, digest = 0, hashlib.md5(usedforsecurity=False)
    with _progress(label, expected) as advance:
        while chunk := response.read(_CHUNK):
            size += len(chunk)
            if max(size, expected or 0) > limit:
                raise ValueError(f"it is over the limit of {limit:,} bytes")
            file.write(chunk)
            digest.update(chunk)
            advance(len(chunk))
    if expected not in (None, size):
        raise ValueError(f"it broke off after {size:,} of {expected:,} bytes")
    stated = re.search(r"md5=([^\s,]+)", ",".join(response.headers.get_all("x-goog-hash", ())))
    if stated and base64.b64decode(stated[1]) != digest.digest():
        raise ValueError("it does not have the checksum that the server states")


def _open(url: str) -> Any:
    parts, request = urlsplit(url), urllib.request.Request(without_credentials(url))
    if parts.username:
        login = unquote(f"{parts.username}:{parts.password or ''}").encode()
        request.add_unredirected_header(
            "Authorization", f"Basic {base64.b64encode(login).decode()}"
        )
    named = urllib.request.getproxies()
    proxies = {each: named.get(each) or named.get("all", "") for each in ("http", "https")}
    by_http = {each: url for each, url in proxies.items() if url and not url.startswith("socks")}
    opener = urllib.request.OpenerDirector()
    for handler in (
        urllib.request.ProxyHandler(by_http),
        _Connections(proxies),
        _Redirects(),
        urllib.request.HTTPErrorProcessor(),
        urllib.request.HTTPDefaultErrorHandler(),
        urllib.request.UnknownHandler(),
    ):
        opener.add_handler(handler)
    return opener.open(request, timeout=_SILENCE)


class _Connections(urllib.request.AbstractHTTPHandler):
    """As urllib's own, but they can take a SOCKS proxy, and trust what the system does."""

    http_request = https_request = urllib.request.AbstractHTTPHandler.do_request_

    def __init__(self, proxies: dict[str, str]) -> None:
        super().__init__()
        self._proxies = proxies

    def http_open(self, request: urllib.request.Request) -> Any:
        return self.do_open(self._connection(http.client.HTTPConnection, request), request)

    def https_open(self, request: urllib.request.Request) -> Any:
        connection = self._connection(http.client.HTTPSConnection, request)
        return self.do_open(
            connection, request, context=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        )

    def _connection(self, kind: Any, request: urllib.request.Request) -> Any:
        proxy = self._proxies[request.type]
        if not proxy.startswith("socks") or urllib.request.proxy_bypass(request.host):
            return kind
        socks = Proxy.from_url(re.sub(r"^socks(5h)?:", "socks5:", proxy), rdns=True)

        def connect(address: tuple[str, int], timeout: float, _: object) -> socket.socket:
            return socks.connect(*address, timeout=timeout)

        def connection(host: str, **options: Any) -> Any:
            made = kind(host, **options)
            made._create_connection = connect
            return made

        return connection


class _Redirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, request: urllib.request.Request, *rest: Any) -> Any:
        if request.full_url.startswith("https:") and not rest[-1].startswith("https:"):
            raise ValueError("it redirects to an address without TLS")
        return super().redirect_request(request, *rest)


@contextlib.contextmanager
def _progress(label: str | None, total: int | None) -> Iterator[Callable[[int], object]]:
    if label:
        warn(f"downloading {label}{f' ({total / 1e6:.0f} MB)' if total else ''}")
    if not (label and sys.stderr.isatty()):
        yield lambda size: None
        return
    with progress_bar(total=total, unit="B", unit_scale=True) as bar:
        yield bar.update
