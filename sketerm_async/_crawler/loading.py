"""Doing a crawl's requests in a pool. The scheduler sees only a `Loader`, so it may be far away."""

import contextlib
import hashlib
import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import anyio
import anyio.to_thread
import msgspec

from .._browser.page import Page
from .._browser.records.schema import Schemas
from .._browser.records.values import key_of, records_of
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
from .._wire.errors import InvalidArgsError
from .._wire.version import USER_AGENT
from .logins import Logins
from .pages import similarity
from .pages.markup import Markup, MarkupOptions, directives, markup_of
from .pages.records import Record, stored
from .results import CrawlHandler, CrawlResult, Visit
from .robots import product_token
from .serializing import to_plain_data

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
    schemas: Schemas | None = None
    chunks: Mapping[str, Any] | None = None
    """The arguments of `Article.chunks`."""
    data_as_records: bool = False
    markup: MarkupOptions = field(default_factory=MarkupOptions)


class Task(NamedTuple):
    url: str
    depth: int
    validators: dict[str, str]
    cache_epoch: str | None
    earlier_file: str | None
    """Where an earlier run saved this URL's download."""
    data: bytes | None = None
    follow_only: str | None = None
    options: FetchOptions = {}  # noqa: RUF012 - never changed
    """Laid over the crawl's."""

    def __repr__(self) -> str:
        return "<Task>"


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
    markup: Markup = Markup()
    is_static: bool = False
    """Whether an answer of 304 would mean that the result is the same."""
    is_temporary: bool = False
    """Whether the URL redirects, and says that this will not last."""
    digest: str | None = None
    essence: str | None = None
    words: bytes | None = None
    fingerprints: similarity.Fingerprints = similarity.Fingerprints()
    records: Sequence[Record] = ()
    has_own_records: bool = False
    """Whether it has records other than chunks."""
    stopped_at: str | None = None
    """The target of a redirect that was not followed."""


class Loader(Protocol):
    @property
    def capacity(self) -> int:
        """How many requests can run at once."""

    async def page(self, task: Task, may_send: MaySend) -> Loaded:
        """Load a page, or raise `PostponedError` if `may_send` says no just before the request."""

    async def file(self, url: str, max_bytes: int, options: FetchOptions | None = None) -> File: ...


class LoginLoader:
    """Keeps the caller's login from the hosts that are not to have it."""

    def __init__(self, loader: Loader, logins: Logins) -> None:
        self._loader, self._logins = loader, logins

    @property
    def capacity(self) -> int:
        return self._loader.capacity

    async def page(self, task: Task, may_send: MaySend) -> Loaded:
        options = self._logins.options_for(task.url)
        return await self._loader.page(task._replace(options=options), may_send)

    async def file(self, url: str, max_bytes: int, options: FetchOptions | None = None) -> File:
        return await self._loader.file(url, max_bytes, self._logins.options_for(url))


class PoolLoader:
    def __init__(self, pool: PoolCore, load_options: LoadOptions) -> None:
        self._pool = pool
        self._load_options = load_options
        has_handler = bool(load_options.handler)
        self.capacity = pool.capacity(load_options.fetch_options, has_handler=has_handler)
        self._queries = load_options.schemas.queries() if load_options.schemas else None

    async def page(self, task: Task, may_send: MaySend) -> Loaded:
        load_options, url, depth = self._load_options, task.url, task.depth
        options = load_options.fetch_options
        visit: Visit | None = None
        landed_url: str | None = None
        changes: dict[str, Any] = {}

        async def run_handler(page: Page) -> bool:
            nonlocal visit, landed_url
            assert load_options.handler is not None
            landed_url = page.navigation.url
            # This may be the second run, after the browser died under the first.
            changes.clear()
            visit = Visit(
                url, depth, lambda: page.url, task.data and msgspec.json.decode(task.data)
            )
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
            options | task.options if task.options else options,
            load_options.markdown,
            may_send,
            on_page,
            learned.__setitem__,
            reader={} if load_options.chunks else None,
            queries=self._queries,
            validators=task.validators or None,
            cache_epoch=task.cache_epoch,
            follow_only=task.follow_only,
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
            stopped_at=fetched.stopped_at,
        )
        arguments = loaded, fetched, task, load_options
        if load_options.schemas or load_options.chunks or result.download_path:
            loaded = await anyio.to_thread.run_sync(_examined, *arguments)
        else:
            loaded = _examined(*arguments)
        # An error page's links are a site's menu at best, and at worst a trap.
        is_page = (result.status or 400) < 400 and result.outcome is not FetchOutcome.BOT_WALL
        is_followed = is_page and (visit is None or visit.follow_links)
        links = (*result.links, *loaded.markup.more_links) if is_followed else ()
        return loaded._replace(links=links, added=tuple(visit.added_links) if visit else ())

    async def file(self, url: str, max_bytes: int, options: FetchOptions | None = None) -> File:
        in_effect = self._load_options.fetch_options | (options or {})
        return await self._pool.fetch_file(url, in_effect, max_bytes)


