"""Service workers that a page with a policy uses.

One outlives its pages, and with a page's session go the rules set on it. So each is also held by a
session of the browser's, until it has been stopped after its last page.
"""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager

from ..._wire.errors import SketermError
from .. import cdp
from ..chromium.devtools import Session, Target
from ..chromium.pages import Pages
from ..core.tab import Tab

_STOP_AGAIN_AFTER = 1.0


class _Worker:
    def __init__(self, rules: cdp.Network.EmulateNetworkConditionsByRule) -> None:
        self.rules = rules
        self.users: dict[str, Tab] = {}
        self.session: Session | None = None
        self.running = True
        self.changed = asyncio.Event()

    def close_users(self, error: SketermError) -> None:
        for tab in list(self.users.values()):
            tab.close_as_unsafe(error)


class ServiceWorkers:
    def __init__(
        self, pages: Pages, intercepting: Callable[[], AbstractContextManager[None]]
    ) -> None:
        self._pages = pages
        self._intercepting = intercepting
        self._held: dict[str, _Worker] = {}

    def users(self, target_id: str) -> Collection[Tab] | None:
        """The tabs that answer for a held worker, which may be none; None for any other id."""
        worker = self._held.get(target_id)
        return None if worker is None else list(dict.fromkeys(worker.users.values()))

    def join(
        self, tab: Tab, target: Target, rules: cdp.Network.EmulateNetworkConditionsByRule
    ) -> asyncio.Future[None]:
        """Hold the worker for `tab`. The result is there once the socket rules are in force."""
        ready = asyncio.get_running_loop().create_future()
        if target.id in self._held:
            ready.set_result(None)
        else:
            self._held[target.id] = _Worker(rules)
            self._pages.tasks.start(self._hold(target.id, ready))
        self._held[target.id].users[target.session.id] = tab
        return ready

    def leave(self, session_id: str) -> None:
        """A tab's session with some target has ended."""
        for worker in self._held.values():
            if worker.users.pop(session_id, None):
                worker.changed.set()

    def set_rules(self, target_id: str, rules: cdp.Network.EmulateNetworkConditionsByRule) -> None:
        if worker := self._held.get(target_id):
            worker.rules = rules
            if worker.session:
                worker.session.require(rules)

    async def _hold(self, target_id: str, ready: asyncio.Future[None]) -> None:
        root, worker = self._pages.root, self._held[target_id]

        def note(running: bool) -> None:
            worker.running = running
            worker.changed.set()

        def detached(event: cdp.Target.DetachedFromTarget) -> None:
            if worker.session and event.session_id == worker.session.id:
                note(False)

        undo = contextlib.ExitStack()
        undo.enter_context(self._intercepting())
        root.on(cdp.Target.DetachedFromTarget, detached)
        try:
            session = worker.session = await root.attach(target_id)
            session.on(cdp.Inspector.TargetCrashed, lambda _: note(False))
            session.on(cdp.Inspector.TargetReloadedAfterCrash, lambda _: note(True))
            session.on_rejection = worker.close_users
            session.require(cdp.Network.Enable(max_total_buffer_size=0))
            self.set_rules(target_id, worker.rules)
            await session.browser_answered()
            if not ready.done():
                ready.set_result(None)
            while not session.ended and (worker.users or worker.running):
                if not worker.users:
                    root.post(cdp.Target.CloseTarget(target_id=target_id))
                worker.changed.clear()
                with contextlib.suppress(TimeoutError):
                    wait = None if worker.users else _STOP_AGAIN_AFTER
                    async with asyncio.timeout(wait):
                        await worker.changed.wait()
            root.post(cdp.Target.DetachFromTarget(session_id=session.id))
        except SketermError as error:
            # Nothing holds it, so it must not run once its pages have let go of it.
            root.post(cdp.Target.CloseTarget(target_id=target_id))
            if not ready.done():
                ready.set_exception(error)
        finally:
            root.off(cdp.Target.DetachedFromTarget, detached)
            del self._held[target_id]
            undo.close()
