"""Which request starts next, and what its ending means.

All state is touched from one event loop, and never across an await, so any commit is consistent.
Loads may run ahead of the consumer by one result per tab and no further.
"""

import logging
import math
import re
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import anyio
import anyio.lowlevel
import anyio.to_thread
from anyio.abc import TaskGroup

from .._pool.files import File
from .._pool.request import PostponedError
from .._pool.result import FetchOutcome
from . import robots, sitemaps
from .frontier import FAILED_FOR_NOW, Entry, Frontier, Kind
from .loading import Loader
from .politeness import Host, Hosts, retry_after
from .results import CrawlResult, CrawlStatistics
from .robots import Denial, RobotsCache
from .state import State
from .stored_verdicts import store_verdict
from .urls import host_of, normalize, origin_of

logger = logging.getLogger("sketerm_async.crawl")

_BUSY_STATUSES = {429, 502, 503, 504}
_PASSING_ERRORS = {
    "net::ERR_CONNECTION_CLOSED",
    "net::ERR_CONNECTION_RESET",
    "net::ERR_EMPTY_RESPONSE",
    "net::ERR_INTERNET_DISCONNECTED",
    "net::ERR_NETWORK_CHANGED",
}
_NO_FAILURE = {
    FetchOutcome.PAGE,
    FetchOutcome.DOWNLOAD,
    FetchOutcome.NOT_MODIFIED,
    FetchOutcome.ROBOTS,
}
_PASSING_OUTCOMES = {
    FetchOutcome.BROWSER_EXITED,
    FetchOutcome.CRASHED,
    FetchOutcome.HANDLER_ERROR,
    FetchOutcome.NETWORK_ERROR,
    FetchOutcome.RATE_LIMITED,
    FetchOutcome.TIMEOUT,
}
_LINKS_PER_CHECKPOINT = 500
# A cluster's capacity changes without telling us.
_LONGEST_SLEEP = 1.0


@dataclass(frozen=True, kw_only=True)
class ScheduleOptions:
    """The options that decide when requests start."""

    max_pages: int | None
    depth_matters: bool
    obey_robots: bool
    user_agent: str
    delay: float
    host_concurrency: int
    retries: int
    max_wait: float


class Finished(NamedTuple):
    """A result that waits for the consumer."""

    result: CrawlResult
    entry: Entry
    is_load: bool
    claimed: str | None = None


