"""Addresses as a person or a model types them."""

import ipaddress
import re

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_AUTHORITY = re.compile(r"(?P<host>\[[^\]]*\]|[^:/?#]*)(?::(?P<port>\d+))?")


def has_scheme(text: str) -> bool:
    """False for `localhost:8000`, which only looks as if it had one."""
    return _SCHEME.match(text) is not None


def with_scheme(text: str) -> str:
    """`text`, with the scheme that it most likely lacks.

    A bare public name gets `https://`. What is rarely served with a certificate gets `http://`:
    an IP address, a local or one-word name, a port other than 443.
    """
    if has_scheme(text):
        return text
    text = text.lstrip("/")
    authority = _AUTHORITY.match(text)
    assert authority is not None
    host, port = authority["host"].lower(), authority["port"]
    secure = port == "443" if port else not _is_local(host)
    return f"{'https' if secure else 'http'}://{text}"


def _is_local(host: str) -> bool:
    try:
        ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return "." not in host or host.endswith((".localhost", ".local"))
    return True
