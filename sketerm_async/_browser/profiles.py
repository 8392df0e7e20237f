"""The stored profiles of a browser."""

from __future__ import annotations

import builtins
from typing import TYPE_CHECKING

import msgspec

from .._wire.codec import given, parse
from .._wire.errors import UnavailableError
from .._wire.profile_names import check_profile_name

if TYPE_CHECKING:
    from .browser import Browser


class ProfileInfo(msgspec.Struct, frozen=True):
    """A stored profile. `pages` counts this browser's open pages in it."""

    name: str
    pages: int
    last_used: float
    """Seconds since the epoch."""


class _Row(msgspec.Struct):
    name: str
    views: int = 0
    last_used_ms: int = 0


class Profiles:
    """`browser.profiles`. A profile is made by opening a page with `profile=`."""

    def __init__(self, browser: Browser) -> None:
        self._browser = browser

    async def list(self) -> builtins.list[ProfileInfo]:
        """Every stored profile."""
        facts = (await self._browser._call("web_profiles")).facts
        if facts.get("contexts_supported") is False:
            raise UnavailableError(f"profiles cannot be used: {facts.get('unavailable_reason')}")
        rows = parse(facts.get("profiles"), builtins.list[_Row])
        return [ProfileInfo(row.name, row.views, row.last_used_ms / 1000) for row in rows]

    async def save(self, name: str | None = None) -> builtins.list[str]:
        """Write the cookies of the open profiles to disk now, and return their names.

        Closing a profile's last page saves it too. Raises `NotFoundError` if `name` is unknown.
        """
        if name is not None:
            check_profile_name(name)
        facts = (await self._browser._call("web_profile_save", given(profile=name))).facts
        return parse(facts.get("profiles", []), builtins.list[str])

    async def reset(self, name: str) -> None:
        """Delete a profile. Raises `ConflictError` while a page or another process uses it."""
        check_profile_name(name)
        await self._browser._call("web_profile_reset", {"profile": name})
