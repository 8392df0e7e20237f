"""The tree that the reader works on. `read.js` builds it in a browser, and `stored` from HTML.

Both keep the page's own tags and attributes, hidden parts included, and sum up each element's
style in `Node.look`. Every rule about meaning comes later, so that it holds for both.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import final

from msgspec import Struct

# The bits of `Node.look`. `read.js` has the same list.
BLOCK = 1
HIDDEN = 2  # With all that is inside.
INVISIBLE = 4  # Its own text. Children have their own bit, as `visibility` can be undone.
BOXED = 8  # Inline, but set off from the words beside it.
STRUCK = 16
RAISED = 32
LOWERED = 64
KEEPS_LINES = 128
FIXED = 256
CLIPPED = 512  # There for screen readers only.
UNSELECTABLE = 1024
RESIZED = 2048  # Its letters differ in size from its parent's.
MONOSPACE = 4096
CLICKABLE = 8192

# Below this depth, elements follow one another instead of nesting, since the reader recurses.
MAX_DEPTH = 200

# The attribute that holds the base URL of a frame's content. No page can write this name.
FRAME_BASE = " base"

HEADINGS = {f"h{level}": level for level in range(1, 7)}


@final
class Node(Struct, array_like=True, eq=False, gc=False):
    """Elements that have no attribute but the same `class` may share their `attrs`.

    The loops over a whole page tell it from a text by `type`, as `isinstance` is slow to say no.
    """

    tag: str
    attrs: dict[str, str | None]
    look: int
    children: list[Node | str]

    def get(self, name: str) -> str:
        return self.attrs.get(name) or ""

    def names(self) -> str:
        """Its classes and its id, in lower case."""
        return f"{self.attrs.get('class') or ''} {self.attrs.get('id') or ''}".lower()

    def elements(self) -> list[Node]:
        return [child for child in self.children if type(child) is Node]

    def descendants(self) -> Iterator[Node]:
        """In document order."""
        stack = self.children[::-1]
        while stack:
            if type(node := stack.pop()) is Node:
                yield node
                stack += node.children[::-1]

    def find(self, *tags: str) -> Node | None:
        return next((node for node in self.descendants() if node.tag in tags), None)

    def text(self, limit: int | None = None) -> str:
        """The text that shows inside, on one line. It stops soon after `limit` characters."""
        if len(self.children) == 1 and type(only := self.children[0]) is str:
            return " ".join(only.split())
        pieces: list[str] = []
        self._gather(pieces, sys.maxsize if limit is None else limit)
        return " ".join("".join(pieces).split())

    def _gather(self, pieces: list[str], room: int) -> int:
        for node in self.children:
            if type(node) is not Node:
                pieces.append(node)
                room -= len(node.strip())
            elif node.look & HIDDEN or node.tag in ("script", "noscript"):
                continue
            elif node.look & BLOCK or node.tag == "br":
                pieces.append(" ")
                room = node._gather(pieces, room)  # noqa: SLF001
                pieces.append(" ")
            else:
                room = node._gather(pieces, room)  # noqa: SLF001
            if room < 0:
                break
        return room


class Head(Struct):
    """What a document declares about itself."""

    url: str = ""
    base: str = ""
    title: str = ""
    language: str = ""
    # Each name in lower case, with its content or its absolute URL.
    metas: list[tuple[str, str]] = []
    links: list[tuple[str, str]] = []
    json_ld: list[str] = []


class Document(Struct):
    head: Head
    root: Node
    # The HTML of its longest `noscript`.
    noscript: str = ""
