"""Works out `Node.look` for stored HTML, from its tags, its attributes and its style sheets."""

import re
from collections.abc import Iterable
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
    "sup": RAISED,
    "sub": LOWERED,
}
LIST_TYPES = {
    **dict.fromkeys(("lower-alpha", "lower-latin"), "a"),
    **dict.fromkeys(("upper-alpha", "upper-latin"), "A"),
    "lower-roman": "i",
    "upper-roman": "I",
}
_NOTHING_LEFT = re.compile(r"rect\((?:[01](?:px)?[, ]*){4}\)|inset\((?:50|100)%\)")


class Cascade:
    """The rules of a page's style sheets. A selector is only run once an element may match it."""

    def __init__(self, tree: LexborHTMLParser, sheets: Iterable[str]) -> None:
        self._tree = tree
        self._matches: dict[str, set[int]] = {}
        self.by_key: dict[str, list[tuple[tuple[int, ...], css.Rule]]] = {}
        rules = [rule for sheet in sheets for rule in css.rules(sheet)]
        present = self._names() if rules else set()
        for order, rule in enumerate(rules):
            if rule.needs <= present:
                self.by_key.setdefault(rule.key, []).append(((*rule.specificity, order), rule))
        self._keys: dict[tuple[str, str | None], list[tuple[tuple[int, ...], css.Rule]]] = {}

    def declared(
        self, element: LexborNode, tag: str, attrs: dict[str, str | None]
    ) -> css.Declarations:
        """What the sheets declare for an element, weakest first."""
        classes = attrs.get("class")
        candidates = self._keys.get((tag, classes))
        if candidates is None:
            keys = ["*", tag, *(f".{name}" for name in (classes or "").split())]
            candidates = [entry for key in keys for entry in self.by_key.get(key, ())]
            self._keys[tag, classes] = candidates = sorted(candidates, key=itemgetter(0))
        if "id" in attrs and (own := self.by_key.get(f"#{attrs['id']}")):
            candidates = sorted(candidates + own, key=itemgetter(0))
        found: css.Declarations = ()
        for _, rule in candidates:
            if rule.selector == rule.key or element.mem_id in self._matching(rule.selector):
                found += rule.declarations
        return found

    def _names(self) -> set[str]:
        classes = {each.attrs.sget("class") for each in self._tree.css("[class]")}
        names = {f".{name}" for name in " ".join(classes).split()}
        return names | {f"#{each.id}" for each in self._tree.css("[id]")}

    def _matching(self, selector: str) -> set[int]:
        if selector not in self._matches:
            try:
                self._matches[selector] = {each.mem_id for each in self._tree.css(selector)}
            except SelectolaxError:  # A browser, too, skips a rule that it does not know.
                self._matches[selector] = set()
        return self._matches[selector]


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
    elif position == "absolute" and _NOTHING_LEFT.match(style.get("clip", "")):
        look |= CLIPPED
    return look, LIST_TYPES.get(style.get("list-style", ""), "")
