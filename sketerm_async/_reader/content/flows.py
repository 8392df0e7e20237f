"""Finds the stretches that one author wrote, from their first block to their last.

An editor puts paragraphs, lists and tables side by side in one element, or in sections that are
all built alike. A list of links or a footnote there is the author's, however little it scores.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from ..layout.blocks import Box, Kind, Layout
from .features import Features
from .furniture import NOTES, WRITTEN
from .tokens import Floats

# Log odds from which a wrapper or a heading among an author's paragraphs is taken for theirs.
_WRAPPED = -1.5
_MAX_LEAD = 8


def authored(
    layout: Layout, page: Features, logits: Floats, kept: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    sure = page.prose * (kept & (logits > 0))
    written: list[int] = []
    wrapped: list[int] = []
    for box, is_between in _beside_paragraphs(layout, page, sure):
        (written if is_between or box.node.tag in WRITTEN else wrapped).append(box.index)
    found = _within(page, written) | (_within(page, wrapped) & (logits > _WRAPPED))
    if sure.any():
        found |= page.inherited((page.signs & NOTES > 0) & (page.start > np.argmax(sure > 0))) > 0.5
        # What stands between a title and its text, such as a subtitle or a status, is of that text.
        first = page.title + int(np.argmax(sure[page.title :] > 0))
        lead = slice(page.title, first if first - page.title < _MAX_LEAD else 0)
        found[lead] |= page.linked[lead] * 2 < page.size[lead]
    found |= _within(page, _bands(layout, page, kept))
    running = np.concatenate(([0], np.cumsum(sure))).tolist()
    for sections in _sections_built_alike(layout, page):
        if any(running[end] > running[at] and logits[at] > _WRAPPED for at, end in sections):
            for start, end in sections:
                found[start:end] = True
    return found


def _within(page: Features, boxes: list[int]) -> NDArray[np.bool_]:
    is_chosen = np.zeros(len(page.start), bool)
    is_chosen[boxes] = True
    return page.inherited(is_chosen) > 0.5


def _bands(layout: Layout, page: Features, kept: NDArray[np.bool_]) -> list[int]:
    """The sections of a landing page, from its first to the last one that has content."""
    rows: dict[Box | None, list[int]] = defaultdict(list)
    for index in page.is_section.nonzero()[0].tolist():
        rows[layout.boxes[index].parent].append(index)
    shares = page.box_sums(page.size * kept) / (page.box_sums(page.size) + 1)
    found: list[int] = []
    for row in rows.values():
        if len(full := (shares[row] > 0.5).nonzero()[0]) > 1:
            found += row[: full[-1] + 1]
    return found


def _beside_paragraphs(layout: Layout, page: Features, sure: Floats) -> Iterator[tuple[Box, bool]]:
    """The children of each element whose own paragraphs are mostly content.

    Each comes with whether it stands between two of those.
    """
    held: dict[Box | None, float] = defaultdict(float)
    places: dict[Box | None, list[int]] = defaultdict(list)
    prose = page.prose.nonzero()[0]
    sizes = np.where(sure > 0, sure, -page.prose)[prose]
    for at, size in zip(prose.tolist(), sizes.tolist(), strict=True):
        if (box := layout.blocks[at].box).node.tag == "p":
            held[box.parent] += size
            places[box.parent] += [at] * (size > 0)
    flows = {box: places[box] for box, size in held.items() if size > 0}
    for box in layout.boxes:
        if own := flows.get(box.parent):
            yield box, own[0] < box.start < own[-1]


def _sections_built_alike(layout: Layout, page: Features) -> Iterable[list[tuple[int, int]]]:
    """Where each section starts and ends, grouped by how and where its heading stands."""
    headings = (page.kinds == Kind.HEADING.value).nonzero()[0].tolist()
    groups: dict[tuple[object, ...], list[tuple[int, int]]] = defaultdict(list)
    parents, above = (boxes[headings].tolist() for boxes in page.ancestors[1:3])
    ends = [*headings[1:], page.count]
    for at, following, parent, outer in zip(headings, ends, parents, above, strict=False):
        heading, around = layout.blocks[at], layout.boxes[parent]
        if heading.level > 1 and heading.linked * 2 < len(heading.words):
            # A section may have an element of its own.
            style = _style(heading.box)[1], _style(around)
            for home in {parent, outer} if around.start == at else (parent,):
                groups[home, style].append((at, min(following, around.end)))
    return groups.values()


def _style(box: Box) -> tuple[str, str]:
    return box.node.tag, box.node.get("class").partition(" ")[0].rstrip("0123456789")
