"""`expect`, and what can be expected of a locator and of a page."""

import contextlib
import copy
import re
from collections.abc import Awaitable, Callable, Sequence
from textwrap import dedent
from typing import Any, NamedTuple, Self, overload

from msgspec.structs import replace

import sketerm_async

from ..._wire.errors import (
    InvalidArgsError,
    NotFoundError,
    SketermError,
    StaleRefError,
    UnavailableError,
)
from ..._wire.input.locators import TextMatch
from ..._wire.public import public
from ..._wire.secrets.redaction import redact_url
from ..._wire.tree.nodes import Node
from ..base.faces import PageBase, core_of
from ..base.navigation import resolve_url
from ..base.url_patterns import UrlMatch
from ..content.snapshot import Snapshot
from ..input.locator import Locator
from .retrying import Absent, Failure, matches, retry, shown, squeezed
from .tree_pattern import contains, levels_in, parse_sketch

# pytest then shows the caller's line, and none of ours.
__tracebackhide__ = True

Look = Callable[[float], Awaitable[Any]]

_SHOWN_LINES = 200
_NO_MATCH = Absent("no element matches")


class _Tree(NamedTuple):
    nodes: list[Node]
    lines: list[str]


class _Assertions:
    def __init__(self, subject: str, message: str | None) -> None:
        self._subject = subject
        self._message = message
        self._is_negated = False

    @property
    def not_(self) -> Self:
        """The same assertions, each turned into its opposite."""
        opposite = copy.copy(self)
        opposite._is_negated = not self._is_negated  # noqa: SLF001
        return opposite

    async def _retry(
        self, look: Look, holds: Callable[[Any], object], timeout: float | None
    ) -> Failure | None:
        return await retry(look, lambda actual: bool(holds(actual)) != self._is_negated, timeout)

    async def _assert(
        self,
        what: str,
        expected: object,
        look: Look,
        holds: Callable[[Any], object],
        timeout: float | None,
    ) -> None:
        if failure := await self._retry(look, holds, timeout):
            raise self._error(what, shown(expected), shown(failure.actual))

    async def _match_tree(
        self, page: "sketerm_async.Page", tree: str, look: Look, timeout: float | None
    ) -> None:
        sketches = parse_sketch(tree)

        async def with_levels(seconds: float) -> object:
            found = await look(seconds)
            if not isinstance(found, Snapshot):
                return found
            levels = {
                await heading.ref(timeout=seconds): f"level={level}"
                for level in levels_in(sketches)
                for heading in await page.get_by_role("heading", level=level).all(timeout=seconds)
            }
            nodes = [replace(n, states=(*n.states, levels.get(n.id, ""))) for n in found.nodes]
            return _Tree(nodes, found.text.splitlines()[1:_SHOWN_LINES])

        failure = await self._retry(with_levels, lambda t: contains(t.nodes, sketches), timeout)
        if failure:
            actual = failure.actual
            found = _indented(actual.lines) if isinstance(actual, _Tree) else shown(actual)
            raise self._error("the tree", _indented(dedent(tree).strip().splitlines()), found)

    def _error(self, what: str, expected: str, actual: str) -> AssertionError:
        head = self._message or f"{what} of {self._subject} is not as expected"
        expected = f"not {expected}" if self._is_negated else expected
        return AssertionError(f"{head}\nExpected: {expected}\nActual:   {actual}")


def _indented(lines: list[str]) -> str:
    return "".join(f"\n    {shown(Absent(line))}" for line in lines)


def _check_text(expected: object) -> None:
    if not isinstance(expected, str | re.Pattern):
        raise InvalidArgsError(
            f"expect a text or a compiled pattern, not {type(expected).__name__}"
        )


