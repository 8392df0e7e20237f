"""An identity: the cookies, storage and way out that a group of tabs shares.

It starts on first use. Whoever needs it holds it, and an identity that is not `lasting` ends
when the last hold is released.
"""

from __future__ import annotations

import asyncio
from collections.abc import Hashable
from typing import TYPE_CHECKING, Literal

from ..._wire.errors import FailedError, PageClosedError, SketermError
from ..chromium.devtools import Json, Session
from ..egress.egress import Egress
from ..chromium.pages import Pages

if TYPE_CHECKING:
    from ..engine import Engine
    from .tab import Tab

Kind = Literal["default", "named", "ephemeral"]

MAX_ORIGINS = 10_000


def persistence(kind: Kind, profile: str | None = None, store: str | None = None) -> Json:
    return {
        "identity": kind,
        "durable": kind == "named",
        "profile": profile,
        "store": store,
        "flushed": "periodic" if kind == "named" else "never",
        "reason": None if kind == "named" else "it is held in memory only",
    }


class Identity:
    """A browser context in a Chromium that it shares with others."""

    pages: Pages

    def __init__(self, engine: Engine, key: Hashable, kind: Kind, egress: Egress | None) -> None:
        self.engine = engine
        self.key = key
        self.kind = kind
        self.egress = egress
        self.number = 0 if kind == "default" else next(engine.numbers)
        self.route = egress.route if egress else "direct"
        self.persistence = persistence(kind)
        self.lasting = kind == "default"
        self.context_id: str | None = None
        self.tabs: set[Tab] = set()
        # Where local storage may be, since Chromium cannot list that.
        self.origins: set[str] = set()
        self.ending: asyncio.Task[None] | None = None
        self._holds = 0
        self._starting = engine.spawn(self._start_or_end())

    @property
    def root(self) -> Session:
        """The session for commands on the whole browser."""
        return self.pages.root

    @property
    def scope(self) -> Json:
        """What such a command needs in order to mean this identity."""
        return {"browserContextId": self.context_id} if self.context_id else {}

    async def started(self) -> None:
        await asyncio.shield(self._starting)

    def hold(self) -> None:
        self._holds += 1

    def release(self) -> None:
        self._holds -= 1
        if not self._holds and not self.lasting:
            self.end()

    def add(self, tab: Tab) -> None:
        tab.identity = self
        self.tabs.add(tab)
        self.hold()

    def visited(self, origin: str) -> None:
        if origin.startswith("http") and len(self.origins) <= MAX_ORIGINS:
            self.origins.add(origin)

    def lost(self, error: SketermError) -> None:
        """Close its tabs with `error`, and end."""
        for tab in list(self.tabs):
            tab.close(error)
        self.end()

    def end(self) -> asyncio.Task[None]:
        if self.ending is None:
            self.ending = self.engine.spawn(self._end())
            self.lost(PageClosedError("the page's context was closed"))
        return self.ending

    async def start(self) -> None:
        self.pages = await self.engine.shared_chromium(self.egress)
        params = {}
        if self.egress:
            params = {
                "proxyServer": self.egress.proxy_server,
                "proxyBypassList": self.egress.bypass,
            }
        created = await self.root.send("Target.createBrowserContext", params)
        self.context_id = created["browserContextId"]

    async def stop(self) -> None:
        if self.context_id:
            self.root.post("Target.disposeBrowserContext", self.scope)

    async def _start_or_end(self) -> None:
        try:
            if self.egress:
                await self.egress.open()
            await self.start()
        except Exception as error:
            self.lost(error if isinstance(error, SketermError) else FailedError(repr(error)))
            raise
        self.pages.identities[self.context_id] = self
        # A page must not be able to fill the user's own download folder.
        # `eventsEnabled` is one switch for all identities, and others may be downloading.
        refusal = {"behavior": "deny", "eventsEnabled": True, **self.scope}
        self.root.post("Browser.setDownloadBehavior", refusal)

    async def _end(self) -> None:
        try:
            await asyncio.wait([self._starting])
            await self.stop()
        finally:
            if self.egress:
                self.egress.close()
            if hasattr(self, "pages"):
                self.pages.identities.pop(self.context_id, None)
            if self.engine.identities.get(self.key) is self:
                del self.engine.identities[self.key]
