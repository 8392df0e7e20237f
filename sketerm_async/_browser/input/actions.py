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
OverlayHandler = Callable[[Locator], object]

_LIKE_SELECTOR = re.compile(r"[a-z]*(?:[#.][A-Za-z_][\w-]*|\[[^\]]+\])+")


class ActionMethods(PageBase, LocatorMethods):
    """Actions."""

    def locator(self, target: Target) -> Locator:
        """The elements that match a CSS selector, in shadow roots too, or an XPath.

        An XPath starts with `/`, `./`, `..` or `xpath=`, and does not enter shadow roots.
        Playwright's syntax is taken too, such as `text=Save`, `li:has-text("milk")` and `>>`.
        Frames are searched only if their parent has no match. A snapshot's node or id gives the
        locator of that one element, which raises `StaleRefError` once it has left the page.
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
        """Click a snapshot's node or id, a locator or a CSS selector. See `Locator.click`."""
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
        """See `Locator.double_click`."""
        return await self.locator(target).double_click(timeout=timeout)

    async def hover(self, target: Target, *, timeout: float | None = None) -> ActionResult:
        """See `Locator.hover`."""
        return await self.locator(target).hover(timeout=timeout)

    async def focus(self, target: Target, *, timeout: float | None = None) -> ActionResult:
        """See `Locator.focus`."""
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
        """`press(keys)` goes to whatever has the focus, `press(target, keys)` to that element.

        See `Locator.press`.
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
        """`type(text)` goes to whatever has the focus, `type(target, text)` to that element.

        See `Locator.type`.
        """
        locator, text = self._keyed(what)
        if len(what) == 1:
            await self._check_is_no_selector(text)
        return await locator.type(text, delay=delay, timeout=timeout)

    async def check(
        self, target: Target, checked: bool = True, *, timeout: float | None = None
    ) -> ActionResult:
        """See `Locator.check`."""
        return await self.locator(target).check(checked, timeout=timeout)

    async def uncheck(self, target: Target, *, timeout: float | None = None) -> ActionResult:
        """See `Locator.uncheck`."""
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
        """Choose in a dropdown. See `Locator.select`."""
        return await self.locator(target).select(
            option, label=label, value=value, index=index, timeout=timeout
        )

    async def upload(
        self, target: Target, files: Uploads, *, timeout: float | None = None
    ) -> ActionResult:
        """See `Locator.upload`."""
        return await self.locator(target).upload(files, timeout=timeout)

    async def drag(
        self, source: Target, target: Target, *, timeout: float | None = None
    ) -> ActionResult:
        """See `Locator.drag_to`."""
        return await self.locator(source).drag_to(target, timeout=timeout)

    async def scroll(
        self,
        *,
        dx: float = 0,
        dy: float = 0,
        to: ScrollTo | Locator | Node | int | None = None,
        timeout: float | None = None,
    ) -> ScrollPosition:
        """Turn the wheel by some pixels in the middle of the viewport, or scroll `to` a place.

        A place is an element, `"top"`, `"bottom"`, `"page_up"` or `"page_down"`. The result is the
        window's position; `Locator.scroll` moves and reports an inner box.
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
        """See `Locator.aria_snapshot`."""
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
        """Inside the block, call `handler(overlay)` whenever that shows, to get it out of the way.

        This is for a cookie banner or a survey that can appear at any time. The page is checked
        before each try of an action without `force`, and of an assertion. The handler, which may
        be async, runs inside that call: it counts against its timeout, is cancelled with it, and
        what it raises comes out of it.

        Args:
            times: How often to call it at most.
            wait_until_hidden: Whether the overlay must have gone before the call goes on.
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
