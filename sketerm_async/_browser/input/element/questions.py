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
        """How many elements match now. It does not wait for one."""
        return int(await self._ask(Command(verb="count"), timeout))

    async def texts(self, *, timeout: float | None = None) -> list[str]:
        """The rendered text of each present match."""
        return parse(await self._ask(Command(verb="texts"), timeout), list[str])

    async def text(self, *, timeout: float | None = None) -> str:
        """The element's rendered text."""
        return str(await self._ask(Command(verb="text"), timeout))

    async def text_content(self, *, timeout: float | None = None) -> str:
        """The element's `textContent`: all its text as it is written, hidden parts too."""
        return str(await self._read("text_content", timeout))

    async def text_contents(self, *, timeout: float | None = None) -> list[str]:
        """The `textContent` of each present match."""
        command = Command(verb="read_all", fact="text_content")
        return parse(await self._ask(command, timeout), list[str])

    async def inner_html(self, *, timeout: float | None = None) -> str:
        """The HTML inside the element, without the `value` of a password field."""
        return str(await self._read("inner_html", timeout))

    async def values(self, *, timeout: float | None = None) -> list[str]:
        """The value of each chosen option of a `<select>`."""
        return parse(await self._read("values", timeout), list[str])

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

    async def is_hidden(self, *, timeout: float | None = None) -> bool:
        """The opposite of `is_visible`."""
        return not await self.is_visible(timeout=timeout)

    async def is_disabled(self, *, timeout: float | None = None) -> bool:
        """The opposite of `is_enabled`."""
        return not await self.is_enabled(timeout=timeout)

    async def is_editable(self, *, timeout: float | None = None) -> bool:
        """Whether a field is enabled and not read-only."""
        return bool(await self._read("editable", timeout))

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

    async def owner_frame(self, *, timeout: float | None = None) -> sketerm_async.Frame:
        """The frame that the element is in. Engine only."""
        return frame_of(self._core, (await self._frames(timeout)).owner)

    async def content_frame(self, *, timeout: float | None = None) -> sketerm_async.Frame | None:
        """The frame that an `<iframe>` holds, or None for another element. Engine only."""
        key = (await self._frames(timeout)).content
        return frame_of(self._core, key) if key else None

    async def wait_for(
        self, state: ElementState = "visible", *, timeout: float | None = None
    ) -> None:
        """Wait until the element is in a state.

        The states are `"visible"`, `"attached"`, `"enabled"`, `"disabled"`, `"editable"`, and
        `"steady"`, which is not moving.
        `"hidden"` and `"detached"` wait until that is true of every match, or none is left.
        Other calls on the page go ahead meanwhile.
        """
        one_of("state", state, get_args(ElementState))
        await self._ask(Command(verb="wait", state=state), timeout)

    async def collect(
        self, *, max_rows: int = 10_000, idle: float = 1.0, timeout: float | None = None
    ) -> CollectedRows:
        """Scroll through the list whose rows this matches, and give each row once, in order.

        This is for lists that render only what is on screen, or load more as they scroll. It ends
        when no row has come for `idle` seconds, at `max_rows`, or at `timeout`, and says which.
        """
        limit, idle = whole_number("max_rows", max_rows, 1, MAX_ROWS), check_duration("idle", idle)
        command = Command(verb="collect", max_rows=limit, idle=idle)
        return parse(await self._ask(command, timeout), CollectedRows)

    async def _frames(self, timeout: float | None) -> FramesOfResult:
        self._core.backend.require("engine", "an element's frame")
        time = Countdown(self._core.seconds(timeout), f"the frame of {describe(self._steps)}")
        arguments = FramesOfArguments(id=await self._ask(Command(verb="id"), timeout))
        return await self._core.run(arguments, timeout=time.left())
