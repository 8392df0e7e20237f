"""`Viewer`: one stream of a page, shared by the browsers that watch it."""

from __future__ import annotations

import contextlib
import secrets
import socket
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

import anyio
import anyio.abc
import msgspec
from PIL import Image

from ..._rpc.owner import outlast_cancellation
from ..._wire.errors import (
    InvalidArgsError,
    IOFailedError,
    PageCrashedError,
    SketermError,
    UnavailableError,
)
from ..._wire.navigation import without_credentials
from ..._wire.stream_events import MAX_VIEWPORT, MIN_VIEWPORT, Cursor, Damage, FrameEnd, SurfaceSize
from ..stream_frames import check_frame_size
from . import messages
from .watcher import Scene, Watcher, union
from .web import PEER_FAULTS, WebSocket, answer

if TYPE_CHECKING:
    from ..navigating import Navigating
    from ..stream import PageStream

MAX_WATCHERS = 16
_MAX_CONNECTIONS = 128
_REFRESH_SECONDS = 0.5
_CLOSE_SECONDS = 1.0


class Viewer:
    """A web page on loopback that shows a running page. Get one from `Page.viewer`."""

    def __init__(self, page: Navigating, stream: PageStream, port: int, interactive: bool) -> None:
        self._page = page
        self._stream = stream
        self._port = port
        self._token = secrets.token_urlsafe(24)
        self._scene = Scene(interactive)
        self._picture = Image.new("RGB", (0, 0))
        self._watchers: set[Watcher] = set()
        self._changed = anyio.Event()
        self._handbacks = self._awaiting = self._connections = 0
        self._navigation = anyio.CancelScope()
        self._running = anyio.CancelScope()
        self._ended = anyio.Event()

    def __repr__(self) -> str:
        return f"<Viewer of page {self._page.handle} on port {self._port}>"

    @property
    def url(self) -> str:
        """Where to open it. The part after `#` is the token, which stays out of request logs."""
        return f"http://127.0.0.1:{self._port}/#{self._token}"

    @property
    def port(self) -> int:
        """The port to forward, as in `ssh -L`."""
        return self._port

    @property
    def watchers(self) -> int:
        """How many browsers are connected."""
        return len(self._watchers)

    async def wait_for_handback(self) -> None:
        """Show a "Hand back" button, and return when a person presses it.

        Raises what ended the page, if it ends first.
        """
        if not self._scene.interactive:
            raise InvalidArgsError("a viewer that is not interactive has no buttons to press")
        before = self._handbacks
        self._awaiting += 1
        try:
            self._show(awaited=True)
            while self._handbacks == before:
                if self._ended.is_set():
                    self._stream._raise_failure()
                    self._page._check_open()
                    raise UnavailableError("the viewer has ended", retryable=False)
                await self._changed.wait()
        finally:
            self._awaiting -= 1
            self._show(awaited=self._awaiting > 0)

    async def wait_closed(self) -> None:
        """Return once the viewer has ended. Raises the cause, unless it or its page was closed."""
        await self._ended.wait()
        self._stream._raise_failure()

    def _notify(self) -> None:
        self._changed.set()
        self._changed = anyio.Event()

    def _show(self, **changes: object) -> None:
        for name, value in changes.items():
            setattr(self._scene, name, value)
        for watcher in self._watchers:
            watcher.wake()

    async def _run(self, listening: socket.socket) -> None:
        def stop(cause: Exception) -> None:
            self._running.cancel()

        self._page._on_close.append(stop)
        try:
            with self._running:
                listener = await anyio.abc.SocketListener.from_socket(listening)
                async with listener, anyio.create_task_group() as self._tasks:
                    self._tasks.start_soon(self._accept, listener)
                    self._tasks.start_soon(self._follow_address)
                    with contextlib.suppress(SketermError):
                        await self._follow_pixels()
                    self._running.cancel()
        finally:
            if stop in self._page._on_close:
                self._page._on_close.remove(stop)
            listening.close()
            self._ended.set()
            self._notify()

    async def _follow_pixels(self) -> None:
        box = None
        async for event in self._stream.events():
            if isinstance(event, SurfaceSize):
                check_frame_size(event)
                self._picture = Image.new("RGB", (event.width, event.height))
                self._show(viewport=(event.viewport_width, event.viewport_height))
            elif isinstance(event, Damage):
                x, y, size = event.x, event.y, (event.width, event.height)
                self._picture.paste(Image.frombytes("RGB", size, event.bgra, "raw", "BGRX"), (x, y))
                box = union(box, (x, y, x + event.width, y + event.height))
            elif isinstance(event, Cursor):
                # A keyword only: anything else could make the person's browser fetch an image.
                name = event.name if event.name.replace("-", "").isalpha() else "default"
                self._show(cursor=name if event.visible else "none")
            elif isinstance(event, FrameEnd) and box:
                for watcher in self._watchers:
                    watcher.repaint(self._picture, box)
                box = None
                await self._until_wanted()
                await self._stream.ack(event)

    async def _until_wanted(self) -> None:
        """Unacknowledged, the stream rests: a page that nobody watches costs nothing."""
        while not self._watchers:
            await self._changed.wait()

    async def _follow_address(self) -> None:
        while not self._stream.is_closed:
            try:
                await self._page.refresh()
            except PageCrashedError as error:
                # A stream that is not being read would not say so.
                self._stream._close(error)
                break
            except SketermError:
                pass
            self._show_address()
            await anyio.sleep(_REFRESH_SECONDS)
        self._running.cancel()

    def _show_address(self) -> None:
        self._show(url=without_credentials(self._page.url), title=self._page.title)

    async def _accept(self, listener: anyio.abc.SocketListener) -> None:
        while True:
            try:
                connection = await listener.accept()
            except OSError:
                # Out of descriptors, or the peer left first. Neither may end the browser.
                await anyio.sleep(_REFRESH_SECONDS)
            else:
                self._tasks.start_soon(self._serve, connection)

    async def _serve(self, connection: anyio.abc.ByteStream) -> None:
        self._connections += 1
        try:
            with contextlib.suppress(*PEER_FAULTS):
                if self._connections > _MAX_CONNECTIONS:
                    return
                if web_socket := await answer(connection, self._token):
                    if len(self._watchers) >= MAX_WATCHERS:
                        await web_socket.refuse(f"{MAX_WATCHERS} browsers are watching already.")
                    await self._watch(web_socket)
        finally:
            self._connections -= 1
            await anyio.aclose_forcefully(connection)

    async def _watch(self, web_socket: WebSocket) -> None:
        async def keep_current() -> None:
            with contextlib.suppress(*PEER_FAULTS):
                await watcher.keep_current()
            tasks.cancel_scope.cancel()

        watcher = Watcher(web_socket, self._scene)
        if self._picture.width:
            watcher.repaint(self._picture, (0, 0, *self._picture.size))
        self._watchers.add(watcher)
        self._show_address()
        self._notify()
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(keep_current)
                with contextlib.suppress(*PEER_FAULTS):
                    while True:
                        await self._hear(web_socket, watcher)
                tasks.cancel_scope.cancel()
        finally:
            self._watchers.discard(watcher)
        if watcher.has_acted:
            with contextlib.suppress(SketermError):
                await self._release()

    async def _hear(self, web_socket: WebSocket, watcher: Watcher) -> None:
        try:
            message = messages.read_message(await web_socket.receive())
        except (msgspec.DecodeError, RecursionError):
            await web_socket.refuse("a message was not understood")
        if isinstance(message, messages.Drawn):
            watcher.drawn()
        elif not self._scene.interactive:
            await web_socket.refuse("this viewer takes no input")
        else:
            watcher.has_acted = True
            try:
                await self._act(message)
            except SketermError as error:
                self._show(problem=error.message)

    async def _act(self, message: messages.Message) -> None:
        match message:
            case messages.Pointer() | messages.Wheel() | messages.Key() | messages.Text():
                await self._stream.send(message.event())
            case messages.Release():
                await self._release()
            case messages.Fit(width, height):
                sides = zip((width, height), MIN_VIEWPORT, MAX_VIEWPORT, strict=True)
                await self._stream.resize(*(min(max(n, low), high) for n, low, high in sides))
            case messages.Press("handback"):
                self._handbacks += 1
                self._notify()
            case messages.Press() | messages.Goto():
                self._navigation.cancel()
                self._navigation = anyio.CancelScope()
                self._tasks.start_soon(self._navigate, message, self._navigation)

    async def _release(self) -> None:
        await self._stream.blur()
        await self._stream.focus()

    async def _navigate(
        self, message: messages.Press | messages.Goto, scope: anyio.CancelScope
    ) -> None:
        page = self._page
        with scope:
            try:
                if isinstance(message, messages.Press):
                    steps = {"back": page.back, "forward": page.forward, "reload": page.reload}
                    navigation = await steps[message.button]()
                elif message.url.lower().startswith(("http://", "https://")):
                    navigation = await page.goto(message.url)
                else:
                    # Whoever may drive the page is not thereby given the server's files.
                    raise InvalidArgsError("Only http and https addresses can be opened here.")
                self._show(problem=navigation.error or "")
            except SketermError as error:
                self._show(problem=error.message)
            self._show_address()


@contextlib.asynccontextmanager
async def open_viewer(
    page: Navigating, stream: PageStream, *, port: int, interactive: bool
) -> AsyncIterator[Viewer]:
    """The viewer runs in the browser's task group, so the block's own error is never wrapped."""
    if type(port) is not int or not 0 <= port <= 65535:
        raise InvalidArgsError(f"port must be a whole number from 0 to 65535, not {port!r}")
    try:
        listening = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise IOFailedError(f"cannot listen on 127.0.0.1:{port}: {error.strerror}") from error
    viewer = Viewer(page, stream, listening.getsockname()[1], interactive)
    if not page.browser._connection.owner.spawn(viewer._run, listening):
        listening.close()
        page.browser._connection.check()
    try:
        yield viewer
    finally:
        viewer._running.cancel()
        await outlast_cancellation(viewer._ended, _CLOSE_SECONDS)
