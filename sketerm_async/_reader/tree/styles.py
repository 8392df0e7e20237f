"""Works out `Node.look` for stored HTML, from its tags, its attributes and its style sheets."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborNode

from . import numbers
from .cascade import Cascade, Style, Styles, Subject
from .nodes import (
    BLOCK,
    BOXED,
    CLICKABLE,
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
    Node,
)

INHERITED = INVISIBLE | KEEPS_LINES | UNSELECTABLE | MONOSPACE
# Only passed from parent to child: a grid makes blocks of its children, and flex sets them apart.
GRID, FLEX = 1 << 20, 1 << 21
_PASSED = GRID | FLEX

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
_NOTHING_LEFT = re.compile(r"rect\((?:[01](?:px)?[, ]*){4}\)|inset\((?:50|100)%\)")


_MONOSPACED = re.compile("mono|courier|consol")
_KEYWORDS = ("inherit", "unset", "revert", "revert-layer")


class Looks:
    """Gives a page's elements their looks, by our guesses about its sheets or by their contrary.

    `has_guessed` says whether the two would differ for an element so far.
    """

    def __init__(self, cascade: Cascade) -> None:
        self.cascade = cascade
        self.is_contrary = self.has_guessed = False
        # `CLICKABLE` or 0, for the elements whose cursor is known.
        self._pointers: dict[int, int] = {}

    def of(self, styles: Styles, tag: str, look: int, around: int) -> tuple[int, str]:
        """As `styled`."""
        if styles.guess is styles.contrary:
            return styled(tag, look, around & _PASSED, styles.guess)
        both = [styled(tag, look, around & _PASSED, style) for style in styles]
        self.has_guessed |= both[0] != both[1]
        return both[self.is_contrary]

    def finish_number(self, element: LexborNode, node: Node) -> None:
        is_sure = True

        def setting(answer: int) -> tuple[int, str, str]:
            def style_of(each: LexborNode, subject: Subject = Subject.NUMBER) -> dict[str, str]:
                nonlocal is_sure
                styles = self.cascade.on(subject, each)
                is_sure &= styles.guess == styles.contrary
                return dict(styles[answer])

            # Its size and its margins only matter where it could run into its neighbour.
            matters = not node.look & (BLOCK | RAISED | LOWERED) and (
                numbers.touches_a_digit(element) or style_of(element, Subject.LIFT)
            )
            look = numbers.look_of_number(element, style_of) if matters else 0
            before, after = (
                numbers.sign(element, style_of(element, part).get("content", ""))
                for part in (Subject.BEFORE, Subject.AFTER)
            )
            return look, before, after

        guess = setting(0)
        both = guess, guess if is_sure else setting(1)
        self.has_guessed |= both[0] != both[1]
        look, before, after = both[self.is_contrary]
        node.look |= look
        node.children = [each for each in (before, *node.children, after) if each]

    def finish_opener(self, element: LexborNode, node: Node) -> None:
        """The way to a hidden element may be a click on the one before it."""
        if element.tag != "a" and not self.cascade.has_rules and "style" not in element.attrs:
            return
        line: list[int] = []
        look, above = 0, element
        while above.is_element_node:
            if above.mem_id in self._pointers:
                look = self._pointers[above.mem_id]
                break
            line.append(above.mem_id)
            cursor = dict(self.cascade.on(Subject.CURSOR, above)[self.is_contrary]).get(
                "cursor", "inherit"
            )
            if cursor == "inherit" and above.tag == "a" and "href" in above.attrs:
                cursor = "pointer"
            if cursor != "inherit" or above.tag in ("button", "label", "input") or not above.parent:
                look = CLICKABLE if cursor == "pointer" else 0
                break
            above = above.parent
        self._pointers.update(dict.fromkeys(line, look))
        node.look |= look


@lru_cache(maxsize=8192)
def styled(tag: str, look: int, around: int, declared: Style) -> tuple[int, str]:
    """An element's own `look` under its style, and the `type` that this gives a numbered list.

    `around` is its parent's look.
    """
    style = {name: value for name, value in declared if value not in _KEYWORDS}
    if dict(declared).get("display") == "unset":
        style["display"] = "inline"

    def put(bit: int, is_set: object) -> None:
        nonlocal look
        look = look | bit if is_set else look & ~bit

    for name, value in style.items():
        if name == "visibility":
            put(INVISIBLE, value in ("hidden", "collapse"))
        elif name == "text-decoration":
            put(STRUCK, "line-through" in value)
        elif name == "white-space":
            put(KEEPS_LINES, value.startswith(("pre", "break-spaces")))
        elif name == "font-family":
            put(MONOSPACE, _MONOSPACED.search(value))
        elif name == "user-select":
            put(UNSELECTABLE, value == "none")
    look = _laid_out(tag, look, around, style)
    position = style.get("position")
    put(FIXED, position in ("fixed", "sticky"))
    clips = (style.get(name, "") for name in ("clip", "clip-path"))
    put(CLIPPED, position == "absolute" and any(map(_NOTHING_LEFT.match, clips)))
    if style.get("content-visibility") == "hidden":
        look |= HIDDEN
    if not look & (BLOCK | HIDDEN | RAISED | LOWERED):
        look |= {"super": RAISED, "sub": LOWERED}.get(style.get("vertical-align", ""), 0)
    kinds = (LIST_TYPES.get(word) for word in style.get("list-style", "").split())
    return look, next(filter(None, kinds), "")


def _laid_out(tag: str, look: int, around: int, style: dict[str, str]) -> int:
    is_native_block = look & BLOCK
    usual = "block" if is_native_block else "inline-block" if look & BOXED else "inline"
    display = style.get("display", "none" if look & HIDDEN else usual).replace("-webkit-", "")
    look &= ~(HIDDEN | BOXED)
    if display == "none":
        return look if tag == "body" else look | HIDDEN
    if display == "contents":
        return look | (GRID if around >= GRID else 0)
    position = style.get("position")
    is_floating = position == "absolute" or style.get("float", "none") not in ("none", "initial")
    is_inline = display.startswith(("inline", "ruby", "math", "initial"))
    if is_floating or position == "fixed" or around >= GRID:
        is_inline = False
    # These are blocks to CSS, but stand in a line for those who look.
    is_in_line = (is_floating or around & FLEX) and not is_native_block and position != "fixed"
    # A heading, a paragraph or an item is one however it is laid out.
    if not is_native_block or tag == "div":
        is_boxed = is_in_line or (is_inline and display.startswith(("inline-", "inline f")))
        look = look & ~BLOCK | (BOXED if is_boxed else 0 if is_inline else BLOCK)
    if display.endswith("flex"):
        is_column = look & KEEPS_LINES and "column" in style.get("flex-direction", "")
        return look | (GRID if is_column else FLEX)
    return look | (GRID if display.endswith("grid") else 0)
