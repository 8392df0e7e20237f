"""A PDF, from the blocks into which liteparse lays out its pages.

OCR is off, so no model is loaded and nothing reaches the network. liteparse would hand any file
but a PDF to LibreOffice, so it gets only bytes that begin as one does.
"""

import dataclasses
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from html import escape

import liteparse
import pdf_inspector
from liteparse.types import LayoutBlock, ParsedPage, TextItem

from .converted import PAGE_NUMBER, Converted, DocumentError
from .pdf_margins import running_items
from .pdf_tables import Line, Rule, Word, grid_html, has_lost_cells, is_column, lines_of
from .pdf_text import code_html, hyphenated_words, inline_html, paragraphs, put_back_scripts
from .tables import table_html

MAX_PAGES = 10_000
SCANNED_PAGES = "some pages of the PDF are scanned images, and their text is left out"
UNKNOWN_CHARACTERS = "the PDF does not say what some of its characters are"
MISSING_FONT = "the PDF names a CJK font that is not installed, so text in it may be left out"

# More than a page number or a scanner's stamp.
_BODY_CHARS = 60
_NO_TITLE = re.compile(
    r"untitled\b.*|\(?(anonymous|unspecified|unknown|none)\)?|about:blank|document ?\d*"
    r"|microsoft \w+ - .*|\S*\.\w{2,4}|(\d+\.){3}\d+\S*",
    re.IGNORECASE,
)
_NUMBER_MARKER = re.compile(r"(\d{1,9})[.)]")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
# These two Arabic letters end a word, and never begin one.
_BACKWARDS = re.compile(r"(?<!\w)[\u0629\u0649]\w")
_CJK = re.compile("[\u3040-\u9fff\uac00-\ud7af]")
_CJK_ENCODING = re.compile(rb"/Encoding ?/(GB|Uni(GB|CNS|JIS|KS)|9\d?\w+-RKSJ|KSC|ETen|B5|EUC)")
_PASSWORD_FIELD = 1 << 13


def from_pdf(body: bytes) -> Converted:
    pages = _pages(body)
    scanned = _has_scans(body, [page.page_num for page in pages if not _has_body(page)])
    if scanned and not any(map(_has_body, pages)):
        raise DocumentError("the PDF is scanned: its pages are images, with no text to read")
    hyphenated = hyphenated_words(" ".join(t.text for page in pages for t in page.text_items))
    written = {
        page.page_num: _PageWriter(page, running, hyphenated).html()
        for page, running in zip(pages, running_items(pages), strict=True)
    }
    written |= _arabic_pages(body, written)
    html = "".join(f"<div {PAGE_NUMBER}={n}>{each}</div>" for n, each in written.items())
    found = {
        SCANNED_PAGES: scanned,
        UNKNOWN_CHARACTERS: "\ufffd" in html,
        MISSING_FONT: bool(not _CJK.search(html) and _CJK_ENCODING.search(body)),
    }
    return Converted(html, *_title_and_author(body), tuple(each for each in found if found[each]))


def _pages(body: bytes, turns: list[tuple[int, int]] | None = None) -> list[ParsedPage]:
    parser = liteparse.LiteParse(
        ocr_enabled=False,
        quiet=True,
        max_pages=MAX_PAGES,
        keep_headers_footers=True,
        preserve_very_small_text=True,
        extract_blocks=True,
        extract_form_fields=True,
        extract_vector_graphics=True,
        emit_word_boxes=True,
        page_orientation_corrections=turns,
    )
    try:
        result = parser.parse(body)
    except liteparse.ParseError as error:
        if "password" in str(error):
            raise DocumentError("the PDF is locked with a password") from None
        raise DocumentError("the PDF is broken") from None
    if result.total_pages > MAX_PAGES:
        raise DocumentError(f"the PDF has more than the limit of {MAX_PAGES:,} pages")
    sideways = [(page.page_num, turn) for page in result.pages if (turn := _turn_of(page))]
    return _pages(body, sideways) if sideways and not turns else result.pages


def _turn_of(page: ParsedPage) -> int:
    turns = Counter(round(item.rotation) % 360 for item in page.text_items)
    turn, count = turns.most_common(1)[0] if turns else (0, 0)
    return turn if turn % 90 == 0 and count > 0.7 * turns.total() else 0


def _has_body(page: ParsedPage) -> bool:
    return sum(len(item.text) for item in page.text_items) > _BODY_CHARS


def _has_scans(body: bytes, bare_pages: list[int]) -> bool:
    if not bare_pages:
        return False
    wanted = ",".join(map(str, bare_pages))
    parser = liteparse.LiteParse(
        ocr_enabled=False, quiet=True, max_pages=MAX_PAGES, target_pages=wanted
    )
    return any(
        page.full_page_image or page.image_coverage > (0.5 if page.text_length else 0)
        for page in parser.is_complex(body)
    )


