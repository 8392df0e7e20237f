"""The pages of a browser that is not ours.

DevTools can pause every new page or none, and most here are somebody else's. So none is paused,
and we hear of each without attaching to it.
"""

import asyncio
import contextlib
from collections.abc import Callable

from ...._wire.errors import PageClosedError, SketermError
from ..devtools import Json, Session
from ..pages import NOT_PAGES, Pages, Spawn
from .browser import RemoteChromium

_LEAVE_TIMEOUT = 4.0


class RemotePages(Pages):
    """`on_seen` gets each page that we did not create. `infos` has every page, by target id.

    `ours` has the ids of those to close when we leave. It outlasts a lost connection.
    """

    chromium: RemoteChromium
    on_seen: Callable[[Json], None]

    def __init__(self, chromium: RemoteChromium, spawn: Spawn, ours: set[str]) -> None:
        self.infos: dict[str, Json] = {}
        self.ours = ours
        self._unreported: dict[str, None] = {}
        self._first_sessions: dict[str, Session] = {}
        super().__init__(chromium, spawn, headless=False)

    async def attach(self, target_id: str) -> Session:
        """One more session with a page, a frame or a worker."""
        reply = await self.root.send(
            "Target.attachToTarget", {"targetId": target_id, "flatten": True}
        )
        return self.chromium.devtools.session(reply["sessionId"])

    def detach(self, session: Session) -> None:
        self._first_sessions.pop(session.id, None)
        super().detach(session)
        session.end(PageClosedError("the page was let go"))

    async def take(self, target_id: str) -> Session:
        """The session for a tab of the engine's. `on_gone` hears of its end."""
        session = await self.attach(target_id)
        self._first_sessions[session.id] = session
        return session

    async def leave(self) -> None:
        """Close what we opened, and wait until it is gone."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LEAVE_TIMEOUT):
                while self.chromium.alive and (self._creating or self.ours & self.infos.keys()):
                    for target_id in self.ours & self.infos.keys():
                        self.root.post("Target.closeTarget", {"targetId": target_id})
                    self._changed.clear()
                    await self._changed.wait()

    def _watch(self) -> asyncio.Future[Json]:
        self.root.on("Target.targetCreated", self._created)
        self.root.on("Target.targetInfoChanged", self._described)
        self.root.on("Target.targetDestroyed", self._destroyed)
        self.root.on("Target.detachedFromTarget", self._detached)
        wanted = {"discover": True, "filter": [{"type": "page"}]}
        return self.root.send("Target.setDiscoverTargets", wanted)

    async def _create(self, context_id: str | None, behind: bool) -> tuple[Session, Json]:
        # None takes focus from a person. With no screen, a tab behind another is not painted.
        has_no_screen = "Headless" in self.chromium.user_agent and not self.chromium.is_shell
        params: Json = {"url": "about:blank", "background": True}
        params |= {"newWindow": True} if has_no_screen else {}
        params |= {"browserContextId": context_id} if context_id else {}
        self._creating += 1
        try:
            target_id = (await self.root.send("Target.createTarget", params))["targetId"]
            self.ours.add(target_id)
        finally:
            self._creating -= 1
            self._report_unclaimed()
            self._changed.set()
        try:
            return await self.take(target_id), {"targetId": target_id, "type": "page"}
        except SketermError:
            self.root.post("Target.closeTarget", {"targetId": target_id})
            raise

    def _created(self, event: Json) -> None:
        info = event["targetInfo"]
        target_id = info["targetId"]
        if info["type"] != "page" or info.get("subtype") or info["url"].startswith(NOT_PAGES):
            return
        self.infos[target_id] = info
        self._changed.set()
        if target_id in self.ours:
            # An earlier connection was lost before it could close this.
            self.root.post("Target.closeTarget", {"targetId": target_id})
        elif "openerId" in info:
            self.on_seen(info)
        else:
            self._unreported[target_id] = None
            self._report_unclaimed()

    def _report_unclaimed(self) -> None:
        while self._unreported and not self._creating:
            del self._unreported[target_id := next(iter(self._unreported))]
            if target_id in self.infos and target_id not in self.ours:
                self.on_seen(self.infos[target_id])

    def _described(self, event: Json) -> None:
        if (info := event["targetInfo"])["targetId"] in self.infos:
            self.infos[info["targetId"]] = info

    def _destroyed(self, event: Json) -> None:
        self.infos.pop(event["targetId"], None)
        self.ours.discard(event["targetId"])
        self._changed.set()
        self.on_gone(event["targetId"], PageClosedError("the tab was closed"))

    def _detached(self, event: Json) -> None:
        if self._first_sessions.pop(event["sessionId"], None):
            super()._detached(event)
        elif session := self.chromium.devtools.sessions.get(event["sessionId"]):
            session.end(PageClosedError("the page, frame or worker is gone"))
