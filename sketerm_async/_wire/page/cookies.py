"""Cookies and local storage, in the JSON form of Playwright's `storage_state`."""

from typing import Any, Literal

import msgspec

from ..public import public


@public
class Cookie(msgspec.Struct, frozen=True, kw_only=True, rename="camel"):
    """One cookie.

    A `domain` with a leading dot covers subdomains. `expires` is seconds since the epoch, or -1
    for a session cookie. `partition_key` is the top-level site of a partitioned cookie.
    """

    name: str
    value: str
    domain: str
    path: str = "/"
    expires: float = -1
    http_only: bool = False
    secure: bool = False
    same_site: Literal["Strict", "Lax", "None"] = "Lax"
    partition_key: str | msgspec.UnsetType = msgspec.UNSET
    cross_site_ancestor: bool | msgspec.UnsetType = msgspec.field(
        default=msgspec.UNSET, name="_crHasCrossSiteAncestor"
    )

    def __repr__(self) -> str:
        return f"<Cookie {self.name!r} for {self.domain}{self.path}>"


class StorageItem(msgspec.Struct, frozen=True):
    name: str
    value: str


class OriginStorage(msgspec.Struct, frozen=True, rename="camel"):
    origin: str
    local_storage: list[StorageItem] = []
    databases: list[dict[str, Any]] | msgspec.UnsetType = msgspec.field(
        default=msgspec.UNSET, name="indexedDB"
    )


class StorageState(msgspec.Struct, frozen=True):
    cookies: list[Cookie] = []
    origins: list[OriginStorage] = []
