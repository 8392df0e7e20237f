"""One fetch, as the pool's parts hand it to each other."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from .._browser.page import Page
from .._wire.page.matches import Queries
from .._wire.page.selectors import exclusion
from .._wire.secrets.headers import CredentialScope, sort_headers
from .fetch_options import FetchOptions
from .verdicts import Verdict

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
    on_verdict: Callable[[str, Verdict], None] | None = None
    """Hears of what `render="auto"` learns from this fetch."""
    reader: dict[str, Any] | None = None
    """The reader's options, by name. With them, even none, the fetch has the whole article."""
    replay: int | None = None
    """The engine's number for a response that it has, which a tab is to show."""
    watches_scripts: bool = False
    """Whether the result is to say what the page's scripts did."""
    queries: Queries | None = None
    """What to find in the page besides, for its records."""
    validators: dict[str, str] | None = None
    """Headers that ask for the page only if it has changed. A Sketerm cannot send them."""
    cache_epoch: str | None = None
    """With this, nothing is used that the browser cached under another."""
    follow_only: str | None = None
    """A pattern. A redirect or refresh to a URL that it does not match ends the load, unrequested.

    A Sketerm ignores it.
    """

    def may_start_at(self, url: str) -> bool:
        """Whether a load of `url`, where this one led, would give it no credential of ours."""
        headers = sort_headers(self.options.get("headers"))
        scope = CredentialScope([self.url])
        return not (headers.credentials or headers.cookie) or scope.includes(url)

    @property
    def reading(self) -> dict[str, Any] | None:
        """`reader`, with what the fetch's own options ask of the reader."""
        asked = {
            "exclude": exclusion(self.options.get("exclude_selectors")),
            "whole_page": self.options.get("whole_page"),
            "selector": self.options.get("content_selector"),
            "or_empty": "content_selector" in self.options or None,
            "links": self.options.get("markdown_links"),
            "images": self.options.get("markdown_images"),
        }
        given = {name: value for name, value in asked.items() if value is not None}
        return given | (self.reader or {}) if given else self.reader
