"""Code blocks: their lines and language, without line numbers and buttons."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ..tree.nodes import BLOCK, HIDDEN, INVISIBLE, KEEPS_LINES, MONOSPACE, UNSELECTABLE, Node

CODE_BLOCK = BLOCK | KEEPS_LINES | MONOSPACE

_LANGUAGE = re.compile(
    r"(?:^|\s)(?:(?:language|lang|highlight-source|highlight)-|brush:\s?)([\w+#.-]+)"
)
_CLASS_BESIDE = re.compile(r"(?:^|\s)(?:sourceCode|hljs|src src-)\s?(?!hljs)([a-z][\w+#]*)")
_NO_LANGUAGE = (
    "default",
    "none",
    "text",
    "plain",
    "plaintext",
    "txt",
    "undefined",
    "rouge",
    "auto",
)
_NOT_A_LANGUAGE = ("table", "wrapper", "container", "block", "code")
_NAME = re.compile(r"[\w+#.-]{1,30}", re.ASCII)
_NUMBERING = re.compile(
    r"lines?-?n(?:o|um)|gutter|(?<![a-z])(?:lnt?|gl|num(?:bers?)?-line)(?![a-z])"
)
_COPY = re.compile(
    r"copy[-_]?(?:button|btn|code|icon|link|path)|(?:code|btn)[-_]+copy|clipboard[-_]?b"
)
_BUTTON = re.compile(r"copy[-_]?(?:button|btn)")
_LINE_ID = re.compile(r"\w*L\d+")
_HELD_OPEN = re.compile("^\xa0$", re.MULTILINE)
_DIGITS = re.compile(r"[\d\s.:|]*")
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\xad\u200b\ufeff]")


def code_of(block: Node) -> str:
    pieces: list[str] = []
    _collect(block, pieces)
    code = _UNPRINTABLE.sub("", "".join(pieces))
    # A highlighter holds an empty line open with a no-break space.
    code = (_HELD_OPEN.sub("", code).replace("\xa0", " ") if "\xa0" in code else code).rstrip()
    blank_start = len(code) - len(code.lstrip())
    return code[code.rfind("\n", 0, blank_start) + 1 :]


def take_lines(first: Node, parent: Node) -> Node | None:
    """One block for a listing that is only a row of elements, each styled as a line of code.

    `first` is a child of `parent`, and the lines are then hidden there.
    """
    if next((node for node in parent.children[:100] if isinstance(node, Node)), None) is not first:
        return None
    lines = [node for node in parent.elements() if not node.look & HIDDEN]
    if (
        any(isinstance(child, str) and child.strip() for child in parent.children)
        or any(line.tag != first.tag or line.look & CODE_BLOCK != CODE_BLOCK for line in lines)
        or (len(lines) < 2 and "line" not in first.names())
    ):
        return None
    for line in lines:
        # An empty line is often held open by a space.
        if all(isinstance(child, str) and child.isspace() for child in line.children):
            line.children = []
    listing = Node("pre", {}, BLOCK, [Node("tr", {}, line.look, line.children) for line in lines])
    for line in lines:
        line.look |= HIDDEN
    return listing


def _collect(parent: Node, pieces: list[str]) -> None:
    is_shown = not parent.look & INVISIBLE
    after_line, is_cell = False, None
    for node in parent.children:
        if type(node) is not Node:
            # Markup often has both an element and a newline for each line.
            if is_shown and (text := node.removeprefix("\n") if after_line else node):
                pieces.append(text)
            after_line = False
        elif node.tag == "br":
            if not after_line:
                pieces.append("\n")
            after_line = False
        elif (
            node.look & HIDDEN
            or node.tag in ("button", "svg", "script", "noscript")
            or (
                (node.look & UNSELECTABLE or node.tag == "a" or _is_named(node.attrs.get("class")))
                and _is_beside_code(node)
            )
        ):
            continue
        elif (
            node.look & BLOCK
            and node.tag not in ("td", "th")
            and not (is_cell := _is_cell(parent) if is_cell is None else is_cell)
        ):
            if pieces and not pieces[-1].endswith("\n"):
                pieces.append("\n")
            count = len(pieces)
            _collect(node, pieces)
            after_line = len(pieces) == count or not pieces[-1].endswith("\n")
            if after_line and (
                len(pieces) > count or node.tag in ("tr", "span") or "line" in node.names()
            ):
                pieces.append("\n")
        elif node.children:
            if node.tag in ("sup", "sub"):
                pieces.append("^" if node.tag == "sup" else "_")
            _collect(node, pieces)
            after_line = False


@lru_cache(maxsize=4096)
def _is_named(classes: str | None) -> bool:
    return bool(classes and (_is_numbering(classes) or names_copy_button(classes)))


def _is_beside_code(node: Node) -> bool:
    may_be_button = node.tag == "a" or names_copy_button(node.attrs.get("class"))
    return _is_line_number(node) or (may_be_button and is_copy_button(node))


def _is_cell(parent: Node) -> bool:
    """Whether the children of `parent` are a line's number and its code, side by side."""
    first = parent.children[0]
    return (
        parent.tag not in ("pre", "code")
        and isinstance(first, Node)
        and bool(first.children)
        and _is_line_number(first)
    )


