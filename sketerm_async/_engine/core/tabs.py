"""The engine's registry of tabs: which are open, in which identity, and why the others closed."""

import itertools
import random
from collections.abc import Callable
from typing import Any

from ..._wire.errors import NotFoundError, PageClosedError, SketermError, TargetRequiredError
from ..bounded import BoundedDict
from ..engine import Engine
from ..feature_list import FeatureList
from ..tasks import run_all
from .identity import Identity
from .tab import Tab

_REMEMBERED_TABS = 4096


class TabRegistry:
    """A service. `open` has the tabs that calls can name, and each new one gets `features`."""

    def __init__(self, engine: Engine) -> None:
        self.open: dict[int, Tab] = {}
        self.features = FeatureList((), is_attached=False)
        self.on_closed: list[Callable[[int, SketermError], None]] = []
        self.on_published: list[Callable[[Tab], None]] = []
        self._engine = engine
        self._handles = itertools.count(random.randrange(1, 1 << 19))
        self._closed: dict[int, SketermError] = BoundedDict(_REMEMBERED_TABS)
        self._members: dict[Identity, set[Tab]] = {}

    def next_handle(self) -> int:
        return next(self._handles)

    def new(self, handle: int | None = None, *, is_external: bool = False) -> Tab:
        handle = handle or self.next_handle()
        tab = Tab(self._engine, handle, self.features, is_external=is_external)
        tab.on_close.append(lambda: self._forget(tab))
        return tab

    def join(self, tab: Tab, identity: Identity) -> None:
        """Put `tab` in `identity`, which lasts at least until the tab closes."""
        tab.identity, tab.siblings = identity, self._members.setdefault(identity, set())
        tab.siblings.add(tab)
        tab.tasks.parent = identity.tasks
        identity.on_lost.add(tab.close)
        identity.hold()

    def of(self, identity: Identity) -> set[Tab]:
        return self._members.get(identity, set())

    def publish(self, tab: Tab) -> None:
        """Let calls name `tab`."""
        self.open[tab.handle] = tab
        for callback in self.on_published:
            callback(tab)
        if tab.opener:
            tab.opener.notify()

    def named(self, handle: int | None) -> Tab:
        """The tab that a call means."""
        if handle is None:
            if len(self.open) > 1:
                tabs = [
                    {"view": t.handle, "url": t.url, "title": t.title} for t in self.open.values()
                ]
                raise TargetRequiredError("several tabs are open; name one", details={"tabs": tabs})
            if not self.open:
                raise NotFoundError("no tab is open")
            return next(iter(self.open.values()))
        if tab := self.open.get(handle):
            tab.known = True
            return tab
        error = self._closed.get(handle) or PageClosedError(f"there is no tab {handle}")
        raise error.copy()

    async def prepare_to_close(self) -> None:
        """Let every tab store what it holds, as the engine is about to end."""

        async def prepare(tab: Tab) -> None:
            try:
                await tab.prepare_to_close()
            except Exception as error:
                self._engine.unsaved = str(error)

        await run_all(map(prepare, self.open.values()))

    def report_closed(self, handle: int, cause: SketermError) -> None:
        self._closed[handle] = cause
        for callback in self.on_closed:
            callback(handle, cause)

    def _forget(self, tab: Tab) -> None:
        if self.open.pop(tab.handle, None) and tab.failure:
            self.report_closed(tab.handle, tab.failure)
        if not hasattr(tab, "identity"):
            return
        tab.siblings.discard(tab)
        if not tab.siblings:
            self._members.pop(tab.identity, None)
        for popup in [other for other in tab.siblings if other.opener is tab]:
            popup.opener = None
            if not popup.known and popup.is_unattended:
                popup.close(tab.failure)
        tab.identity.on_lost.discard(tab.close)
        tab.identity.release()


def handle_in(arguments: Any) -> int | None:
    """Sketerm takes a tab's handle under either name."""
    pane: int | None = getattr(arguments, "pane", None)
    return getattr(arguments, "view", None) if pane is None else pane


def tabs_of(engine: Engine) -> TabRegistry:
    return engine.service(TabRegistry)
