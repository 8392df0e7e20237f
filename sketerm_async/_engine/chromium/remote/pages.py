"""The pages of a browser that is not ours.

DevTools can pause every new page or none, and most here are somebody else's. So none is paused,
and we hear of each without attaching to it.
"""

import asyncio
import contextlib
from collections.abc import Callable

from ...._wire.errors import PageClosedError, SketermError
from ... import cdp
from ..devtools import Session
from ..pages import NOT_PAGES, ONLY_PAGES, Pages
from .browser import RemoteChromium

_LEAVE_TIMEOUT = 4.0


class RemotePages(Pages):
    """`on_seen` gets each page that we did not create. `infos` has every page, by target id.

    `ours` has the ids of those to close when we leave. It outlasts a lost connection.
    """

    chromium: RemoteChromium
    on_seen: Callable[[cdp.TargetInfo], None]

    def __init__(self, chromium: RemoteChromium, ours: set[str]) -> None:
        self.infos: dict[str, cdp.TargetInfo] = {}
        self.ours = ours
        self._unreported: dict[str, None] = {}
        self._first_sessions: dict[str, Session] = {}
        super().__init__(chromium, headless=False)

    def detach(self, session: Session) -> None:
        self._first_sessions.pop(session.id, None)
        super().detach(session)
        session.end(PageClosedError("the page was let go"))

    async def take(self, target_id: str) -> Session:
        """The session for a tab of the engine's. `on_gone` hears of its end."""
        session = await self.root.attach(target_id)
        self._first_sessions[session.id] = session
        return session

    async def leave(self) -> None:
        """Close what we opened, and wait until it is gone."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LEAVE_TIMEOUT):
                while self.chromium.alive and (self._creating or self.ours & self.infos.keys()):
                    for target_id in self.ours & self.infos.keys():
                        self.root.post(cdp.Target.CloseTarget(target_id=target_id))
                    self._changed.clear()
                    await self._changed.wait()

    def _watch(self) -> asyncio.Future[None]:
        self.root.on(cdp.Target.TargetCreated, self._created)
        self.root.on(cdp.Target.TargetInfoChanged, self._described)
        self.root.on(cdp.Target.TargetDestroyed, self._destroyed)
        self.root.on(cdp.Target.DetachedFromTarget, self._detached)
        return self.root.send(cdp.Target.SetDiscoverTargets(discover=True, filter=ONLY_PAGES))

    async def _create(self, context_id: str | None, behind: bool) -> tuple[Session, cdp.TargetInfo]:
        # None takes focus from a person. With no screen, a tab behind another is not painted.
        has_no_screen = "Headless" in self.chromium.user_agent and not self.chromium.is_shell
        command = cdp.Target.CreateTarget(
            "about:blank", context_id, has_no_screen or None, background=True
        )
        self._creating += 1
        try:
            target_id = (await self.root.send(command)).target_id
            self.ours.add(target_id)
        finally:
            self._creating -= 1
            self._report_unclaimed()
            self._changed.set()
        try:
            return await self.take(target_id), cdp.TargetInfo(target_id, "page")
        except SketermError:
            self.root.post(cdp.Target.CloseTarget(target_id=target_id))
            raise

    def _created(self, event: cdp.Target.TargetCreated) -> None:
        info = event.target_info
        target_id = info.target_id
        if info.type != "page" or info.subtype or info.url.startswith(NOT_PAGES):
            return
        self.infos[target_id] = info
        self._changed.set()
        if target_id in self.ours:
            # An earlier connection was lost before it could close this.
            self.root.post(cdp.Target.CloseTarget(target_id=target_id))
        elif info.opener_id:
            self.on_seen(info)
        else:
            self._unreported[target_id] = None
            self._report_unclaimed()

    def _report_unclaimed(self) -> None:
        while self._unreported and not self._creating:
            del self._unreported[target_id := next(iter(self._unreported))]
            if target_id in self.infos and target_id not in self.ours:
                self.on_seen(self.infos[target_id])

    def _described(self, event: cdp.Target.TargetInfoChanged) -> None:
        if (info := event.target_info).target_id in self.infos:
            self.infos[info.target_id] = info

    def _destroyed(self, event: cdp.Target.TargetDestroyed) -> None:
        self.infos.pop(event.target_id, None)
        self.ours.discard(event.target_id)
        self._changed.set()
        self.on_gone(event.target_id, PageClosedError("the tab was closed"))

    def _detached(self, event: cdp.Target.DetachedFromTarget) -> None:
        if self._first_sessions.pop(event.session_id, None):
            super()._detached(event)
        elif session := self.chromium.devtools.sessions.get(event.session_id):
            session.end(PageClosedError("the page, frame or worker is gone"))
