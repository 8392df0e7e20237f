"""An aria snapshot: the YAML in which Playwright's tests describe a part of a page."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

_LONGEST_NAME = 900
# What YAML would not read back as the same string.
_NEEDS_QUOTES = re.compile(
    r"""^$|^[\s\-&*\[\],?!>|@"'#%]|\s$|:(\s|$)|\s#|[{}`\x00-\x1f\x7f-\x9f]"""
    r"|(?i:^(y|n|yes|no|true|false|on|off|null|~)$)"
    r"|^([+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|0x[0-9a-fA-F]+|0o[0-7]+|0b[01]+|[+-]?Infinity)$"
)


class AriaNode(Struct):
    role: str
    name: str
    states: list[str]
    properties: dict[str, str]
    children: list[AriaNode | str]


AriaTree = list[AriaNode | str]


def aria_lines(nodes: Sequence[AriaNode | str], depth: float, indent: str = "") -> Iterator[str]:
    """`depth` is how many levels below these are written."""
    for node in nodes:
        if isinstance(node, str):
            yield f"{indent}- text: {_value(node)}"
            continue
        head = f"{indent}- {_key(node)}"
        match node.children:
            case [str(text)] if not node.properties:
                yield f"{head}: {_value(text)}"
            case children if node.properties or (children and depth):
                yield f"{head}:"
                for name, value in node.properties.items():
                    yield f"{indent}  - /{name}: {_value(value)}"
                yield from aria_lines(children if depth else (), depth - 1, f"{indent}  ")
            case _:
                yield head


def _key(node: AriaNode) -> str:
    name = [_quoted(node.name)] if 0 < len(node.name) <= _LONGEST_NAME else []
    key = " ".join([node.role, *name, *(f"[{state}]" for state in node.states)])
    return "'" + key.replace("'", "''") + "'" if _NEEDS_QUOTES.search(key) else key


def _value(text: str) -> str:
    return _quoted(text) if _NEEDS_QUOTES.search(text) else text


def _quoted(text: str) -> str:
    quoted = json.dumps(text, ensure_ascii=False)
    return re.sub(r"[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", quoted)
