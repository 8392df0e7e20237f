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
"""How a page compares with the crawl's previous visit."""


@public
class CrawlResult(FetchResult, frozen=True, kw_only=True):
    """The result for one URL of a crawl: a `FetchResult` with more fields. Check `ok`."""

    depth: int = 0
    """How many links lie between a start URL and this page."""
    data: Any = None
    """The handler's return value, or else the `data` given to `Crawl.add`."""
    change: Change | None = None
    """How the page compares with the crawl's previous visit. None for a failed load.

    If the server did not have to send an unchanged page, the outcome is `not_modified`, and the
    only content is `title` and `records`.
    """
    records: list[dict[str, Any]] = msgspec.field(default_factory=list)
    """The records from `extract=` or `chunks=`, or with `rows="records"` from the handler.

    A record with a key has a `_change` field. It comes once, and again only if a later page adds to
    it or changes it.
    """
    noindex: bool = False
    """Whether the page asks not to be indexed, in a `meta` element or an `X-Robots-Tag`."""
    nofollow: bool = False
    """Whether the page asks, in the same ways, that its links not be followed."""


@public
class CrawlStatistics(msgspec.Struct, frozen=True, kw_only=True):
    """A crawl's progress. With a `state_path`, totals run from its start or last refresh."""

    loads: int
    """Pages loaded and delivered, or dropped as duplicates: what `max_pages` counts."""
    queued: int
    """URLs that are waiting to be loaded."""
    in_flight: int
    """Loads that are running now."""
    retries: int
    duplicates: int
    """Loads that gave a page that the crawl already had, by a redirect or as `dedupe` found."""
    outcomes: dict[str, int]
    """The number of delivered results for each `outcome`."""
    failures: dict[str, int]
    """The number of failures for each cause, such as `HTTP 404`."""
    unfollowed: dict[str, int]
    """The number of links not followed, for each reason. A link counts on each page that has it."""
    warnings: dict[str, int] = {}
    """The number of pages that are `ok` but may be incomplete, for each warning."""
    rendered: int = 0
    """Delivered results that needed a browser."""
    changes: dict[str, int] = {}
    """The number of delivered results for each `change`."""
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
        """The requested URL. `page.url` is the final one, after redirects."""
        self.depth = depth
        """How many links lie between a start URL and this page."""
        self.data = data
        """The `data` that `Crawl.add` was given for this URL, or None."""
        self.follow_links = True
        """Set this to False to follow only the links that the handler adds."""
        self._base_url = base_url
        self.added_links: list[str] = []
        """The absolute URLs given to `add_link` so far."""

    def add_link(self, url: str) -> None:
        """Follow `url`, which may be relative, as if this page linked to it. The scope applies."""
        if not (isinstance(url, str) and (link := join_url(self._base_url(), url))):
            raise InvalidArgsError("add_link needs a URL")
        self.added_links.append(link)


CrawlHandler = Callable[[Page, Visit], Awaitable[Any]]
"""An async function that a crawl calls on each loaded page. It returns the result's `data`."""