@public
class LocatorAssertions(_Assertions):
    """From `expect(locator)`. Each looks again until it holds, for `timeout` seconds (5).

    A failure is an `AssertionError` with the expected and the last actual value. Where one element
    is needed, none or several fail both an assertion and its opposite.
    """

    def __init__(self, locator: Locator, message: str | None) -> None:
        super().__init__(repr(locator).removeprefix("<Locator ").removesuffix(">"), message)
        self._locator = locator

    async def to_have_text(
        self,
        expected: TextMatch | Sequence[TextMatch],
        *,
        ignore_case: bool = False,
        timeout: float | None = None,
    ) -> None:
        """Its rendered text is this, white space aside. A list is for all matches, in order."""
        await self._text(expected, False, ignore_case, timeout)

    async def not_to_have_text(
        self,
        expected: TextMatch | Sequence[TextMatch],
        *,
        ignore_case: bool = False,
        timeout: float | None = None,
    ) -> None:
        """The opposite of `to_have_text`."""
        await self.not_.to_have_text(expected, ignore_case=ignore_case, timeout=timeout)

    async def to_contain_text(
        self,
        expected: TextMatch | Sequence[TextMatch],
        *,
        ignore_case: bool = False,
        timeout: float | None = None,
    ) -> None:
        """Its text has this in it. A list is for some of the matches, in order."""
        await self._text(expected, True, ignore_case, timeout)

    async def not_to_contain_text(
        self,
        expected: TextMatch | Sequence[TextMatch],
        *,
        ignore_case: bool = False,
        timeout: float | None = None,
    ) -> None:
        """The opposite of `to_contain_text`."""
        await self.not_.to_contain_text(expected, ignore_case=ignore_case, timeout=timeout)

    async def to_have_value(self, expected: TextMatch, *, timeout: float | None = None) -> None:
        """A field's value is this. A failure shows no password."""
        await self._value(expected, timeout)

    async def not_to_have_value(self, expected: TextMatch, *, timeout: float | None = None) -> None:
        """The opposite of `to_have_value`."""
        await self.not_.to_have_value(expected, timeout=timeout)

    async def to_have_count(self, count: int, *, timeout: float | None = None) -> None:
        """This many elements match."""
        await self._count(count, timeout)

    async def not_to_have_count(self, count: int, *, timeout: float | None = None) -> None:
        """The opposite of `to_have_count`."""
        await self.not_.to_have_count(count, timeout=timeout)

    async def to_have_attribute(
        self, name: str, expected: TextMatch | None = None, *, timeout: float | None = None
    ) -> None:
        """It has the attribute, with this value if one is given."""
        await self._attribute(name, expected, timeout)

    async def not_to_have_attribute(
        self, name: str, expected: TextMatch | None = None, *, timeout: float | None = None
    ) -> None:
        """The opposite of `to_have_attribute`."""
        await self.not_.to_have_attribute(name, expected, timeout=timeout)

    async def to_have_class(self, expected: TextMatch, *, timeout: float | None = None) -> None:
        """Its whole `class` is this."""
        await self._classes(expected, False, timeout)

    async def not_to_have_class(self, expected: TextMatch, *, timeout: float | None = None) -> None:
        """The opposite of `to_have_class`."""
        await self.not_.to_have_class(expected, timeout=timeout)

    async def to_contain_class(self, expected: str, *, timeout: float | None = None) -> None:
        """It has each of these classes."""
        await self._classes(expected, True, timeout)

    async def not_to_contain_class(self, expected: str, *, timeout: float | None = None) -> None:
        """The opposite of `to_contain_class`."""
        await self.not_.to_contain_class(expected, timeout=timeout)

    async def to_be_visible(self, *, timeout: float | None = None) -> None:
        """It shows. With no match it does not."""
        await self._visible(True, timeout)

    async def not_to_be_visible(self, *, timeout: float | None = None) -> None:
        """The opposite of `to_be_visible`."""
        await self.not_.to_be_visible(timeout=timeout)

    async def to_be_hidden(self, *, timeout: float | None = None) -> None:
        """It does not show, or nothing matches."""
        await self._visible(False, timeout)

    async def not_to_be_hidden(self, *, timeout: float | None = None) -> None:
        """The opposite of `to_be_hidden`."""
        await self.not_.to_be_hidden(timeout=timeout)

    async def to_be_attached(self, *, timeout: float | None = None) -> None:
        """Something matches, visible or not."""
        await self._attached(timeout)

    async def not_to_be_attached(self, *, timeout: float | None = None) -> None:
        """The opposite of `to_be_attached`."""
        await self.not_.to_be_attached(timeout=timeout)

    async def to_be_enabled(self, *, timeout: float | None = None) -> None:
        """It is neither `disabled` nor `aria-disabled`."""
        await self._state("enabled", self._locator.is_enabled, True, timeout)

    async def not_to_be_enabled(self, *, timeout: float | None = None) -> None:
        """The opposite of `to_be_enabled`."""
        await self.not_.to_be_enabled(timeout=timeout)

    async def to_be_disabled(self, *, timeout: float | None = None) -> None:
        """It is `disabled` or `aria-disabled`."""
        await self._state("enabled", self._locator.is_enabled, False, timeout)

    async def not_to_be_disabled(self, *, timeout: float | None = None) -> None:
        """The opposite of `to_be_disabled`."""
        await self.not_.to_be_disabled(timeout=timeout)

    async def to_be_checked(self, *, checked: bool = True, timeout: float | None = None) -> None:
        """A checkbox, radio button or switch is on."""
        await self._state("checked", self._locator.is_checked, checked, timeout)

    async def not_to_be_checked(
        self, *, checked: bool = True, timeout: float | None = None
    ) -> None:
        """The opposite of `to_be_checked`."""
        await self.not_.to_be_checked(checked=checked, timeout=timeout)

    async def to_be_focused(self, *, timeout: float | None = None) -> None:
        """It has the keyboard's focus. Engine only."""
        await self._state("focused", self._is_focused, True, timeout)

    async def not_to_be_focused(self, *, timeout: float | None = None) -> None:
        """The opposite of `to_be_focused`."""
        await self.not_.to_be_focused(timeout=timeout)

    async def to_match_tree(self, tree: str, *, timeout: float | None = None) -> None:
        """Its tree has these lines, in this order and nesting, among any others."""
        await self._tree(tree, timeout)

    async def not_to_match_tree(self, tree: str, *, timeout: float | None = None) -> None:
        """The opposite of `to_match_tree`."""
        await self.not_.to_match_tree(tree, timeout=timeout)

    async def _matches(self, seconds: float) -> int:
        try:
            return await self._locator.count(timeout=seconds)
        except StaleRefError:
            return 0

    def _of_one(self, ask: Callable[..., Awaitable[Any]]) -> Look:
        async def look(seconds: float) -> Any:
            return await ask(timeout=seconds) if await self._matches(seconds) else _NO_MATCH

        return look

    async def _text(
        self,
        expected: TextMatch | Sequence[TextMatch],
        part: bool,
        ignore_case: bool,
        timeout: float | None,
    ) -> None:
        def fits(wanted: TextMatch, text: str) -> bool:
            wanted = squeezed(wanted) if isinstance(wanted, str) else wanted
            return matches(wanted, text, part=part, ignore_case=ignore_case)

        async def one(timeout: float) -> str:
            return squeezed(await self._locator.text(timeout=timeout))

        async def every(seconds: float) -> list[str]:
            return list(map(squeezed, await self._locator.texts(timeout=seconds)))

        def all_fit(texts: list[str]) -> bool:
            if not part:
                return len(texts) == len(listed) and all(map(fits, listed, texts))
            rest = iter(texts)
            return all(any(fits(wanted, text) for text in rest) for wanted in listed)

        listed: list[Any] = list(expected) if isinstance(expected, list | tuple) else [expected]
        for each in listed:
            _check_text(each)
        if isinstance(expected, list | tuple):
            await self._assert("the texts", expected, every, all_fit, timeout)
        else:
            look = self._of_one(one)
            await self._assert("the text", expected, look, lambda t: fits(listed[0], t), timeout)

    async def _value(self, expected: TextMatch, timeout: float | None) -> None:
        _check_text(expected)
        look = self._of_one(self._locator.value)
        failure = await self._retry(look, lambda value: matches(expected, value), timeout)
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

    async def _count(self, count: int, timeout: float | None) -> None:
        if type(count) is not int or count < 0:
            raise InvalidArgsError(f"count must be a whole number, not {count!r}")
        await self._assert("the count", count, self._matches, count.__eq__, timeout)

    async def _attribute(
        self, name: str, expected: TextMatch | None, timeout: float | None
    ) -> None:
        def holds(value: str | None) -> bool:
            return value is not None if expected is None else matches(expected, value)

        _check_text("" if expected is None else expected)
        look = self._of_one(lambda timeout: self._locator.attribute(name, timeout=timeout))
        wanted = Absent("present") if expected is None else expected
        await self._assert(f"the attribute {name}", wanted, look, holds, timeout)

    async def _classes(self, expected: TextMatch, part: bool, timeout: float | None) -> None:
        def holds(value: str | None) -> bool:
            if not isinstance(expected, str):
                return matches(expected, value or "")
            wanted, found = expected.split(), (value or "").split()
            return set(wanted) <= set(found) if part else wanted == found

        _check_text(expected)
        look = self._of_one(lambda timeout: self._locator.attribute("class", timeout=timeout))
        await self._assert("the class", expected, look, holds, timeout)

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

    async def _state(
        self, name: str, ask: Callable[..., Awaitable[bool]], wanted: bool, timeout: float | None
    ) -> None:
        async def named(timeout: float) -> str:
            return name if await ask(timeout=timeout) else f"not {name}"

        expected = name if wanted else f"not {name}"
        await self._assert("the state", expected, self._of_one(named), expected.__eq__, timeout)

    async def _is_focused(self, timeout: float) -> bool:
        script = "(el) => el.getRootNode().activeElement === el && document.hasFocus()"
        return bool(await self._locator.evaluate(script, isolated=True, timeout=timeout))

    async def _tree(self, tree: str, timeout: float | None) -> None:
        async def snapshot(timeout: float) -> object:
            try:
                return await self._locator.snapshot(timeout=timeout)
            except NotFoundError as error:
                if type(error) is not NotFoundError:
                    raise
                return Absent(error.message)

        await self._match_tree(self._locator.page, tree, self._of_one(snapshot), timeout)


