"""The client's end of a hook: a background task that hands on whatever the engine queues.

Callers never read from the engine themselves, so cancelling one loses no item. Handlers run in
the browser's task group, so a block has no group to wrap its errors in, and any task may leave it.
"""

import abc
import contextlib
import inspect
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, NamedTuple

import anyio

from ..._rpc.owner import outlast_cancellation
from ..._wire.arguments.hooks import (
    HookCloseArguments,
    HookCountArguments,
    HookItems,
    HookOpenArguments,
    HookReadArguments,
)
from ..._wire.durations import LONGEST_SECONDS
from ..._wire.errors import ClosedError, SketermError
from ..base.backend import IN_HANDLER
from ..base.core import CLOSE_GRACE, BrowserCore, PageCore

Item = dict[str, Any]


class Scope(NamedTuple):
    """A page with its popups, or a context, or else the whole browser."""

    browser: BrowserCore
    page: PageCore | None = None
    context: int | None = None
    base_url: str | None = None


class HookOwner(abc.ABC):
    @property
    @abc.abstractmethod
    def _scope(self) -> Scope: ...


class Hook:
    """`on_item` must not block. `unfinished` has the ids of the items that handlers have taken."""

    def __init__(self, scope: Scope, on_item: Callable[[Item], None] = lambda _: None) -> None:
        self.token = os.urandom(8).hex()
        self.browser = scope.browser
        self.dropped = 0
        self.unfinished: set[int] = set()
        self.failure: SketermError | None = None
        self.on_end: Callable[[], None] = lambda: None
        self._scope = scope
        self.on_item = on_item
        self._handlers: set[anyio.CancelScope] = set()
        self._is_closing = False
        self._drained = anyio.Event()
        self._received = 0
        self._arrived = anyio.Event()

    @contextlib.asynccontextmanager
    async def opened(
        self, arguments: HookOpenArguments, timeout: float | None = None
    ) -> AsyncIterator[None]:
        page = self._scope.page
        if page:
            page.check_open()
        # Asked first, so that nothing is closed on a server that cannot open one.
        self.browser.backend.fallback_for(arguments)
        arguments.token, arguments.context = self.token, self._scope.context
        arguments.pane = page.handle if page else None
        is_reading = False
        try:
            await self.browser.call(arguments, timeout=timeout)
            is_reading = self.browser.spawn(self._read)
            yield
        finally:
            self._is_closing = True
            for handler in self._handlers:
                handler.cancel()
            closing = HookCloseArguments(token=self.token, abandoned=tuple(self.unfinished))
            closed = anyio.Event()
            try:
                if self.browser.spawn(self._close, closing, is_reading, closed):
                    await outlast_cancellation(closed, 2 * CLOSE_GRACE)
            finally:
                self.on_end()

    async def catch_up(self) -> None:
        """Wait until `on_item` has had all that the engine has queued so far."""
        if self._drained.is_set():
            return
        with contextlib.suppress(ClosedError):
            total = (await self.browser.run(HookCountArguments(token=self.token))).total
            while self._received + self.dropped < total and not self._drained.is_set():
                await self._arrived.wait()

    def page_of(self, item: Item, key: str = "page") -> PageCore:
        page = self.browser.page_in_event(item[key])
        if key == "page" and not page.is_closed and page.url == "about:blank":
            page.adopt({"url": item["page_url"]})
        return page

    def handle(
        self, work: Callable[[], Awaitable[None]], on_end: Callable[[], None] = lambda: None
    ) -> None:
        """Run `work` until the block ends. It catches what the caller's code raises."""

        async def run() -> None:
            with anyio.CancelScope() as scope, contextlib.suppress(SketermError):
                self._handlers.add(scope)
                try:
                    if not self._is_closing:
                        await work()
                finally:
                    self._handlers.discard(scope)
                    on_end()

        if not self.browser.spawn(run):
            on_end()

    def _take(self, queued: HookItems) -> None:
        self.dropped += queued.dropped
        for item in queued.items:
            self.on_item(item)
        self._received += len(queued.items)
        self._arrived.set()
        self._arrived = anyio.Event()

    async def _read(self) -> None:
        try:
            while True:
                reading = HookReadArguments(token=self.token)
                queued = await self.browser.run(reading, timeout=LONGEST_SECONDS)
                self._take(queued)
                if queued.ended:
                    return
        except SketermError as error:
            self.failure = error
        finally:
            self._drained.set()
            self._arrived.set()
            if not self._is_closing:
                self.on_end()

    async def _close(
        self, closing: HookCloseArguments, is_reading: bool, closed: anyio.Event
    ) -> None:
        try:
            with contextlib.suppress(SketermError):
                queued = await self.browser.run(closing)
                if is_reading:
                    await self._drained.wait()
                self._take(queued)
        finally:
            closed.set()


class Returned(NamedTuple):
    value: Any = None
    error: BaseException | None = None
    was_cancelled: bool = False


async def call_theirs(function: Callable[..., Any], *args: Any) -> Returned:
    """Run the caller's function, async or not. Even its own cancellation goes no further."""
    returned = Returned(was_cancelled=True)

    async def run() -> None:
        nonlocal returned
        IN_HANDLER.set(True)
        try:
            value = function(*args)
            returned = Returned(await value if inspect.isawaitable(value) else value)
        except (anyio.get_cancelled_exc_class(), KeyboardInterrupt, GeneratorExit):
            raise
        except BaseException as error:
            # Not only exceptions: `pytest.fail` would otherwise end the browser's own task.
            returned = Returned(error=error)

    async with anyio.create_task_group() as own:
        own.start_soon(run)
    return returned
