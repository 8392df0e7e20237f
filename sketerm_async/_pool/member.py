"""One browser of a pool, from its start to its end, with its tabs and its health.

`run` is the only task that starts or closes the browser, and no caller can cancel it. All else
that changes the books here is synchronous.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable

import anyio
import anyio.to_thread
import msgspec

from .._browser.base.faces import core_of
from .._browser.base.page_options import PageOptions
from .._browser.browser import Browser
from .._browser.opening import open_page
from .._browser.page import Page
from .._rpc.starting import DEFAULT_TIMEOUT
from .._wire.arguments.tabs import PingArguments
from .._wire.errors import (
    BrowserExitedError,
    ServerExitedError,
    SketermError,
    SketermTimeoutError,
)
from .options import PoolSettings
from .tabs import ReusableTab

BROWSER_LOST = (BrowserExitedError, ServerExitedError)
TICK = 1.0
_PROBE_SECONDS = 2.0
_TICKS_BETWEEN_MEMORY_CHECKS = 3
# A renderer grows with every document that it has shown.
TAB_LOADS = 250


class Totals(msgspec.Struct):
    fetches: int = 0
    leases: int = 0
    retries: int = 0
    restarts: int = 0
    recycles: int = 0
    tabs_opened: int = 0


class Member:
    def __init__(self, settings: PoolSettings, totals: Totals, after: Member | None) -> None:
        self.users = 0
        self.leases = 0
        self.retiring = False
        self.idle: list[ReusableTab] = []
        self.ended = anyio.Event()
        self.browser: Browser | None = None
        self._settings, self._totals = settings, totals
        # A profile is locked until the browser that has it is gone.
        self._previous_ended = after.ended if after and settings.has_profile else None
        self._ready = anyio.Event()
        self._failure: Exception = ServerExitedError("the pool was closed")
        self._scope = anyio.CancelScope()
        self._profile_page: Page | None = None
        self._opening_profile_page = anyio.Lock()
        self._served = 0
        self._chromium_deaths = 0
        self._expects_chromium = False
        self._is_over_memory = False
        self._is_measured = True

    async def run(self) -> None:
        try:
            with self._scope:
                if self._previous_ended:
                    await self._previous_ended.wait()
                async with self._settings.open_browser() as self.browser:
                    core_of(self.browser).connection.on_failure.append(lambda _: self._lose())
                    self._ready.set()
                    await self._maintain(self.browser)
        except Exception as error:
            self._failure = error
        finally:
            self.stop()
            self._ready.set()
            self.ended.set()

    def stop(self) -> None:
        self.retiring = True
        self.idle.clear()
        self._scope.cancel()

    async def started(self) -> Browser:
        if not self._ready.is_set():
            await self._ready.wait()
        if self.browser is None:
            raise self._failure.copy() if isinstance(self._failure, SketermError) else self._failure
        return self.browser

    def enter(self, *, is_a_page: bool) -> None:
        self.users += 1
        self._served += is_a_page
        self._is_measured = False

    def leave(self) -> None:
        self.users -= 1
        if self.retiring and not self.users:
            self.stop()

    def retire_if_due(self) -> None:
        """Take no more work if a limit is reached, and end once the present work is done."""
        is_due = self._is_over_memory or 0 < self._settings.recycle_pages <= self._served
        # A profile's next browser waits for this one: a lease that fetches would wait for itself.
        if is_due and not self.retiring and not (self.leases and self._settings.has_profile):
            self._totals.recycles += 1
            self.retiring = True
            self.close_idle(lambda _: True)
            if not self.users:
                self.stop()

    def take_idle(self, options: PageOptions) -> ReusableTab | None:
        # The newest first: its renderer is warm, and a surplus can go idle.
        for tab in reversed(self.idle):
            if tab.options == options:
                self.idle.remove(tab)
                return tab
        return None

    def keep(self, tab: ReusableTab) -> None:
        tab.idle_ticks = 0
        if self.retiring or tab.loads >= TAB_LOADS or tab.page.is_closed:
            core_of(tab.page).begin_close()
        else:
            self.idle.append(tab)

    def give_back(self, tab: ReusableTab) -> None:
        if tab.reusable:
            self.keep(tab)
        else:
            core_of(tab.page).begin_close()

    def close_idle(self, unwanted: Callable[[ReusableTab], bool]) -> list[anyio.Event]:
        closing = [tab for tab in self.idle if unwanted(tab)]
        return [core_of(tab.page).begin_close() for tab in closing]

    async def open(self, url: str | None, options: PageOptions) -> Page:
        browser = await self.started()
        deaths = self._chromium_deaths

        def ended(cause: Exception) -> None:
            self.idle[:] = [tab for tab in self.idle if not tab.page.is_closed]
            # The engine starts the next Chromium itself. Every page tells of the same death.
            if isinstance(cause, BrowserExitedError) and deaths == self._chromium_deaths:
                self._chromium_died()

        if url is None:
            # The caller's timeout is for a load, and may be too short for making a tab.
            options = options | {"timeout": max(options.get("timeout") or 0, DEFAULT_TIMEOUT)}
        try:
            if self._settings.has_profile:
                await self._hold_profile(browser)
            page = (await open_page(core_of(browser), url, options, is_pooled=True)).face
        except BrowserExitedError as error:
            ended(error)
            raise
        self._totals.tabs_opened += 1
        self._expects_chromium = True
        core_of(page).on_close.append(ended)
        return page

    async def _hold_profile(self, browser: Browser) -> None:
        """A profile's Chromium ends with its last page, and session cookies with it."""
        async with self._opening_profile_page:
            if core_of(browser).backend.supports("engine") and (
                self._profile_page is None or self._profile_page.is_closed
            ):
                options = self._settings.page | {"timeout": DEFAULT_TIMEOUT, "policy": None}
                held = await open_page(core_of(browser), None, options, is_pooled=True)
                self._profile_page = held.face

    async def check(self) -> None:
        """Raise one of `BROWSER_LOST` unless the browser answers. A silent one is ended."""
        browser = await self.started()
        seconds = self._settings.silence_timeout / 2
        # Twice, since the first wait may have run out while this process was the one held up.
        for _ in range(2):
            with contextlib.suppress(SketermTimeoutError):
                await core_of(browser).call(PingArguments(), timeout=seconds)
                return
        error = ServerExitedError(f"the browser answered nothing for {2 * seconds:g} s")
        core_of(browser).connection.fail(error)
        raise error.copy()

    async def has_chromium(self) -> bool:
        """Only an open page hears of Chromium's death, so one between pages is counted here."""
        if self.browser is None:
            return False
        opened = self._totals.tabs_opened
        with anyio.move_on_after(_PROBE_SECONDS), contextlib.suppress(SketermError):
            if (await self.browser.capabilities()).supports("web_engine_started"):
                return self._expects_chromium
            if self._expects_chromium and opened == self._totals.tabs_opened:
                self._chromium_died()
        return False

    def _chromium_died(self) -> None:
        self._chromium_deaths += 1
        self._totals.restarts += 1
        self._served, self._is_over_memory = self.users, False
        self._expects_chromium = False

    def _lose(self) -> None:
        if not self._scope.cancel_called:
            self._totals.restarts += 1
            self.stop()

    async def _maintain(self, browser: Browser) -> None:
        async with anyio.create_task_group() as tasks:
            for tick in itertools.count(1):
                await anyio.sleep(TICK)
                for tab in list(self.idle):
                    tab.idle_ticks += 1
                    if tab.idle_ticks == 2:
                        self.idle.remove(tab)
                        tasks.start_soon(self._blank, tab)
                if self.users:
                    with contextlib.suppress(SketermError):
                        await self.check()
                limit = self._settings.memory_limit
                due = tick % _TICKS_BETWEEN_MEMORY_CHECKS == 0 and not self._is_measured
                if limit and due and browser.pid:
                    self._is_measured = True
                    held = await anyio.to_thread.run_sync(own_memory, browser.pid)
                    self._is_over_memory = held > limit
                    self.retire_if_due()

    async def _blank(self, tab: ReusableTab) -> None:
        """An idle tab's last page would go on running, and making requests, for ever."""
        with contextlib.suppress(SketermError):
            navigation = await tab.page.goto("about:blank", timeout=TICK)
            room = self.users + len(self.idle) < self._settings.concurrency
            if navigation.ok and navigation.settled and tab.reusable and room and not self.retiring:
                self.idle.insert(0, tab)
                return
        core_of(tab.page).begin_close()


def own_memory(pid: int) -> int:
    """The resident bytes of a process and its descendants, less the files that they share."""
    import psutil

    total = 0
    with contextlib.suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in (root, *root.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                memory = process.memory_info()
                total += memory.rss - getattr(memory, "shared", 0)
    return total
