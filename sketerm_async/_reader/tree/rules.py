"""Finds the style rules that match each element, without trying each rule on each.

The rules form a tree of their selectors' steps. Going down the page, a `Place` has the branches of
that tree that the elements above have opened. Elements that are alike, in the same place, share one
`Match`. Lexbor is asked only about a selector that has more than steps, and only once these match.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

from msgspec import Struct
from selectolax.lexbor import LexborNode, SelectolaxError

from .conditions import Holds
from .search import Search
from .selectors import ATTRIBUTE, ID, TAG, Selector

# To search a whole page costs about as much as to ask about one element for each this many bytes.
_BYTES_A_QUESTION = 10_000
_STEPS_A_QUESTION = 20


class Rule(Struct, eq=False, gc=False):
    # Its layer, its specificity and its position.
    rank: tuple[int, int, int]
    holds: Holds
    selector: Selector
    body: str


class _Branch(Struct, eq=False, gc=False):
    """The rules that are at their step `depth`. They are sorted into steps when first needed."""

    depth: int
    rules: list[Rule]
    by_name: dict[str, list[_Step]] | None = None

    def steps(self) -> dict[str, list[_Step]]:
        """Each under one of its names."""
        if self.by_name is None:
            self.by_name = self.sort(self.rules, {})
        return self.by_name

    def sort(self, rules: list[Rule], by_name: dict[str, list[_Step]]) -> dict[str, list[_Step]]:
        steps: dict[tuple[str, ...], list[Rule]] = {}
        for rule in rules:
            steps.setdefault(rule.selector.steps[self.depth][1], []).append(rule)
        for names, own in steps.items():
            step = _Step(names, self.depth + 1, own)
            by_name.setdefault(names[-1] if names else TAG, []).append(step)
        return by_name


class _Step(Struct, eq=False, gc=False):
    names: tuple[str, ...]
    depth: int
    rules: list[Rule]
    parts: tuple[list[Rule], _Branch, _Branch] | None = None

    def split(self) -> tuple[list[Rule], _Branch, _Branch]:
        """The rules that end here, those that go on anywhere below, and those for a child."""
        if self.parts is None:
            ended, below, next_below = (
                list[Rule](),
                _Branch(self.depth, []),
                _Branch(self.depth, []),
            )
            for rule in self.rules:
                if len(steps := rule.selector.steps) == self.depth:
                    ended.append(rule)
                else:
                    (next_below if steps[self.depth][0] else below).rules.append(rule)
            self.parts = ended, below, next_below
        return self.parts


class Rules:
    """It lasts for all the pages that have the same sheets, and several threads may share it.

    Most of a sheet is never used. So `source` gives the rules that start with one of `classes` only
    when an element has that class, and for "" it gives the others.
    """

    def __init__(self, source: Callable[[str], Iterable[Rule]], classes: Iterable[str]) -> None:
        self._source, self._lock = source, threading.Lock()
        self.root = _Branch(0, [])
        self.unread = {"", *classes}
        self.names: set[str] = set()
        self.ids: set[str] = set()
        # The attributes other than `class` and `id` that an element's look may depend on.
        self.attributes = {"style", "hidden", "popover"}
        self.read([""])

    def read(self, classes: list[str]) -> None:
        with self._lock:
            for key in self.unread.intersection(classes):
                if rules := list(self._source(key)):
                    self._add(rules)
                self.unread.remove(key)

    def _add(self, rules: list[Rule]) -> None:
        self.root.sort(rules, self.root.steps())
        names = {name for rule in rules for _, names in rule.selector.steps for name in names}
        self.names |= names
        for name in names:
            if name.startswith(ID):
                self.ids.add(name.removeprefix(ID))
            elif name.startswith(ATTRIBUTE):
                self.attributes.add(name.removeprefix(ATTRIBUTE).partition("=")[0])


class Place(Struct, eq=False):
    """Inside some element. `lasting` are open at any depth, and `passing` for its children."""

    lasting: tuple[_Branch, ...]
    passing: tuple[_Branch, ...]
    matches: dict[frozenset[str], Match]


class Match(Struct, eq=False):
    rules: tuple[Rule, ...]
    # These may match too. Each is dropped once `Matcher.by_element` has all its matches.
    unsure: list[Rule]
    # The number of the place inside the element.
    inside: int


class Matcher:
    """One set of rules against one page. Its places are numbered, from 0 for the top."""

    def __init__(self, rules: Rules, search: Search, size: int) -> None:
        self._search, self._rules, self._spend = search, rules, search.budget.spend
        self._max_questions = 2 + size // _BYTES_A_QUESTION
        self._places = [Place((rules.root,), (), {})]
        self._numbers: dict[tuple[tuple[_Branch, ...], tuple[_Branch, ...]], int] = {}
        self._inside: dict[int, int] = {}
        # How many more elements may be asked about, for each rule, before the page is searched.
        self._questions: dict[Rule, int] = {}
        self.by_element: dict[int, list[Rule]] = {}

    def place_of(self, element: LexborNode) -> int:
        line: list[LexborNode] = []
        above = element.parent
        while above is not None and above.is_element_node and above.mem_id not in self._inside:
            line.append(above)
            above = above.parent
        place = 0 if above is None else self._inside.get(above.mem_id, 0)
        for each in reversed(line):
            match = self.match(place, each.tag or "", each.attributes)
            place = self._inside[each.mem_id] = match.inside
        return place

    def match(self, place: int, tag: str, attrs: Mapping[str, str | None]) -> Match:
        rules = self._rules
        own = (attrs.get("class") or "").split()
        if not rules.unread.isdisjoint(own):
            rules.read(own)
        own.append(TAG + tag.lower())
        if "id" in attrs:
            own.append(ID + (attrs["id"] or ""))
        if not rules.attributes.isdisjoint(attrs):
            for name in rules.attributes.intersection(attrs):
                own += (ATTRIBUTE + name, f"{ATTRIBUTE}{name}={attrs[name]}")
        names = frozenset(rules.names.intersection(own))
        around = self._places[place]
        match = around.matches.get(names)
        if match is None:
            match = around.matches[names] = self._enter(around, names)
        return match

    def rules_of(self, element: LexborNode, match: Match) -> tuple[Rule, ...]:
        rules = match.rules
        if match.unsure:
            self._spend(len(match.unsure) * _STEPS_A_QUESTION)
            rules += tuple(rule for rule in match.unsure if self._ask(rule, element))
            match.unsure = [rule for rule in match.unsure if self._questions[rule] >= 0]
        found = self.by_element.get(element.mem_id)
        self._spend(len(rules) + len(found or ()))
        return (*rules, *found) if found else rules

    def _enter(self, around: Place, names: frozenset[str]) -> Match:
        rules: list[Rule] = []
        lasting, passing = around.lasting, tuple[_Branch, ...]()
        keys = (TAG, *names)
        tried = (len(lasting) + len(around.passing)) * len(keys)
        for branch in (*around.lasting, *around.passing):
            steps = branch.by_name or branch.steps()
            for key in keys:
                for step in steps.get(key, ()):
                    tried += 1
                    if names.issuperset(step.names):
                        ended, below, next_below = step.split()
                        rules += ended
                        if below.rules and below not in lasting:
                            lasting += (below,)
                        if next_below.rules:
                            passing += (next_below,)
                        tried += len(ended) + (len(lasting) + len(passing)) // 16
        self._spend(tried)
        inside = self._numbers.setdefault((lasting, passing), len(self._places))
        if inside == len(self._places):
            self._places.append(Place(lasting, passing, {}))
        if not rules:
            return Match((), rules, inside)
        unsure = [rule for rule in rules if not rule.selector.is_plain and self._is_open(rule)]
        return Match(tuple(rule for rule in rules if rule.selector.is_plain), unsure, inside)

    def _is_open(self, rule: Rule) -> bool:
        """Whether elements are still to be asked about it one by one."""
        if rule not in self._questions:
            is_narrow = any(names for _, names in rule.selector.steps)
            is_local = is_narrow and not self._search.is_slow_in_lexbor(rule.selector.text)
            self._questions[rule] = self._max_questions if is_local else 0
        return self._questions[rule] >= 0

    def _ask(self, rule: Rule, element: LexborNode) -> bool:
        left = self._questions[rule]
        self._questions[rule] = -1
        # A browser, too, skips a rule that it cannot read.
        with suppress(SelectolaxError):
            if left > 0:
                found = element.css_first(rule.selector.text)
                self._questions[rule] = left - 1
                return found is not None and found.mem_id == element.mem_id
            matches = () if left else self._search.everywhere(rule.selector.text)
            self._spend(len(matches))
            for number in matches:
                self.by_element.setdefault(number, []).append(rule)
        return False
