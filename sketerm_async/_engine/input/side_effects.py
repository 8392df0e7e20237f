"""The side effects of an action: a load, popups, dialogs, a file picker, or the page's own end."""

from __future__ import annotations

import asyncio
import contextlib

from msgspec.structs import replace

from ..._wire.arguments.input import ActionWait, Effects
from ..._wire.errors import SketermError
from ..._wire.page.navigation import WaitUntil
from .. import cdp
from ..chromium.devtools import DevToolsError, Target
from ..core.loads import wire_form
from ..core.missed_events import recall_response
from ..core.tab import Feature, Tab
from ..navigation.emulation import Emulation
from ..navigation.settling import reach
from .dialogs import Dialogs

# Chromium may never start a load or a window that the page asked for, and does not say so.
_START_WAIT = 2.0


class OpenRequests(Feature):
    """The windows and file pickers that a tab's frames ask for."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.windows = self.choosers = 0
        self.asked_for_blank = False
        self.asked_size: tuple[int, int] | None = None
        #: Whether file pickers go to a person at the viewer, between the uploads of calls.
        self.diverts_choosers = False
        #: Whether a caller is waiting for one.
        self.catches_choosers = False
        #: Names the action that is delivering input, for a page that closes itself in response.
        self.acting: str | None = None
        #: For a popup: whether it was opened on an address, so that a load is to be expected.
        self.will_load = False
        self._reporting: set[str] = set()

    @property
    def intercepts_choosers(self) -> bool:
        return self.diverts_choosers or self.catches_choosers

    def inherit(self, opener: Tab) -> None:
        theirs, emulation = opener.feature(OpenRequests), self.tab.feature(Emulation)
        self.will_load = self.tab.loads.requested = not theirs.asked_for_blank
        if self.will_load:
            self.tab.tasks.start(self._give_up_on_load())
        if theirs.asked_size and not emulation.options.is_mobile:
            emulation.viewport = theirs.asked_size

    async def _give_up_on_load(self) -> None:
        loads = self.tab.loads
        await self.tab.until(lambda: bool(loads.last.loader_id), timeout=_START_WAIT)
        if loads.requested and not loads.last.loader_id:
            loads.requested = False
            self.tab.notify()

    def attach(self, target: Target) -> None:
        if target.has_document:
            target.session.on(cdp.Page.WindowOpen, self._window_asked)
            target.session.on(cdp.Page.FrameRequestedNavigation, self._load_asked)
            target.session.on(cdp.Page.FileChooserOpened, self._chooser_opened)

    def report_choosers(self) -> None:
        """Have pickers reported from now on. They still open, for a person to use."""
        for key, target in self.tab.targets.items():
            if key not in self._reporting and target.has_document:
                target.session.post(cdp.Page.Enable(enable_file_chooser_opened_event=True))
        self._reporting = set(self.tab.targets)

    def popups(self, after: int) -> list[Tab]:
        """The open popups of this tab whose handles are above `after`."""
        tabs = self.tab.siblings
        found = [tab for tab in tabs if tab.opener is self.tab and tab.handle > after]
        return sorted(found, key=lambda tab: tab.handle)

    def close(self) -> None:
        if self.acting and self.tab.failure:
            self.tab.failure.details["during"] = self.acting

    def _window_asked(self, event: cdp.Page.WindowOpen | cdp.Page.FrameRequestedNavigation) -> None:
        self.windows += 1
        self.asked_for_blank = not event.url.startswith(("http", "file", "blob"))
        features = event.window_features if isinstance(event, cdp.Page.WindowOpen) else ()
        sizes = dict(each.split("=", 1) for each in features if "=" in each)
        width, height = (int(sizes.get(side, 0)) for side in ("width", "height"))
        self.asked_size = (width, height) if width > 0 < height else None

    def _load_asked(self, event: cdp.Page.FrameRequestedNavigation) -> None:
        if event.disposition in ("newTab", "newWindow"):
            self._window_asked(event)

    def _chooser_opened(self, event: cdp.Page.FileChooserOpened) -> None:
        self.choosers += 1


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
        if not await tab.until(lambda: not loads.requested, timeout=_START_WAIT):
            loads.requested = False
        if loads.last is not self._load:
            if not loads.last.dropped:
                await reach(tab, until)
            if loads.last.dropped and loads.last.request and loads.last.request.response:
                # A download is first reported as a load that was given up.
                await tab.until(lambda: _is_explained(tab), timeout=_START_WAIT)
            await tab.refresh()
        if openings.windows > self._windows:
            await tab.until(lambda: newest_handle(tab) > self._newest, timeout=_START_WAIT)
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
            await popup.until(lambda: bool(popup.loads.last.loader_id), timeout=_START_WAIT)
        await reach(popup, until)
        if popup.engine.settings.is_attached:
            with contextlib.suppress(DevToolsError):
                await recall_response(popup.main, popup.loads)
        await popup.refresh()
