"""A PowerPoint 97 file's slides and notes. The structures are those of [MS-PPT] and [MS-ODRAW].

anydoc would give its numbered lists bullets, its tables as paragraphs, and its hidden slides too.
"""

import io
import struct
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

import olefile

from ..limits import MAX_DOCUMENT_CHARS, too_much_text
from .converted import Converted
from .slide_text import Level, TextBox, box_html, master_levels
from .tables import Row, check_size, table_html

_DOCUMENT, _SLIDE_ATOM, _NOTES_ATOM, _SHOW_INFO = 0x03E8, 0x03EF, 0x03F1, 0x03F9
_ENVIRONMENT, _FONTS, _FONT, _MASTER_STYLE = 0x03F2, 0x07D5, 0x0FB7, 0x0FA3
_PAGE_LIST, _PAGE, _DOCUMENT_INFO = 0x0FF0, 0x03F3, 0x07D0
_TEXT_HEADER, _UTF16, _LATIN1, _STYLES, _OUTLINE_REF = 0x0F9F, 0x0FA0, 0x0FA8, 0x0FA1, 0x0F9E
_ADDED_STYLES, _ADDED_OUTLINES, _ADDED_HEADER = 0x0FAC, 0x0FAE, 0x0FAF
_TAG_DATA = (0x1388, 0x138A, 0x138B)
_FIELDS = (0x0FD8, 0x0FF7, 0x0FF8, 0x0FF9, 0x0FFA, 0x1015)
_DRAWING = (0x040C, 0xF002)
_GROUP, _SHAPE, _TEXT_BOX, _ANCHOR, _CLIENT_DATA = 0xF003, 0xF004, 0xF00D, 0xF00F, 0xF011
_OPTIONS = (0xF00B, 0xF122)
_IS_TABLE, _VISIBILITY, _HIDDEN_SHAPE, _HIDDEN_SLIDE = 0x039F, 0x03BF, 0x20002, 4
_SLIDES, _MASTERS, _NOTES = range(3)
_NOT_LOCKED = 0xE391C05F
_HEADER = struct.Struct("<HHI")
_MAX_DEPTH = 64
# Of the records read, as a multiple of the file's size. A page can be listed many times.
_MAX_REREADING = 4


class _Record(NamedTuple):
    kind: int
    instance: int
    body: memoryview

    def children(self) -> Iterator["_Record"]:
        at = 0
        while at + _HEADER.size <= len(self.body):
            yield (child := _record_at(self.body, at))
            at += _HEADER.size + len(child.body)

    def find(self, kind: int, *further: int) -> Iterator["_Record"]:
        """Those at a path of kinds."""
        for child in self.children():
            if child.kind == kind:
                yield from child.find(*further) if further else [child]

    def number(self, at: int, form: str = "I") -> int:
        return int(struct.unpack_from(f"<{form}", self.body, at)[0])


class _Page(NamedTuple):
    id: int
    record: _Record
    # The texts of its placeholders, which are stored apart from it.
    outline: list[list[_Record]]


def from_old_slides(body: bytes) -> Converted | None:
    """None for a file that is locked or not built as expected, which is left to anydoc."""
    try:
        with olefile.OleFileIO(io.BytesIO(body)) as container:
            user = container.openstream("Current User").read()
            data = container.openstream("PowerPoint Document").read()
        token, last_edit = struct.unpack_from("<II", user, 12)
        return Converted(_Deck(data, last_edit).html()) if token == _NOT_LOCKED else None
    except (OSError, ValueError, LookupError, struct.error):
        return None


