"""The side effects of an action: a load, popups, dialogs, a file picker, or the page's own end."""

from __future__ import annotations

import asyncio
import contextlib

from msgspec.structs import replace

from ..._wire.arguments.input import ActionWait, Effects
from ..._wire.errors import SketermError
from ..._wire.page.navigation import WaitUntil
from ..chromium.devtools import DevToolsError
from ..core.loads import wire_form
from ..core.missed_events import recall_response
from ..core.tab import Tab
from ..navigation.settling import reach
from .dialogs import Dialogs
from .open_requests import START_WAIT, OpenRequests


class SideEffects:
    """Made before an action, and asked afterwards."""

    def __init__(self, tab: Tab) -> None:
        self.tab = tab
        self._openings = tab.feature(OpenRequests)
        self._openings.report_choosers()
        self._url, self._load = tab.url, tab.loads.last
        self._windows, self._choosers = self._openings.windows, self._openings.choosers
        self._dialogs = tab.feature(Dialogs).total
        self._newest = newest_handle(tab)

    @property
    def has_load(self) -> bool:
        return self.tab.loads.requested or self.tab.loads.last is not self._load

    async def add_to(self, result: Effects, until: ActionWait, deadline: float) -> None:
        """Fill it in once new loads have got as far as `until`. The deadline is no error."""
        tab, loads = self.tab, self.tab.loads
        settled = until != "none"
        if until != "none":
            try:
                async with asyncio.timeout_at(deadline):
                    await self._settle(until)
            except TimeoutError:
                settled = False
                if loads.pending:
                    loads.pending.overdue = True
        result.loading_after = loads.loading
        result.navigated_to = tab.url if tab.url != self._url else None
        if loads.last is not self._load:
            navigation = loads.last.navigation()
            result.started = wire_form(replace(navigation, settled=settled or navigation.settled))
        result.popups = tuple(popup.head() for popup in self._openings.popups(self._newest))
        result.dialogs = tuple(tab.feature(Dialogs).since(self._dialogs))
        result.file_chooser = self._openings.choosers > self._choosers

    async def _settle(self, until: WaitUntil) -> None:
        tab, loads, openings = self.tab, self.tab.loads, self._openings
        if not await tab.until(lambda: not loads.requested, timeout=START_WAIT):
            loads.requested = False
        if loads.last is not self._load:
            if not loads.last.dropped:
                await reach(tab, until)
            if loads.last.dropped and loads.last.request and loads.last.request.response:
                # A download is first reported as a load that was given up.
                await tab.until(lambda: _is_explained(tab), timeout=START_WAIT)
            await tab.refresh()
        if openings.windows > self._windows:
            await tab.until(lambda: newest_handle(tab) > self._newest, timeout=START_WAIT)
        for popup in openings.popups(self._newest):
            await popup_loaded(popup, until)


def _is_explained(tab: Tab) -> bool:
    load = tab.loads.last
    return load.is_download or bool(load.request and load.request.status in (204, 205))


def newest_handle(tab: Tab) -> int:
    """A mark that every later popup of `tab` is above."""
    return max((each.handle for each in tab.siblings if each.opener is tab), default=0)


async def popup_loaded(popup: Tab, until: WaitUntil) -> None:
    """Wait for a popup's first load, or for its end."""
    with contextlib.suppress(SketermError), popup.tasks.joined():
        await popup.ready.wait()
        if popup.feature(OpenRequests).will_load:
            await popup.until(lambda: bool(popup.loads.last.loader_id), timeout=START_WAIT)
        await reach(popup, until)
        if popup.engine.settings.is_attached:
            with contextlib.suppress(DevToolsError):
                await recall_response(popup.main, popup.loads)
        await popup.refresh()
