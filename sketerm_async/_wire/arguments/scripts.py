"""Scripts in any frame, the values that they keep, and frames themselves."""

from typing import Any, ClassVar, Literal

from ..input.locators import Step
from ..page.navigation import Navigation
from .base import NoResult, Result, TabArguments, Unsigned


class KeptValue(Result, kw_only=True):
    """A value that stays in its frame's document. `kind` is such as `node`, `array` or `number`."""

    frame: str
    document: int
    object_id: str
    kind: str
    description: str


class Held(Result, kw_only=True):
    """An argument that is in the page: a kept value, or a locator's element or `every` match."""

    kept: KeptValue | None = None
    steps: tuple[Step, ...] = ()
    every: bool = False


class ScriptResult(Result, kw_only=True):
    """With `marked`, the value holds markers for what JSON cannot say."""

    value: Any = None
    marked: bool = False
    kept: KeptValue | None = None


class ScriptArguments(TabArguments[ScriptResult], kw_only=True):
    tool: ClassVar[str] = "web_script"
    code: str
    # With the markers of `_wire/page/evaluation.py`, which may stand for those of `held`.
    args: tuple[Any, ...] = ()
    held: tuple[Held, ...] = ()
    # None is the frame of what is held.
    frame: str | None = None
    # Whether it is an error for the code to be no function.
    is_method: bool = False
    isolated: bool = False
    # A name under which the value stays in the page, and earlier names to let go of.
    keep: str | None = None
    release: tuple[str, ...] = ()

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.held[0].steps if self.held else ()


class ReleaseArguments(TabArguments[NoResult], kw_only=True):
    tool: ClassVar[str] = "web_script_release"
    release: tuple[str, ...]


class ElementResult(Result, kw_only=True):
    id: int


class KeptElementArguments(TabArguments[ElementResult], kw_only=True):
    tool: ClassVar[str] = "web_script_element"
    kept: KeptValue


class FrameElementArguments(TabArguments[ElementResult], kw_only=True):
    tool: ClassVar[str] = "web_frame_element"
    frame: str


class FramesOfResult(Result, kw_only=True):
    owner: str
    content: str | None = None


class FramesOfArguments(TabArguments[FramesOfResult], kw_only=True):
    tool: ClassVar[str] = "web_element_frames"
    id: Unsigned


class FrameLoadResult(Result, kw_only=True):
    navigation: Navigation


class FrameLoadArguments(TabArguments[FrameLoadResult], kw_only=True):
    tool: ClassVar[str] = "web_frame_load"
    frame: str
    url: str | None = None
    stage: Literal["commit", "domcontentloaded", "load"] = "load"
