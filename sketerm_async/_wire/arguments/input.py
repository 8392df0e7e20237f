"""Actions, locators, raw input and dialogs."""

from typing import Annotated, Any, ClassVar, Literal

import msgspec

from ..input.commands import Command, ScrollTo
from ..input.events import MAX_BATCH_EVENTS
from ..input.locators import Step
from ..page.navigation import WaitUntil
from .base import FollowUp, TabArguments, Unsigned

NodeAction = Literal["click", "focus", "set_value", "scroll_into_view", "hover"]
ActionWait = WaitUntil | Literal["none"]


class FollowUpArguments(TabArguments, kw_only=True):
    scope: Unsigned | None = None
    snapshot: FollowUp = "delta"
    max_chars: int = 0


class TargetArguments(FollowUpArguments, kw_only=True):
    id: Unsigned | None = None
    name: str | None = None
    role: str | None = None
    nth: Unsigned = 0
    within: int | None = None
    within_text: str | None = None


class ActArguments(TargetArguments, kw_only=True):
    tool: ClassVar[str] = "web_act"
    action: NodeAction = "click"
    value: str | None = None
    motion: Literal["direct", "replay"] = "direct"


class UploadArguments(TargetArguments, kw_only=True):
    tool: ClassVar[str] = "web_upload"
    files: Annotated[tuple[str, ...], msgspec.Meta(min_length=1, max_length=32)]


class KeyArguments(FollowUpArguments, kw_only=True):
    tool: ClassVar[str] = "web_key"
    keys: str


class InputArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_input"
    events: Annotated[list[Any], msgspec.Meta(min_length=1, max_length=MAX_BATCH_EVENTS)]


class ScrollArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_scroll"
    dx: int = 0
    dy: int = 0
    to: Unsigned | ScrollTo | None = None
    motion: Literal["direct", "replay"] = "direct"


class ResizeArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_resize"
    width: int
    height: int
    snapshot: FollowUp = "none"
    # The extension "viewport_control": any size that a page can be opened with.
    unclamped: bool = False


class MediaArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_media"
    color_scheme: Literal["light", "dark"] | None = None
    reduced_motion: Literal["reduce", "no-preference"] | None = None


class DialogArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_dialog"
    action: Literal["list", "arm", "disarm", "wait", "answer"] = "list"
    token: str = ""
    # For a rule, None holds each dialog for up to `timeout_ms`, until it is answered.
    accept: bool | None = None
    text: str | None = None
    after: int = 0
    answered: bool = True
    number: int = 0


class LocatorArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_locator"
    steps: tuple[Step, ...] = ()
    command: Command
    wait_until: ActionWait = "load"
    # Comes back in the error of a page that closes itself in response to this action.
    token: str | None = None


class ScriptArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_locator_eval"
    steps: Annotated[tuple[Step, ...], msgspec.Meta(min_length=1)]
    code: str
    args: tuple[Any, ...] = ()
    isolated: bool = False


class PopupArguments(TabArguments, kw_only=True):
    tool: ClassVar[str] = "web_popup"
    after: int | None = None
    wait_until: ActionWait = "load"


class LocatorQueryArguments(LocatorArguments, kw_only=True):
    tool: ClassVar[str] = "web_locator_query"


class LocatorWaitArguments(LocatorArguments, kw_only=True):
    tool: ClassVar[str] = "web_locator_wait"
