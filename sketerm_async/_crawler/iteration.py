"""`Crawl`: hands out results, and notes each as delivered once the next is asked for."""

from collections.abc import Sequence
from typing import Self

import anyio.lowlevel
import anyio.to_thread

from .._wire.errors import ConflictError, IOFailedError
from .._wire.public import public
from .background import first_error
from .judge import Finished
from .output.files import Output
from .results import CrawlResult, CrawlStatistics
from .scheduler import Scheduler
from .state import State, translated_errors


@public
class Crawl:
    """A running crawl: an async iterator of `CrawlResult`, in the order that they finish.

    A result counts as delivered when the next is asked for. So one task iterates at a time, and a
    result that was being worked on when the program stopped comes again in the next run.
    """

    def __init__(self, state: State, scheduler: Scheduler, outputs: Sequence[Output]) -> None:
        self._state = state
        self._scheduler = scheduler
        self._outputs = outputs
        self._handed: Finished | None = None
        self._failure: BaseException | None = None
        self._is_over = self._is_closed = self._is_asked = self._is_finished = False

    def statistics(self) -> CrawlStatistics:
        """Where the crawl stands. It can still be asked after the block."""
        return self._scheduler.statistics()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> CrawlResult:
        if self._is_asked:
            raise ConflictError("another task is already waiting for this crawl's next result")
        self._is_asked = True
        try:
            return await self._next()
        finally:
            self._is_asked = False

    async def _next(self) -> CrawlResult:
        scheduler = self._scheduler
        # Before the first await: a consumer that is being cancelled has still dealt with this one.
        if self._handed and not self._is_closed:
            with translated_errors(self._state.path):
                scheduler.delivered(self._handed)
                self._handed = None
                for output in self._outputs:
                    output.mark()
                self._state.commit()
        await anyio.lowlevel.checkpoint()
        while not (scheduler.finished or self._is_over):
            await scheduler.changed()
        if self._is_closed:
            raise ConflictError("this crawl's block was left; iterate inside it")
        if not scheduler.finished:
            self._finish()
            raise self._failure or StopAsyncIteration
        for output in self._outputs:
            await anyio.to_thread.run_sync(output.write, scheduler.finished[0])
        self._handed = scheduler.finished.popleft()
        scheduler.notify()
        return self._handed.result

    def _finish(self) -> None:
        """Save the state, and write what follows from it. After a fault of the disk, do neither."""
        if self._is_finished or isinstance(self._failure, IOFailedError):
            return
        self._is_finished = True
        with translated_errors(self._state.path):
            self._state.commit()
            for output in self._outputs:
                output.finish()

    async def _run(self) -> None:
        try:
            with translated_errors(self._state.path):
                try:
                    await self._scheduler.run()
                except ExceptionGroup as group:
                    # Every load in flight meets the same fault, and one telling of it is enough.
                    raise first_error(group) from None
        except Exception as error:
            self._failure = error
        finally:
            self._is_over = True
            self._scheduler.notify()
