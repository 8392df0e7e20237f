"""Host entries, how they match, and which hosts are private. Nothing here resolves a name."""

import re
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import NamedTuple, Self

from ..errors import InvalidArgsError

MAX_ENTRY_LENGTH = 253

Address = IPv4Address | IPv6Address

_LABEL = r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"
_NAME = re.compile(rf"(?:{_LABEL}\.)*{_LABEL}")
# Browsers read a host that ends in a number as an IPv4 address, in any of several spellings.
_ENDS_IN_NUMBER = re.compile(r"(?:^|\.)(?:[0-9]+|0x[0-9a-f]*)$")
_HOST_AND_PORT = re.compile(r"(?:\[(?P<v6>[^\]]*:[^\]]*)\]|(?P<host>[^:]*))(?::(?P<port>[0-9]+))?")

_PRIVATE_SUFFIXES = (".localhost", ".local", ".internal")
# A table of our own: `ipaddress.is_global` draws other lines, and they move between Pythons.
_PRIVATE_NETWORKS = tuple(
    ip_network(network)
    for network in (
        "0.0.0.0/8",
        "10.0.0.0/8",
        "100.64.0.0/10",
        "127.0.0.0/8",
        "169.254.0.0/16",
        "172.16.0.0/12",
        "192.0.0.0/24",
        "192.0.2.0/24",
        "192.88.99.0/24",
        "192.168.0.0/16",
        "198.18.0.0/15",
        "198.51.100.0/24",
        "203.0.113.0/24",
        "224.0.0.0/3",
        "::/3",
        "4000::/2",
        "8000::/1",
        "2001::/23",
        "2001:db8::/32",
        "2002::/16",
        "3fff::/20",
    )
)


@lru_cache(maxsize=1024)
def parse_address(host: str) -> Address | None:
    """The address that `host` spells, bracketed or not. None for a name, or with a zone."""
    bracketed = host.startswith("[") and host.endswith("]")
    try:
        address = IPv6Address(host[1:-1]) if bracketed else ip_address(host)
    except ValueError:
        return None
    return None if "%" in host else address


def is_private_address(text: str) -> bool:
    """Whether an IP address is off the public Internet. What is no address counts as private."""
    address = parse_address(text)
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address
    return address is None or any(address in network for network in _PRIVATE_NETWORKS)


@lru_cache(maxsize=1024)
def is_private_host(host: str) -> bool:
    """Whether a URL's host is private, going by its text alone."""
    name = host.lower().rstrip(".")
    if _ENDS_IN_NUMBER.search(name) or ":" in name or "[" in name:
        return is_private_address(name)
    return f".{name}".endswith(_PRIVATE_SUFFIXES)


def join_host_port(host: str, port: int | None) -> str:
    """`host:port` as a URL spells it."""
    bracketed = f"[{host}]" if ":" in host and not host.startswith("[") else host
    return bracketed if port is None else f"{bracketed}:{port}"


class HostEntry(NamedTuple):
    """One entry of a host list: a name with its subdomains, or one address; perhaps one port."""

    host: str | Address
    port: int | None

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `name`, `ipv4`, `ipv6` or `[ipv6]`; all but the third may take `:port`."""
        if not isinstance(text, str):
            raise InvalidArgsError(f"a host entry must be a string, not {text!r}")
        return cls(*_parse_entry(text))

    def matches(self, host: str, port: int | None) -> bool:
        """Whether the entry allows `host` on `port`. Without a port of its own it allows any."""
        return self.port in (None, port) and self.includes(parse_address(host) or host.lower())

    def overlap(self, other: "HostEntry") -> "HostEntry | None":
        """The entry that allows just what both allow, if they have anything in common."""
        wide, narrow = (self, other) if self.includes(other.host) else (other, self)
        if not wide.includes(narrow.host) or len({self.port, other.port} - {None}) > 1:
            return None
        return HostEntry(narrow.host, self.port or other.port)

    def includes(self, host: str | Address) -> bool:
        """Whether `host` is this entry's, ports aside. A name never includes an address."""
        if isinstance(self.host, str) and isinstance(host, str):
            return host == self.host or host.endswith(f".{self.host}")
        return host == self.host


@lru_cache(maxsize=1024)
def _parse_entry(text: str) -> tuple[str | Address, int | None]:
    def bad(why: str) -> InvalidArgsError:
        return InvalidArgsError(f"host entry {text[:300]!r} {why}")

    if not text.isascii():
        raise bad("is not ASCII: write it in punycode")
    if not 1 <= len(text) <= MAX_ENTRY_LENGTH:
        raise bad(f"must have 1 to {MAX_ENTRY_LENGTH} characters")
    if "/" in text:
        raise bad("must be a host alone, with no scheme, path or range")
    if "*" in text:
        raise bad("takes no wildcard: a name already covers its subdomains")
    if address := parse_address(text):
        return address, None
    parts = _HOST_AND_PORT.fullmatch(text.lower())
    if parts is None:
        raise bad("must be a name or an address, with an optional :port")
    port = None if parts["port"] is None else int(parts["port"])
    if port is not None and not 1 <= port <= 65535:
        raise bad("has a port outside 1 to 65535")
    host = parts["v6"] or parts["host"]
    if address := parse_address(host):
        return address, port
    if not _NAME.fullmatch(host) or _ENDS_IN_NUMBER.search(host):
        raise bad("is neither a host name nor an IP address in its standard form")
    return host, port
