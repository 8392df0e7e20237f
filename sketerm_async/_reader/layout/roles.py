"""What an element is for, where only its classes or its text tell."""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache

from ..tree.keywords import Keywords
from ..tree.nodes import CLIPPED, HIDDEN, LOWERED, RAISED, Node


class Hint(IntEnum):
    """Of several, the first counts."""

    NONE = 0
    CALLOUT = 1
    ICON = 2
    FORMULA = 3
    COPY = 4
    CLIPPED = 5
    CREDIT = 6
    TITLE = 7
    TICK = 8
    CROSS = 9
    TABLE = 10
    CONTROL = 11
    DIAGRAM = 12


_NO_HINT = Hint.NONE
_CALLOUTS = (
    "admonition|callout|alert|custom-block|note|warning|tip|caution|important|danger|attention|hint"
    "|seealso"
)
_TICKS = "check2?|checkmark|tick|done|ok|yes"
_CROSSES = "x|xmark|x-mark|times|cross|close|cancel|clear|remove|no"
# An icon's class is the short name of its set, then its own name, perhaps with a frame and a style.
_ICON_SET = r"^(?:fa|bi|ti|ri|la|bx|ph|pi|mdi|ion|lni|uil|lucide|feather|[a-z-]*icons?)-+"
_ICON_FRAME = "(?:circle-|square-)?"
_ICON_STYLE = r"(?:[-_](?:circle|square|fill|filled|line|outline|solid|bold|lg|alt|o))*$"
_PARTS = {
    Hint.ICON: "material-icons|material-symbols",
    Hint.FORMULA: "math|katex|arithmatex|formula|equation|latex",
    Hint.COPY: "copy|clipboard",
    Hint.CLIPPED: "sr-only|visually-?hidden|offscreen|screen-?reader",
    Hint.CREDIT: "author|byline|date|publish|posted|username|writer|timestamp",
    Hint.TITLE: "title|admonitionheading|alert-head|callout-head|rubric",
    Hint.TICK: rf"{_ICON_SET}{_ICON_FRAME}(?:{_TICKS}){_ICON_STYLE}",
    Hint.CROSS: rf"{_ICON_SET}{_ICON_FRAME}(?:{_CROSSES}){_ICON_STYLE}",
    Hint.TABLE: "(?<![a-z])table$",
    Hint.CONTROL: "^(?:mw-)?edit-?section$|^secedit$|^mw-collapsible-toggle$|^mw-cite-backlink$",
    Hint.DIAGRAM: "^mermaid(?:$|-block|-container)",
}
_HINTS = (
    (
        Hint.CALLOUT,
        re.compile(
            rf"^(?:\w+-(?:admonition|callout)|markdown-alert|(?:{_CALLOUTS})(?:block|card)?)$"
        ),
    ),
    *((hint, re.compile(parts)) for hint, parts in _PARTS.items()),
)
# Each of those patterns has one of these.
_KEYWORDS = Keywords(
    f"{_CALLOUTS}|custom|material|{_PARTS[Hint.FORMULA]}|{_PARTS[Hint.COPY]}|^only|hidden|screen"
    f"|{_PARTS[Hint.CREDIT]}|title|rubric|^(?:table|{_TICKS}|{_CROSSES})$"
    "|edit|collapsible|backlink|mermaid"
)
_SIGNS = {Hint.TICK: "✓", Hint.CROSS: "✗"}
_SIGNATURE = re.compile(r"(?:^|\s)(?:sig|signature|descname|sig-name)(?:\s|$)")
_PERMALINK_SIGNS = "¶#§🔗⚓\uf0c1\u200b\ufe0e\ufe0f "
_PERMALINK = re.compile(r"anchor|permalink|headerlink|hash-?link")
_EDITS = ("edit", "edit source", "edit section")
_VALUES = ("span", "a", "time", "small", "label")
_SCRIPT = RAISED | LOWERED
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


