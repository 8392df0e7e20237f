"""An identity: the cookies, storage and way out that a group of tabs shares.

It starts on first use. Whoever needs it holds it, and an identity that is not `lasting` ends
when the last hold is released.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING

from ..._wire.arguments.facts import IdentityKind, Persistence
from ..._wire.arguments.opening import OpenOptions
from ..._wire.errors import FailedError, PageClosedError, SketermError
from ..._wire.secrets.headers import sort_headers
from .. import cdp
from ..chromium.devtools import Session, accepted
from ..chromium.pages import Pages
from ..engine import Engine
from ..tasks import Shared, TaskGroup, run_all

if TYPE_CHECKING:
    from ..egress.egress import Egress

MAX_ORIGINS = 10_000
_SAVE_TIMEOUT = 7.0


def persistence(
    kind: IdentityKind, profile: str | None = None, store: str | None = None
) -> Persistence:
    return Persistence(
        identity=kind,
        durable=kind == "named",
        profile=profile,
        store=store,
        flushed="periodic" if kind == "named" else "never",
        reason=None if kind == "named" else "it is held in memory only",
    )


class Identity:
    """A browser context in a Chromium that it shares with others."""

    pages: Pages
    # Whether it belongs to the owner of a browser that we attached to.
    is_external = False

    def __init__(
        self, engine: Engine, key: Hashable, kind: IdentityKind, egress: Egress | None
    ) -> None:
        self.engine = engine
        self.key = key
        self.kind = kind
        self.egress = egress
        self.number = 0 if kind == "default" else next(engine.numbers)
        self.persistence = persistence(kind)
        self.lasting = kind == "default"
        self.context_id: str | None = None
        self.is_running = False
        self.on_lost: set[Callable[[SketermError], None]] = set()
        # Where local storage may be, since Chromium cannot list that.
        self.origins: set[str] = set()
        self.tasks = TaskGroup(engine.tasks)
        self.ending: Shared[None] | None = None
        self._holds = 0
        self._starting = self.tasks.share(self._start_or_end())

    @property
    def root(self) -> Session:
        """The session for commands on the whole browser."""
        return self.pages.root

    async def started(self) -> None:
        await self._starting

    def hold(self) -> None:
        self._holds += 1

    def release(self) -> None:
        self._holds -= 1
        if not self._holds and not self.lasting:
            self.end()

    def visited(self, origin: str) -> None:
        if origin.startswith("http") and len(self.origins) <= MAX_ORIGINS:
            self.origins.add(origin)

    def allow_copying(self) -> None:
        """Chrome lets a page write to the clipboard, and the headless shell would not."""
        writing = cdp.PermissionDescriptor("clipboard-write")
        self.root.post(cdp.Browser.SetPermission(writing, "granted", None, self.context_id))

    def lost(self, error: SketermError) -> None:
        """Close its tabs with `error`, and end."""
        for callback in list(self.on_lost):
            callback(error)
        self.end()

    def end(self) -> Shared[None]:
        if self.ending is None:
            self.ending = self.engine.tasks.share(self._end())
            self.lost(_closed())
        return self.ending

    async def start(self) -> None:
        prefix, flags = (self.egress.prefix, self.egress.flags) if self.egress else ((), ())
        self.pages = await self.engine.shared_chromium(prefix, flags)
        # A browser that we attached to ends it by itself if we are cut off.
        command = cdp.Target.CreateBrowserContext(
            dispose_on_detach=self.engine.settings.is_attached
        )
        if self.egress:
            command.proxy_server = self.egress.proxy_server
            command.proxy_bypass_list = self.egress.bypass
        created = await self.root.send(command)
        self.context_id = created.browser_context_id

    async def stop(self) -> None:
        if self.context_id:
            self.root.post(cdp.Target.DisposeBrowserContext(browser_context_id=self.context_id))

    async def _start_or_end(self) -> None:
        try:
            if self.egress:
                await self.egress.open()
            await self.start()
            self.is_running = True
            if self.is_external:
                return
            # A page must not be able to fill the user's own download folder.
            # `eventsEnabled` is one switch for all identities, and others may be downloading.
            await accepted(
                self.root.send(
                    cdp.Browser.SetDownloadBehavior(
                        behavior="deny", events_enabled=True, browser_context_id=self.context_id
                    )
                )
            )
            self.allow_copying()
        except Exception as error:
            self.lost(error if isinstance(error, SketermError) else FailedError(repr(error)))
            raise

    async def _end(self) -> None:
        try:
            await self._starting.ended()
            await self.stop()
        finally:
            self.tasks.cancel(_closed())
            if self.egress:
                self.egress.close()
            self.is_running = False
            if identities_of(self.engine).get(self.key) is self:
                del identities_of(self.engine)[self.key]
            await self.tasks.wait()


def _closed() -> PageClosedError:
    return PageClosedError("the page's context was closed")


def default_key(arguments: OpenOptions, egress_key: Hashable) -> Hashable:
    """The key of the identity of a page that asks for none.

    A `Cookie` header becomes cookies, which pages with another such header or none must not get.
    """
    cookie = sort_headers(arguments.headers).cookie
    return "default", egress_key, cookie and (cookie, arguments.header_hosts)


def _identities(engine: Engine) -> dict[Hashable, Identity]:
    known: dict[Hashable, Identity] = {}

    async def save_profiles() -> None:
        saving = [each.end() for each in list(known.values()) if each.kind == "named"]
        await run_all(each.ended(_SAVE_TIMEOUT) for each in saving)

    engine.before_close.append(save_profiles)
    return known


def identities_of(engine: Engine) -> dict[Hashable, Identity]:
    """The engine's identities, by key."""
    return engine.service(_identities)


def running_in(engine: Engine, pages: Pages) -> dict[str | None, Identity]:
    """Those of one Chromium, by DevTools context id. None stands for a profile's own context."""
    known = identities_of(engine).values()
    return {each.context_id: each for each in known if each.is_running and each.pages is pages}
