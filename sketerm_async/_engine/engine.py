"""What the whole engine shares: its settings, Chromium processes, services and task group."""

import itertools
from collections.abc import Awaitable, Callable, Hashable
from typing import Any, TypeVar

from .._wire.errors import BrowserExitedError, SketermError
from .chromium.devtools import accepted
from .chromium.instance import Instance
from .chromium.launch import Process
from .chromium.pages import Pages
from .chromium.process import Chromium
from .chromium.settings import Settings
from .tasks import Shared, TaskGroup, run_all

C = TypeVar("C", bound=Instance)
T = TypeVar("T")


class Engine:
    """`spare` is a Chromium with no options, begun early. The first launch takes it or ends it."""

    def __init__(self, settings: Settings, spare: Process | None = None) -> None:
        self.settings = settings
        self.processes: set[Instance] = set()
        self.tasks = TaskGroup()
        self.numbers = itertools.count(1)
        # Run at shutdown, last first, once every Chromium has gone.
        self.on_close: list[Callable[[], Awaitable[object]]] = []
        self.before_close: list[Callable[[], Awaitable[object]]] = []
        self.on_launch: list[Callable[[Pages], None]] = []
        # What could last not be stored, which the client is told as the engine exits.
        self.unsaved = ""
        self._shared: dict[Hashable, Shared[Pages]] = {}
        self._services: dict[Callable[[Engine], Any], Any] = {}
        self._opened_there: set[str] = set()
        self._spare = self._own(Chromium(spare)) if spare else None

    def service(self, factory: Callable[["Engine"], T]) -> T:
        """The engine's one `factory(engine)`, made on first use."""
        if factory not in self._services:
            self._services[factory] = factory(self)
        service: T = self._services[factory]
        return service

    async def launch(self, **options: Any) -> Pages:
        """Start a Chromium, with the options of a `Process`, or attach to the one named."""
        pages = await self._attach() if self.settings.is_attached else self._start(options)
        chromium = pages.chromium
        for callback in self.on_launch:
            callback(pages)
        await chromium.started()
        try:
            await accepted(pages.pausing)
        except SketermError:
            await self._retire(chromium)
            raise
        return pages

    async def shared_chromium(self, prefix: tuple[str, ...], flags: tuple[str, ...]) -> Pages:
        """The Chromium that runs behind `prefix` with `flags`, started or replaced as needed."""
        launch = self._shared.get((prefix, flags))
        if (
            not launch
            or launch.has_failed
            or (launch.is_done and not launch.result().chromium.alive)
        ):
            launch = self.tasks.share(self.launch(prefix=prefix, flags=flags))
            self._shared[prefix, flags] = launch
        return await launch

    async def close(self) -> None:
        """End everything."""
        while self.before_close:
            await self.before_close.pop()()
        self.tasks.cancel(BrowserExitedError("the engine is closing"))
        while self.processes:
            await run_all(map(self._retire, list(self.processes)))
        await self.tasks.wait()
        while self.on_close:
            await self.on_close.pop()()

    def _start(self, options: dict[str, Any]) -> Pages:
        chromium, self._spare = self._spare, None
        if chromium is None or not chromium.alive or any(options.values()):
            if chromium:
                self.tasks.start(self._retire(chromium))
            chromium = self._own(Chromium(Process(self.settings, **options)))
        return Pages(chromium, headless=self.settings.headless)

    async def _attach(self) -> Pages:
        from .chromium.remote.browser import RemoteChromium
        from .chromium.remote.connecting import connect
        from .chromium.remote.pages import RemotePages

        assert self.settings.cdp_url is not None
        socket = await connect(self.settings.cdp_url, self.settings.cdp_headers)
        pages = RemotePages(self._own(RemoteChromium(socket)), self._opened_there)
        self.before_close.append(pages.leave)
        return pages

    def _own(self, chromium: C) -> C:
        self.processes.add(chromium)
        chromium.on_exit.append(lambda _: self.tasks.start(self._retire(chromium)))
        return chromium

    async def _retire(self, chromium: Instance) -> None:
        await chromium.close()
        self.processes.discard(chromium)
