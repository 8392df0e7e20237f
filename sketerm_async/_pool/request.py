"""One fetch, as the pool's parts hand it to each other."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from .._browser.page import Page
from .fetch_options import FetchOptions

MaySend = Callable[[], bool]
OnPage = Callable[[Page], Awaitable[bool]]


class PostponedError(Exception):
    """A fetch's `may_send` said no. Nothing was requested."""


class FetchRequest(NamedTuple):
    url: str
    options: FetchOptions
    markdown: bool = True
    may_send: MaySend | None = None
    """Asked just before the request goes out, which can be long after the fetch began."""
    on_page: OnPage | None = None
    """Runs between the load and the read. If it returns False the tab is not used again."""
