"""`Locator`: a description of an element, which is looked up afresh at each use."""

from __future__ import annotations

import contextlib
import functools
import math
import os
from collections.abc import Collection, Iterable, Sequence
from importlib import resources
from pathlib import Path
from typing import Any, Literal, get_args

from msgspec.structs import replace

import sketerm_async

from ..._wire.arguments.input import ScriptArguments, ScrollResult
from ..._wire.codec import parse
from ..._wire.durations import check_duration
from ..._wire.errors import InvalidArgsError, SketermError
from ..._wire.input.commands import BoxScrollTo, Choice, Command, ElementState, ScrollTo, Steps
from ..._wire.input.events import Button, PointerEvent, check_text, parse_modifiers
from ..._wire.input.keys import parse_chords
from ..._wire.input.locators import Step, TextMatch, check_length, describe, match_for
from ..._wire.page.evaluation import check_script, revive
from ..._wire.page.images import ImageFormat
from ..._wire.page.navigation import WaitUntil
from ..._wire.public import public
from ..._wire.tree.nodes import Node
from ..base.action_result import ActionResult, Box, CollectedRows, ScrollPosition
from ..base.countdown import Countdown
from ..base.faces import core_of
from ..base.saving import PathLike
from ..base.structuring import structure
from ..content.screenshots import Screenshot
from ..content.snapshot import Snapshot
from ..content.snapshots import SnapshotDetail
from .commands import act, ask
from .finding import LocatorMethods

ActionWait = WaitUntil | Literal["none"] | None
Point = tuple[float, float]

MAX_ROWS = 1_000_000

_FADED_SECONDS = 10.0


