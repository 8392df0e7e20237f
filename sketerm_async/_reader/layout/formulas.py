"""Finds the formula that an element stands for.

A typesetter draws a formula glyph by glyph, in an order that means nothing as text. Most keep its
source or its MathML beside the drawing. Where there is only the drawing, its structure is read.
"""

import re
from typing import NamedTuple

from ..tree.nodes import HIDDEN, Node
from .mathml import tex_of

_DELIMITED = re.compile(
    r"\\\((?P<inline>.+)\\\)|\$(?P<short>[^$]+)\$|\\\[(?P<display>.+)\\\]|\$\$(?P<long>.+)\$\$"
    r"|(?P<environment>\\begin\{.+\\end\{[a-zA-Z*]+\})",
    re.DOTALL,
)
_COMMENT = re.compile(r"(?<!\\)%.*")
_STYLE = re.compile(r"\{\\(?:display|text)style (.*)\}")
_GLYPH = re.compile(r"mjx-c([0-9A-F]{2,5})\b")
_BESIDE = {"munder": "msub", "mover": "msup", "munderover": "msubsup"}
_PARTS = re.compile(
    r"m(?:[ino]|text|frac|sqrt|root|su[bp]|subsup|under|over|underover|table|tr|td|row|phantom)"
)


class Formula(NamedTuple):
    # Empty for a drawing whose source comes next.
    tex: str
    stands_alone: bool


def formula_of(node: Node) -> Formula | None:
    found = _find(node)
    if found is None:
        return None
    tex = " ".join(_COMMENT.sub("", found.tex).split())
    if styled := _STYLE.fullmatch(tex):
        tex = styled[1].strip()
    return Formula(tex, found.stands_alone)


def _find(node: Node) -> Formula | None:
    classes = node.get("class").split()
    if node.tag == "script":
        return Formula(_source(node), "mode=display" in node.get("type"))
    if node.tag == "math":
        return Formula(tex_of(node), node.get("display") == "block")
    if node.tag == "img":
        is_formula = {"math", "latex", "tex"} & set(classes) and node.get("alt")
        return Formula(node.get("alt"), False) if is_formula else None
    if node.tag == "mjx-container":
        return Formula(_of_mathjax(node), node.get("display") in ("true", "block"))
    if "MathJax_Preview" in classes or re.fullmatch(r"MathJax-Element-\d+-Frame", node.get("id")):
        return Formula("", False)
    if "katex-display" in classes or "katex" in classes:
        math = node.find("math")
        stands_alone = "katex-display" in classes or bool(math and math.get("display") == "block")
        return Formula(tex_of(math or _drawn_by_katex(node)), stands_alone)
    parts = node.elements()
    if not parts:
        if match := _DELIMITED.fullmatch(_source(node).strip()):
            return Formula(match[match.lastgroup or 0], match.lastgroup not in ("inline", "short"))
    elif len(parts) == 2 and not _source(node).strip() and parts[1].get("aria-hidden") == "true":
        # MathML for those who listen, and a picture of it for those who look.
        math = parts[0] if parts[0].tag == "math" else next(iter(parts[0].elements()), parts[0])
        return _find(math) if math.tag == "math" else None
    return None


def _source(node: Node) -> str:
    return "".join(child for child in node.children if isinstance(child, str))


def _of_mathjax(container: Node) -> str:
    for node in container.descendants():
        if node.tag == "mjx-math" or node.get("data-mml-node") == "math":
            if source := node.get("data-latex"):
                return source
            break
    return tex_of(container.find("math") or Node("math", {}, 0, _drawn_by_mathjax(container)))


def _drawn_by_mathjax(parent: Node) -> list[Node | str]:
    """MathML again, from the elements that MathJax names after it."""
    found: list[Node | str] = []
    for node in parent.children:
        if isinstance(node, str):
            found.append(node)
            continue
        name = node.get("data-mml-node") or node.tag.removeprefix("mjx-")
        code = _GLYPH.search(node.get("class") or f"mjx-c{node.get('data-c')}")
        if code and not _source(node):
            found.append(chr(min(int(code[1], 16), 0x10FFFF)).encode(errors="replace").decode())
        elif node.tag in ("mjx-surd", "defs", "mjx-speech"):
            continue
        elif _PARTS.fullmatch(name) or name.lower() == "texatom":
            children = _drawn_by_mathjax(node)
            parts: list[Node | str] = [child for child in children if isinstance(child, Node)]
            # Parts are drawn from the top, and a drawing has its root sign as one of them.
            is_svg = node.tag == "g"
            if node.get("limits") == "false":
                name = _BESIDE.get(name, name)
            if name == "msubsup" and len(parts) == 3:
                children = [parts[0], parts[2], parts[1]]
            elif name == "munderover" and len(parts) == 2 and isinstance(parts[1], Node):
                children = [*parts[1].children, parts[0]]
            elif name in ("mover", "mroot") and not is_svg:
                children = parts[::-1]
            elif name in ("msqrt", "mroot") and is_svg:
                children = parts[:-1]
            found.append(Node(name, {}, 0, children))
        else:
            found += _drawn_by_mathjax(node)
    return found


def _drawn_by_katex(node: Node) -> Node:
    """MathML from KaTeX's boxes, which stack the parts of a fraction from the bottom."""
    classes = node.get("class").split()
    if not node.elements():
        text = _source(node).strip("\u200b")
        return Node("mn" if text[:1].isdigit() else "mo", {}, 0, [text])
    if {"mfrac", "msupsub", "op-limits"} & set(classes):
        stack = next((n for n in node.descendants() if "vlist" in n.get("class").split()), node)
        layers = [layer for layer in stack.elements() if layer.text().strip("\u200b")]
        parts: list[Node | str] = [_drawn_by_katex(layer) for layer in layers]
        if "mfrac" in classes:
            return Node("mfrac", {}, 0, parts[::-1])
        hangs = any("vlist-t2" in part.get("class") for part in node.elements())
        if "op-limits" in classes and len(parts) > 1:
            order = [parts[1], parts[0], *parts[2:]] if hangs else parts
            return Node("munderover" if parts[2:] else "munder" if hangs else "mover", {}, 0, order)
        return Node("msubsup" if parts[1:] else "msub" if hangs else "msup", {}, 0, parts)
    row: list[Node | str] = []
    for child in node.elements():
        if child.look & HIDDEN or child.tag == "svg":
            continue
        part = _drawn_by_katex(child)
        if "msupsub" in child.get("class").split():
            part.children.insert(0, row.pop() if row else Node("mrow", {}, 0, []))
        row.append(part)
    return Node("msqrt" if "sqrt" in classes else "mrow", {}, 0, row)
