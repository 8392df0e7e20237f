"""The service behind both front ends: checks, visits and counts."""

import contextlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from typing import Any, TypeVar

import anyio

from .._browser.base.page_options import PageOptions
from .._browser.page import Page
from .._pool.options import PoolOptions
from .._pool.request import FetchRequest as PoolRequest
from .._wire import errors
from .._wire.network.hosts import HostEntry
from .._wire.network.kinds import BlockReason
from .._wire.network.policy import NetworkPolicy
from .browsers import Browsers
from .counters import Counters
from .failures import Failure, failure_of
from .fields import (
    DEFAULT_VIEWPORT,
    BatchRequest,
    CommonFields,
    FetchRequest,
    PageFields,
    ScreenshotRequest,
)
from .in_order import run_in_order
from .markdown import (
    MarkdownBatchRequest,
    MarkdownFields,
    MarkdownPage,
    MarkdownRequest,
    markdown_page,
)
from .settings import Settings
from .url_check import check_url
from .visit import Visit, Visitor

logger = logging.getLogger("sketerm_async.service")

T = TypeVar("T", Visit, MarkdownPage)
Deliver = Callable[[int, T | Failure], Awaitable[None]]

_EGRESS_REASONS = (BlockReason.PRIVATE_ADDRESS, BlockReason.RESOLVED_PRIVATE_ADDRESS)


