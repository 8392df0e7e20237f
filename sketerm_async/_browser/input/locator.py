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
    """A way to find an element, in any frame or shadow root. It is looked up at each use.

    A locator is strict: where one element is needed, two matches raise `AmbiguousMatchError`.
    Actions wait until the element is there, visible, steady, enabled and not covered. At `timeout`
    they raise `SketermTimeoutError`, whose `details["check"]` names the check that failed. They
    then wait for a load that they start, as far as `wait_until`, which may also be `"none"`.
    Cancelling an action leaves no key or button held.
    """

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
        """The matches that contain a text in any case, hold another locator's match, or show."""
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
        """The elements inside this one that match a selector or another locator."""
        if not isinstance(css, Locator):
            return self._by_selector(css)
        steps = inner_steps(self._core, self._steps, css)
        # These depend on where their chain starts, so they run from each element in turn.
        if any(step.by in ("or", "and", "nth") for step in steps):
            return self._then(Step(by="within", has=steps))
        return self._then(*steps)

    def or_(self, other: Locator) -> Locator:
        """The matches of this locator and those of `other`, in the document's order."""
        return self._then(Step(by="or", has=inner_steps(self._core, self._steps, other)))

    def and_(self, other: Locator) -> Locator:
        """The elements that both this locator and `other` match."""
        return self._then(Step(by="and", has=inner_steps(self._core, self._steps, other)))

    def describe(self, description: str) -> Locator:
        """The same locator, with a name by which errors and traces call it."""
        check_text(description)
        return Locator(self._page, (*self._steps[:-1], replace(self._steps[-1], label=description)))

    @property
    def description(self) -> str | None:
        """The name that `describe` gave it."""
        return self._steps[-1].label or None

    async def all(self, *, timeout: float | None = None) -> list[Locator]:
        """An `nth` locator for each present match."""
        return [self.nth(index) for index in range(await self.count(timeout=timeout))]

    async def pin(self, *, timeout: float | None = None) -> Locator:
        """Wait for the element, and give a locator of that very one. Engine only.

        It stays on that element however it changes or moves, holds no memory in the page, and
        raises `StaleRefError` once the element has left.
        """
        self._core.backend.require("engine", "pinning a locator")
        return self._page.locator(int(await self._ask(Command(verb="id"), timeout)))

    async def pin_all(self, *, timeout: float | None = None) -> list[Locator]:
        """A pinned locator for each present match. Unlike those of `all`, none shifts later."""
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
