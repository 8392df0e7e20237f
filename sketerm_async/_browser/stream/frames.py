"""Whole frames, composed from a stream's damage."""

from typing import Any

from msgspec import Struct

from ..._wire.page import images
from ..._wire.public import public
from ..._wire.stream.events import Damage, SurfaceSize, array_interface, require

# The wire allows a surface of 2 GiB, and a few bytes announce one. This is twice 8K.
MAX_FRAME_PIXELS = 1 << 26


@public
class StreamFrame(Struct, frozen=True):
    """A complete image of the page, from `PageStream.frames`. It stays valid after later frames."""

    serial: int
    width: int
    height: int
    bgra: bytes
    """The pixels in premultiplied BGRA, top row first. `numpy.asarray(frame)` needs no copy."""
    damage: tuple[tuple[int, int, int, int], ...]
    """The `(x, y, width, height)` rectangles that changed since the previous frame."""

    @property
    def __array_interface__(self) -> dict[str, Any]:
        return array_interface(self.width, self.height, self.bgra)

    def __repr__(self) -> str:
        return f"StreamFrame(serial={self.serial}, width={self.width}, height={self.height})"

    def to_image(self) -> "images.PillowImage":
        """Convert the frame to a Pillow image in RGBA."""
        from PIL import Image

        return Image.frombytes("RGBA", (self.width, self.height), self.bgra, "raw", "BGRa")


def check_frame_size(surface: SurfaceSize) -> None:
    """Refuse to make room for a picture that no real screen needs."""
    require(
        surface.width * surface.height <= MAX_FRAME_PIXELS,
        "value",
        f"a {surface.width}x{surface.height} surface; the limit is {MAX_FRAME_PIXELS:,} pixels",
    )


class Canvas:
    """One surface's pixels."""

    # Past this many rectangles in a frame, it is reported as redrawn whole.
    _MAX_RECTANGLES = 1024

    def __init__(self, surface: SurfaceSize) -> None:
        check_frame_size(surface)
        self._width, self._height = surface.width, surface.height
        self._pixels = memoryview(bytearray(surface.width * surface.height * 4))
        self._damage: list[tuple[int, int, int, int]] = []

    def apply(self, damage: Damage) -> None:
        stride, row = self._width * 4, damage.width * 4
        start, source = damage.y * stride + damage.x * 4, memoryview(damage.bgra)
        if row == stride:
            self._pixels[start : start + len(source)] = source
        else:
            for offset in range(0, len(source), row):
                self._pixels[start : start + row] = source[offset : offset + row]
                start += stride
        self._damage.append((damage.x, damage.y, damage.width, damage.height))
        if len(self._damage) > self._MAX_RECTANGLES:
            self._damage = [(0, 0, self._width, self._height)]

    def finish(self, serial: int) -> StreamFrame:
        damage, self._damage = tuple(self._damage), []
        return StreamFrame(serial, self._width, self._height, bytes(self._pixels), damage)
