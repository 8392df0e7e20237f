"""Page streams, version 1: framing, and the order in which messages may come. No I/O.

A decoder holds one message at most, and judges its length before making room for it. After its
first error it decodes nothing more.
"""

import hmac
import re
import struct
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Generic, TypeVar, get_args

from msgspec import Struct

from ..errors import InvalidArgsError, ProtocolMismatchError, StreamProtocolError
from .commands import TOKEN_LENGTH, Ack, Auth, Command
from .events import AudioPacket, Damage, FrameEnd, StreamEvent, SurfaceSize, require

MAX_UNACKED_FRAMES = 2
AUTH_SECONDS = 10.0

# What every `web_stream` answer of this version says.
ENDPOINT_FACTS: Mapping[str, Any] = {
    "protocol_version": 1,
    "max_unacked_frames": MAX_UNACKED_FRAMES,
    "pixel_format": "bgra-premultiplied",
    "encoding": "raw",
    "popups": False,
}
_ABSENT_ON_OLDER_SERVERS = ("encoding", "popups")
# A Unix socket, or on Windows a named pipe.
_ADDRESS = r"/[^\0]+|\\\\\.\\pipe\\[\w-]+"
_TOKEN = f"[0-9a-f]{{{TOKEN_LENGTH}}}"

Message = TypeVar("Message", bound=StreamEvent | Command)


def encode(message: StreamEvent | Command) -> bytes:
    """The message's bytes on the wire. Nothing is checked, so a test can build a bad one."""
    body = message._pack()  # noqa: SLF001
    return struct.pack("<IB", len(body) + 1, message.tag) + body


class Window:
    """The frames that were sent and not yet acknowledged."""

    def __init__(self) -> None:
        self.newest = 0
        self.outstanding: list[int] = []

    @property
    def is_full(self) -> bool:
        return len(self.outstanding) >= MAX_UNACKED_FRAMES

    def add(self, serial: int) -> None:
        require(serial > self.newest, "value", f"frame {serial} follows frame {self.newest}")
        require(not self.is_full, "window", "a third frame came before any was acknowledged")
        self.newest = serial
        self.outstanding.append(serial)

    def acknowledge(self, serial: int) -> None:
        """Clear `serial` and every older frame."""
        require(serial in self.outstanding, "window", f"frame {serial} is not outstanding")
        del self.outstanding[: self.outstanding.index(serial) + 1]


class _Decoder(Generic[Message]):
    """Read into `room()` and call `advance`, which copies nothing; or `feed` any bytes."""

    max_length: ClassVar[int]
    _kinds: ClassVar[Mapping[int, Any]]

    def __init__(self) -> None:
        self.window = Window()
        self._length = memoryview(bytearray(4))
        self._piece = self._length
        self._filled = 0
        self._failure: StreamProtocolError | None = None

    def room(self) -> memoryview:
        """Where the next bytes belong. It never reaches past the end of a message."""
        if self._failure:
            raise self._failure
        return self._piece[self._filled :]

    def advance(self, count: int) -> Message | None:
        """Note that `count` bytes were put in `room()`, and return the message they complete."""
        self._filled += count
        if self._filled < len(self._piece):
            return None
        try:
            return self._complete()
        except StreamProtocolError as error:
            self._failure = error
            raise

    def feed(self, data: bytes) -> Iterator[Message]:
        """The messages that `data` completes."""
        rest = memoryview(data)
        while rest:
            room = self.room()
            count = min(len(room), len(rest))
            room[:count], rest = rest[:count], rest[count:]
            if (message := self.advance(count)) is not None:
                yield message

    def end(self) -> None:
        """Note that the peer closed, and fail unless that was orderly."""
        between = len(self.room()) == 4 and self._piece is self._length
        require(between, "truncated", "the peer closed in the middle of a message")

    def _complete(self) -> Message | None:
        piece, self._filled = self._piece, 0
        if piece is self._length:
            length = int.from_bytes(piece, "little")
            require(
                0 < length <= self.max_length,
                "length",
                f"the peer announced {length} bytes; a message has 1 to {self.max_length}",
            )
            self._piece = memoryview(bytearray(length))
            return None
        self._piece = self._length
        require(piece[0] in self._kinds, "tag", f"unknown tag {piece[0]}")
        message: Message = self._kinds[piece[0]]._unpack(piece[1:].toreadonly())  # noqa: SLF001
        self._admit(message)
        return message

    def _admit(self, message: Message) -> None:
        raise NotImplementedError


