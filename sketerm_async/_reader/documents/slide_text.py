"""One text box of a PowerPoint 97 file as HTML. The structures are those of [MS-PPT]."""

import bisect
import io
import itertools
import struct
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import NamedTuple

from .symbols import TABLES

Properties = dict[str, int]
# In the order in which they are stored: a name, the bits that say that it is there, and its bytes.
Layout = Sequence[tuple[str, int, int]]

_PARAGRAPH: Layout = (
    ("flags", 0xF, 2),
    *(("", 1 << bit, 4 if bit == 5 else 2) for bit in (7, 4, 6, 5, 11, 12, 13, 14, 8, 10, 15)),
    ("tabs", 1 << 20, 2),
    *(("", bits, 2) for bits in (1 << 16, 7 << 17, 1 << 21)),
)
_CHARACTER: Layout = (
    ("flags", 0xFFFF, 2),
    ("font", 1 << 16, 2),
    *(("", 1 << bit, 4 if bit == 18 else 2) for bit in (21, 22, 23, 17, 18)),
    ("shift", 1 << 19, 2),
)
# What PowerPoint 2000 added: to a paragraph, to its characters, and to their language.
_ADDED: tuple[Layout, ...] = (
    (("", 1 << 23, 2), ("numbered", 1 << 25, 2), ("scheme", 1 << 24, 2), ("start", 1 << 24, 2)),
    (("", 1 << 20, 4),),
    (*(("", 1 << bit, 2) for bit in (0, 1, 2, 6)), ("", 1 << 5, 4), ("tags", 1 << 9, 4)),
)
_BULLET = _BOLD = 1
_ITALIC = 2
_TITLES = (0, 6)
# The kind of text whose style another kind is based on.
_BASES = {5: 1, 6: 0, 7: 1, 8: 1}
_NUMBERING = {0: "a", 1: "A", 4: "i", 5: "i", 6: "i", 7: "I", 8: "a", 9: "a", 10: "A", 11: "A"}
_NUMBERING |= {14: "I", 15: "I"}


class Level(NamedTuple):
    paragraph: Properties
    character: Properties


class TextBox(NamedTuple):
    """`styles` and `added` are its two atoms of styles. At `fields` a `*` stands for a value."""

    kind: int
    text: str
    styles: bytes
    added: bytes
    fields: frozenset[int]


class _Item(NamedTuple):
    depth: int
    # The start tag of its list. Empty for a plain paragraph.
    list_tag: str
    html: str


def master_levels(atom: bytes, kind: int) -> list[Level]:
    stream, levels = io.BytesIO(atom), []
    for _ in range(min(_number(stream, 2), 5)):
        stream.read(2 if kind >= 5 else 0)
        levels.append(Level(_properties(stream, _PARAGRAPH), _properties(stream, _CHARACTER)))
    return levels


def box_html(box: TextBox, master: Mapping[int, list[Level]], fonts: Mapping[int, str]) -> str:
    # Styles count UTF-16 units.
    units = box.text.encode("utf-16-le", "surrogatepass")
    stream, length = io.BytesIO(box.styles), len(units) // 2
    paragraphs = _Runs(stream, length, _PARAGRAPH)
    characters = _Runs(stream, length, _CHARACTER)
    added = list(_added_styles(box.added))
    fields = sorted(box.fields)
    items, start, place = [], 0, 0
    for line in box.text.split("\r"):
        end = start + len(line.encode("utf-16-le", "surrogatepass")) // 2
        own = paragraphs.at(start)
        depth = min(own.get("depth", 0), 4)
        styles = (master.get(kind, []) for kind in (box.kind, _BASES.get(box.kind, box.kind)))
        levels = [level for each in styles for level in reversed(each[: depth + 1])]
        html = ""
        for first, last, run in characters.within(start, end):
            cuts = fields[bisect.bisect_left(fields, first) : bisect.bisect_left(fields, last)]
            parts = zip((first, *(cut + 1 for cut in cuts)), (*cuts, last), strict=True)
            text = b"".join(units[2 * a : 2 * b] for a, b in parts).decode("utf-16-le", "replace")
            inherited = [] if box.kind in _TITLES else [level.character for level in levels]
            html += _run_html(text, [run, *inherited], fonts)
        # Four bits of a paragraph's first run count through the added styles.
        wanted = characters.at(start).get("flags", 0) >> 10 & 15
        place += (wanted - place) % 16
        place = place if place < len(added) else wanted
        has_bullet = _flag([own, *(level.paragraph for level in levels)], _BULLET)
        tag = _list_tag(added[place] if place < len(added) else {}) if has_bullet else ""
        if html.replace("<br>", "").strip():
            items.append(_Item(depth, tag, html))
        start = end + 1
    if box.kind in _TITLES:
        return "".join(f"<h2>{item.html}</h2>" for item in items)
    return _nested(items)


