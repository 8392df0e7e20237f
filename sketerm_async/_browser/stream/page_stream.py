"""`PageStream`: a page's pixels, cursor and sound as they come, and input to it."""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterator
from typing import Generic, TypeVar

import anyio
import anyio.lowlevel

from ..._wire.errors import (
    ConflictError,
    InvalidArgsError,
    PageClosedError,
    ServerExitedError,
    SketermError,
    StreamProtocolError,
    UnavailableError,
)
from ..._wire.input.events import (
    Button,
    InputEvent,
    KeyEvent,
    PointerEvent,
    TextEvent,
    WheelEvent,
    check_text,
    chord_events,
    click_events,
)
from ..._wire.input.keys import parse_chords
from ..._wire.public import public
from ..._wire.stream.commands import Command, Focus, Resize, commands_for
from ..._wire.stream.events import (
    AudioPacket,
    Cursor,
    Damage,
    FrameEnd,
    StreamEvent,
    SurfaceSize,
    check_viewport,
    require,
)
from ..._wire.stream.framing import Endpoint, encode
from ..base.core import PageCore
from .frames import Canvas, StreamFrame
from .socket import StreamSocket

T = TypeVar("T")


class _UntilNone(Generic[T]):
    """Not a generator: one that is left by `break` or a cancellation would need closing."""

    def __init__(self, take: Callable[[], Awaitable[T | None]]) -> None:
        self._take = take

    def __aiter__(self) -> AsyncIterator[T]:
        return self

    async def __anext__(self) -> T:
        if (item := await self._take()) is None:
            raise StopAsyncIteration
        return item


