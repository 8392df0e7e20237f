"""Which declarations of a page's style sheets hold for an element.

Where we are not sure that one does, there are two answers: our guess, and its contrary.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from functools import cached_property, lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from . import css
from .conditions import Holds, Screen
from .selectors import Selector, selectors_in

# A sheet's text, and the at-rules that it stands under.
Source = tuple[str, tuple[str, ...]]
# By property.
Style = tuple[tuple[str, str], ...]

# Most elements are asked only about the rules that give one of these. Any other value only undoes.
_OF_NOTE = {
    name: re.compile(f"var\\(|{values}")
    for name, values in {
        **dict.fromkeys(("display", "visibility", "white-space"), ""),
        "content-visibility": "hidden",
        "text-decoration": "line-through",
        "vertical-align": "super|sub",
        "position": "fixed|absolute|sticky",
        "float": "left|right|inline",
        "list-style": "lower|upper",
        "font-family": "mono|courier|consol",
        "user-select": "none",
    }.items()
}
_LOOK = (*_OF_NOTE, "clip", "clip-path", "flex-direction")
_OF_NUMBERS = (
    *("font-size", "top", "vertical-align", "position"),
    *("margin-left", "margin-right", "padding-left", "padding-right"),
)
_IS_OF_NOTE = "|".join(
    [
        *(rf"{name}[\w-]*\s*:[^;]*?(?:{values.pattern})" for name, values in _OF_NOTE.items()),
        r"all\s*:|font\s*:[^;]*(?:mono|var\()",
    ]
)
_STRUCK_TAGS = ("s", "del", "strike")
_DEFINITION = re.compile(r";\s*(--[\w-]+)\s*:([^;!]*)")
_SELDOM_UNDONE = frozenset({"display", "visibility", "white-space", "font-family"})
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
_VARIABLE = re.compile(r"var\(\s*(--[\w-]+)\s*(?:,([^()]*))?\)")


class Styles(NamedTuple):
    guess: Style = ()
    contrary: Style = ()


NO_STYLES, _UNKNOWN = Styles(), Styles()


class Subject(Enum):
    """What is asked about an element: these properties, from the rules that match this pattern."""

    OF_NOTE = _LOOK, _IS_OF_NOTE
    LOOK = _LOOK, "|".join([*_LOOK, "flex-flow", r"all\s*:|font\s*:"])
    LIFT = ("vertical-align", "top"), r"vertical-align|(?<![\w-])top"
    NUMBER = _OF_NUMBERS, r"font|margin|padding|top|vertical-align|position|all\s*:"
    CURSOR = ("cursor",), "cursor"
    BEFORE = ("content", "before"), r"(?<![\w-])content"
    AFTER = ("content", "after"), r"(?<![\w-])content"

    # An enum hashes its name, in Python.
    __hash__ = object.__hash__

    def __init__(self, names: tuple[str, ...], pattern: str) -> None:
        self.names, self.pattern = frozenset(names), re.compile(pattern)
        self.generated = names[1] if names[0] == "content" else ""


class _Ranked(NamedTuple):
    layer: int
    specificity: int
    order: int
    holds: Holds
    selector: Selector
    body: str


class _Index:
    """The rules on one subject, by their key."""

    def __init__(self, rules: Iterable[_Ranked]) -> None:
        self.simple: dict[str, list[_Ranked]] = {}
        self.complex: dict[str, list[_Ranked]] = {}
        for rule in rules:
            kind = self.simple if rule.selector.is_simple else self.complex
            kind.setdefault(rule.selector.key, []).append(rule)
        self.keys = {*self.simple, *self.complex}
        self.classes = {key[1:] for key in self.keys if key.startswith(".")}


class _Sheets:
    """It lasts for all the pages that have the same sheets."""

    def __init__(self, sources: tuple[Source, ...], screen: Screen) -> None:
        sheets = [css.parse(text, under, screen) for text, under in sources]
        self._ranks = _layer_ranks([layer for sheet in sheets for layer in sheet.layers])
        self.groups = [group for sheet in sheets for group in sheet.groups]
        animations = {name: each for sheet in sheets for name, each in sheet.animations.items()}
        self.groups += _animated(self.groups, animations)
        self._bodies = [group.body.lower() for group in self.groups]
        self._selectors: dict[str, list[Selector]] = {}
        self._indexes: dict[Subject, _Index] = {}

    def index(self, subject: Subject) -> _Index:
        if subject not in self._indexes:
            self._indexes[subject] = _Index(self._rules(subject))
        return self._indexes[subject]

    def _rules(self, subject: Subject) -> Iterator[_Ranked]:
        search, generated = subject.pattern.search, subject.generated
        for order, body in enumerate(self._bodies):
            text, written, holds, layer = self.groups[order]
            if generated not in text or not search(body):
                continue
            if text not in self._selectors:
                self._selectors[text] = selectors_in(css.as_written(text))
            for each in self._selectors[text]:
                if each.generated == generated:
                    rank = self._ranks[layer], each.specificity, order
                    yield _Ranked(*rank, min(holds, each.holds), each, written)

    @cached_property
    def variables(self) -> dict[str, list[str]]:
        """Every value that each custom property is given, wherever that is."""
        found: dict[str, dict[str, None]] = {}
        bodies = ";".join(group.body for group in self.groups if "--" in group.body)
        for name, value in _DEFINITION.findall(f";{bodies}"):
            found.setdefault(name, {})[value.strip()] = None
        return {name: list(values) for name, values in found.items()}


_sheets = lru_cache(maxsize=16)(_Sheets)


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
    hiding = {name: body for name, body in animations.items() if re.search("display|visib", body)}
    return [
        group._replace(body=f"{name}:{value}!important", holds=Holds.UNLIKELY)
        for group in (groups if hiding else ())
        if "animation" in group.body
        for kind, names, _ in css.declarations(group.body)
        if kind == "animation"
        for word in re.split(r"[\s,]+", names)
        for name, value, _ in css.declarations(hiding.get(word, ""))
        if name in ("display", "visibility")
    ]


class _Page:
    """`source` tells quickly of most selectors that they match nothing."""

    def __init__(self, tree: LexborHTMLParser, source: str) -> None:
        self._tree, self._source = tree, source
        self._present: dict[str, bool] = {}
        self._found: dict[str, list[int]] = {}

    def matches(self, selector: Selector) -> list[int]:
        present = self._present
        for name in selector.needs:
            if name not in present:
                present[name] = name in self._source
            if not present[name]:
                return []
        if selector.text not in self._found:
            try:
                self._found[selector.text] = [each.mem_id for each in self._tree.css(selector.text)]
            except SelectolaxError:
                # A browser, too, skips a rule that it cannot read.
                self._found[selector.text] = []
        return self._found[selector.text]

    def sets_inline(self, variable: str) -> bool:
        return variable in self._source and bool(self._tree.css_first(f'[style*="{variable}:"]'))


class _Matcher:
    """One index against one page. A key's rules are matched once an element has that key."""

    def __init__(self, index: _Index, matches: Callable[[Selector], list[int]]) -> None:
        self._index, self._matches = index, matches
        self._unmatched = dict(index.complex)
        self.by_element: dict[int, list[_Ranked]] = {}
        self._match("")

    def simple_rules(self, tag: str, classes: str | None) -> list[_Ranked]:
        """After this, `by_element` has the other rules for any element like that."""
        index, found = self._index, list[_Ranked]()
        keys = (
            [f".{name}" for name in index.classes.intersection(classes.split())] if classes else []
        )
        for key in (*keys, tag) if tag in index.keys else keys:
            if key in self._unmatched:
                self._match(key)
            found += index.simple.get(key, ())
        return found

    def _match(self, key: str) -> None:
        for rule in self._unmatched.pop(key, ()):
            for element in self._matches(rule.selector):
                self.by_element.setdefault(element, []).append(rule)


