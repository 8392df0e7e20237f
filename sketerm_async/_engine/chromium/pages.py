"""Which tab each page of one Chromium belongs to: those we create, popups, a person's own.

Chromium reports every new page paused, before it answers the command that created it. So a page
with no opener waits until no creation is in flight; unclaimed by then, it is somebody else's.
"""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from ..._wire.errors import BrowserExitedError, PageClosedError, SketermError
from ..core import realms
from ..core.catching_up import catch_up
from .process import Chromium
from .devtools import Json, Session
from ..core.tab import AUTO_ATTACH, Tab

if TYPE_CHECKING:
    from ..engine import Engine
    from ..core.identity import Identity

MAX_UNSEEN_POPUPS = 32
_CLOSE_AGAIN_AFTER = 1.0
_CLOSE_TRIES = 10
# Parts of the full browser that it reports as pages.
_NOT_PAGES = ("devtools://", "chrome-extension://")


class Pages:
    def __init__(self, engine: Engine, chromium: Chromium) -> None:
        self.engine = engine
        self.chromium = chromium
        self.root = chromium.root
        # By DevTools context id; None stands for a profile's default context.
        self.identities: dict[str | None, Identity] = {}
        self._tabs: dict[str, Tab] = {}
        self._unclaimed: dict[str, tuple[Session, Json]] = {}
        self._closing: dict[str, asyncio.Event] = {}
        self._creating = 0
        self._last_opener: Tab | None = None
        self.root.on("Target.attachedToTarget", self._attached)
        self.root.on("Target.detachedFromTarget", self._detached)
        self.root.post("Target.setAutoAttach", {**AUTO_ATTACH, "filter": [{"type": "page"}]})
        chromium.on_exit.append(self._exited)

    async def create(self, identity: Identity) -> tuple[Session, Json]:
        """A new, paused page and its target info. If this is cancelled, the page is closed."""
        creation = self.engine.spawn(self._create(identity))
        try:
            return await asyncio.shield(creation)
        except asyncio.CancelledError:
            self.engine.spawn(self._discard(creation))
            raise

    def bind(self, tab: Tab, session: Session, info: Json) -> None:
        self._tabs[info["targetId"]] = tab

        def may_open(event: Json) -> None:
            if event.get("disposition") != "currentTab":
                self._last_opener = tab

        # A link opened with a modifier key gives a page that does not name its opener.
        session.on("Page.frameRequestedNavigation", may_open)
        tab.attach(session, info)

    async def close(self, target_id: str, session: Session) -> None:
        """Close a page and wait until it is gone."""
        if self._last_opener is self._tabs.pop(target_id, None):
            self._last_opener = None
        if session.ended:
            return
        gone = self._closing[target_id] = asyncio.Event()
        try:
            # A close that crosses a commit is lost, so it is repeated.
            for _ in range(_CLOSE_TRIES):
                self.root.post("Target.closeTarget", {"targetId": target_id})
                try:
                    async with asyncio.timeout(_CLOSE_AGAIN_AFTER):
                        await gone.wait()
                except TimeoutError:
                    continue
                return
        finally:
            del self._closing[target_id]

    async def _create(self, identity: Identity) -> tuple[Session, Json]:
        params: Json = {"url": "about:blank"}
        if identity.context_id:
            params["browserContextId"] = identity.context_id
        if self.engine.settings.headless and not self.chromium.is_shell:
            # A tab behind another is not painted.
            params["newWindow"] = True
        self._creating += 1
        try:
            created = await self.root.send("Target.createTarget", params)
            if page := self._unclaimed.pop(created["targetId"], None):
                return page
            raise PageClosedError("the page closed as it opened")
        finally:
            self._creating -= 1
            self._adopt_unclaimed()

    async def _discard(self, creation: asyncio.Task[tuple[Session, Json]]) -> None:
        session, info = await creation
        session.post("Runtime.runIfWaitingForDebugger")
        await self.close(info["targetId"], session)

    def _attached(self, event: Json) -> None:
        info = event["targetInfo"]
        if info["type"] != "page":
            return
        session = self.chromium.devtools.session(event["sessionId"])
        if info["url"].startswith(_NOT_PAGES):
            session.post("Runtime.runIfWaitingForDebugger")
        elif "openerId" in info:
            self._adopt(session, info, self._tabs.get(info["openerId"]))
        else:
            self._unclaimed[info["targetId"]] = session, info
            self._adopt_unclaimed()

    def _adopt_unclaimed(self) -> None:
        while self._unclaimed and not self._creating:
            session, info = self._unclaimed.pop(next(iter(self._unclaimed)))
            opener, self._last_opener = self._last_opener, None
            self._adopt(session, info, opener)

    def _adopt(self, session: Session, info: Json, opener: Tab | None) -> None:
        identity = self.identities.get(info.get("browserContextId")) or self.identities.get(None)
        if opener and opener.identity is not identity:
            opener = None
        # With no window there is no person, so a page with no opener has escaped a closed one
        # and its policy.
        orphan = opener is None and (self.engine.settings.headless or "openerId" in info)
        unseen = sum(not tab.known for tab in identity.tabs) if identity else 0
        if identity is None or orphan or unseen >= MAX_UNSEEN_POPUPS:
            self._turn_away(session, info)
            return
        tab = self.engine.new_tab()
        tab.opener, tab.known = opener, opener is None
        identity.add(tab)
        try:
            for feature in tab.features if opener else ():
                feature.inherit(opener or tab)
        except SketermError as error:
            tab.close(error)
            self._turn_away(session, info)
            return
        self.bind(tab, session, info)
        if not self.engine.settings.headless:
            tab.spawn(catch_up(tab))
        self.engine.publish(tab)

    def _turn_away(self, session: Session, info: Json) -> None:
        """Close a paused popup. It must run first, or its opener would stay paused with it."""
        realms.cut_off(session)
        session.post("Runtime.runIfWaitingForDebugger")
        self.engine.spawn(self.close(info["targetId"], session))

    def _detached(self, event: Json) -> None:
        target_id = event["targetId"]
        error = PageClosedError("the page was closed by its own script, or by a person")
        self._unclaimed.pop(target_id, None)
        if tab := self._tabs.get(target_id):
            tab.close(error)
        if session := self.chromium.devtools.sessions.get(event["sessionId"]):
            session.end(error)
        if gone := self._closing.get(target_id):
            gone.set()

    def _exited(self, error: BrowserExitedError) -> None:
        for identity in list(self.identities.values()):
            identity.lost(error)
        for gone in self._closing.values():
            gone.set()
