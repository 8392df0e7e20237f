"""Playing a scripted stream on a real socket."""

import contextlib
import secrets
from collections.abc import Callable
from typing import TYPE_CHECKING

import anyio
import anyio.abc
import anyio.lowlevel

from .._browser.base.faces import core_of
from .._platform import channels
from .._wire.errors import StreamProtocolError
from .._wire.input.events import InputEvent
from .._wire.stream.commands import TOKEN_LENGTH, Ack, Auth, Command, Focus, Resize
from .._wire.stream.events import Cursor, FrameEnd, StreamEvent, SurfaceSize, bands
from .._wire.stream.framing import AUTH_SECONDS, CommandDecoder, Window, encode
from ._stream import ScriptedStream
from ._tab import TabState

if TYPE_CHECKING:
    from PIL.Image import Image

Message = StreamEvent | bytes


class _OpenWindow(Window):
    """Takes any acknowledgement: a test can send frames that break the rules, or as raw bytes."""

    def add(self, serial: int) -> None:
        self.newest = serial
        self.outstanding.append(serial)

    def acknowledge(self, serial: int) -> None:
        self.outstanding = [each for each in self.outstanding if each > serial]


class StreamPlayer:
    """Plays one stream on one tab. Like a Sketerm, it closes on a client's malformed message."""

    def __init__(
        self, tab: TabState, stream: ScriptedStream, act: Callable[[TabState, InputEvent], None]
    ) -> None:
        self.token = secrets.token_hex(TOKEN_LENGTH // 2)
        self._tab = tab
        self._stream, self._script = stream, core_of(stream)
        self._act = act
        self._decoder = CommandDecoder(self.token)
        self._decoder.window = _OpenWindow()
        self._picture: Image | None = None
        self._tasks = anyio.create_task_group()

    async def serve(self, *, task_status: anyio.abc.TaskStatus[str]) -> None:
        """Listen, report the socket's address, and play the stream to its end."""
        try:
            async with self._tasks:
                self._tasks.cancel_scope.deadline = anyio.current_time() + AUTH_SECONDS
                self._tasks.start_soon(self._follow_tab)
                async with await channels.accept_stream(task_status.started) as connection:
                    with contextlib.suppress(StreamProtocolError, anyio.BrokenResourceError):
                        async for data in connection:
                            for command in self._decoder.feed(data):
                                self._obey(command, connection)
                    self._tasks.cancel_scope.cancel()
        finally:
            self._stream.is_closed, self._stream.has_focus = True, False
            self._script.changed.notify()

    async def _follow_tab(self) -> None:
        while self._tab.handle in self._tab.world.tabs:
            self._script.changed.notify()
            await self._tab.changed.wait()
        self._tasks.cancel_scope.cancel()

    def _obey(self, command: Command, connection: anyio.abc.ByteStream) -> None:
        stream = self._stream
        if isinstance(command, Auth):
            stream.has_focus = True
            self._tasks.cancel_scope.deadline = float("inf")
            self._tasks.start_soon(self._write, connection)
        elif isinstance(command, Ack):
            stream.acks.append(command.serial)
        elif isinstance(command, Focus):
            stream.has_focus = command.focused
        elif isinstance(command, Resize):
            self._tab.viewport = command.width, command.height
            self._tab.touch()
        elif event := command.event:
            stream.inputs.append(event)
            self._act(self._tab, event)
        self._script.changed.notify()

    async def _write(self, connection: anyio.abc.ByteStream) -> None:
        window = self._decoder.window
        # If the client has gone, what it sent before that is still to be read.
        with contextlib.suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            while True:
                if not (self._script.is_scripted or self._script.ending or window.is_full):
                    for event in self._next_frame():
                        await self._send(connection, event)
                if self._script.unsent:
                    await self._send(connection, self._script.unsent.popleft())
                elif self._script.ending:
                    return self._tasks.cancel_scope.cancel()
                elif self._script.is_scripted or window.is_full or not self._is_stale():
                    await self._script.changed.wait()

    async def _send(self, connection: anyio.abc.ByteStream, message: Message) -> None:
        if isinstance(message, FrameEnd):
            self._decoder.window.add(message.serial)
        await connection.send(message if isinstance(message, bytes) else encode(message))

    def _is_stale(self) -> bool:
        fits = self._picture is not None and self._picture.size == self._tab.frame_size
        return not fits or bool(self._script.strokes)

    def _next_frame(self) -> list[StreamEvent]:
        from PIL import Image

        if not self._is_stale():
            return []
        events: list[StreamEvent] = []
        width, height = size = self._tab.frame_size
        changed = Image.new("1", size)
        if self._picture is None or self._picture.size != size:
            events += [
                SurfaceSize(*size, *self._tab.viewport),
                *([] if self._picture else [Cursor("default")]),
            ]
            self._picture = Image.new("RGBA", size, "white")
            changed.paste(1, (0, 0, *size))
        for color, area in self._script.strokes:
            x, y, across, down = area or (0, 0, width, height)
            self._picture.paste(color, (x, y, x + across, y + down))
            changed.paste(1, (x, y, x + across, y + down))
        self._script.strokes.clear()
        if box := changed.getbbox():
            part = self._picture.crop(box)
            events += bands(box[0], box[1], *part.size, part.tobytes("raw", "BGRa"))
            events.append(FrameEnd(self._decoder.window.newest + 1))
        return events
