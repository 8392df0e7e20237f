"""One kind of Chromium: its pool, which starts on first use, and the queue for its tabs."""

import contextlib
from collections.abc import AsyncIterator
from typing import Unpack

import anyio

from .._browser.base.page_options import PageOptions
from .._browser.browser import Browser
from .._browser.page import Page
from .._pool.options import PoolOptions
from .._pool.pool import Pool, open_pool
from .._wire.errors import BrowserExitedError, InvalidArgsError, SketermError, UnavailableError
from .failures import Cause, Failure
from .queue import Queue
from .settings import Settings

_CHECK_SECONDS = 2


class Engine:
    def __init__(
        self, settings: Settings, options: PoolOptions, lifetime: contextlib.AsyncExitStack
    ) -> None:
        self.queue = Queue(settings)
        self.is_alive = False
        self._options = options
        self._lifetime = lifetime
        self._starting = anyio.Lock()
        self._pool: Pool | None = None
        self._browser: Browser | None = None
        self._known_restarts = 0
        # The pool hears of a death only from a page that was open at the time.
        self._idle_deaths = 0

    @property
    def restarts(self) -> int:
        return self._pool.statistics().restarts + self._idle_deaths if self._pool else 0

    async def check(self) -> None:
        """Bring `is_alive` up to date."""
        browser, known = self._browser, self._known_restarts
        if browser is None:
            return
        running = False
        with anyio.move_on_after(_CHECK_SECONDS), contextlib.suppress(SketermError):
            running = (await browser.capabilities()).supports("web_engine_started")
            if not running and self.restarts == known:
                self._idle_deaths += 1
        if known == self._known_restarts:
            self.is_alive = running

    @contextlib.asynccontextmanager
    async def lease(self, **options: Unpack[PageOptions]) -> AsyncIterator[Page]:
        """A blank page with an identity of its own. The caller holds a turn."""
        if self.queue.busy == 1:
            await self.check()
        async with contextlib.AsyncExitStack() as held:
            try:
                page = await held.enter_async_context((await self._started()).lease(**options))
            except InvalidArgsError as error:
                raise Failure("invalid_config", error.message) from None
            except UnavailableError as error:
                if isinstance(error, BrowserExitedError):
                    raise
                cause: Cause = "launch_failed" if "stderr" in error.details else "chrome_not_found"
                raise Failure(cause, error.message) from None
            self.is_alive, self._browser, self._known_restarts = True, page.browser, self.restarts
            yield page

    async def _started(self) -> Pool:
        if self._pool is None:
            async with self._starting:
                try:
                    self._pool = self._pool or await self._lifetime.enter_async_context(
                        open_pool(**self._options)
                    )
                except SketermError as error:
                    raise Failure("launch_failed", error.message) from None
        return self._pool
