"""Whose cookies and local storage a page uses, and reading and writing them."""

from __future__ import annotations

import abc
import os
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import msgspec

from ..._wire.arguments.identity import StorageArguments, StorageResult
from ..._wire.codec import encode, given
from ..._wire.errors import InvalidArgsError
from ..._wire.page.cookies import Cookie, StorageState
from ..base.faces import PageBase
from ..base.option_checks import check_base_url
from ..base.saving import save
from ..base.storage_state import load_state
from .passkeys import Passkeys
from .web_storage import WebStorage


class CookieJar(abc.ABC):
    """Cookies and storage."""

    @abc.abstractmethod
    async def _storage(self, arguments: StorageArguments) -> StorageResult: ...

    @property
    def passkeys(self) -> Passkeys:
        """The virtual WebAuthn authenticator, for sites that sign in with passkeys."""
        return Passkeys(self._storage)

    async def cookies(self, urls: str | Iterable[str] | None = None) -> list[Cookie]:
        """Return the cookies of all sites, HttpOnly ones included. Engine only.

        With `urls`, return only those whose domain, path and `secure` flag match one of the URLs.
        """
        wanted = None if urls is None else [urls] if isinstance(urls, str) else list(urls)
        for url in wanted or ():
            check_base_url("each of urls", url)
        cookies = (await self._storage(StorageArguments(read=("cookies",)))).cookies or []
        return [each for each in cookies if wanted is None or any(map(each.is_for, wanted))]

    async def add_cookies(self, cookies: Iterable[Cookie | Mapping[str, Any]]) -> None:
        """Set cookies, given as `Cookie`s or as Playwright's dictionaries. Engine only."""
        await self._storage(
            StorageArguments(add=load_state({"cookies": msgspec.to_builtins(list(cookies))}))
        )

    async def clear_cookies(
        self,
        *,
        name: str | re.Pattern[str] | None = None,
        domain: str | re.Pattern[str] | None = None,
        path: str | re.Pattern[str] | None = None,
    ) -> None:
        """Delete all cookies, or only those that match every given filter. Engine only.

        A string must equal the whole field, and a compiled pattern may match any part of it.
        """
        wanted = given(name=name, domain=domain, path=path)
        if not all(isinstance(each, str | re.Pattern) for each in wanted.values()):
            raise InvalidArgsError("name, domain and path are strings or compiled patterns")
        if not wanted:
            await self._storage(StorageArguments(clear_cookies=True))
            return
        expired = [
            msgspec.structs.replace(cookie, expires=1)
            for cookie in await self.cookies()
            if all(_matches(getattr(cookie, field), each) for field, each in wanted.items())
        ]
        await self._storage(StorageArguments(add=StorageState(expired)))

    async def set_storage_state(self, state: Mapping[str, Any] | str | os.PathLike[str]) -> None:
        """Replace all cookies, storage and passkeys with those in `state`. Engine only.

        `state` is a result of `storage_state()`, or the path of a file with one. Open pages are not
        reloaded.
        """
        await self._storage(StorageArguments(clear_all=True, add=load_state(state)))

    async def storage_state(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        indexed_db: bool = False,
        session_storage: bool = False,
        passkeys: bool = False,
    ) -> dict[str, Any]:
        """Return the cookies and local storage in Playwright's `storage_state` format. Engine only.

        Args:
            path: Also save them to this JSON file, atomically and readable only by its owner.
            indexed_db: Include the IndexedDB databases, where some sites keep their login.
            session_storage: Include the session storage of this page, or of a context's open pages.
            passkeys: Include the passkeys, with their private keys.
        """
        parts = {"indexed_db": indexed_db, "session_storage": session_storage, "passkeys": passkeys}
        read = ("cookies", "origins", *(name for name, is_wanted in parts.items() if is_wanted))
        stored = await self._storage(StorageArguments(read=read))
        keys = list(stored.passkeys) if passkeys else msgspec.UNSET
        found = StorageState(stored.cookies or [], stored.origins or [], keys)
        state: dict[str, Any] = msgspec.to_builtins(found)
        if path is not None:
            await save(path, msgspec.json.format(encode(state)))
        return state


def _matches(value: str, wanted: str | re.Pattern[str]) -> bool:
    return value == wanted if isinstance(wanted, str) else wanted.search(value) is not None


class StorageMethods(PageBase, CookieJar):
    """Local and session storage."""

    @cached_property
    def local_storage(self) -> WebStorage:
        """The document's `localStorage`."""
        return WebStorage(self._core.face.evaluate, "localStorage")

    @cached_property
    def session_storage(self) -> WebStorage:
        """The document's `sessionStorage`."""
        return WebStorage(self._core.face.evaluate, "sessionStorage")

    async def _storage(self, arguments: StorageArguments) -> StorageResult:
        return await self._core.run(arguments)
