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
        """Wait until the element is ready, click it, and wait for any navigation that this starts.

        Args:
            count: 2 for a double click, 3 for a triple click.
            modifiers: Any of `"shift"`, `"ctrl"`, `"alt"` and `"meta"`. They replace the keys that
                `Page.keyboard` holds.
            position: Where to click, in pixels from the element's top left corner. The default is
                its middle.
            delay: Seconds to hold the button down.
            steps: How many mouse moves to make on the way to the element.
            force: Wait only until the element is visible, and click whatever is at that point.
            scroll: If False, wait for the element to be in view instead of scrolling to it.
            trial: Wait until the element could be clicked, but do not click.
            wait_until: How far the navigation must get: `"load"` by default, or `"none"`.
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
        """Double-click the element, like Playwright's `dblclick`. See `click` for the options."""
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
        """Tap the element. The page needs `has_touch=True` or a `device`. Engine only."""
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
        """Move the mouse over the element, even if it is disabled."""
        return await self._act(_pointing("hover", modifiers, position, force), None, timeout)

    async def blur(self, *, timeout: float | None = None) -> ActionResult:
        """Remove the keyboard focus from the element."""
        return await self._act(Command(verb="blur"), None, timeout)

    async def select_text(self, *, timeout: float | None = None) -> ActionResult:
        """Select all the text of a field or of any other element."""
        return await self._act(Command(verb="select_text"), None, timeout)

    async def clear(self, *, timeout: float | None = None) -> ActionResult:
        """Empty a field, as `fill("")` does."""
        return await self.fill("", timeout=timeout)

    async def focus(self, *, timeout: float | None = None) -> ActionResult:
        """Give the element the keyboard focus."""
        return await self._act(Command(verb="focus"), None, timeout)

    async def fill(
        self, text: str, *, secret: bool = False, timeout: float | None = None
    ) -> ActionResult:
        """Replace a field's content in one step, like a paste. An empty text clears it.

        The page gets `input` at once, and `change` when the field loses the focus. Dates, times,
        colours and ranges take the format of their `value`, such as `2030-12-31`. With `secret`
        (engine only), later snapshots mask the field like a password. If the page reformats the
        text, the result's `value` has the new text.

        Raises:
            FailedError: The page rejected the text.
            InvalidArgsError: The element takes no text, or not this text. It is left unchanged.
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
        """Focus the element and type one key at a time, like Playwright's `press_sequentially`.

        Keys are `delay` seconds apart. Typing starts after the existing text, unless the page moves
        the caret. If the page reformats the text, the result's `value` has the new text.

        Raises:
            FailedError: The element is a field, and the keys did not change it.
        """
        check_text(text)
        command = Command(verb="type", text=text, delay=delay and check_duration("delay", delay))
        return await self._act(command, wait_until, timeout)

    async def press(
        self, keys: str, *, wait_until: ActionWait = None, timeout: float | None = None
    ) -> ActionResult:
        """Focus the element and press a key or a combination, such as `"Enter"` or `"Control+a"`.

        Separate several with spaces to press them in turn: `"Control+a Backspace"`.
        """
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
        """Check a checkbox, radio button or switch by clicking it, unless it is checked already.

        With `checked=False` it unchecks, like Playwright's `set_checked`.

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
        """Uncheck a checkbox or switch, unless it is already unchecked. See `check`."""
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
        """Select options in a `<select>` or an ARIA dropdown, like Playwright's `select_option`.

        `option` matches a label or a value. A list selects several, and an empty list selects none.
        After an error the selection is unchanged, and the message lists the options.

        Raises:
            AmbiguousMatchError: `option` is one option's label and another's value.
            FailedError: The page undid the selection.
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
        """Set the files of a file input, even a hidden one, like Playwright's `set_input_files`.

        Any other element is clicked, and the files go to the file chooser that opens, or are
        dropped on the element if none does. A drop zone and an input with `webkitdirectory` accept
        a folder. An empty list clears the input. Keep the files on disk until the form is sent,
        since Chromium reads them late. A `FilePayload` (engine only) is a file in memory.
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
        """Drop files or text on the element, as if dragged from another program. Engine only.

        `data` maps MIME types to text. Unlike `upload` it does not click first, and its events have
        `isTrusted` false.

        Raises:
            FailedError: The element does not accept the drop.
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
        """Drag this element and drop it on `target`, by mouse events or HTML drag and drop.

        The mouse moves gradually, as a person's does, or with `steps` in that many equal moves.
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
        """Scroll the element into view. Other actions do this automatically."""
        return await self._act(Command(verb="reveal"), None, timeout)

    async def scroll(
        self,
        *,
        dx: float = 0,
        dy: float = 0,
        to: BoxScrollTo | None = None,
        timeout: float | None = None,
    ) -> ScrollPosition:
        """Scroll the element, or its nearest scrollable ancestor, and return the new position.

        Give `dx` and `dy` in CSS pixels, or `to`: `"top"`, `"bottom"`, `"page_up"`, `"page_down"`,
        `"page_left"` or `"page_right"`.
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
