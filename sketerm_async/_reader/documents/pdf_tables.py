"""Puts the cells of a PDF's table back in their places, where liteparse has run them together.

It reads some tables as paragraphs, and joins rows that no line parts. Both show in the words'
own positions: a number that stands apart on the page is not a cell of its own.
"""

import itertools
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

from .tables import Row, table_html

# As shares of the text's height: the gap between cells, and the least between words.
_CELL_GAP, _NUMBER_GAP, _WORD_GAP = 0.9, 0.5, 0.08
_RAISED_SIZE = 0.8
_is_number = re.compile(r"[-+(]?[$€£¥]? ?-?\d[\d.,]*(?<![.,]) ?[%€)]?").fullmatch
_CURRENCIES = frozenset("$€£¥")


class Word(NamedTuple):
    text: str
    left: float
    right: float
    top: float
    bottom: float
    follows_space: bool = False


class Rule(NamedTuple):
    """A vertical line."""

    x: float
    top: float
    bottom: float


@dataclass(slots=True)
class Cell:
    html: str
    left: float
    right: float
    follows_rule: bool = False

    @property
    def is_number(self) -> bool:
        return bool(_is_number(self.html))


Line = list[Cell]


def lines_of(words: Iterable[Word], rules: list[Rule]) -> list[Line]:
    """From top to bottom, each cut at wide gaps and at `rules`, which are sorted."""
    lines: list[list[Word]] = []
    top = bottom = -1e9
    for word in sorted(words, key=lambda word: word.top + word.bottom):
        shared = min(bottom, word.bottom) - max(top, word.top)
        if shared < 0.5 * min(bottom - top, word.bottom - word.top) or not lines:
            lines.append([])
            top, bottom = word.top, word.bottom
        elif len(lines[-1]) == 1 and word.bottom - word.top > bottom - top:
            top, bottom = word.top, word.bottom
        lines[-1].append(word)
    return [_cells(sorted(line, key=lambda word: word.left), rules) for line in lines]


def _cells(words: list[Word], rules: list[Rule]) -> Line:
    cells: Line = []
    for before, word in zip([words[0], *words], words, strict=False):
        html, gap = escape(word.text, False), word.left - before.right
        own, other = word.bottom - word.top, before.bottom - before.top
        height = max(own, other)
        is_ruled = bool(rules and cells) and gap > 0 and _is_ruled(before, word, rules)
        is_apart = gap > _CELL_GAP * height
        if not is_apart and _is_number(word.text) and _is_number(before.text):
            is_apart = gap > _NUMBER_GAP * height or ("." in before.text and "." in word.text)
        if not cells or is_ruled or (is_apart and cells[-1].html not in _CURRENCIES):
            cells.append(Cell(html, word.left, word.right, is_ruled))
            continue
        if word.follows_space or gap > _WORD_GAP * height:
            html = f" {html}"
        elif own < _RAISED_SIZE * other and word.text.isalnum():
            is_raised = word.bottom < before.bottom - 0.15 * other
            html = f"<sup>{html}</sup>" if is_raised else html
        cells[-1].html += html
        cells[-1].right = word.right
    return cells


def _is_ruled(before: Word, word: Word, rules: list[Rule]) -> bool:
    start, end = (bisect_left(rules, (x,)) for x in (before.right - 0.5, word.left + 0.5))
    middle = (word.top + word.bottom) / 2
    return any(rule.top < middle < rule.bottom for rule in rules[start:end])


def _values(line: Line) -> list[str]:
    """The numbers that are cells. One before a text, or in brackets after it, only numbers it."""
    if len(line) < 2 or (len(line) == 2 and (not line[1].is_number or line[1].html[0] == "(")):
        return []
    return [cell.html for cell in line if cell.is_number]


def has_lost_cells(lines: list[Line], cells: list[str]) -> bool:
    """Whether `lines` were misread as a table of `cells`, or as text if there are none."""
    if Counter(value for line in lines for value in _values(line)) - Counter(cells):
        return True
    if not cells:
        return sum(any(cell.follows_rule for cell in line) for line in lines) > 1
    raised = (cell.html for line in lines for cell in line if "<sup>" in cell.html)
    is_prose = 1.25 * sum(map(len, lines)) < sum(map(bool, cells))
    return is_prose or any(re.search(r"\d<sup>\d", html) for html in raised)


