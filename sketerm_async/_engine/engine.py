"""The engine's books: its Chromium processes, identities, tabs and background tasks."""

import asyncio
import itertools
import logging
import random
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from typing import Any, TypeVar

from .._wire.errors import NotFoundError, PageClosedError, SketermError, TargetRequiredError
from .chromium.process import Chromium
from .chromium.devtools import DevToolsError
from .egress.egress import Egress
from .core.identity import Identity
from .chromium.pages import Pages
from .chromium.settings import Settings
from .core.tab import Tab

T = TypeVar("T")

_REMEMBERED_TABS = 4096
_SAVE_TIMEOUT = 7.0

log = logging.getLogger(__name__)


class Engine:
    """`spare` is a Chromium with no options, begun early. The first launch takes it or ends it."""

    def __init__(self, settings: Settings, spare: Chromium | None = None) -> None:
        self.settings = settings
        self.tabs: dict[int, Tab] = {}
        self.identities: dict[Hashable, Identity] = {}
        self.processes: set[Chromium] = set()
        self.numbers = itertools.count(1)
        # Run at shutdown, last first, once every Chromium has gone.
        self.on_close: list[Callable[[], Awaitable[object]]] = []
        self.on_tab_closed: list[Callable[[int, SketermError], None]] = []
        self._handles = itertools.count(random.randrange(1, 1 << 19))
        self._closed_tabs: dict[int, SketermError] = {}
        self._shared: dict[Hashable, asyncio.Task[Pages]] = {}
        self._services: dict[Callable[[Engine], Any], Any] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        self._spare = spare and self._own(spare)

    def service(self, factory: Callable[["Engine"], T]) -> T:
        """The engine's one `factory(engine)`, made on first use."""
        if factory not in self._services:
            self._services[factory] = factory(self)
        service: T = self._services[factory]
        return service

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run `work` in the background until it ends or the engine does."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def new_tab(self) -> Tab:
        return Tab(self, next(self._handles))

    def publish(self, tab: Tab) -> None:
        """Let calls name `tab`."""
        self.tabs[tab.handle] = tab
        if tab.opener:
            tab.opener.notify()

    def tab(self, handle: int | None) -> Tab:
        """The tab that a call means."""
        if handle is None:
            if len(self.tabs) > 1:
                tabs = [
                    {"view": t.handle, "url": t.url, "title": t.title} for t in self.tabs.values()
                ]
                raise TargetRequiredError("several tabs are open; name one", details={"tabs": tabs})
            if not self.tabs:
                raise NotFoundError("no tab is open")
            return next(iter(self.tabs.values()))
        if tab := self.tabs.get(handle):
            tab.known = True
            return tab
        error = self._closed_tabs.get(handle) or PageClosedError(f"there is no tab {handle}")
        raise error.copy()

    def forget(self, tab: Tab) -> None:
        """The second half of `Tab.close`."""
        if self.tabs.pop(tab.handle, None) and tab.failure:
            self._closed_tabs[tab.handle] = tab.failure
            for callback in self.on_tab_closed:
                callback(tab.handle, tab.failure)
            if len(self._closed_tabs) > _REMEMBERED_TABS:
                del self._closed_tabs[next(iter(self._closed_tabs))]
        if not hasattr(tab, "identity"):
            return
        identity = tab.identity
        identity.tabs.discard(tab)
        for popup in [other for other in identity.tabs if other.opener is tab]:
            popup.opener = None
            if not popup.known and self.settings.headless:
                popup.close(tab.failure)
        identity.release()
        if tab.targets:
            for target in tab.targets.values():
                if target.type != "page":
                    target.session.end(DevToolsError("the page was closed"))
            self.spawn(identity.pages.close(tab.main.id, tab.session))

    async def launch(self, **options: Any) -> Pages:
        """Start a Chromium, with the options of its constructor."""
        chromium, self._spare = self._spare, None
        if chromium is None or not chromium.alive or any(options.values()):
            if chromium:
                self.spawn(self._retire(chromium))
            chromium = self._own(Chromium(self.settings, **options))
        pages = Pages(self, chromium)
        await chromium.started()
        return pages

    async def shared_chromium(self, egress: Egress | None) -> Pages:
        """The Chromium for identities with this way out, started or replaced as needed."""
        prefix, flags = (egress.prefix, egress.flags) if egress else ((), ())
        launch = self._shared.get((prefix, flags))
        if not launch or (
            launch.done() and (launch.exception() or not launch.result().chromium.alive)
        ):
            launch = self._shared[prefix, flags] = self.spawn(
                self.launch(prefix=prefix, flags=flags)
            )
        return await asyncio.shield(launch)

    async def close(self) -> None:
        """Save the profiles in use, then end everything."""
        saving = [each.end() for each in list(self.identities.values()) if each.kind == "named"]
        if saving:
            await asyncio.wait(saving, timeout=_SAVE_TIMEOUT)
        while self._tasks or self.processes:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*map(self._retire, list(self.processes)))
            await asyncio.gather(*self._tasks, return_exceptions=True)
        while self.on_close:
            await self.on_close.pop()()

    def _own(self, chromium: Chromium) -> Chromium:
        self.processes.add(chromium)
        chromium.on_exit.append(lambda _: self.spawn(self._retire(chromium)))
        return chromium

    async def _retire(self, chromium: Chromium) -> None:
        await chromium.close()
        self.processes.discard(chromium)

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        # One of ours means that a page or a browser went away, which its callers are told.
        if error and not isinstance(error, SketermError):
            log.error("a background task failed", exc_info=error)
