"""Screenshots for a model: in the pixels that its clicks use, with marks, and kept as files."""

import io
import itertools
import tempfile
from collections.abc import Sequence
from pathlib import Path

import anyio
from msgspec import Struct

from .. import Page, Screenshot
from .._browser.base.faces import core_of
from .._wire.arguments.tree import BoxesArguments

_KEPT = 50
_MARK_COLOURS = ("#d00000", "#0050d0", "#007a30", "#9000b0", "#a05000")
_MARK_SIZE = 11


class Layout(Struct):
    """The window: its pixels to a CSS pixel, how far it is scrolled, and some nodes' corners."""

    scale: float
    scroll: tuple[int, int]
    boxes: dict[int, tuple[float, float, float, float]]


async def layout_of(page: Page, refs: Sequence[int]) -> Layout:
    """Of `refs`, only those that a click would reach have a box."""
    found = await core_of(page).run(BoxesArguments(ids=tuple(refs)))
    return Layout(found.scale, (round(found.scroll[0]), round(found.scroll[1])), dict(found.boxes))


def annotated(picture: Screenshot, layout: Layout) -> Screenshot:
    """`picture` in CSS pixels, with each box of `layout` outlined and numbered."""
    if layout.scale == 1 and not layout.boxes:
        return picture
    from PIL import Image, ImageDraw, ImageFont

    size = round(picture.width / layout.scale), round(picture.height / layout.scale)
    image = Image.open(io.BytesIO(picture.data)).convert("RGB").resize(size)
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(_MARK_SIZE)
    colours = dict(zip(layout.boxes, itertools.cycle(_MARK_COLOURS), strict=False))
    for ref, corners in layout.boxes.items():
        pen.rectangle(corners, outline=colours[ref])
    for ref, (left, top, _, _) in layout.boxes.items():
        # Above the box, where it hides least of what is in it.
        x, y = max(left, 0), max(top - _MARK_SIZE, 0)
        pen.rectangle((x, y, x + font.getlength(str(ref)) + 2, y + _MARK_SIZE), fill=colours[ref])
        pen.text((x + 1, y - 1), str(ref), fill="white", font=font)
    image.save(data := io.BytesIO(), "PNG", compress_level=1)
    return Screenshot(data.getvalue(), "png", *size)


class PictureFolder:
    """A private directory with the latest pictures. It goes at exit, if not before."""

    def __init__(self) -> None:
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._numbers = itertools.count(1)

    async def save(self, picture: Screenshot) -> Path:
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="sketerm-screenshots-")
        folder, number = anyio.Path(self._folder.name), next(self._numbers)
        await (folder / f"{number - _KEPT}.png").unlink(missing_ok=True)
        await (folder / f"{number}.png").write_bytes(picture.data)
        return Path(folder, f"{number}.png")

    def remove(self) -> None:
        if self._folder:
            self._folder.cleanup()
            self._folder = None
