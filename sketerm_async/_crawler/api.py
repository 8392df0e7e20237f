"""`crawl`: checks its options, opens what they name, and hands out results."""

import os
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, Self, Unpack

import anyio
import anyio.lowlevel
import anyio.to_thread
from ada_url import URL

from .._browser.base.options import check_names
from .._pool.fetch_options import FetchOptions
from .._pool.options import PoolOptions, check_count, check_seconds, pool_settings
from .._pool.pool import Pool, core_of, open_pool
from .._wire.errors import ConflictError, InvalidArgsError
from .._wire.page.navigation import without_credentials
from .._wire.public import public
from .._wire.version import USER_AGENT
from .background import first_error, running
from .formats import OutputFormat
from .frontier import Frontier
from .loading import Loader, LoadOptions, pool_loader
from .outputs import Output, format_of, open_output
from .results import CrawlHandler, CrawlResult, CrawlStatistics
from .scheduler import Finished, ScheduleOptions, Scheduler
from .scope import CrawlScope, Rules, UrlPatterns
from .state import State, open_state, translated_errors
from .stored_verdicts import load_verdicts
from .urls import normalize

_STARTS_PER_CHECKPOINT = 1000


@public
class Crawl:
    """A running crawl: an async iterator of `CrawlResult`, in the order that they finish.

    A result counts as delivered when the next is asked for. So one task iterates at a time, and a
    result that was being worked on when the program stopped comes again in the next run.
    """

    def __init__(self, state: State, scheduler: Scheduler, output: Output | None) -> None:
        self._state = state
        self._scheduler = scheduler
        self._output = output
        self._handed: Finished | None = None
        self._failure: BaseException | None = None
        self._is_over = self._is_closed = self._is_asked = False

    def statistics(self) -> CrawlStatistics:
        """Where the crawl stands. It can still be asked after the block."""
        return self._scheduler.statistics()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> CrawlResult:
        if self._is_asked:
            raise ConflictError("another task is already waiting for this crawl's next result")
        self._is_asked = True
        try:
            return await self._next()
        finally:
            self._is_asked = False

    async def _next(self) -> CrawlResult:
        scheduler = self._scheduler
        # Before the first await: a consumer that is being cancelled has still dealt with this one.
        if self._handed and not self._is_closed:
            with translated_errors(self._state.path):
                scheduler.delivered(self._handed)
                self._handed = None
                if self._output:
                    self._output.mark()
                self._state.commit()
        await anyio.lowlevel.checkpoint()
        while not (scheduler.finished or self._is_over):
            await scheduler.changed()
        if self._is_closed:
            raise ConflictError("this crawl's block was left; iterate inside it")
        if not scheduler.finished:
            raise self._failure or StopAsyncIteration
        if self._output:
            await anyio.to_thread.run_sync(self._output.write, scheduler.finished[0].result)
        self._handed = scheduler.finished.popleft()
        scheduler.notify()
        return self._handed.result

    async def _run(self) -> None:
        try:
            with translated_errors(self._state.path):
                try:
                    await self._scheduler.run()
                except ExceptionGroup as group:
                    # Every load in flight meets the same fault, and one telling of it is enough.
                    raise first_error(group) from None
        except Exception as error:
            self._failure = error
        finally:
            self._is_over = True
            self._scheduler.notify()


