"""What a pool reports: each fetch's result, and its own statistics."""

from enum import StrEnum

import msgspec

from .._reader.article import Metadata
from .._wire.errors import NavigationError
from .._wire.page.navigation import without_credentials
from .._wire.public import public


@public
class FetchOutcome(StrEnum):
    """How a fetch ended. Only `PAGE` is a success."""

    PAGE = "page"
    HTTP_ERROR = "http_error"
    """A status of 400 or more, other than 429. The result has the error page's content."""
    RATE_LIMITED = "rate_limited"
    """Status 429."""
    BOT_WALL = "bot_wall"
    """The site showed a bot challenge or a block page, with any status but 429."""
    DOWNLOAD = "download"
    """The URL is a file, not a page. With `download_dir` it is saved at `download_path`."""
    NOT_MODIFIED = "not_modified"
    """Status 304, in answer to a header such as `If-None-Match`."""
    TOO_LARGE = "too_large"
    """The document, or a file that it loads, is over `max_document_bytes`."""
    UNREADABLE = "unreadable"
    """A document that is scanned, locked, corrupt or over a limit, or text in a wrong encoding."""
    BLOCKED = "blocked"
    """The network policy refused the URL or a redirect."""
    NETWORK_ERROR = "network_error"
    """A DNS, connection or TLS error, or a response that was cut short."""
    TIMEOUT = "timeout"
    """The page did not finish in time. The result has what had loaded, if it could be read."""
    CRASHED = "crashed"
    """The page's renderer crashed."""
    BROWSER_EXITED = "browser_exited"
    """The browser, or the cluster's worker, died on every try."""
    INVALID_URL = "invalid_url"
    FAILED = "failed"
    """Anything else, such as an answer with no content. See `error`."""
    ROBOTS = "robots"
    """A crawl skipped the URL because of robots.txt, or of `noindex` with `robots_meta=True`."""
    HANDLER_ERROR = "handler_error"
    """A crawl's handler raised or timed out."""
    SIGN_IN = "sign_in"
    """A crawl asked for a page, and the site showed a sign-in form in its place."""


@public
class FetchResult(msgspec.Struct, frozen=True, kw_only=True):
    """The result of a fetch, even a failed one: check `ok`, or call `raise_for_status()`."""

    url: str
    """The requested URL, without any user name and password."""
    final_url: str
    """The URL after redirects."""
    outcome: FetchOutcome
    status: int | None = None
    headers: dict[str, str] = {}
    """Response headers by lower-case name. Commas join repeats; line breaks join `set-cookie`."""
    title: str = ""
    html: str = ""
    """The page's HTML, after its scripts ran if it was `rendered`. For a text file, its text."""
    markdown: str | None = None
    """The main content. None with `markdown=False`, with no page, or on a 429 or 503."""
    links: tuple[str, ...] = ()
    """The absolute URLs of all the page's links, without duplicates."""
    error: str | None = None
    """Why the fetch is not `ok`."""
    download_name: str | None = None
    """The file name that the site suggests for a download."""
    elapsed: float = 0.0
    """Seconds that the fetch took, not counting the wait for a tab."""
    content_type: str | None = None
    """The MIME type, such as `text/html`, without parameters."""
    metadata: Metadata | None = None
    """The page's author, dates and other metadata. None with `markdown=False`."""
    rendered: bool = False
    """Whether a browser rendered the page, and not a plain HTTP request."""
    warnings: tuple[str, ...] = ()
    """Why the content may be incomplete although the fetch is `ok`, such as an empty page."""
    download_path: str | None = None
    """Where a download was saved, on the machine that fetched it."""

    def __post_init__(self) -> None:
        for field in ("url", "final_url"):
            # The URL of an `invalid_url` result need not even be a string.
            if isinstance(url := getattr(self, field), str) and "@" in url:
                msgspec.structs.force_setattr(self, field, without_credentials(url))

    @property
    def ok(self) -> bool:
        """Whether the page loaded, with a status below 400."""
        return self.outcome is FetchOutcome.PAGE

    def raise_for_status(self) -> None:
        """Raise `NavigationError` unless `ok`."""
        if not self.ok:
            raise NavigationError(
                f"{self.url} did not load: {self.error}",
                details={"outcome": self.outcome.value, "status": self.status},
            )

    def __repr__(self) -> str:
        # The content is long, and Set-Cookie holds tokens.
        about = "; ".join([repr(self.title), *self.warnings]) if self.ok else self.error
        return f"<{type(self).__name__} {self.outcome} {self.url!r}: {about}>"


@public
class PoolStatistics(msgspec.Struct, frozen=True, kw_only=True):
    """A pool's current use and its totals, from `Pool.statistics`."""

    concurrency: int
    """The maximum number of tabs in use at once."""
    http_concurrency: int = 0
    """The maximum number of simultaneous fetches that start with no browser."""
    leased: int
    """Fetches and leases that are running now."""
    waiting: int
    """Callers that are waiting for their turn."""
    idle_tabs: int
    """Open tabs that are waiting to be reused."""
    browsers: int
    """Running browsers, including those that are being replaced and still have pages open."""
    fetches: int
    leases: int
    retries: int
    """Fetches that were tried again because their browser or renderer died."""
    restarts: int
    """Browsers that crashed or stopped answering."""
    recycles: int
    """Browsers that were replaced for their page count or their memory."""
    tabs_opened: int
