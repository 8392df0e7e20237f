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
    """A profile on disk, as `Profiles.list` describes it."""

    name: str
    pages: int
    """How many of this browser's open pages use the profile."""
    last_used: float
    """When it was last used, in seconds since the epoch."""


@public
class Profiles:
    """Manages the profiles on disk, which keep logins across runs. This is `browser.profiles`.

    To create a profile, open a page with `profile="name"`.
    """

    def __init__(self, browser: BrowserCore) -> None:
        self._browser = browser

    async def list(self) -> builtins.list[ProfileInfo]:
        """List the profiles on disk."""
        answer = await self._browser.call(arguments := ProfilesArguments())
        if answer.facts.get("contexts_supported") is False:
            why = answer.facts.get("unavailable_reason")
            raise UnavailableError(f"profiles cannot be used: {why}")
        rows = read(arguments, answer).profiles
        return [ProfileInfo(row.name, row.views, row.last_used_ms / 1000) for row in rows]

    async def save(self, name: str | None = None) -> builtins.list[str]:
        """Write the cookies and local storage of one open profile, or of all, to disk now.

        Returns the names of those saved. Closing a profile's last page saves it too. Raises
        `NotFoundError` if `name` is unknown.
        """
        if name is not None:
            check_profile_name(name)
        return list((await self._browser.run(ProfileSaveArguments(profile=name))).profiles)

    async def set_policy(self, name: str, policy: NetworkPolicy) -> None:
        """Set the default network policy for pages that are later opened with this profile.

        It lasts until the browser closes. An empty `allow_hosts` does not default to the host of a
        page's URL, as it does with `policy=`.
        """
        check_profile_name(name)
        arguments = PolicySetArguments(
            profile=name, policy=policy_argument(self._browser.backend, policy)
        )
        await self._browser.call(arguments)

    async def policy(self, name: str) -> NetworkPolicy | None:
        """Return the network policy that `set_policy` gave the profile, or None."""
        check_profile_name(name)
        try:
            return read_policy((await self._browser.run(PolicyArguments(profile=name))).policy)
        except NotFoundError:
            return None

    async def reset(self, name: str) -> None:
        """Delete a profile. Raises `ConflictError` while a page or another process uses it."""
        check_profile_name(name)
        await self._browser.call(ProfileResetArguments(profile=name))
