"""Frames of other origins in a picture.

Chromium draws such a frame in its own time, and only where it meets the window. For a picture that
reaches further, each part is brought there, photographed, and put in.
"""

from __future__ import annotations

import asyncio
import base64
import contextlib
import io
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..._wire.errors import FailedError, SketermError
from ..._wire.urls import split_url
from .. import cdp
from ..chromium.devtools import DevToolsError, Json
from ..core.frames import Frame
from ..core.tab import Tab
from ..tasks import run_all
from ..tree.positions import Corners, owner_ref
from .taking import take_picture

_PAINT_WAIT = 2.0
# Smaller frames are trackers.
_MIN_SIDE = 3
# Chromium's own.
_DEFAULT_QUALITY = 80


class _Part(NamedTuple):
    frame: Frame
    ref: str
    on_page: Corners
    in_frame: tuple[float, float, float, float]


class _Patch(NamedTuple):
    on_page: Corners
    window: str
    in_window: Corners


class FramePictures:
    """For one picture of `clip`, or of the window. `survey` comes first."""

    def __init__(self, tab: Tab, clip: cdp.Clip | None) -> None:
        self._tab = tab
        self._clip = clip
        self._area: Corners = 0, 0, 0, 0
        self._home: Json = {}
        self._parts: list[_Part] = []
        self._patches: list[_Patch] = []

    async def survey(self) -> bool:
        """Whether the picture has any such frame."""
        refs = {}
        for frame in list(self._tab.main.children):
            if _has_foreign(frame):
                with contextlib.suppress(FailedError, DevToolsError):
                    refs[frame] = await owner_ref(frame)
        if not refs:
            return False
        view = (await self._tab.session.send(cdp.Page.GetLayoutMetrics())).css_layout_viewport
        x, y, width, height = view.page_x, view.page_y, view.client_width, view.client_height
        clip = self._clip or cdp.Clip(x, y, width, height, scale=1)
        self._area = clip.x, clip.y, clip.x + clip.width, clip.y + clip.height
        found = await self._tab.main.call("placeFrames", list(refs.values()), x)
        self._home = found["home"]
        for (frame, ref), box in zip(refs.items(), found["boxes"], strict=True):
            if box and min(box[2] - box[0], box[3] - box[1]) >= _MIN_SIDE:
                for tile in _tiles(box, self._area, width, height / 2):
                    left, top, right, bottom = tile
                    in_frame = left - box[0], top - box[1], right - left, bottom - top
                    self._parts.append(_Part(frame, ref, tile, in_frame))
        return bool(self._parts)

    async def painted(self) -> None:
        """All that a picture inside the window needs."""
        await _painted({part.frame for part in self._parts})

    async def photograph(self, patience: float) -> None:
        """Take the parts that `patience` seconds allow, and put the window back."""
        tab = self._tab
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(patience):
                    for part in self._parts:
                        await self._photograph(part)
        finally:
            returning = tab.tasks.share(tab.main.call("scrollHome", self._home))
        await returning.ended()

    def mend(self, png: bytes, format: str, quality: int | None) -> bytes:
        """The picture with its frames, in `format`. This blocks."""
        # Few engines ever need it.
        from PIL import Image

        picture = Image.open(io.BytesIO(png)).convert("RGB")
        x, y, right, _ = self._area
        scale = picture.width / (right - x)
        for on_page, encoded, shares in self._patches:
            window = Image.open(io.BytesIO(base64.b64decode(encoded)))
            left, top, right, bottom = _pixels(on_page, (x, y), (scale, scale))
            source = _pixels(shares, (0, 0), window.size)
            size = right - left, bottom - top
            # Rounding alone is no reason to blur it.
            if abs(source[2] - source[0] - size[0]) + abs(source[3] - source[1] - size[1]) <= 2:
                source = source[0], source[1], source[0] + size[0], source[1] + size[1]
            picture.paste(window.crop(source).resize(size), (left, top))
        out = io.BytesIO()
        quality = _DEFAULT_QUALITY if quality is None else quality
        picture.save(out, format, quality=quality, compress_level=1)
        return out.getvalue()

    async def _photograph(self, part: _Part) -> None:
        tab = self._tab
        if shares := await tab.main.call("showFramePart", part.ref, part.in_frame, self._home):
            await _painted({part.frame})
            window = await take_picture(tab, cdp.Page.CaptureScreenshot(optimize_for_speed=True))
            self._patches.append(_Patch(part.on_page, window, shares))


async def _painted(frames: Iterable[Frame]) -> None:
    """A frame that hangs or leaves is pictured as it is."""

    async def paint(frame: Frame) -> None:
        assert frame.parent is not None
        # Any other is never drawn.
        with contextlib.suppress(SketermError):
            if await frame.parent.call("meetsWindow", await owner_ref(frame)):
                await frame.call("painted")
                await _painted(filter(_has_foreign, frame.children))

    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_PAINT_WAIT):
            await run_all(map(paint, frames))


def _has_foreign(frame: Frame) -> bool:
    """Whether it, or a frame inside it, is of another origin than the page."""
    main = frame.tree.main
    inherits = frame.url.startswith(("about:", "blob:")) or not frame.url
    is_same = inherits or split_url(frame.url).origin == split_url(main.url).origin
    # A sandboxed frame has a process of its own, whatever its URL.
    is_apart = frame.session is not main.session
    return not is_same or is_apart or any(map(_has_foreign, frame.children))


def _tiles(box: Corners, area: Corners, width: float, height: float) -> Iterator[Corners]:
    """What `box` and `area` share, in pieces of at most that size."""
    left, top = (math.floor(max(box[side], area[side])) for side in (0, 1))
    right, bottom = (math.ceil(min(box[side], area[side])) for side in (2, 3))
    across, down = max(int(width), 1), max(int(height), 1)
    for y in range(top, bottom, down):
        for x in range(left, right, across):
            yield x, y, min(x + across, right), min(y + down, bottom)


def _pixels(
    corners: Corners, origin: tuple[float, float], scale: tuple[float, float]
) -> tuple[int, int, int, int]:
    left, top, right, bottom = (
        math.floor((edge - origin[side % 2]) * scale[side % 2] + 0.501)
        for side, edge in enumerate(corners)
    )
    return left, top, right, bottom
