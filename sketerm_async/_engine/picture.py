"""Turning a run of whole PNG frames into the rectangles that changed.

Decoding and comparing a whole frame costs more than Chromium spends on making it. But a PNG row
depends only on its own filtered bytes and on the row above, so a strip of rows whose bytes are as
before, under a row that is as before, needs neither.
"""

import struct
import zlib
from collections.abc import Iterator
from itertools import pairwise

from PIL import Image, ImageChops

from .._wire.errors import FailedError
from .._wire.stream_events import Damage, bands

MAX_RECTANGLES = 8
_STRIP_ROWS = 32
# By PNG colour type. Chromium writes no other.
_MODES = {2: "RGB", 6: "RGBA"}

Box = tuple[int, int, int, int]
"""Left, top, right, bottom."""


class Picture:
    """The pixels that one client holds."""

    def __init__(self) -> None:
        self._image = Image.new("RGB", (0, 0))
        self._filtered = b""

    @property
    def size(self) -> tuple[int, int]:
        return self._image.size

    def update(self, png: bytes, *, whole: bool = False) -> list[Damage]:
        """Become `png`, and return what changed: everything, at a new size or with `whole`."""
        mode, size, filtered = _inflate(png)
        if whole or (mode, size) != (self._image.mode, self.size):
            self._image = _unfilter(mode, size, filtered)
            boxes: list[Box] = [(0, 0, *size)]
        else:
            boxes = _merge(list(self._apply(filtered)))
        self._filtered = filtered
        return [damage for box in boxes for damage in self._damage(box)]

    def _apply(self, filtered: bytes) -> Iterator[Box]:
        image, (width, height) = self._image, self.size
        stride, before = len(filtered) // height, memoryview(self._filtered)
        row_above_changed = False
        for top in range(0, height, _STRIP_ROWS):
            bottom = min(top + _STRIP_ROWS, height)
            start, end = top * stride, bottom * stride
            if not row_above_changed and filtered.startswith(before[start:end], start):
                continue
            # The row above goes first, unfiltered. Above the picture it is zeros, as PNG wants.
            old = image.crop((0, top - 1, width, bottom))
            above = b"\0" + old.crop((0, 0, width, 1)).tobytes()
            new = _unfilter(image.mode, old.size, above + filtered[start:end])
            box = ImageChops.difference(old, new).getbbox(alpha_only=False)
            row_above_changed = box is not None and box[3] == new.height
            if box is not None:
                image.paste(new, (0, top - 1))
                yield box[0], box[1] + top - 1, box[2], box[3] + top - 1

    def _damage(self, box: Box) -> list[Damage]:
        part = self._image.crop(box)
        order = "BGRA" if part.mode == "RGB" else "BGRa"
        return bands(box[0], box[1], *part.size, part.convert("RGBA").tobytes("raw", order))


def _inflate(png: bytes) -> tuple[str, tuple[int, int], bytes]:
    width, height, depth, colour, _, _, interlaced = struct.unpack_from(">IIBBBBB", png, 16)
    if depth != 8 or colour not in _MODES or interlaced:
        raise FailedError(f"Chromium sent a PNG of colour type {colour} and depth {depth}")
    view, offset, chunks = memoryview(png), 8, []
    while offset < len(png):
        length, kind = struct.unpack_from(">I4s", png, offset)
        if kind == b"IDAT":
            chunks.append(view[offset + 8 : offset + 8 + length])
        offset += length + 12
    mode = _MODES[colour]
    size = height * (1 + width * len(mode))
    return mode, (width, height), zlib.decompress(b"".join(chunks), bufsize=size)


def _unfilter(mode: str, size: tuple[int, int], filtered: bytes) -> Image.Image:
    # Pillow undoes PNG's filters only as it inflates, so wrap the rows in stored blocks.
    return Image.frombytes(mode, size, zlib.compress(filtered, 0), "zip", mode)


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