class StreamDecoder(_Decoder[StreamEvent]):
    """The client's half: reads what a server sends."""

    max_length = 4 * 1024 * 1024
    _kinds: ClassVar = {kind.tag: kind for kind in get_args(StreamEvent)}

    def __init__(self, *, audio: bool = False) -> None:
        super().__init__()
        self.surface: SurfaceSize | None = None
        self._audio = audio
        self._in_frame = False

    def acknowledge(self, serial: int) -> bytes:
        """The bytes that acknowledge a frame. A wrong serial is refused and changes nothing."""
        if type(serial) is not int or serial not in self.window.outstanding:
            raise InvalidArgsError(
                f"frame {serial!r} cannot be acknowledged: "
                f"the outstanding frames are {self.window.outstanding}"
            )
        self.window.acknowledge(serial)
        return encode(Ack(serial))

    def end(self) -> None:
        super().end()
        require(not self._in_frame, "truncated", "the peer closed in the middle of a frame")

    def _admit(self, message: StreamEvent) -> None:
        match message:
            case Damage(x, y, width, height):
                require(self.surface is not None, "order", "damage came before any surface")
                assert self.surface is not None
                inside = x + width <= self.surface.width and y + height <= self.surface.height
                require(inside, "value", f"{message} is outside the surface")
                self._in_frame = True
            case FrameEnd(serial):
                require(self._in_frame, "order", f"frame {serial} has no damage")
                self.window.add(serial)
                self._in_frame = False
            case SurfaceSize():
                require(not self._in_frame, "order", "a surface interrupts a frame")
                self.surface = message
            case AudioPacket():
                require(self._audio, "order", "audio came on a stream that has none")


class CommandDecoder(_Decoder[Command]):
    """The server's half: reads what a client sends. Add each frame sent to `window`."""

    max_length = 4097
    _kinds: ClassVar = {kind.tag: kind for kind in get_args(Command)}

    def __init__(self, token: str) -> None:
        super().__init__()
        self._token: bytes | None = token.encode()

    def _admit(self, message: Command) -> None:
        if self._token is not None:
            token, self._token = self._token, None
            given = message.token.encode() if isinstance(message, Auth) else b""
            require(hmac.compare_digest(given, token), "order", "it must start with its token")
        elif isinstance(message, Ack):
            self.window.acknowledge(message.serial)
        else:
            require(not isinstance(message, Auth), "order", "a second token")


class Endpoint(Struct, frozen=True):
    """Where a stream waits for its client, and what it was granted."""

    socket_path: str
    auth: Auth
    audio: bool
    max_fps: int | None


def read_endpoint(answer: Mapping[str, Any], *, handle: int, max_fps: int | None) -> Endpoint:
    """Check a `web_stream` answer against the request, before anything is connected to."""

    def expect(holds: bool, name: str) -> None:
        if not holds:
            shown = "malformed" if name == "token" else repr(answer.get(name))
            raise ProtocolMismatchError(f"web_stream answered with a {name} that is {shown}")

    for name, value in {**ENDPOINT_FACTS, "backend": "headless"}.items():
        given = answer.get(name, value if name in _ABSENT_ON_OLDER_SERVERS else None)
        expect(given == value and type(given) is type(value), name)
    for name in [name for name in ("view", "pane") if name in answer] or ["view"]:
        expect(answer.get(name) == handle, name)
    path, token, rate = (answer.get(name) for name in ("socket_path", "token", "max_fps"))
    expect(isinstance(path, str) and bool(re.fullmatch(_ADDRESS, path)), "socket_path")
    expect(isinstance(token, str) and bool(re.fullmatch(_TOKEN, token)), "token")
    expect(isinstance(answer.get("audio"), bool), "audio")
    expect(rate == max_fps if max_fps else rate is None or type(rate) is int, "max_fps")
    return Endpoint(answer["socket_path"], Auth(answer["token"]), answer["audio"], rate)
