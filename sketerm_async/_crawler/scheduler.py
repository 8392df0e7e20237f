"""Which request starts next, and what its ending means.

All state is touched from one event loop, and never across an await, so any commit is consistent.
Loads may run ahead of the consumer by one result per tab and no further.
"""

import logging
import math
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from functools import partial

import anyio
import anyio.lowlevel
import anyio.to_thread
import msgspec
from anyio.abc import TaskGroup

from .._pool.files import File
from .._pool.request import PostponedError
from .._pool.result import FetchOutcome
from .._wire.errors import FailedError
from . import robots, sitemaps, tally
from .discovery import Discovery
from .frontier import FAILED_FOR_NOW, LOADED, Entry, Frontier, Kind
from .judge import Finished, Judge
from .loading import Loaded, Loader
from .pages.history import History
from .politeness import Host, Hosts, retry_after
from .results import CrawlResult, CrawlStatistics
from .robots import Denial, RobotsCache
from .state import State
from .stored_verdicts import store_verdict
from .urls import host_of, origin_of

logger = logging.getLogger("sketerm_async.crawl")

_BUSY_STATUSES = {429, 502, 503, 504}
_PASSING_ERRORS = {
    "net::ERR_CONNECTION_CLOSED",
    "net::ERR_CONNECTION_RESET",
    "net::ERR_EMPTY_RESPONSE",
    "net::ERR_INTERNET_DISCONNECTED",
    "net::ERR_NETWORK_CHANGED",
}
MAX_SIGN_INS = 10
# Loaded pages that are kept back until their canonical URL has been loaded.
_MAX_HELD = 64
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
    dedupe: bool = False
    has_login: bool = False
    obeys_nofollow: bool = False


