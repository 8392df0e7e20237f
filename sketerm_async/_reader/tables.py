"""Makes each table a plain grid, which is all that Markdown and text can show."""

from copy import deepcopy

from lxml import etree
from lxml.html import HtmlElement

from .blocks import HEADINGS, INLINE, size

# Spans may multiply a table's cells by this much. Past it, the table is read cell after cell.
MAX_GROWTH = 50

_ROWS = etree.XPath(".//tr")
_PARTS = ("table", "caption", "thead", "tbody", "tfoot", "tr", "td", "th")


def square_tables(root: HtmlElement) -> None:
    """Give every data table one header row and no spans. Tables used for layout become blocks."""
    squared: set[HtmlElement] = set()
    tables = list(root.iter("table"))
    for table in [table for table in tables if not _is_layout(table)]:
        if grid := _grid(table):
            _rebuild(table, grid)
            squared.update(table.iter())
    for part in root.iter(*_PARTS):
        if part not in squared:
            part.tag = "div"


def _is_layout(table: HtmlElement) -> bool:
    if table.get("role") in ("presentation", "none"):
        return True
    if next(table.iterdescendants("table"), None) is not None and not table.xpath("*/tr/th|tr/th"):
        return True
    if any(ancestor.get("grid") for ancestor in table.iterancestors("table")):
        return True
    if table.find(".//th") is None:
        rows = _ROWS(table)
        if len(rows) < 2 or all(len(_cells(row)) < 2 for row in rows):
            return True
        if next(table.iter("pre", "blockquote", *HEADINGS), None) is not None:
            return True
        if any(len(cell.findall(".//p")) > 2 for cell in table.iter("td")):
            return True
    table.set("grid", "yes")
    return False


def _own(parent: HtmlElement, *tags: str) -> list[HtmlElement]:
    """The nearest descendants with these tags. ARIA tables may wrap theirs in anything."""
    found = []
    for child in parent:
        if child.tag in tags:
            found.append(child)
        elif child.tag != "table":
            found += _own(child, *tags)
    return found


def _cells(row: HtmlElement) -> list[HtmlElement]:
    return _own(row, "td", "th")


def _span(cell: HtmlElement, name: str) -> int:
    value = cell.get(name, "").strip()[:6]
    return int(value) if value.isascii() and value.isdigit() else 1


def _grid(table: HtmlElement) -> list[list[HtmlElement | None]]:
    """The cell that covers each place; empty if this is no table that a grid can hold."""
    rows = _own(table, "tr")
    cells = [_cells(row) for row in rows]
    held = [*(cell for row in cells for cell in row), *_own(table, "caption")]
    if sum(map(size, held)) < size(table):
        return []
    room = MAX_GROWTH * len(held)
    places: list[dict[int, HtmlElement]] = [{} for _ in rows]
    for y, row in enumerate(rows):
        x = 0
        for cell in cells[y]:
            while x in places[y]:
                x += 1
            width = max(_span(cell, "colspan"), 1)
            for below in range(y, min(y + (_span(cell, "rowspan") or len(rows)), len(rows))):
                if rows[below].getparent() is not row.getparent():
                    break
                if (room := room - width) < 0:
                    return []
                places[below].update(dict.fromkeys(range(x, x + width), cell))
            x += width
    # A column in which no cell starts exists only because some colspan is too large.
    columns = sorted(
        {x for row in places for x in row if x == 0 or row[x] is not row.get(x - 1)},
    )
    if len(columns) * len(rows) > MAX_GROWTH * len(held):
        return []
    return [[row.get(x) for x in columns] for row in places if row]


def _rebuild(table: HtmlElement, grid: list[list[HtmlElement | None]]) -> None:
    def is_header(row: list[HtmlElement | None]) -> bool:
        return all(cell is None or cell.tag == "th" or not size(cell) for cell in row) or any(
            cell is not None and cell.xpath("../parent::thead") for cell in row[:1]
        )

    depth = next((y for y, row in enumerate(grid) if not is_header(row)), 1)
    # Stacked headings are joined, "2024 Q1", so that each column keeps all of its own.
    header = [[row[x] for row in grid[:depth]] for x in range(len(grid[0]))]
    captions = _own(table, "caption")
    table.clear(keep_tail=True)
    table.extend(captions)
    _add_row(table, "th", header)
    for row in grid[depth:]:
        # One cell across the whole table is a note or a subheading, not a value of each column.
        across = len(set(row)) == 1
        _add_row(table, "td", [[] if across and x else [cell] for x, cell in enumerate(row)])


def _add_row(table: HtmlElement, tag: str, columns: list[list[HtmlElement | None]]) -> None:
    row = etree.SubElement(table, "tr")
    for sources in columns:
        cell = etree.SubElement(row, tag)
        for source in dict.fromkeys(sources):
            if source is not None:
                cell.append(_on_one_line(deepcopy(source)))


def _on_one_line(cell: HtmlElement) -> HtmlElement:
    cell.tail = None
    for element in cell.iter():
        if element.tag == "br" or element.tag not in INLINE:
            element.text = " " + " ".join((element.text or "").split("\n"))
            element.tail = f" {element.tail or ''}"
            element.tag = "code" if element.tag == "pre" else "span"
    return cell
