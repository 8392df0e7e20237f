"""Doing a crawl's requests on the workers of a Dask cluster.

The frontier, politeness and output stay in the calling process, which hands out one request per
free tab. So a host's limits hold across all workers, and a worker holds nothing that can be lost.
"""

import asyncio
import logging
import uuid
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import anyio
import anyio.to_thread
import sniffio

from ..._pool.fetch_options import FetchOptions
from ..._pool.files import File
from ..._pool.options import PoolOptions, pool_settings
from ..._pool.request import MaySend, PostponedError
from ..._pool.result import FetchOutcome
from ..._wire.errors import InvalidArgsError, SketermError, UnavailableError
from ..._wire.extras import require_extra
from ..background import running
from ..loading import Loaded, LoadOptions, Task
from ..results import CrawlResult

require_extra("dask", "crawling on a cluster")

import distributed  # noqa: E402

from . import worker  # noqa: E402

T = TypeVar("T")

logger = logging.getLogger("sketerm_async.crawl")

_LIST_INTERVAL = 1.0
_SILENT_SECONDS = 15.0
_CLOSE_GRACE = 30.0
_WORKER_LOST = "the worker died, or was cut off, while it had this URL"


class ClusterLoader:
    def __init__(self, client: Any, job: worker.Job, tabs_per_worker: int) -> None:
        self._client = client
        self._job = job
        self._tabs_per_worker = tabs_per_worker
        # The requests that each worker has, by its address.
        self._workers: dict[str, set[anyio.CancelScope]] = {}
        # Each one's last heartbeat, by the scheduler's clock, and when we first saw that.
        self._beats: dict[str, tuple[float, float]] = {}
        self._patience = _SILENT_SECONDS
        self._was_empty = False
        self._failure: Exception | None = None

    @property
    def capacity(self) -> int:
        if self._failure:
            raise _unreachable(self._failure) from self._failure
        return len(self._workers) * self._tabs_per_worker

    async def page(self, task: Task, may_send: MaySend) -> Loaded:
        if not may_send():
            raise PostponedError
        loaded: Loaded | None = await self._submit(worker.load_page, task)
        if loaded is not None:
            return loaded
        lost, url, depth = FetchOutcome.BROWSER_EXITED, task.url, task.depth
        result = CrawlResult(url=url, final_url=url, outcome=lost, error=_WORKER_LOST, depth=depth)
        return Loaded(result, url)

    async def file(self, url: str, max_bytes: int, options: FetchOptions | None = None) -> File:
        task = Task(url, 0, {}, None, None, options=options or {})
        file: File | None = await self._submit(worker.load_file, task, max_bytes)
        return file or File(FetchOutcome.BROWSER_EXITED, error=_WORKER_LOST)

    async def list_workers(self) -> None:
        """Dask waits five minutes for a worker that is cut off, so we watch the heartbeats."""

        async def ask() -> dict[str, float]:
            known = (await self._client.scheduler.identity(n_workers=-1))["workers"]
            return {address: about["last_seen"] for address, about in known.items()}

        try:
            beats = await _on_client_loop(self._client, ask())
        except Exception as error:
            self._failure = error
        else:
            workers = self._alive(beats)
            if not workers and not self._was_empty:
                logger.warning("the cluster has no workers; waiting for one")
            self._was_empty = not workers
            for address in self._workers.keys() - set(workers):
                for request in self._workers.pop(address):
                    request.cancel()
            for address in workers:
                self._workers.setdefault(address, set())

    def _alive(self, beats: dict[str, float]) -> list[str]:
        now = anyio.current_time()
        earlier, self._beats = self._beats, {}
        for address, beat in beats.items():
            is_same = address in earlier and earlier[address][0] == beat
            self._beats[address] = earlier[address] if is_same else (beat, now)
        # The more workers a scheduler has, the less often it wants to hear from each.
        self._patience = _SILENT_SECONDS + len(beats) / 50
        return [name for name, (_, heard) in self._beats.items() if now - heard < self._patience]

    async def watch(self) -> None:
        while True:
            await anyio.sleep(_LIST_INTERVAL)
            await self.list_workers()

    async def close_pools(self) -> None:
        async def close() -> None:
            if alive := list(self._workers):
                await self._client.run(
                    worker.close_pool, self._job.id, workers=alive, on_error="ignore"
                )

        # If the scheduler is gone, the pools close themselves once they are idle.
        with anyio.move_on_after(_CLOSE_GRACE, shield=True), suppress(Exception):
            await _on_client_loop(self._client, close())

    async def _submit(self, function: Callable[..., Any], *arguments: object) -> Any:
        """The task's result, or None if its worker was lost."""
        if not self._workers:
            return None
        address, requests = min(self._workers.items(), key=lambda pair: len(pair[1]))
        expires = self._beats[address][0] + self._patience

        async def run() -> Any:
            # Pinned: left to Dask, a lost worker's task would run again whatever its host asks.
            future = self._client.submit(
                function, self._job, expires, *arguments, pure=False, workers=[address]
            )
            try:
                return await future
            finally:
                future.release()

        answer = None
        with anyio.CancelScope() as request:
            requests.add(request)
            try:
                answer = await _on_client_loop(self._client, run())
            except distributed.KilledWorker:
                return None
            except (OSError, distributed.client.FutureCancelledError) as error:
                raise _unreachable(error) from error
            finally:
                requests.discard(request)
        if isinstance(answer, SketermError | PostponedError):
            raise answer
        return answer


def _unreachable(error: BaseException) -> UnavailableError:
    return UnavailableError(f"lost the Dask scheduler: {error}")


async def _on_client_loop(client: Any, work: Coroutine[Any, Any, T]) -> T:
    """Run `work` where a client's calls can be awaited: its loop, which may or may not be ours."""
    if client.status not in ("running", "connecting"):
        work.close()
        raise ConnectionError(f"the client is {client.status}")
    future = asyncio.run_coroutine_threadsafe(work, client.loop.asyncio_loop)
    call_soon: Callable[[Callable[[], None]], object]
    if sniffio.current_async_library() == "trio":
        import trio

        call_soon = trio.lowlevel.current_trio_token().run_sync_soon
    else:
        call_soon = asyncio.get_running_loop().call_soon_threadsafe
    done = anyio.Event()
    future.add_done_callback(lambda _: call_soon(done.set))
    try:
        await done.wait()
    finally:
        future.cancel()
    if future.cancelled():
        raise ConnectionError("the client was closed")
    return future.result()


@asynccontextmanager
async def _connected(cluster: Any) -> AsyncIterator[Any]:
    if isinstance(cluster, distributed.Client):
        yield cluster
        return
    if not isinstance(cluster, str):
        raise InvalidArgsError("cluster must be a distributed.Client or a scheduler's address")
    connect = partial(distributed.Client, cluster, set_as_default=False, timeout=10)
    try:
        client: Any = await anyio.to_thread.run_sync(connect)
    except (OSError, ValueError) as error:
        raise UnavailableError(f"cannot reach the Dask scheduler at {cluster}: {error}") from error
    try:
        yield client
    finally:
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(client.close)


@asynccontextmanager
async def open_cluster_loader(
    cluster: Any, load_options: LoadOptions, pool_options: PoolOptions
) -> AsyncIterator[ClusterLoader]:
    job = worker.Job(uuid.uuid4().hex, load_options, pool_options)
    async with _connected(cluster) as client:
        loader = ClusterLoader(client, job, pool_settings(pool_options).capacity)
        await loader.list_workers()
        try:
            async with running(loader.watch):
                yield loader
        finally:
            await loader.close_pools()
