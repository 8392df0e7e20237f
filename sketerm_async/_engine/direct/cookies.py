"""Chromium's rules for sending and storing cookies, on cookies as DevTools writes them.

Every direct load is a top-level GET that the user asked for, so `SameSite` never withholds one.
Headers are their bytes as Latin-1.
"""

import calendar
import datetime
import functools
import re
import time
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from ..._wire.network.hosts import parse_address
from ..._wire.urls import Url
from ..chromium.devtools import Json
from .jars import has_expired

_MAX_BYTES = 4096
_MAX_ATTRIBUTE_BYTES = 1024
_MAX_LIFETIME = 400 * 86400
# Chromium takes a cookie that expired at this time as an order to delete it.
_LONG_AGO = 1
_SPACE = " \t"
_CONTROL = re.compile(r"[\0-\x1f\x7f]")
_DATE_TOKEN = re.compile(r"""[^\t !"#$%&'()*+,./;<=>?@[\\\]^_`{|}~-]+""")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_IN_PATHS = "".join(map(chr, range(0x20, 0x7F)))
_PREFIXES = ("__secure-", "__host-", "__http-")


def header_for(cookies: Iterable[Json], url: Url) -> str:
    sent = [
        each
        for each in cookies
        if _is_for_host(each["domain"], url.host)
        and _is_for_path(each["path"], url.path)
        and (not each["secure"] or is_trustworthy(url))
        and not has_expired(each)
        and _is_in_partition(each, url.host)
    ]
    sent.sort(key=lambda each: -len(each["path"]))
    return "; ".join(map(_pair, sent))


def _pair(cookie: Json) -> str:
    text = f"{cookie['name']}={cookie['value']}" if cookie["name"] else cookie["value"]
    return str(cookie.get("bytes") or text.encode(errors="replace").decode("latin-1"))


def parse(header: str, url: Url, server_date: str = "") -> Json | None:
    """The cookie that a `Set-Cookie` from `url` sets, or None if a browser would refuse it."""
    pair, *rest = header.split(";")
    name, value = (
        each.strip(_SPACE) for each in (pair.split("=", 1) if "=" in pair else ("", pair))
    )
    attributes = {
        key.strip(_SPACE).lower(): text.strip(_SPACE)
        for key, _, text in (each.partition("=") for each in rest)
        if len(text.strip(_SPACE)) <= _MAX_ATTRIBUTE_BYTES
    }
    domain = _domain(attributes.get("domain", ""), url.host)
    path = attributes.get("path", "")
    path = path if path.startswith("/") else url.path.rpartition("/")[0] or "/"
    same_site = attributes.get("samesite", "").capitalize()
    if (
        domain is None
        or not 0 < len(name) + len(value) <= _MAX_BYTES
        or _CONTROL.search(name + value + "".join(attributes.values()))
        or (not name and ("=" in value or value.lower().startswith(_PREFIXES)))
        or not _keeps_its_promises(name.lower(), attributes, url)
    ):
        return None
    expires = _expiry(attributes, server_date)
    cookie: Json = {
        "name": _as_text(name),
        "value": _as_text(value),
        "domain": domain,
        "path": quote(path, _IN_PATHS, "latin-1"),
        "expires": -1 if expires is None else expires,
        "session": expires is None,
        "httpOnly": "httponly" in attributes,
        "secure": "secure" in attributes,
    }
    if same_site in ("Strict", "Lax", "None"):
        cookie["sameSite"] = same_site
    if "partitioned" in attributes:
        site = f"{url.scheme}://{_site(url.host)}"
        cookie["partitionKey"] = {"topLevelSite": site, "hasCrossSiteAncestor": False}
    if _pair(cookie) != (sent := f"{name}={value}" if name else value):
        # DevTools has no way to write what is not UTF-8.
        cookie["bytes"] = sent
    return cookie


