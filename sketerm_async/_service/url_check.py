"""The check of a caller's URL, before any browser sees it.

It refuses early and says why. It is not what keeps the browser out of private networks: a name
can answer differently a moment later, and that is the gate's to catch.
"""

import os
from collections.abc import Sequence

import anyio

from .._wire.errors import InvalidArgsError
from .._wire.network.environment import EnvironmentProxies
from .._wire.network.hosts import HostEntry, is_private_address, is_private_host
from .._wire.urls import split_url
from .failures import Failure

_MAX_URL = 8192
_RESOLVE_SECONDS = 10
_PROXIED_RESOLVE_SECONDS = 3


async def check_url(text: str, exempt: Sequence[HostEntry]) -> str:
    """The URL as the browser will read it. Raises `Failure` if it is refused."""
    if len(text) > _MAX_URL:
        raise _refused(f"it has {len(text)} characters, and the limit is {_MAX_URL}")
    url = split_url(text)
    if not url.href:
        raise _refused("it is not an absolute URL with a valid host")
    scheme, host, port = url.scheme, url.host, url.port or 0
    if scheme not in ("http", "https"):
        raise _refused("only http and https are fetched")
    if url.username or url.password:
        raise _refused("it holds credentials; send an Authorization header instead")
    if any(entry.matches(host, port) for entry in exempt):
        return url.href
    if is_private_host(host) or any(map(is_private_address, await _resolve(host, port, scheme))):
        raise _refused(f"{host} is not on the public web")
    return url.href


async def _resolve(host: str, port: int, scheme: str) -> list[str]:
    """No address is no fault in a full name that goes to a proxy, which may know it."""
    is_proxied = "." in host.removesuffix(".") and _is_proxied(host, port, scheme)
    try:
        with anyio.fail_after(_PROXIED_RESOLVE_SECONDS if is_proxied else _RESOLVE_SECONDS):
            return [answer[4][0] for answer in await anyio.getaddrinfo(host, None)]
    except (OSError, UnicodeError):
        if is_proxied:
            return []
        raise _refused(f"{host} does not resolve") from None


def _is_proxied(host: str, port: int, scheme: str) -> bool:
    try:
        proxies = EnvironmentProxies.read(os.environ)
    except InvalidArgsError as error:
        raise Failure("invalid_config", error.message) from None
    return bool(proxies and proxies.upstream(host, port, secure=scheme == "https"))


def _refused(why: str) -> Failure:
    return Failure("refused_url", f"the URL is refused: {why}")
