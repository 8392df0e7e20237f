"""Acting on a page's elements, named by a ref, a locator or a CSS selector."""

from __future__ import annotations

import contextlib
import math
import re
import warnings
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from typing import Any, overload

from ..._wire.arguments.input import (
    ScrollArguments,
)
from ..._wire.errors import InvalidArgsError
from ..._wire.input.commands import ScrollTo
from ..._wire.input.events import Button
from ..._wire.input.locators import Step
from ..._wire.tree.nodes import Node
from ..base.action_result import ActionResult, ScrollPosition
from ..base.countdown import Countdown
from ..base.faces import PageBase
from .checks import ActionWait, Point, check_scroll, position_of, whole_number
from .element.base import steps_of
from .finding import LocatorMethods
from .locator import Locator
from .overlays import Overlay, Overlays
from .uploads import Uploads

Target = Locator | Node | int | str
"""An element to act on: a locator, a selector, or a snapshot's node or ref."""
OverlayHandler = Callable[[Locator], object]
"""A function for `handle_overlay`. It gets the overlay's locator, and may be async."""

_LIKE_SELECTOR = re.compile(r"[a-z]*(?:[#.][A-Za-z_][\w-]*|\[[^\]]+\])+")


class ActionMethods(PageBase, LocatorMethods):
    """Actions."""

    def locator(self, target: Target) -> Locator:
        """Make a locator from CSS, an XPath or a Playwright selector such as `text=Save`.

        CSS also matches inside shadow roots. An XPath starts with `/`, `./`, `..` or `xpath=`, and
        does not enter them. A frame is searched only if its parent document has no match.

        Given a snapshot's node or ref, the locator is pinned to that element, and raises
        `StaleRefError` once it has left the page.
        """
        if isinstance(target, Locator):
            if target.page is not self:
                raise InvalidArgsError(f"{target!r} is of another page")
            return target
        if isinstance(target, str):
            return self._by_selector(target)
        return self._then(Step(by="id", id=self._core.node_id(target)))

    async def click(
        self,
        target: Target,
        *,
        button: Button = "left",
        count: int = 1,
        modifiers: Collection[str] | None = None,
        position: Point | None = None,
        force: bool = False,
        wait_until: ActionWait = None,
        timeout: float | None = None,
    ) -> ActionResult:
        """Click an element, given as a selector, a locator or a ref. See `Locator.click`."""
        return await self.locator(target).click(
            button=button,
            count=count,
            modifiers=modifiers,
            position=position,
            force=force,
            wait_until=wait_until,
            timeout=timeout,
        )

    async def double_click(self, target: Target, *, timeout: float | None = None) -> ActionResult:
        """Double-click an element. See `Locator.double_click`."""
        return await self.locator(target).double_click(timeout=timeout)

    async def hover(self, target: Target, *, timeout: float | None = None) -> ActionResult:
        """Move the mouse over an element. See `Locator.hover`."""
        return await self.locator(target).hover(timeout=timeout)

    async def focus(self, target: Target, *, timeout: float | None = None) -> ActionResult:
        """Focus an element. See `Locator.focus`."""
        return await self.locator(target).focus(timeout=timeout)

    async def fill(
        self, target: Target, text: str, *, secret: bool = False, timeout: float | None = None
    ) -> ActionResult:
        """Replace a field's content. See `Locator.fill`."""
        return await self.locator(target).fill(text, secret=secret, timeout=timeout)

    @overload
    async def press(
        self, keys: str, /, *, wait_until: ActionWait = None, timeout: float | None = None
    ) -> ActionResult: ...

    @overload
    async def press(
        self,
        target: Target,
        keys: str,
        /,
        *,
        wait_until: ActionWait = None,
        timeout: float | None = None,
    ) -> ActionResult: ...

    async def press(
        self, *what: Any, wait_until: ActionWait = None, timeout: float | None = None
    ) -> ActionResult:
        """Press keys, such as `"Enter"` or `"Control+a"`. See `Locator.press`.

        `press(keys)` sends them to the focused element, and `press(target, keys)` to `target`.
        """
        locator, keys = self._keyed(what)
        return await locator.press(keys, wait_until=wait_until, timeout=timeout)

    @overload
    async def type(
        self, text: str, /, *, delay: float = 0, timeout: float | None = None
    ) -> ActionResult: ...

    @overload
    async def type(
        self, target: Target, text: str, /, *, delay: float = 0, timeout: float | None = None
    ) -> ActionResult: ...

    async def type(
        self, *what: Any, delay: float = 0, timeout: float | None = None
    ) -> ActionResult:
        """Type text one key at a time. See `Locator.type`.

        `type(text)` types into the focused element, and `type(target, text)` into `target`.
        """
        locator, text = self._keyed(what)
        if len(what) == 1:
            await self._check_is_no_selector(text)
        return await locator.type(text, delay=delay, timeout=timeout)

    async def check(
        self, target: Target, checked: bool = True, *, timeout: float | None = None
    ) -> ActionResult:
        """Check a checkbox, radio button or switch. See `Locator.check`."""
        return await self.locator(target).check(checked, timeout=timeout)

    async def uncheck(self, target: Target, *, timeout: float | None = None) -> ActionResult:
        """Uncheck a checkbox or switch. See `Locator.uncheck`."""
        return await self.locator(target).uncheck(timeout=timeout)

    async def select(
        self,
        target: Target,
        option: str | Sequence[str] | None = None,
        *,
        label: str | Sequence[str] | None = None,
        value: str | Sequence[str] | None = None,
        index: int | Sequence[int] | None = None,
        timeout: float | None = None,
    ) -> ActionResult:
        """Select options in a dropdown, like Playwright's `select_option`. See `Locator.select`."""
        return await self.locator(target).select(
            option, label=label, value=value, index=index, timeout=timeout
        )

    async def upload(
        self, target: Target, files: Uploads, *, timeout: float | None = None
    ) -> ActionResult:
        """Upload files, like Playwright's `set_input_files`. See `Locator.upload`."""
        return await self.locator(target).upload(files, timeout=timeout)

    async def drag(
        self, source: Target, target: Target, *, timeout: float | None = None
    ) -> ActionResult:
        """Drag `source` and drop it on `target`. See `Locator.drag_to`."""
        return await self.locator(source).drag_to(target, timeout=timeout)

    async def scroll(
        self,
        *,
        dx: float = 0,
        dy: float = 0,
        to: ScrollTo | Locator | Node | int | None = None,
        timeout: float | None = None,
    ) -> ScrollPosition:
        """Scroll the page by `dx` and `dy` CSS pixels or `to` a place, and return its position.

        Pixels turn the mouse wheel in the middle of the viewport. `to` is an element, `"top"`,
        `"bottom"`, `"page_up"` or `"page_down"`. The result is always the window's position; to
        scroll an inner element and get its position, use `Locator.scroll`.
        """
        if isinstance(to, Locator | Node | int):
            check_scroll(dx, dy, "top")
            time = Countdown(self._core.seconds(timeout), "scroll")
            arguments = ScrollArguments(to=await self.locator(to).ref(timeout=timeout))
            timeout = time.left()
        else:
            check_scroll(dx, dy, to)
            arguments = ScrollArguments(to=to, dx=round(dx), dy=round(dy))
        return position_of(await self._core.run(arguments, timeout=timeout))

    async def aria_snapshot(self, *, depth: int | None = None, timeout: float | None = None) -> str:
        """Return the page's accessibility tree as YAML. See `Locator.aria_snapshot`."""
        return await self.locator("/*").aria_snapshot(depth=depth, timeout=timeout)

    @contextlib.asynccontextmanager
    async def handle_overlay(
        self,
        overlay: Target,
        handler: OverlayHandler,
        *,
        times: int | None = None,
        wait_until_hidden: bool = True,
    ) -> AsyncIterator[None]:
        """Dismiss an overlay whenever it appears in the block, like `add_locator_handler`.

        Use it for a cookie banner or a survey that can appear at any time. Before each try of an
        assertion, or of an action without `force`, a visible `overlay` is passed to `handler`,
        which may be async. The handler is part of that call: it counts against the call's timeout,
        is cancelled with it, and its errors are raised by it.

        Args:
            times: The maximum number of times to call the handler.
            wait_until_hidden: Whether to wait for the overlay to disappear before the call goes on.
        """
        if not callable(handler):
            raise InvalidArgsError("the handler must be a function of the overlay's locator")
        locator = self.locator(overlay)
        most = math.inf if times is None else whole_number("times", times, 1, 2**31)
        watched = Overlay(locator, steps_of(locator), handler, most, wait_until_hidden)
        with self._core.part(Overlays).watching(watched):
            yield

    def _then(self, *steps: Step) -> Locator:
        return Locator(self._core.face, steps)

    async def _check_is_no_selector(self, text: object) -> None:
        """`type("#q")` is more likely a call that lacks its text than a wish to type that."""
        if not (isinstance(text, str) and _LIKE_SELECTOR.fullmatch(text)):
            return
        try:
            if not await self.locator(text).count():
                return
        except InvalidArgsError:
            return
        advice = "the text to type is the selector of an element; to type into it, give both"
        if not await self.locator(":focus").count():
            raise InvalidArgsError(f"nothing has the focus, and {advice}")
        warnings.warn(advice, stacklevel=3)

    def _keyed(self, what: tuple[Any, ...]) -> tuple[Locator, str]:
        if len(what) not in (1, 2):
            raise TypeError(f"expected keys, or a target and keys, not {len(what)} arguments")
        return self.locator(what[0]) if what[1:] else Locator(self._core.face, ()), what[-1]
