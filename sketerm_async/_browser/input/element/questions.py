"""Asking about the elements of a locator, and waiting for them."""

from __future__ import annotations

from typing import get_args

import sketerm_async

from ...._wire.arguments.scripts import FramesOfArguments, FramesOfResult
from ...._wire.codec import parse
from ...._wire.durations import check_duration
from ...._wire.input.commands import (
    Command,
    ElementState,
)
from ...._wire.input.events import check_text
from ...._wire.input.locators import describe
from ...base.action_result import Box, CollectedRows
from ...base.countdown import Countdown
from ...base.frames import frame_of
from ..checks import (
    one_of,
    whole_number,
)
from .base import ElementBase

MAX_ROWS = 1_000_000


class ElementQuestions(ElementBase):
    async def count(self, *, timeout: float | None = None) -> int:
        """Return the number of matching elements, without waiting for any."""
        return int(await self._ask(Command(verb="count"), timeout))

    async def texts(self, *, timeout: float | None = None) -> list[str]:
        """Return the rendered text of every match, without waiting, like `all_inner_texts`."""
        return parse(await self._ask(Command(verb="texts"), timeout), list[str])

    async def text(self, *, timeout: float | None = None) -> str:
        """Return the element's rendered text, like Playwright's `inner_text`."""
        return str(await self._ask(Command(verb="text"), timeout))

    async def text_content(self, *, timeout: float | None = None) -> str:
        """Return the element's `textContent`: its text as in the source, hidden parts included."""
        return str(await self._read("text_content", timeout))

    async def text_contents(self, *, timeout: float | None = None) -> list[str]:
        """Return the `textContent` of every match, without waiting, like `all_text_contents`."""
        command = Command(verb="read_all", fact="text_content")
        return parse(await self._ask(command, timeout), list[str])

    async def inner_html(self, *, timeout: float | None = None) -> str:
        """Return the HTML inside the element, without the `value` of any password field."""
        return str(await self._read("inner_html", timeout))

    async def values(self, *, timeout: float | None = None) -> list[str]:
        """Return the values of the selected options of a `<select>`."""
        return parse(await self._read("values", timeout), list[str])

    async def value(self, *, timeout: float | None = None) -> str:
        """Return a field's value, even a password's, like Playwright's `input_value`.

        In a code editor that renders only the visible lines, this selects all the text to read it,
        which leaves the caret at the end.
        """
        return str(await self._ask(Command(verb="value"), timeout))

    async def attribute(self, name: str, *, timeout: float | None = None) -> str | None:
        """Return an attribute's value, or None if it is absent, like `get_attribute`."""
        check_text(name)
        value = await self._ask(Command(verb="attribute", text=name), timeout)
        return None if value is None else str(value)

    async def is_visible(self, *, timeout: float | None = None) -> bool:
        """Return whether the element is visible now, without waiting. No match gives False."""
        return bool(await self._ask(Command(verb="visible"), timeout))

    async def is_hidden(self, *, timeout: float | None = None) -> bool:
        """Return whether the element is hidden or absent now. It does not wait."""
        return not await self.is_visible(timeout=timeout)

    async def is_disabled(self, *, timeout: float | None = None) -> bool:
        """Return whether the element is `disabled` or `aria-disabled`."""
        return not await self.is_enabled(timeout=timeout)

    async def is_editable(self, *, timeout: float | None = None) -> bool:
        """Return whether a field is enabled and not read-only."""
        return bool(await self._read("editable", timeout))

    async def is_enabled(self, *, timeout: float | None = None) -> bool:
        """Return whether the element is neither `disabled` nor `aria-disabled`."""
        return bool(await self._ask(Command(verb="enabled"), timeout))

    async def is_checked(self, *, timeout: float | None = None) -> bool:
        """Return whether a checkbox, radio button or switch is checked."""
        return bool(await self._ask(Command(verb="checked"), timeout))

    async def box(self, *, timeout: float | None = None) -> Box | None:
        """Return the element's bounding box in the viewport, or None if it is not visible."""
        corners = await self._ask(Command(verb="box"), timeout)
        if not corners:
            return None
        (left, top), (right, bottom) = corners
        return Box(left, top, right - left, bottom - top)

    async def ref(self, *, timeout: float | None = None) -> int:
        """Return the element's ref: the number that identifies it in snapshots."""
        if len(self._steps) == 1 and self._steps[0].by == "id":
            return self._steps[0].id
        return int(await self._ask(Command(verb="ref"), timeout))

    async def owner_frame(self, *, timeout: float | None = None) -> sketerm_async.Frame:
        """Return the frame that contains the element. Engine only."""
        return frame_of(self._core, (await self._frames(timeout)).owner)

    async def content_frame(self, *, timeout: float | None = None) -> sketerm_async.Frame | None:
        """Return the frame inside this `<iframe>`, or None for any other element. Engine only."""
        key = (await self._frames(timeout)).content
        return frame_of(self._core, key) if key else None

    async def wait_for(
        self, state: ElementState = "visible", *, timeout: float | None = None
    ) -> None:
        """Wait until the element is visible, or in another `state`.

        `"steady"` means not moving. `"hidden"` and `"detached"` wait until every match is so, or
        none is left. The wait does not block other calls on the page. Raises `SketermTimeoutError`
        after `timeout` seconds.
        """
        one_of("state", state, get_args(ElementState))
        await self._ask(Command(verb="wait", state=state), timeout)

    async def collect(
        self, *, max_rows: int = 10_000, idle: float = 1.0, timeout: float | None = None
    ) -> CollectedRows:
        """Scroll through a virtualized or infinite list, and return each row once, in order.

        The locator must match the list's rows. It stops when no new row has come for `idle`
        seconds, at `max_rows`, or at `timeout`. The result's `stopped` says which.
        """
        limit, idle = whole_number("max_rows", max_rows, 1, MAX_ROWS), check_duration("idle", idle)
        command = Command(verb="collect", max_rows=limit, idle=idle)
        return parse(await self._ask(command, timeout), CollectedRows)

    async def _frames(self, timeout: float | None) -> FramesOfResult:
        self._core.backend.require("engine", "an element's frame")
        time = Countdown(self._core.seconds(timeout), f"the frame of {describe(self._steps)}")
        arguments = FramesOfArguments(id=await self._ask(Command(verb="id"), timeout))
        return await self._core.run(arguments, timeout=time.left())
