"""One try at a fetch in a browser: getting a tab, using it, and keeping or closing it."""

import contextlib

import anyio
from msgspec.structs import replace

from .._browser.base.faces import core_of
from .._browser.base.navigation import settle, wait_until_shown
from .._browser.base.page_options import PageOptions
from .._browser.page import Page
from .._browser.records.methods import matches_in
from .._wire.arguments.tabs import ScriptReportArguments
from .._wire.errors import (
    FailedError,
    InvalidArgsError,
    PageCrashedError,
    SketermError,
    SketermTimeoutError,
)
from .._wire.page.fetching import READ_SECONDS
from .._wire.page.navigation import Navigation
from .._wire.page.wanted import parse_wanted
from .fetch_options import DEFAULT_SCROLLS, FetchOptions
from .fetching import Fetched, StuckTabError, failed, judge, load, read_loaded
from .member import BROWSER_LOST, Member
from .members import Members
from .request import FetchRequest, PostponedError
from .result import FetchOutcome
from .scrolling import scroll
from .tabs import ReusableTab

# After these the tab may be busy, or broken, for good.
_ENDS_THE_TAB = (FetchOutcome.TIMEOUT, FetchOutcome.FAILED, FetchOutcome.CRASHED)
_MIN_STEP_SECONDS = 1.0


async def fetch_in_tab(
    members: Members, member: Member, request: FetchRequest, for_tab: PageOptions
) -> Fetched:
    """Raises one of `BROWSER_LOST`, or `PageCrashedError`, where another try is due."""
    if request.options.get("documents"):
        core_of(await member.started()).backend.require("engine", "documents=")
    if tab := member.take_idle(for_tab):
        with contextlib.suppress(StuckTabError):
            return await _use(member, tab, request)
    try:
        tab = await members.open_tab(member, for_tab)
    except SketermTimeoutError as error:
        return failed(request.url, error)
    return await _use(member, tab, request)


async def _use(member: Member, tab: ReusableTab, request: FetchRequest) -> Fetched:
    if request.may_send and not request.may_send():
        member.keep(tab)
        raise PostponedError
    tab.loads += 1
    try:
        fetched = await _load_and_read(tab, request)
    except BaseException:
        await core_of(tab.page).discard()
        raise
    outcome, _ = judge(fetched)
    tab.reusable &= outcome not in _ENDS_THE_TAB
    member.give_back(tab)
    if outcome is FetchOutcome.TIMEOUT:
        # It is the page's fault only if the browser still answers.
        await member.check()
    return fetched


async def _load_and_read(tab: ReusableTab, request: FetchRequest) -> Fetched:
    page, options = tab.page, request.options
    deadline = anyio.current_time() + core_of(page).seconds(options.get("timeout"))
    has_steps = bool(request.on_page or any(map(options.get, ("wait_for", "scroll", "load_more"))))
    stage = options.get("wait_until") or "settled"
    # What is waited for by name needs no guessing: that page settles once it is there.
    first_stage = "load" if stage == "settled" and "wait_for" in options else stage
    try:
        fetched = await load(
            page, request, used=tab.loads > 1, read=not has_steps, wait_until=first_stage
        )
        if has_steps and fetched.is_in_tab:
            navigation, missing = fetched.navigation, None
            if navigation.ok and navigation.settled:
                if not fetched.content:
                    navigation, missing = await _prepare(page, options, deadline)
                if request.on_page and not missing and not await request.on_page(page):
                    tab.reusable = False
            if not fetched.content:
                read = await read_loaded(page, navigation, request)
                fetched = read._replace(missing=missing, unproven=fetched.unproven)
        if request.queries and fetched.is_in_tab and judge(fetched)[0] is FetchOutcome.PAGE:
            fetched = fetched._replace(
                matches=await matches_in(core_of(page), request.queries, READ_SECONDS)
            )
        if request.watches_scripts:
            report = await core_of(page).run(ScriptReportArguments())
            fetched = fetched._replace(scripts=report)
        return fetched
    except (*BROWSER_LOST, PageCrashedError):
        raise
    except SketermError as error:
        tab.reusable = False
        return failed(request.url, error)


async def _prepare(
    page: Page, options: FetchOptions, deadline: float
) -> tuple[Navigation, str | None]:
    """`wait_for` and `scroll`. Returns the load as it then stands, and what never came."""

    def left() -> float:
        return max(deadline - anyio.current_time(), _MIN_STEP_SECONDS)

    if "wait_for" in options:
        kind, value = parse_wanted(options["wait_for"] or "")
        try:
            await wait_until_shown(core_of(page), kind, value, left())
        except SketermTimeoutError:
            return page.navigation, f"the {kind} {value!r} did not appear in time"
        except InvalidArgsError as error:
            # It is no fault of the URL.
            raise FailedError(error.message) from None
    warnings = page.navigation.warnings
    of_scrolling: tuple[str, ...] = ()
    button = options.get("load_more")
    if rounds := options.get("scroll") or bool(button):
        times = DEFAULT_SCROLLS if rounds is True else rounds
        of_scrolling = await scroll(page, times, left(), button)
    if (rounds or "wait_for" in options) and options.get("wait_until", "settled") == "settled":
        warnings = await settle(core_of(page), left())
    return replace(page.navigation, warnings=(*warnings, *of_scrolling)), None
