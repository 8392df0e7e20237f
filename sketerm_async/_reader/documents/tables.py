"""Rows of cells as HTML, and CSV files."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from html import escape

from .converted import Converted, DocumentError

MAX_CELLS = 1_000_000

_DELIMITERS = "\t;,|"
_SAMPLE_ROWS = 200
# Excel writes and obeys this first line.
_DELIMITER_LINE = re.compile(r'"?sep=(.)"?\r?\n', re.IGNORECASE)


def from_csv(text: str) -> Converted:
    if "\0" in text:
        raise DocumentError("the CSV file is broken: it is not text")
    csv.field_size_limit(max(csv.field_size_limit(), len(text) + 1))
    named = _DELIMITER_LINE.match(text)
    text = text[named.end() :] if named else text
    delimiter = named[1] if named else max(_DELIMITERS, key=lambda each: _fit(text, each))
    try:
        return Converted(tables_html([("", _rows(text, delimiter, strict=True))]))
    except csv.Error as error:
        if "end of data" in str(error):
            raise DocumentError("the CSV file is broken: a quote is never closed") from None
    return Converted(tables_html([("", _rows(text, delimiter))]))


def _rows(text: str, delimiter: str, *, strict: bool = False) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _fit(text: str, delimiter: str) -> int:
    """How many of the first rows `delimiter` cuts into one same number of cells."""
    rows = itertools.islice(_rows(text, delimiter), _SAMPLE_ROWS)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def tables_html(sheets: Iterable[tuple[str, Iterable[list[str]]]]) -> str:
    """Each sheet as a table under its name, without its blank rows and columns."""
    parts, cells = [], 0
    for name, source in sheets:
        rows: list[dict[int, str]] = []
        columns: set[int] = set()
        for cells_of_row in source:
            if row := {n: text for n, cell in enumerate(cells_of_row) if (text := cell.strip())}:
                rows.append(row)
                columns.update(row)
            if cells + len(rows) * len(columns) > MAX_CELLS:
                raise DocumentError(f"the file has more than the limit of {MAX_CELLS:,} cells")
        cells += len(rows) * len(columns)
        if rows:
            parts += [f"<h2>{escape(name)}</h2>" if name else "", _table(rows)]
    return "".join(parts)


def _table(rows: list[dict[int, str]]) -> str:
    # Lone cells above the header are a title or a note.
    start = next((n for n, row in enumerate(rows) if len(row) > 1), 0)
    notes = "".join(f"<p>{_cell(text)}</p>" for row in rows[:start] for text in row.values())
    columns = sorted({column for row in rows[start:] for column in row})

    def line(row: dict[int, str], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{_cell(row.get(n))}</{tag}>' for n in columns)}</tr>"

    body = "".join(line(row, "td") for row in rows[start + 1 :])
    return f"{notes}<table><thead>{line(rows[start], 'th')}</thead><tbody>{body}</tbody></table>"


def _cell(text: str | None) -> str:
    return "<br>".join(escape(text or "").splitlines())
