"""The windows and file pickers that a tab's frames ask for."""

from .. import cdp
from ..chromium.devtools import Target
from ..core.tab import Feature, Tab
from ..navigation.emulation import Emulation

# Chromium may never start a load or a window that the page asked for, and does not say so.
START_WAIT = 2.0


class OpenRequests(Feature):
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
        await self.tab.until(lambda: bool(loads.last.loader_id), timeout=START_WAIT)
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