@asynccontextmanager
async def crawl(
    urls: str | Iterable[str],
    *,
    max_pages: int | None = None,
    max_depth: int | None = None,
    scope: CrawlScope = "site",
    include: UrlPatterns = (),
    exclude: UrlPatterns = (),
    sitemaps: bool | str | Iterable[str] = False,
    max_pages_per_host: int | None = None,
    max_query_variants: int | None = 10_000,
    handler: CrawlHandler | None = None,
    handler_timeout: float = 300.0,
    markdown: bool = True,
    robots: bool = True,
    delay: float = 0.0,
    host_concurrency: int = 4,
    retries: int = 2,
    retry_failed: bool = False,
    max_wait: float = 900.0,
    state_path: str | os.PathLike[str] | None = None,
    output: str | os.PathLike[str] | None = None,
    output_format: OutputFormat | None = None,
    overwrite: bool = False,
    cluster: Any = None,
    pool: Pool | None = None,
    **options: Unpack[PoolOptions],
) -> AsyncIterator[Crawl]:
    """Crawl from `urls`, following links, and yield an iterator of the results.

    A URL that fails is a result. What stops the whole crawl, such as a missing browser or a full
    disk, is raised by the iterator. Leaving the block, in any way, stops every load.

    Args:
        urls: The start URLs. `include`, `exclude` and the limits do not apply to them.
        max_pages: Stop after this many loads, those of earlier runs included.
        max_depth: How many links to follow from a start URL; 0 follows none.
        scope: `"site"` is a start URL's host, with or without `www.`, and its subdomains.
            `"host"` is that host alone, and `"any"` the whole web.
        include: If given, a link must match one of these. A compiled regex is searched for in the
            URL. In a string, `*` is any text and a final `$` the end; it matches from the start of
            the path if it begins with `/`, of the URL if with a scheme, and otherwise anywhere.
        exclude: A link must match none of these.
        sitemaps: True to read the start URLs' sitemaps, or the URLs of the sitemaps to read.
        max_pages_per_host: The most URLs to take from one host.
        max_query_variants: The most query strings to take for one path.
        handler: `await handler(page, visit)` runs on each page that loaded, before it is read.
            What it returns is the result's `data`. It runs again if the browser dies under it.
        handler_timeout: The seconds that one run of the handler may take.
        markdown: False skips extracting the main content.
        robots: Whether to obey robots.txt.
        delay: The least seconds between two loads from one host.
        host_concurrency: The most loads at once from one host.
        retries: Further tries after a 429, 502, 503 or 504, a dropped connection or a lost browser.
        retry_failed: Queue again what failed in earlier runs for a cause that may have passed.
        max_wait: End the crawl, with URLs left, rather than wait idle for longer than this.
        state_path: A SQLite file that holds the crawl, so that a later call carries on with it.
        output: A file, or a folder for Markdown, to which each result is written exactly once.
        output_format: `"jsonl"`, `"csv"`, `"markdown"` or `"warc"`, if the name does not tell.
        overwrite: Replace an `output` that this crawl did not write.
        cluster: A `distributed.Client`, or a scheduler's address: load pages on its workers.
        pool: A pool to use and leave open, in place of one made from `options`.
        options: For `open_pool`. With `cluster` they hold for each worker's pool; with `pool`,
            only `FetchOptions` are allowed. `user_agent` is also what robots.txt is read for. Its
            default is the pool's, or else names this library; `""` keeps the browser's own.
    """
    check_count(0, max_pages=max_pages, max_depth=max_depth, retries=retries)
    check_count(
        1,
        host_concurrency=host_concurrency,
        max_pages_per_host=max_pages_per_host,
        max_query_variants=max_query_variants,
    )
    check_seconds(delay=delay, max_wait=max_wait, handler_timeout=handler_timeout)
    rules = Rules(include=include, exclude=exclude, max_depth=max_depth)
    format = None if output is None else format_of(Path(output), output_format)
    if format == "markdown" and not markdown:
        raise InvalidArgsError("a folder of Markdown cannot be written with markdown=False")
    if pool is not None and cluster is not None:
        raise InvalidArgsError("give either pool or cluster: a cluster's workers have their own")
    if pool is not None:
        check_names(options, FetchOptions)
    fetch_options = pool_settings(options).fetch
    inherited = core_of(pool).settings.fetch if pool else {}
    user_agent = (inherited | fetch_options).get("user_agent")
    fetch_options["user_agent"] = USER_AGENT if user_agent is None else user_agent
    if handler and (inherited | fetch_options).get("render") == "never":
        raise InvalidArgsError('a handler needs a browser, so render cannot be "never"')
    schedule = ScheduleOptions(
        max_pages=max_pages,
        depth_matters=max_depth is not None,
        obey_robots=robots,
        user_agent=user_agent or USER_AGENT,
        delay=delay,
        host_concurrency=host_concurrency,
        retries=retries,
        max_wait=max(max_wait, delay),
    )
    path = None if state_path is None else Path(state_path)
    async with AsyncExitStack() as stack:
        state = stack.enter_context(open_state(path))
        with translated_errors(path):
            frontier = Frontier(
                state,
                rules,
                reach=scope,
                max_pages_per_host=max_pages_per_host,
                max_query_variants=max_query_variants,
            )
            await _add_starts(frontier, urls, sitemaps)
            if retry_failed:
                frontier.requeue_failed()
            sink = None
            if output is not None and format is not None:
                sink = stack.enter_context(
                    open_output(Path(output), format, state, overwrite=overwrite)
                )
            state.commit()
            verdicts = load_verdicts(state)
        load_options = LoadOptions(markdown, handler, handler_timeout, fetch_options, verdicts)
        loader = await stack.enter_async_context(_open_loader(cluster, pool, options, load_options))
        results = Crawl(state, Scheduler(state, frontier, loader, schedule), sink)
        try:
            async with running(results._run):
                try:
                    yield results
                finally:
                    results._is_closed = True
        finally:
            if results._failure is None:
                with translated_errors(path):
                    state.commit()


@asynccontextmanager
async def _open_loader(
    cluster: Any, pool: Pool | None, options: PoolOptions, load_options: LoadOptions
) -> AsyncIterator[Loader]:
    if cluster is not None:
        # Dask is an extra, and slow to import.
        from .cluster import open_cluster_loader

        async with open_cluster_loader(cluster, load_options, options) as loader:
            yield loader
    elif pool is None:
        async with open_pool(**options) as pool:
            yield await pool_loader(core_of(pool), load_options)
    else:
        try:
            yield await pool_loader(core_of(pool), load_options)
        finally:
            await core_of(pool).close_idle_tabs(load_options.fetch_options)


def _start_url(text: object) -> str:
    url = normalize(text) if isinstance(text, str) else None
    if url is None:
        shown = without_credentials(text)[:200] if isinstance(text, str) else text
        raise InvalidArgsError(f"{shown!r} is not an http:// or https:// URL")
    if "@" in str(text) and ((parsed := URL(str(text))).username or parsed.password):
        raise InvalidArgsError(
            f"{url} was given with credentials, which would be saved with the crawl: "
            "send an Authorization header, or use a profile"
        )
    return url


async def _add_starts(
    frontier: Frontier, urls: str | Iterable[str], sitemaps: bool | str | Iterable[str]
) -> None:
    if not isinstance(sitemaps, bool):
        for url in map(_start_url, [sitemaps] if isinstance(sitemaps, str) else sitemaps):
            frontier.add_site(url)
            frontier.add_sitemap(url, 0)
    for count, url in enumerate(map(_start_url, [urls] if isinstance(urls, str) else urls), 1):
        if sitemaps is True:
            frontier.add_sitemap_search(url)
        frontier.add_start(url)
        if count % _STARTS_PER_CHECKPOINT == 0:
            await anyio.lowlevel.checkpoint()
