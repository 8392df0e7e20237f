"""Pictures of a tab: the `web_screenshot` tool."""

import asyncio
import base64
import contextlib
import io
import math

from msgspec.structs import replace

from ..._wire.arguments.content import ScreenshotArguments, ScreenshotResult
from ..._wire.errors import InvalidArgsError
from ..._wire.page.images import MAX_PIXELS, MAX_SIDE, image_size
from .. import cdp
from ..core.frames import DocumentGoneError
from ..core.registry import tool
from ..core.tab import Tab
from ..navigation.emulation import Emulation
from ..tree.positions import corners_of
from .frame_pictures import FramePictures
from .taking import take_picture

_PICTURES_WAIT = 10.0
_MASK_COLOUR = (255, 0, 255)


@tool(ScreenshotArguments, acts=False)
async def web_screenshot(tab: Tab, arguments: ScreenshotArguments) -> ScreenshotResult:
    """A picture of the viewport, of the whole page, or of a rectangle."""
    quality = None if arguments.format == "png" else arguments.quality
    command = cdp.Page.CaptureScreenshot(arguments.format, quality, optimize_for_speed=True)
    if arguments.full_page:
        await load_pictures(tab, arguments.timeout)
    if arguments.full_page or arguments.clip:
        command.clip, command.capture_beyond_viewport = await _region(tab, arguments)
    encoded = await (_masked if arguments.mask else _capture)(tab, command, arguments)
    data = base64.b64decode(encoded)
    width, height = image_size(data)
    images = ((f"image/{arguments.format}", encoded),)
    return ScreenshotResult(bytes=len(data), width=width, height=height, images=images)


async def load_pictures(tab: Tab, timeout: float) -> None:
    """Load the page's lazy images, in a part of the `timeout` that the whole call has."""
    with contextlib.suppress(DocumentGoneError):
        await tab.main.call("loadPictures", _patience(timeout))


def _patience(timeout: float) -> float:
    """For late images, and again for frames. The rest of the time is the picture's own."""
    return min(_PICTURES_WAIT, timeout / 3)


async def _capture(
    tab: Tab, command: cdp.Page.CaptureScreenshot, arguments: ScreenshotArguments
) -> str:
    frames = FramePictures(tab, command.clip)
    with contextlib.suppress(DocumentGoneError):
        # Chromium holds back every call into a page while a load is pending.
        has_frames = not tab.loads.pending and await frames.survey()
        if has_frames and command.capture_beyond_viewport:
            whole = await take_picture(tab, replace(command, format="png"))
            await frames.photograph(_patience(arguments.timeout))
            png = base64.b64decode(whole)
            data = await asyncio.to_thread(frames.mend, png, arguments.format, arguments.quality)
            return base64.b64encode(data).decode()
        if has_frames:
            await frames.painted()
    return await take_picture(tab, command)


async def _masked(
    tab: Tab, command: cdp.Page.CaptureScreenshot, arguments: ScreenshotArguments
) -> str:
    """An element that moves meanwhile is covered where it was before and where it is after."""
    view = (await tab.session.send(cdp.Page.GetLayoutMetrics())).css_visual_viewport
    boxes = [*(await corners_of(tab, arguments.mask)).values()]
    lossless = replace(command, format="png", quality=None)
    png = await _capture(tab, lossless, replace(arguments, format="png"))
    boxes += (await corners_of(tab, arguments.mask)).values()
    clip, emulation = command.clip, tab.feature(Emulation)
    x, y = (clip.x - view.page_x, clip.y - view.page_y) if clip else (0, 0)
    scale = emulation.scale * (1 if clip else view.scale)
    areas = [
        [(edge - origin) * scale for edge, origin in zip(box, (x, y, x, y), strict=True)]
        for box in boxes
    ]
    painted = await asyncio.to_thread(_paint_over, base64.b64decode(png), areas, arguments)
    return base64.b64encode(painted).decode()


def _paint_over(png: bytes, areas: list[list[float]], arguments: ScreenshotArguments) -> bytes:
    from PIL import Image

    picture, out = Image.open(io.BytesIO(png)).convert("RGB"), io.BytesIO()
    for left, top, right, bottom in areas:
        area = math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom)
        picture.paste(_MASK_COLOUR, area)
    picture.save(out, arguments.format, quality=arguments.quality or 80)
    return out.getvalue()


async def _region(tab: Tab, arguments: ScreenshotArguments) -> tuple[cdp.Clip, bool]:
    """With whether it reaches past the viewport, which resizes the page for a moment."""
    metrics = await tab.session.send(cdp.Page.GetLayoutMetrics())
    view, content = metrics.css_visual_viewport, metrics.css_content_size
    left, top, right, bottom = 0, 0, math.ceil(content.width), math.ceil(content.height)
    if clip := arguments.clip:
        x, y = clip.x + view.page_x, clip.y + view.page_y
        left, right = max(left, math.floor(x)), min(right, math.ceil(x + clip.width))
        top, bottom = max(top, math.floor(y)), min(bottom, math.ceil(y + clip.height))
    if right <= left or bottom <= top:
        raise InvalidArgsError("the area to capture lies outside the page")
    scale = tab.feature(Emulation).scale
    width, height = round((right - left) * scale), round((bottom - top) * scale)
    longest = MAX_SIDE[arguments.format]
    if max(width, height) > longest or width * height > MAX_PIXELS:
        raise InvalidArgsError(
            f"the picture would be {width:,} by {height:,} pixels; {arguments.format} allows "
            f"{longest:,} a side and {MAX_PIXELS:,} in all"
        )
    in_view = (
        left >= view.page_x
        and top >= view.page_y
        and right <= view.page_x + view.client_width
        and bottom <= view.page_y + view.client_height
    )
    return cdp.Clip(left, top, right - left, bottom - top, scale=1), not in_view
