"""`PoolCore`: the queue, the tabs and the retry, for `Pool`, the crawler and the fetch service.

A caller holds a slot, a share of a member and a tab. Each is given back without an await, so no
kind of cancellation can lose one.
"""

import contextlib
import functools
import math
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TypeVar

import anyio
import msgspec

from .._browser.base.navigation import resolve_url
from .._browser.base.page_base import CLOSE_GRACE
from .._browser.base.page_options import PAGE_OPTIONS, PageOptions
from .._browser.open_arguments import with_options
from .._browser.page import Page
from .._rpc.owner import outlast_cancellation
from .._wire.arguments.opening import OpenArguments
from .._wire.arguments.tabs import LendArguments
from .._wire.capabilities import Capability, Extension
from .._wire.errors import PageCrashedError, SketermError, SketermTimeoutError
from .direct import DirectFetch, goes_directly, may_be_our_clients_fault
from .fetch_options import FETCH_OPTIONS, FetchOptions
from .fetching import Fetched, failed, result_of
from .files import File, fetch_file, fetch_file_directly, file_of
from .member import BROWSER_LOST, Member, Totals
from .members import Members
from .options import PoolSettings, check_for_shared_tabs, check_seconds
from .rendering import fetch_in_tab
from .request import FetchRequest
from .result import FetchResult, PoolStatistics
from .slots import Slot, Slots
from .tabs import tab_options, was_opened_for
from .verdicts import Verdicts

T = TypeVar("T")


