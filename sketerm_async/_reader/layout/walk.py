"""Lays out a tree: headings, lists, definitions, callouts, code and tables."""

from collections.abc import Callable, Iterator
from itertools import islice

from ..tree.disclosures import open_disclosures
from ..tree.nodes import (
    BLOCK,
    FRAME_BASE,
    HEADINGS,
    KEEPS_LINES,
    MONOSPACE,
    STRUCK,
    Document,
    Node,
)
from ..tree.urls import Urls
from . import marks
from .blocks import Box, Kind, Layout, Nest
from .code import code_of, diagram_source, language_of, numbered_listing, take_lines
from .inline import InlineWalker
from .leaves import integer, numeral
from .roles import Hint, is_signature
from .tables import TABLE_ROLES, Grid, Table, table_of_cells, without_spacers

# Markdown parsers give up on what is nested much deeper, and drop it.
MAX_NESTING = 8
# Inside this many lists, quotations and the like, more of them are plain blocks. Each takes five
# calls, and Python allows a thousand.
_MAX_STRUCTURES = 40
_HOLDERS = ("li", "blockquote", "summary", "legend", "dt")
_MAX_TITLE = 500
# A heading that is longer than this is written before the first cell of its column only.
_MAX_REPEATED = 2000
_TAG_OF_ROLE = {"listitem": "li", "term": "dt", **dict.fromkeys(TABLE_ROLES, "table")}
_LISTS = ("ul", "ol", "menu")
_CODE_BLOCK = KEEPS_LINES | MONOSPACE


def lay_out(document: Document) -> Layout:
    """Alters the tree."""
    root = document.root
    walker = _Walker(root, document.head.base, open_disclosures(root))
    walker.children(root)
    walker.flow.leave()
    return walker.flow.layout