class Scheduler:
    def __init__(
        self,
        state: State,
        frontier: Frontier,
        history: History,
        judge: Judge,
        loader: Loader,
        schedule: ScheduleOptions,
    ) -> None:
        self._state = state
        self._counts = state.counts
        self._frontier = frontier
        self._history, self._judge = history, judge
        self._loader = loader
        self._options = schedule
        self._hosts = Hosts(
            state,
            frontier,
            concurrency=schedule.host_concurrency,
            delay=schedule.delay,
            max_wait=schedule.max_wait,
        )
        self._discovery = Discovery(state, frontier, self._note_work)
        self._robots = RobotsCache(state, schedule.user_agent)
        self._robots_tries: Counter[str] = Counter()
        self._running = 0
        self._undelivered_loads = 0
        self._sign_ins = 0
        self._held: list[tuple[str, Entry, Loaded, str]] = []
        self._changed = anyio.Event()
        self.finished: deque[Finished] = deque()

    def statistics(self) -> CrawlStatistics:
        counts = msgspec.structs.asdict(self._counts)
        del counts["positions"]
        copied = {name: dict(n) if isinstance(n, dict) else n for name, n in counts.items()}
        copied |= {"queued": self._frontier.queued, "in_flight": self._running}
        return msgspec.convert(copied, CrawlStatistics)

    def notify(self) -> None:
        self._changed.set()
        self._changed = anyio.Event()

    async def changed(self) -> None:
        await self._changed.wait()

    def delivered(self, finished: Finished) -> None:
        result = finished.result
        outcome = FAILED_FOR_NOW if tally.may_pass(result) else result.outcome.value
        if result.change == "gone":
            outcome = "gone"
        elif finished.page and finished.claimed:
            outcome = LOADED
        self._frontier.finish(finished.entry, outcome, finished.claimed, result.error)
        if finished.page:
            self._history.put(finished.page)
        else:
            self._history.note_failure(finished.claimed or finished.entry.url, result.error)
        tally.count(result, self._counts)
        self._undelivered_loads -= finished.is_load
        self._counts.loads += finished.is_load

    async def run(self) -> None:
        """Start requests until nothing is left to start and none is running."""
        async with anyio.create_task_group() as tasks:
            while True:
                now = anyio.current_time()
                capacity = self._loader.capacity
                self._note_work(self._frontier.release_due())
                has_budget = self._has_budget() and self._sign_ins < MAX_SIGN_INS
                has_room = self._running < capacity and len(self.finished) < capacity
                wake = math.inf
                if has_budget and has_room:
                    if host := self._hosts.next_ready(now, capacity):
                        self._serve(host, tasks)
                        await anyio.lowlevel.checkpoint()
                        continue
                    wake = self._hosts.next_wake(now)
                if not self._running:
                    if self._held and (has_room or not has_budget):
                        self._conclude(*self._held.pop(0)[1:])
                        continue
                    if not (self._held or (has_budget and self._frontier.queued)):
                        break
                    if has_room and wake > now + self._options.max_wait:
                        logger.warning(
                            "%d URLs are left: their hosts ask for a wait of more than %g s",
                            self._frontier.queued,
                            self._options.max_wait,
                        )
                        return
                with anyio.move_on_after(min(wake - now, _LONGEST_SLEEP)):
                    await self.changed()
        if self._sign_ins >= MAX_SIGN_INS and self._frontier.queued:
            raise FailedError(
                f"stopped, since {MAX_SIGN_INS} pages in a row asked to sign in: the login is "
                "missing or has ended. Sign in, and go on with --retry-failed (retry_failed=True)"
            )

    def _note_work(self, hosts: Iterable[str]) -> None:
        for name in hosts:
            self._hosts.note_work(name, anyio.current_time())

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
        if self._frontier.drops(entry):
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
            self._discovery.search(entry, rules.sitemaps)
        elif entry.kind != Kind.PAGE and denial:
            self._discovery.no_sitemap(entry, denial.error, is_absent=True)
        elif entry.kind != Kind.PAGE:
            self._start(tasks, host, entry, partial(self._load_sitemap, host, entry))
        elif denial:
            self._offer(Finished(_skipped(entry, entry.url, denial), entry, is_load=False))
        else:
            self._undelivered_loads += 1
            if unchanged := self._judge.by_sitemap(entry):
                self._offer(unchanged)
            else:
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
            loaded = await self._loader.page(self._judge.task(entry), may_send)
        except PostponedError:
            self._undelivered_loads -= 1
            self._put_back(entry, tried=False)
            return
        for setup, verdict in loaded.verdicts.items():
            store_verdict(self._state, setup, verdict)
        result = loaded.result
        self._frontier.add_anchor_keys(entry.host, loaded.markup.anchor_keys)
        landed = self._discovery.spelled(loaded.landed_url) or entry.url
        asked = retry_after(result.headers.get("retry-after"), result.headers.get("date"))
        if result.status in _BUSY_STATUSES and host_of(landed) != host.name:
            self._hosts.pause(host_of(landed), anyio.current_time(), asked)
        if self._is_worth_another_try(host, result, asked) and entry.tries < self._options.retries:
            self._undelivered_loads -= 1
            self._put_back(entry, tried=True)
            return
        if bounce := self._judge.as_bounce(entry, result):
            # On a public site, a run of links such as "Add to wish list" is no cause to stop.
            self._sign_ins += entry.depth == 0 or self._judge.expects_content(entry)
            self._offer(Finished(bounce, entry, is_load=True))
        elif denial := self._redirect_denial(entry, landed):
            self._offer(Finished(_skipped(entry, landed, denial), entry, is_load=True))
        else:
            if result.ok and self._sign_ins < MAX_SIGN_INS:
                self._sign_ins = 0
            if result.ok and entry.is_start:
                self._frontier.add_site(landed)
            await self._follow_links(entry, loaded, landed)
            if not self._holds(entry, loaded, landed):
                self._conclude(entry, loaded, landed)
        for held in [each for each in self._held if each[0] in (entry.url, landed)]:
            self._held.remove(held)
            self._conclude(*held[1:])

    async def _follow_links(self, entry: Entry, loaded: Loaded, landed: str) -> None:
        links, depth, markup = loaded.links, entry.depth + 1, loaded.markup
        if self._options.has_login:
            for url in filter(None, map(self._discovery.spelled, markup.log_outs)):
                if url not in (entry.url, landed):
                    self._frontier.forbid_log_out(url, depth)
        if self._options.obeys_nofollow:
            unwanted = frozenset(links) if loaded.result.nofollow else markup.nofollow
            links = tuple(link for link in links if link not in unwanted)
            if left := len(loaded.links) - len(links):
                self._counts.unfollowed["nofollow"] += left
        await self._discovery.add_links((*links, *loaded.added), depth)

    def _holds(self, entry: Entry, loaded: Loaded, landed: str) -> bool:
        """Keep a page back while its canonical URL is to come, which is then the original."""
        canonical = self._judge.canonical_of(loaded, landed) if self._options.dedupe else landed
        if canonical in (landed, entry.url) or len(self._held) >= _MAX_HELD:
            return False
        if self._frontier.add_link(canonical, entry.depth):
            self._note_work([host_of(canonical)])
        if is_held := self._frontier.is_to_come(canonical):
            self._held.append((canonical, entry, loaded, landed))
        return is_held

    def _conclude(self, entry: Entry, loaded: Loaded, landed: str) -> None:
        results = self._judge.results(entry, loaded, landed)
        for finished in results:
            self._offer(finished)
            if finished.page and finished.result.change in ("changed", "gone"):
                self._note_work(self._frontier.requeue_duplicates_of(finished.page.url))
        if not results:
            self._counts.duplicates += (loaded.result.status or 0) < 400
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
        await self._discovery.read(entry, file)


def _skipped(entry: Entry, final_url: str, denial: Denial) -> CrawlResult:
    return CrawlResult(
        url=entry.url,
        final_url=final_url,
        outcome=denial.outcome,
        error=denial.error,
        depth=entry.depth,
    )