def _title_and_author(body: bytes) -> tuple[str, str]:
    try:
        facts = pdf_inspector.detect_pdf_bytes(body)
    except ValueError:
        return "", ""
    title, author = ((each or "").strip() for each in (facts.title, facts.author))
    return "" if _NO_TITLE.fullmatch(title) else title, "" if _NO_TITLE.fullmatch(
        author
    ) else author


def _arabic_pages(body: bytes, written: dict[int, str]) -> dict[int, str]:
    """PDFium turns words round in Arabic that a browser printed. pdf-inspector does not."""
    faults = {n: count for n, html in written.items() if (count := len(_BACKWARDS.findall(html)))}
    if not faults:
        return {}
    from markdown_it import MarkdownIt

    try:
        pages = pdf_inspector.extract_pages_markdown_bytes(body, [n - 1 for n in faults]).pages
    except ValueError:
        return {}
    render = MarkdownIt("zero").enable(["heading", "list", "table", "emphasis", "escape"]).render
    return {
        page.page + 1: render(page.markdown)
        for page in pages
        if page.markdown and 2 * len(_BACKWARDS.findall(page.markdown)) < faults[page.page + 1]
    }


@dataclasses.dataclass(eq=False)
class _Part:
    block: LayoutBlock
    items: list[TextItem]
    lines: list[Line]
    has_running_cells: bool = False

    @property
    def is_tabular(self) -> bool:
        return self.block.kind == "table" or any(len(line) > 1 for line in self.lines)


class _PageWriter:
    def __init__(self, page: ParsedPage, running: set[int], hyphenated: set[tuple[str, str]]):
        self._page, self._running, self._hyphenated = page, running, hyphenated
        drawn = page.vector_graphics.lines if page.vector_graphics else ()
        self._rules = sorted(
            Rule(each.x1, min(each.y1, each.y2), max(each.y1, each.y2))
            for each in drawn
            if abs(each.x1 - each.x2) < 1
        )

    def html(self) -> str:
        groups = list(self._groups())
        faulty = [group for group in groups if any(map(self._has_lost_cells, group))]
        # liteparse may have read a table column by column.
        for table in faulty:
            for group in groups:
                if group is not table and (beside := [p for p in group if _is_beside(p, table)]):
                    table += beside
                    group[:] = [part for part in group if part not in beside]
        written: list[str] = []
        for group in filter(None, groups):
            if any(group is each for each in faulty):
                written.append(grid_html(self._lines([i for part in group for i in part.items])))
            else:
                written += map(self._part, group)
        html = "".join([*written, *self._fields()])
        return html.replace("</ul><ul>", "").replace("</ol><ol>", "")

    def _groups(self) -> Iterator[list[_Part]]:
        """Blocks that may be one table come together."""
        group: list[_Part] = []
        for part in self._parts():
            kind = part.block.kind
            is_short = len(part.block.text or "") < 40 and kind == "paragraph"
            is_title = kind == "heading" and all(len(line) < 3 for line in part.lines)
            if kind != "code" and not is_title and (part.is_tabular or (group and is_short)):
                group.append(part)
            else:
                yield from (group, [part])
                group = []
        yield group

    def _parts(self) -> Iterator[_Part]:
        items = self._page.text_items
        blocks = [each for each in self._page.blocks or () if each.kind not in ("rule", "figure")]
        blocks = put_back_scripts(blocks, items)
        left = set(range(len(items))).difference(*(each.text_item_indices for each in blocks))
        # liteparse does not say which items a table has, and the table's box may miss some.
        in_tables: dict[int, list[int]] = {}
        tables = {n: _text_of(block) for n, block in enumerate(blocks) if block.kind == "table"}
        for at in sorted(left):
            homes = [n for n in tables if _is_inside(items[at], blocks[n])] or [
                n for n, text in tables.items() if items[at].text in text
            ]
            if homes:
                in_tables.setdefault(homes[0], []).append(at)
                left.remove(at)
        for n, block in enumerate(blocks):
            own = [*block.text_item_indices, *in_tables.get(n, ())]
            kept = [items[at] for at in own if at not in self._running]
            if len(kept) < len(own):
                block = _without(block, [items[at].text for at in own if at in self._running])
            if kept or not own:
                yield _Part(block, kept, self._lines(kept), n in tables and len(kept) < len(own))
        # What liteparse gave to no block.
        shown = " ".join(_text_of(b) for b in blocks if not b.text_item_indices) if left else ""
        lost = [items[at] for at in sorted(left - self._running) if items[at].text not in shown]
        if lost:
            yield _Part(LayoutBlock("unplaced"), lost, self._lines(lost))

    def _lines(self, items: list[TextItem]) -> list[Line]:
        return lines_of((word for item in items for word in _words(item)), self._rules)

    def _has_lost_cells(self, part: _Part) -> bool:
        block = part.block
        if block.kind in ("unplaced", "grid_fallback") or part.has_running_cells:
            return bool(part.lines)
        if block.kind == "code" or not part.lines:
            return False
        if 2 * sum(bool(round(item.rotation)) for item in part.items) > len(part.items):
            return False
        cells = [cell.text.strip() for row in _rows(block) for cell in row]
        return has_lost_cells(part.lines, cells) or (not cells and is_column(part.lines))

    def _part(self, part: _Part) -> str:
        block, pieces = part.block, [item.text for item in part.items]
        if block.kind == "table":
            rows = [
                {
                    x: escape(text, False)
                    for x, cell in enumerate(row)
                    if (text := cell.text.strip())
                }
                for row in _rows(block)
            ]
            return table_html(dict(enumerate(rows)), {}, header_rows=1)
        if block.lines is not None:
            if "".join(" ".join(block.lines).split()) == "".join(" ".join(pieces).split()):
                return code_html(part.items)
            return "<pre>\n{}</pre>".format(escape("\n".join(block.lines), False))
        html = inline_html(block.text or "", pieces, self._hyphenated)
        if block.kind == "heading":
            return f"<h{block.level}>{html}</h{block.level}>"
        if block.marker and html.strip():
            part.items = _without_marker(part.items, block.marker)
        first, *others = paragraphs(f"<b>{html}</b>" if block.bold else html, part.items)
        if block.kind != "list_item":
            return "".join([first, *others])
        if number := _NUMBER_MARKER.fullmatch(block.marker or ""):
            return f"<ol><li value={number[1]}>{first}</ol>{''.join(others)}"
        label = f"{escape(block.marker or '')} " if block.ordered else ""
        return f"<ul><li>{first.replace('>', f'>{label}', 1)}</ul>{''.join(others)}"

    def _fields(self) -> Iterator[str]:
        """The values of a form that the page's text does not have, each after its name."""
        shown = "".join("".join(item.text for item in self._page.text_items).split())
        for field in self._page.form_fields or ():
            name = escape(field.alternate_name or field.name or "")
            value = ", ".join(field.selected_options) or field.value or ""
            if field.type in ("checkbox", "radio", "radiobutton"):
                choice = "" if field.type == "checkbox" else escape(f": {field.export_value}")
                yield f"<ul><li>[x] {name}{choice}</ul>" if field.checked else ""
            elif "".join(value.split()) not in shown and not field.field_flags & _PASSWORD_FIELD:
                yield f"<ul><li>{name}: {escape(value)}</ul>"


