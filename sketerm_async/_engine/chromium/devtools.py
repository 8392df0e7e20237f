"""The DevTools protocol over a pipe or a WebSocket: commands, events and flat sessions.

Commands are written at once and in call order. Event handlers are plain functions that run in
arrival order, before any task that a later reply wakes.
"""

import asyncio
import base64
import logging
from collections.abc import AsyncGenerator, Callable
from typing import Any, NamedTuple

import msgspec

from ..._wire.codec import decode, encode
from ..._wire.errors import BrowserExitedError, FailedError, SketermError, UnavailableError

Json = dict[str, Any]
Handler = Callable[[Json], object]

# How Chromium answers a command whose target went away. Any other error is a rejection.
_TARGET_GONE = ("Target crashed", "Target closed", "target navigated or closed")
_STREAM_CHUNK = 1 << 20

log = logging.getLogger(__name__)


class DevToolsError(FailedError):
    """Chromium refused a command, or its target went away first."""


class _Message(msgspec.Struct, rename="camel"):
    id: int = 0
    session_id: str = ""
    method: str = ""
    # Left unparsed, because most events have no handler.
    params: msgspec.Raw = msgspec.Raw(b"{}")
    result: Json = {}
    error: Json | None = None


_MESSAGE = msgspec.json.Decoder(_Message)


class Session:
    """The commands and events of one target, or of the browser itself."""

    def __init__(self, connection: "DevTools", session_id: str) -> None:
        self.connection = connection
        self.id = session_id
        self.ended: SketermError | None = None
        self.on_rejection: Callable[[SketermError], object] | None = None
        self._required: set[asyncio.Future[Json]] = set()
        self._handlers: dict[str, tuple[Handler, ...]] = {}
        self._pending: dict[int, tuple[str, asyncio.Future[Json]]] = {}

    def send(self, method: str, params: Json | None = None) -> asyncio.Future[Json]:
        """Write a command now. The future has its result, or a `DevToolsError`."""
        reply: asyncio.Future[Json] = self.connection.loop.create_future()
        if self.ended:
            _fail(reply, self.ended)
        else:
            self._pending[self.connection.write(self.id, method, params)] = method, reply
        return reply

    def post(self, method: str, params: Json | None = None) -> None:
        """Write a command whose result, or failure, does not matter."""
        if not self.ended:
            self.connection.write(self.id, method, params)

    def require(self, method: str, params: Json | None = None) -> None:
        """Write a command that a policy or a route rests on. `on_rejection` hears of its failure.

        With no `on_rejection` the target has neither, and this is `post`.
        """
        if (on_rejection := self.on_rejection) is None:
            self.post(method, params)
            return

        def answered(reply: asyncio.Future[Json]) -> None:
            self._required.discard(reply)
            error = None if reply.cancelled() or self.ended else reply.exception()
            if isinstance(error, DevToolsError) and not error.message.endswith(_TARGET_GONE):
                on_rejection(rejection(error))

        reply = self.send(method, params)
        self._required.add(reply)
        reply.add_done_callback(answered)

    async def required_answered(self) -> None:
        """Wait for every answer to `require`. A paused frame or popup may give none."""
        if self._required:
            await asyncio.wait(self._required)

    async def browser_answered(self) -> None:
        """Wait until the browser process has accepted or rejected all that was sent so far."""
        await asyncio.wait([self.send("Target.getTargetInfo")])

    def on(self, event: str, handler: Handler) -> None:
        self._handlers[event] = (*self._handlers.get(event, ()), handler)

    def off(self, event: str, handler: Handler) -> None:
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
            method, reply = self._pending.pop(message.id)
            if message.error:
                _fail(reply, DevToolsError(f"{method}: {message.error.get('message')}"))
            elif not reply.done():
                reply.set_result(message.result)
        elif self._handlers.get(message.method):
            self.emit(message.method, decode(bytes(message.params)))

    def emit(self, event: str, params: Json) -> None:
        """Hand an event to its handlers."""
        for handler in self._handlers.get(event, ()):
            try:
                handler(params)
            except Exception:
                log.exception("a handler of %s failed", event)


def rejection(error: DevToolsError) -> UnavailableError:
    """What a caller is told when Chromium rejects a command that safety rests on."""
    return UnavailableError(
        f"Chromium rejected a command without which the page is not safe ({error.message}). "
        "`sketerm-async doctor` says whether it is too old",
        retryable=False,
    )


async def accepted(reply: asyncio.Future[Json]) -> None:
    """Wait for the answer to such a command, which others may be waiting for too."""
    try:
        await asyncio.shield(reply)
    except DevToolsError as error:
        raise rejection(error) from None


def bytes_in(reply: Json, key: str) -> bytes:
    """The bytes under `key`, which DevTools gives as text or as base64."""
    text: str = reply[key]
    return base64.b64decode(text) if reply.get("base64Encoded") else text.encode()


async def read_stream(session: Session, handle: str) -> AsyncGenerator[bytes]:
    """The bytes of one of DevTools' streams, which is closed afterwards."""
    try:
        while True:
            part = await session.send("IO.read", {"handle": handle, "size": _STREAM_CHUNK})
            yield bytes_in(part, "data")
            if part["eof"]:
                return
    finally:
        session.post("IO.close", {"handle": handle})


def _fail(reply: asyncio.Future[Json], error: SketermError) -> None:
    if not reply.done():
        reply.set_exception(error.copy())
        # Marks it as seen: a cancelled caller never comes back for it.
        reply.exception()


class Target(NamedTuple):
    """A page, an out-of-process `iframe`, or a `worker` of some kind."""

    id: str
    type: str
    session: Session
    info: Json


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

    def write(self, session_id: str, method: str, params: Json | None) -> int:
        # Chromium takes 32-bit ids, which a busy engine uses up in weeks.
        self._last_id = self._last_id % 0x7FFFFFFF + 1
        message = {"id": self._last_id, "method": method, "params": params or {}}
        if session_id:
            message["sessionId"] = session_id
        self._send(encode(message))
        return self._last_id

    def close(self, error: BrowserExitedError) -> None:
        for session in list(self.sessions.values()):
            session.end(error)

    def receive(self, data: bytes) -> None:
        message = decode(data, _MESSAGE)
        if session := self.sessions.get(message.session_id):
            session.receive(message)
