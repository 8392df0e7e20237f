"""Making a `<select>`'s open list visible to a stream. See `pickers.js`."""

import contextlib

from ..._wire.errors import FailedError
from ..._wire.input.events import InputEvent, KeyEvent, PointerEvent
from ..core.frames import Frame
from ..input.devices import Devices

_OPENING_KEYS = ("Space", "Enter", "ArrowDown", "ArrowUp", "F4")


def may_open_picker(event: InputEvent) -> bool:
    if isinstance(event, KeyEvent):
        return event.action == "up" and event.chord.key.code in _OPENING_KEYS
    return isinstance(event, PointerEvent) and (event.action, event.button) == ("up", "left")


async def draw_picker_in_page(devices: Devices) -> None:
    frame: Frame | None = devices.tab.main
    with contextlib.suppress(FailedError):
        while frame:
            answer = await frame.call("drawPickerInPage")
            if answer == "closed":
                await devices.send([KeyEvent(key="Space")])
            frame = await frame.call_for_frame("pickerFrame") if answer == "frame" else None
