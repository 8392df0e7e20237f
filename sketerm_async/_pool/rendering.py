"""One try at a fetch in a browser: getting a tab, using it, and keeping or closing it."""

import contextlib

from .._browser.base.page_options import PageOptions
from .._wire.errors import PageCrashedError, SketermError, SketermTimeoutError
from .fetching import StuckTabError, failure_of, load, read_loaded, result_of
from .member import BROWSER_LOST, Member
from .members import Members
from .request import FetchRequest, PostponedError
from .result import FetchOutcome, FetchResult
from .tabs import Tab

# After these the tab may be busy, or broken, for good.
_ENDS_THE_TAB = (FetchOutcome.TIMEOUT, FetchOutcome.FAILED, FetchOutcome.CRASHED)


async def fetch_in_tab(
    members: Members, member: Member, request: FetchRequest, for_tab: PageOptions
) -> FetchResult:
    """Raises one of `BROWSER_LOST`, or `PageCrashedError`, where another try is due."""
    if tab := member.take_idle(for_tab):
        with contextlib.suppress(StuckTabError):
            return await _use(member, tab, request)
    try:
        tab = await members.open_tab(member, for_tab)
    except SketermTimeoutError as error:
        return failure_of(request.url, error)
    return await _use(member, tab, request)


async def _use(member: Member, tab: Tab, request: FetchRequest) -> FetchResult:
    if request.may_send and not request.may_send():
        member.keep(tab)
        raise PostponedError
    tab.loads += 1
    try:
        result = await _load_and_read(tab, request)
    except BaseException:
        await tab.page._discard()
        raise
    tab.reusable &= result.outcome not in _ENDS_THE_TAB
    member.give_back(tab)
    if result.outcome is FetchOutcome.TIMEOUT:
        # It is the page's fault only if the browser still answers.
        await member.check()
    return result


async def _load_and_read(tab: Tab, request: FetchRequest) -> FetchResult:
    page, options = tab.page, request.options
    try:
        fetched = await load(
            page,
            request.url,
            used=tab.loads > 1,
            read=request.on_page is None,
            markdown=request.markdown,
            wait_until=options.get("wait_until"),
            timeout=options.get("timeout"),
        )
        if request.on_page:
            navigation = fetched.navigation
            if navigation.ok and navigation.settled and not await request.on_page(page):
                tab.reusable = False
            fetched = await read_loaded(page, navigation, request.markdown)
        return result_of(request.url, fetched)
    except (*BROWSER_LOST, PageCrashedError):
        raise
    except SketermError as error:
        tab.reusable = False
        return failure_of(request.url, error)
