"""What actions, scrolling and collecting give back."""

from typing import Literal, NamedTuple

import msgspec

import sketerm_async

from ..._wire.page.dialogs import Dialog
from ..._wire.page.navigation import Navigation
from ..._wire.public import public


@public
class ActionResult(msgspec.Struct, frozen=True, kw_only=True):
    """The immediate effects of an action."""

    target: str = ""
    """The element, such as `button "Send"`."""
    url: str
    """The page's address afterwards."""
    value: str | None = None
    """What the field or list holds, if the page changed the input.

    None if it kept it as given. Of a password it is only the length, as in a snapshot.
    """
    navigation: Navigation | None = None
    """How the load ended, if the action started one. A download is one such outcome."""
    popups: tuple["sketerm_async.Page", ...] = ()
    """The pages that it opened."""
    dialogs: tuple[Dialog, ...] = ()
    """The dialogs that it opened, with their answers. A Sketerm reports none."""
    file_chooser: bool = False
    """Whether it opened a file picker, which got no files. Use `upload` for those."""
    closed: bool = False
    """Whether the page closed itself in response, as a sign-in popup does."""


@public
class Box(NamedTuple):
    """A rectangle in CSS pixels, from the corner of the page's viewport."""

    x: float
    y: float
    width: float
    height: float


@public
class ScrollPosition(msgspec.Struct, frozen=True, kw_only=True):
    """The scroll position of a window or a box, in CSS pixels."""

    x: int = 0
    y: int = 0
    max_y: int = 0
    """The value of `y` at the bottom."""
    max_x: int = 0
    """How far `x` can go."""
    viewport: int = 0
    """The height that is visible at once."""
    moved: bool = False


@public
class Row(msgspec.Struct, frozen=True):
    """One row of a list: its text, and the absolute addresses of its links."""

    text: str
    links: tuple[str, ...] = ()


@public
class CollectedRows(msgspec.Struct, frozen=True):
    """The rows of a list from its top, and why collecting stopped."""

    rows: tuple[Row, ...]
    stopped: Literal["end", "max_rows", "timeout"]

    @property
    def complete(self) -> bool:
        """Whether the end of the list was reached."""
        return self.stopped == "end"

    @property
    def texts(self) -> list[str]:
        """The text of each row."""
        return [row.text for row in self.rows]

    def __repr__(self) -> str:
        return f"<CollectedRows {len(self.rows)}, stopped at {self.stopped}>"
