"""Parsing and joining URLs as a browser does, by the WHATWG standard.

ada loads on first use, since most programs open a page without parsing any URL. For
percent-encoding and query strings use `urllib.parse`.
"""

import functools
from typing import NamedTuple
from urllib.parse import unquote

DEFAULT_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443}

_PARTS = ("href", "protocol", "username", "password", "host", "port", "pathname", "search", "hash")


class Url(NamedTuple):
    """The parts of a URL. All are empty if it is not a valid, absolute one."""

    href: str = ""
    """The whole URL in its normal form, with its login."""
    scheme: str = ""
    username: str = ""
    """Percent-decoded, as is `password`."""
    password: str = ""
    authority: str = ""
    """The host as a URL spells it, with its port unless that is the scheme's own."""
    host: str = ""
    """In lower case, and without the brackets of an IPv6 address."""
    port: int | None = None
    """The scheme's own, if none is written."""
    path: str = ""
    query: str = ""
    fragment: str = ""

    def __repr__(self) -> str:
        return f"<Url of {self.origin or self.scheme or 'nothing'}>"

    @property
    def origin(self) -> str:
        """`scheme://authority`, or "" if there is no host."""
        return f"{self.scheme}://{self.authority}" if self.authority else ""

    @property
    def target(self) -> str:
        """The path with its query, as in a request line."""
        return f"{self.path}?{self.query}" if self.query else self.path


def split_url(url: str) -> Url:
    # One load asks for the same few many times. A `data:` URL is too large to keep.
    return (_parsed if len(url) < 2048 else _parsed.__wrapped__)(url)


@functools.lru_cache(maxsize=1024)
def _parsed(url: str) -> Url:
    from ada_url import parse_url

    try:
        parts = parse_url(url, _PARTS)
    except ValueError:
        return Url()
    scheme, authority, port = parts["protocol"][:-1], parts["host"].lower(), parts["port"]
    return Url(
        parts["href"],
        scheme,
        unquote(parts["username"]),
        unquote(parts["password"]),
        authority,
        authority.removesuffix(f":{port}").strip("[]"),
        int(port) if port else DEFAULT_PORTS.get(scheme),
        parts["pathname"],
        parts["search"][1:],
        parts["hash"][1:],
    )


def normalize_url(url: str) -> str:
    """`url` as a browser spells it, or "" if it is not a valid, absolute one."""
    import ada_url

    try:
        return ada_url.normalize_url(url)
    except ValueError:
        return ""


def join_url(base: str, reference: str) -> str:
    """Where `reference` leads from `base`, or "" if that is no valid URL."""
    import ada_url

    try:
        return ada_url.join_url(base, reference)
    except ValueError:
        return normalize_url(reference)
