"""The server behind a browser, which is chosen once, as the browser connects.

Everything above speaks the engine's arguments. `EngineBackend` sends them as they are, and the
backend in `sketerm/` has a fallback for each that a Sketerm would not understand.

A server starts a call's clock when the call runs, and never says when that is. So calls wait
their turn here, where a cancelled one costs nothing, and the deadline counts from the write.
"""

import abc
import contextlib
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

import anyio
import anyio.lowlevel

from ..._rpc.connection import Connection, Reply
from ..._rpc.session import ANSWER_MARGIN, unanswered
from ..._rpc.tracing import Trace
from ..._wire.arguments.base import Arguments
from ..._wire.capabilities import TURN_ENDED, Capabilities, Capability
from ..._wire.durations import milliseconds
from ..._wire.errors import SketermError, UnavailableError
from ..._wire.results import ToolResult, read_result
from .callers import name_caller

OnLate = Callable[[ToolResult], None]
# It gets the `PageCore` or the `BrowserCore`, the arguments, the timeout and `on_late`.
Fallback = Callable[[Any, Any, float, OnLate | None], Awaitable[ToolResult]]

# What the engine may spend beyond `timeout_ms`: on starting Chromium, or on the wait for a
# reader's worker. A ping is answered at once or not at all.
_EXTRA_SECONDS = {"web_open": 20.0, "web_context_open": 20.0, "web_ping": -ANSWER_MARGIN}
_EXTRA_SECONDS |= dict.fromkeys(("web_content", "web_read", "web_visit"), 15.0)

#: Set in a caller's handler, which the call that holds the page's turn may be waiting for.
IN_HANDLER: ContextVar[bool] = ContextVar("in_handler", default=False)


def new_turn() -> anyio.Semaphore:
    """A fair lock that any task may release."""
    return anyio.Semaphore(1, fast_acquire=True)


class Backend(abc.ABC):
    """`waiting`, `total` and `abandoned` count calls."""

    def __init__(self, connection: Connection, report: Capabilities) -> None:
        self.connection = connection
        self.report = report
        #: Hears of each call as it goes on the wire.
        self.on_call: Callable[[str, dict[str, Any]], None] | None = None
        self.waiting = self.total = self.abandoned = 0

    @abc.abstractmethod
    def supports(self, capability: Capability) -> bool: ...

    def require(self, capability: Capability, what: str) -> None:
        if not self.supports(capability):
            raise self.unavailable(capability, what)

    def unavailable(self, capability: Capability, what: str) -> UnavailableError:
        message = f"{what} needs the capability '{capability}', which this server lacks"
        return UnavailableError(message, retryable=False)

    def update(self, report: Capabilities) -> Capabilities:
        """Take a newer report, and return what callers may see of it."""
        self.report = report
        return report

    def fallback_for(self, arguments: Arguments) -> Fallback | None:
        """What to run in place of sending `arguments`. Raises if the server cannot do it at all."""
        return None

    async def call(
        self,
        tool: str,
        arguments: dict[str, Any],
        timeout: float,
        turn: anyio.Semaphore | None = None,
        *,
        ordered: bool = True,
        on_late: OnLate | None = None,
    ) -> ToolResult:
        """Call `tool` once its page's `turn` is free, which it skips if it can and is not
        `ordered`. `on_late` gets an answer that nobody waits for any more.
        """
        arguments["timeout_ms"] = milliseconds(timeout)
        self.total += 1
        if self.on_call:
            self.on_call(tool, arguments)
        with Trace(tool, arguments.get("pane")):
            try:
                return await self._exchange(tool, arguments, timeout, turn, ordered, on_late)
            except SketermError as error:
                name_caller(error, tool)
                raise

    @abc.abstractmethod
    async def _exchange(
        self,
        tool: str,
        arguments: dict[str, Any],
        timeout: float,
        turn: anyio.Semaphore | None,
        ordered: bool,
        on_late: OnLate | None,
    ) -> ToolResult: ...

    def _request(self, tool: str, arguments: dict[str, Any]) -> Reply:
        return self.connection.request("tools/call", {"name": tool, "arguments": arguments})

    async def _acquire(self, turn: anyio.Semaphore) -> None:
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
        self.connection.abandon(reply, late if on_late else None)


class EngineBackend(Backend):
    """Our engine overlaps everything. Only a page's ordered calls take turns."""

    def __init__(self, connection: Connection, report: Capabilities) -> None:
        super().__init__(connection, report)
        self._turns: dict[int, anyio.Semaphore] = {}
        connection.on_notification[TURN_ENDED] = lambda told: self._end_turn(told["requestId"])

    def _end_turn(self, call_id: int) -> None:
        if turn := self._turns.pop(call_id, None):
            turn.release()

    def supports(self, capability: Capability) -> bool:
        return capability == "engine" or self.report.supports(capability)

    async def _exchange(
        self,
        tool: str,
        arguments: dict[str, Any],
        timeout: float,
        turn: anyio.Semaphore | None,
        ordered: bool,
        on_late: OnLate | None,
    ) -> ToolResult:
        turn = turn if ordered else None
        if turn and IN_HANDLER.get():
            turn, arguments["out_of_turn"] = None, True
        await (self._acquire(turn) if turn else anyio.lowlevel.checkpoint_if_cancelled())
        try:
            reply = self._request(tool, arguments)
        except BaseException:
            if turn:
                turn.release()
            raise
        if turn:
            self._turns[reply.id] = turn
        limit = timeout + ANSWER_MARGIN + _EXTRA_SECONDS.get(tool, 0)
        try:
            if not await self.connection.wait(reply, limit):
                raise unanswered(tool, limit)
        except BaseException:
            self._abandon(tool, reply, on_late)
            raise
        finally:
            self._end_turn(reply.id)
        return read_result(tool, self.connection.result(reply))
