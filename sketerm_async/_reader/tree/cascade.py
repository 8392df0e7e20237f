"""Which declarations of a page's style sheets hold for an element.

Where we are not sure that one does, there are two answers: our guess, and its contrary.
"""

import math
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from . import css
from .conditions import Holds, Screen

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


NO_STYLES = Styles()


class _Ranked(NamedTuple):
    layer: int
    specificity: int
    order: int
    rule: css.Rule


class _Index:
    """Rules by their key. It lasts for all the pages that have the same sheets."""

    def __init__(self, rules: Iterable[_Ranked]) -> None:
        self.simple: dict[str, list[_Ranked]] = {}
        self.complex: dict[str, list[_Ranked]] = {}
        for ranked in rules:
            selector = ranked.rule.selector
            kind = self.simple if selector.is_simple else self.complex
            kind.setdefault(selector.key, []).append(ranked)


class _Sheets:
    def __init__(self, sources: tuple[Source, ...], screen: Screen) -> None:
        self._texts = [text for text, _ in sources]
        self._variables: dict[str, list[str]] = {}
        sheets = [css.parse(text, under, screen) for text, under in sources]
        ranks = _layer_ranks([layer for sheet in sheets for layer in sheet.layers])
        rules = [rule for sheet in sheets for rule in sheet.rules]
        animations = {name: each for sheet in sheets for name, each in sheet.animations.items()}
        rules += _animated(rules, animations)
        ranked = [
            _Ranked(ranks[rule.layer], rule.selector.specificity, order, rule)
            for order, rule in enumerate(rules)
        ]
        own = [each for each in ranked if not each.rule.selector.generated]
        self.of_note = _Index(each for each in own if _is_of_note(each.rule.declarations))
        self.whole = _Index(own)
        self.generated = {
            part: _Index(each for each in ranked if each.rule.selector.generated == part)
            for part in ("before", "after")
        }

    def values_of(self, variable: str) -> list[str]:
        """Every value that a custom property is given, wherever that is."""
        if variable not in self._variables:
            pattern = re.compile(rf"{re.escape(variable)}\s*:\s*([^;}}!]*)")
            found = (value.strip() for text in self._texts for value in pattern.findall(text))
            self._variables[variable] = list(dict.fromkeys(found))
        return self._variables[variable]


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


def _animated(rules: list[css.Rule], animations: dict[str, css.Declarations]) -> list[css.Rule]:
    """An animation may have hidden or shown its element by the time that it is read."""
    return [
        rule._replace(declarations=((name, value, True),), holds=Holds.UNLIKELY)
        for rule in (rules if animations else ())
        for kind, names, _ in rule.declarations
        if kind == "animation"
        for word in re.split(r"[\s,]+", names)
        for name, value, _ in animations.get(word, ())
        if name in ("display", "visibility")
    ]


@lru_cache(maxsize=4096)
def _is_of_note(declared: css.Declarations) -> bool:
    return any(name in _OF_NOTE and _OF_NOTE[name].search(value) for name, value, _ in declared)


class _Page:
    """`source` tells quickly of most selectors that they match nothing."""

    def __init__(self, tree: LexborHTMLParser, source: str) -> None:
        self._tree, self._source = tree, source
        self._present: dict[str, bool] = {}
        self._found: dict[str, list[int]] = {}

    def matches(self, rule: css.Rule) -> list[int]:
        selector, present = rule.selector, self._present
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

    def __init__(self, index: _Index, matches: Callable[[css.Rule], list[int]]) -> None:
        self._index, self._matches = index, matches
        self._keys: set[str] = set()
        self.by_signature: dict[tuple[str, str | None], list[_Ranked]] = {}
        self.by_element: dict[int, list[_Ranked]] = {}

    def simple_rules(self, tag: str, classes: str | None) -> list[_Ranked]:
        """After this, `by_element` has the other rules for any element like that."""
        found = self.by_signature.get((tag, classes))
        if found is None:
            keys = {"", tag, *(f".{name}" for name in (classes or "").split())}
            for key in keys - self._keys:
                for ranked in self._index.complex.get(key, ()):
                    for element in self._matches(ranked.rule):
                        self.by_element.setdefault(element, []).append(ranked)
            self._keys |= keys
            found = [each for key in keys for each in self._index.simple.get(key, ())]
            self.by_signature[tag, classes] = found
        return found