def _words(item: TextItem) -> list[Word]:
    is_whole = not item.words or item.text[0] == "$" == item.text[-1]
    if is_whole or _RIGHT_TO_LEFT.search(item.text):
        return [Word(item.text, item.x, item.x + item.width, item.y, item.y + item.height)]
    words, end = [], 0
    for each in item.words:
        start = item.text.find(each.text, end)
        box = (each.x, each.x + each.width, each.y, each.y + each.height)
        words.append(Word(each.text, *box, follows_space=start > end))
        end = max(end, start + len(each.text))
    return words


def _rows(block: LayoutBlock) -> list[list[liteparse.types.LayoutCell]]:
    return [block.header or [], *(block.rows or ())]


def _text_of(block: LayoutBlock) -> str:
    cells = (cell.text for row in _rows(block) for cell in row)
    return " ".join(itertools.chain([block.text or ""], block.lines or (), cells))


def _is_inside(item: TextItem, block: LayoutBlock) -> bool:
    box = block.bbox
    return box is not None and (
        box.x - 2 < item.x + item.width / 2 < box.x + box.width + 2
        and box.y - 2 < item.y + item.height / 2 < box.y + box.height + 2
    )


def _is_beside(part: _Part, group: list[_Part]) -> bool:
    """Whether `part` is a column of short texts, on the same lines as those of `group`."""
    if part.block.kind == "code" or any(len(item.words) > 8 for item in part.items):
        return False
    heights = {round(item.y + item.height / 2) for each in group for item in each.items}
    middles = [round(item.y + item.height / 2) for item in part.items]
    return bool(middles) and all(heights.intersection(range(y - 2, y + 3)) for y in middles)


def _without_marker(items: list[TextItem], marker: str) -> list[TextItem]:
    if not items or not (rest := items[0].text.removeprefix(marker).strip()):
        return items[1:]
    return [dataclasses.replace(items[0], text=rest), *items[1:]]


def _without(block: LayoutBlock, texts: list[str]) -> LayoutBlock:
    for text in texts if block.text else ():
        marked = r"\W*".join(map(re.escape, re.findall(r"\w+", text))) or re.escape(text)
        block.text = re.sub(rf"^\W*{marked}\S*|[*(]*{marked}\W*$", "", block.text or "", count=1)
    return block
