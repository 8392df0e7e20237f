"""What the viewer's page may send."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from ..._wire.arguments.person import (
    Choose,
    FilePart,
    FilesSent,
    Fit,
    Paste,
    Scroll,
    SignIn,
    Tagged,
    Touch,
)
from ..._wire.input.events import InputEvent, KeyEvent, PointerEvent, TextEvent, WheelEvent


class Pointer(Tagged):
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


class Wheel(Tagged):
    x: int
    y: int
    dx: int
    dy: int
    modifiers: list[str]

    def event(self) -> InputEvent:
        return WheelEvent(**msgspec.structs.asdict(self))


class Key(Tagged):
    action: Literal["down", "up"]
    key: str
    modifiers: list[str]

    def event(self) -> InputEvent:
        return KeyEvent(**msgspec.structs.asdict(self))


class Text(Tagged):
    text: str

    def event(self) -> InputEvent:
        return TextEvent(text=self.text)


class Goto(Tagged):
    url: Annotated[str, Meta(max_length=65536)]


class Press(Tagged):
    """One of the toolbar's buttons."""

    button: Literal["back", "forward", "reload", "resend", "stop", "close", "handback"]


class Answer(Tagged):
    """To the page's dialog of that number."""

    number: int
    accept: bool
    text: str


class Release(Tagged):
    """The person's window lost focus, so no release of what they hold will be reported."""


class Drawn(Tagged):
    pass


Input = Pointer | Wheel | Key | Text
# These go to the engine as they are.
Passed = Touch | Paste | SignIn | Choose | FilePart | FilesSent | Scroll | Fit
Message = Input | Passed | Goto | Press | Answer | Release | Drawn

read_message = msgspec.json.Decoder(Message).decode
