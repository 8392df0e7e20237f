"""When each call goes out to a Sketerm, how long its answer may take, and what it is never sent.

- A concurrent Sketerm runs each page's calls in order and overlaps a few waiting tools. Any other
  tool holds the whole server, cannot be cancelled, and so keeps its turn until it is answered.
- A serial Sketerm is the same with no waiting tools.
"""

import contextlib
from typing import Any

import anyio
from msgspec.structs import replace

from ..._rpc.connection import Connection, Reply
from ..._rpc.session import ANSWER_MARGIN, unanswered
from ..._wire.arguments.base import Arguments
from ..._wire.capabilities import Capabilities, Capability
from ..._wire.credentials import facts_without_credentials
from ..._wire.errors import NotFoundError, PageClosedError, UnavailableError
from ..._wire.results import ToolResult, read_result
from ..base.backend import Backend, Fallback, OnLate, new_turn
from ..base.core import handle_of
from . import actions, loads, logs, pooling, reading, scripts, tree  # noqa: F401
from .fallbacks import FALLBACKS

# The engine's tools that have no fallback, each with what a caller knows it as.
_ENGINE_ONLY = {
    "web_boxes": "the places of elements",
    "web_clipboard": "reading the clipboard",
    "web_context_open": "a context",
    "web_controls": "a live session's list of controls",
    "web_dialog": "answering or listing dialogs",
    "web_dialogs": "handling dialogs",
    "web_element_frames": "an element's frame",
    "web_emulate": "changing an open page's surroundings",
    "web_events": "following events, or a trace",
    "web_expose": "exposing a function",
    "web_file_chooser": "catching a file picker",
    "web_har_record": "recording a HAR file",
    "web_har_replay": "replaying a HAR file",
    "web_http": "a request with a page's cookies",
    "web_inject": "an init script, or controlling the clock",
    "web_intercept": "intercepting requests",
    "web_media": "changing the media of an open page",
    "web_motion": "a page's motion",
    "web_person": "a person's input",
    "web_request": "a request in full",
    "web_requests": "requests in full",
    "web_script": "a script in a frame, on an element or with a handle",
    "web_scrollbars": "a page's scrollbars",
    "web_storage": "access to cookies",
    "web_tap": "a touch",
    "web_workers": "a page's workers",
}
# The engine sends these on its plain wire too, where they must not stand in for a fallback.
_ENGINE_FACTS = ("last_navigation", "receipt")
# What it may spend on a tool beyond its `timeout_ms`.
_EXTRA = {
    "web_open": 52.0,
    "web_navigate": 13.0,
    "web_act": 22.0,
    "web_key": 22.0,
    "web_upload": 22.0,
    "web_eval": 3.0,
}
_LONGEST_CALL = 120.0
_LISTING_SECONDS = 30.0
_WATCHDOG = 150.0
# Sketerm starts only the oldest 64 unanswered calls. Some are left for calls that skip the queue.
_WINDOW = 56
_NEVER_A_BARRIER = ("web_open", "web_tabs", "web_route_exit", "web_diagnostic", "capabilities")


