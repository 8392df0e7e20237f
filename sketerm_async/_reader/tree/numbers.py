"""How a number is set beside its neighbours in stored HTML. `read.js` has the same rules.

Small raised cents, a gap, or a sign that only the style sheet adds all change what a price says.
"""

import re
import unicodedata
from collections.abc import Callable

from selectolax.lexbor import LexborNode

from .nodes import LOWERED, RAISED, RESIZED

StyleOf = Callable[[LexborNode], dict[str, str]]

_NUMBER = re.compile(r"\s*([^\s\d.,]?)[\d.,]+\s*", re.ASCII)
_SIGN = re.compile(r"\s?([^\s\w])\s?|\s?[A-Z]{3}\s?")
_STRING = re.compile(r"""["'](.*?)["']""")
_ESCAPE = re.compile(r"\\([0-9a-fA-F]{1,5}) ?")
_LENGTH = re.compile(r"(-?(?:\d+\.?\d*|\.\d+))([a-z%]*)")
_PIXELS = {"px": 1, "pt": 4 / 3, "rem": 16, "vw": 12.8, "": 0}
_SHARES = {"em": 1, "%": 0.01, "ex": 0.5, "ch": 0.5}
_SIZES = {
    "xx-small": "9px",
    "x-small": "10px",
    "small": "13px",
    "medium": "16px",
    "large": "18px",
    "x-large": "24px",
    "xx-large": "32px",
    "smaller": "83%",
    "larger": "120%",
}
_OWN_SIZES = {
    "small": "83%",
    "sub": "83%",
    "sup": "83%",
    "big": "120%",
    "h1": "2em",
    "h2": "1.5em",
    "h3": "1.17em",
    "h5": ".83em",
    "h6": ".67em",
}
_LINES = ("p", "div", "li", "td", "th", "dd", "body")
_SIDES = (("margin-left", "padding-left"), ("margin-right", "padding-right"))


def is_number(text: str) -> bool:
    found = _NUMBER.fullmatch(text) if len(text) < 16 else None
    return found is not None and (not found[1] or unicodedata.category(found[1]) == "Sc")


def look_of_number(element: LexborNode, style_of: StyleOf) -> int:
    style = style_of(element)
    size = around = 16.0
    if "font-size" in style or element.tag in _OWN_SIZES:
        around = _font_size(element.parent, style_of)
        size = _own_size(element, style, around)
    if size < 0.9 * around:
        align = style.get("vertical-align", "")
        is_shifted = style.get("position") == "relative"
        lift = _pixels(align, size) or (-_pixels(style.get("top", ""), size) if is_shifted else 0)
        if lift > 1 or align.endswith("top"):
            return RAISED
        if lift < -1:
            return LOWERED
    gaps = (sum(_pixels(style.get(name, ""), size) for name in side) for side in _SIDES)
    return RESIZED if max(gaps) > 1 or abs(size - around) > 0.1 * around else 0


def touches_a_digit(element: LexborNode) -> bool:
    """Whether the text on either side of it may be the rest of a number."""
    return any(_edge(element, is_before=is_before) for is_before in (True, False))


def _edge(element: LexborNode, *, is_before: bool) -> bool:
    node = element
    for _ in range(8):
        beside = node.prev if is_before else node.next
        if beside is None and (node.parent is None or node.parent.tag in _LINES):
            return False
        node = beside or node.parent or node
        if beside is not None and not beside.is_comment_node and (text := beside.text()):
            character = text[-1 if is_before else 0]
            return not (character.isspace() or character.isalpha())
    return True


def sign(element: LexborNode, content: str) -> str:
    """The currency or other sign that the `content` of its `before` or `after` is."""
    if not content:
        return ""
    if content.startswith("attr("):
        text = element.attrs.sget(content[5:].partition(")")[0].strip())
    else:
        text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), "".join(_STRING.findall(content)))
    found = _SIGN.fullmatch(text)
    is_sign = found and (
        not found[1] or found[1] in "%.,+−-" or unicodedata.category(found[1]) == "Sc"
    )
    return text if is_sign else ""


def _font_size(element: LexborNode | None, style_of: StyleOf) -> float:
    line = []
    while element is not None and element.is_element_node:
        line.append(element)
        element = element.parent
    size = 16.0
    for each in reversed(line[:32]):
        size = _own_size(each, style_of(each), size)
    return size


def _own_size(element: LexborNode, style: dict[str, str], around: float) -> float:
    written = style.get("font-size") or _OWN_SIZES.get(element.tag or "", "")
    return _pixels(_SIZES.get(written, written), around) or around


def _pixels(length: str, font_size: float) -> float:
    """Of a sum such as `calc()`, its first term."""
    if not (found := _LENGTH.search(length)):
        return 0
    return float(found[1]) * _PIXELS.get(found[2], _SHARES.get(found[2], 1) * font_size)
