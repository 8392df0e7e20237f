"""Whose cookies and local storage a page uses, and reading and writing them."""

from __future__ import annotations

import abc
import os
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from ..._wire.arguments.identity import StorageArguments
from ..._wire.capabilities import Extension
from ..._wire.codec import encode, parse
from ..._wire.errors import ProtocolMismatchError
from ..._wire.page.cookies import Cookie, StorageState
from .page_base import PageBase
from .page_options import PageOptions
from .saving import save
from .storage_state import load_state


class CookieJar(abc.ABC):
    """Cookies and storage."""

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
            await save(path, msgspec.json.format(encode(state)))
        return state


class StorageMethods(PageBase, CookieJar):
    """The profile."""

    _profile: str | None = None

    @property
    def profile(self) -> str | None:
        """The name of the page's stored profile, if it has one."""
        return self._profile

    async def _storage(self, arguments: StorageArguments) -> dict[str, Any]:
        self._require(Extension.STORAGE, "access to cookies")
        return (await self._call(arguments)).facts

    async def _opened(self, options: PageOptions, facts: dict[str, Any]) -> None:
        await super()._opened(options, facts)
        if options.get("ephemeral") and facts.get("profile_kind") != "ephemeral":
            raise ProtocolMismatchError("the server did not confirm an ephemeral identity")

    def _adopt(self, facts: Mapping[str, Any]) -> None:
        super()._adopt(facts)
        if "profile_kind" in facts:
            self._profile = facts.get("profile") or None
