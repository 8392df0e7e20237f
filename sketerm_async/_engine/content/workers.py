"""Worker processes for the reader: started when needed, ended when idle.

About one job for each core runs at a time. A job that turns out slow gives up its turn and goes on
beside the rest, so that it never holds up another. A worker exits when its stdin closes, so none
outlives the engine however that ends. One that passes its limit of memory is killed, and only its
own job fails.
"""

import asyncio
import os
from asyncio.subprocess import PIPE, Process
from contextlib import suppress

from msgspec import msgpack

from ..._platform import processes
from ..._reader import limits
from ..._reader.jobs import (
    LENGTH,
    WORKER_COMMAND,
    Failure,
    Job,
    Reading,
    decode_answer,
    worker_environment,
)
from ..._wire.errors import FailedError, error_to_wire
from ..core.deadlines import off_the_clock
from ..engine import Engine
from ..tasks import Shared, TaskGroup

TURNS = max(2, min(8, os.cpu_count() or 1))
# Slow jobs beyond this many keep their turns, which bounds the memory of all workers.
MAX_SLOW_JOBS = 16
SLOW_SECONDS = 1
IDLE_SECONDS = 60
START_SECONDS = 30
# How long an abandoned job may go on before ending its worker is cheaper than waiting for it.
ABANDON_SECONDS = 1
# A worker seldom gives memory back, and what it kept would count against its next job.
MAX_IDLE_MEMORY = 256 << 20


class Workers:
    def __init__(self, engine: Engine) -> None:
        engine.on_close.append(self._close)
        self._closed = False
        self._turns = asyncio.Semaphore(TURNS)
        self._slow: set[Process] = set()
        self._idle: dict[Process, asyncio.TimerHandle] = {}
        self._processes: set[Process] = set()
        # Apart from the engine's group, which has ended by the time that workers are reaped.
        self._tasks = TaskGroup()

    async def run(self, job: Job) -> Reading:
        """The wait for a worker, and for its start, counts against no `time_limit`."""
        data = msgpack.encode(job)
        limit = limits.memory_limit(job, len(data))
        is_last_try = False
        while True:
            with off_the_clock():
                process, is_new = await self._take(fresh=is_last_try)
            task = self._tasks.start(self._ask(process, data, limit, limits.unwatched(job)))
            try:
                answer = await Shared(task)
            except asyncio.CancelledError:
                asyncio.get_running_loop().call_later(ABANDON_SECONDS, task.cancel)
                raise
            if isinstance(answer, Failure):
                raise answer.error()
            if answer is not None:
                return answer
            # One that was idle may have died meanwhile, which is noticed only a moment later.
            if is_new or self._closed:
                cause = f"its worker exited with status {await process.wait()}"
                raise FailedError(f"the page's text could not be extracted: {cause}")
            is_last_try = True

    async def _take(self, *, fresh: bool) -> tuple[Process, bool]:
        """A turn, with a worker that is ready and whether it is a new one."""
        await self._turns.acquire()
        try:
            used = None if fresh else self._take_idle()
            return used or await self._start(), used is None
        except BaseException:
            self._turns.release()
            raise

    async def _ask(
        self, process: Process, data: bytes, limit: int, unwatched: float
    ) -> Reading | Failure | None:
        """None if the worker died. Ends the turn."""
        assert process.stdin is not None
        loop = asyncio.get_running_loop()
        timer = loop.call_later(SLOW_SECONDS, self._demote, process)
        answer, is_over = None, False
        watch: asyncio.TimerHandle

        def check_memory() -> None:
            nonlocal watch, is_over
            if is_over := limits.memory_of(process.pid) > limit:
                self._end(process)
            else:
                watch = loop.call_later(limits.POLL_SECONDS, check_memory)

        started = loop.time()
        watch = loop.call_later(unwatched, check_memory)
        try:
            process.stdin.write(LENGTH.pack(len(data)) + data)
            with suppress(asyncio.IncompleteReadError):
                answer = await _receive(process)
        finally:
            timer.cancel()
            watch.cancel()
            may_have_grown = loop.time() - started > unwatched
            is_bloated = may_have_grown and limits.memory_of(process.pid) > MAX_IDLE_MEMORY
            if answer is None or is_over or is_bloated:
                self._end(process)
            else:
                self._idle[process] = loop.call_later(IDLE_SECONDS, self._end, process)
            if process in self._slow:
                self._slow.remove(process)
            else:
                self._turns.release()
        return Failure(**error_to_wire(limits.out_of_memory(limit))) if is_over else answer

    def _demote(self, process: Process) -> None:
        if len(self._slow) < MAX_SLOW_JOBS:
            self._slow.add(process)
            self._turns.release()

    def _take_idle(self) -> Process | None:
        while self._idle:
            # The one used last, so that spare workers reach their idle time.
            process, timer = self._idle.popitem()
            timer.cancel()
            if process.returncode is None:
                return process
            self._end(process)
        return None

    async def _start(self) -> Process:
        try:
            process = await asyncio.create_subprocess_exec(
                *WORKER_COMMAND,
                stdin=PIPE,
                stdout=PIPE,
                env=worker_environment(),
                creationflags=processes.NO_WINDOW,
            )
        except OSError as error:
            raise FailedError(f"the reader cannot start: {error}") from error
        self._processes.add(process)
        try:
            async with asyncio.timeout(START_SECONDS):
                greeting = await _receive(process)
        except BaseException as error:
            self._end(process)
            if isinstance(error, asyncio.IncompleteReadError | TimeoutError):
                cause = f"its worker gave no answer, and exited with status {await process.wait()}"
                raise FailedError(f"the reader cannot start: {cause}") from None
            raise
        if isinstance(greeting, Failure):
            self._end(process)
            raise greeting.error()
        return process

    async def _close(self) -> None:
        self._closed = True
        for process in list(self._processes):
            self._end(process)
        await self._tasks.wait()

    def _end(self, process: Process) -> None:
        if timer := self._idle.pop(process, None):
            timer.cancel()
        self._processes.discard(process)
        with suppress(ProcessLookupError):
            process.kill()
        self._tasks.start(process.wait())


async def _receive(process: Process) -> Reading | Failure | None:
    assert process.stdout is not None
    header = await process.stdout.readexactly(LENGTH.size)
    return decode_answer(await process.stdout.readexactly(*LENGTH.unpack(header)))
