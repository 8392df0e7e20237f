"""Cuts a workbook with large sheets into several, since anydoc takes 2 kB for each cell it parses.

Each piece of a sheet ends in a marker row. It names the sheet and fills every column, so that the
pieces' tables start at the same column and can be joined again.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from html import escape

MARKER = "\ufdd4"
PIECE_BYTES = 2 << 20

_SHEET = re.compile(r"xl/worksheets/\w+\.xml")
_COLUMN = re.compile(rb'<c r="([A-Z]{1,3})\d')
_MERGED = re.compile(rb'<mergeCell ref="[A-Z]+(\d+):[A-Z]+(\d+)"')
_ROW = re.compile(rb'<row\b(?: r="(\d+)")?(?:[^>]*/>|.*?</row>)', re.DOTALL)
_ROW_END = b"</row>"


def pieces(body: bytes) -> Iterator[bytes]:
    """The first has every sheet, and each later one has the next rows of those that are large."""
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        sheets = [each for each in archive.infolist() if _SHEET.fullmatch(each.filename)]
        if all(sheet.file_size <= PIECE_BYTES for sheet in sheets):
            yield body
            return
        names = (name for name in archive.namelist() if not name.startswith("xl/media/"))
        parts = {name: archive.read(name) for name in names}
    cut = {each.filename: _cut(each.filename, parts.pop(each.filename)) for each in sheets}
    while own := {name: piece for name, rest in cut.items() if (piece := next(rest, None))}:
        with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
            for name, data in (parts | own).items():
                archive.writestr(name, data)
        yield out.getvalue()


def _cut(name: str, sheet: bytes) -> Iterator[bytes]:
    start, end = sheet.find(b"<row"), sheet.rfind(_ROW_END) + len(_ROW_END)
    if len(sheet) <= PIECE_BYTES or start < 0:
        yield sheet
        return
    if columns := set(_COLUMN.findall(sheet)):
        last = max(columns, key=lambda letters: (len(letters), letters))
        width = sum((letter - 64) * 26**at for at, letter in enumerate(reversed(last)))
    else:
        width = max(row.count(b"<c") for row in sheet.split(_ROW_END))
    cell = f'<c t="inlineStr"><is><t>{MARKER}{escape(name)}</t></is></c>'
    head, marker, tail = sheet[:start], f"<row>{cell * width}</row>".encode(), sheet[end:]
    merged = sorted((int(top), int(bottom)) for top, bottom in _MERGED.findall(tail))[::-1]
    reach = 0
    for row in _ROW.finditer(sheet, start, end):
        number = int(row[1] or 0)
        while merged and merged[-1][0] <= number:
            reach = max(reach, merged.pop()[1])
        # A cut never goes through a merged cell.
        is_full = row.end() - start > PIECE_BYTES and reach <= number
        if row.end() == end or (is_full and row[0].endswith(_ROW_END)):
            yield head + sheet[start : row.end()] + marker + _merges_up_to(number, tail)
            start = row.end()


def _merges_up_to(number: int, tail: bytes) -> bytes:
    """One further down would cover the marker row."""
    return _MERGED.sub(lambda each: each[0] if int(each[2]) <= number else b"<mergeCell", tail)
