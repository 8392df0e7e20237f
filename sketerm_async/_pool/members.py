"""A pool's browsers: which one takes the next piece of work, and the replacing of the others.

Browsers start and close in tasks that only the pool can end.
"""

import contextlib
from collections.abc import Iterator

from .._browser.base.faces import core_of
from .._browser.base.page_options import PageOptions
from .._browser.opening import if_possible
from .._browser.page import Page
from .._rpc.owner import Owner, outlast_cancellation
from .._wire.errors import ServerExitedError, SketermTimeoutError
from .._wire.page.fetching import MAX_DOCUMENT_BYTES
from .member import Member, Totals
from .options import PoolSettings
from .slots import Slots
from .tabs import ReusableTab


class Members:
    """Iterates over all that are running, those that only finish their last pages included."""

    def __init__(
        self, settings: PoolSettings, slots: Slots, http_slots: Slots, totals: Totals
    ) -> None:
        self._settings, self._totals = settings, totals
        self._slots, self._http_slots = slots, http_slots
        self._current: list[Member | None] = [None] * settings.browsers
        self._running: set[Member] = set()
        self._owner = Owner(
            on_failure=lambda _: self._end(),
            shut_down=self._shut_down,
            abandon=self._end,
            task_group=None,
        )

    def __iter__(self) -> Iterator[Member]:
        return iter(list(self._running))

    def current(self) -> list[Member]:
        """Those that take new work. Any that is missing is begun."""
        self._slots.check_open()
        return [self._current_at(index) for index in range(len(self._current))]

    @contextlib.contextmanager
    def least_busy(
        self, begun_on: Member | None = None, *, is_a_page: bool = True
    ) -> Iterator[Member]:
        """A member, which does not retire before the block ends.

        Work that was `begun_on` one goes on there, unless that has retired meanwhile. Only
        what `is_a_page` in a tab counts towards `recycle_pages`.
        """
        if begun_on and not begun_on.retiring:
            member = begun_on
        else:
            member = min(self.current(), key=lambda each: (each.users, not each.idle))
        member.enter(is_a_page=is_a_page)
        try:
            yield member
        finally:
            member.leave()

    async def open_page(self, member: Member, url: str | None, options: PageOptions) -> Page:
        """A new page, for which an idle tab is closed if the pool would have too many."""
        idle = [tab for each in self._running for tab in each.idle]
        if idle and len(idle) + self._slots.taken > self._slots.count:
            core_of((member.idle or idle)[0].page).begin_close()
        try:
            return await member.open(url, options)
        except SketermTimeoutError:
            await member.check()
            raise

    async def open_tab(self, member: Member, options: PageOptions) -> ReusableTab:
        browser = await member.started()
        defaults: PageOptions = {"max_document_bytes": MAX_DOCUMENT_BYTES}
        # Unless asked for, a download would fill the disk with a file that nobody hears of.
        if "download_dir" not in options:
            defaults["accept_downloads"] = False
        defaults = if_possible(defaults, core_of(browser))
        return ReusableTab(await self.open_page(member, None, defaults | options), options)

    async def aclose(self) -> None:
        self._end()
        await outlast_cancellation(self._owner.done)

    def _current_at(self, index: int) -> Member:
        member = self._current[index]
        if member:
            member.retire_if_due()
        if member is None or member.retiring:
            member = self._current[index] = Member(self._settings, self._totals, member)
            self._running.add(member)
            self._owner.spawn(self._run, member)
        return member

    async def _run(self, member: Member) -> None:
        try:
            await member.run()
        finally:
            self._running.discard(member)

    def _end(self) -> None:
        for slots in (self._slots, self._http_slots):
            slots.close(ServerExitedError("the pool was closed"))
        for member in self._running:
            member.stop()
        self._owner.stop()

    async def _shut_down(self) -> None:
        self._end()
        for member in self:
            await member.ended.wait()
