"""The ways to describe an element, which a page and a locator share."""

from __future__ import annotations

import re

import sketerm_async

from ..._wire.codec import given
from ..._wire.errors import InvalidArgsError
from ..._wire.input.locators import Match, Step, TextMatch, match_for
from ..base.core import PageCore


class LocatorMethods:
    """Finding elements."""

    _core: PageCore

    def get_by_role(
        self,
        role: str,
        *,
        name: TextMatch | None = None,
        description: TextMatch | None = None,
        exact: bool = False,
        checked: bool | None = None,
        disabled: bool | None = None,
        expanded: bool | None = None,
        pressed: bool | None = None,
        selected: bool | None = None,
        level: int | None = None,
        include_hidden: bool = False,
    ) -> sketerm_async.Locator:
        """Locate elements by their ARIA role and accessible name, as snapshots show them.

        Args:
            name: The accessible name, ignoring case. If any name equals it, names that only contain
                it do not match. A compiled pattern is run as a JavaScript regular expression.
            description: A part of the accessible description, as from `aria-describedby`.
            exact: Match only the whole name and description, case-sensitively.
            level: A heading's level.
            include_hidden: Also match elements that are hidden from assistive technology.
        """
        if not isinstance(role, str) or not re.fullmatch(r"[A-Za-z-]+", role):
            raise InvalidArgsError(f'a role is one word, such as "button", not {role!r}')
        if level is not None and not (type(level) is int and level > 0):
            raise InvalidArgsError(f"level must be a whole number from 1, not {level!r}")
        states = given(
            checked=checked,
            disabled=disabled,
            expanded=expanded,
            pressed=pressed,
            selected=selected,
        )
        return self._then(
            Step(
                by="role",
                role=role,
                text=None if name is None else _match(name, exact),
                description=None
                if description is None
                else match_for(description, "exact" if exact else "contains"),
                states={state: bool(holds) for state, holds in states.items()} or None,
                level=level,
                hidden=bool(include_hidden),
            )
        )

    def get_by_label(self, text: TextMatch, *, exact: bool = False) -> sketerm_async.Locator:
        """Locate elements by the text of their `<label>`, `aria-label` or `aria-labelledby`."""
        return self._then(Step(by="label", text=_match(text, exact)))

    def get_by_text(self, text: TextMatch, *, exact: bool = False) -> sketerm_async.Locator:
        """Locate the innermost elements that contain this text, ignoring case.

        If any element's whole text matches, those that only contain it do not. `exact` matches only
        the whole text, case-sensitively. The other `get_by_` methods match text the same way.
        """
        return self._then(Step(by="text", text=_match(text, exact)))

    def get_by_placeholder(self, text: TextMatch, *, exact: bool = False) -> sketerm_async.Locator:
        """Locate fields by their placeholder text."""
        return self._then(Step(by="placeholder", text=_match(text, exact)))

    def get_by_alt_text(self, text: TextMatch, *, exact: bool = False) -> sketerm_async.Locator:
        """Locate elements, usually images, by their `alt` text."""
        return self._then(Step(by="attribute", name="alt", text=_match(text, exact)))

    def get_by_title(self, text: TextMatch, *, exact: bool = False) -> sketerm_async.Locator:
        """Locate elements by their `title` attribute, which shows as a tooltip."""
        return self._then(Step(by="attribute", name="title", text=_match(text, exact)))

    def get_by_test_id(self, test_id: TextMatch) -> sketerm_async.Locator:
        """Locate elements by `data-testid`, or by the page's `test_id_attribute` option."""
        from ..._wire.input.selectors import attribute_step

        name = self._core.options.get("test_id_attribute") or "data-testid"
        if isinstance(test_id, re.Pattern):
            return self._then(Step(by="attribute", name=name, text=_match(test_id, True)))
        return self._then(attribute_step(name, str(test_id)))

    def _by_selector(self, selector: str) -> sketerm_async.Locator:
        from ..._wire.input.selectors import selector_steps

        return self._then(*selector_steps(selector))

    def _then(self, *steps: Step) -> sketerm_async.Locator:
        raise NotImplementedError


def _match(text: TextMatch, exact: bool) -> Match:
    return match_for(text, "exact" if exact else "best")
