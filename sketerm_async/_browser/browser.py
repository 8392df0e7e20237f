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
    """Counts of a browser's pages and calls at one moment, from `Browser.statistics`."""

    pages_open: int
    pages_opening: int
    pages_closing: int
    calls_in_flight: int
    """Calls that were sent to the server and are not yet answered."""
    calls_waiting: int
    """Calls that are queued behind other calls."""
    calls_total: int
    """All calls since the browser started."""
    calls_abandoned: int
    """All calls that were cancelled or got no answer after they were sent."""
    background_tasks: int
    """Tasks that the library is running for this browser."""


@public
class Browser(Face[BrowserCore], TraceMethods):
    """A running browser. Get one from `open_browser`, `start_browser` or `connect`.

    Any task on the same event loop may use it and close it. It is driven by a process called the
    server: the bundled Chromium engine by default, or a Sketerm. Whatever is marked "Engine only"
    works by default, and raises `UnavailableError` on a Sketerm.
    """

    def __init__(self, session: Session, backend: Backend, close_timeout: float) -> None:
        super().__init__(BrowserCore(self, backend, session.timeout, close_timeout))
        self.session = session
        """The low-level MCP session, to call server tools that have no method here."""
        self.profiles = Profiles(self._core)
        """The profiles on disk, to list, save or delete them."""

    @property
    def pid(self) -> int | None:
        """The server's process id, or None for a browser from `connect`."""
        return self.session.pid

    @property
    def is_alive(self) -> bool:
        """False once the server has exited or the browser was closed."""
        return self.session.is_alive

    async def capabilities(self) -> Capabilities:
        """Return the server's features. A Sketerm reports more once a page is open."""
        report = Capabilities.from_facts((await self._core.call(CapabilitiesArguments())).facts)
        return self._core.backend.update(report)

    def statistics(self) -> BrowserStatistics:
        """Count the open pages, and the calls that are running or waiting."""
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
        """Open a tab and load `url`, if given. You must `aclose` it. See `PageOptions`.

        A failed or unfinished load raises nothing: check `page.navigation.ok`. Pages share cookies
        and storage, unless opened with `ephemeral=True`, with a `profile` or in a context. If this
        raises or is cancelled, no page is left open.
        """
        return (await open_page(self._core, url, options)).face

    @contextlib.asynccontextmanager
    async def open_page(
        self, url: str | None = None, **options: Unpack[PageOptions]
    ) -> AsyncIterator["sketerm_async.Page"]:
        """Open a tab, load `url` if given, and close the tab at the end of the block.

        See `new_page` and `PageOptions`. A failed load raises nothing: check `page.navigation.ok`.
        """
        async with await self.new_page(url, **options) as page:
            yield page

    async def new_context(self, **options: Unpack[PageOptions]) -> "sketerm_async.Context":
        """Create a context: a group of pages with their own cookies and storage. Engine only.

        You must `aclose` it. `options` are the defaults for its pages, and `storage_state=` sets
        its initial cookies and storage.
        """
        from .context import Context

        return await Context._open(self._core, PAGE_OPTIONS.check(options))  # noqa: SLF001

    @contextlib.asynccontextmanager
    async def open_context(
        self, **options: Unpack[PageOptions]
    ) -> AsyncIterator["sketerm_async.Context"]:
        """Create a context, and close it with its pages at the end of the block. Engine only.

        A context is a group of pages with their own cookies and storage. See `new_context`.
        """
        async with await self.new_context(**options) as context:
            yield context

    async def pages(self) -> list["sketerm_async.Page"]:
        """Return the open pages, popups included, oldest first."""
        return await self._core.listed()

    async def route_exit(self, route: str | Proxy) -> RouteExit:
        """Return the proxy address that lets another program connect by the same `route`.

        `route` is as for the page option. A `via:HOST` route starts an ssh tunnel.
        """
        return await self._core.run(RouteArguments(route=describe_route(route)))

    async def aclose(self) -> None:
        """Close the browser and end all its processes, in bounded time, even if cancelled.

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
