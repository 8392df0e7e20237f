"""JSON-RPC over a byte stream: ids, the order of writes, and what becomes of each reply.

Callers never write or read themselves. A cancelled caller therefore cannot leave half a line on
the wire, and every reply is either taken by its caller or handed to that caller's `on_late`.
"""

import itertools
import logging
import math
from collections.abc import Callable
from typing import Any

import anyio
import anyio.abc
import msgspec

from .._wire.codec import MAX_MESSAGE_BYTES, UNSAVED_STATUS, Splitter, decode, encode
from .._wire.errors import (
    InvalidArgsError,
    ProtocolMismatchError,
    ServerExitedError,
    SketermError,
)
from .owner import Owner, outlast_cancellation
from .process import EXIT_STATUS_WAIT, ChildProcess

_REMEMBERED_ABANDONED = 4096
_TRANSPORT_CLOSE_LIMIT = 10.0
_DRAIN_AFTER_EXIT = 0.25
_GONE = (anyio.EndOfStream, anyio.BrokenResourceError, anyio.ClosedResourceError, OSError)

log = logging.getLogger("sketerm_async")


class _Message(msgspec.Struct):
    id: Any = None
    method: str | None = None
    params: Any = None
    result: Any = None
    error: Any = None


_MESSAGE = msgspec.json.Decoder(_Message)


class Reply:
    """The place where one request's answer arrives."""

    __slots__ = ("arrived", "deadline", "id", "message")

    def __init__(self, call_id: int) -> None:
        self.id = call_id
        self.arrived = anyio.Event()
        self.deadline = math.inf
        self.message: _Message | None = None


