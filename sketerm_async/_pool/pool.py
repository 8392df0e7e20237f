"""`Pool`: a bounded set of tabs, over browsers that are replaced when they die or wear out.

A caller holds a slot, a place in a member and a tab. Each is given back without an await, so no
kind of cancellation can lose one. Browsers start and close in tasks that only the pool can end.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import NamedTuple, Unpack, cast

import anyio
import anyio.abc
import msgspec

from .._browser.base.page_base import CLOSE_GRACE
from .._browser.base.page_options import PageOptions, check_names
from .._browser.page import Page
from .._rpc.owner import Owner, outlast_cancellation
from .._wire.arguments.tabs import LendArguments
from .._wire.capabilities import Capability, Extension
from .._wire.codec import given
from .._wire.errors import (
    PageCrashedError,
    ServerExitedError,
    SketermError,
    SketermTimeoutError,
)
from .._wire.public import public
from .fetching import StuckTabError, failure_of, load, read_loaded, result_of
from .member import LOST, Member, Totals
from .options import PoolOptions, PoolSettings, check_seconds, pool_settings
from .result import FetchOutcome, FetchResult
from .slots import Slots
from .tabs import Tab, tab_options, was_opened_for

Gate = Callable[[], bool]
Act = Callable[[Page], Awaitable[bool]]

# After these the tab may be busy, or broken, for good.
_SPOILING = (FetchOutcome.TIMEOUT, FetchOutcome.FAILED, FetchOutcome.CRASHED)


class NotNowError(Exception):
    """A fetch's gate was shut when its tab was ready. Nothing was requested."""


class _Visit(NamedTuple):
    url: str
    for_tab: PageOptions
    options: PageOptions
    markdown: bool
    gate: Gate | None
    act: Act | None


@public
class PoolStatistics(msgspec.Struct, frozen=True, kw_only=True):
    """What a pool is doing at one moment, and what it has done."""

    concurrency: int
    leased: int
    """Fetches and leases that hold a place now."""
    waiting: int
    idle_tabs: int
    browsers: int
    """Browsers that are running, those that only finish their last pages included."""
    fetches: int
    leases: int
    retries: int
    """Fetches that were tried again because their browser or renderer died."""
    restarts: int
    """Browsers that died or fell silent."""
    recycles: int
    """Browsers that were replaced for their page count or their memory."""
    tabs_opened: int


