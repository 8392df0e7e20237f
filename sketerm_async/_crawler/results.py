"""What a crawl shows its caller: results, statistics, and a handler's view of a page."""

from collections.abc import Awaitable, Callable
from typing import Any

import msgspec
from ada_url import join_url

from .._browser.page import Page
from .._pool.result import FetchResult
from .._wire.errors import InvalidArgsError
from .._wire.public import public


@public
class CrawlResult(FetchResult, frozen=True, kw_only=True):
    """One URL of a crawl."""

    depth: int = 0
    """How many links away from a start URL it is."""
    data: Any = None
    """What the handler returned."""


@public
class CrawlStatistics(msgspec.Struct, frozen=True, kw_only=True):
    """Where a crawl stands. With a `state_path`, the totals include earlier runs."""

    loads: int
    """Pages loaded and delivered, or dropped as duplicates: what `max_pages` counts."""
    queued: int
    in_flight: int
    retries: int
    duplicates: int
    """Loads that a redirect took to a page which the crawl already had."""
    outcomes: dict[str, int]
    """Delivered results, by outcome."""
    failures: dict[str, int]
    """Failures by cause, such as `HTTP 404` or `net::ERR_CONNECTION_REFUSED`."""
    unfollowed: dict[str, int]
    """Links that were not followed, by reason. A link counts on each page that has it."""
    warnings: dict[str, int] = {}
    """Pages that are `ok` but may not be all there, by warning."""
    rendered: int = 0
    """Delivered results that took a browser."""


@public
class Visit:
    """The crawl's side of the page that a handler is given."""

    def __init__(self, url: str, depth: int, base_url: Callable[[], str]) -> None:
        self.url = url
        """The URL that was asked for; `page.url` is where it led."""
        self.depth = depth
        self.follow_links = True
        """Set this to False to follow only the links that the handler adds."""
        self._base_url = base_url
        self._added: list[str] = []

    def add_link(self, url: str) -> None:
        """Treat `url`, which may be relative, as a link on this page. The scope applies to it."""
        try:
            self._added.append(join_url(self._base_url(), url))
        except ValueError:
            raise InvalidArgsError("add_link needs a URL") from None


CrawlHandler = Callable[[Page, Visit], Awaitable[Any]]
