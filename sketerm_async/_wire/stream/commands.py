"""What a client sends on a page stream, and how each message's body is laid out."""

import struct
from collections.abc import Collection, Iterator
from typing import ClassVar, Self

from msgspec import Struct, structs

from ..errors import InvalidArgsError
from ..input.events import (
    MAX_COORDINATE,
    InputEvent,
    KeyAction,
    KeyEvent,
    MouseButton,
    PointerAction,
    PointerEvent,
    TextEvent,
    WheelEvent,
    split_text,
)
from ..input.keys import Modifier, parse_chord
from .events import head, is_viewport, require, utf8, whole

TOKEN_LENGTH = 32
MAX_KEY_NAME_BYTES = 64

# CEF's flags, not DevTools'. The other five of the nine (locks and held buttons) are legal and
# ignored.
_MODIFIER_BITS = {Modifier.SHIFT: 2, Modifier.CTRL: 4, Modifier.ALT: 8, Modifier.META: 128}
_ALL_MODIFIER_BITS = 511

# In the order of their numbers on the wire.
_POINTER_ACTIONS = (PointerAction.MOVE, PointerAction.DOWN, PointerAction.UP, PointerAction.LEAVE)
_BUTTONS = (MouseButton.LEFT, MouseButton.MIDDLE, MouseButton.RIGHT)
_KEY_ACTIONS = (KeyAction.DOWN, KeyAction.UP)


def _bits(modifiers: Collection[str]) -> int:
    return sum(bit for modifier, bit in _MODIFIER_BITS.items() if modifier in modifiers)


def _modifiers(bits: int) -> list[Modifier]:
    return [modifier for modifier, bit in _MODIFIER_BITS.items() if bits & bit]


def _check_ranges(mods: int, *pixels: int) -> None:
    require(mods <= _ALL_MODIFIER_BITS, "value", f"modifier bits {mods:#x}")
    require(all(abs(each) <= MAX_COORDINATE for each in pixels), "value", "input is too far away")


class Auth(Struct, frozen=True):
    """The first message, and only the first."""

    tag: ClassVar[int] = 1

    token: str

    def __repr__(self) -> str:
        return "Auth(<token>)"

    def _pack(self) -> bytes:
        return self.token.encode()

    @classmethod
    def _unpack(cls, body: memoryview) -> Self:
        require(len(body) == TOKEN_LENGTH, "size", f"a token of {len(body)} bytes")
        return cls(utf8(body, "the token"))


class Pointer(Struct, frozen=True):
    tag: ClassVar[int] = 16

    action: int
    x: int
    y: int
    button: int
    clicks: int
    mods: int

    @property
    def event(self) -> PointerEvent:
        return PointerEvent(
            action=_POINTER_ACTIONS[self.action],
            x=self.x,
            y=self.y,
            button=_BUTTONS[self.button],
            clicks=self.clicks,
            modifiers=_modifiers(self.mods),
        )

    def _pack(self) -> bytes:
        return struct.pack("<BiiBBI", *structs.astuple(self))

    @classmethod
    def _unpack(cls, body: memoryview) -> Self:
        self = cls(*whole("<BiiBBI", body, "a pointer event"))
        require(self.action < len(_POINTER_ACTIONS), "value", f"pointer action {self.action}")
        require(self.button < len(_BUTTONS), "value", f"button {self.button}")
        require(1 <= self.clicks <= 3, "value", f"{self.clicks} clicks")
        _check_ranges(self.mods, self.x, self.y)
        return self


class Wheel(Struct, frozen=True):
    tag: ClassVar[int] = 17

    x: int
    y: int
    dx: int
    dy: int
    mods: int

    @property
    def event(self) -> WheelEvent:
        modifiers = _modifiers(self.mods)
        return WheelEvent(x=self.x, y=self.y, dx=self.dx, dy=self.dy, modifiers=modifiers)

    def _pack(self) -> bytes:
        return struct.pack("<iiiiI", *structs.astuple(self))

    @classmethod
    def _unpack(cls, body: memoryview) -> Self:
        self = cls(*whole("<iiiiI", body, "a wheel event"))
        _check_ranges(self.mods, self.x, self.y, self.dx, self.dy)
        return self


