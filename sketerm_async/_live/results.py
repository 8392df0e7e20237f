"""What a live session's commands answer. The field names are the wire's."""

from typing import Literal

from msgspec import Struct

from .._wire.public import public


@public
class LiveReceipt(Struct, frozen=True):
    """The latest document that a tab of a live session loaded, for a program or the person.

    `sequence` counts the tab's documents. `occurred_at` is UTC in ISO 8601, and None while
    `sequence` is 0. A change of the URL's fragment or of the history state is not a new document.
    """

    sequence: int
    occurred_at: str | None
    url: str
    type: Literal["navigate", "reload", "back_forward", "prerender", "unknown"]


@public
class LiveStatus(Struct, frozen=True):
    """A live session's status. `revision` counts programs' actions, but never the person's."""

    phase: str
    """The session's state. A running session reports `"ready"`."""
    active_tab: int
    tab_count: int
    revision: int
    navigation: LiveReceipt


@public
class LiveTab(Struct, frozen=True):
    """A tab of a live session. Its `index` is never reused."""

    index: int
    title: str
    url: str
    active: bool
    revision: int
    navigation: LiveReceipt


@public
class LiveControl(Struct, frozen=True, omit_defaults=True):
    """A link, button or field, without its value. `has_value` is None unless it is a field."""

    kind: str
    name: str
    attributes: dict[str, str | bool]
    has_value: bool | None = None


@public
class LiveInspection(Struct, frozen=True):
    """The result of `LiveSession.inspect`. `truncated` says that some of it was left out."""

    active_tab: int
    url: str
    title: str
    text: str
    controls: tuple[LiveControl, ...]
    focus: LiveControl | None
    revision: int
    navigation: LiveReceipt
    truncated: bool


@public
class LiveScreenshot(Struct, frozen=True):
    """The PNG file that the session wrote: its absolute path, and its size in pixels."""

    path: str
    width: int
    height: int
    revision: int


class Revision(Struct, frozen=True):
    revision: int


class Closing(Struct, frozen=True):
    closing: bool