class Cascade:
    def __init__(
        self, tree: LexborHTMLParser, source: str, sheets: tuple[Source, ...], screen: Screen
    ) -> None:
        self._page, self._sheets = _Page(tree, source), _sheets(sheets, screen)
        self._styles: dict[tuple[Subject, tuple[int, ...], str | None], Styles] = {}
        self._common: dict[tuple[str, str | None], Styles | None] = {}
        self._matchers: dict[Subject, _Matcher] = {}
        self._of_note = _Matcher(self._sheets.index(Subject.OF_NOTE), self._page.matches)
        self.has_rules = bool(self._sheets.groups)

    def of_note(self, element: LexborNode, tag: str, attrs: dict[str, str | None]) -> Styles:
        """Quick, and right in all that makes up `Node.look` for anything but a number."""
        matcher = self._of_note
        signature = tag, attrs.get("class")
        styles = self._common.get(signature, _UNKNOWN)
        if styles is _UNKNOWN:
            rules = matcher.simple_rules(*signature)
            styles = self._styles_of(Subject.OF_NOTE, rules, None) if rules else NO_STYLES
            styles = self._common[signature] = self._if_final(tag, styles)
        matched = matcher.by_element and matcher.by_element.get(element.mem_id)
        if matched or "style" in attrs:
            rules = matcher.simple_rules(*signature) + (matched or [])
            styles = self._styles_of(Subject.OF_NOTE, rules, attrs.get("style"))
            styles = self._if_final(tag, styles)
        return styles or self.on(Subject.LOOK, element)

    def on(self, subject: Subject, element: LexborNode) -> Styles:
        if subject not in self._matchers:
            self._matchers[subject] = _Matcher(self._sheets.index(subject), self._page.matches)
        matcher, attrs = self._matchers[subject], element.attrs
        rules = matcher.simple_rules(element.tag or "", attrs.get("class"))
        rules = rules + matcher.by_element.get(element.mem_id, [])
        return self._styles_of(subject, rules, None if subject.generated else attrs.get("style"))

    def _if_final(self, tag: str, styles: Styles) -> Styles | None:
        """None if one of the other rules may undo something."""
        if styles is NO_STYLES:
            return None if tag in _STRUCK_TAGS else styles
        may_be_undone = tag in _STRUCK_TAGS or any(
            name not in _SELDOM_UNDONE and name in _OF_NOTE and _OF_NOTE[name].search(value)
            for style in styles
            for name, value in style
        )
        is_column = any(value.endswith("flex") for name, value in styles.guess if name == "display")
        return None if may_be_undone or (is_column and tag in ("pre", "code")) else styles

    def _styles_of(self, subject: Subject, rules: list[_Ranked], own: str | None) -> Styles:
        if not (rules or own):
            return NO_STYLES
        key = subject, tuple(map(id, rules)), own
        if key not in self._styles:
            guess = _style(subject, rules, own or "", Holds.LIKELY)
            is_plain = all(each.holds is Holds.YES for each in rules)
            contrary = guess if is_plain else _style(subject, rules, own or "", Holds.UNLIKELY)
            styles = Styles(self._resolved(guess, 0), self._resolved(contrary, 1))
            self._styles[key] = styles if guess or contrary else NO_STYLES
        return self._styles[key]

    def _resolved(self, style: Style, answer: int) -> Style:
        if not any("var(" in value for _, value in style):
            return style
        return tuple((name, self._value(name, value)[answer]) for name, value in style)

    def _value(self, name: str, value: str) -> tuple[str, str]:
        """A custom property is known only if the whole page gives it one value, or none."""
        is_sure = True

        def replace(found: re.Match[str]) -> str:
            nonlocal is_sure
            values = self._sheets.variables.get(found[1], [])
            is_inline = self._page.sets_inline(found[1])
            is_sure &= len(values) + bool(values and found[2]) <= 1 and not is_inline
            return (values[0] if values else found[2] or "unset")[:200].strip()

        for _ in range(4):
            value = _VARIABLE.sub(replace, value[:1000]) if "var(" in value else value
        value = value if name == "content" else value.lower()
        return value, value if is_sure and "var(" not in value else _WORST.get(name, value)


def _style(subject: Subject, rules: list[_Ranked], inline: str, taken: Holds) -> Style:
    """By the sure rules, and those of the others that are `taken`."""
    rules = sorted(each for each in rules if each.holds in (Holds.YES, taken))
    style: dict[str, str] = {}
    for is_important in (False, True):
        for body in (*(each.body for each in rules), inline):
            for name, value, mark in (
                css.declarations(body) if "!" in body or not is_important else ()
            ):
                if mark is is_important and name in subject.names:
                    style[name] = value
        # Among important declarations, the earlier layer wins.
        rules.sort(key=lambda each: -each.layer)
    return tuple(style.items())
