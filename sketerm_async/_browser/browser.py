"""`Browser`: the public face of a `BrowserCore`."""

import contextlib
from collections.abc import AsyncIterator
from types import TracebackType
from typing import Self, Unpack

import msgspec

import sketerm_async

from .._rpc.session import Session
from .._wire.arguments.network import RouteArguments
from .._wire.arguments.tabs import CapabilitiesArguments
from .._wire.capabilities import Capabilities
from .._wire.network.routes import Proxy, RouteExit, describe_route
from .._wire.public import public
from .base.backend import Backend
from .base.core import BrowserCore
from .base.faces import Face
from .base.page_options import PAGE_OPTIONS, PageOptions
from .hooks.hook import Scope
from .opening import open_page
from .profiles import Profiles
from .trace.methods import TraceMethods


@public
class BrowserStatistics(msgspec.Struct, frozen=True):
    """What a browser has open and waiting, at one moment.

    `calls_in_flight` were sent and are not yet answered; `calls_waiting` wait for their turn.
    `calls_total` and `calls_abandoned` (cancelled or unanswered after sending) only grow.
    """

    pages_open: int
    pages_opening: int
    pages_closing: int
    calls_in_flight: int
    calls_waiting: int
    calls_total: int
    calls_abandoned: int
    background_tasks: int


@public
class Browser(Face[BrowserCore], TraceMethods):
    """A running browser. Get one from `open_browser`, `start_browser` or `connect`.

    Any task on the same event loop may use it and close it.
    """

    def __init__(self, session: Session, backend: Backend, close_timeout: float) -> None:
        super().__init__(BrowserCore(self, backend, session.timeout, close_timeout))
        self.session = session
        """The raw MCP layer, for tools that have no method here."""
        self.profiles = Profiles(self._core)
        """The stored profiles."""

    @property
    def pid(self) -> int | None:
        """The server's process id, or None over a transport of your own."""
        return self.session.pid

    @property
    def is_alive(self) -> bool:
        """False once the server has exited or the browser was closed."""
        return self.session.is_alive

    async def capabilities(self) -> Capabilities:
        """What the server can do. A Sketerm knows more once a page is open."""
        report = Capabilities.from_facts((await self._core.call(CapabilitiesArguments())).facts)
        return self._core.backend.update(report)

    def statistics(self) -> BrowserStatistics:
        """How many pages are open, and how many calls are running or waiting."""
        closing = sum(page.is_closed for page in self._core.pages.values())
        return BrowserStatistics(
            pages_open=len(self._core.pages) - closing,
            pages_opening=self._core.opening,
            pages_closing=closing,
            calls_in_flight=len(self._core.connection.pending),
            calls_waiting=self._core.backend.waiting,
            calls_total=self._core.backend.total,
            calls_abandoned=self._core.backend.abandoned,
            background_tasks=self._core.connection.owner.running,
        )

    async def new_page(
        self, url: str | None = None, **options: Unpack[PageOptions]
    ) -> "sketerm_async.Page":
        """Open a page, which the caller must `aclose`. See `PageOptions`.

        A load that fails or does not finish still gives a page: see `page.navigation`. If this
        raises or is cancelled, no page is left open.
        """
        return (await open_page(self._core, url, options)).face

    @contextlib.asynccontextmanager
    async def open_page(
        self, url: str | None = None, **options: Unpack[PageOptions]
    ) -> AsyncIterator["sketerm_async.Page"]:
        """As `new_page`, and close the page at the end of the block."""
        async with await self.new_page(url, **options) as page:
            yield page

    async def new_context(self, **options: Unpack[PageOptions]) -> "sketerm_async.Context":
        """Open a context: pages with cookies and storage of their own.

        You must `aclose` it. Engine only.

        `options` are the defaults of its pages, and `storage_state` is what it starts with.
        """
        from .context import Context

        return await Context._open(self._core, PAGE_OPTIONS.check(options))  # noqa: SLF001

    @contextlib.asynccontextmanager
    async def open_context(
        self, **options: Unpack[PageOptions]
    ) -> AsyncIterator["sketerm_async.Context"]:
        """As `new_context`, and close it with its pages at the end of the block."""
        async with await self.new_context(**options) as context:
            yield context

    async def pages(self) -> list["sketerm_async.Page"]:
        """The open pages, popups included, oldest first."""
        return await self._core.listed()

    async def route_exit(self, route: str | Proxy) -> RouteExit:
        """The proxy by which another program can take `route`. For `via:` this starts ssh."""
        return await self._core.run(RouteArguments(route=describe_route(route)))

    async def aclose(self) -> None:
        """End the server and all it started, in bounded time, even if cancelled.

        Any task may call this, any number of times. Pending and later calls raise
        `ServerExitedError`.
        """
        await self.session.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        await self._core.connection.aclose(report=kind is None)

    @property
    def _scope(self) -> Scope:
        return Scope(self._core)
