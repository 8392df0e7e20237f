"""What every part of `Page` stands on: its facts, its calls, and its end.

A page ends once, and synchronously: from then on its calls fail here, those under way included.
Only telling the server is left to a background task, which no caller's cancellation can stop.
"""

import contextlib
import functools
from collections.abc import Callable, Mapping
from types import TracebackType
from typing import Any, Self

import anyio
import anyio.lowlevel
import msgspec

import sketerm_async

from ..._rpc.owner import Work, outlast_cancellation
from ..._wire.arguments.base import Arguments
from ..._wire.arguments.tabs import CloseArguments
from ..._wire.capabilities import Capability
from ..._wire.codec import parse
from ..._wire.errors import (
    BrowserExitedError,
    NotFoundError,
    PageClosedError,
    ProtocolMismatchError,
    ServerExitedError,
    SketermError,
    SketermTimeoutError,
)
from ..._wire.public import public
from ..._wire.results import ToolResult
from .browser_base import Send
from .dispatch import OnLate, new_turn
from .page_options import PAGE_OPTIONS, PageOptions

CLOSE_GRACE = 1.0
_WAIT_SLICE = 2.0


@public
class CloseResult(msgspec.Struct, frozen=True):
    """What closing a page did. `remaining` is the server's count of pages, if it gave one."""

    already_gone: bool = False
    remaining: int | None = None
    profile: str | None = None
    profile_released: bool = False
    pane_closed: bool | None = None


