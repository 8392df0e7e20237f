"""Matching a tree against a sketch of it: our own lines, or Playwright's aria snapshot."""

import json
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..._wire.errors import InvalidArgsError
from ..._wire.input.locators import TextMatch
from ..._wire.tree.nodes import Node
from .retrying import matches, squeezed

_TEXT = r""""(?:[^"\\]|\\.)*"|/(?:[^/\\]|\\.)+/"""
_LINE = re.compile(
    rf"""\ *(?:-\ +)?(?:\[\d+\]\ +)?(?P<role>[\w-]+)
    (?:\ +(?P<name>{_TEXT}))?
    (?P<states>(?:\ *(?:\[[^\]]*\]|\([^)]*\)))*)
    (?:\ *:\ *(?P<text>.*)|\ +value=(?P<value>{_TEXT}))?\ *""",
    re.VERBOSE,
)
_PROPERTY = re.compile(r" *- +/(\w+): *(.*?) *")
# YAML puts a key in quotes if it has a colon or such in it.
_QUOTED_KEY = re.compile(r"^( *- +)'((?:[^']|'')*)'")
_ROLES = {"img": "image"}


@dataclass
class Sketch:
    role: str = ""
    name: TextMatch | None = None
    text: TextMatch | None = None
    states: list[str] = field(default_factory=list)
    children: list["Sketch"] = field(default_factory=list)
    properties: dict[str, str] = field(default_factory=dict)


def parse_sketch(source: str) -> Sketch:
    """A sketch whose children are the outermost lines."""
    root = Sketch()
    open_ = [(-1, root)]
    for line in filter(str.strip, textwrap.dedent(source).splitlines()):
        line = _QUOTED_KEY.sub(lambda key: key[1] + key[2].replace("''", "'"), line)
        indent = len(line) - len(line.lstrip(" "))
        while open_[-1][0] >= indent:
            open_.pop()
        if named := _PROPERTY.fullmatch(line):
            open_[-1][1].properties[named[1]] = _unquoted(named[2])
            continue
        if (found := _LINE.fullmatch(line)) is None:
            raise InvalidArgsError(
                f'a tree\'s line is like `- button "Save"`, not {line.strip()!r}'
            )
        states = re.findall(r"[^\s,\[\]()]+", re.sub(r"level ", "level=", found["states"]))
        sketch = Sketch(
            _ROLES.get(found["role"], found["role"]),
            _text(found["name"]),
            _text(found["text"] or found["value"]),
            [state.removesuffix("=true") for state in states],
        )
        open_[-1][1].children.append(sketch)
        open_.append((indent, sketch))
    if not root.children:
        raise InvalidArgsError("the tree to match is empty")
    return root


def has_properties(sketch: Sketch) -> bool:
    return bool(sketch.properties) or any(map(has_properties, sketch.children))


def levels_in(sketches: Sequence[Sketch]) -> set[int]:
    """The heading levels that are asked for, which a tree's text does not have."""
    own = {
        int(found) for each in sketches for found in re.findall(r"level=(\d+)", str(each.states))
    }
    return own.union(*(levels_in(each.children) for each in sketches))


def contains(nodes: Sequence[Node], sketches: Sequence[Sketch]) -> bool:
    """Whether each is there, in this order and nesting. Other nodes may lie between and around."""
    start = 0
    for sketch in sketches:
        for at in range(start, len(nodes)):
            if _ROLES.get(nodes[at].role, nodes[at].role) == sketch.role or sketch.role == "text":
                end = next(
                    (i for i in range(at + 1, len(nodes)) if nodes[i].depth <= nodes[at].depth),
                    len(nodes),
                )
                if _fits(nodes[at], nodes[at + 1 : end], sketch):
                    # A text can be the name of a node that has more inside it.
                    start = at + 1 if sketch.role == "text" else end
                    break
        else:
            return False
    return True


def _fits(node: Node, inside: Sequence[Node], sketch: Sketch) -> bool:
    states = {state.replace(" ", "=") for state in node.states}
    for state in sketch.states:
        if (state.removesuffix("=false") in states) == state.endswith("=false"):
            return False
    if sketch.name is not None and not matches(sketch.name, squeezed(node.name)):
        return False
    whole = " ".join(each.name for each in (node, *inside))
    texts = (node.name, node.value or "", *([] if sketch.role == "text" else [whole]))
    if sketch.text is not None and not any(matches(sketch.text, squeezed(t)) for t in texts):
        return False
    return contains(inside, sketch.children)


def _text(written: str | None) -> TextMatch | None:
    if not written:
        return None
    try:
        if len(written) > 2 and written[0] == written[-1] == "/":
            return re.compile(written[1:-1])
    except re.error as error:
        raise InvalidArgsError(f"{written} cannot be read: {error}") from None
    return squeezed(_unquoted(written))


def _unquoted(written: str) -> str:
    if len(written) > 1 and written[0] == written[-1] == "'":
        return written[1:-1].replace("''", "'")
    try:
        return str(json.loads(written)) if written.startswith('"') else written
    except ValueError as error:
        raise InvalidArgsError(f"{written} cannot be read: {error}") from None
