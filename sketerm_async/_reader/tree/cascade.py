"""Which declarations of a page's style sheets hold for an element.

Where we are not sure that one does, there are two answers: our guess, and its contrary.
"""

import math
import re
from collections.abc import Callable, Iterator
from enum import Enum
from functools import cache, cached_property, partial
from operator import attrgetter
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from . import css
from .budget import Budget
from .conditions import Holds, Screen
from .rules import Matcher, Rule, Rules
from .search import Search
from .selectors import Selector, by_first_class, selectors_in

# A sheet's text, and the at-rules that it stands under.
Source = tuple[str, tuple[str, ...]]
# By property.
Style = tuple[tuple[str, str], ...]

_LOOK = (
    *("display", "visibility", "white-space", "content-visibility", "text-decoration"),
    *("vertical-align", "position", "float", "list-style", "font-family", "user-select"),
    *("clip", "clip-path", "flex-direction"),
)
_OF_NUMBERS = (
    *("font-size", "top", "vertical-align", "position"),
    *("margin-left", "margin-right", "padding-left", "padding-right"),
)
_HIDING = ("display", "visibility")
_DEFINITION = re.compile(r";\s*(--[\w-]+)\s*:([^;!]*)")
_DEFINED = re.compile(r"(--[\w-]+)\s*:")
# What a value that we cannot work out is taken for, in the contrary answer.
_WORST = {
    "display": "none",
    "visibility": "hidden",
    "text-decoration": "line-through",
    "content-visibility": "hidden",
    "white-space": "pre",
    "position": "fixed",
    "vertical-align": "super",
    "font-size": "50%",
    "margin-left": "9px",
    "content": '"%"',
}
# Icon fonts have their glyphs from U+E000 on.
_SIGN = re.compile(
    r"""(?<![\w-])content\s*:(?!\s*(?:none|""|''|["']\\[ef][0-9a-f]{3}["'])\s*(?:[;!]|$))""", re.I
)
_RANK = attrgetter("rank")
_VARIABLE = re.compile(r"var\(\s*(--[\w-]+)\s*(?:,([^()]*))?\)")


class Styles(NamedTuple):
    guess: Style = ()
    contrary: Style = ()


NO_STYLES = Styles()


class Subject(Enum):
    """What is asked about an element: these properties, from the rules that declare such."""

    LOOK = _LOOK, "|".join([*_LOOK, "flex-flow", r"all\s*:|font\s*:"])
    LIFT = ("vertical-align", "top"), "vertical-align|top"
    NUMBER = _OF_NUMBERS, r"font|margin|padding|top|vertical-align|position|all\s*:"
    CURSOR = ("cursor",), "cursor"
    BEFORE = ("content", "before"), r"content\s*:"
    AFTER = ("content", "after"), r"content\s*:"

    # An enum hashes its name, in Python.
    __hash__ = object.__hash__

    def __init__(self, names: tuple[str, ...], pattern: str) -> None:
        self.names, self.pattern = frozenset(names), re.compile(rf";\s*+(?:-webkit-)?(?:{pattern})")
        self.generated = names[1] if names[0] == "content" else ""


