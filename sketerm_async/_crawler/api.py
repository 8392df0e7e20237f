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
        follow: A selector, as in a schema. Only the links that it matches, or that are inside what
            it matches, are followed.
        prune: Whether to skip URLs like those that gave only duplicates or "not found" pages.
        sitemaps: True to read the start URLs' sitemaps, or the URLs of the sitemaps to read.
        max_pages_per_host: The most URLs to take from one host.
        max_query_variants: The most query strings to take for one path.
        handler: `await handler(page, visit)` runs on each page that loaded, before it is read.
            What it returns is the result's `data`. It runs again if the browser crashes meanwhile.
        handler_timeout: The seconds that one run of the handler may take.
        markdown: False skips extracting the main content.
        extract: A schema, as for `Page.extract`, or a list of them. Its records are each result's
            `records`.
        chunks: Make `records` of `Article.chunks`, with this as `max_chars`, or with this
            dictionary as its arguments.
        refresh: If the crawl at `state_path` is finished, visit its pages again. Each result's
            `change` says what it found. An unfinished crawl or refresh is resumed.
        max_gone: The largest share of a site's pages that a refresh may remove. Past it, or if
            the start URLs are gone, it changes no output and raises `FailedError`. 1 allows all.
        dedupe: Give one result for a page that has several URLs: with tracking parameters, with
            parameters in another order, by `rel=canonical`, or with the same content.
        robots: Whether to obey robots.txt.
        robots_meta: Whether to obey `noindex` and `nofollow`. Results report them either way.
        delay: The minimum seconds between two loads from one host.
        host_concurrency: The most loads at once from one host.
        retries: Further tries after a 429, 502, 503 or 504, a dropped connection or a lost browser.
        retry_failed: Retry the URLs that had a temporary failure in an earlier run.
        max_wait: End the crawl, with URLs left, rather than wait idle for longer than this.
        state_path: A SQLite file that holds the crawl, so that a later call resumes it.
        output: A file, or a folder for Markdown, to which each result is written exactly once.
        output_format: `"jsonl"`, `"csv"`, `"markdown"`, `"warc"`, or for records `"parquet"` or
            `"xlsx"`, if the name does not tell.
        rows: What a row of JSON Lines or CSV is: one of the `"pages"`, or one of their `"records"`.
            That is the default with `extract` or `chunks`. Otherwise it makes records of the list
            that the handler returns. A file of records is written whole when the crawl stops.
        fields: The only fields to write to JSON Lines or CSV, in this order.
        changes: A file to write when the crawl stops: the chunks, or the records with a key, to
            upsert and to delete since the last refresh.
        report: A CSV file to write when the crawl stops: each URL that was found, with its outcome.
        overwrite: Replace an `output` that this crawl did not write.
        cluster: A `distributed.Client`, or a scheduler's address: load pages on its workers.
        pool: A pool to use and leave open, in place of one made from `options`.
        options: For `open_pool`. With `cluster` they apply to each worker's pool; with `pool`,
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
