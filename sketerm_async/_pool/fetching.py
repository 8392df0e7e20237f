"""A fetch's load and read in a tab, and the result that any fetch comes to."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from .._browser.base.faces import core_of
from .._browser.page import Page
from .._reader.article import Metadata
from .._wire.arguments.content import content_of_fetch
from .._wire.arguments.tabs import ScriptReport, UnprovenBody, VisitArguments, VisitResult
from .._wire.codec import given, parse
from .._wire.errors import (
    BrowserExitedError,
    InvalidArgsError,
    PageCrashedError,
    RefusedError,
    ServerExitedError,
    SketermError,
    SketermTimeoutError,
    TooLargeError,
)
from .._wire.page.fetching import (
    DOCUMENT_SECONDS,
    LATE_READ_SECONDS,
    READ_SECONDS,
    is_readable,
    is_worth_extracting,
)
from .._wire.page.matches import Matches
from .._wire.page.navigation import Navigation, Outcome, WaitUntil
from .._wire.page.settling import EMPTY
from .bot_walls import BotWall, bot_wall
from .fetch_options import FetchOptions
from .request import FetchRequest
from .result import FetchOutcome, FetchResult

_BY_ERROR: dict[type[SketermError], FetchOutcome] = {
    BrowserExitedError: FetchOutcome.BROWSER_EXITED,
    ServerExitedError: FetchOutcome.BROWSER_EXITED,
    PageCrashedError: FetchOutcome.CRASHED,
    SketermTimeoutError: FetchOutcome.TIMEOUT,
    TooLargeError: FetchOutcome.TOO_LARGE,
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


class _UnreadableError(SketermError):
    pass


class Fetched(NamedTuple):
    """`content` has fields of a `FetchResult`; `read_error` says why it is empty."""

    navigation: Navigation
    content: dict[str, Any]
    read_error: SketermError | None = None
    is_in_tab: bool = True
    """False for a document, which is read and never shown."""
    article: Mapping[str, Any] | None = None
    missing: str | None = None
    """What `wait_for` did not find."""
    scripts: ScriptReport | None = None
    failure: SketermError | None = None
    """Why there was no load to tell of."""
    elapsed: float = 0.0
    matches: Matches | None = None
    must_save: bool = False
    bot_wall: BotWall | None = None
    unproven: UnprovenBody | None = None
    nofollow: tuple[str, ...] | None = None
    """The links that are marked so, if that is known without parsing the page again."""
    is_static: bool = False
    """Whether the content follows from this response alone, with no script's or frame's besides."""
    basis: int | None = None
    """As in `ContentResult`."""

    @property
    def stopped_at(self) -> str | None:
        """The URL that `follow_only` kept the load from going on to."""
        return self.navigation.url if self.navigation.outcome is Outcome.REDIRECT else None

    def with_content(self, **fields: Any) -> Fetched:
        return self._replace(content=self.content | fields)


def failed(url: str, error: SketermError) -> Fetched:
    return Fetched(Navigation(outcome=Outcome.ABORTED, url=url), {}, failure=error)


async def load(
    page: Page, request: FetchRequest, *, used: bool, read: bool, wait_until: WaitUntil
) -> Fetched:
    """Load the URL as a new document, whatever a `used` tab shows, and perhaps read it."""
    url, options = request.url, request.options
    timeout = options.get("timeout")
    seconds = core_of(page).seconds(timeout)
    arguments = VisitArguments(
        url=url,
        used=used,
        read=read,
        markdown=request.markdown,
        reader=request.reading,
        replay=request.replay,
        wait_until=wait_until,
        load_ms=round(seconds * 1000),
        documents=bool(options.get("documents")),
        saves=saves_downloads(options),
        validators=request.validators,
        cache_epoch=request.cache_epoch,
        follow_only=request.follow_only,
        watch=request.watches_scripts,
    )
    facts = (await core_of(page).call(arguments, timeout=seconds + read_seconds(options))).facts
    if (visit := parse(facts, VisitResult)).stuck:
        raise StuckTabError
    fetched = fetched_of(core_of(page).loaded(facts), visit)
    return fetched._replace(must_save=arguments.saves, unproven=visit.unproven)


def saves_downloads(options: FetchOptions) -> bool:
    return bool(options.get("accept_downloads", "download_dir" in options))


def read_seconds(options: FetchOptions) -> float:
    return READ_SECONDS + (DOCUMENT_SECONDS if options.get("documents") else 0)


def fetched_of(navigation: Navigation, visit: VisitResult) -> Fetched:
    """From the engine's answer to a visit, with or without a tab."""
    if visit.unreadable:
        return Fetched(navigation, {}, _UnreadableError(visit.unreadable), is_in_tab=False)
    if error := visit.read_error:
        kind = SketermTimeoutError if error["code"] == "timeout" else SketermError
        return Fetched(navigation, {}, kind(error["message"]))
    if visit.html is None:
        return Fetched(navigation, {})
    article = visit.article or {}
    content = {
        "title": visit.title or "",
        "html": visit.html,
        "links": tuple(visit.links or ()),
        "markdown": article.get("markdown"),
        "metadata": parse(article.get("metadata", {}), Metadata) if article else None,
        "rendered": visit.rendered,
        "warnings": (*visit.warnings, *_if_blank(article.get("text"))),
    }
    return Fetched(
        navigation,
        content,
        is_in_tab=visit.shown or visit.rendered,
        bot_wall=bot_wall(navigation, visit.html, article.get("markdown") or ""),
        article=article or None,
        matches=visit.matches,
        is_static=visit.is_static,
        basis=visit.basis,
    )


