"""A finger on a touch screen."""

from ..._wire.errors import ConflictError
from .. import cdp
from ..core.tab import Tab
from ..navigation.emulation import Emulation


async def tap(tab: Tab, x: float, y: float, modifiers: int = 0) -> None:
    emulation = tab.feature(Emulation)
    if not emulation.options.has_touch:
        raise ConflictError("the page has no touch screen: open it with has_touch=True or device=")
    point = cdp.TouchPoint(x * emulation.zoom, y * emulation.zoom)
    # Both go at once, so that cancelling leaves no finger down.
    down = tab.session.send(cdp.Input.DispatchTouchEvent("touchStart", [point], modifiers))
    up = tab.session.send(cdp.Input.DispatchTouchEvent("touchEnd", [], modifiers))
    await down
    await up
