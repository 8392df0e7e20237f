"""Pictures of a tab: `web_screenshot`, and the long poll `web_frame`."""

import asyncio
import base64
import contextlib
import math

from ..._wire.arguments.content import ScreenshotArguments
from ..._wire.capabilities import Extension
from ..._wire.errors import InvalidArgsError
from ..._wire.page.images import MAX_PIXELS, MAX_SIDE, image_size
from ..chromium.devtools import Json
from ..core.frames import DocumentGoneError
from ..core.registry import advertise, tool
from ..core.tab import Tab
from ..navigation.emulation import Emulation
from .frame_pictures import FramePictures
from .taking import take_picture

_PICTURES_WAIT = 10.0

advertise(Extension.SCREENSHOT_OPTIONS)


@tool(ScreenshotArguments, acts=False)
async def web_screenshot(tab: Tab, arguments: ScreenshotArguments) -> Json:
    """A picture of the viewport, of the whole page, or of a rectangle."""
    params: Json = {"format": arguments.format, "optimizeForSpeed": True}
    if arguments.quality is not None and arguments.format != "png":
        params["quality"] = arguments.quality
    if arguments.full_page:
        with contextlib.suppress(DocumentGoneError):
            await tab.main.call("loadPictures", _patience(arguments))
    if arguments.full_page or arguments.clip:
        params |= await _region(tab, arguments)
    encoded = await _capture(tab, params, arguments)
    data = base64.b64decode(encoded)
    width, height = image_size(data)
    images = [(f"image/{arguments.format}", encoded)]
    return {"bytes": len(data), "width": width, "height": height, "images": images}


def _patience(arguments: ScreenshotArguments) -> float:
    """For late images, and again for frames. The rest of the time is the picture's own."""
    return min(_PICTURES_WAIT, arguments.timeout / 3)


async def _capture(tab: Tab, params: Json, arguments: ScreenshotArguments) -> str:
    frames = FramePictures(tab, params.get("clip"))
    with contextlib.suppress(DocumentGoneError):
        # Chromium holds back every call into a page while a load is pending.
        has_frames = not tab.loads.pending and await frames.survey()
        if has_frames and params.get("captureBeyondViewport"):
            whole = await take_picture(tab, params | {"format": "png"})
            await frames.photograph(_patience(arguments))
            png = base64.b64decode(whole)
            data = await asyncio.to_thread(frames.mend, png, arguments.format, arguments.quality)
            return base64.b64encode(data).decode()
        if has_frames:
            await frames.painted()
    return await take_picture(tab, params)


async def _region(tab: Tab, arguments: ScreenshotArguments) -> Json:
    metrics = await tab.session.send("Page.getLayoutMetrics")
    view, content = metrics["cssVisualViewport"], metrics["cssContentSize"]
    left, top, right, bottom = 0, 0, math.ceil(content["width"]), math.ceil(content["height"])
    if clip := arguments.clip:
        x, y = clip.x + view["pageX"], clip.y + view["pageY"]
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
        left >= view["pageX"]
        and top >= view["pageY"]
        and right <= view["pageX"] + view["clientWidth"]
        and bottom <= view["pageY"] + view["clientHeight"]
    )
    return {
        "clip": {"x": left, "y": top, "width": right - left, "height": bottom - top, "scale": 1},
        # This resizes the page for a moment, which its scripts can see.
        "captureBeyondViewport": not in_view,
    }