class PoolCore:
    """Its browsers start with `start`, or else on first use. Options are laid over the pool's."""

    def __init__(self, settings: PoolSettings) -> None:
        self.settings = settings
        self.verdicts = Verdicts()
        self._slots = Slots(settings.concurrency, settings.max_waiting)
        self._totals = Totals()
        self._members = Members(settings, self._slots, self._totals)

    async def start(self) -> None:
        """Raises if a browser cannot start, or if one of the pool's page options is bad."""
        for member in self._members.current():
            browser = await member.started()
        with_options(OpenArguments(), self.settings.page, browser)
        goes_directly(browser, "", self.settings.fetch)

    async def aclose(self) -> None:
        await self._members.aclose()

    def statistics(self) -> PoolStatistics:
        return PoolStatistics(
            concurrency=self._slots.count,
            leased=self._slots.taken,
            waiting=self._slots.waiting,
            idle_tabs=sum(len(member.idle) for member in self._members),
            browsers=sum(bool(each.browser and each.browser.is_alive) for each in self._members),
            **msgspec.structs.asdict(self._totals),
        )

    async def supports(self, capability: Capability) -> bool:
        return (await self._members.current()[0].started())._has(capability)

    async def has_chromium(self) -> bool:
        """Whether one is running now. This also counts one that died with no page open."""
        return any([await member.has_chromium() for member in self._members])

    async def reserve(self, queue_timeout: float | None = None) -> Slot:
        """Wait in the queue. `math.inf` is never refused, and None is the pool's own limit."""
        check_seconds(queue_timeout=queue_timeout)
        limit = self.settings.queue_timeout if queue_timeout is None else queue_timeout
        return await self._slots.acquire(limit)

    async def fetch(self, request: FetchRequest, queue_timeout: float | None = None) -> FetchResult:
        """As `Pool.fetch`. Also raises `PostponedError`."""
        return result_of(request.url, await self.load(request, queue_timeout))

    async def load(self, request: FetchRequest, queue_timeout: float | None = None) -> Fetched:
        """As `fetch`, with all that is known of the load."""
        request = self._complete(request)
        with await self.reserve(queue_timeout):
            return await self._load(request)

    async def load_in_slot(self, request: FetchRequest) -> Fetched:
        """As `load`, for a caller that holds a slot."""
        return await self._load(self._complete(request))

    def _complete(self, request: FetchRequest) -> FetchRequest:
        request = request._replace(options=self._options(request.options))
        check_for_shared_tabs(request.options)
        base_url = request.options.get("base_url")
        return request._replace(url=resolve_url(request.url, base_url)) if base_url else request

    async def _load(self, request: FetchRequest) -> Fetched:
        self._totals.fetches += 1
        try:
            for_tab = tab_options(request.options, request.url)
        except SketermError as error:
            return failed(request.url, error)
        started = anyio.current_time()
        fetched = await self._fetch_or_retry(request, for_tab)
        return fetched._replace(elapsed=anyio.current_time() - started)

    async def fetch_file(self, url: str, options: FetchOptions, max_bytes: int) -> File:
        """The first `max_bytes` of a URL's body, by a page's route and policy. It is tried once."""
        options = self._options(options)
        try:
            with await self.reserve(math.inf), self._members.least_busy() as member:
                file = await self._fetch_file(member, url, options, max_bytes)
        except (*BROWSER_LOST, SketermTimeoutError) as error:
            file = file_of(failed(url, error))
        self._slots.check_open()
        return file

    @contextlib.asynccontextmanager
    async def lease(self, url: str | None, options: PageOptions) -> AsyncIterator[Page]:
        """As `Pool.lease`, for a caller that holds a slot."""
        options = PAGE_OPTIONS.inherit(self.settings.page, options)
        self._totals.leases += 1
        with contextlib.ExitStack() as held:
            for is_last in (False, True):
                member = held.enter_context(self._members.least_busy())
                try:
                    page = await self._members.open_page(member, url, options)
                    break
                except BROWSER_LOST:
                    if is_last:
                        raise
            member.leases += 1
            try:
                async with page:
                    if page._has(Extension.POOLING):
                        await page._call(LendArguments())
                    yield page
            finally:
                member.leases -= 1

    async def run(self, work: Callable[[Page], Awaitable[T]], options: PageOptions) -> T:
        """`work` on a leased page, and once more on another if the browser dies under it."""
        with contextlib.suppress(*BROWSER_LOST):
            async with self.lease(None, options) as page:
                return await work(page)
        self._slots.check_open()
        self._totals.retries += 1
        async with self.lease(None, options) as page:
            return await work(page)

    async def close_idle_tabs(self, options: FetchOptions) -> None:
        """Close the tabs that fetches with these options left behind."""
        options = self._options(options)
        closing = [
            closed
            for member in self._members
            for closed in member.close_idle(lambda tab: was_opened_for(tab, options))
        ]
        for closed in closing:
            await outlast_cancellation(closed, CLOSE_GRACE)

    def _options(self, options: FetchOptions) -> FetchOptions:
        if not options:
            return self.settings.fetch
        return FETCH_OPTIONS.inherit(self.settings.fetch, options)

    async def _fetch_or_retry(self, request: FetchRequest, for_tab: PageOptions) -> Fetched:
        is_retry = False
        while True:
            with self._members.least_busy() as member:
                try:
                    return await self._fetch_once(member, request, for_tab)
                except (*BROWSER_LOST, PageCrashedError) as error:
                    self._slots.check_open()
                    if member.browser is None:
                        raise
                    if is_retry:
                        return failed(request.url, error)
            self._totals.retries += 1
            is_retry = True

    async def _fetch_once(
        self, member: Member, request: FetchRequest, for_tab: PageOptions
    ) -> Fetched:
        in_tab = functools.partial(fetch_in_tab, self._members, member, for_tab=for_tab)
        browser = await member.started()
        if goes_directly(browser, request.url, request.options, has_handler=bool(request.on_page)):
            return await DirectFetch(browser, request, self.verdicts, in_tab).run(for_tab)
        return await in_tab(request)

    async def _fetch_file(
        self, member: Member, url: str, options: FetchOptions, max_bytes: int
    ) -> File:
        for_tab, timeout = tab_options(options, url), options.get("timeout")
        browser = await member.started()
        if goes_directly(browser, url, options):
            file = await fetch_file_directly(browser, url, max_bytes, for_tab, timeout)
            if options["render"] == "never" or not may_be_our_clients_fault(
                file.status, file.error, options
            ):
                return file
        tab = member.take_idle(for_tab) or await self._members.open_tab(member, for_tab)
        tab.loads += 1
        try:
            file = await fetch_file(tab.page, url, max_bytes, timeout)
        except BaseException:
            await tab.page._discard()
            raise
        tab.reusable &= file.status is not None
        member.give_back(tab)
        return file
