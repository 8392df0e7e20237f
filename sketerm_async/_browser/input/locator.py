"""`Locator`: a description of an element, which is looked up afresh at each use."""

from __future__ import annotations

from msgspec.structs import replace

import sketerm_async

from ..._wire.codec import parse
from ..._wire.errors import InvalidArgsError
from ..._wire.input.commands import (
    Command,
    Steps,
)
from ..._wire.input.events import check_text
from ..._wire.input.locators import Step, TextMatch, describe, match_for
from ..._wire.public import public
from ..base.core import PageCore
from .checks import (
    whole_number,
)
from .element.base import steps_of
from .element.views import ElementViews
from .finding import LocatorMethods


@public
class Locator(ElementViews, LocatorMethods):
    """A description of an element, in any frame or shadow root. It is looked up at each use.

    A locator is strict: where one element is needed, two matches raise `AmbiguousMatchError`.
    Methods that read one element, such as `text`, wait until it exists.

    Actions wait until the element is attached, visible, not moving, enabled and not covered. After
    `timeout` seconds they raise `SketermTimeoutError`, whose `details["check"]` names the check
    that failed. They then wait for any navigation that they start, up to `wait_until` (`"load"` by
    default, or `"none"`). Cancelling an action leaves no key or button held.
    """

    def __repr__(self) -> str:
        return f"<Locator {describe(self._steps)}>"

    @property
    def page(self) -> sketerm_async.Page:
        """The page that this locator searches."""
        return self._page

    @property
    def first(self) -> Locator:
        """A locator of the first match."""
        return self.nth(0)

    @property
    def last(self) -> Locator:
        """A locator of the last match."""
        return self.nth(-1)

    def nth(self, index: int) -> Locator:
        """Make a locator of the match at `index`, from 0. A negative index counts from the end."""
        return self._then(Step(by="nth", index=whole_number("index", index, -(2**31), 2**31)))

    def filter(
        self,
        *,
        has_text: TextMatch | None = None,
        has_not_text: TextMatch | None = None,
        has: Locator | None = None,
        has_not: Locator | None = None,
        visible: bool | None = None,
    ) -> Locator:
        """Narrow the matches by their text, their descendants or their visibility.

        `has_text` keeps those that contain the text, ignoring case, and `has` those that contain a
        match of another locator. `has_not_text` and `has_not` keep the others.
        """
        steps = [] if visible is None else [Step(by="filter", negate=not visible)]
        for text, negate in ((has_text, False), (has_not_text, True)):
            if text is not None:
                steps.append(Step(by="filter", text=match_for(text, "contains"), negate=negate))
        for inner, negate in ((has, False), (has_not, True)):
            if inner is not None:
                held = inner_steps(self._core, self._steps, inner)
                steps.append(Step(by="filter", has=held, negate=negate))
        return Locator(self._page, (*self._steps, *steps))

    def locator(self, css: str | Locator) -> Locator:
        """Locate the descendants of this element that match a selector or another locator."""
        if not isinstance(css, Locator):
            return self._by_selector(css)
        steps = inner_steps(self._core, self._steps, css)
        # These depend on where their chain starts, so they run from each element in turn.
        if any(step.by in ("or", "and", "nth") for step in steps):
            return self._then(Step(by="within", has=steps))
        return self._then(*steps)

    def or_(self, other: Locator) -> Locator:
        """Make a locator of the elements that this one or `other` matches, in document order."""
        return self._then(Step(by="or", has=inner_steps(self._core, self._steps, other)))

    def and_(self, other: Locator) -> Locator:
        """Make a locator of the elements that both this one and `other` match."""
        return self._then(Step(by="and", has=inner_steps(self._core, self._steps, other)))

    def describe(self, description: str) -> Locator:
        """Return a copy of the locator with a name to show in errors and traces."""
        check_text(description)
        return Locator(self._page, (*self._steps[:-1], replace(self._steps[-1], label=description)))

    @property
    def description(self) -> str | None:
        """The name given by `describe`, or None."""
        return self._steps[-1].label or None

    async def all(self, *, timeout: float | None = None) -> list[Locator]:
        """Return an `nth` locator for each current match, without waiting for any."""
        return [self.nth(index) for index in range(await self.count(timeout=timeout))]

    async def pin(self, *, timeout: float | None = None) -> Locator:
        """Wait for the element, and return a locator bound to it, like an `ElementHandle`.

        Engine only. The pinned locator keeps to that element however it changes or moves, and needs
        no closing. It raises `StaleRefError` once the element is removed.
        """
        self._core.backend.require("engine", "pinning a locator")
        return self._page.locator(int(await self._ask(Command(verb="id"), timeout)))

    async def pin_all(self, *, timeout: float | None = None) -> list[Locator]:
        """Return a pinned locator for each current match. Engine only. See `pin`.

        Unlike those from `all`, each keeps its element when others are added or removed.
        """
        self._core.backend.require("engine", "pinning a locator")
        ids = parse(await self._ask(Command(verb="ids"), timeout), list[int])
        return [self._page.locator(each) for each in ids]

    def _then(self, *steps: Step) -> Locator:
        return Locator(self._page, (*self._steps, *steps))


def inner_steps(page: PageCore, outer: Steps, inner: Locator) -> tuple[Step, ...]:
    """The steps of a locator that is to be used inside the chain `outer`."""
    if not isinstance(inner, Locator) or steps_of(inner)[0].by == "id":
        raise InvalidArgsError("a locator inside another must be one that starts at the page")
    steps = steps_of(inner)
    if steps[0].by != "frame":
        return steps
    if inner.page is not page.face or tuple(outer[:1]) != steps[:1]:
        raise InvalidArgsError("a locator inside another must be of the same frame")
    return steps[1:]
