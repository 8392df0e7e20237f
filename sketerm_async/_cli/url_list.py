"""Reading a list of URLs as people save one: a URL a line, or a column of a spreadsheet."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator

from .._crawler.urls import normalize
from .._wire.errors import InvalidArgsError
from .options import to_url

# In order of preference, for a table that has several.
_HEADINGS = ("url", "address", "link", "loc", "href", "uri", "website", "site", "domain", "page")
_DELIMITERS = "\t;,|"
_TABLE_SUFFIXES = (".csv", ".tsv")
_ROWS_BEFORE_DATA = 50
_MOST_WARNINGS = 10

_WITH_SCHEME = re.compile(r"https?://[^\s/]", re.IGNORECASE)
# A name that ends in a word, an IPv4 address, or anything with a port.
_BARE = re.compile(
    r"(?:(?:[\w-]+\.)+[^\W\d_][\w-]+|\d+(?:\.\d+){3}|localhost|[^\W\d][\w-]*(?=:\d))"
    r"(?::\d+)?(?:[/?#]\S*)?",
    re.IGNORECASE,
)
_DECORATION = " \t\r\n\xa0\u200b\ufeff"


def read_url_list(data: bytes, name: str, warn: Callable[[str], None]) -> Iterator[str]:
    """The URLs in a file. A row that holds something else is skipped, with a warning."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidArgsError(
            f"{name}, line {line}, is not UTF-8 text: save the file as UTF-8 text or CSV"
        ) from None
    found = skipped = 0
    try:
        for line, cell in _cells(text, name):
            if url := _url_in(cell):
                found += 1
                yield url
            elif (skipped := skipped + 1) <= _MOST_WARNINGS:
                warn(f"{name}, line {line}: skipped, since it holds no http(s) URL")
    except csv.Error as error:
        raise InvalidArgsError(f"{name} is not a valid table: {error}") from None
    if skipped > _MOST_WARNINGS:
        warn(f"{name}: {skipped} lines were skipped in all")
    if not found:
        raise InvalidArgsError(f"{name} holds no URL: give one a line, or a column headed 'url'")


def _url_in(cell: str) -> str | None:
    cell = cell.strip(_DECORATION)
    if cell[:1] + cell[-1:] in ('""', "''", "<>", "“”"):
        cell = cell[1:-1].strip()
    if not (_WITH_SCHEME.match(cell) or _BARE.fullmatch(cell)):
        return None
    url = to_url(cell)
    return url if normalize(url) else None


def _is_noise(cell: str) -> bool:
    cell = cell.strip(_DECORATION)
    return not cell.strip(_DELIMITERS + '" ') or cell.startswith(("#", "```"))


def _rank(cell: str) -> int | None:
    """How surely a heading names the column of URLs; lower is surer, None is not at all."""
    words = [word.removesuffix("s") for word in re.findall(r"[^\W_]+", cell.lower())]
    if len(words) <= 3 and not _url_in(cell):
        for rank, heading in enumerate(_HEADINGS):
            if heading.removesuffix("s") in words:
                return 2 * rank + (len(words) > 1)
    return None


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, None), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        if not all(map(_is_noise, row)):
            yield reader.line_num, row


def _cells(text: str, name: str) -> Iterator[tuple[int, str]]:
    """The text that should be a URL, for each line that is not blank, a comment or a heading."""
    if table := _find_table(text, name):
        delimiter, first_line, column = table
        for line, row in _rows(text, delimiter):
            cell = row[column] if column < len(row) else ""
            if line >= first_line and not row[0].startswith("# ") and _rank(cell) is None:
                yield line, cell
        return
    for line, content in enumerate(io.StringIO(text, None), 1):
        if not _is_noise(content) and _rank(content) is None:
            # Commas and semicolons are legal in a URL, so only these end one.
            cell = re.split(r"\t|\s+#\s", content.strip(_DECORATION))[0]
            for each in re.split(r"[,;]?\s+(?=https?://)", cell):
                yield line, each


def _find_table(text: str, name: str) -> tuple[str, int, int] | None:
    """The delimiter, first data line and URL column, if the text has more than one column."""
    start = "".join(
        line for line, _ in zip(io.StringIO(text, None), range(_ROWS_BEFORE_DATA), strict=False)
    )
    best: tuple[tuple[bool, bool, int], tuple[str, int, int]] | None = None
    for delimiter in _DELIMITERS:
        rows = [(line, row) for line, row in _rows(start, delimiter) if not row[0].startswith("# ")]
        at = next((i for i, (_, row) in enumerate(rows) if any(map(_url_in, row))), None)
        if at is None or len(rows[at][1]) < 2:
            continue
        line, row = rows[at]
        heading = rows[at - 1][1] if at else []
        named = [
            (rank, column)
            for column, cell in enumerate(heading)
            if (rank := _rank(cell)) is not None
            and any(column < len(later) and _url_in(later[column]) for _, later in rows[at:])
        ]
        has_heading = len(heading) > 1
        is_even = all(len(later) > 1 for _, later in rows[at:])
        is_table = name.lower().endswith(_TABLE_SUFFIXES) and not named
        if not (
            (has_heading and (named or is_even)) or (is_even and (is_table or delimiter == "\t"))
        ):
            continue
        with_url = [column for column, cell in enumerate(row) if _url_in(cell)]
        with_scheme = [column for column in with_url if "://" in row[column]]
        if not named and len(with_scheme or with_url) > 1:
            raise InvalidArgsError(
                f"{name}, line {line}, has URLs in several columns: head the right one 'url'"
            )
        column = min(named)[1] if named else (with_scheme or with_url)[0]
        score = (bool(named) and has_heading, has_heading, len(row))
        if best is None or score > best[0]:
            best = score, (delimiter, line, column)
    return best and best[1]
