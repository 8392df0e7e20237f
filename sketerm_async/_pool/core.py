"""`PoolCore`: the queue, the tabs and the retry, for `Pool`, the crawler and the fetch service.

A caller holds a slot, a share of a member and a tab. Each is given back without an await, so no
kind of cancellation can lose one. A fetch that starts with no browser holds a slot of a second
kind, and takes a tab's besides if it must render. Nobody waits for a slot while holding a member.
"""

import contextlib
import math
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TypeVar

import anyio
import msgspec

from .._browser.base.core import CLOSE_GRACE
from .._browser.base.faces import core_of
from .._browser.base.navigation import resolve_url
from .._browser.base.page_options import PAGE_OPTIONS, PageOptions
from .._browser.opening import if_possible, with_options
from .._browser.page import Page
from .._rpc.owner import outlast_cancellation
from .._wire.arguments.direct import DirectVisitArguments, DirectVisitResult
from .._wire.arguments.opening import OpenArguments
from .._wire.arguments.tabs import LendArguments
from .._wire.capabilities import Capability
from .._wire.errors import PageCrashedError, SketermError, SketermTimeoutError
from .._wire.urls import split_url
from .cut_bodies import ask_again, can_ask_again, checked
from .direct import DirectFetch, goes_directly, may_be_our_clients_fault
from .fetch_options import FETCH_OPTIONS, FetchOptions, starts_directly
from .fetching import Fetched, failed, result_of
from .files import File, fetch_file, fetch_file_directly, file_of
from .member import BROWSER_LOST, Member, Totals
from .members import Members
from .options import PoolSettings, check_for_shared_tabs, check_seconds
from .rendering import fetch_in_tab
from .request import FetchRequest
from .result import FetchResult, PoolStatistics
from .slots import Slot, Slots, SlotsByKey
from .streaks import Streaks
from .tabs import tab_options, was_opened_for
from .verdicts import Verdicts

T = TypeVar("T")

# The most that each other load is taken to hold one up.
_TURN_SECONDS = 5.0


