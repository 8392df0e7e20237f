"""Word, Excel, PowerPoint, OpenDocument, RTF and EPUB files, from anydoc's model of them.

Only `to_document` is called, which has no way to the network.
"""

import itertools
import re
from collections.abc import Iterable, Iterator
from html import escape

import anydoc

from ..limits import MAX_DOCUMENT_CHARS, too_much_text
from .converted import Converted, DocumentError, formula_html
from .kinds import Kind
from .large_sheets import MARKER, pieces
from .office_repairs import ITEM_NUMBER, SCRIPT_TAGS, repaired
from .old_slides import from_old_slides
from .tables import Row, check_size, sheet_html, table_html

_OLD_CONTAINER = b"\xd0\xcf\x11\xe0"
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_NUMBERING = {"lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}
_LINE_OF_CODE = re.compile(r"<p>(?:(?:</?[bi]>|<br>)*+<code>[^<]*+</code>)++(?:</[bi]>)*</p>")
_TAG_OF_STYLE = {"code": "code", "strike": "s", "italic": "i", "bold": "b"}


def from_office(body: bytes, kind: Kind) -> Converted:
    locked = DocumentError(f"the {kind.name} file is locked with a password")
    broken = DocumentError(f"the {kind.name} file is broken, or of another kind")
    form = anydoc.format_from_bytes(body)
    if form is None or form == "pdf":
        raise locked if body.startswith(_OLD_CONTAINER) and _ENCRYPTED in body else broken
    if form == "ppt" and (slides := from_old_slides(body)):
        return slides
    file = repaired(body, form)
    try:
        bodies = pieces(file.body) if form == "xlsx" and body.startswith(b"PK") else [file.body]
        documents = (anydoc.to_document(each, form) for each in bodies)
        html = _Writer(is_sheet=form in ("xlsx", "ods")).html(documents)
    except anydoc.EncryptedError:
        raise locked from None
    except anydoc.ResourceLimitError as error:
        raise DocumentError(f"the {kind.name} file is over a limit of size ({error})") from None
    except anydoc.ConvertError:
        raise broken from None
    if html and file.only_sheet:
        html = f"<h2>{escape(file.only_sheet)}</h2>{html}"
    return Converted(ITEM_NUMBER.sub("", html), file.title, file.author, file.warnings)


def _is_line_of_code(html: str) -> bool:
    return bool(_LINE_OF_CODE.fullmatch(html))


def _as_lists(items: list[str]) -> str:
    """Bullets, but for the items that `repaired` has given numbers."""

    def list_of(pair: tuple[int, str]) -> tuple[str, int] | None:
        mark = ITEM_NUMBER.search(pair[1])
        return (mark[1], int(mark[2]) - pair[0]) if mark else None

    written = []
    for kind, group in itertools.groupby(enumerate(items), list_of):
        places, parts = zip(*group, strict=True)
        html = ITEM_NUMBER.sub("", "".join(parts))
        start = f"<ol type={kind[0]} start={kind[1] + places[0]}>" if kind else "<ul>"
        written.append(f"{start}{html}</{start[1:3]}>")
    return "".join(written)


class _Writer:
    def __init__(self, *, is_sheet: bool) -> None:
        self._is_sheet = is_sheet
        # Notes are numbered in the order in which the text refers to them.
        self._numbers: dict[str, int] = {}
        self._chars = self._cells = 0
        # The rows and the merged cells of each large sheet, by the text of its marker row.
        self._large: dict[str, tuple[dict[int, Row], dict[tuple[int, int], tuple[int, int]]]] = {}

    def html(self, documents: Iterator[anydoc.Document]) -> str:
        """`documents` after the first have only further rows of its large sheets."""
        document = next(documents)
        body = self._blocks(document.blocks)
        for further in documents:
            self._blocks(further.blocks)
        for marker, (rows, spans) in self._large.items():
            body = body.replace(f"<{marker}>", sheet_html(rows, spans), 1)
        notes = {note.id: note for note in document.notes}
        written = "".join(
            f"<li value={number}>{self._blocks(notes[name].blocks)}"
            for name, number in list(self._numbers.items())
            if name in notes
        )
        return f"{body}<hr><ol>{written}</ol>" if written else body

    def _blocks(self, blocks: Iterable[anydoc.Block]) -> str:
        written: list[str] = []
        for is_code, run in itertools.groupby(map(self._block, blocks), _is_line_of_code):
            html = "".join(run)
            lines = html[3:-4].replace("</p><p>", "\n") if is_code else ""
            written.append(f"<pre>\n{lines}</pre>" if is_code else html)
        return "".join(written)

    def _block(self, block: anydoc.Block) -> str:
        match block.kind:
            case "paragraph":
                return f"<p>{self._inlines(block.content)}</p>"
            case "heading":
                anchor = f' id="{escape(block.anchor)}"' if block.anchor else ""
                return f"<h{block.level}{anchor}>{self._inlines(block.content)}</h{block.level}>"
            case "list" if block.list:
                return self._list(block.list)
            case "table" if block.table:
                return self._table(block.table)
            case "block_quote":
                return f"<blockquote>{self._blocks(block.blocks or ())}</blockquote>"
            case "code_block":
                language = f' class="language-{escape(block.lang)}"' if block.lang else ""
                return f"<pre{language}>\n{self._text(block.text)}</pre>"
            case "math":
                return f"<div>{formula_html(block.text or '', is_block=True)}</div>"
        return "<hr>"

    def _list(self, listing: anydoc.List) -> str:
        items = listing.items
        if listing.marker != "bullet" and not any(item.marker_label for item in items):
            kind = _NUMBERING.get(listing.marker, "1")
            written = "".join(f"<li>{self._blocks(item.blocks)}</li>" for item in items)
            return f"<ol type={kind} start={listing.start}>{written}</ol>"
        parts = []
        for number, item in enumerate(items, listing.start):
            html = self._blocks(item.blocks)
            if listing.marker != "bullet":
                label = escape(item.marker_label or f"{number}.")
                html = f"<p>{label} {html.removeprefix('<p>')}"
            parts.append(f"<li>{html}</li>")
        return _as_lists(parts)

    def _table(self, table: anydoc.Table) -> str:
        grid = table.grid
        last = grid[-1][0].cell if self._is_sheet and grid and grid[-1] else None
        marker = self._cell(last.blocks) if last else ""
        is_piece = marker.startswith(MARKER)
        rows, spans = self._large.setdefault(marker, ({}, {})) if is_piece else ({}, {})
        for y, slots in enumerate(grid[:-1] if is_piece else grid, len(rows)):
            row = rows[y] = {}
            for x, slot in enumerate(slots):
                if (cell := slot.cell) and (html := self._cell(cell.blocks)):
                    row[x] = html
                    if (span := (cell.row_span, cell.col_span)) != (1, 1):
                        spans[y, x] = span
            self._cells += len(row)
            check_size(self._cells)
        if self._is_sheet:
            return f"<{marker}>" if is_piece else sheet_html(rows, spans)
        if table.kind == "layout" or sum(map(len, rows.values())) == 1:
            return "".join(f"<div>{html}</div>" for row in rows.values() for html in row.values())
        # The reader would take a table of one row, with no header, for a line of text.
        is_one_row = sum(map(bool, rows.values())) == 1
        return table_html(rows, spans, header_rows=table.header_rows or is_one_row)

    def _cell(self, blocks: list[anydoc.Block]) -> str:
        if any(block.kind != "paragraph" for block in blocks):
            return self._blocks(blocks)
        lines = (self._inlines(block.content).strip() for block in blocks)
        return "<br>".join(filter(None, lines))

    def _inlines(self, inlines: list[anydoc.Inline] | None) -> str:
        return "".join(map(self._inline, inlines or ()))

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "text":
                html, style = self._text(inline.text), inline.style
                for name, tag in _TAG_OF_STYLE.items():
                    if getattr(style, name):
                        html = f"<{tag}>{html}</{tag}>"
                return html
            case "link" if target := inline.target:
                url = f"#{target.value}" if target.kind == "anchor" else target.value
                return f'<a href="{escape(url)}">{self._inlines(inline.content)}</a>'
            case "image" if inline.source and (address := inline.source.url):
                return f'<img src="{escape(address)}" alt="{escape(inline.alt or "")}">'
            case "note_ref":
                number = self._numbers.setdefault(inline.note_id or "", len(self._numbers) + 1)
                return f"<sup>[{number}]</sup>"
            case "line_break":
                return "<br>"
            case "math":
                return formula_html(inline.text or "")
            case "checkbox":
                return "[x] " if inline.checked else "[ ] "
        return ""

    def _text(self, text: str | None) -> str:
        html = escape(text or "", False)
        self._chars += len(html)
        if self._chars > MAX_DOCUMENT_CHARS:
            raise too_much_text()
        return html if html.isascii() else html.translate(SCRIPT_TAGS)
