"""Finds what a selector matches, in time that grows as the page does.

For `:nth-child()` and its kin, for `~` and for `:has()`, lexbor goes through each element's
siblings or descendants anew, and for `a b c` it tries every choice of ancestors. Here it only gets
the rest of each step, and those are worked out once a page.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from .budget import Budget
from .selectors import for_lexbor, split_list

# By `mem_id`.
Elements = dict[int, LexborNode]

_LOOKS_AROUND = re.compile(r":(?:nth-(?:last-)?child|[a-z-]++(?<=-of-type)|has\()|~(?!=)", re.I)
_INSIDE = re.compile(r"[^\s>+~,(]\s++(?![>+~,)])")
# In a page with no element this deep, lexbor is quick about fewer than `_MANY` ancestors.
_DEEP, _MANY = ">".join("*" * 48), 4
_MAX_NESTING = 32
_QUOTED = r""""(?:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])*+'?"""
_TOKEN = re.compile(
    rf"\\[0-9a-fA-F]{{1,6}}\s?|\\.|{_QUOTED}|\[(?:{_QUOTED}|[^\]])*+\]?|/\*.*?\*/|:[\w-]+\(?|[\w-]+|.",
    re.S,
)
_NTH = re.compile(r"(?:([+-]?)(\d{0,18})n)?([+-]?\d{1,18})?")
_OURS = re.compile(r":(?:is|where|not|has|nth-(?:last-)?child|[a-z-]+-of-type)")
_OF = re.compile(r"\sof\b", re.I)
_SAME_AS = {
    ":first-of-type": [(":nth-of-type", "1")],
    ":last-of-type": [(":nth-last-of-type", "1")],
    ":only-of-type": [(":nth-of-type", "1"), (":nth-last-of-type", "1")],
}


class _Step(NamedTuple):
    combinator: str
    # What lexbor is asked, and each of the other pseudo-classes with its argument.
    css: str
    tests: list[tuple[str, str]]


def _previous(element: LexborNode) -> LexborNode | None:
    node = element.prev
    while node is not None and not node.is_element_node:
        node = node.prev
    return node


# The way back over each combinator, and whether it may be gone more than once.
_BACK: dict[str, tuple[Callable[[LexborNode], LexborNode | None], bool]] = {
    " ": (attrgetter("parent"), True),
    ">": (attrgetter("parent"), False),
    "~": (_previous, True),
    "+": (_previous, False),
}


