"""One kind of Chromium: its pool, which starts on first use, in the service's terms."""

import math
from collections.abc import Awaitable, Callable
from typing import TypeVar

from .._browser.base.page_options import PageOptions
from .._browser.page import Page
from .._pool.core import PoolCore
from .._pool.fetching import Fetched
from .._pool.options import PoolOptions, pool_settings
from .._pool.request import FetchRequest
from .._pool.slots import Slot
from .._wire.errors import (
    BrowserExitedError,
    InvalidArgsError,
    QueueTimeoutError,
    SketermError,
    UnavailableError,
)
from .failures import Cause, Failure

T = TypeVar("T")


class Browsers:
    def __init__(self, options: PoolOptions) -> None:
        self.pool = PoolCore(pool_settings(options))
        self.is_alive = False
        self._has_started = False

    async def check(self) -> None:
        """Bring `is_alive` up to date."""
        self.is_alive = await self.pool.has_chromium()

    async def admit(self) -> Slot:
        """A new request's slot. Raises `Failure` if the queue is full or does not move in time."""
        try:
            return await self.pool.reserve()
        except QueueTimeoutError as error:
            raise Failure("queue_timeout", error.message) from None

    async def readmit(self) -> Slot:
        """One more slot for a request that was admitted, however long that takes."""
        return await self.pool.reserve(math.inf)

    async def run(self, work: Callable[[Page], Awaitable[T]], options: PageOptions) -> T:
        """`work` on a blank page with an identity of its own. The caller holds a slot."""
        await self._start()
        if self.pool.statistics().leased == 1:
            await self.check()
        has_page = False

        async def on_page(page: Page) -> T:
            nonlocal has_page
            has_page = True
            return await work(page)

        try:
            return await self.pool.run(on_page, options)
        except (InvalidArgsError, UnavailableError) as error:
            if has_page or isinstance(error, BrowserExitedError):
                raise
            raise Failure(_why_no_page(error), error.message) from None

    async def fetch(self, request: FetchRequest) -> Fetched:
        """The caller holds a slot."""
        await self._start()
        try:
            return await self.pool.load_in_slot(request)
        except BrowserExitedError:
            raise
        except (InvalidArgsError, UnavailableError) as error:
            raise Failure(_why_no_page(error), error.message) from None

    async def _start(self) -> None:
        if not self._has_started:
            try:
                await self.pool.start()
            except SketermError as error:
                raise Failure("launch_failed", error.message) from None
            self._has_started = True


def _why_no_page(error: SketermError) -> Cause:
    if isinstance(error, InvalidArgsError):
        return "invalid_config"
    return "launch_failed" if "stderr" in error.details else "chrome_not_found"
