"""A tab's place, permissions, touch screen and connection, and changes to them."""

import asyncio
from collections.abc import Awaitable, Iterator, Sequence

import msgspec

from ..._wire.arguments.base import NoResult
from ..._wire.arguments.hooks import EmulateArguments, TapArguments
from ..._wire.arguments.opening import OpenOptions
from ..._wire.errors import ConflictError, RefusedError
from ..._wire.page.surroundings import Geolocation
from .. import cdp
from ..chromium.devtools import Target, valid
from ..core.registry import tool
from ..core.tab import Feature, Tab
from ..input.touch import tap
from ..navigation.emulation import Emulation
from ..policy.guard import Guard
from ..policy.shared_workers import SharedWorkers
from ..tasks import run_all
from .credential_headers import CredentialHeaders
from .har.recording import Recording
from .hooks import unless_gone
from .routing import Routing
from .scope import HookScope

_DESCRIPTORS = {
    "midi-sysex": cdp.PermissionDescriptor("midi", sysex=True),
    "clipboard-write": cdp.PermissionDescriptor("clipboard-write", allow_without_sanitization=True),
}


class Overrides(Feature):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.geolocation: Geolocation | None = None
        self.offline = False

    async def configure(self, arguments: OpenOptions) -> None:
        self.geolocation = arguments.geolocation
        self.offline = self.tab.feature(Guard).is_offline = arguments.offline

    def inherit(self, opener: Tab) -> None:
        theirs = opener.feature(Overrides)
        self.geolocation, self.offline = theirs.geolocation, theirs.offline

    def attach(self, target: Target) -> Iterator[Awaitable[object]]:
        options = self.tab.feature(Emulation).options
        if self.offline:
            self.tell_connection(target)
        if self.offline and target.type == "page":
            yield self.tell_shared_workers()
        if self.geolocation and target.has_document:
            self.tell_place(target)
        if options.has_touch and target.has_document:
            target.session.post(
                cdp.Emulation.SetTouchEmulationEnabled(enabled=True, max_touch_points=5)
            )
        if options.permissions and target.type == "page" and self.tab.opener is None:
            yield grant(self.tab, options.permissions, None)

    def close(self) -> None:
        if self.offline and self.tab.targets:
            self.offline = False
            self.tell_shared_workers()

    def tell_shared_workers(self) -> Awaitable[None]:
        return self.tab.identity.pages.service(SharedWorkers).set_offline(self.tab, self.offline)

    def tell_connection(self, target: Target) -> asyncio.Future[None]:
        return target.session.send(cdp.Network.OverrideNetworkState(self.offline, 0, -1, -1))

    def tell_place(self, target: Target) -> asyncio.Future[None]:
        place = msgspec.structs.asdict(self.geolocation) if self.geolocation else {}
        return target.session.send(cdp.Emulation.SetGeolocationOverride(**place))


async def grant(tab: Tab, names: Sequence[str], origin: str | None) -> None:
    identity = tab.identity
    if tab.feature(Guard).untrusted:
        raise RefusedError("an untrusted page is granted no permission")
    if identity.kind == "default":
        raise ConflictError(
            "a permission holds for all pages of an identity, so this page needs one of its own: "
            "open it with permissions= or ephemeral=True, or in a context"
        )
    for name in names:
        permission = _DESCRIPTORS.get(name) or cdp.PermissionDescriptor(name)
        command = cdp.Browser.SetPermission(permission, "granted", origin, identity.context_id)
        await valid(identity.root.send(command), f"the permission {name!r} cannot be granted")


@tool(EmulateArguments, acts=False)
async def web_emulate(tab: Tab, arguments: EmulateArguments) -> NoResult:
    """Change the connection, place, headers or permissions of a tab and its popups."""
    if arguments.clear_permissions and not tab.feature(Guard).untrusted:
        await tab.identity.root.send(
            cdp.Browser.ResetPermissions(browser_context_id=tab.identity.context_id)
        )
        tab.identity.allow_copying()
    if arguments.grant:
        await grant(tab, arguments.grant, arguments.origin)
    replies: list[Awaitable[None]] = []
    for member in tab.feature(HookScope).with_popups():
        ours, targets = member.feature(Overrides), list(member.targets.values())
        documents = [each for each in targets if each.has_document]
        if arguments.offline is not None:
            guard = member.feature(Guard)
            ours.offline = guard.is_offline = arguments.offline
            guard.apply_socket_rules()
            replies += [*map(ours.tell_connection, targets), ours.tell_shared_workers()]
        if place := arguments.geolocation:
            ours.geolocation = place if isinstance(place, Geolocation) else None
            replies += map(ours.tell_place, documents)
        if arguments.headers is not None:
            emulation = member.feature(Emulation)
            emulation.options.headers = arguments.headers
            replies += [emulation.send_headers(each.session) for each in targets]
            member.feature(Recording).hide_headers(arguments.headers)
            await member.feature(CredentialHeaders).replace(arguments.headers, tab.url)
            await member.feature(Routing).pause_for_credentials()
    await run_all(map(unless_gone, replies))
    return NoResult()


@tool(TapArguments)
async def web_tap(tab: Tab, arguments: TapArguments) -> NoResult:
    """Touch a point of the viewport, and let go."""
    await tap(tab, arguments.x, arguments.y)
    return NoResult()
