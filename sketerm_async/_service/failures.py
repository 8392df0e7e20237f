"""Why a request failed, in the words that callers and the statistics use."""

from typing import Literal

import msgspec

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