def _is_line_number(node: Node) -> bool:
    classes = node.attrs.get("class") or ""
    if node.look & UNSELECTABLE or (len(classes) > 1 and _is_numbering(classes)):
        text = node.text(20_000)
        return bool(text) and bool(_DIGITS.fullmatch(text)) and text != "..."
    return False


@lru_cache(maxsize=4096)
def _is_numbering(classes: str) -> bool:
    return bool(_NUMBERING.search(classes.lower()))


@lru_cache(maxsize=4096)
def names_copy_button(classes: str | None) -> bool:
    """Even inside code, where a name such as `copy-code` may be that of the code itself."""
    return bool(classes and _BUTTON.search(classes.lower()))


def is_copy_button(node: Node) -> bool:
    return bool(_COPY.search(node.names())) and len(node.text(40)) < 40 and not node.find("pre")


def diagram_source(diagram: Node) -> str:
    """The text that a drawn diagram was made from, if the page still has it."""
    for node in (diagram, *diagram.descendants()):
        if source := node.get("data-clipboard-text") or node.get("data-plain"):
            return _UNPRINTABLE.sub("", source).strip("\n")
        if node.tag == "pre" and not node.find("svg"):
            return code_of(node)
    return ""


def language_of(block: Node, around: Iterable[Node]) -> str:
    """The language that a block, the `code` in it or the elements `around` it name."""
    inner = [node for node in block.elements()[:3] if node.tag == "code"]
    for node in (*inner, block, *around):
        classes = node.get("class")
        names = [node.get("data-language"), node.get("data-lang"), *_LANGUAGE.findall(classes)]
        if node is block or node in inner:
            names += _CLASS_BESIDE.findall(classes)
        for name in names:
            if _NAME.fullmatch(name) and name not in _NOT_A_LANGUAGE:
                return "" if name.lower() in _NO_LANGUAGE else name.lower()
    return ""


def numbered_listing(rows: list[list[Node]]) -> Node | None:
    """The code of a table that only serves to put line numbers beside it."""
    # A forge may keep an empty column between the two, for its warnings.
    if rows and all(len(cells) == 3 and not cells[1].text(1) for cells in rows):
        rows = [cells[::2] for cells in rows]
    if not rows or any(len(cells) != 2 for cells in rows):
        return None
    if len(rows) == 1 and rows[0][0].text(1):
        gutter, code = rows[0]
        numbers = gutter.text(100).split()[:-1] or gutter.text(100).split()
        if not numbers or not all(number.isdecimal() for number in numbers):
            return None
        if code.find("pre") and (gutter.find("pre") or _is_numbering(gutter.names())):
            return code
        return Node("pre", code.attrs, BLOCK, code.children) if "gutter" in gutter.names() else None
    if all(
        _is_gutter(number, code) and _DIGITS.fullmatch(number.text(20)) for number, code in rows
    ):
        lines: list[Node | str] = [Node("tr", {}, BLOCK, [code]) for _, code in rows]
        return Node("pre", {}, BLOCK, lines)
    return None


def _is_gutter(cell: Node, code: Node) -> bool:
    is_named = _is_numbering(cell.names()) or "data-line-number" in cell.attrs
    return is_named or (bool(code.look & KEEPS_LINES) and bool(_LINE_ID.fullmatch(cell.get("id"))))