class _Deck:
    def __init__(self, data: bytes, last_edit: int) -> None:
        self._data = memoryview(data)
        self._places = _directory(self._data, last_edit)
        self._unread, self._chars, self._cells = _MAX_REREADING * len(data), 0, 0
        document = self._document = self._stored(_record_at(self._data, last_edit).number(16))
        if document.kind != _DOCUMENT:
            raise ValueError("there is no document")
        self._fonts = {
            font.instance: str(font.body[:64], "utf-16-le", "replace").partition("\0")[0]
            for font in document.find(_ENVIRONMENT, _FONTS, _FONT)
        }
        self._masters = {page.id: _styles_of(page.record) for page in self._pages(_MASTERS)}
        self._master: dict[int, list[Level]] = {}
        # By slide id and place in its outline.
        self._added: dict[tuple[int, int], bytes] = {}
        for each in document.find(_DOCUMENT_INFO, *_TAG_DATA, _ADDED_OUTLINES):
            pairs = zip(each.find(_ADDED_HEADER), each.find(_ADDED_STYLES), strict=False)
            self._added |= {(at.number(0), at.instance): bytes(atom.body) for at, atom in pairs}

    def html(self) -> str:
        notes = {
            atom.number(0): page
            for page in self._pages(_NOTES)
            for atom in page.record.find(_NOTES_ATOM)
        }
        usual, written = next(filter(None, self._masters.values()), {}), []
        for slide in self._pages(_SLIDES):
            if any(each.number(10, "H") & _HIDDEN_SLIDE for each in slide.record.find(_SHOW_INFO)):
                continue
            master = next((each.number(12) for each in slide.record.find(_SLIDE_ATOM)), 0)
            self._master = self._masters.get(master) or usual
            written.append(self._page(slide))
            if slide.id in notes and (said := self._page(notes.pop(slide.id))):
                written.append(f"<blockquote>{said}</blockquote>")
        return "".join(written)

    def _stored(self, number: int) -> _Record:
        record = _record_at(self._data, self._places[number])
        self._spend(len(record.body))
        return record

    def _spend(self, size: int) -> None:
        self._unread -= size
        if self._unread < 0:
            raise ValueError("its records overlap")

    def _pages(self, which: int) -> list[_Page]:
        pages: list[_Page] = []
        for listing in self._document.find(_PAGE_LIST):
            for each in listing.children() if listing.instance == which else ():
                if each.kind == _PAGE:
                    pages.append(_Page(each.number(12), self._stored(each.number(0)), []))
                elif each.kind == _TEXT_HEADER:
                    pages[-1].outline.append([each])
                elif pages and pages[-1].outline:
                    pages[-1].outline[-1].append(each)
        return pages

    def _page(self, page: _Page) -> str:
        """Its title comes first, wherever that is in the order of its shapes."""
        groups = page.record.find(*_DRAWING, _GROUP)
        parts = [html for group in groups for html in self._group(group, page, 0)]
        parts += (self._outline_text(page, place) for place in range(len(page.outline)))
        return "".join(sorted(parts, key=lambda html: not html.startswith("<h2>")))

    def _group(self, group: _Record, page: _Page, depth: int) -> Iterator[str]:
        if depth > _MAX_DEPTH:
            raise ValueError("its groups are nested too deeply")
        own = _options(next(group.children(), group))
        if _is_hidden(own):
            for shape in group.find(_SHAPE):
                self._shape(shape, page)
        elif own.get(_IS_TABLE, 0) & 1:
            yield self._table(group, page)
        else:
            for each in group.children():
                if each.kind == _GROUP:
                    yield from self._group(each, page, depth + 1)
                elif each.kind == _SHAPE:
                    yield self._shape(each, page)

    def _table(self, group: _Record, page: _Page) -> str:
        """A table is a group of rectangles, and of lines for its borders."""
        cells = [
            (left, top, right, bottom, self._shape(shape, page))
            for shape in list(group.find(_SHAPE))[1:]
            for anchor in shape.find(_ANCHOR)
            for left, top, right, bottom in [struct.unpack_from("<4i", anchor.body)]
            if left < right and top < bottom
        ]
        lefts, tops = (sorted({cell[n] for cell in cells}) for n in (0, 1))
        self._cells += len(lefts) * len(tops)
        check_size(self._cells)
        rows: dict[int, Row] = {y: {} for y in range(len(tops))}
        spans = {}
        for left, top, right, bottom, html in (cell for cell in cells if cell[-1]):
            y, x = bisect_left(tops, top), bisect_left(lefts, left)
            rows[y][x] = html.replace("</p><p>", "<br>").removeprefix("<p>").removesuffix("</p>")
            # An edge may lie one unit past the next cell's.
            span = bisect_left(tops, bottom - 1) - y, bisect_left(lefts, right - 1) - x
            if min(span) >= 1 and span != (1, 1):
                spans[y, x] = span
        return table_html(rows, spans, header_rows=1) if any(rows.values()) else ""

    def _shape(self, shape: _Record, page: _Page) -> str:
        added = next(
            (bytes(s.body) for s in shape.find(_CLIENT_DATA, *_TAG_DATA, _ADDED_STYLES)), b""
        )
        html = ""
        for box in shape.find(_TEXT_BOX):
            html += "".join(self._outline_text(page, r.number(0)) for r in box.find(_OUTLINE_REF))
            html += self._text(list(box.children()), added)
        return "" if _is_hidden(_options(shape)) else html

    def _outline_text(self, page: _Page, place: int) -> str:
        """Each is given once."""
        if place >= len(page.outline):
            return ""
        records, page.outline[place] = page.outline[place], []
        return self._text(records, self._added.pop((page.id, place), b""))

    def _text(self, records: list[_Record], added: bytes) -> str:
        atoms = {each.kind: each for each in reversed(records)}
        if not (text := atoms.get(_UTF16) or atoms.get(_LATIN1)) or _TEXT_HEADER not in atoms:
            return ""
        box = TextBox(
            kind=atoms[_TEXT_HEADER].number(0),
            text=str(text.body, "utf-16-le" if text.kind == _UTF16 else "latin-1", "replace"),
            styles=bytes(atoms[_STYLES].body) if _STYLES in atoms else b"",
            added=added,
            fields=frozenset(each.number(0) for each in records if each.kind in _FIELDS),
        )
        self._chars += len(box.text)
        if self._chars > MAX_DOCUMENT_CHARS:
            raise too_much_text()
        return box_html(box, self._master, self._fonts)


