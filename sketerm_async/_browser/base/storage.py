"""Whose cookies and local storage a page uses, and reading and writing them."""

from __future__ import annotations

import abc
import os
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from ..._wire.arguments.identity import StorageArguments, StorageResult
from ..._wire.codec import encode
from ..._wire.page.cookies import Cookie, StorageState
from .faces import PageBase
from .saving import save
from .storage_state import load_state


class CookieJar(abc.ABC):
    """Cookies and storage."""

    @abc.abstractmethod
    async def _storage(self, arguments: StorageArguments) -> StorageResult: ...

    async def cookies(self) -> list[Cookie]:
        """Every cookie of the identity, HttpOnly ones included. Engine only."""
        return (await self._storage(StorageArguments(read=("cookies",)))).cookies or []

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
        stored = await self._storage(StorageArguments(read=("cookies", "origins")))
        found = StorageState(stored.cookies or [], stored.origins or [])
        state: dict[str, Any] = msgspec.to_builtins(found)
        if path is not None:
            await save(path, msgspec.json.format(encode(state)))
        return state


class StorageMethods(PageBase, CookieJar):
    async def _storage(self, arguments: StorageArguments) -> StorageResult:
        return await self._core.run(arguments)
