"""`crawl`: checks its options, and opens what they name."""

import os
import uuid
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import anyio.lowlevel

from .._browser.base.faces import core_of
from .._browser.base.options import check_names
from .._browser.base.page_options import secrets_in
from .._browser.records.schema import Field, Schemas, load_schemas
from .._browser.records.selectors import parse_selector
from .._browser.records.sources import SchemaSource
from .._browser.records.values import restore
from .._platform import filesystem
from .._pool.fetch_options import FetchOptions
from .._pool.options import PoolOptions, check_count, check_seconds, pool_settings
from .._pool.pool import Pool, open_pool
from .._reader.article import Article
from .._reader.chunks import Chunk
from .._wire.errors import InvalidArgsError
from .._wire.extras import require_extra
from .._wire.version import USER_AGENT
from .changes import ChangeDetector, ComparisonOptions
from .frontier import Frontier
from .iteration import Crawl, ResultQueue
from .loading import Loader, LoadOptions, LoginLoader, pool_loader
from .logins import Logins, has_login
from .output.files import Output, fact_name
from .output.formats import OutputFormat
from .output.options import TABLE_FORMATS, OutputOptions, OutputRows, format_of, open_outputs
from .output.redacting import Redaction
from .output.table import Columns
from .pages.history import History, KnownPage
from .pages.markup import MarkupOptions
from .pages.records import Records
from .pages.similarity import digest_of
from .refreshing import Refresh
from .results import CrawlHandler
from .scheduler import Scheduler
from .scope import CrawlScope, Rules, UrlPatterns
from .stages.base import ScheduleOptions
from .stages.verdicts import load_verdicts
from .state import open_state, translated_errors
from .urls import checked_url

_STARTS_PER_CHECKPOINT = 1000
# A page that was read with other values of these is loaded again in a refresh.
_CONTENT_OPTIONS = (
    *("render", "documents", "wait_for", "scroll", "load_more", "whole_page", "content_selector"),
    *("exclude_selectors", "markdown_links", "markdown_images", "locale", "download_dir"),
)

# A draft's name is this much longer than that of its file.
_DRAFT_ROOM = 16