async def read_loaded(page: Page, navigation: Navigation, request: FetchRequest) -> Fetched:
    if not is_readable(navigation):
        return Fetched(navigation, {})
    markdown = request.markdown and is_worth_extracting(navigation, request.reader)
    timeout = READ_SECONDS if navigation.settled else LATE_READ_SECONDS
    try:
        wanted = content_of_fetch(request.reading, markdown=markdown)
        facts = (await core_of(page).call(wanted, timeout=timeout)).facts
    except (BrowserExitedError, ServerExitedError, PageCrashedError, TooLargeError):
        raise
    except SketermError as error:
        return Fetched(navigation, {}, error)
    return fetched_of(navigation, parse(facts, VisitResult))


def _if_blank(text: str | None) -> tuple[str, ...]:
    return () if text is None or text.strip() else (EMPTY,)


def result_of(url: str, fetched: Fetched) -> FetchResult:
    navigation = fetched.navigation
    outcome, error = judge(fetched)
    headers: dict[str, str] = {}
    for spelled, value in navigation.headers:
        name = spelled.lower()
        joint = "\n" if name == "set-cookie" else ", "
        headers[name] = f"{headers[name]}{joint}{value}" if name in headers else value
    warnings = dict.fromkeys((*navigation.warnings, *fetched.content.get("warnings", ())))
    return FetchResult(
        url=url,
        final_url=navigation.url,
        outcome=outcome,
        status=navigation.status,
        headers=headers,
        error=error,
        elapsed=fetched.elapsed,
        download_name=navigation.download_name,
        download_path=navigation.download_path,
        content_type=navigation.content_type,
        **given(**fetched.content | {"warnings": tuple(warnings)}),
    )


def judge(fetched: Fetched) -> tuple[FetchOutcome, str | None]:
    """The outcome, and the error if it is not a page."""
    load, read_error = fetched.navigation, fetched.read_error
    if failure := fetched.failure:
        outcomes = (outcome for kind, outcome in _BY_ERROR.items() if isinstance(failure, kind))
        return next(outcomes, FetchOutcome.FAILED), failure.message
    if load.status == 429:
        return FetchOutcome.RATE_LIMITED, load.cause
    if load.status == 304:
        return FetchOutcome.NOT_MODIFIED, load.cause
    if load.outcome is Outcome.DOWNLOAD and fetched.must_save and not load.download_path:
        if not load.settled:
            return FetchOutcome.TIMEOUT, "the file did not arrive in time"
        return FetchOutcome.NETWORK_ERROR, f"the file was not saved: {load.error}"
    if fetched.bot_wall:
        return FetchOutcome.BOT_WALL, str(fetched.bot_wall)
    if outcome := _BY_LOAD.get(load.outcome):
        return outcome, load.cause
    if not load.ok:
        return FetchOutcome.FAILED, f"HTTP {load.status}, no page" if load.status else load.cause
    if fetched.missing:
        return FetchOutcome.TIMEOUT, fetched.missing
    if not load.settled:
        return FetchOutcome.TIMEOUT, "the page did not finish loading in time"
    if isinstance(read_error, SketermTimeoutError):
        return FetchOutcome.TIMEOUT, "the page loaded, but could not be read in time"
    if isinstance(read_error, _UnreadableError):
        return FetchOutcome.UNREADABLE, read_error.message
    if read_error:
        return FetchOutcome.FAILED, read_error.message
    return FetchOutcome.PAGE, None
