"""Cookies that are not UTF-8, which DevTools can neither write nor report as they are.

Such a cookie has `bytes`, its name and value in Latin-1. A mocked response can set it.
"""

from collections.abc import Hashable
from weakref import WeakKeyDictionary

from ..bounded import BoundedDict
from ..chromium.devtools import Json
from ..core.identity import Identity
from ..engine import Engine

_MAX_KNOWN = 3300


def _known(engine: Engine) -> WeakKeyDictionary[Identity, dict[Hashable, Json]]:
    return WeakKeyDictionary()


def remember_bytes(identity: Identity, cookie: Json) -> None:
    known = identity.engine.service(_known).setdefault(identity, BoundedDict(_MAX_KNOWN))
    sent: bytes = cookie["bytes"].encode("latin-1", "replace")
    name, _, value = sent.partition(b"=") if cookie["name"] else (b"", b"", sent)
    reported = {"name": _valid_start(name), "value": _valid_start(value), "size": len(name + value)}
    known[_name_of(cookie | reported)] = {key: cookie[key] for key in ("name", "value", "bytes")}


def with_bytes(identity: Identity, cookies: list[Json]) -> list[Json]:
    """Cookies from DevTools, with the bytes of those that we gave it."""
    if known := identity.engine.service(_known).get(identity):
        for cookie in (each for each in cookies if _name_of(each) in known):
            cookie.update(known[_name_of(cookie)])
    return cookies


def response_that_sets(cookie: Json) -> tuple[str, bytes]:
    """A URL, and the `Set-Cookie` header of a response from there."""
    from email.utils import formatdate

    domain, parts = cookie["domain"], [cookie["bytes"], f"Path={cookie['path']}"]
    attributes = {
        f"Domain={domain}": domain.startswith("."),
        f"Expires={formatdate(max(cookie['expires'], 0), usegmt=True)}": not cookie["session"],
        f"SameSite={cookie.get('sameSite')}": "sameSite" in cookie,
        "HttpOnly": cookie["httpOnly"],
        "Secure": cookie["secure"],
        "Partitioned": "partitionKey" in cookie,
    }
    parts += [text for text, is_set in attributes.items() if is_set]
    url = f"{'https' if cookie['secure'] else 'http'}://{domain.lstrip('.')}/"
    return url, f"Set-Cookie: {'; '.join(parts)}".encode("latin-1", "replace")


def _name_of(cookie: Json) -> Hashable:
    return cookie["domain"], cookie["path"], cookie["name"], cookie["value"], cookie["size"]


def _valid_start(data: bytes) -> str:
    """DevTools reports no more of a text than this."""
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        return data[: error.start].decode()
