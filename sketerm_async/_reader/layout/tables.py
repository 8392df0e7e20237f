"""Tells a table of data from one used for layout, and spreads its merged cells over a grid."""

from ..tree.nodes import BLOCK, HEADINGS, HIDDEN, Node
from .code import CODE_BLOCK, code_of

# Spans may give a table this many places for each cell, and `SPARE_PLACES` more. A table that
# would grow beyond that is read cell after cell.
MAX_GROWTH = 8
SPARE_PLACES = 2000
# Spans may repeat this many characters for each that the table has, and `SPARE_TEXT` more.
MAX_REPETITION = 20
SPARE_TEXT = 100_000

TABLE_ROLES = ("table", "grid", "treegrid")
_CELL_ROLES = ("cell", "gridcell", "columnheader", "rowheader")
_LANDMARKS = ("main", "article", "section", "nav", "aside", "form", "iframe")

Grid = list[list[Node | None]]


class Table:
    def __init__(self, node: Node, *, with_hidden: bool = False) -> None:
        self.node = node
        self._left_out = 0 if with_hidden else HIDDEN
        self.captions: list[Node] = []
        self.rows: list[list[Node]] = []
        self.row_nodes: list[Node] = []
        self._groups: list[Node] = []
        self._has_strays = False
        self._has_code = False
        self._gather(node)

    def _gather(self, parent: Node) -> None:
        for node in parent.children:
            if isinstance(node, str):
                self._has_strays |= not node.isspace() and bool(node)
            elif node.look & self._left_out:
                continue
            elif node.tag == "tr" or node.get("role") == "row":
                if cells := self._cells(node):
                    self.rows.append(cells)
                    self.row_nodes.append(node)
                    self._groups.append(parent)
            elif node.tag == "caption":
                self.captions.append(node)
            elif node.tag == "table":
                self._has_strays = True
            else:
                self._gather(node)

    def _cells(self, parent: Node) -> list[Node]:
        """An ARIA table may wrap its cells in anything."""
        cells = []
        for node in parent.children:
            if isinstance(node, str):
                self._has_strays |= not node.isspace() and bool(node)
            elif node.look & self._left_out:
                continue
            elif node.tag in ("td", "th") or node.get("role") in _CELL_ROLES:
                cells.append(node)
            else:
                cells += self._cells(node)
        return cells

    def holds_data(self) -> bool:
        if self._has_strays or not self.rows or self.node.get("role") in ("presentation", "none"):
            return False
        has_headers = any(is_header(cell) for cells in self.rows for cell in cells)
        if not has_headers and (len(self.rows) < 2 or all(len(row) < 2 for row in self.rows)):
            return False
        for cells in self.rows:
            for cell in cells:
                paragraphs = lines = 0
                for node in cell.descendants():
                    if node.tag == "pre":
                        self._has_code = self._has_code or "\n" in code_of(node)
                    elif node.tag == "div" and node.look & CODE_BLOCK == CODE_BLOCK:
                        lines += 1
                        self._has_code = self._has_code or lines > 1 or "\n" in code_of(node)
                    elif node.tag == "table":
                        if not has_headers:
                            return False
                        self._has_code = True
                    elif has_headers:
                        continue
                    elif (
                        node.tag in HEADINGS
                        or node.tag in (*_LANDMARKS, "blockquote")
                        or (node.tag == "p" and (paragraphs := paragraphs + 1) > 2)
                    ):
                        return False
        return True

    def fits_on_lines(self) -> bool:
        """Whether each row can be one line. Call `holds_data` first."""
        if all(len(cells) == 1 for cells in self.rows):
            # Nothing is to be lined up, so paragraphs may as well stay apart.
            return not self._has_code and not any(row[0].find("p") for row in self.rows)
        return not self._has_code

    def header_depth(self, grid: Grid) -> int:
        """How many rows at the top are headings."""
        for y, row in enumerate(grid):
            is_filled = any(cell and is_header(cell) for cell in row)
            are_headers = all(not cell or is_header(cell) or not cell.text(1) for cell in row)
            if self._groups[y].tag != "thead" and not (is_filled and are_headers):
                return y
            # A heading across the table, under the columns' own, leads a group of rows.
            if y and len(row) > 1 and len(set(row)) == 1 and len(set(grid[y - 1])) > 1:
                return y
        return 1

    def grid(self) -> Grid | None:
        """The cell that covers each place, or None if spans make the table too large."""
        rows = self.rows
        room = MAX_GROWTH * sum(map(len, rows)) + SPARE_PLACES
        if not any(
            "colspan" in cell.attrs or "rowspan" in cell.attrs or "aria-colspan" in cell.attrs
            for cells in rows
            for cell in cells
        ):
            width = max(map(len, rows))
            if width * len(rows) > room:
                return None
            return [[*cells, *[None] * (width - len(cells))] for cells in rows]
        # A span wider than the widest row only means "to the end".
        widest = max(sum(min(_span(cell, "colspan"), 50) or 1 for cell in cells) for cells in rows)
        places: list[dict[int, Node]] = [{} for _ in rows]
        left = room
        for y, cells in enumerate(rows):
            x = 0
            for cell in cells:
                while x in places[y]:
                    x += 1
                width = min(_span(cell, "colspan") or 1, widest)
                for below in range(y, min(y + (_span(cell, "rowspan") or len(rows)), len(rows))):
                    if self._groups[below] is not self._groups[y]:
                        break
                    # Wide spans are cheap to try, and their spare columns go below.
                    if (left := left - (width + 7) // 8) < 0:
                        return None
                    places[below].update(dict.fromkeys(range(x, x + width), cell))
                x += width
        # A column in which no cell starts exists only because some colspan is too large.
        columns = sorted({x for row in places for x in row if row[x] is not row.get(x - 1)})
        if len(columns) * len(rows) > room:
            return None
        grid = [[row.get(x) for x in columns] for row in places]
        sizes = {cell: len(cell.text()) for cells in rows for cell in cells}
        spread = sum(sizes[cell] for row in grid if len(set(row)) > 1 for cell in row if cell)
        return grid if spread <= MAX_REPETITION * sum(sizes.values()) + SPARE_TEXT else None


def table_of_cells(node: Node) -> Node | None:
    """A table for an element that has cells but no rows, which a style sheet's grid lines up.

    The headings that lead it tell how many columns there are.
    """
    cells = [cell for cell in node.elements() if not cell.look & HIDDEN]
    width = next((at for at, cell in enumerate(cells) if "head" not in cell.get("class")), 0)
    if (
        width < 2
        or len(cells) % width
        or any(isinstance(child, str) and child.strip() for child in node.children)
        or any(cell.tag != "div" or "head" in cell.get("class") for cell in cells[width:])
        # Headings are each a few words, and alike. Anything else may be a row of its own.
        or any(len(cell.elements()) > 1 or cell.find("div", *HEADINGS) for cell in cells[:width])
        or len({cell.get("class").partition(" ")[0] for cell in cells[:width]}) > 1
    ):
        return None
    row: list[Node | str] = [
        Node("th" if at < width else "td", cell.attrs, cell.look, cell.children)
        for at, cell in enumerate(cells)
    ]
    starts = range(0, len(row), width)
    return Node("table", {}, BLOCK, [Node("tr", {}, BLOCK, row[at : at + width]) for at in starts])


def without_spacers(grid: Grid) -> Grid:
    """The grid less its columns of empty cells."""
    used = [x for x in range(len(grid[0])) if any((c := row[x]) and c.children for row in grid)]
    return grid if len(used) in (0, len(grid[0])) else [[row[x] for x in used] for row in grid]


def is_header(cell: Node) -> bool:
    return cell.tag == "th" or cell.get("role") in ("columnheader", "rowheader")


def _span(cell: Node, name: str) -> int:
    value = (cell.get(name) or cell.get(f"aria-{name}")).strip()[:6]
    return int(value) if value.isascii() and value.isdigit() else 1
