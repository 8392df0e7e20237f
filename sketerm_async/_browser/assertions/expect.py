"""`expect`, and what can be expected of a locator, a page and a response."""

import functools
from typing import Protocol, overload, runtime_checkable

import sketerm_async

from ..._wire.errors import (
    InvalidArgsError,
)
from ..._wire.input.commands import Command
from ..._wire.input.locators import TextMatch
from ..._wire.public import public
from ..._wire.secrets.redaction import redact_url
from ..base.faces import PageBase, core_of
from ..base.navigation import resolve_url
from ..base.url_patterns import UrlMatch
from ..input.commands import ask
from ..input.element.base import steps_of
from ..input.locator import Locator
from .base import Assertions, check_expected, opposite
from .content import ContentAssertions
from .retrying import matches, shown, squeezed
from .states import StateAssertions

# pytest then shows the caller's line, and none of ours.
__tracebackhide__ = True


@public
class LocatorAssertions(ContentAssertions, StateAssertions):
    """The assertions of `expect(locator)`. Each retries for up to `timeout` seconds, 5 by default.

    A failure is an `AssertionError` with the expected and the last actual value. Where one element
    is needed, no match or several fail both an assertion and its `not_` form.
    """


@public
class PageAssertions(Assertions):
    """The assertions of `expect(page)`. They retry and fail as `LocatorAssertions` do."""

    def __init__(self, page: "sketerm_async.Page", message: str | None) -> None:
        super().__init__("the page", message, page)
        self._page = page

    async def to_have_url(
        self, expected: UrlMatch, *, ignore_case: bool = False, timeout: float | None = None
    ) -> None:
        """Assert that the URL equals a string (not a glob), or matches a pattern or a predicate."""
        await self._url(expected, ignore_case, timeout)

    not_to_have_url = opposite(to_have_url)
    """The opposite of `to_have_url`."""

    async def to_have_title(self, expected: TextMatch, *, timeout: float | None = None) -> None:
        """Assert that the page's title is `expected`, with white space normalized."""
        await self._title(expected, timeout)

    not_to_have_title = opposite(to_have_title)
    """The opposite of `to_have_title`."""

    async def to_match_tree(self, tree: str, *, timeout: float | None = None) -> None:
        """Assert that the page's snapshot contains these lines. See `LocatorAssertions`."""
        await self._tree(tree, timeout)

    not_to_match_tree = opposite(to_match_tree)
    """The opposite of `to_match_tree`."""

    async def to_match_aria_snapshot(self, snapshot: str, *, timeout: float | None = None) -> None:
        """Assert that the page matches an aria snapshot. See `LocatorAssertions`."""
        root, command = steps_of(self._page.locator("/*")), Command(verb="read", fact="aria_tree")
        look = functools.partial(ask, core_of(self._page), root, command)
        await self._match_aria(snapshot, look, timeout)

    not_to_match_aria_snapshot = opposite(to_match_aria_snapshot)
    """The opposite of `to_match_aria_snapshot`."""

    async def _url(self, expected: UrlMatch, ignore_case: bool, timeout: float | None) -> None:
        async def look(seconds: float) -> str:
            await self._page.refresh_facts()
            return self._page.url

        def holds(url: str) -> object:
            if callable(expected):
                return expected(url)
            return matches(expected, url, ignore_case=ignore_case)

        if isinstance(expected, str):
            base = core_of(self._page).options.get("base_url")
            expected = resolve_url(expected, base or (expected if "://" in expected else None))
        elif not callable(expected):
            check_expected(expected)
        if failure := await self._retry(look, holds, timeout):
            wanted, actual = (
                shown(redact_url(url) if isinstance(url, str) else url)
                for url in (expected, failure.actual)
            )
            raise self._error("the address", wanted, actual)

    async def _title(self, expected: TextMatch, timeout: float | None) -> None:
        async def look(seconds: float) -> str:
            await self._page.refresh_facts()
            return squeezed(self._page.title)

        check_expected(expected)
        wanted = squeezed(expected) if isinstance(expected, str) else expected
        await self._assert("the title", expected, look, lambda t: matches(wanted, t), timeout)

    async def _tree(self, tree: str, timeout: float | None) -> None:
        await self._match_tree(
            self._page, tree, lambda seconds: self._page.snapshot(timeout=seconds), timeout
        )


@public
@runtime_checkable
class ResponseLike(Protocol):
    """What `expect` takes as a response, such as a `Navigation` or an `HttpResponse`."""

    @property
    def ok(self) -> bool:
        """Whether the response is a success."""

    @property
    def status(self) -> int | None:
        """The HTTP status."""

    @property
    def url(self) -> str:
        """The response's URL."""


@public
class ResponseAssertions(Assertions):
    """The assertions of `expect(response)`, which also takes a `Navigation`. They do not retry."""

    def __init__(self, response: ResponseLike, message: str | None) -> None:
        super().__init__(shown(redact_url(response.url)), message)
        self._response = response

    async def to_be_ok(self) -> None:
        """Assert that the response is `ok`, which for HTTP means a status below 400."""
        if self._response.ok == self._is_negated:
            raise self._error("the status", "a success", shown(self._response.status))

    not_to_be_ok = opposite(to_be_ok)
    """The opposite of `to_be_ok`."""


@overload
def expect(subject: Locator, message: str | None = None) -> LocatorAssertions: ...


@overload
def expect(subject: "sketerm_async.Page", message: str | None = None) -> PageAssertions: ...


@overload
def expect(subject: ResponseLike, message: str | None = None) -> ResponseAssertions: ...


def expect(
    subject: "Locator | sketerm_async.Page | ResponseLike", message: str | None = None
) -> LocatorAssertions | PageAssertions | ResponseAssertions:
    """Make assertions that retry, as in `await expect(locator).to_have_text("Done")`.

    It takes a locator, a page or a response. `message` replaces the first line of a failure.
    """
    if isinstance(subject, Locator):
        return LocatorAssertions(subject, message)
    if isinstance(subject, PageBase):
        return PageAssertions(subject, message)
    if isinstance(subject, ResponseLike):
        return ResponseAssertions(subject, message)
    raise InvalidArgsError(
        f"expect takes a locator, a page or a response, not {type(subject).__name__}"
    )
