"""What the viewer's page may send."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from ..._wire.input.events import InputEvent, KeyEvent, PointerEvent, TextEvent, WheelEvent


class _Message(Struct, tag_field="type", tag=str.lower):
    pass


class Pointer(_Message):
    action: Literal["move", "down", "up", "leave"]
    x: int
    y: int
    button: Literal["left", "middle", "right"]
    clicks: int
    modifiers: list[str]

    def event(self) -> InputEvent:
        fields = msgspec.structs.asdict(self)
        fields["clicks"] = min(self.clicks, 3)
        return PointerEvent(**fields)


class Wheel(_Message):
    x: int
    y: int
    dx: int
    dy: int
    modifiers: list[str]

    def event(self) -> InputEvent:
        return WheelEvent(**msgspec.structs.asdict(self))


class Key(_Message):
    action: Literal["down", "up"]
    key: str
    modifiers: list[str]

    def event(self) -> InputEvent:
        return KeyEvent(**msgspec.structs.asdict(self))


class Text(_Message):
    text: str

    def event(self) -> InputEvent:
        return TextEvent(text=self.text)


class Goto(_Message):
    url: Annotated[str, Meta(max_length=65536)]


class Fit(_Message):
    width: int
    height: int


class Press(_Message):
    """One of the toolbar's buttons."""

    button: Literal["back", "forward", "reload", "close", "handback"]


class Answer(_Message):
    """To the page's dialog of that number."""

    number: int
    accept: bool
    text: str


class Release(_Message):
    """The person's window lost focus, so no release of what they hold will be reported."""


class Drawn(_Message):
    pass


Message = Pointer | Wheel | Key | Text | Goto | Fit | Press | Answer | Release | Drawn

read_message = msgspec.json.Decoder(Message).decode