@lru_cache(maxsize=8192)
def hint_of(classes: str) -> Hint:
    if not _KEYWORDS.are_in(classes):
        return _NO_HINT
    return min(filter(None, map(_hint_of_one, classes.split())), default=_NO_HINT)


@lru_cache(maxsize=16384)
def _hint_of_one(name: str) -> Hint:
    name = name.lower()
    for hint, pattern in _HINTS if _KEYWORDS.are_in(name) else ():
        if pattern.search(name):
            return hint
    return _NO_HINT


def sign_of(icon: Node, hint: Hint) -> str:
    """The tick or the cross that an icon draws, if it draws one."""
    name = icon.text(40)
    if hint is Hint.ICON:
        # These fonts draw the word that the element holds.
        return _SIGNS.get(_hint_of_one(f"icon-{name}"), "")
    return "" if name or icon.tag in ("a", "button", "input", "img") else _SIGNS.get(hint, "")


def is_signature(term: Node) -> bool:
    if _SIGNATURE.search(term.get("class")):
        return True
    return any(_SIGNATURE.search(node.get("class")) for node in term.elements()[:3])


def is_permalink(link: Node, in_title: bool) -> bool:
    """Whether a link to an anchor only offers the address of the place where it stands."""
    if not in_title and _starts_with_a_word(link):
        return False
    text = link.text(80)
    sign = text.strip(_PERMALINK_SIGNS)
    if not sign or (in_title and len(sign) == 1 and unicodedata.category(sign) == "So"):
        is_named = bool(_PERMALINK.search(link.names()))
        return (in_title or is_named or "¶" in text) and not (link.find("img") and not is_named)
    parts = link.elements()
    return (
        in_title
        and bool(parts)
        and all(_is_clipped(part) or not part.text(5).strip(_PERMALINK_SIGNS) for part in parts)
        and not any(isinstance(child, str) and child.strip() for child in link.children)
    )


def _starts_with_a_word(node: Node) -> bool:
    while node.children:
        first = node.children[0]
        if type(first) is not Node:
            return first[:1].isalnum()
        if first.look & HIDDEN or first.tag in ("script", "noscript"):
            break
        node = first
    return False


def is_named_picture(node: Node, in_cell: bool) -> bool:
    """Whether an icon's name is a value, such as "4 out of 5" or a cell's "Not included"."""
    if node.tag not in ("span", "i", "div") or node.get("role") not in ("", "img"):
        return False
    is_value = in_cell or ("role" in node.attrs and any(map(str.isdigit, node.get("aria-label"))))
    return is_value and not node.text(1) and not node.find("a", "img", "button", "input")


def is_edit_link(link: Node) -> bool:
    return "edit" in link.get("href").lower() and link.text(20).strip("[] ").lower() in _EDITS


def are_two_values(first: Node, second: Node) -> bool:
    """Whether two elements with nothing between them are, say, a year and a length, not one word.

    Some style sets them apart, but stored HTML often comes without it.
    """
    if (
        first.tag not in _VALUES
        or second.tag not in _VALUES
        or (first.look | second.look) & _SCRIPT
    ):
        return False
    if not all(node.tag != "span" or "class" in node.attrs for node in (first, second)):
        return False
    after = second.text(2)
    if len(after) < 2 or not (after[0].isupper() or after[0].isdigit()):
        return False
    before = first.text(200)
    return len(before) > 1 and (before[-1].isalnum() or before[-1] == ")")


def _is_clipped(node: Node) -> bool:
    return bool(node.look & CLIPPED) or hint_of(node.get("class")) is Hint.CLIPPED


def is_drawn_copy(node: Node, parent: Node) -> bool:
    """Whether `node`, hidden from screen readers, only repeats a text that is there for them."""
    if len(parent.children) > 8:
        return False
    spoken = [other.text(200) for other in parent.elements() if _is_clipped(other)]
    drawn = spoken and _NOT_ALPHANUMERIC.sub("", node.text(200))
    return bool(drawn) and any(_NOT_ALPHANUMERIC.sub("", text) == drawn for text in spoken)
