"""Reading a list of URLs as people save one: lines, a table, JSON, a sitemap or Markdown."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from markdown_it import MarkdownIt

from .._crawler.sitemaps import SitemapError, parse_sitemap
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
_SITEMAP = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex|rss|feed)\b")
_MARKDOWN_LINK = re.compile(r"^(?!\s*#\s*https?:).*\]\(<?https?://|^\s*[-*+] <?https?://", re.M)
_OF_A_PICTURE = re.compile("image|img|photo|picture|thumb|logo|icon|avatar", re.IGNORECASE)
_DECORATION = " \t\r\n\xa0\u200b\ufeff"


def read_url_list(
    data: bytes, name: str, warn: Callable[[str], None], column: str | None = None
) -> Iterator[str]:
    """The URLs in a file. A row that holds something else is skipped, with a warning."""
    if data.startswith(b"\x1f\x8b") or _SITEMAP.search(data[:4096].replace(b"\0", b"")):
        data = _sitemap_pages(data, name, warn)
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidArgsError(
            f"{name}, line {line}, is not UTF-8 text: save the file as UTF-8 text or CSV"
        ) from None
    found = skipped = 0
    try:
        for line, cell in _entries(text, name, column):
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


def _sitemap_pages(data: bytes, name: str, warn: Callable[[str], None]) -> bytes:
    try:
        sitemap = parse_sitemap(data)
    except SitemapError as error:
        raise InvalidArgsError(f"cannot read {name}: {error}") from None
    if sitemap.sitemaps:
        raise InvalidArgsError(f"{name} lists sitemaps and no pages: give its URL to --sitemap")
    if sitemap.damage:
        warn(f"{name}: {sitemap.damage}")
    return "\n".join(sitemap.pages).encode()


def _entries(text: str, name: str, column: str | None) -> Iterator[tuple[int, str]]:
    text = text.removeprefix("\ufeff")
    if re.match(r'\s*(?:\{|\[\s*["{\]])', text):
        return _json_entries(text, name, column)
    if not name.lower().endswith(_TABLE_SUFFIXES) and not column and _MARKDOWN_LINK.search(text):
        return _markdown_links(text)
    return _cells(text, name, column)


def _markdown_links(text: str) -> Iterator[tuple[int, str]]:
    for block in MarkdownIt().parse(text):
        line, is_linked = (block.map or [0])[0] + 1, False
        for token in block.children or ():
            if token.type in ("link_open", "link_close"):
                is_linked = token.nesting > 0
            if token.type == "link_open" and not str(token.attrs["href"]).startswith("#"):
                href = str(token.attrs["href"])
                # A relative one, such as "guide.md", must not pass for a host.
                yield line, href if "://" in href else ""
            elif token.type == "text" and not is_linked:
                yield from ((line, url) for url in re.findall(r"(?m)^https?://\S+", token.content))


def _json_entries(text: str, name: str, column: str | None) -> Iterator[tuple[int, str]]:
    """Of JSON Lines, an array, or an object around one array. An item's number is its line."""
    values: list[Any] = []
    decoder, position = json.JSONDecoder(), 0
    try:
        while start := re.compile(r"\S").search(text, position):
            value, position = decoder.raw_decode(text, start.start())
            values += value if isinstance(value, list) else [value]
    except (ValueError, RecursionError) as error:
        raise InvalidArgsError(f"{name} is not valid JSON: {error}") from None
    if len(values) == 1 and isinstance(top := values[0], dict):
        lists = [each for each in top.values() if isinstance(each, list)]
        has_own = any(isinstance(each, str) and _url_in(each) for each in top.values())
        values = lists[0] if len(lists) == 1 and not has_own else values
    rows = [value for value in values if isinstance(value, dict)]
    keys = list(dict.fromkeys(key for row in rows for key in row))
    with_urls = [at for at, key in enumerate(keys) if any(_url_in(str(r.get(key))) for r in rows)]
    key = keys[_column(keys, with_urls, name, column)] if with_urls or column else None
    for number, value in enumerate(values, 1):
        yield number, str(value.get(key) or "" if isinstance(value, dict) else value)


def _column(heading: list[str], with_urls: list[int], name: str, wanted: str | None) -> int:
    """The one that is asked for, or that is plainly meant. Among several it does not guess."""
    names = [each.strip(_DECORATION) for each in heading]
    if wanted:
        for at, each in enumerate(names):
            if each.casefold() == wanted.strip().casefold():
                return at
        raise InvalidArgsError(f"{name} has no column {wanted!r}: it has {names[:30]}")
    ranked = [(rank, at) for at in with_urls if (rank := _rank(names[at])) is not None]
    rank, best = min(ranked, default=(1, with_urls[0]))
    is_only_name = len(ranked) == 1 and not _OF_A_PICTURE.search(names[best])
    if len(with_urls) == 1 or rank % 2 == 0 or is_only_name:
        return best
    choices = " or ".join(repr(names[at]) for at in with_urls[:10])
    raise InvalidArgsError(f"{name} has URLs in several columns: give --url-column {choices}")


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


def _cells(text: str, name: str, wanted: str | None) -> Iterator[tuple[int, str]]:
    """The text that should be a URL, for each line that is not blank, a comment or a heading."""
    if table := _find_table(text, name, wanted):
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


def _find_table(text: str, name: str, wanted: str | None) -> tuple[str, int, int] | None:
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
        if not (named or has_heading) and len(with_scheme or with_url) > 1:
            raise InvalidArgsError(
                f"{name}, line {line}, has URLs in several columns: head the right one 'url'"
            )
        column = (with_scheme or with_url)[0]
        if has_heading:
            later = [cells for _, cells in rows[at:]]
            columns = [[cells[x] for cells in later if x < len(cells)] for x in range(len(heading))]
            sure = [x for x, cells in enumerate(columns) if any(map(_WITH_SCHEME.match, cells))]
            candidates = sorted({*sure, *(x for _, x in named)}) or with_url
            if wanted or all(x < len(heading) for x in candidates):
                column = _column(heading, candidates, name, wanted)
        score = (bool(named) and has_heading, has_heading, len(row))
        if best is None or score > best[0]:
            best = score, (delimiter, line, column)
    return best and best[1]
