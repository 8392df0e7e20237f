"""One connection to the scripted server: framing, and Sketerm's rules of order and cancellation.

Sketerm has one loop. A call that *holds* it stops everything else until it has answered: no line
is read, no call starts and no other answer is written. So such a call cannot be cancelled. On a
serial server every call holds the loop; on a concurrent one the waiting tools do not. The engine
runs every call at once, and leaves their order to the client.
"""

import contextlib
import dataclasses
import json
from collections.abc import Awaitable, Callable, Collection
from typing import Any

import anyio
from anyio.streams.buffered import BufferedByteReceiveStream

from ._script import Call
from ._transport import MemoryTransport, Signal

METHODS = ("initialize", "ping", "tools/list")

_MAX_STARTED = 64
_MAX_LINE_BYTES = 1 << 30
_UNQUEUED = {"web_tabs", "web_diagnostic", "web_route_exit", "web_fetch"}


@dataclasses.dataclass(eq=False)
class _Request:
    id: Any
    call: Call
    holds_loop: bool
    is_free: bool
    scope: anyio.CancelScope = dataclasses.field(default_factory=anyio.CancelScope)

    @property
    def queues(self) -> bool:
        is_ordered = self.call.tool.startswith("web_") and self.call.tool not in _UNQUEUED
        return is_ordered and not self.is_free

    @property
    def handle(self) -> Any:
        return self.call.arguments.get("pane", self.call.arguments.get("view"))

    @property
    def is_barrier(self) -> bool:
        return self.call.tool != "web_open" and (
            self.handle is None or "label" in self.call.arguments
        )

    def waits_for(self, earlier: "_Request") -> bool:
        if not (self.queues and earlier.queues):
            return False
        same_tab = self.handle is not None and self.handle == earlier.handle
        return same_tab or self.is_barrier or earlier.is_barrier


class Dispatcher:
    """Reads requests from `transport` and answers each with what `perform` returns."""

    def __init__(
        self,
        transport: MemoryTransport,
        *,
        waiting_tools: Collection[str],
        as_engine: bool,
        record: Callable[[Call], None],
        perform: Callable[[Call], Awaitable[dict[str, Any]]],
    ) -> None:
        self._transport = transport
        self._waiting_tools = waiting_tools
        self._as_engine = as_engine
        self._record = record
        self._perform = perform
        self._unanswered: list[_Request] = []
        self._holder: _Request | None = None
        self._freed = Signal()
        self._tasks = anyio.create_task_group()

    async def run(self) -> None:
        """Serve until the input ends. Calls that still wait then go unanswered."""
        lines = BufferedByteReceiveStream(self._transport)
        try:
            async with self._tasks:
                with contextlib.suppress(anyio.IncompleteRead, anyio.ClosedResourceError):
                    while True:
                        await self._loop_is_free()
                        line = await lines.receive_until(b"\n", _MAX_LINE_BYTES)
                        await self._loop_is_free()
                        if line.strip():
                            self._read(line)
                self._tasks.cancel_scope.cancel()
        finally:
            self._transport.abort()

    async def _loop_is_free(self) -> None:
        while self._holder is not None:
            await self._freed.wait()

    def _read(self, line: bytes) -> None:
        try:
            message = json.loads(line)
        except ValueError:
            return self._reject(None, -32700, "parse error")
        if not isinstance(message, dict):
            return self._reject(None, -32600, "invalid request")
        method, params = message.get("method"), message.get("params")
        params = params if isinstance(params, dict) else {}
        if not isinstance(method, str):
            return self._reject(message.get("id"), -32600, "invalid request")
        if "id" not in message:
            if method == "notifications/cancelled":
                self._cancel(params.get("requestId"))
            return None
        if method in METHODS:
            return self._accept(message["id"], Call(method, params))
        if method != "tools/call":
            return self._reject(message["id"], -32601, "method not found")
        if not isinstance(params.get("name"), str):
            return self._reject(message["id"], -32602, "missing tool name")
        arguments = params.get("arguments")
        call = Call(params["name"], arguments if isinstance(arguments, dict) else {})
        return self._accept(message["id"], call)

    def _accept(self, request_id: Any, call: Call) -> None:
        if call.tool not in METHODS:
            self._record(call)
        yields = call.tool in self._waiting_tools and call.arguments.get("for") != "response"
        self._unanswered.append(
            _Request(request_id, call, not (yields or self._as_engine), self._as_engine)
        )
        self._start_ready()

    def _cancel(self, request_id: Any) -> None:
        for request in self._unanswered:
            if json.dumps(request.id) == json.dumps(request_id):
                request.call.state = "cancelled"
                request.scope.cancel()
                self._unanswered.remove(request)
                self._start_ready()
                return

    def _start_ready(self) -> None:
        oldest = self._unanswered[: None if self._as_engine else _MAX_STARTED]
        for position, request in enumerate(oldest):
            if self._holder is not None:
                return
            if request.call.state != "queued" or any(map(request.waits_for, oldest[:position])):
                continue
            request.call.state = "running"
            if request.holds_loop:
                self._holder = request
            self._tasks.start_soon(self._answer, request)

    async def _answer(self, request: _Request) -> None:
        with request.scope:
            result = await self._perform(request.call)
            if not request.holds_loop:
                await self._loop_is_free()
        if request.call.state == "cancelled":
            return
        request.call.state = "answered"
        self._write({"id": request.id, "result": result})
        self._unanswered.remove(request)
        self._holder = None
        self._freed.notify()
        self._start_ready()

    def _reject(self, request_id: Any, code: int, message: str) -> None:
        self._write({"id": request_id, "error": {"code": code, "message": message}})

    def _write(self, message: dict[str, Any]) -> None:
        line = json.dumps({"jsonrpc": "2.0", **message}, separators=(",", ":")).encode() + b"\n"
        with contextlib.suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            self._transport.send_nowait(line)
