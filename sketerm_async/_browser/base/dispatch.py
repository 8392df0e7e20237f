"""When each call goes out, and how long its answer may take.

A server starts a call's clock when the call runs, and never says when that is. So calls wait
their turn here, where a cancelled one costs nothing, and the deadline counts from the write.

- Our engine overlaps everything. Only a page's ordered calls take turns.
- A concurrent Sketerm runs each page's calls in order and overlaps a few waiting tools. Any other
  tool holds the whole server, cannot be cancelled, and so keeps its turn until it is answered.
- A serial Sketerm is the same with no waiting tools.
"""

import contextlib
from collections.abc import Callable
from typing import Any

import anyio
import anyio.lowlevel
import msgspec

from ..._rpc.connection import Connection, Reply
from ..._rpc.session import ANSWER_MARGIN, unanswered
from ..._rpc.tracing import Trace
from ..._wire.capabilities import Capabilities, Extension
from ..._wire.credentials import facts_without_credentials
from ..._wire.durations import milliseconds
from ..._wire.errors import SketermError
from ..._wire.results import ToolResult, read_result

OnLate = Callable[[ToolResult], None]

# What Sketerm may spend on a tool beyond its `timeout_ms`, and our engine on starting Chromium.
_SKETERM_EXTRA = {
    "web_open": 52.0,
    "web_navigate": 13.0,
    "web_act": 22.0,
    "web_key": 22.0,
    "web_upload": 22.0,
    "web_eval": 3.0,
}
_ENGINE_EXTRA = {"web_open": 20.0, "web_context_open": 20.0}
# The engine does not count the wait for a reader's worker.
_ENGINE_EXTRA |= dict.fromkeys(("web_content", "web_read", "web_visit"), 15.0)
_SKETERM_LONGEST_CALL = 120.0
_SKETERM_WATCHDOG = 150.0
# Sketerm starts only the oldest 64 unanswered calls. Some are left for calls that skip the queue.
_SKETERM_WINDOW = 56
_NEVER_A_BARRIER = ("web_open", "web_tabs", "web_route_exit", "web_diagnostic", "capabilities")


def new_turn() -> anyio.Semaphore:
    """A fair lock that any task may release."""
    return anyio.Semaphore(1, fast_acquire=True)


class Dispatcher:
    def __init__(self, connection: Connection, capabilities: Capabilities) -> None:
        self.waiting = self.total = self.abandoned = 0
        self.overlaps = Extension.OVERLAP in capabilities.extensions
        self._connection = connection
        self._yielding = capabilities.overlapping_tools
        self._server = new_turn()
        self._window = anyio.Semaphore(_SKETERM_WINDOW, fast_acquire=True)
        self._deadlines: dict[int, float] = {}
        self._held_for = 0.0
        self._held_since: float | None = None

    async def call(
        self,
        tool: str,
        arguments: dict[str, Any],
        timeout: float,
        turn: anyio.Semaphore | None = None,
        on_late: OnLate | None = None,
    ) -> ToolResult:
        """Call `tool` once `turn` is free. `on_late` gets an answer that nobody waits for."""
        arguments["timeout_ms"] = milliseconds(timeout)
        self.total += 1
        with Trace(tool, arguments.get("pane")):
            if not self.overlaps:
                return await self._call_sketerm(tool, arguments, timeout, turn, on_late)
            await self._acquire(turn)
            try:
                reply = self._connection.request("tools/call", _params(tool, arguments))
                limit = timeout + ANSWER_MARGIN + _ENGINE_EXTRA.get(tool, 0)
                try:
                    with anyio.move_on_after(limit):
                        await reply.arrived.wait()
                    if not reply.arrived.is_set():
                        raise unanswered(tool, limit)
                except BaseException:
                    self._abandon(tool, reply, on_late)
                    raise
            finally:
                if turn:
                    turn.release()
            return read_result(tool, self._connection.result(reply))

    async def _acquire(self, turn: anyio.Semaphore | None) -> None:
        if turn is None:
            await anyio.lowlevel.checkpoint_if_cancelled()
            return
        self.waiting += 1
        try:
            await turn.acquire()
        finally:
            self.waiting -= 1

    def _abandon(self, tool: str, reply: Reply, on_late: OnLate | None) -> None:
        def late(result: object) -> None:
            with contextlib.suppress(SketermError):
                if on_late:
                    on_late(read_result(tool, result))

        self.abandoned += 1
        self._connection.abandon(reply, late if on_late else None)

    async def _call_sketerm(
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
            reply = self._connection.request("tools/call", _params(tool, arguments))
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
                if not (busy and self._connection.owner.spawn(linger)):
                    self._abandon(tool, reply, on_late)
                    rest.close()
                raise
        result = read_result(tool, self._connection.result(reply))
        # Our engine leaves them out itself.
        facts = facts_without_credentials(result.structured)
        return msgspec.structs.replace(result, structured=facts)

    def _deadline(self, tool: str, arguments: dict[str, Any], timeout: float) -> float:
        start = anyio.current_time()
        if "pane" not in arguments and tool not in _NEVER_A_BARRIER:
            start = max([start, *self._deadlines.values()])
        budget = min(timeout, _SKETERM_LONGEST_CALL) * (2 if "wait" in arguments else 1)
        return start + budget + _SKETERM_EXTRA.get(tool, 0) + ANSWER_MARGIN

    async def _answered(self, reply: Reply, deadline: float, *, extend: bool) -> bool:
        """With `extend`, time in which another call held the server does not count."""
        before, extension = self._time_held(), 0.0
        while True:
            with anyio.CancelScope(deadline=deadline + extension):
                await reply.arrived.wait()
            if reply.arrived.is_set():
                return True
            earned = min(self._time_held() - before, _SKETERM_WATCHDOG) if extend else 0
            if earned <= extension:
                return False
            extension = min(max(earned, extension + 1), _SKETERM_WATCHDOG)

    def _time_held(self) -> float:
        since = self._held_since
        return self._held_for + (0 if since is None else anyio.current_time() - since)

    def _let_go(self) -> None:
        self._held_for, self._held_since = self._time_held(), None


def _params(tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
    return {"name": tool, "arguments": arguments}
