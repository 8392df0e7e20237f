"""Fetching with no browser, and the choice that `render="auto"` makes afterwards."""

import contextlib
import logging
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from .._browser.base.faces import core_of
from .._browser.base.page_options import PageOptions
from .._browser.browser import Browser
from .._browser.opening import with_options
from .._wire.arguments.direct import DirectVisitArguments, DirectVisitResult, Evidence
from .._wire.errors import FailedError, InvalidArgsError, SketermTimeoutError, TooLargeError
from .._wire.page.fetching import AS_PUBLIC, CUT_SHORT
from .._wire.page.settling import EARLIER_PAGES_UNRENDERED, SCRIPTS_NOT_RUN
from .._wire.page.wanted import parse_wanted
from .._wire.urls import split_url
from .fetch_options import FetchOptions, what_needs_a_browser
from .fetching import Fetched, failed, fetched_of, read_seconds, saves_downloads
from .request import FetchRequest, PostponedError
from .streaks import Streaks
from .verdicts import Comparison, Verdict, Verdicts

InTab = Callable[[FetchRequest], Awaitable[Fetched]]
Call = Callable[[DirectVisitArguments, float], Awaitable[DirectVisitResult]]

logger = logging.getLogger("sketerm_async.crawl")

# Chromium knows more certificates and protocols than our client, and is let in by more sites.
_CLIENT_ERRORS = tuple(
    f"net::ERR_{name}" for name in ("CERT_AUTHORITY", "SSL", "INVALID", "CONTENT_DECODING")
)
_REFUSALS = (403, 406, 426, 505)


def goes_directly(
    browser: Browser, url: str, options: FetchOptions, *, has_handler: bool = False
) -> bool:
    """Raises if `render="never"` comes with something that takes a browser."""
    render, backend = options.get("render", "always"), core_of(browser).backend
    if render == "always":
        return False
    reason = what_needs_a_browser(options, has_handler=has_handler)
    if render == "auto":
        return not reason and _is_http(url) and backend.supports("direct")
    if reason:
        raise InvalidArgsError(f'{reason} needs a browser, so render cannot be "never"')
    backend.require("direct", 'render="never"')
    return True


def may_be_our_clients_fault(status: int | None, error: str | None, options: FetchOptions) -> bool:
    # Of the ways to log in, it knows only Basic.
    is_login = status == 401 and "http_credentials" in options
    # Chromium would show the part that there is.
    is_ours = error != CUT_SHORT and (error or "").startswith(_CLIENT_ERRORS)
    return is_login or status in _REFUSALS or is_ours


