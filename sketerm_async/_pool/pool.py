"""`Pool`: a bounded set of tabs, over browsers that are replaced when they die or grow."""

import contextlib
from collections.abc import AsyncIterator
from typing import Unpack

import anyio.abc

from .._browser.base.faces import Face, core_of
from .._browser.base.page_options import PageOptions
from .._browser.page import Page
from .._wire.extras import require_extra
from .._wire.public import public
from .core import PoolCore
from .fetch_options import FetchOptions
from .options import PoolOptions, pool_settings
from .request import FetchRequest
from .result import FetchResult, PoolStatistics


@public
class Pool(Face[PoolCore], anyio.abc.AsyncResource):
    """A pool of tabs, for loading many URLs at once.

    Get one from `open_pool`. Any task may use or close it.
    """

    def statistics(self) -> PoolStatistics:
        """Return the pool's current use and its totals so far."""
        return self._core.statistics()

    async def fetch(
        self,
        url: str,
        *,
        markdown: bool = True,
        queue_timeout: float | None = None,
        **options: Unpack[FetchOptions],
    ) -> FetchResult:
        """Load `url` and return its HTML, Markdown and links. Any number of tasks may call it.

        A failed load raises nothing: check the result's `ok` and `warnings`. If the browser
        crashes, the fetch is retried once, so the site may see the request twice. `markdown=False`
        skips the Markdown, and `options` override the pool's. Cancelling closes the tab.

        It raises `QueueTimeoutError` if no tab is free within `queue_timeout` seconds, and
        `ServerExitedError` once the pool is closed. It also raises for an invalid option, or if the
        browser cannot start.
        """
        _check_extras(options)
        return await self._core.fetch(FetchRequest(url, options, markdown), queue_timeout)

    @contextlib.asynccontextmanager
    async def lease(
        self,
        url: str | None = None,
        *,
        queue_timeout: float | None = None,
        **options: Unpack[PageOptions],
    ) -> AsyncIterator[Page]:
        """Open a new page in the pool for the block, as `Browser.open_page` does.

        The page counts towards the pool's `concurrency`, and is closed with its popups when the
        block ends. If the browser crashes, the page's calls raise and are not retried; the next
        lease gets a new browser.
        """
        with await self._core.reserve(queue_timeout):
            async with self._core.lease(url, options) as page:
                yield page

    async def aclose(self) -> None:
        """Close the pool and all its browsers, in bounded time, even if cancelled.

        Waiting, running and later fetches raise `ServerExitedError`.
        """
        await self._core.aclose()


def _check_extras(options: FetchOptions) -> None:
    if options.get("documents"):
        require_extra("documents", "documents=True")


async def start_pool(**options: Unpack[PoolOptions]) -> Pool:
    """Start a pool without an `async with` block. See `PoolOptions`.

    Any task may `aclose` it. If this raises or is cancelled, nothing is left running.
    """
    _check_extras(options)
    async with contextlib.AsyncExitStack() as undo:
        pool = await undo.enter_async_context(Pool(PoolCore(pool_settings(options))))
        await core_of(pool).start()
        undo.pop_all()
    return pool


@contextlib.asynccontextmanager
async def open_pool(**options: Unpack[PoolOptions]) -> AsyncIterator[Pool]:
    """Open a pool of tabs for loading many URLs at once. See `PoolOptions`.

    The pool and its browsers close at the end of the block, also after an error or a cancellation.
    The block may be entered in one task and left in another.
    """
    async with await start_pool(**options) as pool:
        yield pool