@public
class PageStream:
    """Live video of a page, with mouse and keyboard input. Get one from `Page.stream`.

    Read complete images with `frames`, or the protocol's messages with `events`, but not both.
    Reading ends without an error when the stream, its page or its browser is closed. It raises if
    the page crashes, the server dies or the data is invalid.

    Input uses the stream's own socket, so other calls do not delay it. Its methods return once it
    is sent, before the page has reacted. Cancelling a read loses nothing, and cancelled input is
    sent whole or not at all.
    """

    def __init__(self, page: PageCore, endpoint: Endpoint) -> None:
        self._page = page
        self._endpoint = endpoint
        self._socket = StreamSocket(endpoint)
        self._reading = anyio.Lock(fast_acquire=True)
        self._cursor: Cursor | None = None
        self._canvas: Canvas | None = None
        self._read_as: str | None = None
        self._heard = False
        self._shown = 0
        self._ending = Ending(page, self._socket)
        self._ending.on_close.append(self._drop_canvas)

    def __repr__(self) -> str:
        return f"<PageStream of page {self._page.handle}{' (closed)' * self.is_closed}>"

    @property
    def max_fps(self) -> int | None:
        """The maximum frame rate that the server confirmed, if it gave one."""
        return self._endpoint.max_fps

    @property
    def has_audio(self) -> bool:
        """Whether sound was requested and the server provides it."""
        return self._endpoint.audio

    @property
    def surface(self) -> SurfaceSize | None:
        """The latest image size that was read from the stream."""
        return self._socket.decoder.surface

    @property
    def cursor(self) -> Cursor | None:
        """The latest mouse cursor that was read from the stream."""
        return self._cursor

    @property
    def is_closed(self) -> bool:
        """True once the stream is known to have ended."""
        return self._socket.closed

    def events(self) -> AsyncIterator[StreamEvent]:
        """Iterate over the protocol's messages. At most two frames are sent until you `ack` one."""
        self._read("events")
        return _UntilNone(self._next_event)

    def frames(
        self, *, on_audio: Callable[[AudioPacket], object] | None = None
    ) -> AsyncIterator[StreamFrame]:
        """Iterate over complete images of the page: one at first, then one for each change.

        A frame is acknowledged when you ask for the next, so a slow reader builds no backlog: it
        gets at most one old frame, and then the newest. `on_audio` is called with each audio
        packet.
        """
        self._read("frames")
        return _UntilNone(lambda: self._next_frame(on_audio))

    async def ack(self, frame: FrameEnd | int) -> None:
        """Acknowledge a frame and all before it, so that more are sent. Use it with `events`.

        Raises `InvalidArgsError` for a frame that is not awaiting acknowledgement.
        """
        serial = frame.serial if isinstance(frame, FrameEnd) else frame

        def message() -> Iterator[bytes]:
            yield self._socket.decoder.acknowledge(serial)

        # That the stream has ended is for the next read to report.
        await self._socket.send(message())

    async def send(self, *events: InputEvent) -> None:
        """Send raw input events together. If one is invalid, none is sent."""
        await self._write(*(command for event in events for command in commands_for(event)))

    async def move(self, x: int, y: int) -> None:
        """Move the mouse to a point of the viewport, in CSS pixels."""
        await self.send(PointerEvent(x=x, y=y))

    async def click(
        self,
        x: int,
        y: int,
        *,
        button: Button = "left",
        click_count: int = 1,
        modifiers: Collection[str] = (),
    ) -> None:
        """Move the mouse to a point and click there `click_count` times, from 1 to 3."""
        if click_count not in (1, 2, 3):
            raise InvalidArgsError(f"click_count must be 1, 2 or 3, not {click_count!r}")
        await self.send(*click_events(x, y, button=button, count=click_count, modifiers=modifiers))

    async def wheel(self, x: int, y: int, *, dx: int = 0, dy: int = 0) -> None:
        """Turn the mouse wheel over a point. A positive `dy` scrolls down."""
        await self.send(WheelEvent(x=x, y=y, dx=dx, dy=dy))

    async def press(self, keys: str) -> None:
        """Press keys or combinations in turn, such as `"Enter"` or `"Control+a Backspace"`."""
        await self.send(*(event for chord in parse_chords(keys) for event in chord_events(chord)))

    async def type(self, text: str) -> None:
        """Type text by pressing a key for each character."""
        check_text(text)
        await self.send(*(KeyEvent(key=character) for character in text.replace("\r\n", "\n")))

    async def insert_text(self, text: str) -> None:
        """Insert text at the caret, like a paste: the page sees input events but no keys."""
        await self.send(TextEvent(text=text))

    async def resize(self, width: int, height: int) -> None:
        """Resize the viewport, from 320x240 to 3840x2160. The next `SurfaceSize` confirms it."""
        check_viewport(width, height)
        await self._write(Resize(width, height))

    async def focus(self) -> None:
        """Give the page the focus, which it already has when the stream opens."""
        await self._write(Focus(True))

    async def blur(self) -> None:
        """Release the buttons and keys that the stream holds. A Sketerm also removes the focus."""
        await self._write(Focus(False))

    async def aclose(self) -> None:
        """End the stream, which releases its held buttons and keys. The page stays open."""
        self._ending.close()
        await anyio.lowlevel.checkpoint()

    def _drop_canvas(self) -> None:
        self._canvas = None

    def _read(self, way: str) -> None:
        if self._read_as not in (None, way):
            raise ConflictError("a stream is read by events() or by frames(), not by both")
        self._read_as = way

    async def _write(self, *commands: Command) -> None:
        if not await self._socket.send([b"".join(map(encode, commands))]):
            self._ending.raise_failure()
            self._page.check_open()
            raise UnavailableError("the page stream has ended", retryable=False)

    async def _next_event(self) -> StreamEvent | None:
        async with self._reading:
            return await self._receive()

    async def _next_frame(
        self, on_audio: Callable[[AudioPacket], object] | None
    ) -> StreamFrame | None:
        async with self._reading:
            if self._shown in self._socket.decoder.window.outstanding:
                await self.ack(self._shown)
            while (event := await self._receive()) is not None:
                if isinstance(event, SurfaceSize):
                    try:
                        self._canvas = Canvas(event)
                    except StreamProtocolError as error:
                        self._ending.close(error)
                elif isinstance(event, Damage) and self._canvas:
                    self._canvas.apply(event)
                elif isinstance(event, FrameEnd) and self._canvas:
                    self._shown = event.serial
                    return self._canvas.finish(event.serial)
                elif isinstance(event, AudioPacket) and on_audio:
                    on_audio(event)
            return None

    async def _receive(self) -> StreamEvent | None:
        try:
            event = await self._socket.receive()
            if event is None and not self._socket.closed:
                await self._explain_end()
        except SketermError as error:
            self._ending.page_ended(error)
            event = None
        if event is None:
            self._ending.close()
            self._ending.raise_failure()
        elif isinstance(event, Cursor):
            self._cursor = event
        self._heard = True
        return event

    async def _explain_end(self) -> None:
        """The socket never says why it closed, and a page that goes can cut a frame short."""
        await self._page.face.refresh_facts()
        self._socket.decoder.end()
        require(self._heard, "truncated", "the server closed it before sending anything")


def _was_closed(cause: Exception) -> bool:
    """A server that died has an exit status, and one that we closed has none."""
    return isinstance(cause, PageClosedError) or (
        isinstance(cause, ServerExitedError) and not cause.details
    )


class Ending:
    """How a stream ends: with its socket, with its page, or by a call. `failure` says why."""

    def __init__(self, page: PageCore, socket: StreamSocket) -> None:
        self.failure: Exception | None = None
        self.on_close: list[Callable[[], None]] = []
        self._page, self._socket = page, socket
        page.on_close.append(self.page_ended)

    def close(self, failure: Exception | None = None) -> None:
        if not self._socket.closed:
            self.failure = failure
            self._socket.close()
            if self.page_ended in self._page.on_close:
                self._page.on_close.remove(self.page_ended)
            for callback in self.on_close:
                callback()

    def raise_failure(self) -> None:
        if failure := self.failure:
            raise failure.copy() if isinstance(failure, SketermError) else failure

    def page_ended(self, cause: Exception) -> None:
        self.close(None if _was_closed(cause) else cause)


def ending_of(stream: PageStream) -> Ending:
    return stream._ending  # noqa: SLF001
