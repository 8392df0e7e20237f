"""Worker processes for extraction: started when needed, ended when idle.

A worker exits when its stdin closes, so none outlives the engine however that ends.
"""

import asyncio
import os
import sys
from asyncio.subprocess import PIPE, Process
from contextlib import suppress

from msgspec import msgpack

from ..._reader.jobs import LENGTH, Extraction, Job
from ..._wire.errors import FailedError
from ..engine import Engine

# At least two, so that one huge page does not hold up every other.
MAX_WORKERS = max(2, min(8, os.cpu_count() or 1))
IDLE_SECONDS = 60
# How long an abandoned job may go on before ending its worker is cheaper than waiting for it.
ABANDON_SECONDS = 1

_COMMAND = (sys.executable, "-P", "-W", "ignore", "-m", "sketerm_async._reader.worker")


class Workers:
    def __init__(self, engine: Engine) -> None:
        engine.on_close.append(self._close)
        self._closed = False
        self._turns = asyncio.Semaphore(MAX_WORKERS)
        self._idle: dict[Process, asyncio.TimerHandle] = {}
        self._processes: set[Process] = set()
        self._tasks: set[asyncio.Task[object]] = set()

    async def extract(self, job: Job) -> Extraction:
        await self._turns.acquire()
        task = asyncio.create_task(self._run(job))
        self._hold(task)
        task.add_done_callback(lambda _: self._turns.release())
        try:
            answer = await asyncio.shield(task)
        except asyncio.CancelledError:
            asyncio.get_running_loop().call_later(ABANDON_SECONDS, task.cancel)
            raise
        if isinstance(answer, str):
            raise FailedError(f"the page's text could not be extracted: {answer}")
        return answer

    async def _close(self) -> None:
        self._closed = True
        for process in list(self._processes):
            self._end(process)
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _run(self, job: Job, *, fresh: bool = False) -> Extraction | str:
        used = None if fresh else self._take_idle()
        try:
            process = used or await self._start()
        except OSError as error:
            return f"no worker could be started: {error}"
        assert process.stdin is not None
        assert process.stdout is not None
        data = msgpack.encode(job)
        try:
            process.stdin.write(LENGTH.pack(len(data)) + data)
            header = await process.stdout.readexactly(LENGTH.size)
            data = await process.stdout.readexactly(*LENGTH.unpack(header))
        except asyncio.IncompleteReadError:
            self._end(process)
            # It may have died while idle, which is noticed only a moment later.
            if used and not self._closed:
                return await self._run(job, fresh=True)
            return f"its worker exited with status {await process.wait()}"
        except asyncio.CancelledError:
            self._end(process)
            raise
        loop = asyncio.get_running_loop()
        self._idle[process] = loop.call_later(IDLE_SECONDS, self._end, process)
        answer: Extraction | str = msgpack.decode(data, type=Extraction | str)
        return answer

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
        process = await asyncio.create_subprocess_exec(*_COMMAND, stdin=PIPE, stdout=PIPE)
        self._processes.add(process)
        return process

    def _end(self, process: Process) -> None:
        if timer := self._idle.pop(process, None):
            timer.cancel()
        self._processes.discard(process)
        with suppress(ProcessLookupError):
            process.kill()
        self._hold(asyncio.create_task(process.wait()))

    def _hold(self, task: asyncio.Task[object]) -> None:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
