"""What a crawl shows its caller: results, statistics, and a handler's view of a page."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal

import msgspec

from .._browser.page import Page
from .._pool.result import FetchResult
from .._wire.errors import InvalidArgsError
from .._wire.public import public
from .._wire.urls import join_url

Change = Literal["new", "changed", "unchanged", "gone"]


@public
class CrawlResult(FetchResult, frozen=True, kw_only=True):
    """One URL of a crawl."""

    depth: int = 0
    """How many links away from a start URL it is."""
    data: Any = None
    """What the handler returned, or else what the URL was added with."""
    change: Change | None = None
    """How the page compares with what the crawl last had. None for a failed load.

    An unchanged page that did not have to be sent has the outcome `not_modified`, and of its
    content only `title` and `records`.
    """
    records: list[dict[str, Any]] = msgspec.field(default_factory=list)
    """The records from `extract=` or `chunks=`, or with `rows="records"` from the handler.

    A record with a key has `_change`. It is delivered once, and again only if a later page adds to
    it.
    """
    noindex: bool = False
    """Whether the page asks not to be indexed, in a `meta` element or an `X-Robots-Tag`."""
    nofollow: bool = False
    """Whether it asks, in the same ways, that its links not be followed."""


@public
class CrawlStatistics(msgspec.Struct, frozen=True, kw_only=True):
    """A crawl's progress. With a `state_path`, totals are since its start or last refresh."""

    loads: int
    """Pages loaded and delivered, or dropped as duplicates: what `max_pages` counts."""
    queued: int
    in_flight: int
    retries: int
    duplicates: int
    """Loads of a page that the crawl already had: after a redirect, or as `dedupe` found."""
    outcomes: dict[str, int]
    """Delivered results, by outcome."""
    failures: dict[str, int]
    """Failures by cause, such as `HTTP 404` or `net::ERR_CONNECTION_REFUSED`."""
    unfollowed: dict[str, int]
    """Links that were not followed, by reason. A link counts on each page that has it."""
    warnings: dict[str, int] = {}
    """Pages that are `ok` but may not be all there, by warning."""
    rendered: int = 0
    """Delivered results that needed a browser."""
    changes: dict[str, int] = {}
    """Delivered results, by `change`."""
    records: int = 0
    unfit_records: int = 0
    """Records with a value that did not fit its type."""
    refreshes: int = 0
    """How many refreshes have begun."""


@public
class Visit:
    """The second argument of a crawl's `handler`. Use it to add links, or to follow none."""

    def __init__(self, url: str, depth: int, base_url: Callable[[], str], data: Any = None) -> None:
        self.url = url
        """The URL that was asked for; `page.url` is where it led."""
        self.depth = depth
        self.data = data
        """What `Crawl.add` was given for this URL."""
        self.follow_links = True
        """Set this to False to follow only the links that the handler adds."""
        self._base_url = base_url
        self.added_links: list[str] = []

    def add_link(self, url: str) -> None:
        """Treat `url`, which may be relative, as a link on this page. The scope applies to it."""
        if not (isinstance(url, str) and (link := join_url(self._base_url(), url))):
            raise InvalidArgsError("add_link needs a URL")
        self.added_links.append(link)


CrawlHandler = Callable[[Page, Visit], Awaitable[Any]]
