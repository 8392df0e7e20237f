"""A command for a locator, and the answer of one try at it."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from .events import MouseButton
from .files import WireFile
from .keys import Modifier
from .locators import Step

MAX_MOVES = 1000

Steps = Sequence[Step]
ElementState = Literal[
    "visible", "hidden", "attached", "detached", "enabled", "disabled", "editable", "steady"
]
"""A state for `Locator.wait_for`. `"steady"` means not moving."""
ScrollTo = Literal["top", "bottom", "page_up", "page_down"]
"""A destination for `Page.scroll`."""
BoxScrollTo = Literal[ScrollTo, "page_left", "page_right"]
"""A destination for `Locator.scroll`."""
Point = tuple[float, float]
Action = Literal[
    "click", "hover", "focus", "fill", "type", "press", "check", "select", "drag", "upload",
    "reveal", "blur", "select_text", "drop",
]  # fmt: skip
Query = Literal[
    "count", "texts", "text", "attribute", "value", "visible", "enabled", "checked", "box", "ref",
    "scroll", "rows", "scroll_back", "collect", "wait", "id", "ids", "read", "read_all",
]  # fmt: skip
# The keys of `FACTS` in facts.js.
Fact = Literal[
    "texts", "text_content", "inner_html", "document_html", "attribute", "css", "role", "name",
    "description", "error_message", "editable", "focused", "empty", "mixed", "values",
    "share_in_view", "aria_tree",
]  # fmt: skip


class Choice(Struct, frozen=True):
    """An option of a list. `either` is a label or a value; `loose` is Sketerm's search."""

    by: Literal["either", "label", "value", "index", "loose"]
    text: str = ""
    index: int = 0


class Command(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One thing to do with a locator. Each verb reads only some of the fields.

    With no locator, a position is one in the window. A drag passes through the window's points
    `via`. `patience` bounds the wait for the element to be ready, apart from that for a load.
    With `main`, scrolling the root element moves the page's main box if the window cannot move.

    While one of `overlays` shows, an action ends with a `ConflictError` whose details name them,
    for the client to have them dealt with. With `resumed` it has just done that.
    """

    verb: Action | Query
    text: str = ""
    secret: bool = False
    delay: Annotated[float, Meta(ge=0)] = 0
    button: MouseButton = MouseButton.LEFT
    count: Annotated[int, Meta(ge=1, le=3)] = 1
    modifiers: tuple[Modifier, ...] = ()
    # Whether keys that are held count for nothing.
    only_modifiers: bool = False
    # The moves in which the pointer gets there, if the caller has said.
    moves: Annotated[int, Meta(ge=0, le=MAX_MOVES)] = 0
    trial: bool = False
    scrolls: bool = True
    overlays: tuple[tuple[Step, ...], ...] = ()
    resumed: bool = False
    fact: Fact | None = None
    data: dict[str, str] | None = None
    position: tuple[float, float] | None = None
    force: bool = False
    touch: bool = False
    checked: bool = True
    choices: tuple[Choice, ...] = ()
    files: tuple[str | WireFile, ...] = ()
    other: tuple[Step, ...] = ()
    other_position: tuple[float, float] | None = None
    dx: float = 0
    dy: float = 0
    state: ElementState = "visible"
    via: tuple[Point, ...] = ()
    to: BoxScrollTo | None = None
    main: bool = False
    patience: float = 0
    max_rows: int = 0
    idle: float = 1

    def __repr__(self) -> str:
        return f"<Command {self.verb}>"


class Answer(Struct, kw_only=True):
    """One try in the page. `check` names what does not hold yet, and `error` a refusal."""

    value: Any = None
    point: tuple[int, int] | None = None
    target: str = ""
    ref: str | None = None
    check: str | None = None
    error: str | None = None
    why: str = ""
    candidates: list[str] = []
    frames: bool = False
    nudge: bool = False
    label: str = ""
    select_all: str = ""
