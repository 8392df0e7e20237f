"""The server's end of a page stream, as a test sees it."""

import dataclasses
from collections import deque
from collections.abc import Callable, Iterable

import anyio
import anyio.abc
import anyio.lowlevel

from .._browser.base.faces import Face
from .._wire.input.events import InputEvent
from .._wire.public import public
from .._wire.stream.events import StreamEvent
from ._transport import Signal

StreamMessage = StreamEvent | bytes
"""A stream event, or raw bytes."""
Area = tuple[int, int, int, int]


@dataclasses.dataclass
class StreamScript:
    """What the test has asked for, and the player has yet to do."""

    is_scripted: bool
    unsent: deque[StreamMessage] = dataclasses.field(default_factory=deque)
    strokes: list[tuple[str, Area | None]] = dataclasses.field(default_factory=list)
    ending: bool = False
    changed: Signal = dataclasses.field(default_factory=Signal)


@public
class ScriptedStream(Face[StreamScript]):
    """A stream's server side, from `ScriptedTab.stream` or `ScriptedSketerm.script_stream`."""

    def __init__(self, script: Iterable[StreamMessage] | None = None) -> None:
        self.inputs: list[InputEvent] = []
        """The input that the client has sent, in order. A key press is a down and an up."""
        self.acks: list[int] = []
        """The serials of the frames that the client has acknowledged."""
        self.has_focus = False
        """Whether the client has connected, and has not blurred or left since."""
        self.is_closed = False
        """True once the server has seen the stream end."""
        super().__init__(StreamScript(is_scripted=script is not None))
        self.send(*script or ())

    def send(self, *messages: StreamMessage) -> None:
        """Send events, or raw bytes. Nothing checks them, so they can break the protocol."""
        for message in messages:
            if not isinstance(message, StreamMessage):
                raise TypeError(f"expected a stream event or bytes, not {type(message).__name__}")
        self._core.unsent += messages
        self._core.changed.notify()

    def paint(self, color: str, area: tuple[int, int, int, int] | None = None) -> None:
        """Fill `area` (x, y, width, height), or the whole image, with a colour such as `"#f00"`.

        It is sent as a frame once the client has fewer than two unacknowledged frames.
        """
        from PIL import ImageColor

        if self._core.is_scripted:
            raise ValueError("a stream with a script has no picture: send its events")
        ImageColor.getrgb(color)
        self._core.strokes.append((color, area))
        self._core.changed.notify()

    def close(self) -> None:
        """Close the socket, after sending what was given to `send`."""
        self._core.ending = True
        self._core.changed.notify()

    async def wait_for_inputs(self, count: int) -> list[InputEvent]:
        """Wait for the first `count` inputs and return them, or fewer if the stream ends first."""
        await self._until(lambda: len(self.inputs) >= count or self.is_closed)
        return self.inputs[:count]

    async def wait_closed(self) -> None:
        """Wait until the stream has ended, and all that the client sent is in `inputs`."""
        await self._until(lambda: self.is_closed)

    async def _until(self, holds: Callable[[], object]) -> None:
        await anyio.lowlevel.checkpoint()
        while not holds():
            await self._core.changed.wait()
