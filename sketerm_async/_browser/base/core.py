"""The state of a browser and of each of its pages, with an interface that is open to the package.

`Browser` and `Page` are their public faces. The pool, the viewer, the tracer and the agent tools
get at what is behind those with `core_of`.

A page ends once, and synchronously: from then on its calls fail here, those under way included.
Only telling the server is left to a background task, which no caller's cancellation can stop.
"""

from __future__ import annotations

import contextlib
import functools
import weakref
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypeVar, cast

import anyio
import msgspec

import sketerm_async

from ..._rpc.owner import Work, outlast_cancellation
from ..._wire.arguments.base import Arguments, R, facts_of
from ..._wire.arguments.facts import TabFacts
from ..._wire.arguments.tabs import CloseArguments, TabsArguments
from ..._wire.capabilities import TAB_CHANGED, TAB_CLOSED
from ..._wire.codec import given, parse
from ..._wire.durations import check_duration
from ..._wire.errors import (
    BrowserExitedError,
    InvalidArgsError,
    NotFoundError,
    PageClosedError,
    PageCrashedError,
    ProtocolMismatchError,
    ServerExitedError,
    SketermError,
    error_from_wire,
)
from ..._wire.network.kinds import BlockReason
from ..._wire.page.navigation import Navigation, Outcome, with_response
from ..._wire.public import public
from ..._wire.results import ToolResult
from ..._wire.tree.nodes import Node
from .backend import Backend, OnLate, new_turn
from .frame_facts import FrameRegistry
from .page_options import PageOptions

T = TypeVar("T")
Send = Callable[[], Awaitable[ToolResult]]
# A trace. It gets a call's page, if any, its arguments and whether it is ordered, and wraps it.
Watcher = Callable[["PageCore | None", Arguments, bool, Send], Send]

CLOSE_GRACE = 1.0
_REMEMBERED_PAGES = 1000
_FOLLOWED = frozenset({"url", "navigated_to", "title", "loading", "last_navigation"})


@public
class CloseResult(msgspec.Struct, frozen=True):
    """The result of `Page.aclose`."""

    already_gone: bool = False
    """Whether the page had ended before it was first closed, as by its own script."""
    remaining: int | None = None
    """How many pages are still open, if the server said."""
    profile: str | None = None
    """The name of the profile that the page used, if any."""
    profile_released: bool = False
    """Whether the page was ephemeral, so that its cookies and storage are discarded."""
    pane_closed: bool | None = None
    """In a Sketerm's GUI, whether the pane that showed the page closed too."""
    current: int | None = None
    """The handle of the only page that is left, if exactly one is."""


