"""One page of a PDF as HTML, from liteparse's blocks and the words that they hold."""

import dataclasses
import itertools
import re
from collections.abc import Iterator
from html import escape

import liteparse
from liteparse.types import LayoutBlock, ParsedPage, TextItem

from .pdf_tables import Line, Rule, Word, grid_html, has_lost_cells, is_column, lines_of
from .pdf_text import code_html, inline_html, paragraphs, put_back_scripts
from .symbols import TABLES
from .tables import table_html

_NUMBER_MARKER = re.compile(r"(\d{1,9})[.)]")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
_SYMBOL_FONT = re.compile(r"(?:^|\+)(Symbol|Wingdings)(?:MT|-Regular)?$")
_TEX = re.compile(r"\$[^$]*[\\^_][^$]*\$")
_NOT_LETTERS = re.compile(r"<[^>]*>|&#?\w+;|[\W_]")
_PASSWORD_FIELD = 1 << 13


@dataclasses.dataclass(eq=False)
class _Part:
    block: LayoutBlock
    items: list[TextItem]
    lines: list[Line]
    has_running_cells: bool = False

    @property
    def is_tabular(self) -> bool:
        return self.block.kind == "table" or any(len(line) > 1 for line in self.lines)


class PageWriter:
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
        faulty = {at for at, group in enumerate(groups) if any(map(self._has_lost_cells, group))}
        places: list[float] = [*range(len(groups))]
        # liteparse may have read a table column by column. It belongs where its first one is.
        for own in sorted(faulty):
            table = groups[own]
            for at, group in enumerate(groups) if table else ():
                if at != own and (beside := [part for part in group if _is_beside(part, table)]):
                    table += beside
                    places[own] = min(places[own], at + (-0.5 if beside[0] is group[0] else 0.5))
                    group[:] = [part for part in group if part not in beside]
        written: list[str] = []
        for at in sorted(range(len(groups)), key=places.__getitem__):
            if at in faulty and (items := [item for part in groups[at] for item in part.items]):
                written.append(grid_html(self._lines(items)))
            else:
                written += map(self._part, groups[at])
        written += self._turned("".join(written))
        html = "".join([*written, *self._fields()]).translate(self._symbols())
        return html.replace("</ul><ul>", "").replace("</ol><ol>", "")

    def _turned(self, html: str) -> list[str]:
        """Text that runs up a margin, such as a preprint's number, if liteparse has dropped it."""
        items = enumerate(self._page.text_items)
        turned = [
            each.text for at, each in items if round(each.rotation) and at not in self._running
        ]
        shown = _NOT_LETTERS.sub("", html) if turned else ""
        lost = [
            text
            for text in map(escape, turned)
            if any(_NOT_LETTERS.sub("", word) not in shown for word in text.split())
        ]
        return [f"<p>{' '.join(lost)}</p>"] if lost else []

    def _symbols(self) -> dict[int, str]:
        """Word leaves the characters of Symbol and Wingdings in a private area."""
        return {
            code: table.get(code, char)
            for item in self._page.text_items
            if not item.text.isascii() and (font := _SYMBOL_FONT.search(item.font_name or ""))
            for char in item.text
            if 0xF000 <= (code := ord(char)) <= 0xF0FF and (table := TABLES[font[1].lower()])
        }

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
        return has_lost_cells(part.lines, cells) or (
            block.kind == "paragraph" and is_column(part.lines)
        )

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
    # liteparse has no words for a formula.
    is_whole = not item.words or item.text[0] == "$" == item.text[-1] or _TEX.search(item.text)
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
    shared = [bool(heights.intersection(range(y - 2, y + 3))) for y in middles]
    # A column with nothing beside it yet takes the block in which its names have ended up.
    is_alone = len(group[0].lines) > 1 and is_column(group[0].lines)
    return any(shared) and (is_alone or all(shared))


def _without_marker(items: list[TextItem], marker: str) -> list[TextItem]:
    if not items or not (rest := items[0].text.removeprefix(marker).strip()):
        return items[1:]
    return [dataclasses.replace(items[0], text=rest), *items[1:]]


def _without(block: LayoutBlock, texts: list[str]) -> LayoutBlock:
    for text in texts if block.text else ():
        marked = r"\W*".join(map(re.escape, re.findall(r"\w+", text))) or re.escape(text)
        block.text = re.sub(rf"^\W*{marked}\S*|[*(]*{marked}\W*$", "", block.text or "", count=1)
    return block
