"""Taking shared workers offline with the tabs that can use them.

DevTools does not say which pages a shared worker serves. So one is offline while a tab of its
identity is that has a frame of its origin.
"""

import contextlib

from ..._wire.errors import SketermError
from ..._wire.urls import split_url
from .. import cdp
from ..chromium.devtools import DevToolsError, Session, Target
from ..chromium.pages import Pages
from ..chromium.remote.pages import RemotePages
from ..core import realms
from ..core.tab import Tab
from ..tasks import Shared

_ENABLE = cdp.Network.Enable(max_total_buffer_size=0)
_ONLINE = cdp.Network.EmulateNetworkConditionsByRule([])


class SharedWorkers:
    """A service of one Chromium. It is attached to the workers only while some tab is offline."""

    def __init__(self, pages: Pages) -> None:
        self._pages = pages
        self._offline: set[Tab] = set()
        self._watcher: Shared[Session] | None = None
        self._workers: dict[str, Target] = {}

    def set_offline(self, tab: Tab, is_offline: bool) -> Shared[None]:
        """The result is there once the workers have followed."""
        if is_offline and tab not in self._offline and not tab.identity.is_external:
            self._offline.add(tab)
            tab.session.on(cdp.Page.FrameNavigated, self._navigated)
            self._watcher = self._watcher or self._pages.tasks.share(self._watch())
        elif not is_offline and tab in self._offline:
            self._offline.remove(tab)
            tab.session.off(cdp.Page.FrameNavigated, self._navigated)
        return self._pages.tasks.share(self._update())

    def _navigated(self, event: cdp.Page.FrameNavigated) -> None:
        self._pages.tasks.start(self._update())

    async def _update(self) -> None:
        if (watcher := self._watcher) is None:
            return
        browser = await watcher
        for worker in list(self._workers.values()):
            self._tell(worker)
            with contextlib.suppress(SketermError):
                await worker.session.browser_answered()
        if not self._offline and self._watcher is watcher:
            self._watcher = None
            self._pages.root.post(cdp.Target.DetachFromTarget(session_id=browser.id))
            for session in (browser, *(each.session for each in self._workers.values())):
                session.end(DevToolsError("no page is offline"))
            self._workers.clear()

    async def _watch(self) -> Session:
        reply = await self._pages.root.send(cdp.Target.AttachToBrowserTarget())
        browser = self._pages.root.connection.session(reply.session_id)
        browser.on(cdp.Target.AttachedToTarget, self._attached)
        browser.on(cdp.Target.DetachedFromTarget, self._detached)
        # Those of a browser's owner must not be paused.
        pauses = not isinstance(self._pages, RemotePages)
        only = [cdp.TargetFilter("shared_worker")]
        await browser.send(cdp.Target.SetAutoAttach(True, pauses, flatten=True, filter=only))
        return browser

    def _attached(self, event: cdp.Target.AttachedToTarget) -> None:
        info, session = event.target_info, self._pages.root.connection.session(event.session_id)
        worker = self._workers[session.id] = Target(info.target_id, info.type, session, info)
        self._pages.tasks.start(self._resume(worker))

    async def _resume(self, worker: Target) -> None:
        with contextlib.suppress(SketermError):
            if self._is_offline(worker):
                # Chromium drops rules that come before the worker has started, and so answers.
                await worker.session.send(_ENABLE)
                self._tell(worker)
            worker.session.post(cdp.Runtime.RunIfWaitingForDebugger())

    def _detached(self, event: cdp.Target.DetachedFromTarget) -> None:
        if worker := self._workers.pop(event.session_id, None):
            worker.session.end(DevToolsError("the worker is gone"))

    def _is_offline(self, worker: Target) -> bool:
        return any(_can_use(tab, worker.info) for tab in self._offline)

    def _tell(self, worker: Target) -> None:
        if is_offline := self._is_offline(worker):
            worker.session.post(_ENABLE)
        worker.session.post(realms.OFFLINE if is_offline else _ONLINE)
        worker.session.post(cdp.Network.OverrideNetworkState(is_offline, 0, -1, -1))


def _can_use(tab: Tab, worker: cdp.TargetInfo) -> bool:
    page = tab.targets[tab.session.id].info
    if worker.browser_context_id not in (tab.identity.context_id, page.browser_context_id):
        return False
    origin = split_url(worker.url.removeprefix("blob:")).origin
    origins = (split_url(frame.url).origin for frame in tab.frames.by_id.values())
    # One from a `data:` URL could be any page's.
    return not origin.startswith("http") or origin in origins