class PageBase:
    """Facts and closing."""

    def __init__(self, browser: "sketerm_async.Browser", handle: int) -> None:
        self._browser = browser
        self._handle = handle
        self._url = "about:blank"
        self._title = ""
        self._loading = False
        self._turn = new_turn()
        # What it was opened with, by whom, and in which context. A popup has its opener's.
        self._options: PageOptions = {}
        self._opener: PageBase | None = None
        self._context: int | None = None
        self._scopes: set[anyio.CancelScope] = set()
        self._failure: Exception | None = None
        # Each is called once, with the cause, when the page ends in any way.
        self._on_close: list[Callable[[Exception], None]] = []
        self._closed: anyio.Event | None = None
        self._close_outcome: CloseResult | SketermError = CloseResult(already_gone=True)

    def __repr__(self) -> str:
        return f"<Page {self._handle}{' (closed)' * self.is_closed}>"

    @property
    def browser(self) -> "sketerm_async.Browser":
        """The browser that holds this page."""
        return self._browser

    @property
    def handle(self) -> int:
        """The server's number for this page."""
        return self._handle

    @property
    def url(self) -> str:
        """The address, as of the last call."""
        return self._url

    @property
    def title(self) -> str:
        """The title, as of the last call."""
        return self._title

    @property
    def is_loading(self) -> bool:
        """Whether a load was under way at the last call."""
        return self._loading

    @property
    def is_closed(self) -> bool:
        """True once the page is known to be gone, whoever or whatever ended it."""
        return self._failure is not None

    async def aclose(self) -> CloseResult:
        """Close the page. Its pending and later calls raise `PageClosedError`.

        Cancelling does not stop the close. Closing again gives the first result.
        """
        closed = self._begin_close()
        try:
            await closed.wait()
        except anyio.get_cancelled_exc_class():
            await outlast_cancellation(closed, CLOSE_GRACE)
            raise
        if isinstance(self._close_outcome, SketermError):
            raise self._close_outcome.copy()
        return self._close_outcome

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        await (self.aclose() if kind is None else self._discard())

    async def _opened(self, options: PageOptions, facts: dict[str, Any]) -> None:
        """Check what `web_open` answered. If this raises, the page is closed. Call `super()`."""
        self._options = options
        for name, wanted in options.items():
            if PAGE_OPTIONS.rules[name].echoed and facts.get(name) != wanted:
                raise ProtocolMismatchError(f"the server did not confirm {name}={wanted!r}")

    def _adopt(self, facts: Mapping[str, Any]) -> None:
        """Take what any answer says about the page. This is on the hot path. Call `super()`."""
        self._url = facts.get("url", self._url)
        self._title = facts.get("title", self._title)
        self._loading = facts.get("loading", self._loading)

    def _opened_by(self, opener: "PageBase") -> None:
        self._opener, self._options, self._context = opener, opener._options, opener._context

    def _has(self, capability: Capability) -> bool:
        return self._browser._has(capability)

    def _require(self, capability: Capability, what: str) -> None:
        self._browser._require(capability, what)

    def _seconds(self, timeout: float | None) -> float:
        return self._browser._seconds(timeout)

    def _check_open(self) -> None:
        if failure := self._failure:
            if failure is self._browser._connection.failure:
                self._browser._connection.check()
            raise failure.copy() if isinstance(failure, SketermError) else failure

    async def _call(
        self,
        arguments: Arguments,
        *,
        timeout: float | None = None,
        ordered: bool = True,
        on_late: OnLate | None = None,
    ) -> ToolResult:
        """Call a tool on this page. With `ordered=False` it skips the queue where it can."""
        send: Send = functools.partial(self._send, arguments, timeout, ordered, on_late)
        for watcher in self._browser._watchers:
            send = watcher(self, arguments, ordered, send)
        return await send()

    async def _send(
        self, arguments: Arguments, timeout: float | None, ordered: bool, on_late: OnLate | None
    ) -> ToolResult:
        self._check_open()
        dispatcher = self._browser._dispatcher
        tool, wire = arguments.tool, arguments.to_wire()
        wire["pane"] = self._handle
        turn = self._turn if ordered or not dispatcher.overlaps else None
        with anyio.CancelScope() as scope:
            self._scopes.add(scope)
            try:
                result = await dispatcher.call(tool, wire, self._seconds(timeout), turn, on_late)
            except (PageClosedError, BrowserExitedError) as error:
                self._end(error.copy())
                raise
            except NotFoundError as error:
                # Sketerm has one code for a missing element and a missing page.
                if dispatcher.overlaps or self._handle in await self._browser._views():
                    raise
                self._end(PageClosedError(f"the server closed the page: {error.message}"))
            else:
                self._adopt(result.structured or {})
                return result
            finally:
                self._scopes.discard(scope)
        self._check_open()
        raise AssertionError("only the page's end cancels its calls")

    async def _wait(self, arguments: Arguments, *, timeout: float | None = None) -> ToolResult:
        """Call a tool that only waits. On a Sketerm it goes in slices, so actions can pass it."""
        left = self._seconds(timeout)
        while left > _WAIT_SLICE and not self._browser._dispatcher.overlaps:
            try:
                return await self._call(arguments, timeout=_WAIT_SLICE)
            except SketermTimeoutError as error:
                if type(error) is not SketermTimeoutError:
                    raise
            left = max(left - _WAIT_SLICE, 0.001)
        return await self._call(arguments, timeout=left, ordered=False)

    def _spawn(self, work: Work, *args: Any) -> None:
        """Run `work(*args)` in the browser's task group until the page ends.

        A `SketermError` only ends the work. Any other exception ends the browser.
        """

        async def run() -> None:
            with anyio.CancelScope() as scope, contextlib.suppress(SketermError):
                self._scopes.add(scope)
                try:
                    if not self._failure:
                        await work(*args)
                finally:
                    self._scopes.discard(scope)

        self._browser._connection.owner.spawn(run)

    def _end(self, cause: Exception) -> None:
        if self._failure is None:
            self._failure = cause
            for scope in self._scopes:
                scope.cancel()
            while self._on_close:
                self._on_close.pop()(cause)
            if self._closed is None:
                self._browser._forget(self)

    def _begin_close(self) -> anyio.Event:
        if self._closed is None:
            self._closed = anyio.Event()
            was_open = self._failure is None
            self._end(PageClosedError("the page was closed"))
            if not (was_open and self._browser._connection.owner.spawn(self._close, self._closed)):
                self._browser._forget(self)
                self._closed.set()
        return self._closed

    async def _discard(self) -> None:
        """Close the page while an error is on its way out, which nothing here may replace."""
        await outlast_cancellation(self._begin_close(), CLOSE_GRACE)

    async def _close(self, closed: anyio.Event) -> None:
        dispatcher = self._browser._dispatcher
        try:
            turn = None if dispatcher.overlaps else self._turn
            timeout = self._browser._close_timeout
            close = CloseArguments(pane=self._handle)
            result = await dispatcher.call(close.tool, close.to_wire(), timeout, turn)
            self._close_outcome = parse(result.structured or {}, CloseResult)
        except (NotFoundError, ServerExitedError, BrowserExitedError):
            pass
        except SketermError as error:
            self._close_outcome = error
        finally:
            self._browser._forget(self)
            closed.set()
