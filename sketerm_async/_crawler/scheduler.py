"""Which request starts next. What becomes of each URL is up to the stages.

All state is touched from one event loop, and never across an await, so any commit is consistent.
Loads may run ahead of the consumer by one result per tab and no further.
"""

import logging
import math
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial
from typing import Any

import anyio
import anyio.lowlevel
import msgspec
from anyio.abc import TaskGroup

from .._pool.request import PostponedError
from .._wire.errors import SketermError
from . import counting
from .changes import ChangeDetector, Finished
from .frontier import FAILED_FOR_NOW, LOADED, Entry, Frontier, Kind
from .loading import Loader
from .pages.history import History
from .pages.records import Records
from .politeness import Host, Hosts
from .results import CrawlStatistics
from .robots import RobotsCache
from .shapes import Shapes
from .stages.base import Load, ScheduleOptions, Stage
from .stages.discovery import Discovery
from .stages.order import STAGES
from .state import State

logger = logging.getLogger("sketerm_async.crawl")

# A cluster's capacity changes without telling us.
_LONGEST_SLEEP = 1.0


class Scheduler:
    def __init__(
        self,
        state: State,
        frontier: Frontier,
        history: History,
        records: Records,
        changes: ChangeDetector,
        loader: Loader,
        options: ScheduleOptions,
    ) -> None:
        self.state, self.frontier, self.history, self.records = state, frontier, history, records
        self.changes, self.loader, self.options = changes, loader, options
        self.hosts = Hosts(
            state,
            frontier,
            concurrency=options.host_concurrency,
            delay=options.delay,
            max_wait=options.max_wait,
        )
        self.shapes = Shapes(state)
        self.discovery = Discovery(state, frontier, self.shapes, self.note_work)
        self.robots = RobotsCache(state, options.user_agent)
        self.in_flight: list[Entry] = []
        self.finished: deque[Finished] = deque()
        self._counts = state.counts
        self._stages = [stage(self) for stage in STAGES]
        self._choosing, self._before_load = self._with("choose"), self._with("before_load")
        self._preparing, self._after_load = self._with("prepare"), self._with("after_load")
        self._before_delivery = self._with("before_delivery")
        self.is_iterated = False
        """Until the caller has asked for a result, it may still add the first URL."""
        self.failure: SketermError | None = None
        self._undelivered_loads = self._undelivered_results = 0
        self._changed = anyio.Event()
        self._tasks: TaskGroup

    def _with(self, hook: str) -> list[Stage]:
        """The stages that have something to do in it."""
        return [stage for stage in self._stages if hook in vars(type(stage))]

    def statistics(self) -> CrawlStatistics:
        counts = msgspec.structs.asdict(self._counts)
        del counts["positions"]
        copied = {name: dict(n) if isinstance(n, dict) else n for name, n in counts.items()}
        copied |= {"queued": self.frontier.queued, "in_flight": len(self.in_flight)}
        return msgspec.convert(copied, CrawlStatistics)

    @property
    def loads_left(self) -> float:
        limit = math.inf if self.options.max_pages is None else self.options.max_pages
        return limit - self._counts.loads - self._undelivered_loads

    def notify(self) -> None:
        self._changed.set()
        self._changed = anyio.Event()

    async def changed(self) -> None:
        await self._changed.wait()

    async def run(self) -> None:
        """Start requests until nothing is left to start, and the caller can add no more."""
        async with anyio.create_task_group() as self._tasks:
            while not (self.failure and not self.in_flight):
                now, capacity = anyio.current_time(), self.loader.capacity
                self.note_work(self.frontier.release_due())
                may_load = self.loads_left > 0 and self.frontier.queued > 0 and not self.failure
                has_room = len(self.in_flight) < capacity and len(self.finished) < capacity
                wake = math.inf
                if may_load and has_room:
                    if host := self.hosts.next_ready(now, capacity):
                        self._serve(host)
                        await anyio.lowlevel.checkpoint()
                        continue
                    wake = self.hosts.next_wake(now)
                    may_load = wake <= now + self.options.max_wait
                if not (may_load or self.in_flight):
                    if await self._release():
                        continue
                    if self.is_iterated and not self._undelivered_results:
                        break
                with anyio.move_on_after(min(wake - now, _LONGEST_SLEEP)):
                    await self.changed()
        if self.failure:
            raise self.failure
        if self.frontier.queued and self.loads_left > 0:
            logger.warning(
                "%d URLs are left: their hosts ask for a wait of more than %g s",
                self.frontier.queued,
                self.options.max_wait,
            )

    async def _release(self) -> bool:
        for stage in self._stages:
            if await stage.release():
                return True
        return False

    def note_work(self, hosts: Iterable[str]) -> None:
        for name in hosts:
            self.hosts.note_work(name, anyio.current_time())

    def _serve(self, host: Host) -> None:
        """Take one step for a host whose turn it is."""
        if (entry := self.frontier.peek(host.name)) is None:
            host.has_work = False
            return
        for stage in self._choosing:
            if (entry := stage.choose(host, entry)) is None:
                host.held = True
                return
        if not any(stage.before_load(host, entry) for stage in self._before_load):
            self.frontier.take(entry)
            self._undelivered_loads += 1
            self.start(host, entry, partial(self._load_page, host, entry))

    def start(
        self,
        host: Host,
        entry: Entry,
        request: Callable[[], Awaitable[None]],
        *,
        is_robots: bool = False,
    ) -> None:
        async def run() -> None:
            try:
                await request()
            finally:
                self.in_flight.remove(entry)
                self.hosts.ended(host, entry.depth, anyio.current_time(), was_robots=is_robots)
                self.notify()

        self.in_flight.append(entry)
        self.hosts.started(host, entry.depth)
        self._tasks.start_soon(run)

    async def _load_page(self, host: Host, entry: Entry) -> None:
        def may_send() -> bool:
            # The host may ask for quiet while this load is getting its tab.
            return host.paused_until <= anyio.current_time()

        task = self.changes.task(entry)
        for stage in self._preparing:
            task = stage.prepare(task)
        try:
            loaded = await self.loader.page(task, may_send)
            self.frontier.add_anchor_keys(entry.host, loaded.markup.anchor_keys)
            landed = self.discovery.spelled(loaded.landed_url) or entry.url
            await self.resume(Load(entry, host, loaded, landed))
        except PostponedError:
            self.put_back(entry, tried=False)

    async def resume(self, load: Load, after: Stage | None = None) -> None:
        for stage in self._after_load[self._after_load.index(after) + 1 if after else 0 :]:
            if await stage.after_load(load):
                return

    def put_back(self, entry: Entry, *, tried: bool) -> None:
        self._undelivered_loads -= entry.kind == Kind.PAGE
        self._counts.retries += tried
        self.frontier.put_back(entry, tried=tried)
        self.note_work([entry.host])

    def finish(self, results: Sequence[Finished], load: Load | None = None) -> None:
        self._undelivered_loads += sum(each.is_load for each in results) - bool(load)
        if load and not results:
            self._counts.duplicates += (load.loaded.result.status or 0) < 400
            self._counts.loads += 1
        if not any(stage.before_delivery(results, load) for stage in self._before_delivery):
            for finished in results:
                self.offer(finished)

    def offer(self, finished: Finished) -> None:
        if finished.page and finished.result.change in ("changed", "gone"):
            self.note_work(self.frontier.requeue_duplicates_of(finished.page.url))
        self._undelivered_results += 1
        self.finished.append(finished)
        self.notify()

    def completed(self, finished: Finished) -> Finished:
        """With its records, and the data that its URL was added with: that can come late."""
        result, page = finished.result, finished.page
        data = self.frontier.data_of(finished.entry.url)
        changes: dict[str, Any] = {}
        if data and result.data is None:
            changes["data"] = msgspec.json.decode(data)
        if page:
            records = finished.records
            records = self.records.of_page(page.url) if records is None else records
            if data or finished.records is None or any(record.key for record in records):
                changes["records"] = self.records.for_result(page.url, records, data)
            finished = finished._replace(page=page._replace(data=data)) if data else finished
        if changes:
            finished = finished._replace(result=msgspec.structs.replace(result, **changes))
        return finished

    def delivered(self, finished: Finished) -> None:
        result = finished.result
        outcome = FAILED_FOR_NOW if counting.may_pass(result) else result.outcome.value
        if result.change == "gone":
            outcome = "gone"
        elif finished.page and finished.claimed:
            outcome = LOADED
        self.frontier.finish(finished.entry, outcome, finished.claimed, result.error)
        if finished.page:
            self.history.put(finished.page)
            if finished.records is not None:
                self.records.put(finished.page.url, finished.records)
        else:
            self.history.note_failure(finished.claimed or finished.entry.url, result.error)
        counting.count(result, self._counts)
        self._undelivered_results -= 1
        self._undelivered_loads -= finished.is_load
        self._counts.loads += finished.is_load
        self.notify()
