"""Actions, locators, raw input and dialogs."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal

import msgspec

from ..input.commands import Command, ScrollTo
from ..input.events import MAX_BATCH_EVENTS
from ..input.files import WireFile
from ..input.locators import Step
from ..page.dialogs import Dialog
from ..page.navigation import Navigation, WaitUntil
from .base import FollowUp, R, Result, TabArguments, Unsigned, always
from .facts import SnapshotFacts, TabFacts

NodeAction = Literal["click", "focus", "set_value", "scroll_into_view", "hover"]
ActionWait = WaitUntil | Literal["none"]


class Effects(Result, kw_only=True):
    """What an action has set off. `started` is the load that it began."""

    loading_after: bool = always(False)
    navigated_to: str | None = None
    started: Navigation | None = None
    popups: tuple[TabFacts, ...] = ()
    dialogs: tuple[Dialog, ...] = ()
    file_chooser: bool = False


class FollowUpResult(Effects, kw_only=True):
    """With the tree afterwards, or else the reason that it could not be read."""

    delta_kind: str | None = None
    delta: str | None = None
    delta_truncated: bool = False
    delta_total_lines: int | None = None
    delta_error: str | None = None
    scope: int | None = None
    scope_state: str | None = None


class FollowUpArguments(TabArguments[R], kw_only=True):
    scope: Unsigned | None = None
    snapshot: FollowUp = "delta"
    max_chars: int = 0


class TargetArguments(FollowUpArguments[R], kw_only=True):
    id: Unsigned | None = None
    name: str | None = None
    role: str | None = None
    nth: Unsigned = 0
    within: int | None = None
    within_text: str | None = None


class ActResult(FollowUpResult, kw_only=True):
    id: int = always(0)
    action: str = always("")
    acted: bool = always(True)
    detail: str = always("")
    motion: str = always("direct")


class ActArguments(TargetArguments[ActResult], kw_only=True):
    tool: ClassVar[str] = "web_act"
    action: NodeAction = "click"
    value: str | None = None
    motion: Literal["direct", "replay"] = "direct"


class UploadedFile(Result, kw_only=True):
    path: str
    bytes: int = always(0)


class UploadResult(FollowUpResult, kw_only=True):
    id: int = always(0)
    uploaded: bool = always(True)
    files: Sequence[UploadedFile] = always(())
    multiple: bool = always(False)


class UploadArguments(TargetArguments[UploadResult], kw_only=True):
    tool: ClassVar[str] = "web_upload"
    files: Annotated[tuple[str, ...], msgspec.Meta(min_length=1, max_length=32)]


class KeyResult(FollowUpResult, kw_only=True):
    keys: str = always("")
    count: int = always(0)


class KeyArguments(FollowUpArguments[KeyResult], kw_only=True):
    tool: ClassVar[str] = "web_key"
    keys: str


class InputResult(Result, kw_only=True):
    """How many events were sent, in all and of each type."""

    sent: int
    pointer: int = always(0)
    wheel: int = always(0)
    key: int = always(0)
    text: int = always(0)


class InputArguments(TabArguments[InputResult], kw_only=True):
    tool: ClassVar[str] = "web_input"
    events: Annotated[list[Any], msgspec.Meta(min_length=1, max_length=MAX_BATCH_EVENTS)]


class ScrollResult(Result, kw_only=True):
    """`before` and `after` have the keys of a `ScrollPosition`."""

    how: str = always("")
    before: dict[str, Any]
    after: dict[str, Any]
    moved: bool = always(False)


class ScrollArguments(TabArguments[ScrollResult], kw_only=True):
    tool: ClassVar[str] = "web_scroll"
    dx: int = 0
    dy: int = 0
    to: Unsigned | ScrollTo | None = None
    motion: Literal["direct", "replay"] = "direct"


class ResizeResult(SnapshotFacts, kw_only=True):
    width: int
    height: int


class ResizeArguments(TabArguments[ResizeResult], kw_only=True):
    tool: ClassVar[str] = "web_resize"
    width: int
    height: int
    snapshot: FollowUp = "none"
    # The extension "viewport_control": any size that a page can be opened with.
    unclamped: bool = False


class MediaResult(Result, kw_only=True):
    color_scheme: str | None
    reduced_motion: str | None


class MediaArguments(TabArguments[MediaResult], kw_only=True):
    tool: ClassVar[str] = "web_media"
    # None leaves one as it is, and "default" takes its emulation away.
    color_scheme: Literal["light", "dark", "default"] | None = None
    reduced_motion: Literal["reduce", "no-preference", "default"] | None = None
    media: Literal["screen", "print", "default"] | None = None
    forced_colors: Literal["active", "none", "default"] | None = None
    contrast: Literal["more", "no-preference", "default"] | None = None


class DialogResult(Result, kw_only=True):
    total: int
    dialogs: list[Dialog]


class DialogArguments(TabArguments[DialogResult], kw_only=True):
    tool: ClassVar[str] = "web_dialog"
    action: Literal["list", "arm", "disarm", "wait", "answer"] = "list"
    token: str = ""
    # For a rule, None holds each dialog for up to `timeout_ms`, until it is answered.
    accept: bool | None = None
    text: str | None = None
    after: int = 0
    answered: bool = True
    number: int = 0


class LocatorResult(Effects, kw_only=True):
    """`target` describes the element, and `held` is the value that a field has afterwards."""

    target: str
    held: str | None = always(None)


class LocatorQueryResult(Result, kw_only=True):
    value: Any


class CommandArguments(TabArguments[R], kw_only=True):
    steps: tuple[Step, ...] = ()
    command: Command
    wait_until: ActionWait = "load"
    # Comes back in the error of a page that closes itself in response to this action.
    token: str | None = None


class LocatorArguments(CommandArguments[LocatorResult], kw_only=True):
    tool: ClassVar[str] = "web_locator"


class ChooserResult(Result, kw_only=True):
    """`number` counts the pickers that were caught, and `id` is that of the last one's input."""

    number: int
    id: int = 0
    multiple: bool = False


class ChooserArguments(TabArguments[ChooserResult], kw_only=True):
    tool: ClassVar[str] = "web_file_chooser"
    action: Literal["arm", "disarm", "wait", "give"]
    token: str = ""
    number: int = 0
    files: tuple[str | WireFile, ...] = ()


class PopupResult(Result, kw_only=True):
    mark: int | None = None
    popup: TabFacts | None = None
    closed: bool | None = None


class PopupArguments(TabArguments[PopupResult], kw_only=True):
    tool: ClassVar[str] = "web_popup"
    after: int | None = None
    wait_until: ActionWait = "load"


class LocatorQueryArguments(CommandArguments[LocatorQueryResult], kw_only=True):
    tool: ClassVar[str] = "web_locator_query"


class LocatorWaitArguments(CommandArguments[LocatorQueryResult], kw_only=True):
    tool: ClassVar[str] = "web_locator_wait"
