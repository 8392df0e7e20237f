"""The `web_frame` tool: a long poll for the tab's next picture."""

import asyncio
import base64

from ..._wire.arguments.stream import FrameArguments, FrameResult
from ..._wire.page.images import convert_image, image_size
from ..core.registry import tool
from ..core.tab import Tab
from ..core.text_search import clamp
from .screencast import Screencast


@tool(FrameArguments, ordered=False, timed=False, acts=False)
async def web_frame(tab: Tab, arguments: FrameArguments) -> FrameResult:
    """The viewport once its serial differs from `since`, or `unchanged` when time runs out."""
    format = arguments.format
    try:
        async with asyncio.timeout(arguments.timeout):
            shot = await tab.feature(Screencast).next(arguments.since)
    except TimeoutError:
        return FrameResult(frame=arguments.since, unchanged=True, format=format)
    data = shot.png
    if format != "png" or arguments.max_width:
        max_width = arguments.max_width and clamp(arguments.max_width, 64, 3840)
        quality = clamp(arguments.quality, 1, 100)
        data = await asyncio.to_thread(convert_image, data, format, quality, max_width)
    width, height = image_size(data)
    return FrameResult(
        frame=shot.serial,
        format=format,
        width=width,
        height=height,
        viewport_width=shot.viewport[0],
        viewport_height=shot.viewport[1],
        bytes=len(data),
        images=((f"image/{format}", base64.b64encode(data).decode()),),
    )