class PoolCore:
    """Its browsers start with `start`, or else on first use. Options are laid over the pool's."""

    def __init__(self, settings: PoolSettings) -> None:
        self.settings = settings
        self.verdicts, self._streaks = Verdicts(), Streaks()
        self._slots = Slots(settings.concurrency, settings.max_waiting)
        self._http_slots = self._slots
        if count := settings.http_concurrency:
            self._http_slots = Slots(count, settings.max_waiting, "loads with no browser")
        self._origin_slots = SlotsByKey(
            settings.origin_concurrency or 0, settings.max_waiting, "loads from one origin"
        )
        self._totals = Totals()
        self._members = Members(settings, self._slots, self._http_slots, self._totals)

    async def start(self) -> None:
        """Raises if a browser cannot start, or if one of the pool's page options is bad."""
        for member in self._members.current():
            browser = await member.started()
        with_options(OpenArguments(), self.settings.page, core_of(browser))
        goes_directly(browser, "", self.settings.fetch)

    async def aclose(self) -> None:
        await self._members.aclose()

    def statistics(self) -> PoolStatistics:
        queues = {self._slots, self._http_slots}
        return PoolStatistics(
            concurrency=self._slots.count,
            http_concurrency=self._http_slots.count,
            leased=sum(each.taken for each in queues),
            waiting=sum(each.waiting for each in queues) + self._origin_slots.waiting,
            idle_tabs=sum(len(member.idle) for member in self._members),
            browsers=sum(bool(each.browser and each.browser.is_alive) for each in self._members),
            **msgspec.structs.asdict(self._totals),
        )

    def capacity(self, options: FetchOptions, *, has_handler: bool = False) -> int:
        """How many fetches with these options can run at once."""
        return self._slots_for(self._options(options), has_handler).count

    async def supports(self, capability: Capability) -> bool:
        return core_of(await self._members.current()[0].started()).backend.supports(capability)

    async def honoured(self, options: PageOptions) -> PageOptions:
        """Those of our own defaults that the server can honour."""
        return if_possible(options, core_of(await self._members.current()[0].started()))

    async def has_chromium(self) -> bool:
        """Whether one is running now. This also counts one that died with no page open."""
        return any([await member.has_chromium() for member in self._members])

    async def reserve(self, queue_timeout: float | None = None) -> Slot:
        """Wait in the queue. `math.inf` is never refused, and None is the pool's own limit."""
        return await self._acquire(self._slots, queue_timeout)

    async def _acquire(self, slots: Slots, queue_timeout: float | None) -> Slot:
        check_seconds(queue_timeout=queue_timeout)
        limit = self.settings.queue_timeout if queue_timeout is None else queue_timeout
        return await slots.acquire(limit)

    def _slots_for(self, options: FetchOptions, has_handler: bool = False) -> Slots:
        is_direct = starts_directly(options, has_handler=has_handler)
        return self._http_slots if is_direct else self._slots

    async def _tab_slot(self, held: Slots) -> Slot:
        """For a caller that has a place in `held`."""
        return Slot(lambda: None) if held is self._slots else await self.reserve(math.inf)

    async def fetch(self, request: FetchRequest, queue_timeout: float | None = None) -> FetchResult:
        """As `Pool.fetch`. Also raises `PostponedError`."""
        return result_of(request.url, await self.load(request, queue_timeout))

    async def load(self, request: FetchRequest, queue_timeout: float | None = None) -> Fetched:
        """As `fetch`, with all that is known of the load."""
        request = self._complete(request)
        slots = self._slots_for(request.options, bool(request.on_page))
        with contextlib.ExitStack() as held:
            # A caller with `may_send` paces its hosts itself.
            is_paced = request.may_send or not isinstance(request.url, str)
            if slots is not self._slots and self.settings.origin_concurrency and not is_paced:
                of_origin = held.enter_context(self._origin_slots.of(split_url(request.url).origin))
                held.enter_context(await self._acquire(of_origin, queue_timeout))
            held.enter_context(await self._acquire(slots, queue_timeout))
            return await self._load(request, slots)

    async def load_in_slot(self, request: FetchRequest) -> Fetched:
        """As `load`, for a caller that holds a slot."""
        return await self._load(self._complete(request), self._slots)

    def _complete(self, request: FetchRequest) -> FetchRequest:
        request = request._replace(options=self._options(request.options))
        check_for_shared_tabs(request.options)
        base_url = request.options.get("base_url")
        return request._replace(url=resolve_url(request.url, base_url)) if base_url else request

    async def _load(self, request: FetchRequest, held: Slots) -> Fetched:
        self._totals.fetches += 1
        try:
            for_tab = tab_options(request.options, request.url)
        except SketermError as error:
            return failed(request.url, error)
        has_handler = bool(request.on_page)
        is_direct = starts_directly(request.options, has_handler=has_handler)
        started, member = anyio.current_time(), None

        async def call(arguments: DirectVisitArguments, seconds: float) -> DirectVisitResult:
            nonlocal member
            with self._members.least_busy(member, is_a_page=False) as member:
                browser = core_of(await member.started())
                # The engine keeps the limits, and leaves out the wait for its turn to be read.
                seconds += _TURN_SECONDS * (held.taken - 1)
                return await browser.run(arguments, timeout=seconds)

        async def in_tab(request: FetchRequest) -> Fetched:
            nonlocal member, started
            asked = anyio.current_time()
            with (
                await self._tab_slot(held),
                self._members.least_busy(member, is_a_page=is_direct) as member,
            ):
                started += anyio.current_time() - asked
                fetched = await fetch_in_tab(self._members, member, request, for_tab)
                if not (fetched.unproven and can_ask_again(request.options)):
                    return fetched
                again = await ask_again(await member.started(), request, for_tab, fetched)
                return checked(fetched, again)

        async def attempt() -> Fetched:
            nonlocal member
            with self._members.least_busy(is_a_page=not is_direct) as member:
                browser = await member.started()
            learned = self.verdicts, self._streaks
            if goes_directly(browser, request.url, request.options, has_handler=has_handler):
                return await DirectFetch(browser, request, learned, call, in_tab).run(for_tab)
            return await in_tab(request)

        try:
            fetched = await self._retry_once(attempt, PageCrashedError)
        except (*BROWSER_LOST, PageCrashedError) as error:
            self._slots.check_open()
            if member and member.browser is None:
                raise
            fetched = failed(request.url, error)
        return fetched._replace(elapsed=anyio.current_time() - started)

    async def _retry_once(self, attempt: Callable[[], Awaitable[T]], *also: type[Exception]) -> T:
        """`attempt()`, and once more if the browser dies under it, or it raises one of `also`."""
        with contextlib.suppress(*BROWSER_LOST, *also):
            return await attempt()
        self._slots.check_open()
        self._totals.retries += 1
        return await attempt()

    async def fetch_file(self, url: str, options: FetchOptions, max_bytes: int) -> File:
        """The first `max_bytes` of a URL's body, by a page's route and policy. It is tried once."""
        options = self._options(options)
        slots = self._slots_for(options)
        try:
            with await slots.acquire(math.inf):
                file = await self._fetch_file(url, options, max_bytes, slots)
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

            async def open_page() -> tuple[Member, Page]:
                held.close()
                member = held.enter_context(self._members.least_busy())
                return member, await self._members.open_page(member, url, options)

            member, page = await self._retry_once(open_page)
            member.leases += 1
            try:
                async with page:
                    await core_of(page).call(LendArguments())
                    yield page
            finally:
                member.leases -= 1

    async def run(self, work: Callable[[Page], Awaitable[T]], options: PageOptions) -> T:
        """`work` on a leased page, and once more on another if the browser dies under it."""

        async def attempt() -> T:
            async with self.lease(None, options) as page:
                return await work(page)

        return await self._retry_once(attempt)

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

    async def _fetch_file(
        self, url: str, options: FetchOptions, max_bytes: int, held: Slots
    ) -> File:
        for_tab, timeout = tab_options(options, url), options.get("timeout")
        with self._members.least_busy(is_a_page=False) as member:
            browser = await member.started()
            if goes_directly(browser, url, options):
                file = await fetch_file_directly(browser, url, max_bytes, for_tab, timeout)
                if options["render"] == "never" or not may_be_our_clients_fault(
                    file.status, file.error, options
                ):
                    return file
        with await self._tab_slot(held), self._members.least_busy(member) as member:
            tab = member.take_idle(for_tab) or await self._members.open_tab(member, for_tab)
            tab.loads += 1
            try:
                file = await fetch_file(tab.page, url, max_bytes, timeout)
            except BaseException:
                await core_of(tab.page).discard()
                raise
            tab.reusable &= file.status is not None
            member.give_back(tab)
            return file
