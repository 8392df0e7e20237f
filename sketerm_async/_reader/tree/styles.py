"""Works out `Node.look` for stored HTML, from its tags, its attributes and its style sheets."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from operator import itemgetter

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from . import css
from .nodes import (
    BLOCK,
    BOXED,
    CLIPPED,
    FIXED,
    HIDDEN,
    INVISIBLE,
    KEEPS_LINES,
    LOWERED,
    MONOSPACE,
    RAISED,
    RESIZED,
    STRUCK,
    UNSELECTABLE,
)

INHERITED = INVISIBLE | KEEPS_LINES | UNSELECTABLE | MONOSPACE
# Only passed from parent to child: a grid makes blocks of its children, and flex sets them apart.
GRID, FLEX = 1 << 20, 1 << 21

_BLOCKS = (
    "address article aside blockquote body caption center dd details dialog dir div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr html legend li main menu nav "
    "ol p search section summary table tbody td tfoot th thead tr ul"
)
DEFAULT_LOOK = {
    **dict.fromkeys(_BLOCKS.split(), BLOCK),
    **dict.fromkeys(("pre", "listing", "xmp", "plaintext"), BLOCK | KEEPS_LINES),
    **dict.fromkeys(("s", "strike", "del"), STRUCK),
    **dict.fromkeys(("button", "marquee", "meter", "progress"), BOXED),
    **dict.fromkeys(("code", "kbd", "samp", "tt"), MONOSPACE),
    "small": RESIZED,
    "sup": RAISED,
    "sub": LOWERED,
}
# What these classes nearly always mean. It stands in for a sheet that we do not have.
LIKELY_SHEET = """
    .line-through, .strike, .strikethrough, .strike-through { text-decoration: line-through }
    .cents, .sup, .superscript { vertical-align: super }
    .subscript { vertical-align: sub }
"""
LIST_TYPES = {
    **dict.fromkeys(("lower-alpha", "lower-latin"), "a"),
    **dict.fromkeys(("upper-alpha", "upper-latin"), "A"),
    "lower-roman": "i",
    "upper-roman": "I",
}
# A rule's specificity, its place in the sheets, and what it declares.
_Ranked = tuple[tuple[int, int, int], int, css.Declarations]
_NOTHING_LEFT = re.compile(r"rect\((?:[01](?:px)?[, ]*){4}\)|inset\((?:50|100)%\)")


class Cascade:
    """The rules of a page's style sheets, ready to be looked up for each element."""

    def __init__(self, tree: LexborHTMLParser, sheets: Iterable[str]) -> None:
        # Rules whose selector is one tag or class, by that, and the others by what they match.
        self._simple: dict[str, list[_Ranked]] = {}
        self._matched: dict[int, list[_Ranked]] = {}
        self._known: dict[tuple[str, str | None], tuple[list[_Ranked], css.Declarations]] = {}
        rules = _with_effect([rule for sheet in sheets for rule in css.rules(sheet)], tree)
        present = set() if all(rule.is_simple for rule in rules) else _names(tree)
        # Of two rules that are the same, only the later counts.
        for rule, order in {rule: order for order, rule in enumerate(rules)}.items():
            ranked = (rule.specificity, order, rule.declarations)
            if rule.is_simple:
                self._simple.setdefault(rule.selector, []).append(ranked)
            elif rule.needs <= present:
                # A browser, too, skips a rule that it does not know.
                with suppress(SelectolaxError):
                    for element in tree.css(rule.selector):
                        self._matched.setdefault(element.mem_id, []).append(ranked)
        self.has_rules = bool(self._simple or self._matched)

    def declared(self, element: LexborNode, tag: str, classes: str | None) -> css.Declarations:
        """What the sheets declare for an element, weakest first."""
        known = self._known.get((tag, classes))
        if known is None:
            keys = [tag, *(f".{name}" for name in (classes or "").split())]
            simple = [rule for key in keys if key in self._simple for rule in self._simple[key]]
            known = self._known[tag, classes] = simple, _in_order(simple) if simple else ()
        matched = self._matched.get(element.mem_id)
        return _in_order(known[0] + matched) if matched else known[1]


def _with_effect(rules: list[css.Rule], tree: LexborHTMLParser) -> list[css.Rule]:
    """Most rules that take a line off a text have no struck text to take it from."""
    is_struck = any("line-through" in value for r in rules for _, value, _ in r.declarations)
    if not rules or is_struck or tree.css_first("s, del, strike"):
        return rules
    return [r for r in rules if any(name != "text-decoration" for name, *_ in r.declarations)]


def _in_order(rules: list[_Ranked]) -> css.Declarations:
    return tuple(declaration for *_, declared in sorted(rules) for declaration in declared)


def _names(tree: LexborHTMLParser) -> set[str]:
    classes = {each.attrs.sget("class") for each in tree.css("[class]")}
    names = {f".{name}" for name in set(" ".join(classes).split())}
    return names | {f"#{each.id}" for each in tree.css("[id]")}


@lru_cache(maxsize=4096)
def styled(look: int, declared: css.Declarations) -> tuple[int, str]:
    """`look` under these declarations, and the `type` that they give a numbered list."""
    is_inline = not look & BLOCK
    style = {name: value for name, value, _ in sorted(declared, key=itemgetter(2))}

    def put(bit: int, is_set: bool) -> None:
        nonlocal look
        look = look | bit if is_set else look & ~bit

    for name, value in style.items():
        if value.startswith(("var(", "inherit", "unset", "revert")):
            continue
        if name == "display":
            put(HIDDEN, value == "none")
            if value != "none":
                put(BLOCK, not value.startswith(("inline", "contents", "ruby", "initial")))
                put(BOXED, value.startswith("inline-"))
                put(GRID, value.endswith("grid"))
                put(FLEX, value.endswith("flex"))
        elif name == "visibility":
            put(INVISIBLE, value in ("hidden", "collapse"))
        elif name == "text-decoration":
            put(STRUCK, "line-through" in value)
        elif name == "vertical-align":
            look |= {"super": RAISED, "sub": LOWERED}.get(value, 0)
        elif name == "white-space":
            put(KEEPS_LINES, value.startswith(("pre", "break-spaces")))
        elif name == "font-size":
            look |= RESIZED
        elif name == "font-family":
            look |= MONOSPACE
        elif name == "user-select":
            put(UNSELECTABLE, value == "none")
    if style.get("content-visibility") == "hidden":
        look |= HIDDEN
    position = style.get("position")
    if is_inline and (position == "absolute" or style.get("float") in ("left", "right")):
        look = look & ~BLOCK | BOXED
    if position == "fixed":
        look |= FIXED | BLOCK
    elif position == "sticky":
        look |= FIXED
    elif position == "absolute" and _NOTHING_LEFT.match(style.get("clip", "")):
        look |= CLIPPED
    return look, LIST_TYPES.get(style.get("list-style", ""), "")
