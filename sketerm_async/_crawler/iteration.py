"""`Crawl`: hands out results, and notes each as delivered once the next is asked for."""

import threading
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from typing import Any, Self

import anyio.lowlevel
import anyio.to_thread

from .._wire.errors import ConflictError, InvalidArgsError, IOFailedError
from .._wire.public import public
from .._wire.urls import join_url
from .background import first_error, running
from .changes import Finished
from .output.files import Output
from .refreshing import Refresh
from .results import CrawlResult, CrawlStatistics
from .scheduler import Scheduler
from .serializing import as_json, to_plain_data
from .stages.removals import RefreshRefusedError
from .state import translated_errors
from .urls import checked_url, host_of

_MAX_PRIORITY = 10**15


class ResultQueue:
    """Takes each result from the scheduler to the outputs and the caller, exactly once."""

    def __init__(self, scheduler: Scheduler, refresh: Refresh, outputs: Sequence[Output]) -> None:
        self.scheduler = scheduler
        self.handed: Finished | None = None
        self._state, self._refresh, self._outputs = scheduler.state, refresh, outputs
        self._writing: Finished | None = None
        self._failure: BaseException | None = None
        self._is_over = self._is_closed = self.is_finished = False
        self._unfinished_outputs: list[Output] = []
        self._finishing = threading.Lock()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            async with running(self._run):
                try:
                    yield
                finally:
                    self._is_closed = True
        finally:
            await self._finish()

    def check_open(self) -> None:
        if self._is_closed:
            raise ConflictError("this crawl's block was left; use the crawl inside it")

    async def next(self) -> CrawlResult:
        scheduler = self.scheduler
        if not scheduler.is_iterated:
            scheduler.is_iterated = True
            scheduler.notify()
        # Before the first await: a consumer that is being cancelled has still dealt with this one.
        if self.handed and not self._is_closed:
            with translated_errors(self._state.path):
                scheduler.delivered(self.handed)
                self.handed = None
                for output in self._outputs:
                    output.mark()
                self._state.commit()
        await anyio.lowlevel.checkpoint()
        while not ((scheduler.finished and not self._is_refused) or self._is_over):
            await scheduler.changed()
        self.check_open()
        if self._is_refused or not scheduler.finished:
            await self._finish()
            raise self._failure or StopAsyncIteration
        with translated_errors(self._state.path):
            self._writing = self._writing or scheduler.completed(scheduler.finished[0])
        for output in self._outputs:
            if output.writes_each_result:
                await anyio.to_thread.run_sync(output.write, self._writing)
        self.handed, self._writing = self._writing, None
        scheduler.finished.popleft()
        scheduler.notify()
        return self.handed.result

    @property
    def _is_refused(self) -> bool:
        return isinstance(self.scheduler.failure, RefreshRefusedError)

    async def _finish(self) -> None:
        """Save the state, and write what follows from it. After a fault of the disk, do neither."""
        if not (self.is_finished or isinstance(self._failure, IOFailedError)):
            self.is_finished = True
            with translated_errors(self._state.path):
                self._state.commit()
                if self._is_refused:
                    self._refresh.undo(self._outputs)
                    return
            self._unfinished_outputs = list(self._outputs)
        try:
            if self._unfinished_outputs:
                # A table is written whole, which takes as long as the crawl is large.
                with anyio.CancelScope(shield=True):
                    await anyio.to_thread.run_sync(self._finish_outputs)
        finally:
            # asyncio's own cancellation passes a shield, and the state must outlast the thread.
            self._finish_outputs()

    def _finish_outputs(self) -> None:
        """Whoever comes second waits for the first, and finds nothing left to do."""
        with self._finishing, translated_errors(self._state.path):
            outputs, self._unfinished_outputs = self._unfinished_outputs, []
            is_complete = self._is_over and not (self._failure or self.scheduler.finished)
            for output in outputs:
                output.finish(is_complete=is_complete)

    async def _run(self) -> None:
        try:
            with translated_errors(self._state.path):
                try:
                    await self.scheduler.run()
                except ExceptionGroup as group:
                    # Every load in flight meets the same fault, and one telling of it is enough.
                    raise first_error(group) from None
        except Exception as error:
            self._failure = error
        finally:
            self._is_over = True
            self.scheduler.notify()


@public
class Crawl:
    """A running crawl: an async iterator of `CrawlResult`, in the order that loads finish.

    Only one task may iterate at a time. A result counts as delivered when you ask for the next, so
    if the program stops while handling one, a resumed crawl yields it again.
    """

    def __init__(self, queue: ResultQueue) -> None:
        self._queue, self._scheduler = queue, queue.scheduler
        self._is_asked = False

    def statistics(self) -> CrawlStatistics:
        """Return the crawl's progress so far. It also works after the block."""
        return self._scheduler.statistics()

    async def add(self, url: str, *, priority: int = 0, data: Any = None) -> bool:
        """Add a URL to the crawl's queue, even one out of scope. It is saved before this returns.

        Returns False if the URL's result was already delivered and will not come again. Its records
        in the output still get `data`.

        Args:
            url: A relative URL is resolved against the result that you are handling.
            priority: Among one host's URLs, higher goes first. 0 is before all links that the crawl
                found, and a negative number after them.
            data: Any JSON-serializable value. It becomes the result's `data` and the handler's
                `visit.data`. A dictionary also fills the fields that the page's records lack.
        """
        self._queue.check_open()
        if self._queue.is_finished:
            raise ConflictError("this crawl has ended; add URLs before its loop or inside it")
        scheduler, current = self._scheduler, self._queue.handed
        if type(priority) is not int or abs(priority) > _MAX_PRIORITY:
            raise InvalidArgsError(f"priority must be a whole number, not {priority!r}")
        if current and isinstance(url, str):
            url = join_url(current.result.final_url, url) or url
        url = scheduler.frontier.spelling(checked_url(url))
        if current and url in (current.entry.url, current.claimed):
            return False
        stored = None if data is None else as_json(to_plain_data(data, exact=True)).encode()
        depth = current.entry.depth + 1 if current else 0
        with translated_errors(scheduler.state.path):
            will_come = scheduler.frontier.add_asked_for(url, depth, priority, stored)
            if stored and not will_come:
                scheduler.history.set_data(url, stored)
            scheduler.state.commit()
        scheduler.note_work([host_of(url)])
        scheduler.notify()
        await anyio.lowlevel.cancel_shielded_checkpoint()
        return will_come

    def records(self) -> Iterator[dict[str, Any]]:
        """Iterate over all the crawl's records. Call it after the loop, inside the block.

        They have the same fields as the output's rows. With a `key`, or with `chunks`, there is one
        row for each key, including those whose `_change` is `gone`.
        """
        self._queue.check_open()
        return self._scheduler.records.rows(with_gone=True)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> CrawlResult:
        if self._is_asked:
            raise ConflictError("another task is already waiting for this crawl's next result")
        self._is_asked = True
        try:
            return await self._queue.next()
        finally:
            self._is_asked = False
