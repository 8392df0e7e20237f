"""Assertions on what an element holds: its text, value, attributes and accessible names."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..._wire.errors import (
    InvalidArgsError,
    NotFoundError,
    SketermError,
    UnavailableError,
)
from ..._wire.input.commands import Fact
from ..._wire.input.locators import TextMatch
from ..._wire.page.evaluation import marked, revive
from .base import Look, check_expected, opposite
from .element import ElementAssertions
from .retrying import Absent, matches, shown, squeezed

# pytest then shows the caller's line, and none of ours.
__tracebackhide__ = True


class _Readings(NamedTuple):
    """An element's text as it shows, and as it is written. A failure gives the first."""

    texts: list[str]

    def __repr__(self) -> str:
        return repr(squeezed(self.texts[0]))


class ContentAssertions(ElementAssertions):
    async def to_have_text(
        self,
        expected: TextMatch | Sequence[TextMatch],
        *,
        ignore_case: bool = False,
        timeout: float | None = None,
    ) -> None:
        """Assert that the element's text is `expected`, with white space normalized.

        A list must match all the locator's elements, in order. Where CSS changes the text's case,
        both the rendered and the source text match.
        """
        await self._text(expected, False, ignore_case, timeout)

    not_to_have_text = opposite(to_have_text)
    """The opposite of `to_have_text`."""

    async def to_contain_text(
        self,
        expected: TextMatch | Sequence[TextMatch],
        *,
        ignore_case: bool = False,
        timeout: float | None = None,
    ) -> None:
        """Assert that the element's text contains `expected`.

        A list must match some of the locator's elements, in order.
        """
        await self._text(expected, True, ignore_case, timeout)

    not_to_contain_text = opposite(to_contain_text)
    """The opposite of `to_contain_text`."""

    async def to_have_value(self, expected: TextMatch, *, timeout: float | None = None) -> None:
        """Assert that a field's value is `expected`. A failure never shows a password."""
        await self._value(expected, timeout)

    not_to_have_value = opposite(to_have_value)
    """The opposite of `to_have_value`."""

    async def to_have_values(
        self, expected: Sequence[TextMatch], *, timeout: float | None = None
    ) -> None:
        """Assert that the selected options of a `<select>` have these values, in order."""
        check_expected(*expected)

        def holds(values: list[str]) -> bool:
            return len(values) == len(expected) and all(map(matches, expected, values))

        await self._assert("the values", expected, self._fact("values"), holds, timeout)

    not_to_have_values = opposite(to_have_values)
    """The opposite of `to_have_values`."""

    async def to_have_attribute(
        self,
        name: str,
        expected: TextMatch | None = None,
        *,
        ignore_case: bool = False,
        timeout: float | None = None,
    ) -> None:
        """Assert that the element has an attribute, with the value `expected` if that is given."""

        def holds(value: str | None) -> bool:
            if expected is None:
                return value is not None
            return matches(expected, value, ignore_case=ignore_case)

        check_expected("" if expected is None else expected)
        look = self._of_one(lambda timeout: self._locator.attribute(name, timeout=timeout))
        wanted = Absent("present") if expected is None else expected
        await self._assert(f"the attribute {name}", wanted, look, holds, timeout)

    not_to_have_attribute = opposite(to_have_attribute)
    """The opposite of `to_have_attribute`."""

    async def to_have_id(self, expected: TextMatch, *, timeout: float | None = None) -> None:
        """Assert that the element's `id` is `expected`."""
        await self.to_have_attribute("id", expected, timeout=timeout)

    not_to_have_id = opposite(to_have_id)
    """The opposite of `to_have_id`."""

    async def to_have_class(
        self, expected: TextMatch | Sequence[TextMatch], *, timeout: float | None = None
    ) -> None:
        """Assert the element's whole `class`. A list must match all elements, in order."""
        await self._classes(expected, False, timeout)

    not_to_have_class = opposite(to_have_class)
    """The opposite of `to_have_class`."""

    async def to_contain_class(
        self, expected: str | Sequence[str], *, timeout: float | None = None
    ) -> None:
        """Assert that the element has these classes. A list must match all elements, in order."""
        await self._classes(expected, True, timeout)

    not_to_contain_class = opposite(to_contain_class)
    """The opposite of `to_contain_class`."""

    async def to_have_css(
        self, name: str, expected: TextMatch, *, timeout: float | None = None
    ) -> None:
        """Assert the computed value of a CSS property, such as `rgb(255, 0, 0)` for a colour."""
        check_expected(expected)
        look, holds = self._fact("css", name), functools.partial(matches, expected)
        await self._assert(f"the style {name}", expected, look, holds, timeout)

    not_to_have_css = opposite(to_have_css)
    """The opposite of `to_have_css`."""

    async def to_have_js_property(
        self, name: str, expected: object, *, timeout: float | None = None
    ) -> None:
        """Assert the value of a JavaScript property, as `evaluate` would return it. Engine only."""

        def holds(value: object) -> bool:
            return value == wanted and isinstance(value, bool) == isinstance(wanted, bool)

        wanted = revive(marked(expected))
        look = self._of_one(
            functools.partial(self._locator.evaluate, "(el, name) => el[name]", name)
        )
        if name in ("value", "defaultValue"):
            await self._assert_value(expected, look, holds, timeout)
        else:
            await self._assert(f"the property {name}", expected, look, holds, timeout)

    not_to_have_js_property = opposite(to_have_js_property)
    """The opposite of `to_have_js_property`."""

    async def to_have_role(self, role: str, *, timeout: float | None = None) -> None:
        """Assert that the element has this ARIA role."""
        if not isinstance(role, str):
            raise InvalidArgsError(f'a role is one word, such as "button", not {role!r}')
        wanted = "image" if role == "img" else role
        await self._assert("the role", wanted, self._fact("role"), wanted.__eq__, timeout)

    not_to_have_role = opposite(to_have_role)
    """The opposite of `to_have_role`."""

    async def to_have_accessible_name(
        self, expected: TextMatch, *, ignore_case: bool = False, timeout: float | None = None
    ) -> None:
        """Assert the element's accessible name, with white space normalized."""
        await self._words("the name", "name", expected, ignore_case, timeout)

    not_to_have_accessible_name = opposite(to_have_accessible_name)
    """The opposite of `to_have_accessible_name`."""

    async def to_have_accessible_description(
        self, expected: TextMatch, *, ignore_case: bool = False, timeout: float | None = None
    ) -> None:
        """Assert the element's accessible description, as from `aria-describedby`."""
        await self._words("the description", "description", expected, ignore_case, timeout)

    not_to_have_accessible_description = opposite(to_have_accessible_description)
    """The opposite of `to_have_accessible_description`."""

    async def to_have_accessible_error_message(
        self, expected: TextMatch, *, ignore_case: bool = False, timeout: float | None = None
    ) -> None:
        """Assert that the element is invalid, with this `aria-errormessage` text."""
        await self._words("the error message", "error_message", expected, ignore_case, timeout)

    not_to_have_accessible_error_message = opposite(to_have_accessible_error_message)
    """The opposite of `to_have_accessible_error_message`."""

    async def to_match_aria_snapshot(self, snapshot: str, *, timeout: float | None = None) -> None:
        """Assert that the element matches an aria snapshot in Playwright's YAML format.

        Other nodes may be present, but an indented line must be a direct child. `aria_snapshot`
        writes the format.
        """
        await self._match_aria(snapshot, self._fact("aria_tree"), timeout)

    not_to_match_aria_snapshot = opposite(to_match_aria_snapshot)
    """The opposite of `to_match_aria_snapshot`."""

    async def to_match_tree(self, tree: str, *, timeout: float | None = None) -> None:
        """Assert that the element's snapshot contains these lines, in this order and nesting.

        A line is a role, optionally with a name or `/pattern/`, states in brackets, and text after
        a colon. Other nodes are ignored.
        """
        await self._tree(tree, timeout)

    not_to_match_tree = opposite(to_match_tree)
    """The opposite of `to_match_tree`."""

    async def _tree(self, tree: str, timeout: float | None) -> None:
        async def snapshot(timeout: float) -> object:
            try:
                return await self._locator.snapshot(timeout=timeout)
            except NotFoundError as error:
                if type(error) is not NotFoundError:
                    raise
                return Absent(error.message)

        await self._match_tree(self._locator.page, tree, self._of_one(snapshot), timeout)

    async def _text(
        self,
        expected: TextMatch | Sequence[TextMatch],
        part: bool,
        ignore_case: bool,
        timeout: float | None,
    ) -> None:
        def fits(wanted: TextMatch, found: _Readings) -> bool:
            texts = list(map(squeezed, found.texts))
            if isinstance(wanted, str):
                wanted = squeezed(wanted)
            else:
                texts += found.texts
            return any(matches(wanted, t, part=part, ignore_case=ignore_case) for t in texts)

        async def one(seconds: float) -> object:
            found = await self._fact("texts")(seconds)
            return found if isinstance(found, Absent) else _Readings(found)

        async def every(seconds: float) -> list[_Readings]:
            return list(map(_Readings, await self._facts("texts")(seconds)))

        def all_fit(texts: list[_Readings]) -> bool:
            if not part:
                return len(texts) == len(listed) and all(map(fits, listed, texts))
            rest = iter(texts)
            return all(any(fits(wanted, text) for text in rest) for wanted in listed)

        listed: list[Any] = list(expected) if isinstance(expected, list | tuple) else [expected]
        check_expected(*listed)
        if isinstance(expected, list | tuple):
            await self._assert("the texts", expected, every, all_fit, timeout)
        else:
            await self._assert("the text", expected, one, lambda t: fits(listed[0], t), timeout)

    async def _words(
        self, what: str, fact: Fact, expected: TextMatch, ignore_case: bool, timeout: float | None
    ) -> None:
        check_expected(expected)
        wanted = squeezed(expected) if isinstance(expected, str) else expected
        holds = functools.partial(matches, wanted, ignore_case=ignore_case)
        await self._assert(what, expected, self._fact(fact), holds, timeout)

    async def _value(self, expected: TextMatch, timeout: float | None) -> None:
        check_expected(expected)
        look = self._of_one(self._locator.value)
        await self._assert_value(expected, look, functools.partial(matches, expected), timeout)

    async def _assert_value(
        self, expected: object, look: Look, holds: Callable[[Any], object], timeout: float | None
    ) -> None:
        failure = await self._retry(look, holds, timeout)
        if failure is None:
            return
        actual = failure.actual
        if not isinstance(actual, str):
            # There is no field to ask whether this is a password.
            raise self._error("the value", "the given value", shown(actual))
        if await self._is_secret(actual):
            raise self._error("the value", "the given secret", f"a secret of {len(actual)} chars")
        raise self._error("the value", shown(expected), shown(actual))

    async def _is_secret(self, value: str) -> bool:
        with contextlib.suppress(SketermError):
            if await self._locator.attribute("type", timeout=1) == "password":
                return True
            try:
                nodes = (await self._locator.snapshot(timeout=1)).nodes
            except UnavailableError as error:
                # A server that has no tree of one element masks no other field either.
                return error.retryable
            return not nodes or nodes[0].value == f"({len(value)} chars)"
        return True

    async def _classes(
        self, expected: TextMatch | Sequence[TextMatch], part: bool, timeout: float | None
    ) -> None:
        def fits(wanted: TextMatch, value: str | None) -> bool:
            if not isinstance(wanted, str):
                return matches(wanted, value or "")
            names, found = wanted.split(), (value or "").split()
            return set(names) <= set(found) if part else names == found

        def all_fit(values: list[str | None]) -> bool:
            return len(values) == len(listed) and all(map(fits, listed, values))

        listed: list[Any] = list(expected) if isinstance(expected, list | tuple) else [expected]
        check_expected(*listed)
        if isinstance(expected, list | tuple):
            look = self._facts("attribute", "class")
            await self._assert("the classes", expected, look, all_fit, timeout)
        else:
            look = self._of_one(lambda timeout: self._locator.attribute("class", timeout=timeout))
            await self._assert("the class", expected, look, lambda v: fits(listed[0], v), timeout)
