"""Telling the client of a tab's new address or title, where no call's answer does."""

import asyncio
import contextlib
from collections.abc import Callable

from ..._wire.errors import SketermError
from ..chromium.devtools import DevToolsError
from .frames import DocumentGoneError
from .tab import Tab

_PAUSE = 0.2


def follow(tab: Tab, tell: Callable[[Tab], None]) -> None:
    tab.tasks.start(_tell_changes(tab, tell))
    tab.tasks.start(_watch_title(tab))


async def _tell_changes(tab: Tab, tell: Callable[[Tab], None]) -> None:
    while True:
        await tab.until(lambda: not tab.call_lock.locked() and tab.told != tab.state())
        tab.moment += 1
        tell(tab)


async def _watch_title(tab: Tab) -> None:
    """DevTools has no event for it. A page that is short-lived or busy with calls pays nothing."""
    while True:
        await asyncio.sleep(_PAUSE)
        if not (tab.call_lock.locked() or tab.loads.pending or tab.loads.shown.is_error_page):
            with contextlib.suppress(SketermError, DevToolsError, DocumentGoneError):
                await tab.main.call("titleChanged", tab.title)
            tab.notify()
