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


@public
class Outcome(StrEnum):
    """How a load ended."""

    PAGE = "page"
    HTTP_ERROR = "http_error"
    NETWORK_ERROR = "network_error"
    ABORTED = "aborted"
    REPLACED = "replaced"
    DOWNLOAD = "download"
    BLOCKED = "blocked"
    NON_HTTP = "non_http"
    PENDING = "pending"
    NO_REQUEST = "no_request"
    REDIRECT = "redirect"


@public
class Redirect(msgspec.Struct, frozen=True):
    """A redirect before the final URL. The status is 200 if the page itself redirected."""

    url: str
    status: int
    remote_address: str | None = None

    def __post_init__(self) -> None:
        _hide_credentials(self, "url")


@public
class Certificate(msgspec.Struct, frozen=True):
    """The certificate of an HTTPS response. Times are seconds since the epoch."""

    subject: str
    issuer: str
    valid_from: float
    valid_to: float
    names: tuple[str, ...] = ()
    tls_version: str = ""


@public
class Navigation(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    """The outcome of a load. A failed load raises nothing: check `ok`.

    `url` is where it ended and `redirects` the hops before that, oldest first. `settled` is false
    if time ran out before the page finished loading. `headers` keeps repeated names. It and
    `protocol`, `remote_address`, `remote_port`, `certificate` and `download_name` are empty on a
    Sketerm. `warnings` says why `wait_until="settled"` gave up waiting. `seq` is its
    request's number in `page.network()`.
    """

    outcome: Outcome
    url: str
    requested_url: str | None = None
    status: int | None = None
    status_text: str | None = None
    redirects: tuple[Redirect, ...] = ()
    content_type: str | None = None
    size: int | None = None
    error: str | None = None
    error_code: int | None = None
    blocked_reason: str | None = None
    replaced_url: str | None = None
    download_path: str | None = None
    download_name: str | None = None
    settled: bool = True
    headers: tuple[tuple[str, str], ...] = ()
    protocol: str | None = None
    remote_address: str | None = None
    remote_port: int | None = None
    certificate: Certificate | None = None
    warnings: tuple[str, ...] = ()
    seq: int | None = None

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
        """A response header, in any letter case; repeats are joined with a comma."""
        values = [value for key, value in self.headers if key.lower() == name.lower()]
        return ", ".join(values) if values else None

    async def response(self) -> "sketerm_async.Response | None":
        """The response in full, with its body and its request. None if there was none.

        Engine only. A pool's or a crawl's result has no page to ask, and raises `UnavailableError`.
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
    """A page's last document, whoever loaded it.

    `sequence` counts the documents that reached DOMContentLoaded, and `occurred_at` is when the
    last one did, in seconds since the epoch. Changes of hash or history state do not count.
    """

    url: str
    sequence: int = 0
    occurred_at: float | None = None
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
