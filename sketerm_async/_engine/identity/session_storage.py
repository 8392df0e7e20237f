"""Session storage, which belongs to one tab: reading it, and starting new tabs with a copy."""

import asyncio
import contextlib
from collections.abc import Iterable
from weakref import WeakKeyDictionary

from ..._wire.codec import encode
from ..._wire.errors import SketermError
from ..._wire.page.cookies import StorageItem
from ..._wire.urls import split_url
from .. import cdp
from ..chromium.devtools import Target
from ..core.identity import Identity
from ..core.tab import Feature, Tab
from ..engine import Engine

ByOrigin = dict[str, list[StorageItem]]

_READ = """[origin, Array.from(sessionStorage, (_, i) => sessionStorage.key(i))
  .map((key) => [key.toWellFormed(), sessionStorage.getItem(key).toWellFormed()])]"""
_FILL = """if (origin === %s && !sessionStorage.length) {
  for (const { name, value } of %s) sessionStorage.setItem(name, value);
}"""


def _starting(engine: Engine) -> WeakKeyDictionary[Identity, ByOrigin]:
    return WeakKeyDictionary()


def starting_sessions(identity: Identity) -> ByOrigin:
    """What each new tab of the identity finds on its first visit to an origin."""
    return identity.engine.service(_starting).setdefault(identity, {})


async def read_sessions(tabs: Iterable[Tab]) -> ByOrigin:
    """Of the origins that the tabs show. Where two show the same, the later one counts."""
    found: ByOrigin = {}
    for frame in [frame for tab in tabs for frame in tab.frames.by_id.values()]:
        if frame.url.startswith("http"):
            with contextlib.suppress(SketermError):
                reply = await frame.evaluate(_READ)
                if not reply.exception_details:
                    origin, items = reply.result.value
                    found[origin] = [StorageItem(*item) for item in sorted(items)]
    return found


async def clear_sessions(tab: Tab) -> None:
    """Of the origins that the tab shows."""
    for frame in list(tab.frames.by_id.values()):
        with contextlib.suppress(SketermError):
            await frame.evaluate("sessionStorage.clear()")


class SessionStorage(Feature):
    """A popup gets its opener's from Chromium."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self._unvisited: dict[str, asyncio.Future[cdp.AddedScript]] = {}
        self._is_watching = False

    def attach(self, target: Target) -> None:
        if target.type == "page" and self.tab.opener is None:
            self.fill(self.tab.engine.service(_starting).get(self.tab.identity, {}))

    def fill(self, sessions: ByOrigin) -> None:
        """Each origin's items are there from its next document on."""
        session = self.tab.session
        if sessions and not self._is_watching:
            self._is_watching = True
            session.on(cdp.Page.FrameNavigated, lambda e: self.forget([e.frame.security_origin]))
        for origin, items in sessions.items():
            self.forget([written := split_url(origin).origin])
            source = _FILL % (encode(written).decode(), encode(items).decode())
            command = cdp.Page.AddScriptToEvaluateOnNewDocument(source, "sketerm-session-storage")
            self._unvisited[written] = session.send(command)

    def forget(self, origins: Iterable[str] | None = None) -> None:
        """What a site clears, as when signing out, must stay cleared."""

        async def remove(added: asyncio.Future[cdp.AddedScript]) -> None:
            command = cdp.Page.RemoveScriptToEvaluateOnNewDocument((await added).identifier)
            self.tab.session.post(command)

        for origin in list(self._unvisited) if origins is None else origins:
            if added := self._unvisited.pop(origin, None):
                self.tab.tasks.start(remove(added))
