"""Why a request failed, in the words that callers and the statistics use."""

from typing import Literal

import msgspec

from .._pool.fetching import Fetched, failed, judge
from .._pool.result import FetchOutcome
from .._wire import errors
from .._wire.page.navigation import without_credentials

Cause = Literal[
    "malformed",
    "refused_url",
    "refused_option",
    "refused_field",
    "invalid_url",
    "invalid_config",
    "unauthorized",
    "too_large",
    "cdp",
    "io",
    "chrome_exited",
    "queue_timeout",
    "launch_failed",
    "chrome_not_found",
    "navigation_timeout",
    "timeout",
    "internal",
]

STATUS: dict[Cause, int] = {
    "malformed": 422,
    "refused_url": 400,
    "refused_option": 400,
    "refused_field": 400,
    "invalid_url": 400,
    "invalid_config": 400,
    "unauthorized": 401,
    "too_large": 413,
    "cdp": 502,
    "io": 502,
    "chrome_exited": 503,
    "queue_timeout": 503,
    "launch_failed": 503,
    "chrome_not_found": 503,
    "navigation_timeout": 504,
    "timeout": 504,
    "internal": 500,
}
_INVALID_REQUEST = ("malformed", "refused_url", "refused_option")
_BY_OUTCOME: dict[FetchOutcome, Cause] = {
    FetchOutcome.BLOCKED: "refused_url",
    FetchOutcome.BROWSER_EXITED: "chrome_exited",
    FetchOutcome.INVALID_URL: "invalid_url",
    FetchOutcome.TIMEOUT: "navigation_timeout",
    FetchOutcome.TOO_LARGE: "too_large",
}
_ANSWERED = (
    FetchOutcome.PAGE,
    FetchOutcome.HTTP_ERROR,
    FetchOutcome.RATE_LIMITED,
    FetchOutcome.BOT_WALL,
)


def kind_of(cause: Cause) -> str:
    return "invalid_request" if cause in _INVALID_REQUEST else cause


class Problem(msgspec.Struct):
    kind: str
    message: str
    url: str | None


class Failure(Exception):
    """A request that gave no page. `quotes_page` says that a site chose part of the message."""

    def __init__(self, cause: Cause, message: str, *, quotes_page: bool = False) -> None:
        super().__init__(message)
        self.cause = cause
        self.message = message
        self.quotes_page = quotes_page

    def describe(self, url: str | None) -> Problem:
        return Problem(kind_of(self.cause), self.message, url and without_credentials(url))


def check_answered(fetched: Fetched) -> None:
    """Raise the pool's verdict as a `Failure`, unless the site answered with some page."""
    outcome, error = judge(fetched)
    if outcome not in _ANSWERED:
        cause = _BY_OUTCOME.get(outcome, "cdp")
        raise Failure(cause, f"the URL gave no page: {error}", quotes_page=True)


def failure_of(error: errors.SketermError) -> Failure:
    """For an error of the browser's, as the pool would judge it once the page had loaded."""
    cause = _BY_OUTCOME.get(judge(failed("", error))[0], "cdp")
    cause = "timeout" if cause == "navigation_timeout" else cause
    cause = "io" if isinstance(error, errors.IOFailedError) else cause
    # The first line only: a dead server's last words are for the operator.
    return Failure(cause, error.message.partition("\n")[0], quotes_page=cause == "cdp")
