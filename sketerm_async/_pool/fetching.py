"""One fetch in one tab: the load, the read, and the result that they come to."""

from __future__ import annotations

import contextlib
from typing import Any, NamedTuple

from .._browser.base.navigation import load_wait
from .._browser.page import Page
from .._wire.arguments.tabs import VisitArguments
from .._wire.capabilities import Extension
from .._wire.codec import given
from .._wire.errors import (
    BrowserExitedError,
    InvalidArgsError,
    PageCrashedError,
    RefusedError,
    ServerExitedError,
    SketermError,
    SketermTimeoutError,
)
from .._wire.page.fetching import LATE_READ_SECONDS, READ_SECONDS, is_readable, is_worth_extracting
from .._wire.page.navigation import Navigation, Outcome, WaitUntil
from .result import FetchOutcome, FetchResult

_BY_ERROR: dict[type[SketermError], FetchOutcome] = {
    BrowserExitedError: FetchOutcome.BROWSER_EXITED,
    ServerExitedError: FetchOutcome.BROWSER_EXITED,
    PageCrashedError: FetchOutcome.CRASHED,
    SketermTimeoutError: FetchOutcome.TIMEOUT,
    RefusedError: FetchOutcome.BLOCKED,
    InvalidArgsError: FetchOutcome.INVALID_URL,
}
_BY_LOAD = {
    Outcome.HTTP_ERROR: FetchOutcome.HTTP_ERROR,
    Outcome.NETWORK_ERROR: FetchOutcome.NETWORK_ERROR,
    Outcome.DOWNLOAD: FetchOutcome.DOWNLOAD,
    Outcome.BLOCKED: FetchOutcome.BLOCKED,
    Outcome.PENDING: FetchOutcome.TIMEOUT,
}


class StuckTabError(Exception):
    """The tab's last page would not make way. This says nothing about the new URL."""


class Fetched(NamedTuple):
    """`content` has fields of a `FetchResult`; `read_error` says why it is empty."""

    navigation: Navigation
    content: dict[str, Any]
    read_error: SketermError | None = None


async def load(
    page: Page,
    url: str,
    *,
    used: bool,
    read: bool,
    markdown: bool,
    wait_until: WaitUntil | None,
    timeout: float | None,
) -> Fetched:
    """Load `url` as a new document, whatever a `used` tab shows, and perhaps read it."""
    if not page._has(Extension.POOLING):
        if used:
            await _leave(page)
        navigation = await page.goto(url, wait_until=wait_until, timeout=timeout)
        return await read_loaded(page, navigation, markdown) if read else Fetched(navigation, {})
    stage, _ = load_wait(page.browser, wait_until, timeout)
    seconds = page._seconds(timeout)
    arguments = VisitArguments(
        url=url,
        used=used,
        read=read,
        markdown=markdown,
        wait_until=stage,
        load_ms=round(seconds * 1000),
    )
    facts = (await page._call(arguments, timeout=seconds + READ_SECONDS)).facts
    if facts.get("stuck"):
        raise StuckTabError
    navigation = page._loaded(facts)
    if error := facts.get("read_error"):
        kind = SketermTimeoutError if error["code"] == "timeout" else SketermError
        return Fetched(navigation, {}, kind(error["message"]))
    if "html" not in facts:
        return Fetched(navigation, {})
    text = facts["article"]["markdown"] if "article" in facts else None
    return Fetched(navigation, _fields(page, facts["html"], tuple(facts["links"]), text))


async def read_loaded(page: Page, navigation: Navigation, markdown: bool) -> Fetched:
    if not is_readable(navigation):
        return Fetched(navigation, {})
    markdown = markdown and is_worth_extracting(navigation)
    timeout = READ_SECONDS if navigation.settled else LATE_READ_SECONDS
    try:
        html, links, article = await page._content(markdown=markdown, timeout=timeout)
    except (BrowserExitedError, ServerExitedError, PageCrashedError):
        raise
    except SketermError as error:
        return Fetched(navigation, {}, error)
    return Fetched(navigation, _fields(page, html, links, article.markdown if article else None))


def _fields(page: Page, html: str, links: tuple[str, ...], markdown: str | None) -> dict[str, Any]:
    return {"title": page.title, "html": html, "links": links, "markdown": markdown}


async def _leave(page: Page) -> None:
    with contextlib.suppress(SketermTimeoutError, RefusedError):
        navigation = await page.goto("about:blank", timeout=LATE_READ_SECONDS)
        if navigation.ok and navigation.settled:
            return
    raise StuckTabError


def result_of(url: str, fetched: Fetched) -> FetchResult:
    navigation = fetched.navigation
    outcome, error = _judge(navigation, fetched.read_error)
    headers: dict[str, str] = {}
    for spelled, value in navigation.headers:
        name = spelled.lower()
        joint = "\n" if name == "set-cookie" else ", "
        headers[name] = f"{headers[name]}{joint}{value}" if name in headers else value
    return FetchResult(
        url=url,
        final_url=navigation.url,
        outcome=outcome,
        status=navigation.status,
        headers=headers,
        error=error,
        download_name=navigation.download_name,
        **given(**fetched.content),
    )


def _judge(load: Navigation, read_error: SketermError | None) -> tuple[FetchOutcome, str | None]:
    if load.status == 429:
        return FetchOutcome.RATE_LIMITED, load.cause
    if outcome := _BY_LOAD.get(load.outcome):
        return outcome, load.cause
    if not load.ok:
        return FetchOutcome.FAILED, f"HTTP {load.status}, no page" if load.status else load.cause
    if not load.settled:
        return FetchOutcome.TIMEOUT, "the page did not finish loading in time"
    if isinstance(read_error, SketermTimeoutError):
        return FetchOutcome.TIMEOUT, "the page loaded, but could not be read in time"
    if read_error:
        return FetchOutcome.FAILED, read_error.message
    return FetchOutcome.PAGE, None


def failure_of(url: str, error: SketermError) -> FetchResult:
    outcomes = (outcome for kind, outcome in _BY_ERROR.items() if isinstance(error, kind))
    outcome = next(outcomes, FetchOutcome.FAILED)
    return FetchResult(url=url, final_url=url, outcome=outcome, error=error.message)
