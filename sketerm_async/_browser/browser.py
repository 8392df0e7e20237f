"""`Browser`: one server, and the books of its pages."""

import contextlib
import functools
from collections.abc import AsyncIterator, Mapping
from types import TracebackType
from typing import Any, Self, Unpack

import msgspec

from .._rpc.session import Session
from .._wire.arguments.identity import StorageArguments
from .._wire.arguments.network import RouteArguments
from .._wire.arguments.opening import ContextOpenArguments, OpenArguments
from .._wire.arguments.tabs import CapabilitiesArguments
from .._wire.capabilities import TAB_CLOSED, Capabilities, Extension
from .._wire.codec import parse
from .._wire.errors import (
    InvalidArgsError,
    PageClosedError,
    UnavailableError,
    error_from_wire,
)
from .._wire.network.routes import Proxy, RouteExit, describe_route
from .._wire.public import public
from .._wire.results import ToolResult
from .base.browser_base import BrowserBase, Send, handle_of
from .base.navigation import resolve_url
from .base.page_base import PageBase
from .base.page_options import PAGE_OPTIONS, PageOptions
from .context import Context
from .hooks.hook import Scope
from .open_arguments import with_options
from .page import Page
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
class Browser(BrowserBase, TraceMethods):
    """A running server and its pages. Get one from `open_browser`, `start_browser` or `connect`.

    Any task on the same event loop may use it and close it.
    """

    def __init__(
        self, session: Session, report: Capabilities, *, close_timeout: float, plain_wire: bool
    ) -> None:
        super().__init__(session, report, close_timeout=close_timeout, plain_wire=plain_wire)
        self.session = session
        """The raw MCP layer, for tools that have no method here."""
        self.profiles = Profiles(self)
        """The stored profiles."""
        self._pages: dict[int, Page] = {}
        self._opening = 0
        self._connection.on_failure.append(self._lost)
        self._connection.on_notification[TAB_CLOSED] = self._tab_closed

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
        report = Capabilities.from_facts((await self._call(CapabilitiesArguments())).facts)
        self._capabilities = self._usable(report)
        return self._capabilities

    def statistics(self) -> BrowserStatistics:
        """What is open and waiting now."""
        closing = sum(page.is_closed for page in self._pages.values())
        return BrowserStatistics(
            pages_open=len(self._pages) - closing,
            pages_opening=self._opening,
            pages_closing=closing,
            calls_in_flight=len(self._connection.pending),
            calls_waiting=self._dispatcher.waiting,
            calls_total=self._dispatcher.total,
            calls_abandoned=self._dispatcher.abandoned,
            background_tasks=self._connection.owner.running,
        )

    async def new_page(self, url: str | None = None, **options: Unpack[PageOptions]) -> Page:
        """Open a page, which the caller must `aclose`. See `PageOptions`.

        A load that fails or does not finish still gives a page: see `page.navigation`. If this
        raises or is cancelled, no page is left open.
        """
        return await self._open(url, options)

    @contextlib.asynccontextmanager
    async def open_page(
        self, url: str | None = None, **options: Unpack[PageOptions]
    ) -> AsyncIterator[Page]:
        """As `new_page`, and close the page at the end of the block."""
        async with await self._open(url, options) as page:
            yield page

    async def new_context(self, **options: Unpack[PageOptions]) -> Context:
        """Open an identity for a group of pages, which the caller must `aclose`. Engine only.

        `options` are the defaults of its pages, and `storage_state` is what it starts with.
        """
        options = PAGE_OPTIONS.check(options)
        self._require(Extension.CONTEXTS, "a context")
        if any(options.get(name) for name in ("profile", "profile_dir", "ephemeral")):
            raise InvalidArgsError("a context is an identity itself: it takes no other")
        arguments = with_options(ContextOpenArguments(), options, self)
        state, arguments.storage_state = arguments.storage_state, None
        options.pop("storage_state", None)

        def context_of(result: ToolResult) -> Context:
            return Context(self, result.facts["context"], options)

        def close_late(result: ToolResult) -> None:
            context_of(result)._begin_close()

        context = context_of(await self._call(arguments, on_late=close_late))
        async with contextlib.AsyncExitStack() as undo:
            undo.push_async_exit(context)
            if state:
                await context._storage(StorageArguments(add=state))
            undo.pop_all()
        return context

    @contextlib.asynccontextmanager
    async def open_context(self, **options: Unpack[PageOptions]) -> AsyncIterator[Context]:
        """As `new_context`, and close it with its pages at the end of the block."""
        async with await self.new_context(**options) as context:
            yield context

    async def pages(self) -> list[Page]:
        """The pages that the server really holds, popups included, oldest first."""
        return await self._listed(None)

    async def route_exit(self, route: str | Proxy) -> RouteExit:
        """The proxy by which another program can take `route`. For `via:` this starts ssh."""
        result = await self._call(RouteArguments(route=describe_route(route)))
        return parse(result.facts, RouteExit)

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
        await self._connection.aclose(report=kind is None)

    @property
    def _scope(self) -> Scope:
        return Scope(self)

    async def _open(
        self,
        url: str | None,
        options: PageOptions,
        context: int | None = None,
        *,
        is_pooled: bool = False,
    ) -> Page:
        options = PAGE_OPTIONS.check(options)
        url = url if url is None else resolve_url(url, options.get("base_url"))
        arguments = OpenArguments(url=url, snapshot="none", context=context)
        with_options(arguments, options, self)
        arguments.storage_once = is_pooled and arguments.storage_state is not None

        def close_late(result: ToolResult) -> None:
            self._page(handle_of(result.facts))._begin_close()

        self._opening += 1
        try:
            send: Send = functools.partial(
                self._call, arguments, timeout=options.get("timeout"), on_late=close_late
            )
            for watcher in self._watchers:
                send = watcher(None, arguments, False, send)
            facts = (await send()).facts
        finally:
            self._opening -= 1
        page = self._page(handle_of(facts))
        page._context = context
        try:
            page._adopt(facts)
            if "snapshot" not in facts and not self._dispatcher.overlaps:
                # Sketerm can report a handle although its engine never made the tab.
                if (view := (await self._views()).get(page.handle)) is None:
                    raise UnavailableError("the server reported a page that it does not hold")
                page._adopt(view)
            await page._opened(options, facts)
        except BaseException:
            await page._discard()
            raise
        return page

    def _page(self, handle: int) -> Page:
        """The one `Page` for a handle, which is made if this is the first we hear of it."""
        page = self._pages.get(handle)
        if page is None:
            page = self._pages[handle] = Page(self, handle)
            if self._connection.failure:
                page._end(self._connection.failure)
        return page

    def _forget(self, page: PageBase) -> None:
        if self._pages.get(page.handle) is page:
            del self._pages[page.handle]

    async def _listed(self, context: int | None) -> list[Page]:
        # Taken first: a page that closes while the answer travels must not come back to life.
        known = dict(self._pages)
        views = await self._views()
        for handle in known.keys() - views.keys():
            known[handle]._end(PageClosedError("the server closed the page"))
        pages = []
        for handle, view in views.items():
            page = known.get(handle) or self._page(handle)
            page._adopt(view)
            if not page.is_closed and context in (None, view.get("context")):
                pages.append(page)
        return pages

    def _tab_closed(self, params: Mapping[str, Any]) -> None:
        if page := self._pages.get(params["view"]):
            error = params["error"]
            page._end(error_from_wire(error["code"], error["message"], None, error.get("details")))

    def _lost(self, cause: Exception) -> None:
        for page in list(self._pages.values()):
            page._end(cause)
