"""A PDF's text, with the headings, paragraphs, code and raised text that its layout shows."""

import ctypes
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

from .converted import Converted, DocumentError

SCANNED_PAGES = "some pages of the PDF are scanned images, and their text is left out"
UNKNOWN_CHARACTERS = "the PDF does not say what some of its characters are"

# PDFium's mark for a hyphen at the end of a line, which it has joined to the next.
_LINE_END_HYPHEN = "\x02"
_FIXED_PITCH_FONT = re.compile(rb"mono|courier|consol|cmtt|typewriter", re.IGNORECASE)
_LIST_ITEM = re.compile(r"[•◦▪‣●○–*-] |\(?(\d{1,3}|[a-z])[.)] ")
_BROKEN_WORD = re.compile(rf"(?<!\w)(\w*){_LINE_END_HYPHEN}(\w*)")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_ESCAPES = {"&": "&amp;", "<": "&lt;"}
_BULLETS = ("• ", "◦ ", "▪ ", "● ")
_MAX_HEADING_CHARS = 200
# As fractions of the font's size.
_HEADING_SIZE, _PARAGRAPH_GAP, _SCRIPT_SIZE, _SCRIPT_SHIFT = 1.15, 1.6, 0.9, 0.1
_SAME_LINE, _WORD_GAP = 0.7, 0.2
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
        return round(self.first.size * 2) / 2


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
    html = _joined_words(_html(pages))
    found = {SCANNED_PAGES: scanned, UNKNOWN_CHARACTERS: "\ufffd" in html}
    return Converted(html, title, tuple(warning for warning in found if found[warning]))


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
        text = "".join(chr(code) if 0 < code < 0x110000 else "\ufffd" for code in codes)
        chars = list(text)
        for line_break in re.finditer(r"(?<=\S)\r\n(?=\S)", text):
            start, end = line_break.span()
            chars[start:end] = self._between(start - 1, end)
        self._text = "".join(chars)
        # PDFium's index for each character of ours.
        self._indexes = [index for index, char in enumerate(chars) if char]

    def _between(self, before: int, after: int) -> list[str]:
        """PDFium also breaks a line where its text is only raised or lowered."""
        left, right = self._glyph_at(before), self._glyph_at(after)
        size = max(left.size, right.size)
        if right.x < left.x or abs(right.y - left.y) > size * _SAME_LINE:
            return ["\r", "\n"]
        gap = right.x - self._page.get_charbox(before, loose=True)[2]
        return [" " if gap > size * _WORD_GAP else "", ""]

    def lines(self) -> Iterator[_Line]:
        for line in re.finditer(r"\S(?:[^\r\n]*\S)?", self._text):
            start, end = line.span()
            is_code = all(map(self._is_fixed_pitch, (start, (start + end) // 2, end - 1)))
            html = self._marked_up(start, end)
            yield _Line(html, self._glyph(start), self._glyph(end - 1), end - start, is_code)

    def _glyph(self, position: int) -> _Glyph:
        return self._glyph_at(self._indexes[position])

    def _glyph_at(self, index: int) -> _Glyph:
        x, y, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
        raw.FPDFText_GetCharOrigin(self._page.raw, index, x, y)
        raw.FPDFText_GetMatrix(self._page.raw, index, matrix)
        size = raw.FPDFText_GetFontSize(self._page.raw, index) * math.hypot(matrix.c, matrix.d)
        return _Glyph(x.value, y.value, abs(size))

    def _is_fixed_pitch(self, position: int) -> bool:
        name, flags = ctypes.create_string_buffer(128), ctypes.c_int()
        index = self._indexes[position - (self._text[position] == " ")]
        raw.FPDFText_GetFontInfo(self._page.raw, index, name, len(name), flags)
        return bool(_FIXED_PITCH_FONT.search(name.value))

    def _marked_up(self, start: int, end: int) -> str:
        """The line, with raised and lowered text marked: digits would join the number before."""
        parts, open_tag, last_size = [], "", 0.0
        base = self._glyph((start + end) // 2)
        for position, char in enumerate(self._text[start:end], start):
            tag = ""
            if char != " ":
                size = raw.FPDFText_GetFontSize(self._page.raw, self._indexes[position])
                # Some writers scale the text and leave its font's size alone.
                may_shift, last_size = size != last_size or char.isdigit(), size
                if open_tag or may_shift:
                    if position > start and not open_tag:
                        base = self._glyph(position - 1 - (self._text[position - 1] == " "))
                    tag = _script_tag(self._glyph(position), base)
            if tag != open_tag:
                parts += [open_tag and f"</{open_tag}>", tag and f"<{tag}>"]
                open_tag = tag
            parts.append(_ESCAPES.get(char, char))
        html = "".join([*parts, open_tag and f"</{open_tag}>"]).translate(_LIGATURES)
        return html.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _script_tag(glyph: _Glyph, base: _Glyph) -> str:
    shift = glyph.y - base.y
    if (
        glyph.size > base.size * _SCRIPT_SIZE
        or not _SCRIPT_SHIFT < abs(shift) / (base.size or 1) < _SAME_LINE
    ):
        return ""
    return "sup" if shift > 0 else "sub"


def _html(pages: list[list[_Line]]) -> str:
    sizes: Counter[float] = Counter()
    for line in (line for page in pages for line in page if not line.is_code):
        sizes[line.size] += line.length
    body = max(sizes, key=sizes.__getitem__, default=0)
    headings = sorted((size for size in sizes if size > body * _HEADING_SIZE), reverse=True)
    html = "".join(_block(block, headings) for page in pages for block in _blocks(page))
    return html.replace("</ul><ul>", "")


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
    html = "".join(parts)
    if not html.startswith(_BULLETS):
        return f"<p>{html}</p>"
    return f"<ul><li>{html[2:].replace(f'<br>{html[:2]}', '<li>')}</ul>"


def _joined_words(html: str) -> str:
    """Mend words broken over two lines. The hyphen stays where the text shows it to belong."""
    hyphenated = set(re.findall(r"\b\w+-\w+", html.lower()))

    def mend(word: re.Match[str]) -> str:
        before, after = word.groups()
        is_one_word = before.isalpha() and after[:1].islower()
        stays = not is_one_word or f"{before}-{after}".lower() in hyphenated
        return f"{before}{'-' * stays}{after}"

    return _BROKEN_WORD.sub(mend, html)
