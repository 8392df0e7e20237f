"""Pictures of a tab: `web_screenshot`, and the long poll `web_frame`."""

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

_PICTURES_WAIT = 10.0

advertise(Extension.SCREENSHOT_OPTIONS)


@tool(ScreenshotArguments, acts=False)
async def web_screenshot(tab: Tab, arguments: ScreenshotArguments) -> Json:
    """A picture of the viewport, of the whole page, or of a rectangle."""
    params: Json = {"format": arguments.format, "optimizeForSpeed": True}
    if arguments.quality is not None and arguments.format != "png":
        params["quality"] = arguments.quality
    if arguments.full_page:
        # Half of the time is kept for the picture itself.
        with contextlib.suppress(DocumentGoneError):
            await tab.main.call("loadPictures", min(_PICTURES_WAIT, arguments.timeout / 2))
    if arguments.full_page or arguments.clip:
        params |= await _region(tab, arguments)
    encoded = (await tab.session.send("Page.captureScreenshot", params))["data"]
    data = base64.b64decode(encoded)
    width, height = image_size(data)
    images = [(f"image/{arguments.format}", encoded)]
    return {"bytes": len(data), "width": width, "height": height, "images": images}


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