class Cascade:
    def __init__(
        self, tree: LexborHTMLParser, source: str, sheets: tuple[Source, ...], screen: Screen
    ) -> None:
        self._page, self._sheets = _Page(tree, source), _sheets(sheets, screen)
        self._styles: dict[tuple[tuple[int, ...], str | None], Styles] = {}
        self._common: dict[tuple[str, str | None], Styles | None] = {}
        self._of_note = _Matcher(self._sheets.of_note, self._page.matches)
        self._whole = _Matcher(self._sheets.whole, self._page.matches)
        self._generated = {
            part: _Matcher(index, self._page.matches)
            for part, index in self._sheets.generated.items()
        }
        self.has_rules = bool(self._sheets.whole.simple or self._sheets.whole.complex)

    def of_note(self, element: LexborNode, tag: str, attrs: dict[str, str | None]) -> Styles:
        """Quick, and right in all that makes up `Node.look` for anything but a number."""
        classes, own, matcher = attrs.get("class"), attrs.get("style"), self._of_note
        common = self._common.get((tag, classes), NO_STYLES)
        if common is NO_STYLES and (tag, classes) not in self._common:
            common = self._if_final(tag, self._styles_of(matcher.simple_rules(tag, classes), None))
            self._common[tag, classes] = common
        matched = matcher.by_element.get(element.mem_id)
        if matched or own:
            rules = matcher.simple_rules(tag, classes) + (matched or [])
            common = self._if_final(tag, self._styles_of(rules, own))
        return common or self.whole(element)

    def whole(self, element: LexborNode, generated: str = "") -> Styles:
        """With every property that we know of, for the element or its `before` or `after`."""
        matcher = self._generated[generated] if generated else self._whole
        rules = matcher.simple_rules(element.tag or "", element.attrs.get("class"))
        rules = rules + matcher.by_element.get(element.mem_id, [])
        return self._styles_of(rules, None if generated else element.attrs.get("style"))

    def _if_final(self, tag: str, styles: Styles) -> Styles | None:
        """None if one of the other rules may undo something."""
        may_be_undone = tag in ("s", "del", "strike") or any(
            name not in _SELDOM_UNDONE and name in _OF_NOTE and _OF_NOTE[name].search(value)
            for style in styles
            for name, value in style
        )
        is_column = any(value.endswith("flex") for name, value in styles.guess if name == "display")
        return None if may_be_undone or (is_column and tag in ("pre", "code")) else styles

    def _styles_of(self, rules: list[_Ranked], own: str | None) -> Styles:
        if not (rules or own):
            return NO_STYLES
        key = tuple([each.order for each in rules]), own
        if key not in self._styles:
            inline = css.declarations(own or "")
            guess = self._style(rules, inline, Holds.LIKELY)
            is_plain = all(each.rule.holds is Holds.YES for each in rules)
            contrary = guess if is_plain else self._style(rules, inline, Holds.UNLIKELY)
            self._styles[key] = Styles(self._resolved(guess, 0), self._resolved(contrary, 1))
        return self._styles[key]

    def _style(self, rules: list[_Ranked], inline: css.Declarations, taken: Holds) -> Style:
        """By the sure rules, and those of the others that are `taken`."""
        rules = sorted(each for each in rules if each.rule.holds in (Holds.YES, taken))
        style: dict[str, str] = {}
        for is_important in (False, True):
            for declared in (*(each.rule.declarations for each in rules), inline):
                style |= {name: value for name, value, mark in declared if mark is is_important}
            # Among important declarations, the earlier layer wins.
            rules.sort(key=lambda each: -each.layer)
        return tuple(style.items())

    def _resolved(self, style: Style, answer: int) -> Style:
        if not any("var(" in value for _, value in style):
            return style
        return tuple((name, self._value(name, value)[answer]) for name, value in style)

    def _value(self, name: str, value: str) -> tuple[str, str]:
        """A custom property is known only if the whole page gives it one value, or none."""
        is_sure = True

        def replace(found: re.Match[str]) -> str:
            nonlocal is_sure
            values = self._sheets.values_of(found[1])
            is_inline = self._page.sets_inline(found[1])
            is_sure &= len(values) + bool(values and found[2]) <= 1 and not is_inline
            return (values[0] if values else found[2] or "unset")[:200].strip()

        for _ in range(4):
            value = _VARIABLE.sub(replace, value[:1000]) if "var(" in value else value
        value = value if name == "content" else value.lower()
        return value, value if is_sure and "var(" not in value else _WORST.get(name, value)
