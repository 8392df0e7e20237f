"""What actions, scrolling and collecting give back."""

from typing import Literal, NamedTuple

import msgspec

import sketerm_async

from ..._wire.page.dialogs import Dialog
from ..._wire.page.navigation import Navigation
from ..._wire.public import public


@public
class ActionResult(msgspec.Struct, frozen=True, kw_only=True):
    """What an action such as `click` or `fill` caused: a navigation, popups or dialogs."""

    target: str = ""
    """The element that was acted on, such as `button "Send"`."""
    url: str
    """The page's URL after the action."""
    value: str | None = None
    """The field's value if the page changed your input, as an input mask does, or else None.

    For a password it is only the length, as in a snapshot.
    """
    navigation: Navigation | None = None
    """The result of the navigation or download that the action started, if any."""
    popups: tuple["sketerm_async.Page", ...] = ()
    """The pages that the action opened."""
    dialogs: tuple[Dialog, ...] = ()
    """The dialogs that the action opened, with their answers. A Sketerm reports none."""
    file_chooser: bool = False
    """Whether the action opened a file chooser. It got no files: use `upload` for that."""
    closed: bool = False
    """Whether the page closed itself in response, as a sign-in popup does."""


@public
class Box(NamedTuple):
    """A rectangle in CSS pixels, relative to the top left corner of the viewport."""

    x: float
    y: float
    width: float
    height: float


@public
class ScrollPosition(msgspec.Struct, frozen=True, kw_only=True):
    """The scroll position of a window or a scrollable element, in CSS pixels."""

    x: int = 0
    y: int = 0
    max_y: int = 0
    """The value of `y` at the bottom."""
    max_x: int = 0
    """The largest possible `x`."""
    viewport: int = 0
    """The height that is visible at once."""
    moved: bool = False
    """Whether the call changed the position."""


@public
class Row(msgspec.Struct, frozen=True):
    """One row from `Locator.collect`: its text, and the absolute URLs of its links."""

    text: str
    links: tuple[str, ...] = ()


@public
class CollectedRows(msgspec.Struct, frozen=True):
    """The result of `Locator.collect`: the rows from the top of the list, and why it stopped."""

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
