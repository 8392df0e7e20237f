"""Finds the stretches that one author wrote, from their first block to their last.

An editor puts paragraphs, lists and tables side by side in one element, or in sections that are
all built alike. A list of links or a footnote there is the author's, however little it scores.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..layout.blocks import Box, Kind, Layout
from .features import Features
from .tokens import Floats

# What an editor writes, as against the wrappers that a template or a plugin adds.
_WRITTEN = frozenset(
    {"p", "ul", "ol", "dl", "table", "pre", "blockquote", "figure", "details", "hr"}
    | {f"h{level}" for level in range(1, 7)}
)
_NOTES = re.compile(r"footnotes|endnotes|bibliography|(?<![\w-])(?:footnote|references)(?![\w-])")
# Log odds from which a wrapper among an author's paragraphs is taken for theirs.
_WRAPPED = -1.5


def authored(
    layout: Layout, page: Features, logits: Floats, kept: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    sure = page.prose * (kept & (logits > 0))
    found = np.zeros(page.count, bool)
    for box in _beside_paragraphs(layout, page, sure):
        part = slice(box.start, box.end)
        found[part] |= box.node.tag in _WRITTEN or logits[part] > _WRAPPED
    for box in layout.boxes:
        if box.node.attrs and _are_notes(box.node.get("class"), box.node.get("role")):
            found[box.start : box.end] |= bool(sure[: box.start].any())
    running = np.concatenate(([0], np.cumsum(sure)))
    for sections in _sections_built_alike(layout, page):
        if any(running[end] > running[start] and kept[start] for start, end in sections):
            for start, end in sections:
                found[start:end] = True
    return found


def _beside_paragraphs(layout: Layout, page: Features, sure: Floats) -> Iterator[Box]:
    """The children of each element whose own paragraphs are mostly content."""
    held: dict[Box | None, float] = defaultdict(float)
    for at in np.flatnonzero(page.prose).tolist():
        if (box := layout.blocks[at].box).node.tag == "p":
            held[box.parent] += sure[at] or -page.prose[at]
    flows = {box for box, size in held.items() if size > 0}
    return (box for box in layout.boxes if box.parent in flows)


def _sections_built_alike(layout: Layout, page: Features) -> Iterable[list[tuple[int, int]]]:
    """Where each section starts and ends, grouped by how and where its heading stands."""
    headings = np.flatnonzero(page.kinds == Kind.HEADING.value).tolist()
    groups: dict[tuple[object, ...], list[tuple[int, int]]] = defaultdict(list)
    for at, following in zip(headings, [*headings[1:], page.count], strict=False):
        heading, around = layout.blocks[at], layout.boxes[page.ancestors[1][at]]
        if heading.level > 1 and heading.linked * 2 < len(heading.words):
            # A section may have an element of its own.
            homes = {around.index, page.ancestors[2][at]} if around.start == at else {around.index}
            for home in homes:
                group = groups[home, _style(heading.box)[1], _style(around)]
                group.append((at, min(following, around.end)))
    return groups.values()


@lru_cache(maxsize=8192)
def _are_notes(classes: str, role: str) -> bool:
    return bool(_NOTES.search(f"{classes} {role}".lower()))


def _style(box: Box) -> tuple[str, str]:
    return box.node.tag, box.node.get("class").partition(" ")[0].rstrip("0123456789")