@asynccontextmanager
async def crawl(
    urls: str | Iterable[str],
    *,
    max_pages: int | None = None,
    max_depth: int | None = None,
    scope: CrawlScope = "site",
    include: UrlPatterns = (),
    exclude: UrlPatterns = (),
    follow: str | None = None,
    prune: bool = True,
    sitemaps: bool | str | Iterable[str] = False,
    max_pages_per_host: int | None = None,
    max_query_variants: int | None = 10_000,
    handler: CrawlHandler | None = None,
    handler_timeout: float = 300.0,
    markdown: bool = True,
    extract: SchemaSource | None = None,
    chunks: int | Mapping[str, Any] | None = None,
    refresh: bool = False,
    max_gone: float = 0.3,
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
    changes: str | os.PathLike[str] | None = None,
    report: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    cluster: Any = None,
    pool: Pool | None = None,
    **options: Unpack[PoolOptions],
) -> AsyncIterator[Crawl]:
    """Crawl from `urls`, following links. The block gets a `Crawl` to read with `async for`.

    A URL that fails gives a result that is not `ok`. An error that stops the whole crawl, such as a
    missing browser or a full disk, is raised by the iterator. Leaving the block stops all loads.

    Args:
        urls: The start URLs. `include`, `exclude` and the limits do not apply to them.
        max_pages: Stop after this many loads, counting those of earlier runs with the same state.
        max_depth: How many links deep to go from a start URL; 0 follows none.
        scope: Which hosts to crawl. `"site"` is a start URL's host, with or without `www.`, and its
            subdomains. `"host"` is that host alone, and `"any"` the whole web.
        include: Follow only links that match one of these patterns. A compiled regex may match any
            part of the URL. In a string, `*` is any text and a final `$` the end; it matches from
            the start of the path if it begins with `/`, from the start of the URL if it begins with
            a scheme, and otherwise anywhere.
        exclude: Do not follow links that match one of these patterns.
        follow: Follow only links that match this CSS selector, or are inside an element that does.
            It may use `:has-text()`.
        prune: Skip URLs that resemble those that gave only duplicates or "not found" pages.
        sitemaps: True to find and read the start URLs' sitemaps, or the URLs of sitemaps to read.
        max_pages_per_host: The maximum number of URLs from one host.
        max_query_variants: The maximum number of different query strings for one path.
        handler: `await handler(page, visit)` runs on each page that loaded, before it is read. Its
            return value is the result's `data`. It runs again if the browser crashes meanwhile.
        handler_timeout: Seconds that one call of the handler may take.
        markdown: False skips converting the main content to Markdown.
        extract: A schema as for `Page.extract`, or a list of them, to fill each result's `records`.
        chunks: Split each page with `Article.chunks` to fill its `records`. Give `max_chars`, or a
            dictionary of that method's arguments.
        refresh: If the crawl at `state_path` is finished, visit its pages again, and report what
            differs in each result's `change`. An unfinished crawl or refresh is resumed.
        max_gone: The largest fraction of a site's pages that a refresh may remove. If more are
            gone, or the start URLs are, it changes no output and raises `FailedError`. 1 allows any
            loss.
        dedupe: Give one result for a page that has several URLs: with tracking parameters, with
            parameters in another order, by `rel=canonical`, or with the same content.
        robots: Whether to obey robots.txt.
        robots_meta: Whether to obey `noindex` and `nofollow`. Results report them either way.
        delay: The minimum seconds between two loads from one host.
        host_concurrency: The maximum number of simultaneous loads from one host.
        retries: How often to retry after a 429, 502, 503 or 504, a dropped connection or a browser
            crash.
        retry_failed: Retry the URLs that had a temporary failure in an earlier run.
        max_wait: If all remaining URLs must wait longer than this many seconds, as after a
            `Retry-After`, end the crawl and leave them queued.
        state_path: A SQLite file for the crawl's progress, so that a later call resumes it.
        output: A file, or a folder for Markdown, to which each result is written exactly once.
        output_format: The format, if the suffix of `output` does not tell it: `"jsonl"`, `"csv"`,
            `"markdown"`, `"warc"`, `"warc.gz"`, or for records `"parquet"` or `"xlsx"`.
        rows: Whether the output has a row for each of the `"pages"` or of their `"records"`. The
            default is `"records"` with `extract` or `chunks`. Without those, the records are the
            list that the handler returns. A file of records is written when the crawl stops.
        fields: The only fields to write to JSON Lines, CSV, Parquet or XLSX, in this order.
        changes: A file to write when the crawl stops, with the rows to upsert and to delete since
            the last refresh. It needs `chunks`, or a `key` in each schema.
        report: A CSV file to write when the crawl stops: each URL that was found, with its outcome.
        overwrite: Replace an existing `output` that this crawl did not write.
        cluster: A Dask `distributed.Client` or scheduler address, whose workers load the pages.
        pool: An existing pool to use and leave open, in place of one made from `options`.
        options: `PoolOptions`. With `cluster` they apply to each worker's pool; with `pool`, only
            `FetchOptions` are allowed. `user_agent` also selects the rules of robots.txt. Its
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
    schemas = None if extract is None else load_schemas(extract)
    chunking = None if chunks is None else _chunk_arguments(chunks)
    paths = [
        None if each is None else filesystem.long_path(Path(each), _DRAFT_ROOM)
        for each in (state_path, output, changes, report)
    ]
    path, out, changes_path, report_path = paths
    format = format_of(out, output_format) if out else None
    columns = _columns(fields, schemas, has_chunks=bool(chunking))
    rows = rows or ("records" if columns.known and format in (None, *TABLE_FORMATS) else "pages")
    writing = OutputOptions(out, format, rows, columns, changes_path, report_path, overwrite)
    writing.check(has_other_fields=not columns.known)
    files = [each.resolve() for each in paths if each]
    faults = {
        "one file cannot be both the output and the state, the changes or the report": len(files)
        > len(set(files)),
        "a folder of Markdown cannot be written with markdown=False": format == "markdown"
        and not markdown,
        "chunks are made of Markdown, so markdown cannot be False": chunking and not markdown,
        "give either extract or chunks: both make records": chunking and schemas,
        "rows of records need extract, chunks or a handler": rows == "records"
        and not (columns.known or handler),
        "changes need chunks, or a key in each schema": changes
        and not (chunking or (schemas and all(each.key for each in schemas.each))),
        "a refresh needs the state of the crawl: give --state (state_path=)": refresh and not path,
        f"max_gone is a share from 0 to 1, not {max_gone!r}": type(max_gone) not in (int, float)
        or not 0 <= max_gone <= 1,
        "give either pool or cluster: a cluster's workers have their own": pool is not None
        and cluster is not None,
    }
    if fault := next((fault for fault, holds in faults.items() if holds), None):
        raise InvalidArgsError(fault)
    if pool is not None:
        check_names(options, FetchOptions)
    fetch_options = pool_settings(options).fetch
    in_effect: Any = (core_of(pool).settings.fetch if pool else {}) | fetch_options
    if in_effect.get("documents") and cluster is None:
        require_extra("documents", "documents=True")
    user_agent = in_effect.get("user_agent")
    fetch_options["user_agent"] = USER_AGENT if user_agent is None else user_agent
    if handler and in_effect.get("render") == "never":
        raise InvalidArgsError('a handler needs a browser, so render cannot be "never"')
    is_signed_in, logins = has_login(in_effect), Logins(in_effect)
    rules = Rules(include=include, exclude=exclude, max_depth=max_depth, has_login=is_signed_in)
    followed = None if follow is None else parse_selector("follow", follow)
    schedule = ScheduleOptions(
        dedupe=dedupe,
        has_login=is_signed_in,
        obeys_nofollow=robots_meta,
        max_pages=max_pages,
        has_max_depth=max_depth is not None,
        obey_robots=robots,
        user_agent=user_agent or USER_AGENT,
        delay=delay,
        host_concurrency=host_concurrency,
        retries=retries,
        max_wait=max(max_wait, delay),
        max_gone=max_gone,
        finds_sitemaps=sitemaps is True,
        prune=prune,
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
            typed = partial(restore, fields=schemas.fields if schemas else {})
            records = Records(state, typed, are_chunks=bool(chunking))
            refreshing = Refresh(state, frontier, history, records)
            frontier.reconsider()
            is_spent = max_pages is not None and state.counts.loads >= max_pages
            is_due = refresh and state.counts.positions and (is_spent or not frontier.queued)
            if is_due or refreshing.was_refused:
                refreshing.begin()
            await _add_starts(frontier, logins, urls, sitemaps)
            frontier.reconsider()
            if retry_failed:
                frontier.requeue_failed()
            redaction = Redaction(secrets_in(in_effect))
            outputs = stack.enter_context(open_outputs(writing, state, history, records, redaction))
            refreshing.prepare(outputs)
            state.commit()
            verdicts = load_verdicts(state)
        load_options = LoadOptions(
            markdown,
            handler,
            handler_timeout,
            fetch_options,
            verdicts,
            schemas=schemas,
            chunks=chunking,
            data_as_records=rows == "records" and not columns.known,
            markup=MarkupOptions(followed, is_signed_in, dedupe),
        )
        sizes = chunking and {n: getattr(v, "__qualname__", v) for n, v in chunking.items()}
        recipe = [markdown, bool(handler), schemas, sizes, dedupe, robots_meta, follow]
        recipe += [in_effect.get(name) for name in _CONTENT_OPTIONS]
        comparing = ComparisonOptions(
            recipe=digest_of(recipe, out and format == "markdown" and fact_name(out, state)),
            cache_epoch=uuid.uuid4().hex if state.counts.refreshes else None,
            dedupe=dedupe,
            obeys_noindex=robots_meta,
            has_output=partial(_is_still_there, outputs),
        )
        detector = ChangeDetector(frontier, history, comparing)
        loader = await stack.enter_async_context(_open_loader(cluster, pool, options, load_options))
        loader = LoginLoader(loader, logins)
        scheduler = Scheduler(state, frontier, history, records, detector, loader, schedule)
        queue = ResultQueue(scheduler, refreshing, outputs)
        async with queue.running():
            yield Crawl(queue)


def _chunk_arguments(chunks: int | Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(chunks, Mapping):
        check_count(1, chunks=chunks)
    arguments = {"overlap": 0, **chunks} if isinstance(chunks, Mapping) else {"max_chars": chunks}
    Article(url="", title="", markdown="", text="").chunks(**arguments)
    return arguments


def _columns(fields: Sequence[str] | None, schemas: Schemas | None, *, has_chunks: bool) -> Columns:
    chosen = (fields.split(",") if isinstance(fields, str) else fields) or None
    if schemas:
        return Columns(chosen, {**schemas.fields}, any(each.key for each in schemas.each))
    known: dict[str, Field | None] = dict.fromkeys(Chunk.__struct_fields__)
    return Columns(chosen, known | {"headings": Field(type="list")} if has_chunks else {}, False)


def _is_still_there(outputs: Sequence[Output], page: KnownPage) -> bool:
    has_file = not page.download_path or Path(page.download_path).exists()
    return has_file and all(output.has(page) for output in outputs)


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


async def _add_starts(
    frontier: Frontier,
    logins: Logins,
    urls: str | Iterable[str],
    sitemaps: bool | str | Iterable[str],
) -> None:
    if not isinstance(sitemaps, bool):
        for url in map(checked_url, [sitemaps] if isinstance(sitemaps, str) else sitemaps):
            frontier.add_site(url)
            frontier.add_sitemap(url, 0)
            logins.add_sites([url])
    for count, url in enumerate(map(checked_url, [urls] if isinstance(urls, str) else urls), 1):
        if sitemaps is True:
            frontier.add_sitemap_search(url)
        frontier.add_start(frontier.spelling(url))
        if count == 1:
            logins.add_sites([url])
        if count % _STARTS_PER_CHECKPOINT == 0:
            await anyio.lowlevel.checkpoint()
    logins.add_sites(frontier.start_urls())
