"""The model that the layout produces: a flat list of blocks, and the boxes around them."""

from __future__ import annotations

from enum import IntEnum

from msgspec import Struct

from ..tree.nodes import Node


class Kind(IntEnum):
    TEXT = 0
    HEADING = 1
    CODE = 2
    ROW = 3
    FORMULA = 4
    RULE = 5
    # A term, a summary or a tab's name, which leads what follows it.
    LABEL = 6


class Box(Struct, eq=False, gc=False):
    """An element that is laid out as a block. It holds `blocks[start:end]`."""

    node: Node
    parent: Box | None
    index: int
    start: int
    end: int = 0


class Nest(Struct, eq=False, gc=False):
    """A list item or a quotation. Items of one list share a `group`."""

    marker: str
    group: Node | None = None
    # For an item that Markdown cannot number, such as "b." or "iv.".
    label: str = ""


class Block(Struct, eq=False, gc=False):
    kind: Kind
    # With marks, except for code and formulas.
    content: str
    # With no marks.
    words: str
    box: Box
    nests: tuple[Nest, ...]
    # How many of the characters of `words` are in links.
    linked: int = 0
    # It is inside a link around several blocks, such as a card, and not the first of them.
    repeats_link: bool = False
    # The title of an article, which leads its Markdown but is no part of its text.
    is_headline: bool = False
    level: int = 0
    language: str = ""
    anchor: str = ""
    # Of a row. The first row of a table is its header.
    cells: tuple[str, ...] = ()


class Layout(Struct):
    blocks: list[Block] = []
    # Each comes after its parent.
    boxes: list[Box] = []
    # Elements that may tell the author or a date, or that have a `ref`, each with the position of
    # the block that it starts in.
    noted: list[tuple[Node, int]] = []
    # How many headings end in a link to themselves, as those of a manual do.
    permalinks: int = 0
    # A checksum of what the main content was chosen by, if all the page's blocks weighed in that.
    basis: int | None = None
