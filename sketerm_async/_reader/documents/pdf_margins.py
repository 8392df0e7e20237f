"""Finds a PDF's running headers and footers, and its page numbers.

liteparse can drop them too, but takes the rows of a long table with them.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from liteparse.types import ParsedPage

# The share of a page's height, at its top and at its bottom, where they are looked for.
_MARGIN = 0.13
_NUMBER = re.compile(r"\d+")
_PAGE_NUMBER = re.compile(
    r"(page )?[-– ]*(\d{1,4}|[ivx]{1,6})( ?(/|of) ?\d+)?[-– ]*", re.IGNORECASE
)


class _Line(NamedTuple):
    items: list[int]
    # What it has in common with the same line of another page.
    signs: set[tuple[object, ...]]
    is_page_number: bool


def running_items(pages: list[ParsedPage]) -> list[set[int]]:
    """For each page, the indexes of the text items that are no part of the text."""
    lines = [list(_outer_lines(page)) for page in pages]
    counts = Counter(sign for own in lines for line in own for sign in line.signs)
    least = 2 if len(pages) < 4 else 3
    return [
        {
            index
            for line in own
            if line.is_page_number or any(counts[sign] >= least for sign in line.signs)
            for index in line.items
        }
        for own in lines
    ]


def _outer_lines(page: ParsedPage) -> Iterator[_Line]:
    """The lines in a margin that a gap parts from the rest, up to two at each end."""
    items = page.text_items
    lines: list[list[int]] = []
    for index in sorted(range(len(items)), key=lambda at: items[at].y):
        first = items[lines[-1][0]] if lines else None
        if first is None or items[index].y > first.y + first.height / 2:
            lines.append([])
        lines[-1].append(index)
    for inwards in (lines, lines[::-1]):
        heights = [items[line[0]].y for line in inwards[:3]]
        for count in range(1, len(heights)):
            item = items[inwards[count - 1][0]]
            if _MARGIN < (item.y + item.height / 2) / page.height < 1 - _MARGIN:
                break
            if abs(heights[count] - item.y) > 1.7 * item.height:
                yield from (_line(page, line) for line in inwards[:count])
                break


def _line(page: ParsedPage, indexes: list[int]) -> _Line:
    items = sorted((page.text_items[at] for at in indexes), key=lambda item: item.x)
    text = " ".join(item.text for item in items)
    place, words = round(items[0].y / 4), text.split() or [""]
    # On the first page it may be the title, a table's header or an account's number.
    heights = sorted(item.height for item in page.text_items)
    is_large = items[0].height > 1.25 * heights[len(heights) // 2]
    is_kept = page.page_num == 1 and (is_large or len(items) > 2 or re.search(r"\d{5}", text))
    signs: set[tuple[object, ...]] = set() if is_kept else {(place, text)}
    for number in _NUMBER.finditer(text):
        if len(number[0]) < 6:
            offset = int(number[0]) - page.page_num
            signs.add((place, text[: number.start()], offset, text[number.end() :]))
            # The chapter's name changes, and the page's number is at one end.
            if number[0] in (words[0], words[-1]) and len(items) < 5:
                signs.add((place, offset))
    if page.page_label in (words[0], words[-1]) and len(items) < 5:
        signs.add((place, "labelled"))
    is_number = _PAGE_NUMBER.fullmatch(text)
    is_own = is_number is not None and is_number[2] in (str(page.page_num), page.page_label)
    return _Line(indexes, signs, is_own)
