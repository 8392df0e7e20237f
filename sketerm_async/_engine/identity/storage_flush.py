"""Flushing a tab's local storage writes from its renderers to the browser process.

Those writes are sent on in the background, and a long queue of them dies with the tab. DevTools
reports a write only when it comes back, so a mark that is set and removed shows the queue's end.

What a page stores as it is unloaded comes after any such mark. So a profile's page is first sent to
a blank document, which keeps its process and its origin.
"""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Collection, Iterable

from ..._wire.errors import PageClosedError, SketermError
from ..._wire.urls import split_url
from .. import cdp
from ..core.frames import Frame
from ..core.tab import Feature, Tab
from ..tasks import run_all

# A page whose script hangs never answers. Its queue is emptied by another thread meanwhile.
_TIMEOUT = 2.0
_UNLOAD_TIMEOUT = 3.0
# A page's handler of `navigate` can refuse.
_LEAVE = """{
  let leaving;
  globalThis.navigation?.addEventListener("navigate", (event) => leaving = event);
  location.replace("about:blank");
  !leaving?.defaultPrevented;
}"""
_LOOK_TIMEOUT = 0.5
# Less than this is sent on long before the page has gone.
_HOLDS_MUCH = """Object.keys(localStorage)
  .reduce((sum, key) => sum + 100 + localStorage.getItem(key).length, 0) > 1e5"""


class StorageFlush(Feature):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self._turn = asyncio.Lock()
        # Once this is set the tab's loads are ours, and nobody is told of them.
        self.last_url: str | None = None

    async def finish(self) -> None:
        if self.tab.identity.kind == "named":
            if await self.wait():
                await self._unload()
        elif await self._may_lose_writes():
            await self.wait()

    async def _unload(self) -> None:
        self.last_url = self.tab.url
        # No call may take the blank document for the page.
        self.tab.tasks.cancel(PageClosedError("the page was closed"))
        self.tab.session.on(cdp.Page.JavascriptDialogOpening, self._leave_anyway)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_UNLOAD_TIMEOUT), self._reported():
                await self._unload_from(self.tab.main)

    async def _unload_from(self, frame: Frame) -> None:
        """One of its parent's origin goes with that, whose own handlers may still read it."""
        await run_all(map(self._unload_from, frame.children))
        origin, document = split_url(frame.url).origin, frame.document
        if _has_storage(frame) and not (
            frame.parent and split_url(frame.parent.url).origin == origin
        ):
            with contextlib.suppress(SketermError):
                if (await frame.evaluate(_LEAVE)).result.value:
                    await self.tab.until(lambda: frame.document != document)
            await _round_trip(frame)

    def _leave_anyway(self, event: cdp.Page.JavascriptDialogOpening) -> None:
        self.tab.session.post(cdp.Page.HandleJavaScriptDialog(accept=True))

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
        stored = (frame for frame in frames if _has_storage(frame))
        return {(frame.session, split_url(frame.url).origin): frame for frame in stored}.values()

    async def wait(self) -> bool:
        """False if the page did not answer."""
        with contextlib.suppress(TimeoutError):
            if not self.tab.failure:
                async with asyncio.timeout(_TIMEOUT), self._reported():
                    await run_all(map(_round_trip, self._frames()))
                    return True
        return False

    @contextlib.asynccontextmanager
    async def _reported(self) -> AsyncIterator[None]:
        """In the block, DevTools reports the tab's writes."""
        async with self._turn:
            sessions = {frame.session for frame in self._frames()}
            for session in sessions:
                session.post(cdp.DOMStorage.Enable())
            try:
                yield
            finally:
                for session in sessions:
                    session.post(cdp.DOMStorage.Disable())


def _has_storage(frame: Frame) -> bool:
    return frame.url.startswith(("http", "file"))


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
