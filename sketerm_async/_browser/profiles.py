"""The stored profiles of a browser."""

import builtins

import msgspec

from .._wire.arguments.identity import (
    ProfileResetArguments,
    ProfilesArguments,
    ProfileSaveArguments,
)
from .._wire.arguments.network import PolicyArguments, PolicySetArguments
from .._wire.errors import NotFoundError, UnavailableError
from .._wire.network.policy import NetworkPolicy
from .._wire.page.profile_names import check_profile_name
from .._wire.public import public
from .base.core import BrowserCore, read
from .network.page_policy import policy_argument, read_policy


@public
class ProfileInfo(msgspec.Struct, frozen=True):
    """A stored profile. `pages` counts this browser's open pages in it."""

    name: str
    pages: int
    last_used: float
    """Seconds since the epoch."""


@public
class Profiles:
    """`browser.profiles`. A profile is made by opening a page with `profile=`."""

    def __init__(self, browser: BrowserCore) -> None:
        self._browser = browser

    async def list(self) -> builtins.list[ProfileInfo]:
        """Every stored profile."""
        answer = await self._browser.call(arguments := ProfilesArguments())
        if answer.facts.get("contexts_supported") is False:
            why = answer.facts.get("unavailable_reason")
            raise UnavailableError(f"profiles cannot be used: {why}")
        rows = read(arguments, answer).profiles
        return [ProfileInfo(row.name, row.views, row.last_used_ms / 1000) for row in rows]

    async def save(self, name: str | None = None) -> builtins.list[str]:
        """Write the open profiles' cookies and local storage to disk now; return their names.

        Closing a profile's last page saves it too. Raises `NotFoundError` if `name` is unknown.
        """
        if name is not None:
            check_profile_name(name)
        return list((await self._browser.run(ProfileSaveArguments(profile=name))).profiles)

    async def set_policy(self, name: str, policy: NetworkPolicy) -> None:
        """Give the profile's future pages a policy, unless they are opened with their own.

        It lasts until the browser closes. Its `allow_hosts` is not filled from a page's URL.
        """
        check_profile_name(name)
        arguments = PolicySetArguments(
            profile=name, policy=policy_argument(self._browser.backend, policy)
        )
        await self._browser.call(arguments)

    async def policy(self, name: str) -> NetworkPolicy | None:
        """The policy that `set_policy` gave the profile, if any."""
        check_profile_name(name)
        try:
            return read_policy((await self._browser.run(PolicyArguments(profile=name))).policy)
        except NotFoundError:
            return None

    async def reset(self, name: str) -> None:
        """Delete a profile. Raises `ConflictError` while a page or another process uses it."""
        check_profile_name(name)
        await self._browser.call(ProfileResetArguments(profile=name))