class BrowserCore:
    """Calls that name no page, and the registry of the pages."""

    def __init__(
        self, face: sketerm_async.Browser, backend: Backend, timeout: float, close_timeout: float
    ) -> None:
        self.face = face
        self.backend = backend
        self.connection = backend.connection
        self.spawn = self.connection.owner.spawn
        self.close_timeout = close_timeout
        self.pages: dict[int, PageCore] = {}
        self.frames = FrameRegistry(self.connection)
        #: How many opens are under way.
        self.opening = 0
        self.watchers: list[Watcher] = []
        #: Each sees an error that is about to close a page or a context.
        self.on_failure: list[Callable[[BaseException], Awaitable[None]]] = []
        #: What agent tools were given, which no output may show.
        self.secrets: set[str] = set()
        self._timeout = timeout
        # An event can arrive after the end of its page.
        self._ended: weakref.WeakValueDictionary[int, PageCore] = weakref.WeakValueDictionary()
        self._causes: dict[int, SketermError] = {}
        self.connection.on_failure.append(self._lost)
        self.connection.on_notification[TAB_CLOSED] = self._tab_closed
        self.connection.on_notification[TAB_CHANGED] = self._tab_changed

    def seconds(self, timeout: float | None) -> float:
        return check_duration("timeout", self._timeout if timeout is None else timeout)

    async def run(self, arguments: Arguments[R], *, timeout: float | None = None) -> R:
        """Call a tool that names no page, for its result."""
        return read(arguments, await self.call(arguments, timeout=timeout))

    async def call(
        self, arguments: Arguments, *, timeout: float | None = None, on_late: OnLate | None = None
    ) -> ToolResult:
        """As `run`, for the whole answer."""
        if fallback := self.backend.fallback_for(arguments):
            return await fallback(self, arguments, self.seconds(timeout), on_late)
        return await self.send(arguments, timeout, on_late)

    async def send(
        self, arguments: Arguments, timeout: float | None, on_late: OnLate | None = None
    ) -> ToolResult:
        """As `call`, with no fallback."""
        tool, wire = arguments.tool, arguments.to_wire()
        return await self.backend.call(tool, wire, self.seconds(timeout), on_late=on_late)

    async def report_failure(self, error: BaseException | None) -> None:
        if error and not isinstance(error, (anyio.get_cancelled_exc_class(), KeyboardInterrupt)):
            for watcher in list(self.on_failure):
                await watcher(error)

    async def views(self) -> dict[int, dict[str, Any]]:
        """What the server says of each page that it holds, by handle."""
        views = (await self.call(TabsArguments())).facts.get("views")
        return {handle_of(view): view for view in parse(views, list[dict[str, Any]])}

    def page(self, handle: int) -> PageCore:
        """The one page for a handle, which is made if this is the first we hear of it."""
        page = self.pages.get(handle)
        if page is None:
            page = self.pages[handle] = PageCore(self, handle)
            if self.connection.failure:
                page.end(self.connection.failure)
        return page

    def forget(self, page: PageCore) -> None:
        if self.pages.get(page.handle) is page:
            self._ended[page.handle] = self.pages.pop(page.handle)

    def page_in_event(self, handle: int) -> PageCore:
        """As `page`, but one that has ended stays so."""
        page = self.pages.get(handle) or self._ended.get(handle) or self.page(handle)
        if cause := self._causes.get(handle):
            page.end(cause)
        return page

    async def listed(self, context: int | None = None) -> list[sketerm_async.Page]:
        # Taken first: a page that closes while the answer travels must not come back to life.
        known = dict(self.pages)
        views = await self.views()
        for handle in known.keys() - views.keys():
            known[handle].end(PageClosedError("the server closed the page"))
        pages = []
        for handle, view in views.items():
            page = known.get(handle) or self.page(handle)
            page.adopt(view)
            if page.is_listed and not page.is_closed and context in (None, view.get("context")):
                pages.append(page.face)
        return pages

    def _tab_closed(self, params: Mapping[str, Any]) -> None:
        error = params["error"]
        cause = error_from_wire(error["code"], error["message"], None, error.get("details"))
        self._causes[params["view"]] = cause
        if len(self._causes) > _REMEMBERED_PAGES:
            del self._causes[next(iter(self._causes))]
        if page := self.pages.get(params["view"]):
            page.end(cause.copy())

    def _tab_changed(self, facts: Mapping[str, Any]) -> None:
        if page := self.pages.get(facts["view"]):
            page.adopt(facts)

    def _lost(self, cause: Exception) -> None:
        for page in list(self.pages.values()):
            page.end(cause)