def would_shadow(cookie: Json, others: Iterable[Json]) -> bool:
    """Whether it would stand in for a secure cookie, which plain HTTP may not cause."""
    own = cookie["domain"].lstrip(".")
    return any(
        each["secure"]
        and each["name"] == cookie["name"]
        and _is_for_path(each["path"], cookie["path"])
        and (_is_for_host(f".{theirs}", own) or _is_for_host(f".{own}", theirs))
        for each in others
        for theirs in [each["domain"].lstrip(".")]
    )


def is_trustworthy(url: Url) -> bool:
    if url.scheme == "https" or f".{url.host}".endswith(".localhost"):
        return True
    address = parse_address(url.host)
    return address is not None and address.is_loopback


def is_same_site(url: Url, other: Url) -> bool:
    return url.host == other.host or _site(url.host) == _site(other.host)


def _keeps_its_promises(name: str, attributes: dict[str, str], url: Url) -> bool:
    """Whether the cookie has the attributes that its name and its other attributes call for."""
    if "secure" not in attributes:
        is_cross_site = attributes.get("samesite", "").lower() == "none"
        return not (name.startswith(_PREFIXES) or is_cross_site or "partitioned" in attributes)
    if name.startswith(("__http-", "__host-http-")) and "httponly" not in attributes:
        return False
    domain = attributes.get("domain", "")
    has_domain = domain and not (domain == url.host and parse_address(domain))
    if name.startswith("__host-") and (has_domain or attributes.get("path") != "/"):
        return False
    return is_trustworthy(url)


def _as_text(text: str) -> str:
    return text if text.isascii() else text.encode("latin-1").decode(errors="replace")


def _is_for_host(domain: str, host: str) -> bool:
    return f".{host}".endswith(domain) if domain.startswith(".") else host == domain.strip("[]")


def _is_for_path(own: str, path: str) -> bool:
    return path == own or path.startswith(own if own.endswith("/") else f"{own}/")


def _is_in_partition(cookie: Json, host: str) -> bool:
    key = cookie.get("partitionKey")
    return not key or _is_for_host(f".{key['topLevelSite'].partition('://')[2]}", host)


def _domain(written: str, host: str) -> str | None:
    """With a leading dot if subdomains share the cookie. None if `host` may not set it."""
    if not written:
        return host
    domain = written.removeprefix(".").lower()
    if parse_address(host) or _suffixes().is_public(domain):
        return host if domain == host else None
    return f".{domain}" if domain and _is_for_host(f".{domain}", host) else None


def _site(host: str) -> str:
    return host if parse_address(host) else _suffixes().privatesuffix(host) or host


@functools.cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def _expiry(attributes: dict[str, str], server_date: str) -> float | None:
    now = time.time()
    if re.fullmatch(r"[-+]?[0-9]+", age := attributes.get("max-age", "")):
        expires = now + float(age)
    elif (date := parse_date(attributes.get("expires", ""))) is not None:
        # The date is by the server's clock, which may be wrong.
        expires = date + now - (parse_date(server_date) or now)
    else:
        return None
    return min(expires, now + _MAX_LIFETIME) if expires > now else _LONG_AGO


def parse_date(text: str) -> float | None:
    """By RFC 6265: the parts are taken in any order, and any time zone is ignored."""
    day = month = year = clock = None
    for token in _DATE_TOKEN.findall(text):
        if token[0] not in "0123456789":
            if month is None and token[:3].lower() in _MONTHS:
                month = _MONTHS.index(token[:3].lower()) + 1
        elif ":" in token:
            clock = clock or re.match(r"([0-9]{1,2}):([0-9]{1,2}):([0-9]{1,2})", token)
        elif day is None and len(token) <= 2:
            day = int(re.split(r"[^0-9]", token)[0])
        elif year is None and len(token) <= 5:
            year = int(re.split(r"[^0-9]", token)[0])
    if day is None or month is None or year is None or clock is None:
        return None
    year += 2000 if year < 70 else 1900 if year < 100 else 0
    try:
        hour, minute, second = map(int, clock.groups())
        date = datetime.datetime(min(max(year, 1600), 9996), month, day, hour, minute, second)
    except ValueError:
        return None
    return calendar.timegm(date.timetuple())
