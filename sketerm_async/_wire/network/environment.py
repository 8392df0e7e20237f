"""The proxies that `http_proxy`, `https_proxy`, `all_proxy` and `no_proxy` ask for."""

import contextlib
import re
from collections.abc import Mapping
from ipaddress import ip_network
from typing import NamedTuple, Self

from ..errors import InvalidArgsError
from ..urls import split_url
from .hosts import HostEntry, parse_address
from .routes import Credentials, ProxyAddress, check_credentials

_PORTS = {"http": 80, "https": 443, "socks5h": 1080}
_SOCKS_NAMES = ("socks", "socks5")


class Upstream(NamedTuple):
    """A proxy, and the login that its URL held."""

    address: ProxyAddress
    login: Credentials | None

    @property
    def route(self) -> str:
        return f"proxy:{self.address.url}"


class EnvironmentProxies(NamedTuple):
    """The proxy for plain and for secure traffic, and the entries of `no_proxy`."""

    plain: Upstream | None
    secure: Upstream | None
    exempt: tuple[str, ...]

    @classmethod
    def read(cls, environment: Mapping[str, str]) -> Self | None:
        """None if everything goes direct. Raises `InvalidArgsError` for a proxy we cannot use."""

        def value(name: str) -> str:
            return environment.get(name, environment.get(name.upper(), "")).strip()

        def upstream(name: str) -> Upstream | None:
            name = name if value(name) else "all_proxy"
            return _parse(name, value(name)) if value(name) else None

        exempt = tuple(re.findall(r"[^\s,;]+", value("no_proxy").lower()))
        if "*" in exempt:
            return None
        plain, secure = upstream("http_proxy"), upstream("https_proxy")
        return cls(plain, secure, exempt) if plain or secure else None

    def upstream(self, host: str, port: int | None, *, secure: bool) -> Upstream | None:
        """The proxy for a host, or None for a direct connection."""
        host = host.lower().removesuffix(".")
        if _is_loopback(host) or any(_covers(entry, host, port) for entry in self.exempt):
            return None
        return self.secure if secure else self.plain


def _parse(name: str, url: str) -> Upstream:
    # The message does not quote the URL, which may hold a password.
    with contextlib.suppress(ValueError, KeyError):
        parts = split_url(url if "://" in url else f"http://{url}")
        scheme = "socks5h" if parts.scheme in _SOCKS_NAMES else parts.scheme
        usual_port, login = _PORTS[scheme], None
        if parts.username:
            login = Credentials(parts.username, parts.password)
            check_credentials(scheme, login)
        if parts.host and "@" not in parts.path + parts.query + parts.fragment:
            return Upstream(ProxyAddress(scheme, parts.host, parts.port or usual_port), login)
    raise InvalidArgsError(
        f"{name} in the environment is no http://, https:// or socks5:// proxy's URL; "
        'correct it, or pass route="direct"'
    )


def _is_loopback(host: str) -> bool:
    address = parse_address(host)
    return address.is_loopback if address else f".{host}".endswith(".localhost")


def _covers(entry: str, host: str, port: int | None) -> bool:
    """As other programs do, this passes over an entry that it cannot read."""
    try:
        if "/" in entry:
            address = parse_address(host)
            return address is not None and address in ip_network(entry, strict=False)
        return HostEntry.parse(entry.lstrip("*.").removesuffix(".")).matches(host, port)
    except (ValueError, InvalidArgsError):
        return False
