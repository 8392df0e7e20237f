"""The viewer's connections: who is let in, and what each may say."""

import contextlib
import secrets
import socket
from collections.abc import Awaitable, Callable

import anyio
import anyio.abc
import msgspec

from ..._wire.errors import InvalidArgsError, IOFailedError
from .feed import Feed
from .messages import Drawn, Message, Release, read_message
from .offers import Offers
from .watcher import Watcher
from .web import PEER_FAULTS, WebSocket, answer

MAX_WATCHERS = 16
_MAX_CONNECTIONS = 128
_ACCEPT_PAUSE = 0.5
_GOODBYE_SECONDS = 0.2


class ViewerServer:
    """Listens from its making until `close`. `act` gets what a person does."""

    def __init__(
        self,
        port: int,
        feed: Feed,
        offers: Offers,
        act: Callable[[Message, Watcher], Awaitable[None]],
    ) -> None:
        if type(port) is not int or not 0 <= port <= 65535:
            raise InvalidArgsError(f"port must be a whole number from 0 to 65535, not {port!r}")
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise IOFailedError(f"cannot listen on 127.0.0.1:{port}: {error.strerror}") from error
        self.port: int = self._socket.getsockname()[1]
        self.token = secrets.token_urlsafe(24)
        self._feed = feed
        self._offers = offers
        self._act = act
        self._connections = 0

    def close(self) -> None:
        self._socket.close()

    async def serve(self) -> None:
        listener = await anyio.abc.SocketListener.from_socket(self._socket)
        async with listener, anyio.create_task_group() as tasks:
            while True:
                try:
                    tasks.start_soon(self._admit, await listener.accept())
                except OSError:
                    # Out of descriptors, or the peer left first. Neither may end the browser.
                    await anyio.sleep(_ACCEPT_PAUSE)

    async def _admit(self, connection: anyio.abc.ByteStream) -> None:
        self._connections += 1
        try:
            with contextlib.suppress(*PEER_FAULTS):
                if self._connections > _MAX_CONNECTIONS:
                    return
                if web_socket := await answer(connection, self.token, self._offers):
                    if len(self._feed.watchers) >= MAX_WATCHERS:
                        await web_socket.refuse(f"{MAX_WATCHERS} browsers are watching already.")
                    await self._watch(web_socket)
        finally:
            self._connections -= 1
            await anyio.aclose_forcefully(connection)

    async def _watch(self, web_socket: WebSocket) -> None:
        async def until_gone(loop: Callable[[], Awaitable[None]]) -> None:
            with contextlib.suppress(*PEER_FAULTS):
                await loop()
            tasks.cancel_scope.cancel()

        watcher = Watcher(web_socket, self._feed.scene)
        self._feed.join(watcher)
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(until_gone, watcher.keep_current)
                tasks.start_soon(until_gone, lambda: self._hear(web_socket, watcher))
        except anyio.get_cancelled_exc_class():
            # Told nothing, their browser would try to connect again.
            with (
                anyio.move_on_after(_GOODBYE_SECONDS, shield=True),
                contextlib.suppress(*PEER_FAULTS),
            ):
                await web_socket.refuse("The viewer was closed.")
            raise
        finally:
            self._feed.leave(watcher)
        if watcher.has_acted:
            await self._act(Release(), watcher)

    async def _hear(self, web_socket: WebSocket, watcher: Watcher) -> None:
        while True:
            try:
                message = read_message(await web_socket.receive())
            except (msgspec.DecodeError, RecursionError):
                await web_socket.refuse("A message was not understood.")
            if isinstance(message, Drawn):
                watcher.drawn()
            elif self._feed.scene.interactive:
                watcher.has_acted = True
                await self._act(message, watcher)
            else:
                await web_socket.refuse("This viewer takes no input.")