class Scheduler:
    def __init__(
        self, state: State, frontier: Frontier, loader: Loader, schedule: ScheduleOptions
    ) -> None:
        self._state = state
        self._counts = state.counts
        self._frontier = frontier
        self._loader = loader
        self._options = schedule
        self._hosts = Hosts(
            state,
            frontier,
            concurrency=schedule.host_concurrency,
            delay=schedule.delay,
            max_wait=schedule.max_wait,
        )
        self._robots = RobotsCache(state, schedule.user_agent)
        self._robots_tries: Counter[str] = Counter()
        self._running = 0
        self._undelivered_loads = 0
        self._changed = anyio.Event()
        self.finished: deque[Finished] = deque()

    def statistics(self) -> CrawlStatistics:
        counts = self._counts
        return CrawlStatistics(
            loads=counts.loads,
            queued=self._frontier.queued,
            in_flight=self._running,
            retries=counts.retries,
            duplicates=counts.duplicates,
            outcomes=dict(counts.outcomes),
            failures=dict(counts.failures),
            unfollowed=dict(counts.unfollowed),
            warnings=dict(counts.warnings),
            rendered=counts.rendered,
        )

    def notify(self) -> None:
        self._changed.set()
        self._changed = anyio.Event()

    async def changed(self) -> None:
        await self._changed.wait()

    def delivered(self, finished: Finished) -> None:
        result = finished.result
        outcome = FAILED_FOR_NOW if _may_pass(result) else result.outcome
        self._frontier.finish(finished.entry, outcome, finished.claimed)
        self._counts.outcomes[result.outcome.value] += 1
        if result.outcome not in _NO_FAILURE or _may_pass(result):
            self._counts.failures[_cause(result)] += 1
        for warning in result.warnings if result.ok else ():
            self._counts.warnings[warning] += 1
        self._counts.rendered += result.rendered
        self._undelivered_loads -= finished.is_load
        self._counts.loads += finished.is_load

    async def run(self) -> None:
        """Start requests until nothing is left to start and none is running."""
        async with anyio.create_task_group() as tasks:
            while True:
                now = anyio.current_time()
                capacity = self._loader.capacity
                has_budget = self._has_budget()
                has_room = self._running < capacity and len(self.finished) < capacity
                wake = math.inf
                if has_budget and has_room:
                    if host := self._hosts.next_ready(now, capacity):
                        self._serve(host, tasks)
                        await anyio.lowlevel.checkpoint()
                        continue
                    wake = self._hosts.next_wake(now)
                if not self._running:
                    if not has_budget or not self._frontier.queued:
                        return
                    if has_room and wake > now + self._options.max_wait:
                        logger.warning(
                            "%d URLs are left: their hosts ask for a wait of more than %g s",
                            self._frontier.queued,
                            self._options.max_wait,
                        )
                        return
                with anyio.move_on_after(min(wake - now, _LONGEST_SLEEP)):
                    await self.changed()

    def _has_budget(self) -> bool:
        limit = self._options.max_pages
        return limit is None or self._counts.loads + self._undelivered_loads < limit

    def _serve(self, host: Host, tasks: TaskGroup) -> None:
        """Take one step for a host whose turn it is."""
        entry = self._frontier.peek(host.name)
        if entry is None:
            host.has_work = False
            return
        if self._options.depth_matters and entry.depth > min(host.running, default=math.inf) + 1:
            # A page in flight may yet show a shorter way here, and so bring more within reach.
            host.held = True
            return
        if not self._frontier.is_wanted(entry):
            self._frontier.take(entry)
            return
        rules = None
        if self._options.obey_robots or entry.kind == Kind.SITEMAP_SEARCH:
            origin = origin_of(entry.url)
            if (rules := self._robots.get(origin)) is None:
                if not host.running:
                    load = partial(self._load_robots, host, origin)
                    self._start(tasks, host, entry, load, is_robots=True)
                host.held = True
                return
        self._frontier.take(entry)
        denial = None
        if rules and self._options.obey_robots:
            self._hosts.set_crawl_delay(host, rules.crawl_delay)
            denial = rules.denial(entry.url)
        if entry.kind == Kind.SITEMAP_SEARCH:
            assert rules is not None
            self._add_sitemaps(rules.sitemaps or [f"{entry.url}sitemap.xml"], 0)
            self._frontier.finish(entry, "searched")
        elif entry.kind == Kind.SITEMAP and denial:
            self._sitemap_failed(entry, denial.error)
        elif entry.kind == Kind.SITEMAP:
            self._start(tasks, host, entry, partial(self._load_sitemap, host, entry))
        elif denial:
            self._offer(Finished(_skipped(entry, entry.url, denial), entry, is_load=False))
        else:
            self._undelivered_loads += 1
            self._start(tasks, host, entry, partial(self._load_page, host, entry))

    def _start(
        self,
        tasks: TaskGroup,
        host: Host,
        entry: Entry,
        load: Callable[[], Awaitable[None]],
        *,
        is_robots: bool = False,
    ) -> None:
        async def request() -> None:
            try:
                await load()
            finally:
                self._running -= 1
                self._hosts.ended(host, entry.depth, anyio.current_time(), was_robots=is_robots)
                self.notify()

        self._running += 1
        self._hosts.started(host, entry.depth)
        tasks.start_soon(request)

    def _offer(self, finished: Finished) -> None:
        self.finished.append(finished)
        self.notify()

    def _put_back(self, entry: Entry, *, tried: bool) -> None:
        self._counts.retries += tried
        self._frontier.put_back(entry, tried=tried)
        self._hosts.note_work(entry.host, anyio.current_time())

    def _is_worth_another_try(
        self, host: Host, answer: CrawlResult | File, asked: float | None
    ) -> bool:
        """Judge an answer, and slow down for a host that is struggling."""
        now = anyio.current_time()
        if answer.status in _BUSY_STATUSES or answer.error in _PASSING_ERRORS:
            self._hosts.pause(host.name, now, asked)
            return asked is None or asked <= self._options.max_wait
        self._hosts.recovered(host, now)
        # A page's timeout is its result. That of robots.txt would fail the host's every URL.
        is_late_file = isinstance(answer, File) and answer.outcome is FetchOutcome.TIMEOUT
        return is_late_file or answer.outcome is FetchOutcome.BROWSER_EXITED

    async def _load_page(self, host: Host, entry: Entry) -> None:
        def may_send() -> bool:
            # The host may ask for quiet while this load is getting its tab.
            return host.paused_until <= anyio.current_time()

        try:
            loaded = await self._loader.page(entry.url, entry.depth, may_send)
        except PostponedError:
            self._undelivered_loads -= 1
            self._put_back(entry, tried=False)
            return
        for setup, verdict in loaded.verdicts.items():
            store_verdict(self._state, setup, verdict)
        result = loaded.result
        landed = normalize(loaded.landed_url) or entry.url
        asked = retry_after(result.headers.get("retry-after"), result.headers.get("date"))
        if result.status in _BUSY_STATUSES and host_of(landed) != host.name:
            self._hosts.pause(host_of(landed), anyio.current_time(), asked)
        if self._is_worth_another_try(host, result, asked) and entry.tries < self._options.retries:
            self._undelivered_loads -= 1
            self._put_back(entry, tried=True)
            return
        if denial := self._redirect_denial(entry, landed):
            self._offer(Finished(_skipped(entry, landed, denial), entry, is_load=True))
            return
        if result.ok and entry.is_start:
            self._frontier.add_site(landed)
        is_new = not result.ok or self._frontier.claim(landed, entry.depth)
        await self._add_links(loaded.links, entry.depth + 1)
        if is_new:
            self._offer(Finished(result, entry, True, landed if result.ok else None))
        else:
            self._frontier.finish(entry, "duplicate")
            self._counts.duplicates += 1
            self._counts.loads += 1
            self._undelivered_loads -= 1

    def _redirect_denial(self, entry: Entry, landed: str) -> Denial | None:
        """The browser follows a redirect unasked, so all we can do is not use what it found."""
        if landed == entry.url or not self._options.obey_robots:
            return None
        rules = self._robots.get(origin_of(landed))
        if rules is None or rules.unreachable or rules.denial(landed) is None:
            return None
        return Denial(FetchOutcome.ROBOTS, "robots.txt disallows the URL that this redirects to")

    async def _add_links(self, links: Iterable[str], depth: int) -> None:
        for count, link in enumerate(links, 1):
            if (url := normalize(link)) and self._frontier.add_link(url, depth):
                self._hosts.note_work(host_of(url), anyio.current_time())
            if count % _LINKS_PER_CHECKPOINT == 0:
                await anyio.lowlevel.checkpoint()

    async def _load_robots(self, host: Host, origin: str) -> None:
        file = await self._loader.file(f"{origin}/robots.txt", robots.MAX_BYTES + 1)
        again = self._is_worth_another_try(host, file, retry_after(file.retry_after))
        if again and self._robots_tries[origin] < self._options.retries:
            self._robots_tries[origin] += 1
            return
        del self._robots_tries[origin]
        if denial := robots.unreachable(file):
            rules = self._robots.put_unreachable(origin, denial)
        else:
            rules = self._robots.put(origin, file.body)
        if self._options.obey_robots:
            self._hosts.set_crawl_delay(host, rules.crawl_delay)

    async def _load_sitemap(self, host: Host, entry: Entry) -> None:
        file = await self._loader.file(entry.url, sitemaps.MAX_BYTES + 1)
        again = self._is_worth_another_try(host, file, retry_after(file.retry_after))
        if again and entry.tries < self._options.retries:
            self._put_back(entry, tried=True)
            return
        try:
            if file.error:
                raise sitemaps.SitemapError(file.error)
            sitemap = await anyio.to_thread.run_sync(sitemaps.parse_sitemap, file.body)
            if sitemap.sitemaps and entry.depth >= sitemaps.MAX_NESTING:
                raise sitemaps.SitemapError(f"indexes nest more than {sitemaps.MAX_NESTING} deep")
        except sitemaps.SitemapError as error:
            self._sitemap_failed(entry, str(error))
            return
        self._add_sitemaps(sitemap.sitemaps, entry.depth + 1)
        await self._add_links(sitemap.pages, 0)
        if sitemap.damage:
            self._sitemap_failed(entry, sitemap.damage)
        else:
            self._frontier.finish(entry, "read")
        self._state.commit()

    def _add_sitemaps(self, addresses: Iterable[str], depth: int) -> None:
        for url in filter(None, map(normalize, addresses)):
            self._frontier.add_sitemap(url, depth)
            self._hosts.note_work(host_of(url), anyio.current_time())

    def _sitemap_failed(self, entry: Entry, reason: str) -> None:
        logger.warning("cannot read the sitemap %s: %r", entry.url, reason)
        self._counts.failures["unreadable sitemap"] += 1
        self._frontier.finish(entry, FAILED_FOR_NOW)


def _skipped(entry: Entry, final_url: str, denial: Denial) -> CrawlResult:
    return CrawlResult(
        url=entry.url,
        final_url=final_url,
        outcome=denial.outcome,
        error=denial.error,
        depth=entry.depth,
    )


def _may_pass(result: CrawlResult) -> bool:
    if result.outcome is FetchOutcome.ROBOTS:
        return (result.error or "").startswith(robots.UNREACHABLE)
    return result.outcome in _PASSING_OUTCOMES or (result.status or 0) >= 500


def _cause(result: CrawlResult) -> str:
    """One of a bounded set of words: nothing that a site chose goes into it."""
    if result.outcome in (FetchOutcome.HTTP_ERROR, FetchOutcome.RATE_LIMITED):
        return f"HTTP {result.status}"
    code = re.search(r"net::\w+", result.error or "")
    if result.outcome is FetchOutcome.NETWORK_ERROR and code:
        return code[0]
    return robots.UNREACHABLE if result.outcome is FetchOutcome.ROBOTS else result.outcome.value
