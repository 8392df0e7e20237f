"""A group of pages with one identity of their own."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator
from types import TracebackType
from typing import Self, Unpack

import anyio

from .._rpc.owner import outlast_cancellation
from .._wire.arguments.hooks import EmulateArguments, HttpArguments, HttpResult
from .._wire.arguments.identity import ContextArguments, StorageArguments, StorageResult
from .._wire.arguments.opening import ContextOpenArguments
from .._wire.errors import InvalidArgsError, PageClosedError, PageCrashedError, SketermError
from .._wire.public import public
from .._wire.results import ToolResult
from .base.core import CLOSE_GRACE, BrowserCore, PageCore, read
from .base.faces import core_of
from .base.option_checks import check_headers, read_scripts
from .base.page_options import PAGE_OPTIONS, PageOptions
from .hooks.hook import Scope
from .hooks.http import merge_headers
from .hooks.methods import Change, HookMethods
from .identity.storage import CookieJar
from .opening import open_page, with_options
from .page import Page
from .trace.methods import TraceMethods

_IDLE_SECONDS = 1.0


@public
class Context(CookieJar, HookMethods, TraceMethods):
    """A group of pages with their own cookies and storage, like Playwright's `BrowserContext`.

    Get one from `Browser.open_context`. It stores nothing on disk.
    """

    def __init__(self, browser: BrowserCore, number: int, defaults: PageOptions) -> None:
        self._browser = browser
        self._number = number
        self._defaults = defaults
        self._closed: anyio.Event | None = None
        # The blank page whose settings `request` uses, and what a change must not overtake.
        self._requester: PageCore | None = None
        self._opening_requester = anyio.Lock(fast_acquire=True)
        self._requests_begun = self._requests_ended = 0

    @classmethod
    async def _open(cls, browser: BrowserCore, options: PageOptions) -> Self:
        if any(options.get(name) for name in ("profile", "profile_dir", "ephemeral")):
            raise InvalidArgsError("a context is an identity itself: it takes no other")
        arguments = with_options(ContextOpenArguments(), options, browser)
        state, arguments.storage_state = arguments.storage_state, None
        options.pop("storage_state", None)

        def close_late(result: ToolResult) -> None:
            cls(browser, read(arguments, result).context, options)._begin_close()  # noqa: SLF001

        result = await browser.call(arguments, on_late=close_late)
        context = cls(browser, read(arguments, result).context, options)
        async with contextlib.AsyncExitStack() as undo:
            undo.push_async_exit(context)
            if state:
                await context._storage(StorageArguments(add=state))
            undo.pop_all()
        return context

    async def new_page(self, url: str | None = None, **options: Unpack[PageOptions]) -> Page:
        """Open a tab in this context, with its options as defaults. See `Browser.new_page`."""
        self._check_open()
        own, inherited = options.get("headers") or {}, self._defaults.get("headers") or {}
        check_headers("headers", own)
        options = PAGE_OPTIONS.inherit(self._defaults, options)
        if inherited:
            options["headers"] = dict(merge_headers(inherited, own))
        page = await open_page(self._browser, url, options, self._number)
        page.own_headers, page.context_headers = own, inherited
        return page.face

    @contextlib.asynccontextmanager
    async def open_page(
        self, url: str | None = None, **options: Unpack[PageOptions]
    ) -> AsyncIterator[Page]:
        """Open a tab in this context, and close it at the end of the block. See `new_page`."""
        async with await self.new_page(url, **options) as page:
            yield page

    @property
    def is_closed(self) -> bool:
        """Whether the context is closing or closed."""
        return self._closed is not None

    async def pages(self) -> list[Page]:
        """Return the context's open pages, popups included, oldest first."""
        return await self._browser.listed(self._number)

    async def aclose(self) -> None:
        """Close the context and its pages. They close even if this call is cancelled."""
        closed = self._begin_close()
        try:
            await closed.wait()
        finally:
            await outlast_cancellation(closed, CLOSE_GRACE)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if kind is None:
            await self.aclose()
            return
        try:
            await self._browser.report_failure(error)
        finally:
            await outlast_cancellation(self._begin_close(), CLOSE_GRACE)

    @property
    def _scope(self) -> Scope:
        self._check_open()
        return Scope(self._browser, None, self._number, self._defaults.get("base_url"))

    async def _change(self, change: Change, later: PageOptions) -> None:
        if added := later.get("init_scripts"):
            earlier = read_scripts(self._defaults.get("init_scripts") or ())
            later = {"init_scripts": [*earlier, *added]}
        async with self._opening_requester:
            self._defaults = self._defaults | later
        if isinstance(change, EmulateArguments) and (change.grant or change.clear_permissions):
            # They are the identity's, and any page of it can speak for that.
            async with self.open_page() as page:
                await core_of(page).call(change)
            return
        for core in filter(None, [*map(core_of, await self.pages()), self._requester]):
            if isinstance(change, EmulateArguments) and "headers" in later:
                core.context_headers = later["headers"] or {}
                change.headers = dict(merge_headers(core.context_headers, core.own_headers))
            try:
                with contextlib.suppress(PageClosedError):
                    await core.call(change)
            except PageCrashedError:
                if core.is_listed:
                    raise
                await core.face.aclose()

    async def _http(self, arguments: HttpArguments, timeout: float | None) -> HttpResult:
        if self._defaults.get("policy"):
            # Its budgets are a page's, and each request gets them whole.
            async with self.open_page() as page:
                return await core_of(page).run(arguments, timeout=timeout, ordered=False)
        async with self._opening_requester:
            if self._requester is None or self._requester.is_closed:
                self._requester = core_of(await self.new_page())
                self._requester.is_listed = False
                self._requester.spawn(self._close_once_idle, self._requester)
            requester = self._requester
        self._requests_begun += 1
        try:
            return await requester.run(arguments, timeout=timeout, ordered=False)
        except PageCrashedError:
            # The next request opens another. This one may have been sent, so it is not repeated.
            await requester.face.aclose()
            raise
        finally:
            self._requests_ended += 1

    async def _close_once_idle(self, requester: PageCore) -> None:
        """It holds a renderer, and a program may keep many contexts."""
        ended = None
        while ended != self._requests_begun:
            ended = self._requests_ended
            await anyio.sleep(_IDLE_SECONDS)
        requester.begin_close()

    async def _storage(self, arguments: StorageArguments) -> StorageResult:
        self._check_open()
        arguments.context = self._number
        return await self._browser.run(arguments)

    def _check_open(self) -> None:
        if self._closed:
            raise PageClosedError("the context was closed")

    def _begin_close(self) -> anyio.Event:
        if self._closed is None:
            self._closed = anyio.Event()
            if not self._browser.spawn(self._close, self._closed):
                self._closed.set()
        return self._closed

    async def _close(self, closed: anyio.Event) -> None:
        try:
            # It holds nothing that could be lost, and fails only if it is gone already.
            with contextlib.suppress(SketermError):
                arguments = ContextArguments(context=self._number)
                timeout = self._browser.close_timeout
                await self._browser.call(arguments, timeout=timeout)
        finally:
            closed.set()