class Search:
    """In one page of `size` characters. A selector that is not valid raises `SelectolaxError`."""

    def __init__(self, tree: LexborHTMLParser, size: int, budget: Budget) -> None:
        self._tree, self.budget = tree, budget
        self._steps_a_search = 1 + size // 100
        self._found: dict[str, Elements] = {}

    def is_slow_in_lexbor(self, selector: str) -> bool:
        looks_around, ancestors = _demands(selector)
        return looks_around or ancestors >= _MANY or (ancestors > 1 and self._is_deep)

    @cached_property
    def _is_deep(self) -> bool:
        return self._tree.css_first(_DEEP) is not None

    def within(self, scope: LexborNode, selector: str) -> list[LexborNode]:
        """In document order, with `scope` itself. One may be there twice."""
        if not self.is_slow_in_lexbor(selector):
            return scope.css(for_lexbor(selector))
        found = self.everywhere(selector)
        return [each for each in scope.css(_last_steps(selector)) if each.mem_id in found]

    def everywhere(self, selector: str, depth: int = 0) -> Elements:
        """In no order."""
        if selector not in self._found:
            if self.is_slow_in_lexbor(selector):
                paths = (self._follow(_joined(path), depth) for path in _paths(selector, depth))
                self._found[selector] = {at: each for path in paths for at, each in path.items()}
            else:
                self._found[selector] = self._ask(selector)
        return self._found[selector]

    def _ask(self, css: str) -> Elements:
        found = self._tree.css(for_lexbor(css))
        self.budget.spend(self._steps_a_search + len(found))
        return {each.mem_id: each for each in found}

    def _candidates(self, step: _Step) -> Elements:
        if step.css not in self._found:
            self._found[step.css] = self._ask(step.css)
        self.budget.spend(len(found := self._found[step.css]) * (1 + len(step.tests)))
        return found

    def _follow(self, path: list[_Step], depth: int) -> Elements:
        found = self._tested(self._candidates(path[0]), path[0], depth)
        for step in path[1:]:
            if found:
                reached = self._after(found, step.combinator, self._candidates(step))
                found = self._tested(reached, step, depth)
        return found

    def _after(self, starts: Elements, combinator: str, candidates: Elements) -> Elements:
        back, repeats = _BACK[combinator]
        # Whether each is one of `starts`, or leads back to one.
        leads = dict.fromkeys(starts, True)
        found = {}
        for at, element in candidates.items():
            line, node = [], back(element)
            while repeats and node is not None and node.mem_id not in leads:
                line.append(node.mem_id)
                node = back(node)
            if is_reached := node is not None and leads.get(node.mem_id, False):
                found[at] = element
            leads.update(dict.fromkeys(line, is_reached))
        self.budget.spend(len(leads))
        return found

    def _before(self, ends: Elements, combinator: str) -> Elements:
        back, repeats = _BACK[combinator]
        found: Elements = {}
        for element in ends.values():
            node = back(element)
            while node is not None and node.mem_id not in found:
                found[node.mem_id] = node
                node = back(node) if repeats else None
        self.budget.spend(len(found))
        return found

    def _tested(self, elements: Elements, step: _Step, depth: int) -> Elements:
        for name, argument in step.tests:
            if elements:
                passing = self._passing(elements, name, argument, depth + 1)
                is_wanted = name != ":not"
                elements = {at: e for at, e in elements.items() if (at in passing) is is_wanted}
        return elements

    def _passing(self, elements: Elements, name: str, argument: str, depth: int) -> set[int]:
        if name.startswith(":nth"):
            return set(self._at_places(elements, name, argument, depth))
        passing: set[int] = set()
        for selector in split_list(argument):
            # These lists pass over what is not valid, or else the whole selector was refused.
            with suppress(SelectolaxError):
                if name == ":has":
                    passing.update(self._having(selector, depth))
                else:
                    passing.update(self.everywhere(selector, depth))
        self.budget.spend(len(passing))
        return passing

    def _having(self, selector: str, depth: int) -> Elements:
        found = None
        for step in _paths(f"* {selector}", depth)[0][:0:-1]:
            own = self._candidates(step)
            own = own if found is None else {at: e for at, e in own.items() if at in found}
            found = self._before(self._tested(own, step, depth), step.combinator)
        return found or {}

    def _at_places(self, elements: Elements, name: str, argument: str, depth: int) -> Iterator[int]:
        formula, *among = _OF.split(argument, 1)
        counted = self.everywhere(among[0], depth) if among else None
        formula = "".join(formula.lower().split())
        if not (nth := _NTH.fullmatch({"odd": "2n+1", "even": "2n"}.get(formula, formula))):
            return
        period = 0 if nth[1] is None else int(nth[1] + (nth[2] or "1"))
        first, is_by_type = int(nth[3] or 0), name.endswith("type")
        for parent in self._before(elements, ">").values():
            row = [each for each in parent.iter() if each.is_element_node]
            self.budget.spend(len(row))
            counts: dict[int, int] = {}
            for each in row[:: -1 if "last" in name else 1]:
                if counted is None or each.mem_id in counted:
                    kind = each.tag_id if is_by_type else 0
                    counts[kind] = place = counts.get(kind, 0) + 1
                    times, rest = divmod(place - first, period) if period else (0, place - first)
                    if times >= 0 and not rest:
                        yield each.mem_id


@lru_cache(maxsize=1024)
def _demands(selector: str) -> tuple[bool, int]:
    """Whether it looks at siblings or descendants, and at most how many ancestors it names."""
    ancestors = (len(_INSIDE.findall(each)) for each in split_list(selector))
    return bool(_LOOKS_AROUND.search(selector)), max(ancestors)


@lru_cache(maxsize=1024)
def _last_steps(selector: str) -> str:
    return ",".join(path[-1].css for path in _paths(selector, 0))


@lru_cache(maxsize=1024)
def _paths(selector: str, depth: int) -> list[list[_Step]]:
    """The steps of each selector of a list."""
    if depth > _MAX_NESTING:
        raise SelectolaxError("nested too deeply")
    LexborHTMLParser("").css(selector)
    return [list(_steps(each)) for each in split_list(selector)]


def _joined(path: list[_Step]) -> list[_Step]:
    """With as many of its first steps in one as lexbor is quick about."""
    first, rest = path[0], path[1:]
    while rest and not (first.tests or rest[0].tests):
        css = f"{first.css}{rest[0].combinator}{rest[0].css}"
        if _demands(css) > (False, 1):
            break
        first, rest = _Step(" ", css, []), rest[1:]
    return [first, *rest]


def _steps(selector: str) -> Iterator[_Step]:
    combinator, css, tests = " ", "", list[tuple[str, str]]()
    for part in (*_parts(_TOKEN.findall(selector)), " "):
        name, _, argument = part.partition("(")
        if part.isspace() or part in _BACK:
            if css or tests:
                yield _Step(combinator, css or "*", tests)
                combinator, css, tests = " ", "", []
            combinator = combinator if part.isspace() else part
        elif _OURS.fullmatch(name := name.lower()) and any(_demands(part)):
            tests += _SAME_AS.get(name) or [(name, argument.removesuffix(")"))]
        elif not part.startswith("/*"):
            css += part


def _parts(tokens: Iterable[str]) -> Iterator[str]:
    """With a function and its brackets as one."""
    part, depth = "", 0
    for token in tokens:
        part += token
        depth += (token[0] in ":(" and token[-1] == "(") - (token == ")")
        if depth <= 0:
            yield part
            part = ""
    yield from filter(None, [part])
