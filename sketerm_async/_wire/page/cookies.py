"""Cookies and storage, in the JSON form of Playwright's `storage_state`."""

from typing import Any, Literal

import msgspec

from ..public import public
from ..urls import split_url
from .passkeys import Passkey


@public
class Cookie(msgspec.Struct, frozen=True, kw_only=True, rename="camel"):
    """An HTTP cookie, as `cookies()` returns it and `add_cookies()` takes it."""

    name: str
    value: str
    domain: str
    """The cookie's host. With a leading dot it includes subdomains."""
    path: str = "/"
    expires: float = -1
    """Seconds since the epoch, or -1 for a session cookie."""
    http_only: bool = False
    secure: bool = False
    same_site: Literal["Strict", "Lax", "None"] = "Lax"
    partition_key: str | msgspec.UnsetType = msgspec.UNSET
    """The top-level site of a partitioned cookie."""
    cross_site_ancestor: bool | msgspec.UnsetType = msgspec.field(
        default=msgspec.UNSET, name="_crHasCrossSiteAncestor"
    )
    """Whether a partitioned cookie was set in a frame with a cross-site ancestor."""

    def is_for(self, url: str) -> bool:
        """Return whether the cookie's domain, path and `secure` flag match `url`."""
        parts = split_url(url)
        host, path, domain = parts.host, parts.path or "/", self.domain.lower()
        has_host = f".{host}".endswith(domain) if domain.startswith(".") else host == domain
        has_path = path == self.path or path.startswith(self.path.removesuffix("/") + "/")
        is_local = f".{host}".endswith(".localhost") or host in ("127.0.0.1", "[::1]", "::1")
        is_secure = parts.scheme in ("https", "wss") or is_local
        return has_host and has_path and (is_secure or not self.secure)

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
    session_storage: list[StorageItem] | msgspec.UnsetType = msgspec.UNSET


class StorageState(msgspec.Struct, frozen=True):
    cookies: list[Cookie] = []
    origins: list[OriginStorage] = []
    passkeys: list[Passkey] | msgspec.UnsetType = msgspec.field(
        default=msgspec.UNSET, name="credentials"
    )
