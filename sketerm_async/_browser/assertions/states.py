"""Assertions on how many elements there are, and on the state that one is in."""

from ..._wire.errors import (
    InvalidArgsError,
)
from .base import Look, opposite
from .element import ElementAssertions
from .retrying import Absent

# pytest then shows the caller's line, and none of ours.
__tracebackhide__ = True


class StateAssertions(ElementAssertions):
    async def to_have_count(self, count: int, *, timeout: float | None = None) -> None:
        """Assert that the locator matches exactly `count` elements."""
        await self._count(count, timeout)

    not_to_have_count = opposite(to_have_count)
    """The opposite of `to_have_count`."""

    async def to_be_visible(self, *, timeout: float | None = None) -> None:
        """Assert that the element exists and is visible."""
        await self._visible(True, timeout)

    not_to_be_visible = opposite(to_be_visible)
    """The opposite of `to_be_visible`."""

    async def to_be_hidden(self, *, timeout: float | None = None) -> None:
        """Assert that the element is not visible, or does not exist."""
        await self._visible(False, timeout)

    not_to_be_hidden = opposite(to_be_hidden)
    """The opposite of `to_be_hidden`."""

    async def to_be_attached(self, *, timeout: float | None = None) -> None:
        """Assert that the locator matches at least one element, visible or not."""
        await self._attached(timeout)

    not_to_be_attached = opposite(to_be_attached)
    """The opposite of `to_be_attached`."""

    async def to_be_enabled(self, *, timeout: float | None = None) -> None:
        """Assert that the element is neither `disabled` nor `aria-disabled`."""
        await self._state("enabled", self._of_one(self._locator.is_enabled), True, timeout)

    not_to_be_enabled = opposite(to_be_enabled)
    """The opposite of `to_be_enabled`."""

    async def to_be_disabled(self, *, timeout: float | None = None) -> None:
        """Assert that the element is `disabled` or `aria-disabled`."""
        await self._state("enabled", self._of_one(self._locator.is_enabled), False, timeout)

    not_to_be_disabled = opposite(to_be_disabled)
    """The opposite of `to_be_disabled`."""

    async def to_be_checked(
        self, *, checked: bool = True, indeterminate: bool = False, timeout: float | None = None
    ) -> None:
        """Assert that a checkbox, radio button or switch is checked, or else `indeterminate`."""
        if indeterminate and not checked:
            raise InvalidArgsError("give checked or indeterminate, not both")
        if indeterminate:
            await self._state("indeterminate", self._fact("mixed"), True, timeout)
        else:
            await self._state("checked", self._of_one(self._locator.is_checked), checked, timeout)

    not_to_be_checked = opposite(to_be_checked)
    """The opposite of `to_be_checked`."""

    async def to_be_focused(self, *, timeout: float | None = None) -> None:
        """Assert that the element has the keyboard focus."""
        await self._state("focused", self._fact("focused"), True, timeout)

    not_to_be_focused = opposite(to_be_focused)
    """The opposite of `to_be_focused`."""

    async def to_be_editable(self, *, timeout: float | None = None) -> None:
        """Assert that a field is enabled and not read-only."""
        await self._state("editable", self._fact("editable"), True, timeout)

    not_to_be_editable = opposite(to_be_editable)
    """The opposite of `to_be_editable`."""

    async def to_be_empty(self, *, timeout: float | None = None) -> None:
        """Assert that a field has no value, or that another element has no text."""
        await self._state("empty", self._fact("empty"), True, timeout)

    not_to_be_empty = opposite(to_be_empty)
    """The opposite of `to_be_empty`."""

    async def to_be_in_viewport(self, *, ratio: float = 0, timeout: float | None = None) -> None:
        """Assert that the element intersects the viewport, by at least `ratio` of its area.

        It may be covered by other elements.
        """

        def holds(share: float) -> bool:
            return share > 0 and share >= ratio - 1e-6

        if not (isinstance(ratio, int | float) and 0 <= ratio <= 1):
            raise InvalidArgsError(f"ratio must be from 0 to 1, not {ratio!r}")
        wanted = Absent(f"{ratio:g} or more" if ratio else "more than 0")
        await self._assert("the share in view", wanted, self._fact("share_in_view"), holds, timeout)

    not_to_be_in_viewport = opposite(to_be_in_viewport)
    """The opposite of `to_be_in_viewport`."""

    async def _count(self, count: int, timeout: float | None) -> None:
        if type(count) is not int or count < 0:
            raise InvalidArgsError(f"count must be a whole number, not {count!r}")
        await self._assert("the count", count, self._matches, count.__eq__, timeout)

    async def _visible(self, wanted: bool, timeout: float | None) -> None:
        async def look(seconds: float) -> str:
            if not await self._matches(seconds):
                return "not there"
            return "visible" if await self._locator.is_visible(timeout=seconds) else "hidden"

        expected = "visible" if wanted else "hidden"
        await self._assert(
            "the state", expected, look, lambda s: (s == "visible") == wanted, timeout
        )

    async def _attached(self, timeout: float | None) -> None:
        await self._assert("the count", Absent("1 or more"), self._matches, bool, timeout)

    async def _state(self, name: str, look: Look, wanted: bool, timeout: float | None) -> None:
        async def named(seconds: float) -> object:
            found = await look(seconds)
            return found if isinstance(found, Absent) else name if found else f"not {name}"

        expected = name if wanted else f"not {name}"
        await self._assert("the state", expected, named, expected.__eq__, timeout)
