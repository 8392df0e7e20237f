"""The DevTools protocol over a pipe or a WebSocket: commands, events and flat sessions.

Commands are written at once and in call order. Event handlers are plain functions that run in
arrival order, before any task that a later reply wakes.
"""

import asyncio
import functools
import logging
import sys
from collections.abc import AsyncGenerator, Callable
from typing import Any, NamedTuple, TypeVar

import msgspec

from ..._wire.codec import decode, encode
from ..._wire.errors import (
    BrowserExitedError,
    FailedError,
    InvalidArgsError,
    SketermError,
    UnavailableError,
)
from .. import cdp
from ..tasks import Shared

E = TypeVar("E", bound=cdp.Event)
R = TypeVar("R")
Json = dict[str, Any]

# How Chromium answers a command whose target went away. Any other error is a rejection.
_TARGET_GONE = ("Target crashed", "Target closed", "target navigated or closed")
_STREAM_CHUNK = 1 << 20

log = logging.getLogger(__name__)


class DevToolsError(FailedError):
    """Chromium refused a command, or its target went away first."""


class _Call(cdp.Data):
    id: int
    method: str
    params: object
    session_id: str | None = None


class _Message(msgspec.Struct, rename="camel"):
    id: int = 0
    session_id: str = ""
    method: str = ""
    # Left unparsed, because most events have no handler and most results no use.
    params: msgspec.Raw = msgspec.Raw(b"{}")
    result: msgspec.Raw = msgspec.Raw(b"{}")
    error: Json | None = None


_MESSAGE = msgspec.json.Decoder(_Message)
_decoder_for = functools.cache(msgspec.json.Decoder)


def _parse(data: msgspec.Raw, kind: Any) -> Any:
    if kind is None:
        return None
    try:
        return _decoder_for(kind).decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return decode(bytes(data), _decoder_for(kind))


class Session:
    """The commands and events of one target, or of the browser itself."""

    def __init__(self, connection: "DevTools", session_id: str) -> None:
        self.connection = connection
        self.id = session_id
        self.ended: SketermError | None = None
        self.on_rejection: Callable[[SketermError], object] | None = None
        self._required: set[asyncio.Future[Any]] = set()
        self._handlers: dict[type, tuple[Callable[[Any], object], ...]] = {}
        self._pending: dict[int, tuple[type, asyncio.Future[Any]]] = {}

    def send(self, command: cdp.Command[R]) -> asyncio.Future[R]:
        """Write a command now. The future has its result, or a `DevToolsError`."""
        reply: asyncio.Future[R] = self.connection.loop.create_future()
        if self.ended:
            _fail(reply, self.ended)
        else:
            self._pending[self.connection.write(self.id, command)] = type(command), reply
        return reply

    def post(self, command: cdp.Command[Any]) -> None:
        """Write a command whose result, or failure, does not matter."""
        if not self.ended:
            self.connection.write(self.id, command)

    def require(self, command: cdp.Command[Any]) -> None:
        """Write a command that a policy or a route rests on. `on_rejection` hears of its failure.

        With no `on_rejection` the target has neither, and this is `post`.
        """
        if (on_rejection := self.on_rejection) is None:
            self.post(command)
            return

        def answered(reply: asyncio.Future[Any]) -> None:
            self._required.discard(reply)
            error = None if reply.cancelled() or self.ended else reply.exception()
            if isinstance(error, DevToolsError) and not error.message.endswith(_TARGET_GONE):
                on_rejection(rejection(error))

        reply = self.send(command)
        self._required.add(reply)
        reply.add_done_callback(answered)

    async def attach(self, target_id: str) -> "Session":
        """A new session with a target, through this one with the browser."""
        attached = await self.send(cdp.Target.AttachToTarget(target_id, flatten=True))
        return self.connection.session(attached.session_id)

    async def required_answered(self) -> None:
        """Wait for every answer to `require`. A paused frame or popup may give none."""
        if self._required:
            await asyncio.wait(self._required)

    async def browser_answered(self) -> None:
        """Wait until the browser process has accepted or rejected all that was sent so far."""
        await asyncio.wait([self.send(cdp.Target.GetTargetInfo())])

    def on(self, event: type[E], handler: Callable[[E], object]) -> None:
        self._handlers[event] = (*self._handlers.get(event, ()), handler)

    def off(self, event: type[E], handler: Callable[[E], object]) -> None:
        self._handlers[event] = tuple(h for h in self._handlers.get(event, ()) if h != handler)

    def end(self, error: SketermError) -> None:
        """Fail pending and later commands. Chromium never answers those of a closed target."""
        self.ended = self.ended or error
        self.connection.sessions.pop(self.id, None)
        self._handlers.clear()
        while self._pending:
            _fail(self._pending.popitem()[1][1], error)

    def receive(self, message: _Message) -> None:
        if message.id in self._pending:
            command, reply = self._pending.pop(message.id)
            fault = message.error and message.error.get("message", "it failed")
            if not (fault or reply.done()):
                try:
                    reply.set_result(_parse(message.result, cdp.result_of(command)))
                except msgspec.ValidationError as error:
                    fault = f"its answer cannot be read: {error}"
            if fault:
                _fail(reply, DevToolsError(f"{cdp.method_of(command)}: {fault}"))
        elif (kind := cdp.EVENTS.get(message.method)) and self._handlers.get(kind):
            try:
                event = _parse(message.params, kind)
            except msgspec.ValidationError as error:
                log.error("%s cannot be read: %s", message.method, error)
            else:
                self.emit(event)

    def emit(self, event: cdp.Event, kind: type | None = None) -> None:
        """Hand an event to its handlers, or to those of `kind`."""
        kind = kind or type(event)
        for handler in self._handlers.get(kind, ()):
            try:
                handler(event)
            except Exception:
                log.exception("a handler of %s failed", kind.__qualname__)


