"""Rows of cells as HTML, and CSV files."""

import csv
import io
import itertools
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from html import escape

from .converted import Converted, DocumentError

MAX_CELLS = 1_000_000

# The HTML of each cell of a row that is not blank, by its column.
Row = dict[int, str]
# How many rows and columns each merged cell takes, by its row and column.
Spans = Mapping[tuple[int, int], tuple[int, int]]

_DELIMITERS = "\t;,|"
_SAMPLE_ROWS = 200
# Excel writes and obeys this first line.
_DELIMITER_LINE = re.compile(r'"?sep=(.)"?\r?\n', re.IGNORECASE)
_AMOUNTS = re.compile(r"[^,;\t|\r\n]+(?:[\r\n]++-?[\d.]++(?:,\d++)*+)++\s*")


def from_csv(text: str) -> Converted:
    if "\0" in text:
        raise DocumentError("the CSV file is broken: it is not text")
    csv.field_size_limit(max(csv.field_size_limit(), len(text) + 1))
    named = _DELIMITER_LINE.match(text)
    text = text[named.end() :] if named else text
    if named:
        delimiter = named[1]
    elif _AMOUNTS.fullmatch(text):  # One name above one column: its commas are the numbers' own.
        delimiter = ";"
    else:
        delimiter = max(_DELIMITERS, key=lambda each: _fit(text, each))
    if delimiter == "\t" and _has_stray_quotes(text):
        return _converted(line.split("\t") for line in text.splitlines())
    try:
        return _converted(_rows(text, delimiter, strict=True))
    except csv.Error as error:
        if "end of data" in str(error):
            raise DocumentError("the CSV file is broken: a quote is never closed") from None
    return _converted(_rows(text, delimiter))


def _converted(rows: Iterable[list[str]]) -> Converted:
    kept: dict[int, Row] = {}
    cells = 0
    for y, row in enumerate(rows):
        kept[y] = {x: _lines(text) for x, cell in enumerate(row) if (text := cell.strip())}
        check_size(cells := cells + len(kept[y]))
    return Converted(sheet_html(kept, {}))


def _lines(text: str) -> str:
    return "<br>".join(escape(text, False).splitlines())


def _rows(text: str, delimiter: str, *, strict: bool = False) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _fit(text: str, delimiter: str) -> int:
    """How many of the first rows `delimiter` cuts into one same number of cells."""
    rows = itertools.islice(_rows(text, delimiter), _SAMPLE_ROWS)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _has_stray_quotes(text: str) -> bool:
    """Many writers of tab-separated files quote nothing, so a quote would swallow whole rows."""
    widths = {line.count("\t") for line in text.splitlines() if line.strip()}
    cells = (cell for row in _rows(text, "\t") for cell in row)
    return len(widths) == 1 and '"' in text and any("\t" in c and "\n" in c for c in cells)


def check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise DocumentError(f"the file has more than the limit of {MAX_CELLS:,} cells")


def sheet_html(rows: Mapping[int, Row], spans: Spans) -> str:
    """A sheet's table. Lone cells above its header are a title or a note."""
    filled = [y for y, row in rows.items() if row]
    start = next((at for at, y in enumerate(filled) if len(rows[y]) > 1), 0)
    # The header of two columns, of which the first has no name.
    if start and len(below := rows[filled[start]]) == 2 and max(below) in rows[filled[start - 1]]:
        start -= 1
    notes = "".join(f"<p>{text}</p>" for y in filled[:start] for text in rows[y].values())
    return notes + table_html({y: rows[y] for y in filled[start:]}, spans, header_rows=1)


def table_html(rows: Mapping[int, Row], spans: Spans, *, header_rows: int) -> str:
    """The table without its blank rows and columns. `rows` are in order."""
    ys = [y for y, row in rows.items() if row]
    xs = sorted({x for y in ys for x in rows[y]})
    check_size(len(ys) * len(xs))
    covered: set[tuple[int, int]] = set()
    parts = ["<table>"]
    for at, y in enumerate(ys):
        row, opening = rows[y], "<th" if at < header_rows else "<td"
        parts.append("<tr>")
        for x in xs:
            if spans and (y, x) in covered:
                continue
            merged = ""
            if spans and x in row and (span := spans.get((y, x))):
                down = ys[at : bisect_left(ys, y + span[0])]
                across = xs[bisect_left(xs, x) : bisect_left(xs, x + span[1])]
                covered.update(itertools.product(down, across))
                merged = f" rowspan={len(down)} colspan={len(across)}"
            parts.append(f"{opening}{merged}>{row.get(x, '')}")
    return f"{''.join(parts)}</table>" if ys else ""
