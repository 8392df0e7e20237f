"""Answering a page's WebSockets in Python.

Chromium cannot pause a socket, so a script stands in for `WebSocket`. It reports through an exposed
function, and asks that for its next commands. The real socket, if any, is still the page's, so the
policy and the route hold for it.
"""

# The classes here are the parts of one mechanism.
# ruff: noqa: SLF001
import base64
import contextlib
import os
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, Literal, Self

import anyio
import anyio.lowlevel
import msgspec

from ..._wire.arguments.hooks import CallAnswerArguments, ExposeArguments
from ..._wire.codec import encode
from ..._wire.errors import ClosedError, InvalidArgsError
from ..._wire.package_files import text_beside
from ..._wire.public import public
from ..base.core import PageCore
from ..base.url_patterns import UrlMatch, url_matcher
from .hook import Hook, HookOwner, Item, call_theirs

SocketMessage = str | bytes
"""A WebSocket message: text or binary."""
MessageFilter = Callable[[SocketMessage], SocketMessage | None]
"""A function that returns the WebSocket message to forward, or None to drop it."""
End = Literal["page", "server"]

# In each direction. Past it the sender waits.
_MAX_WAITING = 1000
_NORMAL, _GOING_AWAY, _BROKEN, _HANDLER_FAILED = 1000, 1001, 1006, 1011


class _Link:
    """The commands that the script has yet to fetch."""

    def __init__(self) -> None:
        self.commands: list[tuple[object, ...]] = []
        self.is_over = False
        self._changed = anyio.Event()

    def notify(self) -> None:
        self._changed.set()
        self._changed = anyio.Event()

    async def until(self, holds: Callable[[], object]) -> None:
        await anyio.lowlevel.checkpoint()
        while not (holds() or self.is_over):
            await self._changed.wait()

    def command(self, *command: object) -> None:
        if not self.is_over:
            self.commands.append(command)
            self.notify()


@public
class SocketEnd:
    """One end of an intercepted WebSocket. `async for` yields its messages until it closes."""

    def __init__(self, link: _Link, end: End) -> None:
        self._link, self._end, self._is_used = link, end, False
        self._inbox: deque[SocketMessage] = deque()
        self.close_code: int | None = None
        """The WebSocket close code, or None while this end is open."""
        self.close_reason: str = ""

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> SocketMessage:
        self._open()
        await self._link.until(lambda: self._inbox or self.close_code)
        if not self._inbox:
            raise StopAsyncIteration
        self._link.notify()
        return self._inbox.popleft()

    async def send(self, message: SocketMessage) -> None:
        """Send a text or binary message to this end. It is dropped if this end has closed."""
        if not isinstance(message, str | bytes):
            raise InvalidArgsError(f"a message is text or bytes, not {type(message).__name__}")
        # Text that cannot be sent is refused here, where the caller hears of it.
        encode(packed := message if isinstance(message, str) else [message])
        self._is_used = True
        await self._link.until(lambda: len(self._link.commands) < _MAX_WAITING)
        self._link.command(self._end, "message", packed)

    async def close(self, code: int = _NORMAL, reason: str = "") -> None:
        """Close this end of the WebSocket, with a close code from 1000 to 4999."""
        if not (type(code) is int and _NORMAL <= code < 5000 and isinstance(reason, str)):
            raise InvalidArgsError("a close code is from 1000 to 4999, and its reason is text")
        encode(reason)
        await anyio.lowlevel.checkpoint()
        self._close(code, reason)

    def _open(self) -> None:
        if not self._is_used:
            self._is_used = True
            self._link.command(self._end, "open")

    def _close(self, code: int, reason: str) -> None:
        if self.close_code is None and (self._is_used or self._end == "page"):
            self._link.command(self._end, "close", code, reason)
        self._closed(code, reason)

    def _closed(self, code: int, reason: str) -> None:
        if self.close_code is None:
            self.close_code, self.close_reason = code, reason
            self._link.notify()


@public
class InterceptedSocket(SocketEnd):
    """The page's end of a WebSocket. It opens when you first send to it or read from it."""

    def __init__(self, page: PageCore, url: str, protocols: tuple[str, ...]) -> None:
        super().__init__(_Link(), "page")
        self.page = page.face
        self.url: str = url
        self.protocols: tuple[str, ...] = protocols
        """The subprotocols that the page asked for. With no real server, the first is chosen."""
        self.server: SocketEnd = SocketEnd(self._link, "server")
        """The real server's end, which connects when you first use it."""

    def __repr__(self) -> str:
        return f"<InterceptedSocket {self.url.partition('?')[0]!r}>"

    async def proceed(
        self, *, to_server: MessageFilter | None = None, to_page: MessageFilter | None = None
    ) -> None:
        """Connect to the real server, and forward messages both ways until either end closes.

        `to_server` and `to_page` each get a message, and return the one to forward, or None to drop
        it.
        """
        server, link, self._is_used = self.server, self._link, True
        server._open()
        ways = ((self, server, to_server), (server, self, to_page))
        while not link.is_over:
            await link.until(lambda: any(end._inbox or end.close_code for end, *_ in ways))
            for source, target, change in ways:
                while source._inbox:
                    message = await anext(source)
                    if (passed := change(message) if change else message) is not None:
                        await target.send(passed)
                if source.close_code:
                    target._close(source.close_code, source.close_reason)
                    return


