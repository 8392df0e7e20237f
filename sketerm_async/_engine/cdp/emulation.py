"""What a page is told of its device, and input from it."""

from collections.abc import Sequence
from typing import Any

from .base import Command, Data


class MediaFeature(Data):
    name: str
    value: str


class TouchPoint(Data):
    x: float
    y: float


class DragData(Data):
    items: Sequence[dict[str, Any]]
    drag_operations_mask: int
    files: Sequence[str] | None = None


class Emulation:
    class SetDeviceMetricsOverride(Command[None]):
        width: int
        height: int
        device_scale_factor: float
        mobile: bool
        scale: float | None = None
        screen_width: int | None = None
        screen_height: int | None = None
        dont_set_visible_size: bool | None = None

    class SetEmulatedMedia(Command[None]):
        features: Sequence[MediaFeature] | None = None
        media: str | None = None

    class SetFocusEmulationEnabled(Command[None]):
        enabled: bool

    class SetGeolocationOverride(Command[None]):
        latitude: float | None = None
        longitude: float | None = None
        accuracy: float | None = None

    class SetLocaleOverride(Command[None]):
        locale: str | None = None

    class SetScriptExecutionDisabled(Command[None]):
        value: bool

    class SetScrollbarsHidden(Command[None]):
        hidden: bool

    class SetTimezoneOverride(Command[None]):
        timezone_id: str

    class SetTouchEmulationEnabled(Command[None]):
        enabled: bool
        max_touch_points: int | None = None

    class SetVisibleSize(Command[None]):
        width: int
        height: int


class Input:
    class CancelDragging(Command[None]): ...

    class DispatchDragEvent(Command[None]):
        type: str
        x: float
        y: float
        data: DragData

    class DispatchKeyEvent(Command[None]):
        type: str
        modifiers: int | None = None
        text: str | None = None
        unmodified_text: str | None = None
        code: str | None = None
        key: str | None = None
        windows_virtual_key_code: int | None = None
        auto_repeat: bool | None = None
        is_keypad: bool | None = None
        location: int | None = None
        commands: Sequence[str] | None = None

    class DispatchMouseEvent(Command[None]):
        type: str
        x: float
        y: float
        modifiers: int | None = None
        button: str | None = None
        buttons: int | None = None
        click_count: int | None = None
        force: float | None = None
        delta_x: float | None = None
        delta_y: float | None = None

    class DispatchTouchEvent(Command[None]):
        type: str
        touch_points: Sequence[TouchPoint]
        modifiers: int | None = None

    class InsertText(Command[None]):
        text: str
