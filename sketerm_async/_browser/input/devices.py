"""Raw input at coordinates, and the size and colour scheme of the viewport."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Literal

import anyio
from msgspec.structs import replace

from ..._wire.arguments.content import ClipboardArguments
from ..._wire.arguments.input import InputArguments, MediaArguments, ResizeArguments
from ..._wire.durations import check_duration
from ..._wire.errors import InvalidArgsError
from ..._wire.input.events import (
    MAX_BATCH_EVENTS,
    Button,
    InputEvent,
    KeyEvent,
    PointerEvent,
    TextEvent,
    WheelEvent,
    check_text,
    chord_events,
    click_events,
    events_to_wire,
)
from ..._wire.input.keys import MODIFIER_KEYS, Modifier, parse_chord
from ..._wire.public import public
from ..base.faces import PageBase
from ..base.option_checks import check_viewport

_MODIFIER_OF = {key.key: modifier for modifier, key in MODIFIER_KEYS.items()}


class DeviceMethods(PageBase):
    """Raw input and the viewport."""

    @cached_property
    def mouse(self) -> Mouse:
        """The mouse, for input at coordinates, as on a canvas."""
        return Mouse(self)

    @cached_property
    def keyboard(self) -> Keyboard:
        """The keyboard, for raw key presses and for holding keys down."""
        return Keyboard(self)

    async def clipboard_text(self, *, timeout: float | None = None) -> str:
        """Return the text on the clipboard, such as what a Copy button put there. Engine only.

        The pages of one browser share a clipboard. In a window it is the desktop's.
        """
        return str((await self._core.call(ClipboardArguments(), timeout=timeout)).facts["text"])

    async def send_input(
        self, events: Iterable[InputEvent], *, timeout: float | None = None
    ) -> int:
        """Send a batch of 1 to 64 raw mouse, wheel, key and text events.

        Returns the number sent, in which a key press counts as two. If one event is invalid, none
        is sent. Once sent, all arrive, even if this is cancelled. A `down` stays held until its
        `up`, and each event carries its own modifiers. It does not check or wait for their effects.
        """
        items = events_to_wire(events)
        if not 0 < len(items) <= MAX_BATCH_EVENTS:
            raise InvalidArgsError(
                f"a batch holds 1 to {MAX_BATCH_EVENTS} events, not {len(items)}"
            )
        return (await self._core.run(InputArguments(events=items), timeout=timeout)).sent

    async def resize(
        self, width: int, height: int, *, timeout: float | None = None
    ) -> tuple[int, int]:
        """Set the viewport size in CSS pixels, like `set_viewport_size`, and return the new size.

        Snapshot refs stay valid. A Sketerm keeps the size between 320x240 and 3840x2160.
        """
        check_viewport((width, height))
        arguments = ResizeArguments(width=width, height=height, unclamped=True)
        size = await self._core.run(arguments, timeout=timeout)
        return size.width, size.height

    async def emulate_media(
        self,
        *,
        color_scheme: Literal["light", "dark", "default"] | None = None,
        reduced_motion: Literal["reduce", "no-preference", "default"] | None = None,
        media: Literal["screen", "print", "default"] | None = None,
        forced_colors: Literal["active", "none", "default"] | None = None,
        contrast: Literal["more", "no-preference", "default"] | None = None,
    ) -> None:
        """Emulate CSS media features, such as dark mode or print, with no reload. Engine only.

        None leaves a setting unchanged, and `"default"` restores the browser's own.
        """
        arguments = MediaArguments(
            color_scheme=color_scheme,
            reduced_motion=reduced_motion,
            media=media,
            forced_colors=forced_colors,
            contrast=contrast,
        )
        await self._core.call(arguments)


@public
class Keyboard:
    """Raw keyboard input, as `Page.keyboard`. Held modifiers also apply to `Page.mouse`."""

    def __init__(self, page: DeviceMethods) -> None:
        self._page = page
        self._held: set[Modifier] = set()

    async def down(self, key: str) -> None:
        """Hold a key until `up`."""
        if modifier := _MODIFIER_OF.get(parse_chord(key).key.key):
            self._held.add(modifier)
        await self._send([KeyEvent(action="down", key=key)])

    async def up(self, key: str) -> None:
        """Release a key."""
        self._held -= {_MODIFIER_OF.get(parse_chord(key).key.key)}
        await self._send([KeyEvent(action="up", key=key)])

    async def press(self, key: str) -> None:
        """Press a key or a combination. Unlike `Page.press`, it waits for no navigation."""
        await self._send(chord_events(parse_chord(key)))

    async def type(self, text: str, *, delay: float = 0) -> None:
        """Press a key for each character, `delay` seconds apart, with any held modifiers.

        Unlike `Page.type`, this does not check the field's value or wait for a navigation.
        """
        check_text(text)
        delay, text = delay and check_duration("delay", delay), text.replace("\r\n", "\n")
        size = 1 if delay else MAX_BATCH_EVENTS // 2
        for at in range(0, len(text), size):
            await anyio.sleep(delay if at else 0)
            await self._send(KeyEvent(key=key) for key in text[at : at + size])

    async def insert_text(self, text: str) -> None:
        """Insert text at the caret. The page gets input events but no key events."""
        await self._page.send_input([TextEvent(text=text)])

    async def _send(self, events: Iterable[InputEvent]) -> None:
        await self._page.send_input(
            event
            if isinstance(event, TextEvent)
            else replace(event, modifiers=frozenset({*event.modifiers, *self._held}))
            for event in events
        )


@public
class Mouse:
    """Raw mouse input, as `Page.mouse`. Coordinates are CSS pixels from the viewport's top left."""

    def __init__(self, page: DeviceMethods) -> None:
        self._send = page.keyboard._send  # noqa: SLF001
        self._x = self._y = 0

    async def move(self, x: float, y: float, *, steps: int = 1) -> None:
        """Move the mouse to a point, in 1 to 64 equal `steps`."""
        if not (isinstance(steps, int) and 0 < steps <= MAX_BATCH_EVENTS):
            raise InvalidArgsError(f"steps must be from 1 to {MAX_BATCH_EVENTS}, not {steps!r}")
        from_x, from_y = self._x, self._y
        to_x, to_y = self._go(x, y)
        # The browser would merge moves that it gets together.
        for n in range(1, steps + 1):
            x, y = from_x + (to_x - from_x) * n // steps, from_y + (to_y - from_y) * n // steps
            await self._send([PointerEvent(x=x, y=y)])

    async def down(self, *, button: Button = "left") -> None:
        """Press a mouse button at the current position, and hold it until `up`."""
        await self._send([PointerEvent(action="down", x=self._x, y=self._y, button=button)])

    async def up(self, *, button: Button = "left") -> None:
        """Release a mouse button."""
        await self._send([PointerEvent(action="up", x=self._x, y=self._y, button=button)])

    async def click(self, x: float, y: float, *, button: Button = "left", count: int = 1) -> None:
        """Move to a point and click whatever is there, `count` times."""
        if count not in (1, 2, 3):
            raise InvalidArgsError(f"count must be 1, 2 or 3, not {count!r}")
        await self._send(click_events(*self._go(x, y), button=button, count=count))

    async def double_click(self, x: float, y: float, *, button: Button = "left") -> None:
        """Move to a point and double-click whatever is there."""
        await self.click(x, y, button=button, count=2)

    async def wheel(self, *, dx: int = 0, dy: int = 0) -> None:
        """Turn the mouse wheel where the mouse is. A positive `dy` scrolls down, in CSS pixels."""
        await self._send([WheelEvent(x=self._x, y=self._y, dx=dx, dy=dy)])

    def _go(self, x: float, y: float) -> tuple[int, int]:
        # The event checks and rounds them.
        event = PointerEvent(x=x, y=y)  # type: ignore[arg-type]
        self._x, self._y = event.x, event.y
        return event.x, event.y
