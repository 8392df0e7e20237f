"""What runs on a Dask worker: one pool for each crawl, on an event loop of its own.

A handler that blocks then cannot stop the worker's heartbeat. The pool starts with the crawl's
first task and ends when told to, or when idle, since a killed crawl tells nobody.
"""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable, Coroutine
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, field
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import distributed
import msgspec

from ..._browser.base.faces import core_of
from ..._pool.options import PoolOptions
from ..._pool.pool import open_pool
from ..._pool.request import PostponedError
from ..._pool.result import FetchOutcome
from ..._wire.errors import SketermError
from ..loading import Loaded, LoadOptions, PoolLoader, Task, pool_loader

IDLE_LIFETIME = 60.0
# The crawl's permission to send a request goes stale: the host may since have asked for quiet.
PERMISSION_SECONDS = 0.5


@dataclass(frozen=True)
class Job:
    id: str
    load_options: LoadOptions
    pool_options: PoolOptions = field(repr=False)


# By crawl and worker, since several workers may share a process. The lock also guards `users`.
_pools: dict[tuple[str, str], "_PoolThread"] = {}
_ended: deque[str] = deque(maxlen=1000)
_lock = threading.Lock()


class _PoolThread(threading.Thread):
    def __init__(self, key: tuple[str, str], job: Job) -> None:
        super().__init__(name="sketerm-async pool", daemon=True)
        self._key = key
        self._job = job
        self.opened: Future[tuple[asyncio.AbstractEventLoop, PoolLoader]] = Future()
        self.users = 0
        self.last_used = time.monotonic()
        self.stopping = threading.Event()

    def run(self) -> None:
        try:
            asyncio.run(self._serve())
        except Exception as error:
            if self.opened.done():
                raise
            self.opened.set_exception(error)

    async def _serve(self) -> None:
        async with open_pool(**self._job.pool_options) as pool:
            loader = await pool_loader(core_of(pool), self._job.load_options)
            self.opened.set_result((asyncio.get_running_loop(), loader))
            while not self._is_over():  # noqa: ASYNC110 (other threads decide)
                await asyncio.sleep(0.1)

    def _is_over(self) -> bool:
        with _lock:
            if not self.users and time.monotonic() - self.last_used > IDLE_LIFETIME:
                _pools.pop(self._key, None)
                return True
        return self.stopping.is_set()


def _run(
    job: Job, expires: float, request: Callable[[PoolLoader], Coroutine[Any, Any, Any]]
) -> Any:
    """After `expires`, by the scheduler's clock, the crawl may have given the task to another."""
    worker = distributed.get_worker()
    if time.time() + worker.scheduler_delay > expires:
        return None
    key = (job.id, worker.address)
    with _lock:
        if job.id in _ended:
            return None
        if key not in _pools:
            _pools[key] = _PoolThread(key, job)
            _pools[key].start()
        thread = _pools[key]
        thread.users += 1
    # This thread only waits, so it must not use up one of the worker's few.
    distributed.secede()  # type: ignore[no-untyped-call]
    try:
        loop, loader = thread.opened.result()
        with _lock:
            if thread.stopping.is_set():
                return None
            running = asyncio.run_coroutine_threadsafe(request(loader), loop)
        return running.result()
    except CancelledError:
        return None
    except (SketermError, PostponedError) as error:
        return error
    finally:
        with _lock:
            thread.users -= 1
            thread.last_used = time.monotonic()


def load_page(job: Job, expires: float, task: Task) -> Any:
    deadline = time.monotonic() + PERMISSION_SECONDS
    loaded = _run(
        job, expires, lambda loader: loader.page(task, lambda: time.monotonic() < deadline)
    )
    return _picklable(loaded) if isinstance(loaded, Loaded) else loaded


def _picklable(loaded: Loaded) -> Loaded:
    try:
        cloudpickle.dumps(loaded.result.data)
    except Exception as error:
        result = msgspec.structs.replace(
            loaded.result,
            data=None,
            records=[],
            outcome=FetchOutcome.HANDLER_ERROR,
            error=f"what the handler returned cannot leave its worker: {error}",
        )
        return loaded._replace(result=result, records=())
    return loaded


def load_file(job: Job, expires: float, task: Task, max_bytes: int) -> Any:
    return _run(job, expires, lambda loader: loader.file(task.url, max_bytes, task.options))


async def close_pool(job_id: str, dask_worker: Any) -> None:
    with _lock:
        _ended.append(job_id)
        thread = _pools.pop((job_id, dask_worker.address), None)
        if thread is None:
            return
        thread.stopping.set()
    await asyncio.to_thread(thread.join)