class _Walker(InlineWalker):
    def __init__(self, root: Node, base: str, labelled: set[Node]) -> None:
        super().__init__(root, base, labelled)
        # The next number of each numbered list.
        self._numbers: dict[Node, int] = {}
        self._callout_start = -1
        self._structures = 0

    def block(self, node: Node, hint: Hint) -> None:
        flow, tag = self.flow, node.tag
        flow.enter(node)
        if role := node.attrs.get("role"):
            tag = _TAG_OF_ROLE.get(role, tag)
            if role == "heading":
                tag = f"h{min(max(integer(node.get('aria-level'), 2), 1), 6)}"
        leads_callout = self._callout_start == len(flow.layout.blocks)
        self._structures += 1
        if self._structures > _MAX_STRUCTURES and (tag in _HOLDERS or hint is Hint.CALLOUT):
            self.inline(node)
        elif leads_callout and (hint is Hint.TITLE or tag in HEADINGS):
            self._label(node)
        elif tag in _WRITERS and not (leads_callout and tag == "blockquote"):
            _WRITERS[tag](self, node)
        elif hint is Hint.CALLOUT and not leads_callout and tag not in ("td", "tr", "body"):
            self._callout_start = len(flow.layout.blocks)
            self._quotation(node)
            self._callout_start = -1
        elif node.look & _CODE_BLOCK == _CODE_BLOCK and (listing := self._listing(node)):
            self._code(listing)
        elif hint is Hint.DIAGRAM and (source := diagram_source(node)):
            flow.add(Kind.CODE, source, source).language = "mermaid"
        elif hint is Hint.TABLE and (table := table_of_cells(node)):
            self._table(table)
        elif FRAME_BASE in node.attrs:
            outer, self.urls = self.urls, Urls(node.get(FRAME_BASE))
            self.children(node)
            self.urls = outer
        else:
            self.inline(node)
        self._structures -= 1
        flow.leave()

    def _nested(self, nest: Nest, node: Node) -> None:
        flow = self.flow
        outer = flow.nests
        flow.nests = (*outer[: MAX_NESTING - 1], nest)
        self.inline(node)
        flow.flush()
        flow.nests = outer

    def _quotation(self, node: Node) -> None:
        self._nested(Nest("> "), node)

    def _rule(self, node: Node) -> None:
        self.flow.add(Kind.RULE, "", "")

    def _title(self, node: Node, kind: Kind) -> bool:
        """Adds `node` as one block with its anchor, if it shows anything."""
        flow = self.flow
        self.in_title, self.permalink = True, ""
        content = flow.line(self.inline, node)
        self.in_title = False
        flow.layout.permalinks += bool(self.permalink)
        words = marks.words(content)
        if not words and marks.IMAGE not in content:
            return False
        anchor = self._anchor(node, kind is Kind.HEADING)
        flow.add(kind if words else Kind.TEXT, content, words).anchor = anchor
        return True

    def _anchor(self, node: Node, may_be_around: bool) -> str:
        if own := self.permalink or node.get("id"):
            return own
        if not may_be_around:
            return ""
        for each in islice(node.descendants(), 8):
            if name := each.attrs.get("id") or each.attrs.get("name"):
                return name
        position = len(self.flow.layout.blocks)
        for box in self._around():
            if box.start < position:
                break
            if name := box.node.attrs.get("id"):
                return name
        return self.empty_anchor[0] if self.empty_anchor[1] == position else ""

    def _around(self) -> Iterator[Box]:
        box: Box | None = self.flow.box
        for _ in range(6):
            if box is None:
                return
            yield box
            box = box.parent

    def _heading(self, node: Node) -> None:
        if len(node.children) > 1 and node.find("p", "pre", "table", "ul") and _is_long(node):
            # A heading that was never closed.
            self.inline(node)
        elif self._title(node, Kind.HEADING):
            level = integer(node.get("aria-level"), HEADINGS.get(node.tag, 2))
            self.flow.layout.blocks[-1].level = min(max(level, 1), 6)

    def _label(self, node: Node) -> None:
        if node.find(*HEADINGS, "pre", "table", "ul") or _is_long(node):
            self.inline(node)
        else:
            self._title(node, Kind.LABEL)

    def _term(self, node: Node) -> None:
        if not is_signature(node):
            self._label(node)
            return
        self.in_signature = True
        self._title(Node("code", node.attrs, BLOCK, node.children), Kind.LABEL)
        self.in_signature = False

    def _definitions(self, node: Node) -> None:
        """Each run of terms becomes a list item, with their definitions inside it."""
        flow = self.flow
        outer, is_defining = flow.nests, True
        parts: list[Node | str] = []
        for child in node.children:
            is_group = isinstance(child, Node) and child.tag == "div" and not child.look & ~BLOCK
            parts += child.children if isinstance(child, Node) and is_group else [child]
        for part in parts:
            if type(part) is str and part.isspace() and not flow.pieces:
                continue
            if isinstance(part, Node) and part.tag in ("dt", "dd"):
                flow.flush()
                # Signatures in a row are forms of one thing. Other terms may be an index.
                if part.tag == "dt" and (is_defining or not is_signature(part)):
                    flow.nests = (*outer[: MAX_NESTING - 1], Nest("- ", node))
                is_defining = part.tag == "dd"
                part.look |= BLOCK
            self.children(Node("dl", {}, node.look, [part]))
        flow.flush()
        flow.nests = outer

    def _item(self, node: Node) -> None:
        parent = self.flow.box.parent
        group = parent.node if parent else node
        if group.tag not in _LISTS:
            group = next((box.node for box in self._around() if box.node.tag in _LISTS), group)
        if group.tag != "ol":
            self._nested(Nest("- ", group), node)
            return
        is_reversed = "reversed" in group.attrs
        if group not in self._numbers:
            first = sum(each.tag == "li" for each in group.elements()) if is_reversed else 1
            self._numbers[group] = integer(group.get("start"), first)
        expected = self._numbers[group]
        number = integer(node.get("value"), expected)
        self._numbers[group] = number + (-1 if is_reversed else 1)
        shown = numeral(number, group.get("type"))
        if shown.isdecimal():
            self._nested(Nest(f"{shown}. ", group), node)
        else:
            self._nested(Nest("- ", group, f"{shown}. "), node)

    def _listing(self, node: Node) -> Node | None:
        """The code that an element styled as code holds, or is the first line of."""
        if "\n" in code_of(node):
            return node
        around = self.flow.box.parent
        return take_lines(node, around.node) if around and node.tag == "div" else None

    def _code(self, node: Node) -> None:
        if not (code := code_of(node)):
            return
        flow = self.flow
        around = list(self._around())
        language = language_of(node, (box.node for box in around[1:]))
        blocks = flow.layout.blocks
        # The name of the language, shown in the block's corner.
        if language and blocks and blocks[-1].words == language and blocks[-1].box in around[1:2]:
            blocks.pop()
            flow.box.start -= 1
        flow.add(Kind.CODE, code, code).language = language

    def _table(self, node: Node) -> None:
        table = Table(node)
        if listing := numbered_listing(table.rows):
            self.children(Node("div", {}, BLOCK, [listing]))
            return
        # A callout may be a table only to put an icon beside its text.
        is_frame = self._callout_start == len(self.flow.layout.blocks) and len(table.rows) < 3
        grid = table.grid() if not is_frame and table.holds_data() else None
        if grid is None:
            self.inline(node)
            return
        self.children(Node("div", {}, BLOCK, list(table.captions)))
        grid = without_spacers(grid)
        depth = table.header_depth(grid)
        if table.fits_on_lines():
            self._rows(table, grid, depth)
        else:
            self._records(table, grid, depth)

    def _layout_row(self, node: Node) -> None:
        """Short cells side by side are read as one line."""
        cells = node.elements()
        is_line = (
            len(cells) > 1
            and not _is_long(node)
            and not any(
                inner.look & BLOCK or inner.tag == "br"
                for cell in cells
                for inner in cell.descendants()
            )
        )
        if not is_line:
            self.inline(node)
            return
        content = self.flow.line(self.inline, node)
        if (words := marks.words(content)) or marks.IMAGE in content:
            self.flow.add(Kind.TEXT, content, words)

    def _cell(self, cell: Node, row: Node) -> str:
        cell.look |= row.look & STRUCK
        return self.flow.line(self.inline, cell)

    def _headings(self, table: Table, grid: Grid, depth: int) -> list[str]:
        """Stacked headings are joined, "2024 Q1", so that each column keeps all of its own."""
        lines = {
            cell: self._cell(cell, row)
            for row, cells in zip(table.row_nodes[:depth], table.rows, strict=False)
            for cell in cells
        }
        columns = ([row[x] for row in grid[:depth]] for x in range(len(grid[0])))
        return [" ".join(lines[cell] for cell in dict.fromkeys(c) if cell) for c in columns]

    def _rows(self, table: Table, grid: Grid, depth: int) -> None:
        self._row(table.row_nodes[0], self._headings(table, grid, depth), is_header=True)
        lines: dict[Node | None, str] = {None: ""}
        for node, row in zip(table.row_nodes[depth:], grid[depth:], strict=True):
            for cell in row:
                if cell is not None and cell not in lines:
                    lines[cell] = self._cell(cell, node)
            cells = [lines[cell] for cell in row]
            # One cell across the whole table is a note or a subheading, not a value of each column.
            if len(set(row)) == 1:
                cells[1:] = [""] * (len(row) - 1)
            self._row(node, cells, is_header=False)

    def _row(self, node: Node, cells: list[str], *, is_header: bool) -> None:
        flow = self.flow
        content = " ".join(cells)
        words = marks.words(content).strip()
        if is_header or words or marks.IMAGE in content:
            flow.enter(node)
            row = flow.add(Kind.ROW, content, words)
            row.cells, row.level = tuple(cells), is_header
            flow.leave()

    def _records(self, table: Table, grid: Grid, depth: int) -> None:
        """For cells that need several lines: an item for each row, and each cell under its name."""
        flow = self.flow
        names = self._headings(table, grid, depth)
        outer = flow.nests
        if len(names) == 1 or depth == len(grid):
            self._name(" ".join(names))
            names = [""] * len(names)
        for row in grid[depth:]:
            if len(row) > 1 or len(grid) - depth > 1:
                flow.nests = (*outer[: MAX_NESTING - 1], Nest("- ", table.node))
            is_divided = len(set(row)) > 1
            for x, cell in enumerate(row):
                if cell is not None and (not x or cell is not row[x - 1]) and cell.children:
                    self._name(names[x] if is_divided else "")
                    if is_divided and len(names[x]) > _MAX_REPEATED:
                        names[x] = ""
                    flow.enter(cell)
                    self.inline(cell)
                    flow.leave()
        flow.nests = outer

    def _name(self, content: str) -> None:
        if words := marks.words(content).strip():
            self.flow.add(Kind.LABEL, content, words)


_WRITERS: dict[str, Callable[[_Walker, Node], None]] = {
    **dict.fromkeys(HEADINGS, _Walker._heading),  # noqa: SLF001
    **dict.fromkeys(("pre", "listing", "xmp", "plaintext"), _Walker._code),  # noqa: SLF001
    **dict.fromkeys(("summary", "legend"), _Walker._label),  # noqa: SLF001
    "li": _Walker._item,  # noqa: SLF001
    "dl": _Walker._definitions,  # noqa: SLF001
    "dt": _Walker._term,  # noqa: SLF001
    "blockquote": _Walker._quotation,  # noqa: SLF001
    "table": _Walker._table,  # noqa: SLF001
    "tr": _Walker._layout_row,  # noqa: SLF001
    "hr": _Walker._rule,  # noqa: SLF001
}


def _is_long(node: Node) -> bool:
    return len(node.text(_MAX_TITLE)) > _MAX_TITLE