def rejection(error: DevToolsError) -> UnavailableError:
    """What a caller is told when Chromium rejects a command that safety rests on."""
    return UnavailableError(
        f"Chromium rejected a command without which the page is not safe ({error.message}). "
        "`sketerm-async doctor` says whether it is too old",
        retryable=False,
    )


async def accepted(reply: asyncio.Future[Any]) -> None:
    """Wait for the answer to such a command, which others may be waiting for too."""
    try:
        await Shared(reply)
    except DevToolsError as error:
        raise rejection(error) from None


async def valid(reply: asyncio.Future[Any], complaint: str) -> None:
    """Wait for a command that holds a caller's value. Chromium's refusal is the caller's fault."""
    try:
        await reply
    except DevToolsError as error:
        raise InvalidArgsError(f"{complaint}: {error.message.partition(': ')[2]}") from None


async def read_stream(
    session: Session, handle: str, most: int = sys.maxsize
) -> AsyncGenerator[bytes]:
    """Up to `most` bytes of one of DevTools' streams, which is closed afterwards."""
    try:
        while most > 0:
            chunk = await session.send(cdp.IO.Read(handle, min(most, _STREAM_CHUNK)))
            yield (data := bytes(chunk))
            most = 0 if chunk.eof else most - len(data)
    finally:
        session.post(cdp.IO.Close(handle=handle))


def _fail(reply: asyncio.Future[Any], error: SketermError) -> None:
    if not reply.done():
        reply.set_exception(error.copy())
        # Marks it as seen: a cancelled caller never comes back for it.
        reply.exception()


class Target(NamedTuple):
    """A page, an out-of-process `iframe`, or a `worker` of some kind."""

    id: str
    type: str
    session: Session
    info: cdp.TargetInfo

    @property
    def has_document(self) -> bool:
        return self.type in ("page", "iframe")


class DevTools:
    """The connection to one Chromium. `root` is the browser's own session."""

    def __init__(self, send: Callable[[bytes], None]) -> None:
        self.loop = asyncio.get_running_loop()
        self.sessions: dict[str, Session] = {}
        self.root = self.session("")
        self._last_id = 0
        self._send = send

    def session(self, session_id: str) -> Session:
        session = self.sessions[session_id] = Session(self, session_id)
        return session

    def write(self, session_id: str, command: cdp.Command[Any]) -> int:
        # Chromium takes 32-bit ids, which a busy engine uses up in weeks.
        self._last_id = self._last_id % 0x7FFFFFFF + 1
        kind: type = type(command)
        self._send(encode(_Call(self._last_id, cdp.method_of(kind), command, session_id or None)))
        return self._last_id

    def close(self, error: BrowserExitedError) -> None:
        for session in list(self.sessions.values()):
            session.end(error)

    def receive(self, data: bytes) -> None:
        message = decode(data, _MESSAGE)
        if session := self.sessions.get(message.session_id):
            session.receive(message)