@public
class Locator(LocatorMethods):
    """Describes an element in any frame or shadow root. Making one costs no call.

    A locator is strict: where one element is needed, two matches raise `AmbiguousMatchError`.
    Actions wait until the element is there, visible, steady, enabled and not covered. At `timeout`
    they raise `SketermTimeoutError`, whose `details["check"]` names what did not hold. They then
    wait for a load that they start, as far as `wait_until`, which may also be `"none"`.
    Cancelling an action leaves no key or button held.
    """

    def __init__(
        self,
        page: sketerm_async.Page,
        steps: Steps,
        *,
        patience: float = 0,
        wait_until: ActionWait = None,
    ) -> None:
        check_length(steps)
        self._page, self._core = page, core_of(page)
        self._steps = tuple(steps)
        # The agent tools wait less for an element, in seconds, and longer for a load.
        self._patience, self._until = patience, wait_until

    def __repr__(self) -> str:
        return f"<Locator {describe(self._steps)}>"

    @property
    def page(self) -> sketerm_async.Page:
        """The page that it looks in."""
        return self._page

    @property
    def first(self) -> Locator:
        """The first match."""
        return self.nth(0)

    @property
    def last(self) -> Locator:
        """The last match."""
        return self.nth(-1)

    def nth(self, index: int) -> Locator:
        """The match at `index`, from 0. A negative one counts from the end."""
        return self._then(Step(by="nth", index=_whole("index", index, -(2**31), 2**31)))

    def filter(
        self,
        *,
        has_text: TextMatch | None = None,
        has_not_text: TextMatch | None = None,
        has: Locator | None = None,
        has_not: Locator | None = None,
        visible: bool | None = None,
    ) -> Locator:
        """The matches that contain a text in any case, hold another locator's match, or show."""
        steps = [] if visible is None else [Step(by="filter", negate=not visible)]
        for text, negate in ((has_text, False), (has_not_text, True)):
            if text is not None:
                steps.append(Step(by="filter", text=match_for(text, "contains"), negate=negate))
        for inner, negate in ((has, False), (has_not, True)):
            if inner is not None:
                if not isinstance(inner, Locator) or steps_of(inner)[0].by == "id":
                    raise InvalidArgsError("has and has_not take a locator that starts at the page")
                steps.append(Step(by="filter", has=steps_of(inner), negate=negate))
        return Locator(self._page, (*self._steps, *steps))

    def locator(self, css: str) -> Locator:
        """The elements inside this one that match a CSS selector, or an XPath from here."""
        return self._by_css(css)

    async def count(self, *, timeout: float | None = None) -> int:
        """How many elements match now. It does not wait for one."""
        return int(await self._ask(Command(verb="count"), timeout))

    async def all(self, *, timeout: float | None = None) -> list[Locator]:
        """An `nth` locator for each present match."""
        return [self.nth(index) for index in range(await self.count(timeout=timeout))]

    async def texts(self, *, timeout: float | None = None) -> list[str]:
        """The rendered text of each present match."""
        return parse(await self._ask(Command(verb="texts"), timeout), list[str])

    async def text(self, *, timeout: float | None = None) -> str:
        """The element's rendered text."""
        return str(await self._ask(Command(verb="text"), timeout))

    async def value(self, *, timeout: float | None = None) -> str:
        """A field's value, a password's too.

        An editor that draws only the lines in view is asked for all of them by selecting them,
        which leaves its caret at the end.
        """
        return str(await self._ask(Command(verb="value"), timeout))

    async def attribute(self, name: str, *, timeout: float | None = None) -> str | None:
        """An attribute as it is written, or None if the element has none of that name."""
        check_text(name)
        value = await self._ask(Command(verb="attribute", text=name), timeout)
        return None if value is None else str(value)

    async def is_visible(self, *, timeout: float | None = None) -> bool:
        """Whether the element shows now. With no match this is False, without waiting."""
        return bool(await self._ask(Command(verb="visible"), timeout))

    async def is_enabled(self, *, timeout: float | None = None) -> bool:
        """Whether the element is neither `disabled` nor `aria-disabled`."""
        return bool(await self._ask(Command(verb="enabled"), timeout))

    async def is_checked(self, *, timeout: float | None = None) -> bool:
        """Whether a checkbox, radio button or switch is on."""
        return bool(await self._ask(Command(verb="checked"), timeout))

    async def box(self, *, timeout: float | None = None) -> Box | None:
        """Where the element is, or None if it does not show."""
        corners = await self._ask(Command(verb="box"), timeout)
        if not corners:
            return None
        (left, top), (right, bottom) = corners
        return Box(left, top, right - left, bottom - top)

    async def ref(self, *, timeout: float | None = None) -> int:
        """The id that snapshots give the element."""
        if len(self._steps) == 1 and self._steps[0].by == "id":
            return self._steps[0].id
        return int(await self._ask(Command(verb="ref"), timeout))

    async def evaluate(
        self,
        code: str,
        *args: object,
        into: Any = None,
        isolated: bool = False,
        timeout: float | None = None,
    ) -> Any:
        """Call a JavaScript function with the element and then `args`, in the element's frame.

        Engine only. The value, `into` and `isolated` are as for `Page.evaluate`. A script that
        never yields is not stopped at `timeout`.
        """
        check_script(code, args)
        arguments = ScriptArguments(steps=self._steps, code=code, args=args, isolated=isolated)
        result = await self._core.run(arguments, timeout=timeout)
        value = revive(result.value) if result.marked else result.value
        return value if into is None else structure(value, into)

    async def wait_for(
        self, state: ElementState = "visible", *, timeout: float | None = None
    ) -> None:
        """Wait until the element is `"visible"`, `"attached"` or `"enabled"`.

        `"hidden"` and `"detached"` wait until that is true of every match, or none is left.
        Other calls on the page go ahead meanwhile.
        """
        _one_of("state", state, get_args(ElementState))
        await self._ask(Command(verb="wait", state=state), timeout)

    async def snapshot(
        self,
        *,
        interactive: bool = False,
        detail: SnapshotDetail = "long",
        hints: bool = False,
        max_chars: int | None = None,
        timeout: float | None = None,
    ) -> Snapshot:
        """The tree of the element, which comes first, and its descendants. See `Page.snapshot`.

        An element that does not show is one node with the state `hidden`.
        """
        time = Countdown(self._core.seconds(timeout), f"snapshot of {describe(self._steps)}")
        return await self._page.snapshot(
            scope=await self.ref(timeout=timeout),
            interactive=interactive,
            detail=detail,
            hints=hints,
            max_chars=max_chars,
            timeout=time.left(),
        )

    async def screenshot(
        self,
        path: PathLike | None = None,
        *,
        format: ImageFormat | None = None,
        quality: int | None = None,
        timeout: float | None = None,
    ) -> Screenshot:
        """Scroll to the element and take a picture of it. Engine only. See `Page.screenshot`.

        Fixed headers are left out. Of an element in a smaller box, it has the part that shows.
        """
        self._core.backend.require("engine", "a picture of an element")
        time = Countdown(self._core.seconds(timeout), f"screenshot of {describe(self._steps)}")
        box = None
        while box is None:
            await self.scroll_into_view(timeout=time.left())
            await self.wait_for(timeout=time.left())
            box = await self.box(timeout=time.left())
        left, top, right, bottom = await self.evaluate(
            _framing(), min(time.left(), _FADED_SECONDS), isolated=True, timeout=time.left()
        )
        clip = box.x + left, box.y + top, box.width - left - right, box.height - top - bottom
        try:
            return await self._page.screenshot(
                path, clip=clip, format=format, quality=quality, timeout=time.left()
            )
        finally:
            with contextlib.suppress(SketermError):
                await self.evaluate(
                    "() => faded.forEach((it) => it.cancel())", isolated=True, timeout=1
                )

    async def collect(
        self, *, max_rows: int = 10_000, idle: float = 1.0, timeout: float | None = None
    ) -> CollectedRows:
        """Scroll through the list whose rows this matches, and give each row once, in order.

        This is for lists that render only what is on screen, or load more as they scroll. It ends
        when no row has come for `idle` seconds, at `max_rows`, or at `timeout`, and says which.
        """
        limit, idle = _whole("max_rows", max_rows, 1, MAX_ROWS), check_duration("idle", idle)
        command = Command(verb="collect", max_rows=limit, idle=idle)
        return parse(await self._ask(command, timeout), CollectedRows)

    async def click(
        self,
        *,
        button: Button = "left",
        count: int = 1,
        modifiers: Collection[str] = (),
        position: Point | None = None,
        force: bool = False,
        wait_until: ActionWait = None,
        timeout: float | None = None,
    ) -> ActionResult:
        """Click the element.

        Args:
            count: 2 for a double click, 3 for a triple one.
            modifiers: Any of `"shift"`, `"ctrl"`, `"alt"` and `"meta"`.
            position: Pixels from the element's top left corner, in place of its middle.
            force: Wait only until it is visible, and click whatever is at that point.
        """
        press = PointerEvent(x=0, y=0, button=button, clicks=_whole("count", count, 1, 3))
        command = Command(
            verb="click",
            button=press.button,  # type: ignore[arg-type]
            count=count,
            modifiers=tuple(parse_modifiers(modifiers)),
            position=_point(position),
            force=bool(force),
        )
        return await self._act(command, wait_until, timeout)

    async def double_click(
        self,
        *,
        modifiers: Collection[str] = (),
        position: Point | None = None,
        force: bool = False,
        wait_until: ActionWait = None,
        timeout: float | None = None,
    ) -> ActionResult:
        """Click the element twice."""
        return await self.click(
            count=2,
            modifiers=modifiers,
            position=position,
            force=force,
            wait_until=wait_until,
            timeout=timeout,
        )

    async def tap(
        self,
        *,
        position: Point | None = None,
        force: bool = False,
        wait_until: ActionWait = None,
        timeout: float | None = None,
    ) -> ActionResult:
        """Touch the element. The page needs `has_touch=True` or a `device`. Engine only."""
        command = Command(verb="click", touch=True, position=_point(position), force=bool(force))
        return await self._act(command, wait_until, timeout)

    async def hover(
        self, *, position: Point | None = None, force: bool = False, timeout: float | None = None
    ) -> ActionResult:
        """Move the pointer onto the element, which may be disabled."""
        command = Command(verb="hover", position=_point(position), force=bool(force))
        return await self._act(command, None, timeout)

    async def focus(self, *, timeout: float | None = None) -> ActionResult:
        """Give the element the keyboard's focus."""
        return await self._act(Command(verb="focus"), None, timeout)

    async def fill(
        self, text: str, *, secret: bool = False, timeout: float | None = None
    ) -> ActionResult:
        """Replace a field's content in one step, like a paste. An empty text clears it.

        The page gets `input` at once, and `change` when the focus leaves. Dates, times, colours and
        ranges take the form of their `value`, such as `2030-12-31`. With `secret` (engine only),
        snapshots mask the field from now on, as they always do a password. If the page reformats
        the text, the result's `value` is what the field holds.

        Raises:
            FailedError: The page did not let the text in.
            InvalidArgsError: The element takes no text, or not this text. It is left as it was.
        """
        check_text(text)
        return await self._act(Command(verb="fill", text=text, secret=bool(secret)), None, timeout)

    async def type(
        self,
        text: str,
        *,
        delay: float = 0,
        wait_until: ActionWait = None,
        timeout: float | None = None,
    ) -> ActionResult:
        """Focus the element and press a key for each character, `delay` seconds apart.

        Typing starts after what is there, unless the page puts the caret elsewhere. If the page
        reformats the text, the result's `value` is what the field holds.

        Raises:
            FailedError: The element is a field, and the keys left no trace.
        """
        check_text(text)
        command = Command(verb="type", text=text, delay=delay and check_duration("delay", delay))
        return await self._act(command, wait_until, timeout)

    async def press(
        self, keys: str, *, wait_until: ActionWait = None, timeout: float | None = None
    ) -> ActionResult:
        """Focus the element and press chords such as `"Enter"` or `"Control+a Backspace"`."""
        check_text(keys)
        parse_chords(keys)
        return await self._act(Command(verb="press", text=keys), wait_until, timeout)

    async def check(
        self, checked: bool = True, *, force: bool = False, timeout: float | None = None
    ) -> ActionResult:
        """Click a checkbox, radio button or switch, unless it is in that state already.

        Raises:
            FailedError: The click did not change it.
        """
        command = Command(verb="check", checked=bool(checked), force=bool(force))
        return await self._act(command, None, timeout)

    async def uncheck(self, *, force: bool = False, timeout: float | None = None) -> ActionResult:
        """The same as `check(False)`."""
        return await self.check(False, force=force, timeout=timeout)

    async def select(
        self,
        option: str | Sequence[str] | None = None,
        *,
        label: str | Sequence[str] | None = None,
        value: str | Sequence[str] | None = None,
        index: int | Sequence[int] | None = None,
        wait_until: ActionWait = None,
        timeout: float | None = None,
    ) -> ActionResult:
        """Choose in a `<select>` or an ARIA dropdown. `option` is a label or a value.

        A list chooses several. On an error, which lists the choices, the selection is unchanged.

        Raises:
            AmbiguousMatchError: `option` is one option's label and another's value.
            FailedError: The page did not keep the choice.
            NotFoundError: No such option appeared within four seconds.
        """
        if (option, label, value, index) == (None,) * 4:
            raise InvalidArgsError("give the option to select, or its label, value or index")
        choices = [Choice("index", index=_whole("index", at, 0, 2**31)) for at in _several(index)]
        named: dict[Literal["either", "label", "value"], object]
        named = {"either": option, "label": label, "value": value}
        for by, texts in named.items():
            for text in _several(texts):
                check_text(text)
                choices.append(Choice(by, text))
        return await self._act(Command(verb="select", choices=tuple(choices)), wait_until, timeout)

    async def upload(
        self,
        files: PathLike | Iterable[PathLike],
        *,
        wait_until: ActionWait = None,
        timeout: float | None = None,
    ) -> ActionResult:
        """Give files to a file input, even a hidden one, or to the picker that a click here opens.

        Where a click opens none, the files are dropped on the element. A drop zone and an input
        with `webkitdirectory` take a folder. An empty list clears the input. Chromium reads a file
        when the page does, so keep it until the form is sent.
        """
        paths = _several(files)
        if not all(isinstance(path, str | os.PathLike) and "\0" not in str(path) for path in paths):
            raise InvalidArgsError("upload takes a path, or a list of paths")
        command = Command(verb="upload", files=tuple(map(_absolute, paths)))
        return await self._act(command, wait_until, timeout)

    async def drag_to(
        self,
        target: Locator | Node | int | str,
        *,
        position: Point | None = None,
        target_position: Point | None = None,
        force: bool = False,
        timeout: float | None = None,
    ) -> ActionResult:
        """Press on this element, move to `target` and let go, for HTML drag and drop too."""
        command = Command(
            verb="drag",
            other=steps_of(self._page.locator(target)),
            position=_point(position),
            other_position=_point(target_position),
            force=bool(force),
        )
        return await self._act(command, None, timeout)

    async def scroll_into_view(self, *, timeout: float | None = None) -> ActionResult:
        """Scroll until the element shows. Other actions do this by themselves."""
        return await self._act(Command(verb="reveal"), None, timeout)

    async def scroll(
        self,
        *,
        dx: float = 0,
        dy: float = 0,
        to: BoxScrollTo | None = None,
        timeout: float | None = None,
    ) -> ScrollPosition:
        """Scroll the element's content, or that of the nearest box around it that scrolls.

        Give pixels, or `to`: `"top"`, `"bottom"`, `"page_up"`, `"page_down"`, `"page_left"` or
        `"page_right"`.
        """
        check_scroll(dx, dy, to, get_args(BoxScrollTo))
        moved = await self._ask(Command(verb="scroll", dx=dx, dy=dy, to=to), timeout)
        return position_of(parse(moved, ScrollResult))

    def _then(self, step: Step) -> Locator:
        return Locator(self._page, (*self._steps, step))

    async def _ask(self, command: Command, timeout: float | None) -> Any:
        return await ask(self._core, self._steps, command, timeout)

    async def _act(
        self, command: Command, until: ActionWait, timeout: float | None
    ) -> ActionResult:
        command = replace(command, patience=self._patience)
        until = until or self._until
        return await act(self._core, self._steps, command, check_action_wait(until), timeout)


