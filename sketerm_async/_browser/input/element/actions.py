"""Acting on the element of a locator."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, get_args

from msgspec.structs import replace

import sketerm_async

from ...._wire.arguments.input import ScrollResult
from ...._wire.codec import parse
from ...._wire.durations import check_duration
from ...._wire.errors import InvalidArgsError
from ...._wire.input.commands import (
    MAX_MOVES,
    BoxScrollTo,
    Choice,
    Command,
)
from ...._wire.input.events import Button, PointerEvent, check_text, parse_modifiers
from ...._wire.input.keys import parse_chords
from ...._wire.tree.nodes import Node
from ...base.action_result import ActionResult, ScrollPosition
from ..checks import (
    ActionWait,
    Point,
    check_point,
    check_scroll,
    position_of,
    several,
    whole_number,
)
from ..uploads import Uploads, wire_files
from .base import ElementBase, steps_of


class ElementActions(ElementBase):
    async def click(
        self,
        *,
        button: Button = "left",
        count: int = 1,
        modifiers: Collection[str] | None = None,
        position: Point | None = None,
        delay: float = 0,
        steps: int = 1,
        force: bool = False,
        scroll: bool = True,
        trial: bool = False,
        wait_until: ActionWait = None,
        timeout: float | None = None,
    ) -> ActionResult:
        """Click the element.

        Args:
            count: 2 for a double click, 3 for a triple one.
            modifiers: Any of `"shift"`, `"ctrl"`, `"alt"` and `"meta"`, in place of the keys that
                `Page.keyboard` holds.
            position: Pixels from the element's top left corner, in place of its middle.
            delay: The seconds for which the button stays down.
            steps: The number of moves in which the pointer gets there.
            force: Wait only until it is visible, and click whatever is at that point.
            scroll: With False, wait for it to be in view, and do not scroll to it.
            trial: Wait until it could be clicked, and do not click.
        """
        press = PointerEvent(x=0, y=0, button=button, clicks=whole_number("count", count, 1, 3))
        command = replace(
            _pointing("click", modifiers, position, force),
            button=press.button,
            count=count,
            delay=delay and check_duration("delay", delay),
            moves=0 if steps == 1 else whole_number("steps", steps, 1, MAX_MOVES),
            scrolls=bool(scroll),
            trial=bool(trial),
        )
        return await self._act(command, wait_until, timeout)

    async def double_click(
        self,
        *,
        button: Button = "left",
        modifiers: Collection[str] | None = None,
        position: Point | None = None,
        delay: float = 0,
        force: bool = False,
        wait_until: ActionWait = None,
        timeout: float | None = None,
    ) -> ActionResult:
        """Click the element twice."""
        return await self.click(
            button=button,
            count=2,
            modifiers=modifiers,
            position=position,
            delay=delay,
            force=force,
            wait_until=wait_until,
            timeout=timeout,
        )

    async def tap(
        self,
        *,
        modifiers: Collection[str] | None = None,
        position: Point | None = None,
        force: bool = False,
        wait_until: ActionWait = None,
        timeout: float | None = None,
    ) -> ActionResult:
        """Touch the element. The page needs `has_touch=True` or a `device`. Engine only."""
        command = replace(_pointing("click", modifiers, position, force), touch=True)
        return await self._act(command, wait_until, timeout)

    async def hover(
        self,
        *,
        modifiers: Collection[str] | None = None,
        position: Point | None = None,
        force: bool = False,
        timeout: float | None = None,
    ) -> ActionResult:
        """Move the pointer onto the element, which may be disabled."""
        return await self._act(_pointing("hover", modifiers, position, force), None, timeout)

    async def blur(self, *, timeout: float | None = None) -> ActionResult:
        """Take the keyboard's focus away from the element."""
        return await self._act(Command(verb="blur"), None, timeout)

    async def select_text(self, *, timeout: float | None = None) -> ActionResult:
        """Select all the text of a field or of any other element."""
        return await self._act(Command(verb="select_text"), None, timeout)

    async def clear(self, *, timeout: float | None = None) -> ActionResult:
        """The same as `fill("")`."""
        return await self.fill("", timeout=timeout)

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
            FailedError: The page rejected the text.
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
            FailedError: The element is a field, and the keys did not change it.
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
        self,
        checked: bool = True,
        *,
        position: Point | None = None,
        force: bool = False,
        trial: bool = False,
        timeout: float | None = None,
    ) -> ActionResult:
        """Click a checkbox, radio button or switch, unless it is in that state already.

        Raises:
            FailedError: The click did not change it.
        """
        command = replace(
            _pointing("check", None, position, force), checked=bool(checked), trial=bool(trial)
        )
        return await self._act(command, None, timeout)

    async def uncheck(
        self,
        *,
        position: Point | None = None,
        force: bool = False,
        trial: bool = False,
        timeout: float | None = None,
    ) -> ActionResult:
        """The same as `check(False)`."""
        return await self.check(False, position=position, force=force, trial=trial, timeout=timeout)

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

        A list chooses several, and an empty one none.
        On an error, which lists the choices, the selection is unchanged.

        Raises:
            AmbiguousMatchError: `option` is one option's label and another's value.
            FailedError: The page did not keep the choice.
            NotFoundError: No such option appeared within four seconds.
        """
        if (option, label, value, index) == (None,) * 4:
            raise InvalidArgsError("give the option to select, or its label, value or index")
        choices = [
            Choice("index", index=whole_number("index", at, 0, 2**31)) for at in several(index)
        ]
        named: dict[Literal["either", "label", "value"], object]
        named = {"either": option, "label": label, "value": value}
        for by, texts in named.items():
            for text in several(texts):
                check_text(text)
                choices.append(Choice(by, text))
        return await self._act(Command(verb="select", choices=tuple(choices)), wait_until, timeout)

    async def upload(
        self,
        files: Uploads,
        *,
        wait_until: ActionWait = None,
        timeout: float | None = None,
    ) -> ActionResult:
        """Give files to a file input, even a hidden one, or to the picker that a click here opens.

        Where a click opens none, the files are dropped on the element. A drop zone and an input
        with `webkitdirectory` take a folder. An empty list clears the input. Chromium reads a file
        when the page does, so keep it until the form is sent. A `FilePayload` is a file in memory,
        and is engine only.
        """
        command = Command(verb="upload", files=wire_files(files))
        return await self._act(command, wait_until, timeout)

    async def drop(
        self,
        files: Uploads = (),
        *,
        data: Mapping[str, str] | None = None,
        position: Point | None = None,
        timeout: float | None = None,
    ) -> ActionResult:
        """Drop files, or texts by their MIME type, as if from another program. Engine only.

        Unlike `upload` it does not click first, and its events are not trusted.

        Raises:
            FailedError: The element takes no drop.
        """
        for text in (*(data or {}), *(data or {}).values()):
            check_text(text)
        command = Command(
            verb="drop",
            files=wire_files(files),
            data=dict(data or {}),
            position=check_point(position),
        )
        if not (command.files or command.data):
            raise InvalidArgsError("give the files or the data to drop")
        return await self._act(command, None, timeout)

    async def drag_to(
        self,
        target: sketerm_async.Locator | Node | int | str,
        *,
        position: Point | None = None,
        target_position: Point | None = None,
        steps: int | None = None,
        force: bool = False,
        timeout: float | None = None,
    ) -> ActionResult:
        """Press on this element, move to `target` and let go, for HTML drag and drop too.

        The pointer moves as a hand does, or with `steps` in that many equal moves.
        """
        command = Command(
            verb="drag",
            other=steps_of(self._page.locator(target)),
            position=check_point(position),
            other_position=check_point(target_position),
            moves=0 if steps is None else whole_number("steps", steps, 1, MAX_MOVES),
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


def _pointing(
    verb: Literal["click", "hover", "check"],
    modifiers: Collection[str] | None,
    position: Point | None,
    force: bool,
) -> Command:
    return Command(
        verb=verb,
        modifiers=tuple(parse_modifiers(modifiers or ())),
        only_modifiers=modifiers is not None,
        position=check_point(position),
        force=bool(force),
    )
