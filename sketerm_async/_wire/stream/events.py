"""What a server sends on a page stream, and how each message's body is laid out."""

import struct
from typing import Any, ClassVar, Self

from msgspec import Struct

from ..errors import InvalidArgsError, StreamProtocolError
from ..public import public

MIN_VIEWPORT = (320, 240)
MAX_VIEWPORT = (3840, 2160)
MAX_SURFACE_PIXELS = 536_870_911
MAX_BAND_PIXELS = 262_144
MAX_AUDIO_PACKET = 4000
OPUS_RATES = (8000, 12000, 16000, 24000, 48000)

_PREMULTIPLIED_BGRA = 1

Pixels = bytes | memoryview
"""Pixel data in premultiplied BGRA, top row first."""


def require(holds: bool, rule: str, message: str) -> None:
    """Fail unless `holds`. `rule` names the kind of fault, and ends up in the error's details."""
    if not holds:
        raise StreamProtocolError(f"bad page stream: {message}", details={"rule": rule})


def head(layout: str, body: memoryview, what: str) -> tuple[Any, ...]:
    """The fields at the start of `body`, and then the rest of it."""
    size = struct.calcsize(layout)
    require(len(body) >= size, "size", f"{what} has {len(body)} bytes and needs {size}")
    return *struct.unpack_from(layout, body), body[size:]


def whole(layout: str, body: memoryview, what: str) -> list[Any]:
    """The fields of a body that holds nothing else."""
    *fields, rest = head(layout, body, what)
    require(not rest, "size", f"{what} has {len(rest)} bytes too many")
    return fields


def utf8(data: memoryview, what: str) -> str:
    try:
        return str(data, "utf-8")
    except UnicodeDecodeError:
        raise StreamProtocolError(
            f"bad page stream: {what} is not UTF-8", details={"rule": "utf8"}
        ) from None


def is_viewport(width: int, height: int) -> bool:
    """Whether a stream can describe, and ask for, a viewport of this size."""
    return (
        MIN_VIEWPORT[0] <= width <= MAX_VIEWPORT[0] and MIN_VIEWPORT[1] <= height <= MAX_VIEWPORT[1]
    )


def check_viewport(width: int, height: int) -> None:
    """Raise `InvalidArgsError` unless `is_viewport`."""
    if not (type(width) is type(height) is int and is_viewport(width, height)):
        (min_width, min_height), (max_width, max_height) = MIN_VIEWPORT, MAX_VIEWPORT
        raise InvalidArgsError(
            f"a streamed page has a viewport from {min_width}x{min_height} to "
            f"{max_width}x{max_height}, not {width!r}x{height!r}"
        )


def array_interface(width: int, height: int, bgra: Pixels) -> dict[str, Any]:
    """What lets `numpy.asarray` view the pixels as rows, columns and channels."""
    return {"version": 3, "shape": (height, width, 4), "typestr": "|u1", "data": bgra}


@public
class SurfaceSize(Struct, frozen=True):
    """A stream message with the image's size. The next frame redraws the whole image.

    `width` and `height` are device pixels, as in `Damage`. The viewport's size is in CSS pixels, as
    input is. They differ with a `device_scale_factor`.
    """

    tag: ClassVar[int] = 2
    """The message's type number in the stream protocol."""

    width: int
    height: int
    viewport_width: int
    viewport_height: int

    def _pack(self) -> bytes:
        sizes = (self.width, self.height, self.viewport_width, self.viewport_height)
        return struct.pack("<IIIIB", *sizes, _PREMULTIPLIED_BGRA)

    @classmethod
    def _unpack(cls, body: memoryview) -> Self:
        width, height, *viewport, pixel_format = whole("<IIIIB", body, "a surface")
        require(0 < width * height <= MAX_SURFACE_PIXELS, "value", f"a {width}x{height} surface")
        require(is_viewport(*viewport), "value", f"a {viewport[0]}x{viewport[1]} viewport")
        require(pixel_format == _PREMULTIPLIED_BGRA, "value", f"pixel format {pixel_format}")
        return cls(width, height, *viewport)


