"""`crawl`: checks its options, and opens what they name."""

import os
import uuid
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import anyio
import anyio.lowlevel
import anyio.to_thread
from ada_url import URL

from .._browser.base.faces import core_of
from .._browser.base.options import check_names
from .._browser.records.methods import SchemaSource
from .._browser.records.schema import load_schema
from .._browser.records.values import restore
from .._pool.fetch_options import FetchOptions
from .._pool.options import PoolOptions, check_count, check_seconds, pool_settings
from .._pool.pool import Pool, open_pool
from .._wire.errors import InvalidArgsError
from .._wire.page.navigation import without_credentials
from .._wire.version import USER_AGENT
from .background import running
from .frontier import Frontier
from .iteration import Crawl
from .judge import Judge, JudgeOptions
from .loading import Loader, LoadOptions, pool_loader
from .output.choice import Choice, OutputRows, format_of, open_output
from .output.files import Output, fact_name
from .output.formats import OutputFormat
from .output.report import Report
from .pages.history import History, Known
from .pages.likeness import digest_of
from .results import CrawlHandler
from .scheduler import ScheduleOptions, Scheduler
from .scope import CrawlScope, Rules, UrlPatterns
from .state import Counts, State, open_state, translated_errors
from .stored_verdicts import load_verdicts
from .urls import normalize