class _Sockets:
    """One block's sockets. Any script of the page can call the function, with anything."""

    def __init__(self, hook: Hook, matches: Callable[[str], object], handler: Any) -> None:
        self.hook, self.errors = hook, list[BaseException]()
        self._matches, self._handler = matches, handler
        self._open: dict[tuple[PageCore, str], InterceptedSocket] = {}

    async def answer(self, item: Item) -> None:
        page, value = self.hook.page_of(item), None
        with contextlib.suppress(ValueError):
            what, name = msgspec.convert(item["args"][:2], tuple[str, str])
            socket = self._open.get((page, name))
            if what == "open" and socket is None:
                value = self._opened(page, name, item["args"][2:])
            elif what == "tell" and socket:
                await _take_news(socket, item["args"][2:])
            elif what == "pull" and socket and (value := await _next_commands(socket)) is None:
                self._open.pop((page, name), None)
        reply = CallAnswerArguments(
            token=self.hook.token, id=item["id"], json=encode(value).decode()
        )
        await self.hook.browser.call(reply)

    def _opened(self, page: PageCore, name: str, args: object) -> Any:
        url, protocols = msgspec.convert(args, tuple[str, tuple[str, ...]])
        try:
            # A glob may be relative to `base_url`, whose scheme is that of a page.
            if not (self._matches(url) or self._matches(url.replace("ws", "http", 1))):
                return False
        except Exception as error:
            self.errors.append(error)
            return False
        socket = self._open[page, name] = InterceptedSocket(page, url, protocols)

        def page_ended(cause: Exception) -> None:
            self._open.pop((page, name), None)
            _end(socket, _GOING_AWAY)

        async def run() -> None:
            page.on_close.append(page_ended)
            try:
                await self._serve(socket)
            finally:
                if page_ended in page.on_close:
                    page.on_close.remove(page_ended)

        self.hook.handle(run)
        return True

    async def _serve(self, socket: InterceptedSocket) -> None:
        _, error, _ = await call_theirs(self._handler, socket)
        if error and not isinstance(error, ClosedError):
            self.errors.append(error)
        if not (error or socket._is_used or socket.close_code):
            await socket.proceed()
        _end(socket, _HANDLER_FAILED if error else _NORMAL)


def _end(socket: InterceptedSocket, code: int) -> None:
    for end in (socket, socket.server):
        end._close(code, "")
    socket._link.is_over = True
    socket._link.notify()


async def _take_news(socket: InterceptedSocket, args: object) -> None:
    (batch,) = msgspec.convert(args, tuple[list[list[Any]]])
    for news in batch:
        name, what = msgspec.convert(news[:2], tuple[End, str])
        end = socket if name == "page" else socket.server
        if what == "close":
            code, reason = msgspec.convert(news[2:], tuple[int, str])
            end._closed(code or _BROKEN, reason)
        else:
            (data,) = msgspec.convert(news[2:], tuple[str | tuple[str]])
            end._inbox.append(data if isinstance(data, str) else base64.b64decode(data[0]))
    socket._link.notify()
    await socket._link.until(lambda: len(socket._inbox) + len(socket.server._inbox) < _MAX_WAITING)


async def _next_commands(socket: InterceptedSocket) -> Any:
    """None once there will be no more."""
    link = socket._link
    await link.until(lambda: link.commands)
    commands, link.commands = link.commands, []
    link.notify()
    return commands or None


class SocketMethods(HookOwner):
    """WebSockets."""

    @contextlib.asynccontextmanager
    async def intercept_websockets(
        self, url: UrlMatch, handler: Callable[[InterceptedSocket], Awaitable[object]]
    ) -> AsyncIterator[None]:
        """Mock or modify WebSockets opened in the block, like `route_web_socket`. Engine only.

        `url` is a glob, a compiled pattern or a predicate. `handler` is an async function that gets
        each matching `InterceptedSocket`. The socket closes when the handler returns, or connects
        to the real server if the handler has not used it. The first error of a handler is raised
        when the block ends. Leaving the block cancels the handlers and closes their sockets.

        It covers frames and popups, but not workers, nor a subclass of `WebSocket`.
        """
        if not callable(handler):
            raise InvalidArgsError("the handler must be an async function of the socket")
        hook: Hook = Hook(self._scope, lambda item: hook.handle(lambda: sockets.answer(item)))
        sockets: _Sockets = _Sockets(hook, url_matcher(url, self._scope.base_url), handler)
        name = f"__sockets_{os.urandom(8).hex()}"
        script = text_beside(__file__, "websockets.js")
        async with hook.opened(ExposeArguments(name=name, then=f"({script})('{name}')")):
            yield
        if sockets.errors:
            raise sockets.errors[0]
