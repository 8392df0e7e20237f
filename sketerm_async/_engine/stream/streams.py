"""The `web_stream` tool, and the server's end of a page stream.

A stream is a few loops over one socket: commands in, and frames, cursors and sound out. When any
of them ends, they all do. Each writes whole messages at once, so none can split another's.
"""

from __future__ import annotations

import asyncio
import importlib
import logging
import secrets

from ..._platform import pipes
from ..._wire.arguments.stream import StreamArguments, StreamResult
from ..._wire.errors import (
    ConflictError,
    InvalidArgsError,
    RefusedError,
    SketermError,
    StreamProtocolError,
)
from ..._wire.stream.commands import TOKEN_LENGTH, Ack, Auth
from ..._wire.stream.events import FrameEnd, StreamEvent, SurfaceSize, check_viewport, is_viewport
from ..._wire.stream.framing import AUTH_SECONDS, ENDPOINT_FACTS, CommandDecoder, encode
from ..core.registry import tool
from ..core.tab import Feature, Tab
from ..core.tabs import tabs_of
from ..navigation.emulation import Emulation
from ..tasks import run_until_first_ends
from .audio import AudioCapture
from .cursors import CursorWatch
from .input import StreamInput
from .screencast import RateLimiter, Screencast

MAX_STREAMS = 64
_READ_SIZE = 4096

log = logging.getLogger(__name__)


class Streaming(Feature):
    input: StreamInput | None = None

    @property
    def is_taken(self) -> bool:
        return self.input is not None


@tool(StreamArguments, ordered=False)
async def web_stream(tab: Tab, arguments: StreamArguments) -> StreamResult:
    """Open a local socket that pushes the tab's pixels, cursor and sound, and takes input."""
    if arguments.video_codecs is not None and arguments.encoding != "encoded":
        raise InvalidArgsError('video_codecs needs encoding "encoded"')
    if tab.feature(Streaming).is_taken:
        raise ConflictError("the page already has a stream")
    if (
        sum(each.feature(Streaming).is_taken for each in tabs_of(tab.engine).open.values())
        >= MAX_STREAMS
    ):
        raise RefusedError(f"{MAX_STREAMS} streams are open already")
    if viewport := tab.feature(Emulation).viewport:
        check_viewport(*viewport)
    stream = _Stream(tab)
    try:
        await tab.feature(Emulation).zoom_to_device()
        if arguments.audio and tab.identity.pages.chromium.has_audio:
            stream.audio = AudioCapture(tab)
            await stream.audio.start()
    except BaseException:
        stream.close()
        raise
    screencast = tab.feature(Screencast)
    screencast.max_fps = arguments.max_fps or screencast.max_fps
    tab.tasks.start(stream.serve()).add_done_callback(lambda _: stream.close())
    return StreamResult(
        **ENDPOINT_FACTS,
        pane=tab.handle,
        socket_path=stream.address,
        token=stream.token,
        audio=stream.audio is not None,
        max_fps=screencast.max_fps,
    )


class _Stream:
    """Holds the tab's place for a stream from its making until `close`."""

    def __init__(self, tab: Tab) -> None:
        self.token = secrets.token_hex(TOKEN_LENGTH // 2)
        self.audio: AudioCapture | None = None
        self._tab = tab
        try:
            self._server = pipes.StreamServer(tab.engine.settings.runtime_dir)
        except OSError as error:
            raise RefusedError(f"cannot make the socket: {error.strerror or error}") from error
        self.address = self._server.address
        self._decoder = CommandDecoder(self.token)
        self._authenticated = asyncio.Event()
        self._acknowledged = asyncio.Event()
        self._writing = asyncio.Lock()
        self._cursor = CursorWatch(tab)
        self._input = StreamInput(tab, self._cursor)
        tab.feature(Streaming).input = self._input

    def close(self) -> None:
        self._server.close()
        if self.audio:
            self.audio.close()
        self._input.close()
        self._tab.feature(Streaming).input = None

    async def serve(self) -> None:
        try:
            async with asyncio.timeout(AUTH_SECONDS) as wait:
                await self._server.accept()
                await run_until_first_ends(self._take_commands(), self._give_output(wait))
        except (OSError, SketermError) as error:
            # The wire has no way to say why.
            level = logging.WARNING if isinstance(error, StreamProtocolError) else logging.DEBUG
            log.log(level, "a page stream ended: %r", error)

    async def _take_commands(self) -> None:
        while data := await self._server.receive(_READ_SIZE):
            for command in self._decoder.feed(data):
                if isinstance(command, Auth):
                    self._authenticated.set()
                elif isinstance(command, Ack):
                    self._acknowledged.set()
                else:
                    self._input.add(command)
            await self._input.wait_for_room(self._server.has_hung_up)
            # A read that finds data does not yield, and a flood must not starve other pages.
            await asyncio.sleep(0)

    async def _give_output(self, wait: asyncio.Timeout) -> None:
        await self._authenticated.wait()
        wait.reschedule(None)
        sound = [self.audio.run(self._send)] if self.audio else []
        try:
            await run_until_first_ends(self._send_frames(), self._cursor.run(self._send), *sound)
        except ConnectionError:
            # The client has gone. What it sent before that is still to be read.
            await asyncio.Event().wait()

    async def _send(self, *events: StreamEvent) -> None:
        async with self._writing:
            for event in events:
                await self._server.send(encode(event))

    async def _send_frames(self) -> None:
        # NumPy takes a tenth of a second to load, which other pages should not wait for.
        await asyncio.to_thread(importlib.import_module, ".damage", __package__)
        from .damage import DamageTracker

        screencast, window = self._tab.feature(Screencast), self._decoder.window
        picture, pace, surface, seen = DamageTracker(), RateLimiter(), None, 0
        while True:
            while window.is_full:
                self._acknowledged.clear()
                await self._acknowledged.wait()
            shot = await screencast.next(seen)
            if delay := pace.take(screencast.max_fps):
                await asyncio.sleep(delay)
                shot = screencast.newest
            seen = shot.serial
            viewport = shot.viewport
            if not is_viewport(*viewport):
                return
            whole = not surface or viewport != (surface.viewport_width, surface.viewport_height)
            damage = await asyncio.to_thread(picture.update, shot.png, whole=whole)
            events: list[StreamEvent] = [*damage, FrameEnd(window.newest + 1)]
            if surface != (size := SurfaceSize(*picture.size, *viewport)):
                events.insert(0, surface := size)
            if damage:
                window.add(window.newest + 1)
                await self._send(*events)
