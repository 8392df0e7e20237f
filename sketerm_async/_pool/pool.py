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
        """What is in use and waiting now, and the totals so far."""
        return self._core.statistics()

    async def fetch(
        self,
        url: str,
        *,
        markdown: bool = True,
        queue_timeout: float | None = None,
        **options: Unpack[FetchOptions],
    ) -> FetchResult:
        """Load `url` and read it. `markdown=False` skips extracting the main content.

        A failed load raises nothing: check `ok` and `warnings`.
        If the browser dies
        the fetch is tried once more, so the server may see the request twice. `options` override
        the pool's for this fetch.

        It raises only for other causes: `QueueTimeoutError`, a bad option, a browser that
        cannot start, or `ServerExitedError` once the pool is closed. Cancelling closes the tab.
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
        """Open a new page for the block, as `Browser.open_page` does.

        It counts towards the pool's `concurrency`, and is closed at the end with its popups. If its
        browser dies its calls raise, since only the caller knows whether they are safe to repeat;
        the next lease gets a new browser.
        """
        with await self._core.reserve(queue_timeout):
            async with self._core.lease(url, options) as page:
                yield page

    async def aclose(self) -> None:
        """End every browser, in bounded time, even if cancelled.

        Fetches that wait or are under way raise `ServerExitedError`, as do later ones.
        """
        await self._core.aclose()


def _check_extras(options: FetchOptions) -> None:
    if options.get("documents"):
        require_extra("documents", "documents=True")


async def start_pool(**options: Unpack[PoolOptions]) -> Pool:
    """Start a pool that any task may `aclose`. If this raises or is cancelled, nothing is left."""
    _check_extras(options)
    async with contextlib.AsyncExitStack() as undo:
        pool = await undo.enter_async_context(Pool(PoolCore(pool_settings(options))))
        await core_of(pool).start()
        undo.pop_all()
    return pool


@contextlib.asynccontextmanager
async def open_pool(**options: Unpack[PoolOptions]) -> AsyncIterator[Pool]:
    """Open a pool of tabs, and close it at the end of the block. See `PoolOptions`.

    However the block ends, every browser ends with it. The block may be entered in one task and
    left in another.
    """
    async with await start_pool(**options) as pool:
        yield pool