def steps_of(locator: Locator) -> tuple[Step, ...]:
    return locator._steps  # noqa: SLF001


def check_action_wait(until: ActionWait) -> WaitUntil | Literal["none"]:
    _one_of("wait_until", until or "load", (*get_args(WaitUntil), "none"))
    return until or "load"


def check_scroll(
    dx: float, dy: float, to: object, places: Sequence[str] = get_args(ScrollTo)
) -> None:
    _point((dx, dy))
    if (to is None) != bool(dx or dy):
        raise InvalidArgsError("give either to, or a dx or dy that is not 0")
    if to is not None:
        _one_of("to", to, places)


def position_of(scrolled: ScrollResult) -> ScrollPosition:
    before, after = scrolled.before, scrolled.after
    moved = any(before.get(axis) != after.get(axis) for axis in "xy")
    return parse({**after, "moved": moved}, ScrollPosition)


def _one_of(name: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InvalidArgsError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def _whole(name: str, value: object, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
        raise InvalidArgsError(
            f"{name} must be a whole number from {least} to {most}, not {value!r}"
        )
    return value


def _point(position: object) -> Point | None:
    match position:
        case None:
            return None
        case (int() | float() as x, int() | float() as y) if math.isfinite(x + y):
            return x, y
    raise InvalidArgsError(f"expected two numbers of pixels, not {position!r}")


def _several(values: Any) -> list[Any]:
    if isinstance(values, Iterable) and not isinstance(values, str | bytes):
        return list(values)
    return [] if values is None else [values]


def _absolute(path: PathLike) -> str:
    return str(Path(path).expanduser().absolute())


@functools.cache
def _framing() -> str:
    return resources.files(__package__).joinpath("framing.js").read_text()
