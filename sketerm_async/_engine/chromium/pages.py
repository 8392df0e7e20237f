"""The pages of one Chromium: creating and closing them, and hearing of those that others open.

Chromium reports every new page paused, before it answers the command that created it. So a page
with no opener waits until no creation is in flight; unclaimed by then, it is somebody else's.
"""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from ..._wire.errors import BrowserExitedError, PageClosedError, SketermError
from .devtools import Json, Session
from .instance import Instance

AUTO_ATTACH = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True}
_CLOSE_AGAIN_AFTER = 1.0
_CLOSE_TRIES = 10
# Parts of the full browser that it reports as pages.
NOT_PAGES = ("devtools://", "chrome-extension://")


Spawn = Callable[[Coroutine[Any, Any, Any]], asyncio.Task[Any]]


class Pages:
    """`on_found` gets each paused page that we did not create, and `on_gone` each that closes."""

    on_found: Callable[[Session, Json], object]
    on_gone: Callable[[str, SketermError], None]

    def __init__(self, chromium: Instance, spawn: Spawn, *, headless: bool) -> None:
        self.chromium = chromium
        self.root = chromium.root
        self.spawn = spawn
        self._headless = headless
        self._unclaimed: dict[str, tuple[Session, Json]] = {}
        self._closing: dict[str, asyncio.Event] = {}
        self._open: set[str] = set()
        self._changed = asyncio.Event()
        self._creating = 0
        self.pausing = self._watch()
        chromium.on_exit.append(self._exited)

    async def create(self, context_id: str | None, *, behind: bool = False) -> tuple[Session, Json]:
        """A new, paused page and its target info. If this is cancelled, the page is closed.

        With `behind` it takes no focus from a person.
        """
        creation: asyncio.Task[tuple[Session, Json]] = self.spawn(self._create(context_id, behind))
        try:
            return await asyncio.shield(creation)
        except asyncio.CancelledError:
            self.spawn(self._discard(creation))
            raise

    async def close(self, target_id: str, session: Session) -> None:
        """Close a page and wait until it is gone."""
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

    async def all_gone(self) -> None:
        """Wait until no page is left, and so each has run its handlers of `pagehide`."""
        while self._open and self.chromium.alive:
            self._changed.clear()
            await self._changed.wait()

    def detach(self, session: Session) -> None:
        """Leave a page open, with all undone that the session has set."""
        if not session.ended:
            self.root.post("Target.detachFromTarget", {"sessionId": session.id})

    def _watch(self) -> asyncio.Future[Json]:
        self.root.on("Target.attachedToTarget", self._attached)
        self.root.on("Target.detachedFromTarget", self._detached)
        return self.root.send("Target.setAutoAttach", {**AUTO_ATTACH, "filter": [{"type": "page"}]})

    async def _create(self, context_id: str | None, behind: bool) -> tuple[Session, Json]:
        params: Json = {"url": "about:blank", "background": behind}
        if context_id:
            params["browserContextId"] = context_id
        if self._headless and not self.chromium.is_shell:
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
            self._report_unclaimed()

    async def _discard(self, creation: asyncio.Task[tuple[Session, Json]]) -> None:
        session, info = await creation
        session.post("Runtime.runIfWaitingForDebugger")
        await self.close(info["targetId"], session)

    def _attached(self, event: Json) -> None:
        info = event["targetInfo"]
        if info["type"] != "page":
            return
        session = self.chromium.devtools.session(event["sessionId"])
        if info["url"].startswith(NOT_PAGES):
            session.post("Runtime.runIfWaitingForDebugger")
            return
        self._open.add(info["targetId"])
        if "openerId" in info:
            self.on_found(session, info)
        else:
            self._unclaimed[info["targetId"]] = session, info
            self._report_unclaimed()

    def _report_unclaimed(self) -> None:
        while self._unclaimed and not self._creating:
            self.on_found(*self._unclaimed.pop(next(iter(self._unclaimed))))

    def _detached(self, event: Json) -> None:
        target_id = event["targetId"]
        error = PageClosedError("the page was closed by its own script, or by a person")
        self._unclaimed.pop(target_id, None)
        self._open.discard(target_id)
        self._changed.set()
        self.on_gone(target_id, error)
        if session := self.chromium.devtools.sessions.get(event["sessionId"]):
            session.end(error)
        if gone := self._closing.get(target_id):
            gone.set()

    def _exited(self, error: BrowserExitedError) -> None:
        for gone in (*self._closing.values(), self._changed):
            gone.set()
