"""Doing a crawl's requests in a pool. The scheduler sees only a `Loader`, so it may be far away."""

import contextlib
import hashlib
import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import anyio
import anyio.to_thread
import msgspec

from .._browser.page import Page
from .._browser.records.schema import Schema
from .._browser.records.values import records_of
from .._pool.core import PoolCore
from .._pool.fetch_options import FetchOptions
from .._pool.fetching import Fetched, result_of
from .._pool.files import File
from .._pool.member import BROWSER_LOST
from .._pool.request import FetchRequest, MaySend
from .._pool.result import FetchOutcome
from .._pool.verdicts import Verdict
from .._reader.article import Article
from .._wire.codec import parse
from .._wire.version import USER_AGENT
from .pages import likeness
from .pages.markup import Links, directives, links_of
from .plain import plain
from .results import CrawlHandler, CrawlResult, Visit
from .robots import product_token

logger = logging.getLogger("sketerm_async.crawl")

_TEMPORARY_REDIRECTS = (302, 303, 307)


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
    schema: Schema | None = None
    chunks: int | None = None
    data_as_records: bool = False
    dedupe: bool = False
    has_login: bool = False
    obeys_nofollow: bool = False


class Task(NamedTuple):
    url: str
    depth: int
    validators: dict[str, str]
    cache_epoch: str | None
    earlier_file: str | None
    """Where an earlier run saved this URL's download."""


class Loaded(NamedTuple):
    result: CrawlResult
    landed_url: str
    """Where the load ended, before a handler could move on."""
    links: tuple[str, ...] = ()
    """The links to follow."""
    added: tuple[str, ...] = ()
    """Those that the handler added."""
    verdicts: Mapping[str, Verdict] = {}
    """What `render="auto"` learned from this page."""
    markup: Links = Links()
    is_static: bool = False
    """Whether an answer of 304 would mean that the result is the same."""
    is_temporary: bool = False
    """Whether the URL redirects, and says that this will not last."""
    digest: str | None = None
    essence: str | None = None
    sketch: bytes | None = None


class Loader(Protocol):
    @property
    def capacity(self) -> int:
        """How many requests can run at once."""

    async def page(self, task: Task, may_send: MaySend) -> Loaded:
        """Load a page, or raise `PostponedError` if `may_send` says no just before the request."""

    async def file(self, url: str, max_bytes: int) -> File: ...


class PoolLoader:
    def __init__(self, pool: PoolCore, load_options: LoadOptions) -> None:
        self._pool = pool
        self._load_options = load_options
        self.capacity = pool.statistics().concurrency

    async def page(self, task: Task, may_send: MaySend) -> Loaded:
        load_options, url, depth = self._load_options, task.url, task.depth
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
            reader={} if load_options.chunks else None,
            queries=load_options.schema.queries() if load_options.schema else None,
            validators=task.validators or None,
            cache_epoch=task.cache_epoch,
        )
        fetched = await self._pool.load(request, math.inf)
        fields = msgspec.structs.asdict(result_of(url, fetched))
        result = CrawlResult(**fields | changes, depth=depth)
        hops = fetched.navigation.redirects
        loaded = Loaded(
            result,
            landed_url or result.final_url,
            verdicts=learned,
            is_static=bool(result.download_path or (fetched.is_static and not on_page)),
            is_temporary=bool(hops) and hops[0].status in _TEMPORARY_REDIRECTS,
        )
        arguments = loaded, fetched, task, load_options
        if load_options.schema or load_options.chunks or result.download_path:
            loaded = await anyio.to_thread.run_sync(_examined, *arguments)
        else:
            loaded = _examined(*arguments)
        # An error page's links are a site's menu at best, and at worst a trap.
        is_page = result.status is not None and result.status < 400
        links = result.links if is_page and (visit is None or visit.follow_links) else ()
        return loaded._replace(links=links, added=tuple(visit._added) if visit else ())

    async def file(self, url: str, max_bytes: int) -> File:
        return await self._pool.fetch_file(url, self._load_options.fetch_options, max_bytes)


def _examined(loaded: Loaded, fetched: Fetched, task: Task, options: LoadOptions) -> Loaded:
    """With its records, its digests and what its markup says."""
    result = loaded.result
    if result.download_path:
        path = _in_place_of(Path(result.download_path), task.earlier_file)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        result = msgspec.structs.replace(result, download_path=str(path))
        return loaded._replace(result=result, digest=digest)
    if not result.ok:
        return loaded
    asked = directives(result, product_token(options.fetch_options.get("user_agent") or ""))
    result = msgspec.structs.replace(
        result,
        records=_records(result, fetched, options),
        noindex="noindex" in asked,
        nofollow="nofollow" in asked,
    )
    loaded = loaded._replace(result=result, digest=likeness.content_digest(result))
    if options.dedupe or options.has_login or options.obeys_nofollow:
        loaded = loaded._replace(markup=links_of(result))
    if options.dedupe:
        loaded = loaded._replace(essence=likeness.essence(result), sketch=likeness.sketch(result))
    return loaded


def _in_place_of(path: Path, earlier: str | None) -> Path:
    if earlier and Path(earlier).parent == path.parent:
        with contextlib.suppress(OSError):
            return path.replace(earlier)
    return path


def _records(result: CrawlResult, fetched: Fetched, options: LoadOptions) -> list[dict[str, Any]]:
    records = []
    if options.schema and fetched.matches:
        records = records_of(fetched.matches, options.schema)
    if options.chunks and fetched.article:
        whole = {"url": result.final_url, "title": result.title, **fetched.article}
        records = plain(parse(whole, Article).chunks(max_chars=options.chunks))
    if options.data_as_records and (data := plain(result.data)) is not None:
        items = data if isinstance(data, list) else [data]
        records += [item if isinstance(item, dict) else {"value": item} for item in items]
    return records


async def pool_loader(pool: PoolCore, load_options: LoadOptions) -> PoolLoader:
    options = load_options.fetch_options
    if options.get("user_agent") == USER_AGENT and not await pool.supports("engine"):
        logger.warning("this server cannot set a user agent, so sites will see its own")
        load_options = replace(load_options, fetch_options=options | {"user_agent": None})
    pool.verdicts.adopt(load_options.verdicts)
    return PoolLoader(pool, load_options)
