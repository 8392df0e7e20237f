"""A PDF's text, with the headings, paragraphs, code and raised digits that its layout shows."""

import ctypes
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator
from html import escape
from typing import Any, NamedTuple

import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

from .converted import Converted, DocumentError

SCANNED_PAGES = "some pages of the PDF are scanned images, and their text is left out"

# PDFium's mark for a hyphen at the end of a line, which it has joined to the next.
_LINE_END_HYPHEN = "\x02"
_FIXED_PITCH_FONT = re.compile(rb"mono|courier|consol|cmtt|typewriter", re.IGNORECASE)
_LIST_ITEM = re.compile(r"[•◦▪‣●○–*-] |\(?(\d{1,3}|[a-z])[.)] ")
_BROKEN_WORD = re.compile(rf"(?<!\w)(\w*){_LINE_END_HYPHEN}(\w*)")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_MAX_HEADING_CHARS = 200
# As fractions of the font's size.
_HEADING_SIZE, _PARAGRAPH_GAP, _SCRIPT_SIZE, _SCRIPT_SHIFT = 1.15, 1.6, 0.9, 0.1
# A line that ends before this part of its paragraph's width was ended on purpose.
_FULL_LINE = 0.85


class _Glyph(NamedTuple):
    x: float
    y: float
    size: float


class _Line(NamedTuple):
    html: str
    first: _Glyph
    last: _Glyph
    length: int
    is_code: bool

    @property
    def size(self) -> float:
        return round(min(self.first.size, self.last.size) * 2) / 2


def from_pdf(body: bytes) -> Converted:
    try:
        document = pdfium.PdfDocument(body)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise DocumentError("the PDF is locked with a password") from None
        raise DocumentError("the PDF is broken, or is no PDF") from None
    with document:
        title = document.get_metadata_value("Title").strip()
        pages, scanned = [], 0
        for page in document:
            pages.append(list(_PageText(page.get_textpage()).lines()))
            scanned += _is_scanned(page, pages[-1])
            page.close()
    if scanned and scanned >= sum(map(bool, pages)) and not any(map(_has_body, pages)):
        raise DocumentError("the PDF is scanned: its pages are images, with no text to read")
    return Converted(_joined_words(_html(pages)), title, (SCANNED_PAGES,) if scanned else ())


def _has_body(lines: list[_Line]) -> bool:
    """Whether there is more than a page number or a scanner's stamp."""
    return sum(line.length for line in lines) > 60


def _is_scanned(page: Any, lines: list[_Line]) -> bool:
    if _has_body(lines):
        return False
    images = [each.get_bounds() for each in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in images)
    return bool(images) and (not lines or area > math.prod(page.get_size()) / 2)


