"""The pages of one Chromium: creating and closing them, and hearing of those that others open.

Chromium reports every new page paused, before it answers the command that created it. So a page
with no opener waits until no creation is in flight; unclaimed by then, it is somebody else's.
"""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ..._wire.errors import BrowserExitedError, PageClosedError, SketermError
from .. import cdp
from ..tasks import Shared
from .devtools import Session
from .instance import Instance

T = TypeVar("T")

_CLOSE_AGAIN_AFTER = 1.0
_CLOSE_TRIES = 10
# Parts of the full browser that it reports as pages.
NOT_PAGES = ("devtools://", "chrome-extension://")


ONLY_PAGES = (cdp.TargetFilter("page"),)


def auto_attach(only: Sequence[cdp.TargetFilter] | None = None) -> cdp.Target.SetAutoAttach:
    """Attach to each new target, and have it wait for us."""
    return cdp.Target.SetAutoAttach(
        True, wait_for_debugger_on_start=True, flatten=True, filter=only
    )


class Pages:
    """`on_found` gets each paused page that we did not create, and `on_gone` each that closes."""

    on_found: Callable[[Session, cdp.TargetInfo], object]
    on_gone: Callable[[str, SketermError], None]

    def __init__(self, chromium: Instance, *, headless: bool) -> None:
        self.chromium = chromium
        self.root = chromium.root
        self.tasks = chromium.tasks
        self._headless = headless
        self._unclaimed: dict[str, tuple[Session, cdp.TargetInfo]] = {}
        self._closing: dict[str, asyncio.Event] = {}
        self._open: set[str] = set()
        self._changed = asyncio.Event()
        self._creating = 0
        self._services: dict[object, Any] = {}
        self.pausing = self._watch()
        chromium.on_exit.append(self._exited)

    def service(self, factory: Callable[["Pages"], T]) -> T:
        """This connection's one `factory(pages)`, made on first use."""
        if factory not in self._services:
            self._services[factory] = factory(self)
        service: T = self._services[factory]
        return service

    async def create(
        self, context_id: str | None, *, behind: bool = False
    ) -> tuple[Session, cdp.TargetInfo]:
        """A new, paused page and its target info. If this is cancelled, the page is closed.

        With `behind` it takes no focus from a person.
        """
        creation = self.tasks.share(self._create(context_id, behind))
        try:
            return await creation
        except asyncio.CancelledError:
            self.tasks.start(self._discard(creation))
            raise

    def begin_close(self, target_id: str, session: Session) -> None:
        """Close a page in the background."""
        self.tasks.start(self.close(target_id, session))

    async def close(self, target_id: str, session: Session) -> None:
        """Close a page and wait until it is gone."""
        if session.ended:
            return
        gone = self._closing[target_id] = asyncio.Event()
        try:
            # A close that crosses a commit is lost, so it is repeated.
            for _ in range(_CLOSE_TRIES):
                self.root.post(cdp.Target.CloseTarget(target_id=target_id))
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
            self.root.post(cdp.Target.DetachFromTarget(session_id=session.id))

    def _watch(self) -> asyncio.Future[None]:
        self.root.on(cdp.Target.AttachedToTarget, self._attached)
        self.root.on(cdp.Target.DetachedFromTarget, self._detached)
        return self.root.send(auto_attach(ONLY_PAGES))

    async def _create(self, context_id: str | None, behind: bool) -> tuple[Session, cdp.TargetInfo]:
        # A tab behind another is not painted.
        new_window = (self._headless and not self.chromium.is_shell) or None
        command = cdp.Target.CreateTarget("about:blank", context_id, new_window, background=behind)
        self._creating += 1
        try:
            created = await self.root.send(command)
            if page := self._unclaimed.pop(created.target_id, None):
                return page
            raise PageClosedError("the page closed as it opened")
        finally:
            self._creating -= 1
            self._report_unclaimed()

    async def _discard(self, creation: Shared[tuple[Session, cdp.TargetInfo]]) -> None:
        session, info = await creation
        session.post(cdp.Runtime.RunIfWaitingForDebugger())
        await self.close(info.target_id, session)

    def _attached(self, event: cdp.Target.AttachedToTarget) -> None:
        info = event.target_info
        if info.type != "page":
            return
        session = self.chromium.devtools.session(event.session_id)
        if info.url.startswith(NOT_PAGES):
            session.post(cdp.Runtime.RunIfWaitingForDebugger())
            return
        self._open.add(info.target_id)
        if info.opener_id:
            self.on_found(session, info)
        else:
            self._unclaimed[info.target_id] = session, info
            self._report_unclaimed()

    def _report_unclaimed(self) -> None:
        while self._unclaimed and not self._creating:
            self.on_found(*self._unclaimed.pop(next(iter(self._unclaimed))))

    def _detached(self, event: cdp.Target.DetachedFromTarget) -> None:
        target_id = event.target_id
        error = PageClosedError("the page was closed by its own script, or by a person")
        self._unclaimed.pop(target_id, None)
        self._open.discard(target_id)
        self._changed.set()
        self.on_gone(target_id, error)
        if session := self.chromium.devtools.sessions.get(event.session_id):
            session.end(error)
        if gone := self._closing.get(target_id):
            gone.set()

    def _exited(self, error: BrowserExitedError) -> None:
        for gone in (*self._closing.values(), self._changed):
            gone.set()
