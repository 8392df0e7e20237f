"""Whose cookies and local storage a page uses, and reading and writing them."""

from __future__ import annotations

import abc
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import anyio.to_thread
import msgspec

from ..._rpc.files import write_private
from ..._wire.arguments.identity import StorageArguments
from ..._wire.capabilities import Extension
from ..._wire.codec import decode, encode, parse
from ..._wire.errors import InvalidArgsError, IOFailedError, ProtocolMismatchError
from ..._wire.page.cookies import Cookie, StorageState
from ..._wire.page.profile_names import check_profile_name
from .browser_base import BrowserBase
from .page_base import PageBase
from .page_options import PageOptions

MAX_STATE_BYTES = 64 * 1024 * 1024
StateSource = Mapping[str, Any] | str | os.PathLike[str]


class CookieJar(abc.ABC):
    @abc.abstractmethod
    async def _storage(self, arguments: StorageArguments) -> dict[str, Any]: ...

    async def cookies(self) -> list[Cookie]:
        """Every cookie of the identity, HttpOnly ones included. Engine only."""
        return parse(await self._storage(StorageArguments(read=("cookies",))), StorageState).cookies

    async def add_cookies(self, cookies: Iterable[Cookie | Mapping[str, Any]]) -> None:
        """Set cookies, given as `Cookie`s or as Playwright's dictionaries. Engine only."""
        await self._storage(
            StorageArguments(add=load_state({"cookies": msgspec.to_builtins(list(cookies))}))
        )

    async def clear_cookies(self) -> None:
        """Remove every cookie of the identity. Engine only."""
        await self._storage(StorageArguments(clear_cookies=True))

    async def storage_state(self, path: str | os.PathLike[str] | None = None) -> dict[str, Any]:
        """Cookies and local storage as Playwright's `storage_state` JSON. Engine only.

        With `path` it is also written there, atomically and for the owner only.
        """
        found = parse(
            await self._storage(StorageArguments(read=("cookies", "origins"))), StorageState
        )
        state: dict[str, Any] = msgspec.to_builtins(found)
        if path is not None:
            await anyio.to_thread.run_sync(
                write_private, Path(path), msgspec.json.format(encode(state))
            )
        return state


class StorageMethods(PageBase, CookieJar):
    _profile: str | None = None

    @property
    def profile(self) -> str | None:
        """The name of the page's stored profile, if it has one."""
        return self._profile

    async def _storage(self, arguments: StorageArguments) -> dict[str, Any]:
        self._require(Extension.STORAGE, "access to cookies")
        return (await self._call(arguments)).facts

    @classmethod
    def _prepare_open(
        cls, browser: BrowserBase, options: PageOptions, wire: dict[str, Any]
    ) -> None:
        super()._prepare_open(browser, options, wire)
        if (name := options.get("profile")) is not None:
            check_profile_name(name)
            wire["profile"] = name
        if (folder := options.get("profile_dir")) is not None:
            browser._require(Extension.PROFILE_OPTIONS, "profile_dir=")
            wire["profile_dir"] = str(Path(folder).absolute())
        if (keep := options.get("keep_session_cookies")) is not None:
            if name is None and folder is None:
                raise InvalidArgsError("keep_session_cookies needs a profile")
            browser._require(Extension.PROFILE_OPTIONS, "keep_session_cookies=")
            wire["keep_session_cookies"] = keep
        if (state := options.get("storage_state")) is not None:
            browser._require(Extension.STORAGE, "storage_state=")
            wire["storage_state"] = load_state(state)
        if options.get("ephemeral"):
            wire["ephemeral"] = True
        chosen = [key for key in ("profile", "profile_dir", "ephemeral", "context") if key in wire]
        if len(chosen) > 1:
            raise InvalidArgsError(f"a page has one identity, not both {' and '.join(chosen[:2])}")

    async def _opened(self, options: PageOptions, facts: dict[str, Any]) -> None:
        await super()._opened(options, facts)
        wanted = options.get("profile")
        if wanted and facts.get("profile") != wanted:
            raise ProtocolMismatchError(f"the server did not confirm the profile {wanted!r}")
        if options.get("ephemeral") and facts.get("profile_kind") != "ephemeral":
            raise ProtocolMismatchError("the server did not confirm an ephemeral identity")

    def _adopt(self, facts: Mapping[str, Any]) -> None:
        super()._adopt(facts)
        if "profile_kind" in facts:
            self._profile = facts.get("profile") or None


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