def _examined(loaded: Loaded, fetched: Fetched, task: Task, options: LoadOptions) -> Loaded:
    """With its records, its digests and what its markup says."""
    result = loaded.result
    if result.download_path:
        path = _in_place_of(Path(result.download_path), task.earlier_file)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        result = msgspec.structs.replace(result, download_path=str(path))
        return loaded._replace(result=result, digest=digest)
    # A page that timed out or whose handler failed still has links.
    if not (result.ok or (result.html and (result.status or 400) < 400)):
        return loaded
    agent = product_token(options.fetch_options.get("user_agent") or "")
    try:
        markup = markup_of(result, options.markup, fetched.nofollow)
        asked = directives(result, agent) if result.ok else set()
    except InvalidArgsError as error:
        # A browser shows HTML that is past the limits of our parser.
        failed = msgspec.structs.replace(result, outcome=FetchOutcome.FAILED, error=str(error))
        return loaded._replace(result=failed)
    if fetched.article and result.rendered:
        unread = fetched.article.get("unread_frames", ())
        markup = markup._replace(more_links=(*markup.more_links, *unread))
    if not result.ok:
        return loaded._replace(markup=markup)
    values, records = _records(result, fetched, options)
    result = msgspec.structs.replace(
        result, records=values, noindex="noindex" in asked, nofollow="nofollow" in asked
    )
    # Chunks follow from the Markdown, and have the page's address in them.
    content = msgspec.structs.replace(result, records=[]) if options.chunks else result
    dedupe = options.markup.dedupe
    return loaded._replace(
        result=result,
        markup=markup,
        records=records,
        has_own_records=bool(content.records),
        digest=similarity.content_digest(content),
        fingerprints=similarity.fingerprints_of(content),
        essence=similarity.essence(content) if dedupe else None,
        words=similarity.words_of(content) if dedupe else None,
    )


def _in_place_of(path: Path, earlier: str | None) -> Path:
    if earlier and Path(earlier).parent == path.parent:
        with contextlib.suppress(OSError):
            return path.replace(earlier)
    return path


def _records(
    result: CrawlResult, fetched: Fetched, options: LoadOptions
) -> tuple[list[dict[str, Any]], list[Record]]:
    """As the caller gets them, and as they are stored."""
    found: list[tuple[dict[str, Any], str | None, int]] = []
    if options.schemas and fetched.matches:
        for schema, own in records_of(fetched.matches, options.schemas):
            weight = schema.has_items + (len(own) > 1)
            found += [(record, key_of(record, schema), weight) for record in own]
    if options.chunks and fetched.article:
        whole = {"url": result.final_url, "title": result.title, **fetched.article}
        chunks = to_plain_data(parse(whole, Article).chunks(**options.chunks))
        found += [(chunk, chunk["id"], 0) for chunk in chunks]
    if options.data_as_records and (data := to_plain_data(result.data)) is not None:
        items = data if isinstance(data, list) else [data]
        found += [(item if isinstance(item, dict) else {"value": item}, None, 0) for item in items]
    return [each[0] for each in found], [stored(*each) for each in found]


async def pool_loader(pool: PoolCore, load_options: LoadOptions) -> PoolLoader:
    options = load_options.fetch_options
    is_ours = options.get("user_agent") == USER_AGENT
    if is_ours and not await pool.honoured({"user_agent": USER_AGENT}):
        logger.warning("this server cannot set a user agent, so sites will see its own")
        load_options = replace(load_options, fetch_options=options | {"user_agent": None})
    pool.verdicts.adopt(load_options.verdicts)
    return PoolLoader(pool, load_options)
