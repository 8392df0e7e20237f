"""Routes: the ways by which a page's traffic may leave this machine."""

import re
from typing import Literal, NamedTuple
from urllib.parse import unquote

import msgspec

from ..errors import InvalidArgsError
from ..public import public
from .hosts import join_host_port, parse_address

RouteKind = Literal["direct", "tor", "via", "on", "proxy"]
"""The kind of a route. `"via"` is an ssh tunnel, and `"on"` is for a Sketerm's GUI."""

_DESTINATION = re.compile(r"(?!-)[A-Za-z0-9._@:\[\]-]{1,255}")
_LABEL = r"(?!-)[A-Za-z0-9_-]{1,63}(?<!-)"
_PROXY = re.compile(
    rf"(?P<scheme>socks5h|http)://(?P<host>\[[0-9A-Fa-f:.]+\]|(?:{_LABEL}\.)*{_LABEL})"
    r":(?P<port>[1-9][0-9]{0,4})"
)
_GRAMMAR = "direct, tor, via:HOST, proxy:socks5h://HOST:PORT or proxy:http://HOST:PORT"
_SOCKS_FIELD_BYTES = 255


class ProxyAddress(NamedTuple):
    """Where a proxy listens. `host` has no brackets."""

    scheme: str
    host: str
    port: int

    @property
    def url(self) -> str:
        return f"{self.scheme}://{join_host_port(self.host, self.port)}"


class Route(NamedTuple):
    """A parsed route. `target` is the ssh destination or the proxy's URL."""

    kind: RouteKind
    target: str = ""

    def __str__(self) -> str:
        return f"{self.kind}:{self.target}" if self.target else self.kind

    @property
    def carries_untrusted(self) -> bool:
        """Whether an untrusted page may take this route."""
        return self.kind in ("direct", "tor", "proxy")


DIRECT = Route("direct")


class Credentials(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A proxy's login, as `web_open` takes it in `route_credentials`."""

    username: str
    password: str

    def __repr__(self) -> str:
        return "Credentials(...)"


def parse_proxy_url(url: str) -> ProxyAddress:
    """Read `socks5h://HOST:PORT` or `http://HOST:PORT`."""
    # No message here quotes its input: a mistyped proxy URL may well hold a password.
    if "@" in url:
        raise InvalidArgsError("a route takes no credentials: pass a Proxy as the route")
    if parts := _PROXY.fullmatch(url):
        host, port = parts["host"], int(parts["port"])
        is_name = not host.startswith("[") and not host.rpartition(".")[2].isdigit()
        if len(host) <= 255 and port <= 65535 and (is_name or parse_address(host)):
            return ProxyAddress(parts["scheme"], host.strip("[]"), port)
    raise InvalidArgsError(
        "a proxy's URL must be socks5h://HOST:PORT or http://HOST:PORT, with a port and no path"
    )


def parse_route(text: str) -> Route:
    """Read a route as the server does: blanks around it go, and nothing at all means direct."""
    word, colon, target = text.strip(" \t").partition(":")
    match word, colon:
        case "" | "direct", "":
            return DIRECT
        case "tor", "":
            return Route("tor")
        case "proxy", ":":
            parse_proxy_url(target)
            return Route("proxy", target)
        case "via" | "on", ":":
            target = target.strip(" \t")
            if not _DESTINATION.fullmatch(target):
                raise InvalidArgsError(f"route {word}: needs an ssh destination, such as ann@host")
            return Route("via" if word == "via" else "on", target)
    raise InvalidArgsError(f"a route must be one of {_GRAMMAR}, or a Proxy")


@public
class RouteExit(msgspec.Struct, frozen=True):
    """The result of `Browser.route_exit`."""

    route: str
    kind: RouteKind
    proxy: str | None
    """The proxy URL for another program to use, or None for a direct connection."""
    reused: bool
    """Whether the ssh tunnel of a `via:` route was already running."""


@public
class Proxy:
    """A SOCKS5 or HTTP proxy to pass as `route=`. The proxy resolves the host names.

    Args:
        url: `socks5://host:port` or `http://host:port`. It may include a percent-encoded login.
        username: The user name, if the URL has no login.
        password: The password. It appears in no `repr`, error, log or command line.
    """

    __slots__ = ("_login", "_url")

    def __init__(
        self, url: str, *, username: str | None = None, password: str | None = None
    ) -> None:
        if not all(isinstance(text, str) for text in (url, username or "", password or "")):
            raise InvalidArgsError("a proxy's URL, username and password must be strings")
        scheme, _, rest = url.strip().partition("://")
        userinfo, at, address = rest.rpartition("@")
        if at:
            if username is not None or password is not None:
                raise InvalidArgsError("give a proxy's login in its URL or apart, not both")
            username, _, password = (unquote(part) for part in userinfo.partition(":"))
        scheme = {"socks5": "socks5h"}.get(scheme.lower(), scheme.lower())
        self._url = f"{scheme}://{address.removesuffix('/')}"
        parse_proxy_url(self._url)
        self._login = None
        if username is not None or password is not None:
            self._login = Credentials(username or "", password or "")
            check_credentials(scheme, self._login)

    @property
    def url(self) -> str:
        """The proxy's URL, without the login."""
        return self._url

    @property
    def username(self) -> str | None:
        """The user name for the proxy, if any."""
        return self._login.username if self._login else None

    @property
    def password(self) -> str | None:
        """The password for the proxy, if any."""
        return self._login.password if self._login else None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Proxy) and (self._url, self._login) == (other._url, other._login)

    def __hash__(self) -> int:
        return hash((self._url, self._login))

    def __repr__(self) -> str:
        return f"Proxy({self._url!r}{', username=..., password=...' if self._login else ''})"


def check_credentials(scheme: str, login: Credentials) -> None:
    """Refuse a login that the proxy's protocol cannot carry."""
    if not login.username:
        raise InvalidArgsError("a proxy's password needs a username")
    if scheme == "http":
        if ":" in login.username:
            raise InvalidArgsError("an HTTP proxy's username cannot contain ':'")
    elif not all(
        text.isascii() and 1 <= len(text) <= _SOCKS_FIELD_BYTES
        for text in (login.username, login.password)
    ):
        raise InvalidArgsError(
            f"a SOCKS5 username and password each have 1 to {_SOCKS_FIELD_BYTES} ASCII characters"
        )


def describe_route(route: str | Proxy) -> str:
    """The route as the wire spells it, which never includes a login."""
    if isinstance(route, Proxy):
        return f"proxy:{route.url}"
    if not isinstance(route, str):
        raise InvalidArgsError(f"route must be a string or a Proxy, not {type(route).__name__}")
    return str(parse_route(route))


def route_from_text(text: str) -> str | Proxy:
    """A route as people type it: a route's own spelling, or a proxy's URL, login and all."""
    text = text.strip()
    return Proxy(text.removeprefix("proxy:")) if "://" in text else describe_route(text)