class PageCore:
    """A page's facts as the server last told them, its calls, and its end."""

    def __init__(self, browser: BrowserCore, handle: int) -> None:
        self.browser = browser
        self.backend = browser.backend
        self.seconds = browser.seconds
        self.handle = handle
        self.url, self.title, self.is_loading = "about:blank", "", False
        self.route = "direct"
        self.profile: str | None = None
        self.max_fps: int | None = None
        self.has_policy = False
        self.exhausted: BlockReason | None = None
        self.receipt: Mapping[str, Any] | None = None
        # What it was opened with, by whom, and in which context. A popup has its opener's.
        self.options: PageOptions = {}
        self.own_headers: Mapping[str, str] = {}
        self.context_headers: Mapping[str, str] = {}
        self.opener: PageCore | None = None
        self.context: int | None = None
        #: False for one that we keep for our own use.
        self.is_listed = True
        #: Each is called once, with the cause, when the page ends in any way.
        self.on_close: list[Callable[[Exception], None]] = []
        # Kept as the server sent it, since most are never looked at.
        self._navigation: Navigation | Mapping[str, Any] | None = None
        self._moment = 0
        self._parts: dict[object, Any] = {}
        self._turn = new_turn()
        self._scopes: set[anyio.CancelScope] = set()
        self._failure: Exception | None = None
        self._closed: anyio.Event | None = None
        self._close_outcome: CloseResult | SketermError = CloseResult(already_gone=True)

    @functools.cached_property
    def face(self) -> sketerm_async.Page:
        return sketerm_async.Page(self)

    def part(self, kind: Callable[[PageCore], T]) -> T:
        """The page's one `kind`, which holds the state of one subject. It is made on first use."""
        if kind not in self._parts:
            self._parts[kind] = kind(self)
        return cast(T, self._parts[kind])

    @property
    def is_closed(self) -> bool:
        return self._failure is not None

    @property
    def was_closed_by_us(self) -> bool:
        return self._closed is not None

    @property
    def navigation(self) -> Navigation:
        if self._navigation is None:
            return self.own(Navigation(outcome=Outcome.NO_REQUEST, url=self.url))
        if not isinstance(self._navigation, Navigation):
            self._navigation = parse(self._navigation, Navigation)
        return self.own(self._navigation)

    @navigation.setter
    def navigation(self, navigation: Navigation) -> None:
        self._navigation = navigation

    def own(self, navigation: Navigation) -> Navigation:
        """Let a load of this page find its response."""
        return with_response(navigation, self._response_to)

    async def _response_to(self, navigation: Navigation) -> sketerm_async.Response | None:
        self.backend.require("engine", "a load's response")
        if navigation.seq is None or navigation.status is None:
            return None
        return await (await self.request(navigation.seq)).response()

    async def request(self, seq: int) -> sketerm_async.Request:
        found = await self.face.requests(since=seq - 1, limit=1)
        if not found or found[0].seq != seq:
            raise NotFoundError("the page has made too many requests since that one")
        return found[0]

    def adopt(self, facts: Mapping[str, Any]) -> None:
        """Take what any answer says about the page. This is on the hot path."""
        if (moment := facts.get("moment", 0)) < self._moment:
            # An answer is read when its caller next runs, and a notification at once.
            facts = {key: facts[key] for key in facts.keys() - _FOLLOWED}
        self._moment, before = max(moment, self._moment), self.url
        # Sketerm reports the address from before an action, and says nothing of the new load.
        self.url = facts.get("navigated_to") or facts.get("url", before)
        self.title = facts.get("title", self.title)
        self.is_loading = facts.get("loading", self.is_loading)
        self.route = facts.get("route", self.route)
        if "last_navigation" in facts:
            self._navigation, self.receipt = facts["last_navigation"], facts.get("receipt")
        elif self.url.partition("#")[0] != before.partition("#")[0]:
            self._navigation = None
        if "profile_kind" in facts:
            self.profile = facts.get("profile") or None
        if "policy_active" in facts or "policy_exhausted" in facts:
            self.has_policy = facts.get("policy_active", self.has_policy)
            # The keys are absent while budgets hold, so their absence clears nothing.
            is_spent = facts.get("policy_exhausted") or facts.get("exhausted")
            reason = facts.get("policy_exhausted_reason") or facts.get("exhausted_reason")
            if is_spent and reason and not self.exhausted:
                self.exhausted = parse(reason, BlockReason)

    def loaded(self, facts: Mapping[str, Any]) -> Navigation:
        """Take the answer of a call that loads."""
        report = facts.get("navigation") or {"outcome": Outcome.NO_REQUEST}
        # A load that failed is over, whatever its answer says.
        failed = report.get("outcome") in (Outcome.NETWORK_ERROR, Outcome.BLOCKED)
        settled = failed or facts.get("settled", True)
        self._navigation = {"url": self.url, "settled": settled} | given(**report)
        return self.navigation

    def popup(self, facts: TabFacts) -> PageCore:
        """The page that `facts` describe, which this one opened."""
        popup = self.browser.page(facts.view)
        popup.adopt(facts_of(facts))
        popup.opened_by(self)
        return popup

    def opened_by(self, opener: PageCore) -> None:
        self.opener, self.options, self.context = opener, opener.options, opener.context
        self.own_headers, self.context_headers = opener.own_headers, opener.context_headers

    def node_id(self, node: Node | int) -> int:
        """The wire's id for a node or ref that a caller gave."""
        if isinstance(node, Node):
            if node.page_id not in (None, self.handle):
                raise InvalidArgsError(f"node [{node.id}] is from another page")
            return node.id
        if isinstance(node, bool) or not isinstance(node, int) or not 0 < node < 2**32:
            raise InvalidArgsError(f"expected a snapshot's node or its id, not {node!r}")
        return node

    def check_open(self) -> None:
        if failure := self._failure:
            if failure is self.browser.connection.failure:
                self.browser.connection.check()
            raise failure.copy() if isinstance(failure, SketermError) else failure

    async def run(
        self, arguments: Arguments[R], *, timeout: float | None = None, ordered: bool = True
    ) -> R:
        """Call a tool on this page, for its result.

        With `ordered=False` it skips the page's queue where it can.
        """
        return read(arguments, await self.call(arguments, timeout=timeout, ordered=ordered))

    async def call(
        self,
        arguments: Arguments,
        *,
        timeout: float | None = None,
        ordered: bool = True,
        on_late: OnLate | None = None,
    ) -> ToolResult:
        """As `run`, for the whole answer: with its pictures, and the facts about the page."""
        if fallback := self.backend.fallback_for(arguments):
            self.check_open()
            return await fallback(self, arguments, self.seconds(timeout), on_late)
        send: Send = functools.partial(self.send, arguments, timeout, ordered, on_late)
        for watcher in self.browser.watchers:
            send = watcher(self, arguments, ordered, send)
        return await send()

    async def send(
        self,
        arguments: Arguments,
        timeout: float | None = None,
        ordered: bool = True,
        on_late: OnLate | None = None,
    ) -> ToolResult:
        """As `call`, with no fallback and unseen by any trace."""
        self.check_open()
        tool, wire, seconds = arguments.tool, arguments.to_wire(), self.seconds(timeout)
        wire["pane"] = self.handle
        with anyio.CancelScope() as scope:
            self._scopes.add(scope)
            try:
                result = await self.backend.call(
                    tool, wire, seconds, self._turn, ordered=ordered, on_late=on_late
                )
            except (PageClosedError, BrowserExitedError) as error:
                self.end(error.copy())
                raise
            else:
                self.adopt(result.structured or {})
                return result
            finally:
                self._scopes.discard(scope)
        self.check_open()
        raise AssertionError("only the page's end cancels its calls")

    def spawn(self, work: Work, *args: Any) -> None:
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

        self.browser.spawn(run)

    def end(self, cause: Exception) -> None:
        if self._failure is None:
            self._failure = cause
            for scope in self._scopes:
                scope.cancel()
            while self.on_close:
                self.on_close.pop()(cause)
            if self._closed is None:
                self.browser.forget(self)

    def begin_close(self) -> anyio.Event:
        if self._closed is None:
            self._closed = anyio.Event()
            was_open = self._failure is None
            self.end(PageClosedError("the page was closed"))
            if not (was_open and self.browser.spawn(self._close, self._closed)):
                self.browser.forget(self)
                self._closed.set()
        return self._closed

    async def aclose(self) -> CloseResult:
        closed = self.begin_close()
        try:
            await closed.wait()
        except anyio.get_cancelled_exc_class():
            await outlast_cancellation(closed, CLOSE_GRACE)
            raise
        if isinstance(self._close_outcome, SketermError):
            raise self._close_outcome.copy()
        return self._close_outcome

    async def discard(self) -> None:
        """Close the page while an error is on its way out, which nothing here may replace."""
        await outlast_cancellation(self.begin_close(), CLOSE_GRACE)

    async def _close(self, closed: anyio.Event) -> None:
        close, timeout = CloseArguments(pane=self.handle), self.browser.close_timeout
        try:
            result = await self.backend.call(
                close.tool, close.to_wire(), timeout, self._turn, ordered=False
            )
            facts = result.structured or {}
            current = facts.get("current") or None
            self._close_outcome = parse(facts | {"current": current}, CloseResult)
        except (NotFoundError, PageCrashedError, ServerExitedError, BrowserExitedError):
            # A page that the server has closed answers with the first cause of its end.
            pass
        except SketermError as error:
            self._close_outcome = error
        finally:
            self.browser.forget(self)
            closed.set()


def read(arguments: Arguments[R], answer: ToolResult) -> R:
    """Raises `ProtocolMismatchError` if `answer` is not what the tool gives."""
    return parse(answer.facts, arguments.result_type())


def handle_of(facts: Mapping[str, Any]) -> int:
    handle = facts.get("pane", facts.get("view"))
    if type(handle) is not int:
        raise ProtocolMismatchError("the server named no handle for a page")
    return handle
