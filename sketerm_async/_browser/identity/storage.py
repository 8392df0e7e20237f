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
        """The virtual authenticator, for sites that sign in with WebAuthn."""
        return Passkeys(self._storage)

    async def cookies(self, urls: str | Iterable[str] | None = None) -> list[Cookie]:
        """Every cookie of the identity, HttpOnly ones included. Engine only.

        With `urls`, only those that are for one of them.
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
        """Remove every cookie, or those that match all that is given. Engine only.

        A string must be the whole field, and a compiled pattern is searched for in it.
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
        """Replace the cookies, storage and passkeys with `state`. Engine only.

        `state` is as for the option `storage_state`. Open pages do not load again.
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
        """Cookies and local storage as Playwright's `storage_state` JSON. Engine only.

        Args:
            path: Also write it there, atomically and for the owner only.
            indexed_db: Include the IndexedDB databases, where some sites keep their login.
            session_storage: Include that of this page, or of a context's open pages.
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