class _Runs:
    """Stretches of a text, each with its properties."""

    def __init__(self, stream: io.BytesIO, length: int, layout: Layout) -> None:
        self._ends, self._properties = [0], list[Properties]()
        while self._ends[-1] <= length and (count := _number(stream, 4)):
            depth = {"depth": _number(stream, 2)} if layout is _PARAGRAPH else {}
            self._properties.append(depth | _properties(stream, layout))
            self._ends.append(self._ends[-1] + count)
        self._properties.append({})

    def at(self, place: int) -> Properties:
        return self._properties[bisect.bisect(self._ends, place) - 1]

    def within(self, start: int, end: int) -> Iterator[tuple[int, int, Properties]]:
        inner = self._ends[bisect.bisect(self._ends, start) : bisect.bisect_left(self._ends, end)]
        return ((a, b, self.at(a)) for a, b in itertools.pairwise((start, *inner, end)))


def _number(stream: io.BytesIO, size: int) -> int:
    return int.from_bytes(stream.read(size), "little")


def _properties(stream: io.BytesIO, layout: Layout) -> Properties:
    found = {"mask": (mask := _number(stream, 4))}
    for name, bits, size in layout:
        if mask & bits:
            found[name] = _number(stream, size)
            stream.seek(4 * found[name] if name in ("tabs", "tags") else 0, io.SEEK_CUR)
    return found


def _added_styles(atom: bytes) -> Iterator[Properties]:
    stream = io.BytesIO(atom)
    while stream.tell() < len(atom):
        paragraph, *_ = (_properties(stream, layout) for layout in _ADDED)
        yield paragraph


def _flag(styles: list[Properties], bit: int) -> bool:
    """As the first of `styles` that sets it has it."""
    return next((bool(each["flags"] & bit) for each in styles if each.get("mask", 0) & bit), False)


def _run_html(text: str, styles: list[Properties], fonts: Mapping[int, str]) -> str:
    font = next((fonts.get(each["font"], "") for each in styles if "font" in each), "")
    html = escape(text.translate(TABLES.get(font.lower(), {})), False).replace("\v", "<br>")
    (shift,) = struct.unpack("<h", styles[0].get("shift", 0).to_bytes(2, "little"))
    tags = {"sup": shift > 0, "sub": shift < 0, "i": _flag(styles, _ITALIC)}
    for tag, is_set in (tags | {"b": _flag(styles, _BOLD)}).items():
        html = f"<{tag}>{html}</{tag}>" if is_set and text.strip() else html
    return html


def _list_tag(added: Properties) -> str:
    if not added.get("numbered"):
        return "<ul>"
    return f"<ol type={_NUMBERING.get(added.get('scheme', 3), '1')} start={added.get('start', 1)}>"


def _nested(items: list[_Item]) -> str:
    """A list goes on past deeper paragraphs, and ends at any other of its own depth or less."""
    written, open_lists = [], list[_Item]()
    for item in (*items, _Item(-1, "", "")):
        while open_lists and (
            (last := open_lists[-1]).depth > item.depth
            or (last.depth == item.depth and last.list_tag != item.list_tag)
        ):
            written.append(f"</{open_lists.pop().list_tag[1:3]}>")
        if item.list_tag and not (open_lists and open_lists[-1].depth == item.depth):
            open_lists.append(item)
            written.append(item.list_tag)
        if item.html:
            written.append(f"{'<li>' if item.list_tag else ''}<p>{item.html}</p>")
    return "".join(written)
