"""How a load ended."""

from collections.abc import Awaitable, Callable
from enum import StrEnum
from typing import Literal, TypeVar, cast

import msgspec

import sketerm_async

from ..credentials import text_without_credentials
from ..credentials import without_credentials as without_credentials
from ..errors import NavigationError, UnavailableError
from ..public import public

T = TypeVar("T")

WaitUntil = Literal[
    "commit", "domcontentloaded", "load", "network_idle", "networkidle", "settled", "idle"
]
"""How far a load must get. `"settled"`, or `"idle"`, also waits for content that scripts add."""


@public
class Outcome(StrEnum):
    """How a navigation ended: the type of `Navigation.outcome`."""

    PAGE = "page"
    """A page loaded with a status below 400."""
    HTTP_ERROR = "http_error"
    """The status is 400 or more. The server's error page can be read."""
    NETWORK_ERROR = "network_error"
    """No response came, as after a DNS, connection or TLS error."""
    ABORTED = "aborted"
    """The load was stopped, or the response had no content."""
    REPLACED = "replaced"
    """Another navigation interrupted this one."""
    DOWNLOAD = "download"
    """The URL is a file to download. The previous page stays."""
    BLOCKED = "blocked"
    """The network policy refused the request."""
    NON_HTTP = "non_http"
    """A `data:`, `about:` or `file:` page loaded."""
    PENDING = "pending"
    """No response had come when the timeout passed."""
    NO_REQUEST = "no_request"
    """No request was needed, as for a change of the URL's fragment."""
    REDIRECT = "redirect"
    """A pool or a crawl stopped at a redirect, whose target is `Navigation.url`."""


@public
class Redirect(msgspec.Struct, frozen=True):
    """One redirect of a navigation: the URL that redirected, and its status.

    The status is 200 if the page redirected itself while it was loading.
    """

    url: str
    status: int
    remote_address: str | None = None

    def __post_init__(self) -> None:
        _hide_credentials(self, "url")


@public
class Certificate(msgspec.Struct, frozen=True):
    """The TLS certificate of an HTTPS response. Times are seconds since the epoch."""

    subject: str
    issuer: str
    valid_from: float
    valid_to: float
    names: tuple[str, ...] = ()
    """The host names that it is valid for: its subject alternative names."""
    tls_version: str = ""