class _Sheets:
    def __init__(self, sources: tuple[Source, ...], screen: Screen) -> None:
        sheets = [css.parse(text, under, screen) for text, under in sources]
        self._ranks = _layer_ranks([layer for sheet in sheets for layer in sheet.layers])
        self.groups = [group for sheet in sheets for group in sheet.groups]
        animations = {name: each for sheet in sheets for name, each in sheet.animations.items()}
        self.groups += _animated(self.groups, animations)
        # Each selector, the position of its rule, and where the one before it is that starts with
        # the same class. A list for each class would give the garbage collector much to do.
        self._texts: list[str] = []
        self._orders: list[int] = []
        self._earlier: list[int] = []
        self.last_of_class = last = {"": -1}
        for order, group in enumerate(self.groups):
            for name, text in by_first_class(group.selectors):
                self._earlier.append(last.get(name, -1))
                last[name] = len(self._texts)
                self._texts.append(text)
                self._orders.append(order)
        self._selectors: dict[str, list[Selector]] = {}

    def rules(
        self, subject: Subject, is_relevant: dict[int, bool], first_class: str
    ) -> Iterator[Rule]:
        search, generated = subject.pattern.search, subject.generated
        at = self.last_of_class[first_class]
        while at >= 0:
            text, order, at = self._texts[at], self._orders[at], self._earlier[at]
            if generated not in text:
                continue
            group = self.groups[order]
            if order not in is_relevant:
                is_relevant[order] = bool(search(f";{group.body}".lower()))
            if not is_relevant[order]:
                continue
            if text not in self._selectors:
                self._selectors[text] = selectors_in(css.as_written(text))
            for each in self._selectors[text]:
                if each.generated == generated:
                    rank = self._ranks[group.layer], each.specificity, order
                    yield Rule(rank, min(group.holds, each.holds), each, group.body)

    @cached_property
    def may_add_signs(self) -> bool:
        """Whether anything before or after an element could be a currency or another sign."""
        return any(
            "content" in each.body.lower() and _SIGN.search(each.body) for each in self.groups
        )

    @cached_property
    def variables(self) -> dict[str, list[str]]:
        """Every value that each custom property is given, wherever that is."""
        found: dict[str, dict[str, None]] = {}
        bodies = ";".join(group.body for group in self.groups if "--" in group.body)
        for name, value in _DEFINITION.findall(f";{bodies}"):
            found.setdefault(name, {})[value.strip()] = None
        return {name: list(values) for name, values in found.items()}


@css.cache_repeats(16)
def _indexed(
    sources: tuple[Source, ...], screen: Screen
) -> tuple[_Sheets, Callable[[Subject], Rules]]:
    """Both last for all the pages that have the same sheets."""
    sheets = _Sheets(sources, screen)

    @cache
    def index(subject: Subject) -> Rules:
        return Rules(partial(sheets.rules, subject, {}), sheets.last_of_class)

    return sheets, index


def _layer_ranks(layers: list[tuple[str, ...]]) -> dict[tuple[str, ...], int]:
    """A layer comes after those within it, and what is in none comes last."""
    first: dict[tuple[str, ...], int] = {(): 0}
    for layer in layers:
        for depth in range(len(layer)):
            first.setdefault(layer[: depth + 1], len(first))

    def place(layer: tuple[str, ...]) -> list[float]:
        return [*(first[layer[: depth + 1]] for depth in range(len(layer))), math.inf]

    return {layer: rank for rank, layer in enumerate(sorted(first, key=place))}


def _animated(groups: list[css.Group], animations: dict[str, str]) -> list[css.Group]:
    """An animation may have hidden or shown its element by the time that it is read."""
    hiding = {
        animation: {name: value for name, value, _ in css.declarations(body) if name in _HIDING}
        for animation, body in animations.items()
        if re.search("display|visib", body)
    }
    return [
        css.Group(group.selectors, f"{name}:{value}!important", Holds.UNLIKELY, group.layer)
        for group in (groups if hiding else ())
        if "animation" in group.body
        for kind, names, _ in css.declarations(group.body)
        if kind == "animation"
        for word in re.split(r"[\s,]+", names)
        for name, value in hiding.get(word, {}).items()
    ]