class _PageText:
    def __init__(self, page: Any) -> None:
        self._page = page
        codes = (raw.FPDFText_GetUnicode(page.raw, n) for n in range(page.count_chars()))
        # One character for each of PDFium's, so that an index means the same in both.
        self._text = "".join(chr(code) if 0 < code < 0x110000 else "\ufffd" for code in codes)

    def lines(self) -> Iterator[_Line]:
        for line in re.finditer(r"\S(?:[^\r\n]*\S)?", self._text):
            start, end = line.span()
            is_code = all(map(self._is_fixed_pitch, (start, (start + end) // 2, end - 1)))
            html = self._marked_up(start, end)
            yield _Line(html, self._glyph(start), self._glyph(end - 1), end - start, is_code)

    def _glyph(self, index: int) -> _Glyph:
        x, y, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
        raw.FPDFText_GetCharOrigin(self._page.raw, index, x, y)
        raw.FPDFText_GetMatrix(self._page.raw, index, matrix)
        size = raw.FPDFText_GetFontSize(self._page.raw, index) * math.hypot(matrix.c, matrix.d)
        return _Glyph(x.value, y.value, abs(size))

    def _is_fixed_pitch(self, index: int) -> bool:
        name, flags = ctypes.create_string_buffer(128), ctypes.c_int()
        index -= self._text[index] == " "
        raw.FPDFText_GetFontInfo(self._page.raw, index, name, len(name), flags)
        return bool(_FIXED_PITCH_FONT.search(name.value))

    def _marked_up(self, start: int, end: int) -> str:
        """The line, with raised and lowered digits marked: they would join the number before."""
        parts, open_tag, base = [], "", None
        for run in re.finditer(r"\d|[−+-](?=\d)|(?:(?![−+-]\d)\D)+", self._text[start:end]):
            index, tag = start + run.start(), ""
            is_number = run[0].isdigit() or run[0] in "−+-"
            if is_number and index > start and (open_tag or self._text[index - 1] != " "):
                base = base if open_tag else self._glyph(index - 1)
                tag = _script_tag(self._glyph(index), base) if base else ""
            if tag != open_tag:
                parts += [open_tag and f"</{open_tag}>", tag and f"<{tag}>"]
                open_tag = tag
            parts.append(escape(run[0]))
        html = "".join([*parts, open_tag and f"</{open_tag}>"]).translate(_LIGATURES)
        return html.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _script_tag(glyph: _Glyph, base: _Glyph) -> str:
    shift = glyph.y - base.y
    if glyph.size > base.size * _SCRIPT_SIZE or abs(shift) < base.size * _SCRIPT_SHIFT:
        return ""
    return "sup" if shift > 0 else "sub"


def _html(pages: list[list[_Line]]) -> str:
    sizes: Counter[float] = Counter()
    for line in (line for page in pages for line in page if not line.is_code):
        sizes[line.size] += line.length
    body = max(sizes, key=sizes.__getitem__, default=0)
    headings = sorted((size for size in sizes if size > body * _HEADING_SIZE), reverse=True)
    return "".join(_block(block, headings) for page in pages for block in _blocks(page))


def _blocks(lines: list[_Line]) -> Iterator[list[_Line]]:
    block: list[_Line] = []
    for line in lines:
        if block and not _continues(block[-1], line):
            yield block
            block = []
        block.append(line)
    if block:
        yield block


def _continues(above: _Line, line: _Line) -> bool:
    size = max(above.first.size, line.first.size)
    drop = above.last.y - line.first.y
    if above.is_code and line.is_code:
        return 0 < drop < 2 * _PARAGRAPH_GAP * size
    is_alike = abs(above.first.size - line.first.size) < size * (_HEADING_SIZE - 1)
    is_near = -size < drop < _PARAGRAPH_GAP * size
    return is_alike and is_near and above.is_code == line.is_code


def _block(lines: list[_Line], headings: list[float]) -> str:
    left = min(line.first.x for line in lines)
    if lines[0].is_code:
        # A fixed-pitch letter is about 0.6 of the font's size wide.
        indents = (round((line.first.x - left) / (0.6 * line.first.size or 1)) for line in lines)
        code = (" " * min(n, 80) + line.html for n, line in zip(indents, lines, strict=True))
        return "<pre>{}</pre>".format("\n".join(code).replace(_LINE_END_HYPHEN, "-\n"))
    if lines[0].size in headings and sum(line.length for line in lines) < _MAX_HEADING_CHARS:
        level = min(headings.index(lines[0].size) + 1, 4)
        return f"<h{level}>{' '.join(line.html for line in lines)}</h{level}>"
    width = max(line.last.x for line in lines) - left
    parts = [lines[0].html]
    for above, line in itertools.pairwise(lines):
        # The rows of a table must not run together, least of all its numbers.
        wraps = above.last.x - left >= width * _FULL_LINE and not above.html[-1].isdigit()
        parts += [" " if wraps and not _LIST_ITEM.match(line.html) else "<br>", line.html]
    return f"<p>{''.join(parts)}</p>"


def _joined_words(html: str) -> str:
    """Mend words broken over two lines. The hyphen stays where the text shows it to belong."""
    hyphenated = set(re.findall(r"\b\w+-\w+", html.lower()))

    def mend(word: re.Match[str]) -> str:
        before, after = word.groups()
        is_one_word = before.isalpha() and after[:1].islower()
        stays = not is_one_word or f"{before}-{after}".lower() in hyphenated
        return f"{before}{'-' * stays}{after}"

    return _BROKEN_WORD.sub(mend, html)
