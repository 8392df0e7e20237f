"""Gathers inline content, and cuts it into blocks."""

import re
from collections.abc import Callable

from ..tree.nodes import Node
from . import marks
from .blocks import Block, Box, Kind, Layout, Nest

_UNPRINTABLE = re.compile("[\0-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\ufeff]")
_TEXT = Kind.TEXT
_PARAGRAPH_BREAK = re.compile(f"{marks.BREAK}(?: ?{marks.BREAK})+")


class Flow:
    """A mark that is open when a block ends is closed there, and opened again in the next."""

    def __init__(self, root: Node) -> None:
        self.layout = Layout()
        self.box = Box(root, None, 0, 0)
        self.layout.boxes.append(self.box)
        self.nests: tuple[Nest, ...] = ()
        self.pieces: list[str] = []
        self.open_marks: list[tuple[str, str]] = []
        self.linked = 0
        self._last_link: tuple[str, str] | None = None
        # In a heading or a cell, where a block is only a space.
        self.on_one_line = False

    def enter(self, node: Node) -> None:
        if self.pieces:
            self.flush()
        boxes = self.layout.boxes
        self.box = box = Box(node, self.box, len(boxes), len(self.layout.blocks))
        boxes.append(box)

    def leave(self) -> None:
        if self.pieces:
            self.flush()
        box = self.box
        box.end = len(self.layout.blocks)
        if box.parent is not None:
            self.box = box.parent
            if box.start == box.end:
                del self.layout.boxes[box.index :]

    def add(self, kind: Kind, content: str, words: str) -> Block:
        linked = self.linked and min(self.linked, len(words))
        block = Block(kind, content, words, self.box, self.nests, linked)
        if linked and self.open_marks:
            link = next((mark for mark in self.open_marks if mark[0] == marks.LINK), None)
            block.repeats_link = link is not None and link is self._last_link
            self._last_link = link
        self.layout.blocks.append(block)
        self.linked = 0
        return block

    def flush(self) -> None:
        content = self._take() if self.pieces else ""
        if not content:
            return
        if content.isascii():
            self.add(_TEXT, content, content)
            return
        is_one = self.open_marks or marks.BREAK not in content
        for part in (content,) if is_one else _paragraphs(content):
            words = marks.words(part)
            if words or marks.IMAGE in part:
                self.add(_TEXT, part, words)

    def line(self, fill: Callable[[Node], None], node: Node) -> str:
        """What `fill(node)` writes, on one line. The flow must be between blocks."""
        self.on_one_line = True
        fill(node)
        self.on_one_line = False
        return self._take()

    def _take(self) -> str:
        pieces = self.pieces
        if self.open_marks:
            pieces += [closing for _, closing in reversed(self.open_marks)]
            content = "".join(pieces).strip()
            pieces[:] = [opening for opening, _ in self.open_marks]
        else:
            content = "".join(pieces).strip()
            pieces.clear()
        content = content.replace("\n", " ")
        if "  " in content:
            content = " ".join(content.split())
        # Of all white space, only the space is printable.
        if (content if content.isascii() else marks.unmarked(content)).isprintable():
            return content
        content = " ".join(content.split())
        if _UNPRINTABLE.search(content):
            content = " ".join(_UNPRINTABLE.sub("", content).split())
        return content


def _paragraphs(content: str) -> list[str]:
    """Two line breaks in a row end a paragraph, unless some mark reaches across them."""
    parts = _PARAGRAPH_BREAK.split(content)
    if all(map(marks.is_balanced, parts)):
        return [part.strip() for part in parts]
    return [content]