class Connection:
    """Owns `transport` from construction on. It ends at its first failure, or at `aclose`."""

    def __init__(
        self,
        transport: anyio.abc.ByteStream | ChildProcess,
        task_group: anyio.abc.TaskGroup | None = None,
    ) -> None:
        self.failure: Exception | None = None
        self.on_failure: list[Callable[[Exception], None]] = []
        self.on_notification: dict[str, Callable[[Any], None]] = {}
        self.pending: dict[int, Reply] = {}
        self.process = transport if isinstance(transport, ChildProcess) else None
        self._transport = transport
        self._ids = itertools.count(1)
        self._late: dict[int, Callable[[Any], None]] = {}
        self._outbox: dict[int, bytes] = {}
        self._writing = False
        self._splitter = Splitter()
        self._until_overdue = anyio.CancelScope()
        self._unreported: Exception | None = None
        self.owner = Owner(
            on_failure=self._crash,
            shut_down=self._shut_down,
            abandon=self._abandon,
            task_group=task_group,
        )
        self.owner.spawn(self._read)
        self.owner.spawn(self._wake_overdue)
        if self.process:
            self.owner.spawn(self.process.drain_stderr)
            self.owner.spawn(self._watch, self.process)

    def check(self) -> None:
        """Raise the failure that ended the connection, if it has ended."""
        if failure := self.failure:
            self._unreported = None
            raise failure.copy() if isinstance(failure, SketermError) else failure

    def request(self, method: str, params: object) -> Reply:
        """Queue a request. Follow with `result` once it has arrived, or else with `abandon`."""
        self.check()
        call_id = next(self._ids)
        line = encode({"jsonrpc": "2.0", "id": call_id, "method": method, "params": params})
        if len(line) > MAX_MESSAGE_BYTES:
            raise InvalidArgsError(f"the call is over the limit of {MAX_MESSAGE_BYTES:,} bytes")
        reply = self.pending[call_id] = Reply(call_id)
        self._post(call_id, line + b"\n")
        return reply

    async def wait(self, reply: Reply, seconds: float) -> bool:
        """False if nothing comes in time. One timer serves all calls, which is quicker."""
        reply.deadline = anyio.current_time() + seconds
        if reply.deadline < self._until_overdue.deadline:
            self._until_overdue.deadline = reply.deadline
        await reply.arrived.wait()
        return reply.id not in self.pending

    def notify(self, method: str, params: object = None) -> None:
        if not self.failure:
            message = {"jsonrpc": "2.0", "method": method, **({"params": params} if params else {})}
            self._post(next(self._ids), encode(message) + b"\n")

    def result(self, reply: Reply) -> Any:
        message = reply.message
        if message is None:
            self.check()
        assert message is not None
        if message.error is not None:
            details = message.error if isinstance(message.error, dict) else {}
            raise ProtocolMismatchError(
                f"the server rejected the request: {details.get('message')}", details=details
            )
        return message.result

    def abandon(
        self, reply: Reply, on_late: Callable[[Any], None] | None = None, *, cancel: bool = True
    ) -> None:
        """Give up on a reply. If it has come, or still comes, `on_late` gets its result."""
        if reply.message is not None:
            if on_late:
                on_late(reply.message.result)
        elif self.pending.pop(reply.id, None) and self._outbox.pop(reply.id, None) is None:
            if cancel:
                self.notify("notifications/cancelled", {"requestId": reply.id})
            if on_late:
                self._late[reply.id] = on_late
            # A server drops most cancelled calls unanswered, so only the newest are worth keeping.
            if len(self._late) > _REMEMBERED_ABANDONED:
                del self._late[next(iter(self._late))]

    def fail(self, error: Exception) -> None:
        """End the connection, and every pending and later call with `error`."""
        if self.failure is None:
            self.failure = error
            self.owner.stop()
            self._outbox.clear()
            self._late.clear()
            while self.pending:
                self.pending.popitem()[1].arrived.set()
            for callback in self.on_failure:
                callback(error)

    async def aclose(self, *, report: bool = True) -> None:
        """Return once everything has ended, even if cancelled.

        With `report`, raise a failure of the background work that no call has raised yet.
        """
        self._end()
        await outlast_cancellation(self.owner.done)
        unreported, self._unreported = self._unreported, None
        if unreported and report:
            raise unreported

    def _end(self) -> None:
        self.fail(ServerExitedError("the browser was closed"))

    def _crash(self, error: Exception) -> None:
        self._unreported = self._unreported or error
        self.fail(error)

    async def _shut_down(self) -> None:
        self._end()
        with anyio.move_on_after(None if self.process else _TRANSPORT_CLOSE_LIMIT):
            await self._transport.aclose()
        if self.process and self.process.returncode == UNSAVED_STATUS:
            log.warning("%s", self.process.exit_error().message)

    def _abandon(self) -> None:
        self._end()
        if self.process:
            self.process.release()

    def _post(self, key: int, line: bytes) -> None:
        if self.process and not self._writing:
            try:
                sent = self.process.send_some(line)
            except anyio.BrokenResourceError:
                sent = 0
            if sent == len(line):
                return
            if sent:
                # Under another key, since the rest of a begun line can no longer be withdrawn.
                key, line = next(self._ids), line[sent:]
        self._outbox[key] = line
        if not self._writing:
            self._writing = True
            self.owner.spawn(self._write)

    async def _write(self) -> None:
        try:
            while self._outbox:
                await self._transport.send(self._outbox.pop(next(iter(self._outbox))))
        except _GONE:
            # The reader is about to say why, unless only this direction has closed.
            await anyio.sleep(EXIT_STATUS_WAIT)
            self.fail(ServerExitedError("the server closed its input"))
        else:
            self._writing = False

    async def _watch(self, process: ChildProcess) -> None:
        await process.watch()
        await anyio.sleep(_DRAIN_AFTER_EXIT)
        self.fail(process.exit_error())

    async def _wake_overdue(self) -> None:
        while True:
            with self._until_overdue:
                await anyio.sleep_forever()
            now, later = anyio.current_time(), math.inf
            for reply in self.pending.values():
                if reply.deadline <= now:
                    reply.arrived.set()
                else:
                    later = min(later, reply.deadline)
            self._until_overdue = anyio.CancelScope(deadline=later)

    async def _read(self) -> None:
        try:
            if isinstance(self._transport, ChildProcess):
                await self._transport.forward(self._feed)
            else:
                while True:
                    self._feed(await self._transport.receive())
        except (ServerExitedError, ProtocolMismatchError) as error:
            self.fail(error)
        except _GONE:
            self.fail(ServerExitedError("the server closed the connection"))

    def _feed(self, data: bytes) -> None:
        try:
            # A closing server must still be read, or it would block on its last writes.
            lines = [] if self.failure else self._splitter.feed(data)
        except ProtocolMismatchError as error:
            self.fail(error)
            return
        for line in lines:
            self._receive(line)

    def _receive(self, line: bytes) -> None:
        try:
            message = decode(line, _MESSAGE)
        except (msgspec.DecodeError, RecursionError):
            # A broken answer is not quoted: it could hold a password.
            if line.lstrip().startswith(b"{"):
                log.warning("the server wrote %d bytes of broken JSON", len(line))
            elif line.strip():
                log.warning("the server wrote stray text: %r", line[:200].decode(errors="replace"))
            return
        if message.method is not None:
            if handler := self.on_notification.get(message.method):
                handler(message.params)
        elif type(message.id) is not int:
            log.warning("the server wrote %d bytes of JSON that answer no call", len(line))
        elif reply := self.pending.pop(message.id, None):
            reply.message = message
            reply.arrived.set()
        elif on_late := self._late.pop(message.id, None):
            on_late(message.result)
