"""A finger on a touch screen."""

import asyncio

from ..._wire.errors import ConflictError
from ..core.tab import Tab
from ..navigation.emulation import Emulation


async def tap(tab: Tab, x: float, y: float) -> None:
    emulation = tab.feature(Emulation)
    if not emulation.options.has_touch:
        raise ConflictError("the page has no touch screen: open it with has_touch=True or device=")
    point = {"x": x * emulation.zoom, "y": y * emulation.zoom}
    # Both go at once, so that cancelling leaves no finger down.
    await asyncio.gather(
        tab.session.send(
            "Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [point]}
        ),
        tab.session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []}),
    )
