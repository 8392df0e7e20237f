"""Reading cookies and local storage as a caller hands them in."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from ..._wire.codec import decode
from ..._wire.errors import InvalidArgsError, IOFailedError
from ..._wire.page.cookies import StorageState

MAX_STATE_BYTES = 64 * 1024 * 1024
StateSource = Mapping[str, Any] | str | os.PathLike[str]


def load_state(source: StateSource) -> StorageState:
    """Read a storage state. Errors name the place of a fault, never a value."""
    where, state = "the storage state", source
    if isinstance(source, str | os.PathLike):
        where = os.fspath(source)
        if where.lstrip().startswith("{"):
            raise InvalidArgsError("give the storage state as a dictionary or a path, not as text")
        try:
            with Path(source).open("rb") as file:
                data = file.read(MAX_STATE_BYTES + 1)
            if len(data) > MAX_STATE_BYTES:
                raise InvalidArgsError(f"{where} is over the limit of {MAX_STATE_BYTES:,} bytes")
            state = decode(data.decode("utf-8-sig"))
        except OSError as error:
            raise IOFailedError(f"cannot read {where}: {error.strerror}") from error
        except (UnicodeDecodeError, msgspec.DecodeError, RecursionError) as error:
            raise InvalidArgsError(f"{where} is not UTF-8 JSON: {error}") from None
    if not isinstance(state, Mapping) or not (state.keys() & {"cookies", "origins"}):
        raise InvalidArgsError(f'{where} must be an object with "cookies" or "origins"')
    try:
        cookies = msgspec.convert(state.get("cookies", []), list[dict[str, Any]])
        normal = {**state, "cookies": list(map(_normal, cookies))}
        return msgspec.convert(normal, StorageState, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidArgsError(f"{where} is not a storage state: {error}") from None


def _normal(cookie: dict[str, Any]) -> dict[str, Any]:
    cookie = {key: value for key, value in cookie.items() if value is not None}
    if isinstance(cookie.get("sameSite"), str):
        cookie["sameSite"] = cookie["sameSite"].capitalize()
    if isinstance(cookie.get("url"), str):
        from urllib.parse import urlsplit

        url = urlsplit(cookie["url"])
        path = url.path.rpartition("/")[0] + "/"
        return {"domain": url.hostname, "path": path, "secure": url.scheme == "https"} | cookie
    return cookie
