"""Flushing a tab's local storage writes from its renderers to the browser process.

Those writes are sent on in the background, and a long queue of them dies with the tab. DevTools
reports a write only when it comes back, so a mark that is set and removed shows the queue's end.
"""

import asyncio
import contextlib
import os
from collections.abc import Collection, Iterable

from ..._wire.errors import SketermError
from ..._wire.urls import split_url
from .. import cdp
from ..core.frames import Frame
from ..core.tab import Feature, Tab
from ..tasks import run_all

# A page whose script hangs never answers. Its queue is emptied by another thread meanwhile.
_TIMEOUT = 2.0
_LOOK_TIMEOUT = 0.5
# Less than this is sent on long before the page has gone.
_HOLDS_MUCH = """Object.keys(localStorage)
  .reduce((sum, key) => sum + 100 + localStorage.getItem(key).length, 0) > 1e5"""


class StorageFlush(Feature):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self._turn = asyncio.Lock()

    async def finish(self) -> None:
        if self.tab.identity.kind == "named" or await self._may_lose_writes():
            await self.wait()

    async def _may_lose_writes(self) -> bool:
        """Outside a profile. The shell has not been seen to lose any, and is spared the look."""
        tab, identity = self.tab, self.tab.identity
        is_read_later = identity.lasting or len(tab.siblings) > 1
        if tab.failure or tab.is_external or identity.pages.chromium.is_shell or not is_read_later:
            return False
        with contextlib.suppress(SketermError, TimeoutError):
            async with asyncio.timeout(_LOOK_TIMEOUT):
                looks = await run_all(frame.evaluate(_HOLDS_MUCH) for frame in self._frames())
                return any(look.result.value is True for look in looks)
        return False

    def _frames(self) -> Collection[Frame]:
        """One for each origin in each process."""
        frames = self.tab.frames.by_id.values()
        stored = (frame for frame in frames if frame.url.startswith(("http", "file")))
        return {(frame.session, split_url(frame.url).origin): frame for frame in stored}.values()

    async def wait(self) -> None:
        if self.tab.failure:
            return
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_TIMEOUT), self._turn:
                frames = self._frames()
                sessions = {frame.session for frame in frames}
                for session in sessions:
                    session.post(cdp.DOMStorage.Enable())
                try:
                    await run_all(map(_round_trip, frames))
                finally:
                    for session in sessions:
                        session.post(cdp.DOMStorage.Disable())


async def flush_tabs(tabs: Iterable[Tab]) -> None:
    await run_all(tab.feature(StorageFlush).wait() for tab in tabs)


async def _round_trip(frame: Frame) -> None:
    session, mark, is_back = frame.session, f"sketerm-{os.urandom(4).hex()}", asyncio.Event()

    def removed(event: cdp.DOMStorage.DomStorageItemRemoved) -> None:
        if event.key == mark:
            is_back.set()

    session.on(cdp.DOMStorage.DomStorageItemRemoved, removed)
    try:
        with contextlib.suppress(SketermError):
            script = f"localStorage.setItem('{mark}', ''), localStorage.removeItem('{mark}')"
            # A sandboxed frame has no storage.
            if not (await frame.evaluate(script)).exception_details:
                await is_back.wait()
    finally:
        session.off(cdp.DOMStorage.DomStorageItemRemoved, removed)