class DirectFetch:
    """One try at a fetch that starts without a browser.

    `call` makes the load, within a number of seconds, and `in_tab` does a fetch in a browser.
    """

    def __init__(
        self,
        browser: Browser,
        request: FetchRequest,
        learned: tuple[Verdicts, Streaks],
        call: Call,
        in_tab: InTab,
    ) -> None:
        self._browser, self._request = core_of(browser), request
        self._verdicts, self._streaks = learned
        self._call, self._in_tab = call, in_tab
        self._is_auto = request.options.get("render") == "auto"
        self._origin = split_url(request.url).origin

    async def run(self, for_tab: PageOptions) -> Fetched:
        request, origin = self._request, self._origin
        if not _is_http(request.url):
            message = "only http:// and https:// URLs load without a browser"
            return failed(request.url, InvalidArgsError(message))
        if self._is_auto and (self._verdicts.get(origin) or self._streaks.skips(origin)):
            return await self._in_tab(request)
        if request.may_send and not request.may_send():
            raise PostponedError
        try:
            visit = await self._load(for_tab)
        except (FailedError, TooLargeError, SketermTimeoutError) as error:
            return failed(request.url, error)
        assert visit.navigation is not None
        direct = fetched_of(visit.navigation, visit)._replace(nofollow=visit.nofollow)
        if not visit.has_wanted and direct.navigation.ok:
            kind, value = parse_wanted(request.options.get("wait_for") or "")
            direct = direct._replace(missing=f"the {kind} {value!r} is not in the page's HTML")
        if not self._is_auto:
            return direct
        status, cause = direct.navigation.status, direct.navigation.error
        if direct.bot_wall or may_be_our_clients_fault(status, cause, request.options):
            rendered = await self._in_tab(request._replace(may_send=None))
            if rendered.navigation.ok and not rendered.bot_wall:
                self._verdicts.put(origin, Verdict(needs_browser=True))
                self._report(origin)
            return rendered
        if visit.read_error:
            # Chromium has other limits than the reader of stored HTML.
            return await self._in_tab(request._replace(may_send=None))
        if visit.evidence is None:
            return direct
        chosen = await self._choose(direct, visit.evidence, visit.replay)
        return chosen if request.markdown else chosen.with_content(markdown=None, metadata=None)

    async def _load(self, for_tab: PageOptions) -> DirectVisitResult:
        request, options = self._request, self._request.options
        seconds = self._browser.seconds(options.get("timeout"))
        arguments = DirectVisitArguments(
            url=request.url,
            load_ms=round(seconds * 1000),
            markdown=request.markdown or self._is_auto,
            reader=request.reading,
            documents=bool(options.get("documents")),
            wait_for=options.get("wait_for"),
            judge=self._is_auto,
            queries=request.queries,
            validators=request.validators,
            cache_epoch=request.cache_epoch,
            follow_only=request.follow_only,
        )
        with_options(arguments, for_tab, self._browser)
        arguments.wait_until = options.get("wait_until") or "settled"
        arguments.download_dir = arguments.download_dir if saves_downloads(options) else None
        return await self._call(arguments, seconds + read_seconds(options))

    async def _choose(self, direct: Fetched, evidence: Evidence, replay: int | None) -> Fetched:
        html, markdown = direct.content["html"], direct.content["markdown"] or ""
        decision = await self._verdicts.decide(evidence, html, markdown, self._request.queries)
        if decision is False:
            self._streaks.note(self._origin, is_rendered=False)
            # The sample has shown that they add nothing.
            kept = tuple(each for each in direct.content["warnings"] if each != SCRIPTS_NOT_RUN)
            return direct.with_content(warnings=kept)
        if not self._request.may_start_at(direct.navigation.url):
            with decision if isinstance(decision, Comparison) else contextlib.nullcontext():
                return await self._in_tab(self._request._replace(may_send=None))
        shown = self._request._replace(
            url=direct.navigation.url, may_send=None, replay=replay, validators=None
        )
        if isinstance(decision, Comparison):
            with decision:
                rendered = await self._in_tab(shown._replace(markdown=True, watches_scripts=True))
                rendered = self._compared(decision, evidence, direct, rendered)
            self._report(evidence.setup)
        else:
            self._streaks.note(self._origin, is_rendered=True)
            rendered = await self._in_tab(shown)
        hops = (*direct.navigation.redirects, *rendered.navigation.redirects)
        headers = tuple(
            (name, value)
            for name, value in rendered.navigation.headers
            if (name.title(), value) != AS_PUBLIC
        )
        navigation = replace(rendered.navigation, redirects=hops, headers=headers)
        return rendered._replace(navigation=navigation)

    def _compared(
        self, comparison: Comparison, evidence: Evidence, direct: Fetched, rendered: Fetched
    ) -> Fetched:
        scripts = rendered.scripts
        if scripts is None or not scripts.is_complete:
            # A sample that failed, or lacked a script or a sheet, says nothing of the next page.
            self._streaks.note(self._origin, is_rendered=True)
            return rendered._replace(is_static=False)
        is_same = (
            rendered.navigation.settled
            and not (rendered.navigation.warnings or rendered.missing)
            and _items(direct) == _items(rendered)
            and all(
                direct.content.get(name) == rendered.content.get(name)
                for name in ("title", "markdown", "links")
            )
        )
        rendered = rendered._replace(is_static=is_same and not scripts.data_requests)
        has_same_basis = direct.basis == rendered.basis
        casts_doubt = comparison.record(scripts, is_same=is_same, has_same_basis=has_same_basis)
        verdict = self._verdicts.get(evidence.setup)
        # Where each page has a setup of its own, each is a first sample.
        is_clean = is_same and has_same_basis
        is_learning = is_clean and verdict and verdict.matches > 1 and not verdict.rewritten
        self._streaks.note(self._origin, is_rendered=not is_learning)
        if not (casts_doubt and rendered.content):
            return rendered
        logger.warning("%s: %s", direct.navigation.url, EARLIER_PAGES_UNRENDERED)
        warnings = (*rendered.content["warnings"], EARLIER_PAGES_UNRENDERED)
        return rendered.with_content(warnings=warnings)

    def _report(self, setup: str) -> None:
        if self._request.on_verdict and (verdict := self._verdicts.get(setup)):
            self._request.on_verdict(setup, verdict)


def _items(fetched: Fetched) -> object:
    return fetched.matches and (fetched.matches.items, fetched.matches.json_ld)


def _is_http(url: str) -> bool:
    return url.lstrip().lower().startswith(("http://", "https://"))