@public
class Pool(anyio.abc.AsyncResource):
    """Tabs to fetch with or to borrow. Get one from `open_pool`. Any task may use or close it."""

    def __init__(self, settings: PoolSettings) -> None:
        self._settings = settings
        self._slots = Slots(settings.concurrency, settings.max_waiting)
        self._totals = Totals()
        self._seats: list[Member | None] = [None] * settings.browsers
        self._members: set[Member] = set()
        self._owner = Owner(
            on_failure=lambda _: self._end(),
            shut_down=self._shut_down,
            abandon=self._end,
            task_group=None,
        )

    def statistics(self) -> PoolStatistics:
        """What is in use and waiting now, and the totals so far."""
        return PoolStatistics(
            concurrency=self._slots.count,
            leased=self._slots.taken,
            waiting=self._slots.waiting,
            idle_tabs=sum(len(member.idle) for member in self._members),
            browsers=sum(bool(each.browser and each.browser.is_alive) for each in self._members),
            **msgspec.structs.asdict(self._totals),
        )

    async def fetch(
        self,
        url: str,
        *,
        markdown: bool = True,
        queue_timeout: float | None = None,
        **options: Unpack[PageOptions],
    ) -> FetchResult:
        """Load `url` and read it. `markdown=False` skips extracting the main content.

        Whatever goes wrong with the URL or its page is a result: check `ok`. If the browser dies
        the fetch is tried once more, so the server may see the request twice. `options` are laid
        over the pool's for this fetch.

        Raises only what is no fault of the URL: `QueueTimeoutError`, a bad option, a browser that
        cannot start, or `ServerExitedError` once the pool is closed. Cancelling closes the tab.
        """
        return await self._fetch(url, options, markdown=markdown, queue_timeout=queue_timeout)

    @contextlib.asynccontextmanager
    async def lease(
        self,
        url: str | None = None,
        *,
        queue_timeout: float | None = None,
        **options: Unpack[PageOptions],
    ) -> AsyncIterator[Page]:
        """A new page for the length of the block, as from `Browser.open_page`.

        It takes one of the pool's places, and is closed at the end with its popups. If its browser
        dies its calls raise, since only the caller knows whether they are safe to repeat; the next
        lease gets a new browser.
        """
        chosen = self._options(options)
        await self._acquire(queue_timeout)
        with contextlib.ExitStack() as held:
            held.callback(self._slots.release)
            self._totals.leases += 1
            for is_last in (False, True):
                member = held.enter_context(self._member())
                try:
                    page = await self._open(member, url, chosen)
                    break
                except LOST:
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

    async def aclose(self) -> None:
        """End every browser, in bounded time, even if cancelled.

        Fetches that wait or are under way raise `ServerExitedError`, as do later ones.
        """
        self._end()
        await outlast_cancellation(self._owner.done)

    def _end(self) -> None:
        self._slots.close(ServerExitedError("the pool was closed"))
        for member in self._members:
            member.stop()
        self._owner.stop()

    async def _shut_down(self) -> None:
        self._end()
        for member in list(self._members):
            await member.ended.wait()

    def _options(self, options: PageOptions) -> PageOptions:
        if not options:
            return self._settings.page
        check_names(options, PageOptions)
        return self._settings.page | cast(PageOptions, given(**options))

    async def _acquire(self, timeout: float | None) -> None:
        check_seconds(queue_timeout=timeout)
        await self._slots.acquire(self._settings.queue_timeout if timeout is None else timeout)

    def _seated(self, seat: int) -> Member:
        member = self._seats[seat]
        if member:
            member.retire_if_worn()
        if member is None or member.retiring:
            member = self._seats[seat] = Member(self._settings, self._totals, member)
            self._members.add(member)
            self._owner.spawn(self._run, member)
        return member

    async def _run(self, member: Member) -> None:
        try:
            await member.run()
        finally:
            self._members.discard(member)

    @contextlib.contextmanager
    def _member(self) -> Iterator[Member]:
        self._slots.check_open()
        members = map(self._seated, range(len(self._seats)))
        member = min(members, key=lambda each: (each.users, not each.idle))
        member.enter()
        try:
            yield member
        finally:
            member.leave()

    async def _open(self, member: Member, url: str | None, options: PageOptions) -> Page:
        idle = [tab for each in self._members for tab in each.idle]
        if idle and len(idle) + self._slots.taken > self._slots.count:
            (member.idle or idle)[0].page._begin_close()
        try:
            return await member.open(url, options)
        except SketermTimeoutError:
            await member.check()
            raise

    async def _fetch(
        self,
        url: str,
        options: PageOptions,
        *,
        markdown: bool,
        queue_timeout: float | None = None,
        gate: Gate | None = None,
        act: Act | None = None,
    ) -> FetchResult:
        """`gate` is asked just before a request. `act` runs before the read; False ends the tab."""
        options = self._options(options)
        await self._acquire(queue_timeout)
        try:
            self._totals.fetches += 1
            try:
                visit = _Visit(url, tab_options(options, url), options, markdown, gate, act)
            except SketermError as error:
                return failure_of(url, error)
            started = anyio.current_time()
            for is_last in (False, True):
                with self._member() as member:
                    try:
                        result = await self._attempt(member, visit)
                        break
                    except (*LOST, PageCrashedError) as error:
                        self._slots.check_open()
                        if member.browser is None:
                            raise
                        if is_last:
                            result = failure_of(url, error)
                            break
                self._totals.retries += 1
            msgspec.structs.force_setattr(result, "elapsed", anyio.current_time() - started)
            return result
        finally:
            self._slots.release()

    async def _attempt(self, member: Member, visit: _Visit) -> FetchResult:
        if tab := member.take_idle(visit.for_tab):
            with contextlib.suppress(StuckTabError):
                return await self._load(member, tab, visit)
        try:
            tab = await self._new_tab(member, visit.for_tab)
        except SketermTimeoutError as error:
            return failure_of(visit.url, error)
        return await self._load(member, tab, visit)

    async def _load(self, member: Member, tab: Tab, visit: _Visit) -> FetchResult:
        url, _, options, markdown, gate, act = visit
        if gate and not gate():
            member.keep(tab)
            raise NotNowError
        page, reusable = tab.page, tab.reusable
        tab.loads += 1
        try:
            try:
                fetched = await load(
                    page,
                    url,
                    used=tab.loads > 1,
                    read=act is None,
                    markdown=markdown,
                    wait_until=options.get("wait_until"),
                    timeout=options.get("timeout"),
                )
                if act:
                    navigation = fetched.navigation
                    if navigation.ok and navigation.settled and not await act(page):
                        reusable = False
                    fetched = await read_loaded(page, navigation, markdown)
                result = result_of(url, fetched)
            except (*LOST, PageCrashedError):
                raise
            except SketermError as error:
                result, reusable = failure_of(url, error), False
        except BaseException:
            await page._discard()
            raise
        if reusable and result.outcome not in _SPOILING:
            member.keep(tab)
            return result
        page._begin_close()
        if result.outcome is FetchOutcome.TIMEOUT:
            # It is the page's fault only if the browser still answers.
            await member.check()
        return result

    @contextlib.asynccontextmanager
    async def _spare_tab(self, url: str, options: PageOptions) -> AsyncIterator[Tab]:
        """A tab that could load `url`. It is kept afterwards if it is still `reusable`."""
        for_tab = tab_options(self._options(options), url)
        await self._acquire(math.inf)
        with contextlib.ExitStack() as held:
            held.callback(self._slots.release)
            member = held.enter_context(self._member())
            tab = member.take_idle(for_tab) or await self._new_tab(member, for_tab)
            tab.loads += 1
            try:
                yield tab
            except BaseException:
                await tab.page._discard()
                raise
            if tab.reusable:
                member.keep(tab)
            else:
                tab.page._begin_close()

    async def _new_tab(self, member: Member, options: PageOptions) -> Tab:
        # Unless asked for, a download would fill the disk with a file that nobody hears of.
        refuses = (await member.started())._has(
            Extension.DOWNLOADS
        ) and "download_dir" not in options
        defaults: PageOptions = {"accept_downloads": False} if refuses else {}
        return Tab(await self._open(member, None, defaults | options), options)

    async def _has(self, capability: Capability) -> bool:
        self._slots.check_open()
        return (await self._seated(0).started())._has(capability)

    async def _close_idle(self, options: PageOptions) -> None:
        """Close the tabs that fetches with these options left behind."""
        options = self._options(options)
        closing = [
            closed
            for member in self._members
            for closed in member.close_idle(lambda tab: was_opened_for(tab, options))
        ]
        for closed in closing:
            await outlast_cancellation(closed, CLOSE_GRACE)


@contextlib.asynccontextmanager
async def open_pool(**options: Unpack[PoolOptions]) -> AsyncIterator[Pool]:
    """A pool for the length of the block. See `PoolOptions`.

    However the block ends, every browser ends with it. The block may be entered in one task and
    left in another.
    """
    async with Pool(pool_settings(options)) as pool:
        for member in [pool._seated(seat) for seat in range(len(pool._seats))]:
            browser = await member.started()
        # A bad page option is raised here, and not by each fetch.
        Page._prepare_open(browser, pool._settings.page, {})
        yield pool
