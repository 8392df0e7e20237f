"""What all assertions share: looking again, negation, and the words of a failure."""

import copy
import functools
import math
import re
from collections.abc import Awaitable, Callable
from textwrap import dedent
from typing import Any, NamedTuple, Self, TypeVar, cast

from msgspec.structs import replace

import sketerm_async

from ..._wire.codec import parse
from ..._wire.errors import (
    InvalidArgsError,
)
from ..._wire.tree.nodes import Node
from ..base.faces import core_of
from ..content.snapshot import Snapshot
from ..input.aria_snapshot import AriaTree, aria_lines
from ..input.overlays import Overlays
from .aria_pattern import check_properties, has_match, without_icons
from .retrying import Absent, Failure, retry, shown
from .tree_pattern import contains, has_properties, levels_in, parse_sketch

# pytest then shows the caller's line, and none of ours.
__tracebackhide__ = True

F = TypeVar("F", bound=Callable[..., Awaitable[None]])
Look = Callable[[float], Awaitable[Any]]

_SHOWN_LINES = 200


class _Tree(NamedTuple):
    nodes: list[Node]
    lines: list[str]


class Assertions:
    def __init__(
        self, subject: str, message: str | None, page: "sketerm_async.Page | None" = None
    ) -> None:
        self._overlays = page and core_of(page).part(Overlays)
        self._subject = subject
        self._message = message
        self._is_negated = False

    @property
    def not_(self) -> Self:
        """The same assertions negated, as in `expect(locator).not_.to_be_visible()`."""
        opposite = copy.copy(self)
        opposite._is_negated = not self._is_negated  # noqa: SLF001
        return opposite

    async def _retry(
        self, look: Look, holds: Callable[[Any], object], timeout: float | None
    ) -> Failure | None:
        async def unobstructed(seconds: float) -> Any:
            if self._overlays:
                await self._overlays.handle_shown(seconds)
            return await look(seconds)

        return await retry(
            unobstructed, lambda actual: bool(holds(actual)) != self._is_negated, timeout
        )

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
        if has_properties(root := parse_sketch(tree)):
            raise InvalidArgsError("a line such as /url is for to_match_aria_snapshot")
        sketches = root.children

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

    async def _match_aria(self, snapshot: str, look: Look, timeout: float | None) -> None:
        check_properties(root := parse_sketch(without_icons(snapshot)))
        failure = await self._retry(look, lambda t: has_match(parse(t, AriaTree), root), timeout)
        if failure:
            found = shown(failure.actual)
            if isinstance(failure.actual, list):
                lines = aria_lines(parse(failure.actual, AriaTree), math.inf)
                found = _indented([*lines][:_SHOWN_LINES])
            expected = _indented(dedent(snapshot).strip().splitlines())
            raise self._error("the aria snapshot", expected, found)

    def _error(self, what: str, expected: str, actual: str) -> AssertionError:
        head = self._message or f"{what} of {self._subject} is not as expected"
        expected = f"not {expected}" if self._is_negated else expected
        return AssertionError(f"{head}\nExpected: {expected}\nActual:   {actual}")


def _indented(lines: list[str]) -> str:
    return "".join(f"\n    {shown(Absent(line))}" for line in lines)


def check_expected(*texts: object) -> None:
    for text in texts:
        if not isinstance(text, str | re.Pattern):
            raise InvalidArgsError(
                f"expect a text or a compiled pattern, not {type(text).__name__}"
            )


def opposite(assertion: F) -> F:
    """The `not_to_...` of a `to_...`."""

    @functools.wraps(assertion)
    async def negated(self: Assertions, *args: Any, **options: Any) -> None:
        await assertion(self.not_, *args, **options)

    negated.__name__ = f"not_{assertion.__name__}"
    negated.__doc__ = f"The opposite of `{assertion.__name__}`."
    return cast(F, negated)