def is_column(lines: list[Line]) -> bool:
    """Whether they are short texts, one under the other, that end in a number."""
    is_narrow = all(len(line) == 1 and len(line[0].html) < 25 for line in lines)
    return is_narrow and lines[-1][0].is_number


def grid_html(lines: list[Line]) -> str:
    """A table, with the lines of plain text above, below and between its parts as paragraphs."""
    width = max(line[-1].right for line in lines) - min(line[0].left for line in lines)
    parts: list[str] = []
    table: list[Line] = []
    last = max((at for at, line in enumerate(lines) if len(line) > 1), default=-1)
    for at, line in enumerate(lines):
        is_wide = line[0].right - line[0].left > 0.7 * width and len(line[0].html) > 30
        if len(line) > 1 or (table and not is_wide and at <= last + 1):
            table.append(line)
        else:
            parts += [_table(table), f"{line[0].html}{' ' if is_wide else '<br>'}"]
            table = []
    return f"<div>{''.join(parts)}{_table(table)}</div>"


def _table(lines: list[Line]) -> str:
    if sum(len(line) > 1 for line in lines) < 2 and sum(len(_values(x)) for x in lines) < 2:
        return "".join(f"<p>{' '.join(cell.html for cell in line)}</p>" for line in lines)
    rows: list[Row] = []
    for line, places in zip(lines, _columns(lines), strict=True):
        row = {x: cell.html for x, cell in zip(places, line, strict=True)}
        if rows and _continues(rows[-1], row):
            rows[-1] |= {x: f"{rows[-1][x]} {html}" for x, html in row.items()}
        else:
            rows.append(row)
    is_header = len(rows) == 1 or not any(map(_is_number, list(rows[0].values())[-1:]))
    is_header |= all(re.fullmatch(r"(19|20)\d\d|.*[^\W\d].*", html) for html in rows[0].values())
    return table_html(dict(enumerate(rows)), {}, header_rows=is_header)


def _continues(above: Row, row: Row) -> bool:
    """Whether `row` is only the second line of some of the texts above it."""
    if len(row) >= len(above) or not all(x in above for x in row):
        return False
    if any(_is_number(html) or _is_number(above[x]) for x, html in row.items()):
        return False
    return min(row) > min(above) or row[min(row)][0].islower()


def _columns(lines: list[Line]) -> list[list[int]]:
    """The column of each cell. The fullest lines set the columns, and no two cells share one."""
    columns: list[list[float]] = []
    chosen: dict[int, list[int]] = {}
    for at in sorted(range(len(lines)), key=lambda at: -len(lines[at])):
        taken = chosen[at] = []
        for cell in lines[at]:
            shares = {
                x: share
                for x, (left, right) in enumerate(columns)
                if (share := min(right, cell.right) - max(left, cell.left)) > 0
            }
            free = [x for x in shares if x not in taken]
            if not free:
                taken.append(len(columns))
                columns.append([cell.left, cell.right])
                continue
            if cell.is_number:
                taken.append(x := max(free, key=shares.__getitem__))
            else:
                taken.append(x := min(free, key=lambda x: abs(columns[x][0] - cell.left)))
            if len(shares) == 1 and len(lines[at]) > 1:
                columns[x] = [min(columns[x][0], cell.left), max(columns[x][1], cell.right)]
    order = sorted(range(len(columns)), key=columns.__getitem__)
    places = {x: at for at, x in enumerate(order)}
    # A heading that is set to the left may end before the numbers under it begin.
    below = {x for at in range(1, len(lines)) for x in chosen[at]}
    for x, following in itertools.pairwise(order):
        if x not in below and following not in chosen[0] and x != order[0]:
            places[x] = places[following]
    return [[places[x] for x in chosen[at]] for at in range(len(lines))]