def _record_at(data: memoryview, at: int) -> _Record:
    version, kind, size = _HEADER.unpack_from(data, at)
    return _Record(kind, version >> 4, data[at + _HEADER.size : at + _HEADER.size + size])


def _directory(data: memoryview, edit: int) -> dict[int, int]:
    """Where each stored record is. Each save may have added a directory, and the newest counts."""
    places: dict[int, int] = {}
    left = len(data)
    while edit:
        record = _record_at(data, edit)
        entries = _record_at(data, record.number(12)).body
        if (left := left - len(entries) - _HEADER.size) < 0:
            raise ValueError("its edits go in a circle")
        numbers = (number for (number,) in struct.iter_unpack("<I", entries))
        for head in numbers:
            first = head & 0xFFFFF
            for number, place in zip(range(first, first + (head >> 20)), numbers, strict=False):
                places.setdefault(number, place)
        edit = record.number(8)
    return places


def _styles_of(master: _Record) -> dict[int, list[Level]]:
    atoms = master.find(_MASTER_STYLE)
    return {atom.instance: master_levels(bytes(atom.body), atom.instance) for atom in atoms}


def _options(shape: _Record) -> dict[int, int]:
    return {
        name & 0x3FFF: value
        for each in shape.children()
        if each.kind in _OPTIONS
        for name, value in struct.iter_unpack("<HI", each.body[: 6 * each.instance])
    }


def _is_hidden(options: dict[int, int]) -> bool:
    return options.get(_VISIBILITY, 0) & _HIDDEN_SHAPE == _HIDDEN_SHAPE
