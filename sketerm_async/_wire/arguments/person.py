"""What a person does to a page through the viewer, beyond what a stream carries."""

from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, Struct

from .base import NoResult, Result, TabArguments
from .hooks import HookOpenArguments

MAX_CLIPBOARD_CHARS = 250_000
MAX_UPLOAD_BYTES = 100 * 1024 * 1024

Coordinate = Annotated[float, Meta(ge=-100_000, le=100_000)]


class Tagged(Struct, tag_field="type", tag=str.lower):
    pass


class Touch(Tagged):
    """Of one finger."""

    action: Literal["start", "move", "end", "cancel"]
    x: Coordinate = 0
    y: Coordinate = 0


class Paste(Tagged):
    """`copies` counts the page's copies that their own clipboard has caught up with."""

    text: Annotated[str, Meta(max_length=MAX_CLIPBOARD_CHARS)]
    copies: int = 0


class Go(Tagged):
    """`resend` reloads even a page that came from a form."""

    step: Literal["back", "forward", "reload", "resend", "stop", "url"]
    url: str = ""


class SignIn(Tagged):
    origin: str
    username: str
    password: str

    def __repr__(self) -> str:
        return "<SignIn>"


class Choose(Tagged):
    """A value for the field whose picker they were shown."""

    value: str


class FilePart(Tagged):
    """The next bytes of file number `index` for the page's file chooser."""

    chooser: int
    index: Annotated[int, Meta(ge=0, lt=1000)]
    name: str
    data: bytes


class FilesSent(Tagged):
    chooser: int


class Scroll(Tagged):
    """Drag a scrollbar. `to` is from 0 to 1."""

    bar: int
    to: Annotated[float, Meta(ge=0, le=1)]


class Fit(Tagged):
    """One that they did not ask for is undone when they leave."""

    width: int
    height: int
    is_automatic: bool = False


class Unfit(Tagged):
    """The one for whom the page was fitted unasked has left."""


Deed = Unfit | Touch | Paste | Go | SignIn | Choose | FilePart | FilesSent | Scroll | Fit


class PersonArguments(HookOpenArguments, kw_only=True):
    tool: ClassVar[str] = "web_person"


class DeedArguments(TabArguments[NoResult], kw_only=True):
    """Input comes this way too, so that it keeps its order with a paste."""

    tool: ClassVar[str] = "web_person_does"
    token: str
    events: list[Any] | None = None
    deed: Deed | None = None


class ScrollbarsResult(Result, kw_only=True):
    """As the viewer's script takes them."""

    bars: list[Any]


class ScrollbarsArguments(TabArguments[ScrollbarsResult], kw_only=True):
    tool: ClassVar[str] = "web_scrollbars"
    # Boxes that scroll are looked for under this point.
    x: Coordinate = -1
    y: Coordinate = -1


class MotionResult(Result, kw_only=True):
    # In base64.
    jpeg: str | None


class MotionArguments(TabArguments[MotionResult], kw_only=True):
    tool: ClassVar[str] = "web_motion"


class ControlsResult(Result, kw_only=True):
    """Each has the keys of a `LiveControl`."""

    controls: list[dict[str, Any]]
    focus: dict[str, Any] | None


class ControlsArguments(TabArguments[ControlsResult], kw_only=True):
    tool: ClassVar[str] = "web_controls"
    max: int = 500