@public
class Navigation(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    """The result of loading a URL. A failed load raises nothing: check `ok`.

    On a Sketerm, `headers`, `protocol`, `remote_address`, `remote_port`, `certificate` and
    `download_name` are empty.
    """

    outcome: Outcome
    url: str
    """The final URL, after redirects."""
    requested_url: str | None = None
    """The URL that was requested, before redirects."""
    status: int | None = None
    status_text: str | None = None
    redirects: tuple[Redirect, ...] = ()
    """The redirects that led to `url`, oldest first."""
    content_type: str | None = None
    """The response's MIME type, such as `text/html`, without parameters."""
    size: int | None = None
    """The bytes received, headers included, once the whole response has arrived."""
    error: str | None = None
    """Why the load failed, such as `net::ERR_CONNECTION_REFUSED`."""
    error_code: int | None = None
    """The number of the network error. Only a Sketerm gives it."""
    blocked_reason: str | None = None
    """Which rule of the network policy refused the request."""
    replaced_url: str | None = None
    """The URL of the navigation that interrupted this one."""
    download_path: str | None = None
    """Where a pool or a crawl saved the file, if the URL is a download."""
    download_name: str | None = None
    """The file name that the site suggests for a download."""
    settled: bool = True
    """False if the timeout passed before the page finished loading."""
    headers: tuple[tuple[str, str], ...] = ()
    """The response headers as name and value pairs. A name may repeat."""
    protocol: str | None = None
    """The HTTP version, such as `"http/1.1"` or `"h2"`."""
    remote_address: str | None = None
    remote_port: int | None = None
    certificate: Certificate | None = None
    warnings: tuple[str, ...] = ()
    """Why `wait_until="settled"` stopped waiting early, if it did."""
    seq: int | None = None
    """The number of this load's request in `page.network()`."""

    def __post_init__(self) -> None:
        _hide_credentials(self, "url", "requested_url", "replaced_url")
        if any("@" in value for _, value in self.headers):
            headers = tuple((name, text_without_credentials(value)) for name, value in self.headers)
            msgspec.structs.force_setattr(self, "headers", headers)

    @property
    def ok(self) -> bool:
        """Whether a page is showing, and its status, if it has one, is below 400."""
        return self.outcome in (Outcome.PAGE, Outcome.NON_HTTP, Outcome.NO_REQUEST)

    @property
    def cause(self) -> str:
        """The outcome in a few words, such as `HTTP 404 Not Found`."""
        match self.outcome:
            case Outcome.PAGE | Outcome.HTTP_ERROR:
                return f"HTTP {self.status} {self.status_text or ''}".strip()
            case Outcome.ABORTED if self.status == 304:
                return "HTTP 304 Not Modified"
            case Outcome.BLOCKED:
                return f"blocked by policy ({self.blocked_reason})"
            case Outcome.DOWNLOAD:
                return f"a download ({self.download_name})" if self.download_name else "a download"
            case Outcome.PENDING:
                return "no answer in time"
        if self.error == "net::ERR_CERT_AUTHORITY_INVALID":
            return f"{self.error}: trust its issuer with ca_file=, or pass ignore_https_errors=True"
        if (self.error or "").startswith("net::ERR_CERT_"):
            return f"{self.error}: no ca_file= mends that, but ignore_https_errors=True passes it"
        return self.error or self.outcome.replace("_", " ")

    def header(self, name: str) -> str | None:
        """Return a response header, or None. Case is ignored, and commas join repeats."""
        values = [value for key, value in self.headers if key.lower() == name.lower()]
        return ", ".join(values) if values else None

    async def response(self) -> "sketerm_async.Response | None":
        """Return the full `Response`, with its body and request, or None if there was none.

        Engine only. The page must be open, so on a pool's or a crawl's result this raises
        `UnavailableError`.
        """
        find: FindResponse | None = vars(self).get(_FIND)
        if find is None:
            raise UnavailableError("only an open page's own load has a response", retryable=False)
        return await find(self)

    def raise_for_status(self) -> None:
        """Raise `NavigationError` unless `ok`."""
        if not self.ok:
            raise NavigationError(
                f"{self.url} did not load: {self.cause}",
                details={"outcome": self.outcome.value, "status": self.status},
            )

    def __repr__(self) -> str:
        # Headers stay out: Set-Cookie holds tokens.
        return f"<Navigation {self.outcome} {self.url!r}: {self.cause}>"


FindResponse = Callable[[Navigation], Awaitable["sketerm_async.Response | None"]]
_FIND = "_find_response"


def with_response(navigation: Navigation, find: FindResponse) -> Navigation:
    """Tell `navigation` where its response is. That is no field, so no copy or pickle has it."""
    vars(navigation)[_FIND] = find
    return navigation


@public
class Receipt(msgspec.Struct, frozen=True):
    """The latest document that a page loaded, from `Page.receipt`.

    A change of the URL's fragment or of the history state does not count as a load.
    """

    url: str
    sequence: int = 0
    """How many documents have reached `DOMContentLoaded` in this page."""
    occurred_at: float | None = None
    """When the latest one did, in seconds since the epoch."""
    type: Literal["navigate", "reload", "back_forward", "unknown"] = "unknown"

    def __post_init__(self) -> None:
        _hide_credentials(self, "url")


def _hide_credentials(result: msgspec.Struct, *fields: str) -> None:
    for field in fields:
        if (url := getattr(result, field)) and "@" in url:
            msgspec.structs.force_setattr(result, field, without_credentials(url))


def one_spelling(stage: T) -> T:
    """Playwright's `networkidle` is taken for `network_idle`, and `idle` for `settled`."""
    if stage == "networkidle":
        return cast(T, "network_idle")
    return cast(T, "settled") if stage == "idle" else stage