class KeyEdge(Struct, frozen=True):
    tag: ClassVar[int] = 18

    action: int
    mods: int
    name: str

    @property
    def event(self) -> KeyEvent:
        action = _KEY_ACTIONS[self.action]
        return KeyEvent(action=action, key=self.name, modifiers=_modifiers(self.mods))

    def _pack(self) -> bytes:
        name = self.name.encode()
        return struct.pack("<BIH", self.action, self.mods, len(name)) + name

    @classmethod
    def _unpack(cls, body: memoryview) -> Self:
        action, mods, length, raw = head("<BIH", body, "a key event")
        require(len(raw) == length, "size", f"a key's name is not {length} bytes long")
        require(action < len(_KEY_ACTIONS), "value", f"key action {action}")
        _check_ranges(mods)
        name = utf8(raw, "a key's name")
        require(length <= MAX_KEY_NAME_BYTES and _is_key(name), "value", "an unknown key name")
        return cls(action, mods, name)


def _is_key(name: str) -> bool:
    try:
        parse_chord(name, wire_only=True)
    except InvalidArgsError:
        return False
    return True


class Text(Struct, frozen=True):
    tag: ClassVar[int] = 19

    text: str

    @property
    def event(self) -> TextEvent | None:
        return TextEvent(text=self.text) if self.text else None

    def __repr__(self) -> str:
        return f"Text(<{len(self.text)} characters>)"

    def _pack(self) -> bytes:
        return self.text.encode()

    @classmethod
    def _unpack(cls, body: memoryview) -> Self:
        return cls(utf8(body, "text"))


class Focus(Struct, frozen=True):
    tag: ClassVar[int] = 20

    focused: bool

    def _pack(self) -> bytes:
        return bytes([self.focused])

    @classmethod
    def _unpack(cls, body: memoryview) -> Self:
        (focused,) = whole("<B", body, "a focus change")
        require(focused <= 1, "value", f"focus {focused}")
        return cls(bool(focused))


class Resize(Struct, frozen=True):
    tag: ClassVar[int] = 21

    width: int
    height: int

    def _pack(self) -> bytes:
        return struct.pack("<II", self.width, self.height)

    @classmethod
    def _unpack(cls, body: memoryview) -> Self:
        width, height = whole("<II", body, "a resize")
        require(is_viewport(width, height), "value", f"a resize to {width}x{height}")
        return cls(width, height)


class Ack(Struct, frozen=True):
    tag: ClassVar[int] = 22

    serial: int

    def _pack(self) -> bytes:
        return struct.pack("<Q", self.serial)

    @classmethod
    def _unpack(cls, body: memoryview) -> Self:
        return cls(*whole("<Q", body, "an acknowledgement"))


Command = Auth | Pointer | Wheel | KeyEdge | Text | Focus | Resize | Ack


def commands_for(event: InputEvent) -> Iterator[Pointer | Wheel | KeyEdge | Text]:
    """The messages that carry `event`: a press takes two, and long text several."""
    match event:
        case PointerEvent():
            action = _POINTER_ACTIONS.index(event.action)
            button = _BUTTONS.index(event.button)
            yield Pointer(action, event.x, event.y, button, event.clicks, _bits(event.modifiers))
        case WheelEvent():
            yield Wheel(event.x, event.y, event.dx, event.dy, _bits(event.modifiers))
        case KeyEvent():
            for number, action_name in enumerate(_KEY_ACTIONS):
                if event.action in (action_name, KeyAction.PRESS):
                    yield KeyEdge(number, _bits(event.modifiers), event.chord.wire)
        case TextEvent():
            yield from map(Text, split_text(event.text))
        case _:
            raise InvalidArgsError(f"expected an input event, not {type(event).__name__}")
