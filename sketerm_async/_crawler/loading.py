"""Doing a crawl's requests in a pool. The scheduler sees only a `Loader`, so it may be far away."""

import logging
import math
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import anyio
import msgspec

from .._browser.page import Page
from .._pool.core import PoolCore
from .._pool.fetch_options import FetchOptions
from .._pool.files import File
from .._pool.member import BROWSER_LOST
from .._pool.request import FetchRequest, MaySend
from .._pool.result import FetchOutcome
from .._pool.verdicts import Verdict
from .._wire.capabilities import Extension
from .._wire.version import USER_AGENT
from .results import CrawlHandler, CrawlResult, Visit

logger = logging.getLogger("sketerm_async.crawl")


@dataclass(frozen=True)
class LoadOptions:
    """How every page of one crawl is loaded."""

    markdown: bool
    handler: CrawlHandler | None
    handler_timeout: float
    # A route may hold a password, and Dask logs the arguments of a task that fails.
    fetch_options: FetchOptions = field(repr=False)
    verdicts: dict[str, Verdict] = field(default_factory=dict, repr=False)
    """What `render="auto"` learned in earlier runs."""


@dataclass(frozen=True)
class Loaded:
    result: CrawlResult
    landed_url: str
    """Where the load ended, before a handler could move on."""
    links: tuple[str, ...] = ()
    """The links to follow."""
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    """What `render="auto"` learned from this page."""


class Loader(Protocol):
    @property
    def capacity(self) -> int:
        """How many requests can run at once."""

    async def page(self, url: str, depth: int, may_send: MaySend) -> Loaded:
        """Load a page, or raise `PostponedError` if `may_send` says no just before the request."""

    async def file(self, url: str, max_bytes: int) -> File: ...


class PoolLoader:
    def __init__(self, pool: PoolCore, load_options: LoadOptions) -> None:
        self._pool = pool
        self._load_options = load_options
        self.capacity = pool.statistics().concurrency

    async def page(self, url: str, depth: int, may_send: MaySend) -> Loaded:
        load_options = self._load_options
        visit: Visit | None = None
        landed_url: str | None = None
        changes: dict[str, Any] = {}

        async def run_handler(page: Page) -> bool:
            nonlocal visit, landed_url
            assert load_options.handler is not None
            landed_url = page.navigation.url
            # This may be the second run, after the browser died under the first.
            changes.clear()
            visit = Visit(url, depth, lambda: page.url)
            try:
                with anyio.move_on_after(load_options.handler_timeout):
                    changes["data"] = await load_options.handler(page, visit)
                    return True
                error = f"the handler took more than {load_options.handler_timeout:g} s"
            except BROWSER_LOST:
                raise
            except Exception as raised:
                error = f"{type(raised).__name__}: {raised}"
            changes.update(outcome=FetchOutcome.HANDLER_ERROR, error=error)
            return False

        learned: dict[str, Verdict] = {}
        on_page = run_handler if load_options.handler else None
        request = FetchRequest(
            url,
            load_options.fetch_options,
            load_options.markdown,
            may_send,
            on_page,
            learned.__setitem__,
        )
        fetched = await self._pool.fetch(request, math.inf)
        result = CrawlResult(**msgspec.structs.asdict(fetched) | changes, depth=depth)
        # An error page's links are a site's menu at best, and at worst a trap.
        is_page = result.status is not None and result.status < 400
        links = result.links if is_page and (visit is None or visit.follow_links) else ()
        added = visit._added if visit else ()
        return Loaded(result, landed_url or result.final_url, (*links, *added), learned)

    async def file(self, url: str, max_bytes: int) -> File:
        return await self._pool.fetch_file(url, self._load_options.fetch_options, max_bytes)


async def pool_loader(pool: PoolCore, load_options: LoadOptions) -> PoolLoader:
    options = load_options.fetch_options
    if options.get("user_agent") == USER_AGENT and not await pool.supports(Extension.PAGE_IDENTITY):
        logger.warning("this server cannot set a user agent, so sites will see its own")
        load_options = replace(load_options, fetch_options=options | {"user_agent": None})
    pool.verdicts.adopt(load_options.verdicts)
    return PoolLoader(pool, load_options)
