"""Turning a run of whole PNG frames into the rectangles that changed.

Decoding and comparing a whole frame costs more than Chromium spends on making it. But Chromium
stores each row as its difference from the row above. So a column whose stored bytes are as before
has not changed, and neither has anything above the first byte that differs.
"""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from itertools import pairwise

import numpy
from numpy.typing import NDArray
from PIL import Image

from ..._wire.errors import FailedError
from ..._wire.stream.events import Damage, bands

MAX_RECTANGLES = 8
_STRIP_ROWS = 32
# By PNG colour type. Chromium writes no other.
_CHANNELS = {2: 3, 6: 4}
_FILTER_UP = 2

Box = tuple[int, int, int, int]
"""Left, top, right, bottom."""

Rows = NDArray[numpy.uint8]


class DamageTracker:
    """The pixels that one client holds."""

    def __init__(self) -> None:
        self.size = (0, 0)
        self._channels = 0
        # Under a row of zeros, which is what PNG takes to be above a picture.
        self._pixels = self._steps = numpy.zeros((0, 0), numpy.uint8)

    def update(self, png: bytes, *, whole: bool = False) -> list[Damage]:
        """Become `png`, and return what changed: everything, at a new size or with `whole`."""
        size, channels, steps = _read_steps(png)
        if (size, channels) != (self.size, self._channels):
            self.size, self._channels, whole = size, channels, True
            self._steps = numpy.zeros_like(steps)
            self._pixels = numpy.zeros((size[1] + 1, size[0] * channels), numpy.uint8)
        boxes = list(self._apply(steps))
        self._steps = steps
        return [
            part
            for box in ([(0, 0, *size)] if whole else _merge(boxes))
            for part in self._damage(box)
        ]

    def _apply(self, steps: Rows) -> Iterator[Box]:
        # The columns in which the row above the strip has changed.
        carried = numpy.zeros(steps.shape[1], bool)
        for top in range(0, len(steps), _STRIP_ROWS):
            strip = steps[top : top + _STRIP_ROWS]
            differs = strip != self._steps[top : top + _STRIP_ROWS]
            if not (differs.any() or carried.any()):
                continue
            left, right = _span(differs.any(axis=0) | carried)
            held = self._pixels[top : top + len(strip) + 1, left:right]
            before, above = held[1:].copy(), held[0]
            # Several times faster than `cumsum`, which goes down each column.
            for step, row in zip(strip[:, left:right], held[1:], strict=True):
                above = numpy.add(above, step, row)
            changed = held[1:] != before
            carried[left:right] = changed[-1]
            if (rows := changed.any(axis=1)).any():
                first, last = _span(rows)
                start, end = ((left + n) / self._channels for n in _span(changed.any(axis=0)))
                yield math.floor(start), top + first, math.ceil(end), top + last

    def _damage(self, box: Box) -> list[Damage]:
        left, top, right, bottom = box
        size, stride = (right - left, bottom - top), self._pixels.shape[1]
        rows = self._pixels.reshape(-1)[(top + 1) * stride + left * self._channels :].data
        if self._channels == 3:
            # Pillow pads each pixel with 255, so swapping red and blue on the way in gives BGRA.
            bgra = Image.frombytes("RGB", size, rows, "raw", "BGR", stride).tobytes("raw", "RGBX")
        else:
            bgra = Image.frombytes("RGBA", size, rows, "raw", "RGBA", stride).tobytes("raw", "BGRa")
        return bands(left, top, *size, bgra)


def _span(flags: NDArray[numpy.bool]) -> tuple[int, int]:
    """From the first true flag to just past the last."""
    return int(flags.argmax()), len(flags) - int(flags[::-1].argmax())


def _read_steps(png: bytes) -> tuple[tuple[int, int], int, Rows]:
    """The picture's size, its channels, and each row's difference from the row above."""
    width, height, depth, colour, _, _, interlaced = struct.unpack_from(">IIBBBBB", png, 16)
    if depth != 8 or colour not in _CHANNELS or interlaced:
        raise FailedError(f"Chromium sent a PNG of colour type {colour} and depth {depth}")
    view, offset, chunks = memoryview(png), 8, []
    while offset < len(png):
        length, kind = struct.unpack_from(">I4s", png, offset)
        if kind == b"IDAT":
            chunks.append(view[offset + 8 : offset + 8 + length])
        offset += length + 12
    channels = _CHANNELS[colour]
    # Without zlib's header its checksum is skipped, which is most of the work on a plain page.
    deflated = memoryview(b"".join(chunks))[2:]
    data = zlib.decompress(deflated, -zlib.MAX_WBITS, height * (1 + width * channels))
    rows = numpy.frombuffer(data, numpy.uint8).reshape(height, -1)
    if (rows[:, 0] == _FILTER_UP).all():
        return (width, height), channels, rows[:, 1:]
    # PNG lets an encoder pick any filter for any row.
    pixels = numpy.asarray(Image.open(io.BytesIO(png))).reshape(height, -1)
    return (width, height), channels, numpy.diff(pixels, axis=0, prepend=numpy.uint8(0))


def _merge(boxes: list[Box]) -> list[Box]:
    """Join boxes that come from top to bottom: where that is free, then until few enough remain."""
    while len(boxes) > 1:
        waste, index = min(
            (_area(_union(upper, lower)) - _area(upper) - _area(lower), index)
            for index, (upper, lower) in enumerate(pairwise(boxes))
        )
        if waste > 0 and len(boxes) <= MAX_RECTANGLES:
            break
        boxes[index : index + 2] = [_union(boxes[index], boxes[index + 1])]
    return boxes


def _union(upper: Box, lower: Box) -> Box:
    return min(upper[0], lower[0]), upper[1], max(upper[2], lower[2]), lower[3]


def _area(box: Box) -> int:
    return (box[2] - box[0]) * (box[3] - box[1])
