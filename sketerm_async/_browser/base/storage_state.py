"""Reading cookies and local storage as a caller hands them in."""

import functools
import logging
import os
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from ..._wire.codec import decode
from ..._wire.errors import InvalidArgsError, IOFailedError
from ..._wire.page.cookies import StorageState
from ..._wire.urls import split_url

MAX_STATE_BYTES = 64 * 1024 * 1024
StateSource = Mapping[str, Any] | str | os.PathLike[str]


def load_state(source: StateSource) -> StorageState:
    """Read a storage state. Errors name the place of a fault, never a value."""
    where = "the storage state"
    state: object = source
    if isinstance(source, str | os.PathLike):
        import json

        where = os.fspath(source)
        if where.lstrip().startswith("{"):
            raise InvalidArgsError("give the storage state as a dictionary or a path, not as text")
        try:
            with Path(source).expanduser().open("rb") as file:
                data = file.read(MAX_STATE_BYTES + 1)
            if len(data) > MAX_STATE_BYTES:
                raise InvalidArgsError(f"{where} is over the limit of {MAX_STATE_BYTES:,} bytes")
            text = data.decode(json.detect_encoding(data))
            is_json = text.lstrip().startswith(("{", "["))
            state = decode(text) if is_json else _netscape_cookies(text, where)
        except OSError as error:
            raise IOFailedError(f"cannot read {where}: {error.strerror}") from error
        except (UnicodeDecodeError, msgspec.DecodeError, RecursionError) as error:
            raise InvalidArgsError(f"{where} is not UTF-8 JSON: {error}") from None
    if isinstance(state, list) and state:
        state = {"cookies": state}
    if not isinstance(state, Mapping) or not (state.keys() & {"cookies", "origins", "credentials"}):
        raise InvalidArgsError(
            f'{where} must be an object with "cookies" or "origins", or list at least one cookie'
        )
    try:
        cookies = msgspec.convert(state.get("cookies", []), list[dict[str, Any]])
        normal = {**state, "cookies": list(map(_normal, cookies))}
        loaded = msgspec.convert(normal, StorageState, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidArgsError(f"{where} is not a storage state: {error}") from None
    if loaded.cookies and all(0 <= each.expires < time.time() for each in loaded.cookies):
        _warn_of_expiry(where)
    return loaded


# A pool reads the file for each of its tabs.
@functools.lru_cache(maxsize=64)
def _warn_of_expiry(where: str) -> None:
    logging.getLogger("sketerm_async").warning("every cookie in %s has expired", where)


def _netscape_cookies(text: str, where: str) -> list[dict[str, Any]]:
    """A `cookies.txt`, as curl, wget and browser extensions write it."""
    cookies = []
    for number, line in enumerate(text.splitlines(), 1):
        bare = line.lstrip().removeprefix("#HttpOnly_")
        if not bare.strip() or bare.startswith("#"):
            continue
        parts = bare.split("\t", 6) if "\t" in bare else bare.split(None, 6)
        parts = [part.strip() for part in parts]
        if not (
            len(parts) >= 6
            and {parts[1].upper(), parts[3].upper()} <= {"TRUE", "FALSE"}
            and re.fullmatch(r"-?[0-9.]*", parts[4])
        ):
            raise InvalidArgsError(f"{where} is not UTF-8 JSON, nor a cookies.txt at line {number}")
        domain, has_subdomains, path, secure, expires, name, value = [*parts, ""][:7]
        cookies.append(
            {"name": name, "value": value, "domain": domain, "path": path}
            | {"hostOnly": has_subdomains.upper() != "TRUE", "secure": secure.upper() == "TRUE"}
            | {"expires": expires if expires.strip("0.") else -1, "httpOnly": bare != line.lstrip()}
        )
    if not cookies:
        raise InvalidArgsError(f"{where} is not UTF-8 JSON, and holds no cookie")
    return cookies


def _normal(cookie: dict[str, Any]) -> dict[str, Any]:
    """In Playwright's form, from that of DevTools, WebDriver or a browser extension too."""
    cookie = {key: value for key, value in cookie.items() if value is not None}
    for name in ("expirationDate", "expiry"):
        if name in cookie and not cookie.get("session"):
            cookie.setdefault("expires", cookie[name])
    if isinstance(same_site := cookie.get("sameSite"), str):
        cookie["sameSite"] = same_site.lower().replace("no_restriction", "none").capitalize()
        if cookie["sameSite"] in ("Unspecified", ""):
            del cookie["sameSite"]
    if "hostOnly" in cookie and isinstance(domain := cookie.get("domain"), str):
        is_address = re.fullmatch(r"[\d.]+|.*:.*|\.?localhost", domain)
        cookie["domain"] = "." * (not (cookie["hostOnly"] or is_address)) + domain.lstrip(".")
    if isinstance(cookie.get("url"), str):
        url = split_url(cookie["url"])
        path = url.path.rpartition("/")[0] + "/"
        return {"domain": url.host or None, "path": path, "secure": url.scheme == "https"} | cookie
    return cookie