_STARTS_PER_CHECKPOINT = 1000
_LOGIN_OPTIONS = ("profile", "profile_dir", "storage_state", "http_credentials")
_LOGIN_HEADERS = ("cookie", "authorization")
# A page that was read with other values of these is loaded again in a refresh.
_CONTENT_OPTIONS = (
    *("render", "documents", "wait_for", "scroll", "whole_page", "content_selector"),
    *("exclude_selectors", "markdown_links", "markdown_images", "locale", "download_dir"),
)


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
    extract: SchemaSource | None = None,
    chunks: int | None = None,
    refresh: bool = False,
    dedupe: bool = False,
    robots: bool = True,
    robots_meta: bool = False,
    delay: float = 0.0,
    host_concurrency: int = 4,
    retries: int = 2,
    retry_failed: bool = False,
    max_wait: float = 900.0,
    state_path: str | os.PathLike[str] | None = None,
    output: str | os.PathLike[str] | None = None,
    output_format: OutputFormat | None = None,
    rows: OutputRows | None = None,
    fields: Sequence[str] | None = None,
    report: str | os.PathLike[str] | None = None,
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
        extract: A schema, as for `Page.extract`. Its records are each result's `records`.
        chunks: Make `records` of `Article.chunks`, with this as `max_chars`.
        refresh: If the crawl at `state_path` is finished, visit its pages again. Each result's
            `change` says what it found. An unfinished crawl or refresh is carried on.
        dedupe: Give one result for a page that has several URLs: with tracking parameters, with
            parameters in another order, by `rel=canonical`, or with the same content.
        robots: Whether to obey robots.txt.
        robots_meta: Whether to obey `noindex` and `nofollow`. Results report them either way.
        delay: The least seconds between two loads from one host.
        host_concurrency: The most loads at once from one host.
        retries: Further tries after a 429, 502, 503 or 504, a dropped connection or a lost browser.
        retry_failed: Queue again what failed in earlier runs for a cause that may have passed.
        max_wait: End the crawl, with URLs left, rather than wait idle for longer than this.
        state_path: A SQLite file that holds the crawl, so that a later call carries on with it.
        output: A file, or a folder for Markdown, to which each result is written exactly once.
        output_format: `"jsonl"`, `"csv"`, `"markdown"` or `"warc"`, if the name does not tell.
        rows: What a row of JSON Lines or CSV is: one of the `"pages"`, or one of their `"records"`.
            That is the default with `extract` or `chunks`. Otherwise it makes records of the list
            that the handler returns. A file of records is written whole when the crawl stops.
        fields: The only fields to write to JSON Lines or CSV, in this order.
        report: A CSV file to write when the crawl stops: each URL met, and what became of it.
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
        chunks=chunks,
        host_concurrency=host_concurrency,
        max_pages_per_host=max_pages_per_host,
        max_query_variants=max_query_variants,
    )
    check_seconds(delay=delay, max_wait=max_wait, handler_timeout=handler_timeout)
    schema = None if extract is None else load_schema(extract)
    path, out, report_path = (
        None if each is None else Path(each) for each in (state_path, output, report)
    )
    format = format_of(out, output_format) if out else None
    record_fields = [*schema.fields] if schema else ["markdown", "headings", "url"] * bool(chunks)
    rows = rows or ("records" if record_fields and format in (None, "jsonl", "csv") else "pages")
    fields = fields.split(",") if isinstance(fields, str) else fields
    choice = Choice(out, format, rows, fields or None, record_fields or None, overwrite)
    choice.check()
    files = [each.resolve() for each in (path, out, report_path) if each]
    faults = {
        f"{out or report_path} cannot be both the output and the state, or the report": len(files)
        > len(set(files)),
        "a folder of Markdown cannot be written with markdown=False": format == "markdown"
        and not markdown,
        "chunks are made of Markdown, so markdown cannot be False": chunks and not markdown,
        "give either extract or chunks: both make records": chunks and schema,
        "rows of records need extract, chunks or a handler": rows == "records"
        and not (record_fields or handler),
        "a refresh needs the state of the crawl: give --state (state_path=)": refresh and not path,
    }
    if fault := next((fault for fault, holds in faults.items() if holds), None):
        raise InvalidArgsError(fault)
    if pool is not None and cluster is not None:
        raise InvalidArgsError("give either pool or cluster: a cluster's workers have their own")
    if pool is not None:
        check_names(options, FetchOptions)
    fetch_options = pool_settings(options).fetch
    inherited = core_of(pool).settings.fetch if pool else {}
    in_effect: Mapping[str, Any] = inherited | fetch_options
    user_agent = in_effect.get("user_agent")
    fetch_options["user_agent"] = USER_AGENT if user_agent is None else user_agent
    if handler and in_effect.get("render") == "never":
        raise InvalidArgsError('a handler needs a browser, so render cannot be "never"')
    has_login = any(in_effect.get(name) for name in _LOGIN_OPTIONS) or any(
        name.lower() in _LOGIN_HEADERS for name in in_effect.get("headers") or ()
    )
    rules = Rules(include=include, exclude=exclude, max_depth=max_depth, has_login=has_login)
    schedule = ScheduleOptions(
        dedupe=dedupe,
        has_login=has_login,
        obeys_nofollow=robots_meta,
        max_pages=max_pages,
        depth_matters=max_depth is not None,
        obey_robots=robots,
        user_agent=user_agent or USER_AGENT,
        delay=delay,
        host_concurrency=host_concurrency,
        retries=retries,
        max_wait=max(max_wait, delay),
    )
    async with AsyncExitStack() as stack:
        state = stack.enter_context(open_state(path))
        with translated_errors(path):
            frontier = Frontier(
                state,
                rules,
                reach=scope,
                max_pages_per_host=max_pages_per_host,
                max_query_variants=max_query_variants,
                dedupe=dedupe,
            )
            history = History(state)
            frontier.reconsider()
            is_spent = max_pages is not None and state.counts.loads >= max_pages
            if refresh and state.counts.positions and (is_spent or not frontier.queued):
                _begin_refresh(state, frontier, history)
            await _add_starts(frontier, urls, sitemaps)
            frontier.reconsider()
            if retry_failed:
                frontier.requeue_failed()
            sink = stack.enter_context(open_output(choice, state, history))
            outputs = [sink] if sink else []
            if report_path:
                outputs.append(Report(report_path, state, overwrite=overwrite))
            state.commit()
            verdicts = load_verdicts(state)
        load_options = LoadOptions(
            markdown,
            handler,
            handler_timeout,
            fetch_options,
            verdicts,
            schema=schema,
            chunks=chunks,
            data_as_records=rows == "records" and not record_fields,
            dedupe=dedupe,
            has_login=has_login,
            obeys_nofollow=robots_meta,
        )
        recipe: list[object] = [markdown, bool(handler), schema, chunks, dedupe, robots_meta]
        recipe += [in_effect.get(name) for name in _CONTENT_OPTIONS]
        judging = JudgeOptions(
            recipe=digest_of(recipe, out and format == "markdown" and fact_name(out, state)),
            cache_epoch=uuid.uuid4().hex if state.counts.refreshes else None,
            dedupe=dedupe,
            obeys_noindex=robots_meta,
            has_login=has_login,
            has_output=partial(_is_still_there, sink),
            restore=partial(restore, schema=schema) if schema else dict,
        )
        judge = Judge(frontier, history, judging)
        loader = await stack.enter_async_context(_open_loader(cluster, pool, options, load_options))
        scheduler = Scheduler(state, frontier, history, judge, loader, schedule)
        results = Crawl(state, scheduler, outputs)
        try:
            async with running(results._run):
                try:
                    yield results
                finally:
                    results._is_closed = True
        finally:
            results._finish()


def _begin_refresh(state: State, frontier: Frontier, history: History) -> None:
    state.counts = Counts(state.counts.positions, refreshes=state.counts.refreshes + 1)
    # The old copy of a robots.txt stays, to stand in if the site does not answer.
    state.db.execute("UPDATE robots SET fetched_at = 0")
    frontier.begin_refresh()
    history.begin_refresh()


def _is_still_there(output: Output | None, page: Known) -> bool:
    has_file = not page.download_path or Path(page.download_path).exists()
    return has_file and (output is None or output.has(page))


@asynccontextmanager
async def _open_loader(
    cluster: Any, pool: Pool | None, options: PoolOptions, load_options: LoadOptions
) -> AsyncIterator[Loader]:
    if cluster is not None:
        # Dask is an extra, and slow to import.
        from .cluster.loader import open_cluster_loader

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
        frontier.add_start(frontier.spelling(url))
        if count % _STARTS_PER_CHECKPOINT == 0:
            await anyio.lowlevel.checkpoint()