class Service:
    def __init__(
        self,
        settings: Settings,
        allow_private: Sequence[str],
        sandbox: bool | None,
        lifetime: contextlib.AsyncExitStack,
    ) -> None:
        self.settings = settings
        self.counters = Counters()
        self.engines: dict[str, Browsers] = {}
        self.policy = NetworkPolicy.public_web(allow_private_hosts=allow_private)
        self._exempt = [HostEntry.parse(entry) for entry in allow_private]
        self._sandbox = sandbox
        self._lifetime = lifetime

    @property
    def restarts(self) -> int:
        return sum(engine.pool.statistics().restarts for engine in self.engines.values())

    @property
    def retries(self) -> int:
        return sum(engine.pool.statistics().retries for engine in self.engines.values())

    async def check_engines(self) -> None:
        """Find out which engines live."""
        for engine in list(self.engines.values()):
            await engine.check()

    async def abort(self) -> None:
        """End the browsers, and so fail every visit that is under way or waits."""
        await self._lifetime.aclose()

    async def visit(self, request: FetchRequest | ScreenshotRequest) -> Visit:
        """Load one URL. Raises only `Failure`."""
        return await self._one(request, self._visit)

    async def read(self, request: MarkdownRequest) -> MarkdownPage:
        """As `visit`."""
        return await self._one(request, self._read)

    async def _one(
        self,
        request: FetchRequest | ScreenshotRequest | MarkdownRequest,
        load: Callable[[Browsers, str, Any], Awaitable[T]],
    ) -> T:
        with self._counted():
            request.check(self.settings)
            url = await check_url(request.url, self._exempt)
            engine = self._engine(request.engine)
            with await engine.admit():
                return await load(engine, url, request)

    async def visit_each(self, request: BatchRequest, deliver: Deliver[Visit]) -> None:
        """Load a batch, and deliver each URL's outcome in the order given.

        Raises `Failure`, before any delivery, if the batch is refused or gets no first tab.
        """
        await self._each(request, self._visit, deliver)

    async def read_each(
        self, request: MarkdownBatchRequest, deliver: Deliver[MarkdownPage]
    ) -> None:
        """As `visit_each`."""
        await self._each(request, self._read, deliver)

    async def _each(
        self,
        request: BatchRequest | MarkdownBatchRequest,
        load: Callable[[Browsers, str, Any], Awaitable[T]],
        deliver: Deliver[T],
    ) -> None:
        with self._counted(only_if_failed=True):
            request.check(self.settings)
            urls = await self._check_each(request.urls)
            loads = any(isinstance(url, str) for url in urls)
            first = [await self._engine(request.engine).admit()] if loads else []

        async def one(index: int) -> T | Failure:
            try:
                with self._counted():
                    if isinstance(url := urls[index], Failure):
                        raise url
                    engine = self._engine(request.engine)
                    with first.pop() if first else await engine.readmit():
                        return await load(engine, url, request)
            except Failure as failure:
                return failure

        def weight(outcome: Visit | MarkdownPage | Failure) -> int:
            if isinstance(outcome, MarkdownPage):
                return len(outcome.markdown)
            return len(outcome.html) if isinstance(outcome, Visit) else 0

        with first[0] if first else contextlib.nullcontext():
            await run_in_order(len(urls), one, deliver, self.settings.concurrency, weight)

    async def _check_each(self, given: Sequence[str]) -> list[str | Failure]:
        urls: list[str | Failure] = list(given)

        async def check(index: int) -> None:
            try:
                urls[index] = await check_url(given[index], self._exempt)
            except Failure as failure:
                urls[index] = failure

        async with anyio.create_task_group() as tasks:
            for index in range(len(given)):
                tasks.start_soon(check, index)
        return urls

    @contextlib.contextmanager
    def _counted(self, *, only_if_failed: bool = False) -> Iterator[None]:
        """Count one request, and turn whatever ends it into a `Failure`."""
        self.counters.requests += not only_if_failed
        try:
            yield
        except Exception as error:
            failure = _as_failure(error)
            self.counters.requests += only_if_failed
            self.counters.failures[failure.cause] += 1
            raise failure from None

    def _engine(self, name: Any) -> Browsers:
        if name not in self.engines:
            options: PoolOptions = {
                "backend": "chromium",
                "chromium": name,
                "sandbox": self._sandbox,
                "concurrency": self.settings.concurrency,
                "queue_timeout": self.settings.queue_ms / 1000,
                "max_waiting": self.settings.max_queue,
                "max_document_bytes": self.settings.max_document_bytes,
                "ephemeral": True,
                "accept_downloads": False,
                "policy": self.policy if self.settings.egress else None,
            }
            self.engines[name] = Browsers(options)
            self._lifetime.push_async_callback(self.engines[name].pool.aclose)
        return self.engines[name]

    async def _visit(self, engine: Browsers, url: str, fields: CommonFields) -> Visit:
        options: PageOptions = {"viewport": DEFAULT_VIEWPORT, "headers": fields.headers}
        if isinstance(fields, PageFields):
            options["block_urls"] = fields.block_urls
        elif isinstance(fields, ScreenshotRequest) and fields.viewport:
            options["viewport"] = fields.viewport

        async def visit(page: Page) -> Visit:
            try:
                visited = await Visitor(page, url, fields, self.settings.max_page_bytes).run()
            except Failure:
                await self._count_refusals(page)
                raise
            await self._count_refusals(page)
            return visited

        return await engine.run(visit, options)

    async def _read(self, engine: Browsers, url: str, fields: MarkdownFields) -> MarkdownPage:
        fetched = await engine.fetch(PoolRequest(url, fields.options()))
        self.counters.egress_refusals += fetched.navigation.blocked_reason in _EGRESS_REASONS
        return markdown_page(url, fetched, self.settings.max_page_bytes)

    async def _count_refusals(self, page: Page) -> None:
        if self.settings.egress:
            with contextlib.suppress(errors.SketermError):
                denied = (await page.policy.status()).denied
                self.counters.egress_refusals += sum(denied.get(why, 0) for why in _EGRESS_REASONS)


def _as_failure(error: Exception) -> Failure:
    if isinstance(error, Failure):
        return error
    if isinstance(error, errors.SketermError):
        return failure_of(error)
    logger.error("a request failed unexpectedly", exc_info=error)
    return Failure("internal", "the server failed; its log says why")


@contextlib.asynccontextmanager
async def open_service(
    settings: Settings, allow_private: Sequence[str] = (), sandbox: bool | None = None
) -> AsyncIterator[Service]:
    """The service for the length of the block. Its browsers end with it."""
    async with contextlib.AsyncExitStack() as lifetime:
        yield Service(settings, allow_private, sandbox, lifetime)