class Cascade:
    """An answer of `look_of` that is usual holds for others of that place, tag and classes too.

    That is, for those that have none of the attributes in `telling` and none of the `ids`, and that
    are not in `singled_out`.
    """

    def __init__(
        self, tree: LexborHTMLParser, size: int, sheets: tuple[Source, ...], screen: Screen
    ) -> None:
        self._tree, self._size = tree, size
        budget = Budget(size + sum(len(text) for text, _ in sheets), "matching the page's CSS")
        self.search = Search(tree, size, budget)
        self._sheets, self._index = _indexed(sheets, screen)
        self._styles: dict[tuple[Subject, tuple[Rule, ...], str | None], Styles] = {}
        self._values: dict[tuple[str, str], tuple[str, str]] = {}
        self._matchers: dict[Subject, Matcher] = {}
        rules = self._index(Subject.LOOK)
        self._of_looks = Matcher(rules, self.search, size)
        self.telling, self.ids = rules.attributes, rules.ids
        self.has_rules = bool(self._sheets.groups)
        self.place_of = self._of_looks.place_of
        self.singled_out = self._of_looks.by_element

    def look_of(
        self, element: LexborNode, place: int, tag: str, attrs: dict[str, str | None]
    ) -> tuple[Styles, int, bool]:
        """What makes up the look of all but a number, the place inside, and whether it is usual."""
        if not (self.has_rules or "style" in attrs):
            return NO_STYLES, place, self.telling.isdisjoint(attrs)
        matcher, own = self._of_looks, attrs.get("style")
        match = matcher.match(place, tag, attrs)
        is_usual = (
            not match.unsure and self.telling.isdisjoint(attrs) and attrs.get("id") not in self.ids
        )
        rules = (
            matcher.rules_of(element, match) if match.unsure or self.singled_out else match.rules
        )
        styles = self._styles_of(Subject.LOOK, rules, own) if rules or own else NO_STYLES
        return styles, match.inside, is_usual and rules is match.rules

    def on(self, subject: Subject, element: LexborNode) -> Styles:
        if subject.generated and not self._sheets.may_add_signs:
            return NO_STYLES
        if not self.has_rules:
            return self._styles_of(subject, (), element.attrs.get("style"))
        if subject not in self._matchers:
            self._matchers[subject] = Matcher(self._index(subject), self.search, self._size)
        matcher, attrs = self._matchers[subject], element.attributes
        place, tag = matcher.place_of(element), element.tag or ""
        rules = matcher.rules_of(element, matcher.match(place, tag, attrs))
        return self._styles_of(subject, rules, None if subject.generated else attrs.get("style"))

    def _styles_of(self, subject: Subject, rules: tuple[Rule, ...], own: str | None) -> Styles:
        if not (rules or own):
            return NO_STYLES
        if (styles := self._styles.get((subject, rules, own))) is None:
            self.search.budget.spend(sum([5 + len(each.body) // 32 for each in rules]))
            guess = _style(subject, rules, own or "", Holds.LIKELY)
            styles = Styles(guess, guess)
            if any(each.holds is not Holds.YES for each in rules):
                styles = Styles(guess, _style(subject, rules, own or "", Holds.UNLIKELY))
            styles = Styles(*map(self._resolved, styles, (0, 1))) if any(styles) else NO_STYLES
            self._styles[subject, rules, own] = styles
        return styles

    def _resolved(self, style: Style, answer: int) -> Style:
        if not any("var(" in value for _, value in style):
            return style
        for each in style:
            if each not in self._values:
                self._values[each] = self._value(*each)
        return tuple((each[0], self._values[each][answer]) for each in style)

    @cached_property
    def _inline_variables(self) -> set[str]:
        styles = (each.attrs.sget("style") for each in self._tree.css('[style*="--"]'))
        return set(_DEFINED.findall(";".join(styles)))

    def _value(self, name: str, value: str) -> tuple[str, str]:
        """A custom property is known only if the whole page gives it one value, or none."""
        is_sure = True

        def replace(found: re.Match[str]) -> str:
            nonlocal is_sure
            values = self._sheets.variables.get(found[1], [])
            is_inline = found[1] in self._inline_variables
            is_sure &= len(values) + bool(values and found[2]) <= 1 and not is_inline
            return (values[0] if values else found[2] or "unset")[:200].strip()

        for _ in range(4):
            value = _VARIABLE.sub(replace, value[:1000]) if "var(" in value else value
        value = value if name == "content" else value.lower()
        return value, value if is_sure and "var(" not in value else _WORST.get(name, value)


def _style(subject: Subject, matched: tuple[Rule, ...], inline: str, taken: Holds) -> Style:
    """By the sure rules, and those of the others that are `taken`."""
    rules = sorted((each for each in matched if each.holds in (Holds.YES, taken)), key=_RANK)
    style: dict[str, str] = {}
    for is_important in (False, True):
        for body in (*(each.body for each in rules), inline):
            for name, value, mark in (
                css.declarations(body) if "!" in body or not is_important else ()
            ):
                if mark is is_important and name in subject.names:
                    style[name] = value
        # Among important declarations, the earlier layer wins.
        rules.sort(key=lambda each: -each.rank[0])
    return tuple(style.items())