@public
class Damage(Struct, frozen=True):
    """A stream message with a changed rectangle's pixels, in premultiplied BGRA, top row first.

    They replace what was there. `numpy.asarray(damage)` views them without a copy.
    """

    tag: ClassVar[int] = 3
    """The message's type number in the stream protocol."""

    x: int
    y: int
    width: int
    height: int
    bgra: Pixels

    @property
    def __array_interface__(self) -> dict[str, Any]:
        return array_interface(self.width, self.height, self.bgra)

    def __repr__(self) -> str:
        return f"Damage(x={self.x}, y={self.y}, width={self.width}, height={self.height})"

    def _pack(self) -> bytes:
        return struct.pack("<IIII", self.x, self.y, self.width, self.height) + self.bgra

    @classmethod
    def _unpack(cls, body: memoryview) -> Self:
        x, y, width, height, bgra = head("<IIII", body, "damage")
        what = f"damage of {width}x{height}"
        require(0 < width * height <= MAX_BAND_PIXELS, "value", f"{what} in one message")
        require(len(bgra) == width * height * 4, "size", f"{what} has {len(bgra)} bytes")
        return cls(x, y, width, height, bgra)


@public
class FrameEnd(Struct, frozen=True):
    """A stream message that completes a frame. Pass it to `PageStream.ack` to get more."""

    tag: ClassVar[int] = 4
    """The message's type number in the stream protocol."""

    serial: int

    def _pack(self) -> bytes:
        return struct.pack("<Q", self.serial)

    @classmethod
    def _unpack(cls, body: memoryview) -> Self:
        return cls(*whole("<Q", body, "a frame's end"))


@public
class CursorImage(Struct, frozen=True):
    """A page's custom mouse cursor, in the pixel format of `Damage`."""

    width: int
    height: int
    hot_x: int
    hot_y: int
    bgra: Pixels


@public
class Cursor(Struct, frozen=True):
    """A stream message with the mouse cursor: a CSS cursor keyword in `name`, or an `image`."""

    tag: ClassVar[int] = 5
    """The message's type number in the stream protocol."""

    name: str = ""
    visible: bool = True
    image: CursorImage | None = None

    def _pack(self) -> bytes:
        if image := self.image:
            place = (image.width, image.height, image.hot_x, image.hot_y)
            return struct.pack("<BBIIii", self.visible, 1, *place) + image.bgra
        name = self.name.encode()
        return struct.pack("<BBH", self.visible, 0, len(name)) + name

    @classmethod
    def _unpack(cls, body: memoryview) -> Self:
        visible, kind, rest = head("<BB", body, "a cursor")
        require(visible <= 1 and kind <= 1, "value", f"cursor kind {kind}, visible {visible}")
        if kind == 0:
            length, name = head("<H", rest, "a cursor's name")
            require(len(name) == length, "size", f"a cursor's name is not {length} bytes long")
            require(length > 0 or not visible, "value", "a visible cursor has no name")
            return cls(utf8(name, "a cursor's name"), bool(visible))
        width, height, hot_x, hot_y, bgra = head("<IIii", rest, "a cursor's image")
        what = f"a {width}x{height} cursor"
        require(len(bgra) == width * height * 4, "size", f"{what} has {len(bgra)} bytes")
        require(0 <= hot_x < width and 0 <= hot_y < height, "value", f"{what} misses its hotspot")
        return cls("", bool(visible), CursorImage(width, height, hot_x, hot_y, bgra))


@public
class AudioPacket(Struct, frozen=True):
    """A stream message with one raw Opus packet, of `samples` samples per channel.

    `pts_us` is a timestamp in microseconds from an arbitrary start. It jumps when a slow reader
    loses sound.
    """

    tag: ClassVar[int] = 6
    """The message's type number in the stream protocol."""

    pts_us: int
    rate: int
    channels: int
    samples: int
    data: bytes

    def _pack(self) -> bytes:
        return struct.pack("<QIBH", self.pts_us, self.rate, self.channels, self.samples) + self.data

    @classmethod
    def _unpack(cls, body: memoryview) -> Self:
        pts_us, rate, channels, samples, data = head("<QIBH", body, "audio")
        require(rate in OPUS_RATES, "value", f"audio at {rate} Hz")
        require(channels in (1, 2), "value", f"audio with {channels} channels")
        require(0 < samples * 1000 <= rate * 120, "value", f"{samples} audio samples at {rate} Hz")
        require(0 < len(data) <= MAX_AUDIO_PACKET, "value", f"{len(data)} bytes of audio")
        return cls(pts_us, rate, channels, samples, bytes(data))


StreamEvent = SurfaceSize | Damage | FrameEnd | Cursor | AudioPacket
"""A message from `PageStream.events`."""


def bands(x: int, y: int, width: int, height: int, bgra: Pixels) -> list[Damage]:
    """A rectangle's pixels, cut into as few messages as may carry them."""
    rows, stride, view = MAX_BAND_PIXELS // width, width * 4, memoryview(bgra)
    return [
        Damage(x, y + top, width, min(rows, height - top), view[top * stride :][: rows * stride])
        for top in range(0, height, rows)
    ]
