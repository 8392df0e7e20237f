"""Pausing requests for a whole Chromium, and finding the tab that made each one.

Interception on a page's own session ends with that page or frame, and Chromium then lets its
paused requests go: beacons sent on the way out would escape. The browser's session outlives them
all. While it judges, a request that belongs to no known tab or worker is refused.
"""

from __future__ import annotations

import asyncio
import contextlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator

from ..._wire.errors import SketermError
from .. import cdp
from ..chromium.devtools import accepted
from ..chromium.pages import Pages
from ..core.tab import Tab
from .service_workers import ServiceWorkers

EVERYTHING = "*"
# Chromium ends the requests that outlive their page after 30 seconds.
_LINGER = 45.0
_FRAME_WAIT = (0.005, 0.02, 0.1, 0.4)


class Interceptor:
    """`decide(tabs, event)` must answer each request of those tabs with `allow` or `refuse`."""

    def __init__(
        self,
        pages: Pages,
        tabs: Collection[Tab],
        decide: Callable[[Collection[Tab], cdp.Fetch.RequestPaused], None],
    ) -> None:
        self.workers = ServiceWorkers(pages, self._holding_all)
        self._pages = pages
        self._tabs = tabs
        self._decide = decide
        self._wanted: Counter[str] = Counter()
        self._enabling: asyncio.Future[None] | None = None
        pages.root.on(cdp.Fetch.RequestPaused, self._paused)

    def hold(self, types: Collection[str]) -> None:
        """Pause requests of these DevTools types. It holds for pages created from now on."""
        before = self._patterns()
        self._wanted.update(types)
        self._update(before)

    async def in_force(self) -> None:
        """Wait until Chromium pauses what is held. Raises `UnavailableError` if it will not."""
        if self._enabling:
            await accepted(self._enabling)

    def release(self, types: Collection[str]) -> None:
        def now() -> None:
            before = self._patterns()
            self._wanted -= Counter(types)
            self._update(before)

        asyncio.get_running_loop().call_later(_LINGER if EVERYTHING in types else 0, now)

    def allow(self, event: cdp.Fetch.RequestPaused, *, pause_response: bool | None = None) -> None:
        self._answer(cdp.Fetch.ContinueRequest(event.request_id, intercept_response=pause_response))

    def refuse(self, event: cdp.Fetch.RequestPaused, how: str = "BlockedByClient") -> None:
        self._answer(cdp.Fetch.FailRequest(event.request_id, how))

    def _answer(self, command: cdp.Fetch.ContinueRequest | cdp.Fetch.FailRequest) -> None:
        self._pages.root.post(command)

    @contextlib.contextmanager
    def _holding_all(self) -> Iterator[None]:
        self.hold([EVERYTHING])
        try:
            yield
        finally:
            self.release([EVERYTHING])

    def _patterns(self) -> list[cdp.RequestPattern]:
        if EVERYTHING in self._wanted:
            return [cdp.RequestPattern("*")]
        return [cdp.RequestPattern(resource_type=name) for name in sorted(self._wanted)]

    def _update(self, before: list[cdp.RequestPattern]) -> None:
        if not (patterns := self._patterns()):
            self._pages.root.post(cdp.Fetch.Disable())
        elif patterns != before:
            self._enabling = self._pages.root.send(cdp.Fetch.Enable(patterns=patterns))

    def _paused(self, event: cdp.Fetch.RequestPaused) -> None:
        if not self._dispatch(event):
            self._pages.tasks.start(self._trace(event))

    def _dispatch(self, event: cdp.Fetch.RequestPaused) -> bool:
        tabs = self.workers.users(event.frame_id)
        if tabs is None and (tabs := self._owner(event)) is None:
            return False
        self._judge(tabs, event)
        return True

    def _judge(self, tabs: Collection[Tab], event: cdp.Fetch.RequestPaused) -> None:
        try:
            if tabs:
                self._decide(tabs, event)
            else:
                self.refuse(event)
        except Exception:
            self.refuse(event)
            raise

    def _owner(self, event: cdp.Fetch.RequestPaused) -> tuple[Tab] | None:
        frame = event.frame_id
        tabs = [tab for tab in self._tabs if tab.identity.pages is self._pages]
        for tab in tabs:
            if frame in tab.frames.by_id:
                return (tab,)
        for tab in tabs:
            if event.network_id in tab.requests.open or any(
                target.id == frame for target in tab.targets.values()
            ):
                return (tab,)
        return None

    async def _trace(self, event: cdp.Fetch.RequestPaused) -> None:
        if EVERYTHING not in self._wanted or await self._is_free_worker(event.frame_id):
            self.allow(event)
            return
        # A renderer's news of a new frame can come after that frame's first request.
        for delay in _FRAME_WAIT:
            await asyncio.sleep(delay)
            if self._dispatch(event):
                return
        self.refuse(event)

    async def _is_free_worker(self, target_id: str) -> bool:
        """Only a page with no policy can have started a shared worker."""
        with contextlib.suppress(SketermError):
            reply = await self._pages.root.send(cdp.Target.GetTargetInfo(target_id=target_id))
            is_worker = reply.target_info.type in ("service_worker", "shared_worker")
            return is_worker and self.workers.users(target_id) is None
        return False