class SketermBackend(Backend):
    """With `plain_wire` the server may be the engine, of which nothing more is asked."""

    def __init__(self, connection: Connection, report: Capabilities, *, plain_wire: bool) -> None:
        super().__init__(connection, report)
        self._plain_wire = plain_wire
        self._yielding = self.update(report).overlapping_tools
        self._server = new_turn()
        self._window = anyio.Semaphore(_WINDOW, fast_acquire=True)
        self._deadlines: dict[int, float] = {}
        self._held_for = 0.0
        self._held_since: float | None = None

    def supports(self, capability: Capability) -> bool:
        return capability != "engine" and self.report.supports(capability)

    def unavailable(self, capability: Capability, what: str) -> UnavailableError:
        needed = "the engine" if capability == "engine" else f"the capability '{capability}'"
        why = "is not asked for under plain_wire" if self._plain_wire else "this server lacks"
        return UnavailableError(f"{what} needs {needed}, which {why}", retryable=False)

    def update(self, report: Capabilities) -> Capabilities:
        return super().update(
            replace(report, extensions=frozenset()) if self._plain_wire else report
        )

    def fallback_for(self, arguments: Arguments) -> Fallback | None:
        if what := _ENGINE_ONLY.get(arguments.tool):
            raise self.unavailable("engine", what)
        return FALLBACKS.get(type(arguments))

    async def _exchange(
        self,
        tool: str,
        arguments: dict[str, Any],
        timeout: float,
        turn: anyio.Semaphore | None,
        ordered: bool,
        on_late: OnLate | None,
    ) -> ToolResult:
        try:
            result = await self._in_turn(tool, arguments, timeout, turn, on_late)
        except NotFoundError as error:
            # It has one code for a missing element and a missing page.
            if turn is None or tool == "web_close" or await self._holds(arguments["pane"]):
                raise
            raise PageClosedError(f"the server closed the page: {error.message}") from None
        facts = facts_without_credentials(result.structured)
        for each in (facts, *facts.get("views", ())) if facts else ():
            for name in _ENGINE_FACTS:
                each.pop(name, None)
        return replace(result, structured=facts)

    async def _holds(self, handle: int) -> bool:
        views = (await self.call("web_tabs", {}, _LISTING_SECONDS)).facts.get("views") or ()
        return handle in map(handle_of, views)

    async def _in_turn(
        self,
        tool: str,
        arguments: dict[str, Any],
        timeout: float,
        turn: anyio.Semaphore | None,
        on_late: OnLate | None,
    ) -> ToolResult:
        holds = tool not in self._yielding or arguments.get("for") == "response"
        with contextlib.ExitStack() as held:
            for each in filter(None, (turn, self._server if holds else self._window)):
                await self._acquire(each)
                held.callback(each.release)
            reply = self._request(tool, arguments)
            started = anyio.current_time()
            deadline = self._deadline(tool, arguments, timeout)
            self._deadlines[reply.id] = deadline
            held.callback(self._deadlines.pop, reply.id)
            if holds:
                self._held_since = started
                held.callback(self._let_go)
            try:
                if not await self._answered(reply, deadline, extend=not holds):
                    raise unanswered(tool, anyio.current_time() - started)
            except BaseException:
                rest = held.pop_all()

                async def linger() -> None:
                    with rest:
                        await self._answered(reply, deadline, extend=False)
                        self._abandon(tool, reply, on_late)

                busy = holds and not reply.arrived.is_set() and anyio.current_time() < deadline
                if not (busy and self.connection.owner.spawn(linger)):
                    self._abandon(tool, reply, on_late)
                    rest.close()
                raise
        return read_result(tool, self.connection.result(reply))

    def _deadline(self, tool: str, arguments: dict[str, Any], timeout: float) -> float:
        start = anyio.current_time()
        if "pane" not in arguments and tool not in _NEVER_A_BARRIER:
            start = max([start, *self._deadlines.values()])
        budget = min(timeout, _LONGEST_CALL) * (2 if "wait" in arguments else 1)
        return start + budget + _EXTRA.get(tool, 0) + ANSWER_MARGIN

    async def _answered(self, reply: Reply, deadline: float, *, extend: bool) -> bool:
        """With `extend`, time in which another call held the server does not count."""
        before, extension = self._time_held(), 0.0
        while True:
            with anyio.CancelScope(deadline=deadline + extension):
                await reply.arrived.wait()
            if reply.arrived.is_set():
                return True
            earned = min(self._time_held() - before, _WATCHDOG) if extend else 0
            if earned <= extension:
                return False
            extension = min(max(earned, extension + 1), _WATCHDOG)

    def _time_held(self) -> float:
        since = self._held_since
        return self._held_for + (0 if since is None else anyio.current_time() - since)

    def _let_go(self) -> None:
        self._held_for, self._held_since = self._time_held(), None
