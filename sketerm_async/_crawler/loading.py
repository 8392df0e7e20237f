"""Doing a crawl's requests in a pool. The scheduler sees only a `Loader`, so it may be far away."""

import logging
import math
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import anyio
import msgspec

from .._browser.base.page_options import PageOptions
from .._browser.page import Page
from .._pool.fetching import failure_of
from .._pool.member import LOST
from .._pool.pool import Gate, Pool
from .._pool.result import FetchOutcome
from .._wire.capabilities import Extension
from .._wire.errors import SketermTimeoutError
from .._wire.version import __version__
from .files import File, fetch_file, file_of
from .results import CrawlResult, Handler, Visit

USER_AGENT = f"Mozilla/5.0 (compatible; sketerm-async/{__version__})"

logger = logging.getLogger("sketerm_async.crawl")


@dataclass(frozen=True)
class Recipe:
    """How every page of one crawl is loaded."""

    markdown: bool
    handler: Handler | None
    handler_timeout: float
    # A route may hold a password, and Dask logs the arguments of a task that fails.
    page_options: PageOptions = field(repr=False)


@dataclass(frozen=True)
class Loaded:
    result: CrawlResult
    landed_url: str
    """Where the load ended, before a handler could move on."""
    links: tuple[str, ...] = ()
    """The links to follow."""


class Loader(Protocol):
    @property
    def capacity(self) -> int:
        """How many requests can run at once."""

    async def page(self, url: str, depth: int, gate: Gate) -> Loaded:
        """Load a page, or raise `NotNowError` if `gate` is shut just before the request."""

    async def file(self, url: str, max_bytes: int) -> File: ...


class PoolLoader:
    def __init__(self, pool: Pool, recipe: Recipe) -> None:
        self._pool = pool
        self._recipe = recipe
        self.capacity = pool.statistics().concurrency

    async def page(self, url: str, depth: int, gate: Gate) -> Loaded:
        recipe = self._recipe
        visit: Visit | None = None
        landed_url: str | None = None
        changes: dict[str, Any] = {}

        async def act(page: Page) -> bool:
            nonlocal visit, landed_url
            assert recipe.handler is not None
            landed_url = page.navigation.url
            # This may be the second run, after the browser died under the first.
            changes.clear()
            visit = Visit(url, depth, lambda: page.url)
            try:
                with anyio.move_on_after(recipe.handler_timeout):
                    changes["data"] = await recipe.handler(page, visit)
                    return True
                error = f"the handler took more than {recipe.handler_timeout:g} s"
            except LOST:
                raise
            except Exception as raised:
                error = f"{type(raised).__name__}: {raised}"
            changes.update(outcome=FetchOutcome.HANDLER_ERROR, error=error)
            return False

        fetched = await self._pool._fetch(
            url,
            recipe.page_options,
            markdown=recipe.markdown,
            queue_timeout=math.inf,
            gate=gate,
            act=act if recipe.handler else None,
        )
        result = CrawlResult(**msgspec.structs.asdict(fetched) | changes, depth=depth)
        # An error page's links are a site's menu at best, and at worst a trap.
        is_page = result.status is not None and result.status < 400
        links = result.links if is_page and (visit is None or visit.follow_links) else ()
        added = visit._added if visit else ()
        return Loaded(result, landed_url or result.final_url, (*links, *added))

    async def file(self, url: str, max_bytes: int) -> File:
        options = self._recipe.page_options
        try:
            async with self._pool._spare_tab(url, options) as tab:
                file = await fetch_file(tab.page, url, max_bytes, options.get("timeout"))
                tab.reusable &= file.status is not None
        except (*LOST, SketermTimeoutError) as error:
            file = file_of(failure_of(url, error))
        self._pool._slots.check_open()
        return file


async def pool_loader(pool: Pool, recipe: Recipe) -> PoolLoader:
    options = recipe.page_options
    if options.get("user_agent") == USER_AGENT and not await pool._has(Extension.PAGE_IDENTITY):
        logger.warning("this server cannot set a user agent, so sites will see its own")
        recipe = replace(recipe, page_options=options | {"user_agent": None})
    return PoolLoader(pool, recipe)