@public
class PageAssertions(_Assertions):
    """From `expect(page)`. They wait and fail as `LocatorAssertions` do."""

    def __init__(self, page: "sketerm_async.Page", message: str | None) -> None:
        super().__init__("the page", message)
        self._page = page

    async def to_have_url(self, expected: UrlMatch, *, timeout: float | None = None) -> None:
        """The address is this, or fits this pattern or function."""
        await self._url(expected, timeout)

    async def not_to_have_url(self, expected: UrlMatch, *, timeout: float | None = None) -> None:
        """The opposite of `to_have_url`."""
        await self.not_.to_have_url(expected, timeout=timeout)

    async def to_have_title(self, expected: TextMatch, *, timeout: float | None = None) -> None:
        """The title is this, white space aside."""
        await self._title(expected, timeout)

    async def not_to_have_title(self, expected: TextMatch, *, timeout: float | None = None) -> None:
        """The opposite of `to_have_title`."""
        await self.not_.to_have_title(expected, timeout=timeout)

    async def to_match_tree(self, tree: str, *, timeout: float | None = None) -> None:
        """The page's tree has these lines, in this order and nesting, among any others."""
        await self._tree(tree, timeout)

    async def not_to_match_tree(self, tree: str, *, timeout: float | None = None) -> None:
        """The opposite of `to_match_tree`."""
        await self.not_.to_match_tree(tree, timeout=timeout)

    async def _url(self, expected: UrlMatch, timeout: float | None) -> None:
        async def look(seconds: float) -> str:
            await self._page.refresh_facts()
            return self._page.url

        def holds(url: str) -> object:
            return expected(url) if callable(expected) else matches(expected, url)

        if isinstance(expected, str):
            base = core_of(self._page).options.get("base_url")
            expected = resolve_url(expected, base or (expected if "://" in expected else None))
        elif not callable(expected):
            _check_text(expected)
        if failure := await self._retry(look, holds, timeout):
            wanted, actual = (
                shown(redact_url(url) if isinstance(url, str) else url)
                for url in (expected, failure.actual)
            )
            raise self._error("the address", wanted, actual)

    async def _title(self, expected: TextMatch, timeout: float | None) -> None:
        async def look(seconds: float) -> str:
            await self._page.refresh_facts()
            return squeezed(self._page.title)

        _check_text(expected)
        wanted = squeezed(expected) if isinstance(expected, str) else expected
        await self._assert("the title", expected, look, lambda t: matches(wanted, t), timeout)

    async def _tree(self, tree: str, timeout: float | None) -> None:
        await self._match_tree(
            self._page, tree, lambda seconds: self._page.snapshot(timeout=seconds), timeout
        )


@overload
def expect(subject: Locator, message: str | None = None) -> LocatorAssertions: ...


@overload
def expect(subject: "sketerm_async.Page", message: str | None = None) -> PageAssertions: ...


def expect(
    subject: "Locator | sketerm_async.Page", message: str | None = None
) -> LocatorAssertions | PageAssertions:
    """Assertions that wait: `await expect(locator).to_have_text("Done")`.

    `message` takes the place of a failure's first line.
    """
    if isinstance(subject, Locator):
        return LocatorAssertions(subject, message)
    if isinstance(subject, PageBase):
        return PageAssertions(subject, message)
    raise InvalidArgsError(f"expect takes a locator or a page, not {type(subject).__name__}")
