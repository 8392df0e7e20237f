"""The rules for sending and storing cookies (RFC 6265), on cookies as DevTools writes them.

Every direct load is a top-level GET that the user asked for, so `SameSite` never withholds one.
"""

import functools
import re
import time
from collections.abc import Iterable
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from ada_url import URL

from ..._wire.network.hosts import parse_address
from ..chromium.devtools import Json
from .jars import has_expired

_MAX_BYTES = 4096
_MAX_LIFETIME = 400 * 86400
# Chromium takes a cookie that expired at this time as an order to delete it.
_LONG_AGO = 1


def header_for(cookies: Iterable[Json], url: URL) -> str:
    host, path = url.hostname.strip("[]"), url.pathname
    sent = [
        each
        for each in cookies
        if _is_for_host(each["domain"], host)
        and _is_for_path(each["path"], path)
        and (not each["secure"] or is_trustworthy(url))
        and not has_expired(each)
        and _is_in_partition(each, host)
    ]
    sent.sort(key=lambda each: -len(each["path"]))
    return "; ".join(f"{c['name']}={c['value']}" if c["name"] else c["value"] for c in sent)


def parse(header: str, url: URL) -> Json | None:
    """The cookie that a `Set-Cookie` from `url` sets, or None if a browser would refuse it."""
    pair, *rest = header.split(";")
    name, value = (part.strip() for part in (pair.split("=", 1) if "=" in pair else ("", pair)))
    pairs = (each.partition("=") for each in rest)
    attributes = {key.strip().lower(): text.strip() for key, _, text in pairs}
    domain = _domain(attributes.get("domain", ""), url.hostname.strip("[]"))
    path, secure = attributes.get("path", ""), "secure" in attributes
    path = path if path.startswith("/") else url.pathname.rpartition("/")[0] or "/"
    same_site = attributes.get("samesite", "").capitalize()
    is_for_one_host = name.lower().startswith("__host-")
    needs_secure = is_for_one_host or name.lower().startswith("__secure-") or same_site == "None"
    if (
        domain is None
        or not 0 < len(name) + len(value) <= _MAX_BYTES
        or (needs_secure and not secure)
        or (secure and not is_trustworthy(url))
        or (is_for_one_host and (domain.startswith(".") or path != "/"))
    ):
        return None
    expires = _expiry(attributes)
    return {
        "name": name,
        "value": value,
        "domain": domain,
        "path": path,
        "expires": -1 if expires is None else expires,
        "session": expires is None,
        "httpOnly": "httponly" in attributes,
        "secure": secure,
        **({"sameSite": same_site} if same_site in ("Strict", "Lax", "None") else {}),
    }


def is_trustworthy(url: URL) -> bool:
    if url.protocol == "https:" or f".{url.hostname}".endswith(".localhost"):
        return True
    address = parse_address(url.hostname.strip("[]"))
    return address is not None and address.is_loopback


def _is_for_host(domain: str, host: str) -> bool:
    return f".{host}".endswith(domain) if domain.startswith(".") else host == domain.strip("[]")


def _is_for_path(own: str, path: str) -> bool:
    return path == own or path.startswith(own if own.endswith("/") else f"{own}/")


def _is_in_partition(cookie: Json, host: str) -> bool:
    key = cookie.get("partitionKey")
    return not key or _is_for_host(f".{key['topLevelSite'].partition('://')[2]}", host)


def _domain(written: str, host: str) -> str | None:
    """With a leading dot if subdomains share the cookie. None if `host` may not set it."""
    domain = written.removeprefix(".").lower()
    if not domain:
        return host
    if parse_address(host) or _suffixes().is_public(domain):
        return host if domain == host else None
    return f".{domain}" if _is_for_host(f".{domain}", host) else None


@functools.cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def _expiry(attributes: dict[str, str]) -> float | None:
    now = time.time()
    if re.fullmatch(r"-?\d+", age := attributes.get("max-age", "")):
        expires = now + float(age)
    elif (date := parsedate_tz(attributes.get("expires", ""))) and date[0] < 10_000:
        expires = mktime_tz((*date[:9], date[9] or 0))
    else:
        return None
    return min(expires, now + _MAX_LIFETIME) if expires > now else _LONG_AGO
