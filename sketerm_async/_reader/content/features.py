"""Describes each block by numbers, for the classifier.

Nothing here depends on the page's address, its scripts or its JSON-LD, which stored pages often
lack. Any change to the features needs new weights: see `benchmarks/train_reader.py`.
"""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from ..layout import marks
from ..layout.blocks import Kind, Layout
from ..tree.nodes import Head, Node
from .furniture import FURNITURE, signs_of
from .landmarks import Landmarks, area_of
from .tokens import (
    BUCKETS,
    Bags,
    Floats,
    Integers,
    is_english,
    name_tokens,
    subject_tokens,
    tokens_of,
    word_tokens,
)

_AREAS = (
    *("main", "article", "nav", "header", "footer", "aside", "banner", "dialog", "section"),
    *("form", "figure", "li", "table", "blockquote", "details", "a", "p"),
)
_AREA_NUMBER = {area: number for number, area in enumerate(_AREAS)}
# The last are the final bytes of currency signs.
_CHARACTERS = (
    b"0123456789",
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZ",
    b".!?",
    b",;",
    b" ",
    b"$\xa3\xa5\xac\xb9",
)
_CLASS_OF_BYTE = bytes(
    next((n for n, members in enumerate(_CHARACTERS) if byte in members), len(_CHARACTERS))
    for byte in range(256)
)
_SENTENCE_ENDS = (".", "!", "?", "”", '"', "。", "！", "？", "」", "।", "؟", ":", ")")
_PRICE = re.compile(r"[$€£¥₹]\s?\d|\d\s?(?:[€£₹]|kr|zł|CHF|USD|EUR)")
_WORD = re.compile(r"\w{3,}")
# What the classes of a whole page tell about its kind.
_PAGE_KINDS = (
    "forum forums thread topic reply replies bb postbit",
    "comment comments",
    "product products price cart",
    "filter filters facet facets sort collection",
    "article entry blog byline author",
    "card tile teaser",
    "hero cta testimonial testimonials feature features",
)
_KIND_OF_TOKEN = np.full(BUCKETS, len(_PAGE_KINDS))
for _number, _names in enumerate(_PAGE_KINDS):
    _KIND_OF_TOKEN[tokens_of(_names)] = _number
_NAMING = ("class", "id", "role", "itemprop", "data-testid")
_ANCESTORS = 5
_PROSE = 80


def _shape(node: Node) -> tuple[str, str | None]:
    classes = node.attrs.get("class")
    return node.tag, classes and classes.partition(" ")[0].rstrip("0123456789")


def _columns(rows: Sequence[tuple[int, ...]]) -> Integers:
    return np.fromiter(chain.from_iterable(rows), np.int64).reshape(len(rows), -1).T


def _numbered(keys: Integers) -> Integers:
    """Each key's place among all of them in order, which equal keys share."""
    return np.sort(keys).searchsorted(keys)


class Features:
    """What is known of a page's blocks before any weights are applied."""

    def __init__(
        self, layout: Layout, head: Head, landmarks: Landmarks, *, as_foreign: bool = False
    ) -> None:
        """The weights know English words. On a page in another language they go by the rest.

        `as_foreign` treats an English page so, which is how they learn to.
        """
        blocks = layout.blocks
        self.count = len(blocks)
        self._at = np.arange(self.count)
        texts = [block.words.encode() for block in blocks]
        self.words = word_tokens(texts)
        self._is_english = float(not as_foreign and is_english(self.words))
        own = _columns(
            [
                (
                    block.box.index,
                    block.kind,
                    block.level,
                    block.linked * len(text) // (len(block.words) or 1),
                    len(text),
                    len(block.nests),
                    block.words.endswith(_SENTENCE_ENDS),
                    block.words.endswith(("...", "…", "…]", "...]")),
                    marks.IMAGE in block.content,
                    block.content[:1] in (marks.BOLD, marks.ITALIC),
                    block.content.count(marks.LINK),
                )
                for block, text in zip(blocks, texts, strict=True)
            ]
        )
        self.box, kind, level = own[:3]
        self.kinds = kind
        self.linked, self.size = own[3].astype(float), own[4].astype(float)
        self._is_heading = kind == Kind.HEADING.value
        self.heading = np.maximum.accumulate(np.where(self._is_heading, self._at, 0))
        self.prose = np.where(self.size - self.linked > _PROSE, self.size - self.linked, 0)
        self._has_image = own[8].astype(float)
        self._survey_boxes(layout)
        self._columns: list[NDArray[np.generic] | float] = [own[1:]]
        self._describe_text(texts)
        self._describe_title(layout, head, self._is_heading & (level == 1))
        self._describe_place(landmarks)
        self._describe_page(layout, head, kind)
        self._describe_subject(layout, head)

    def _describe_subject(self, layout: Layout, head: Head) -> None:
        """How much of each block is words of the page's title, and of its description."""
        metas = dict(head.metas)
        summary = f"{metas.get('description', '')} {metas.get('og:description', '')}"
        self._word_starts = np.cumsum(self.words.sizes) - self.words.sizes
        self._shared = []
        for said in (f"{layout.blocks[self.title].words} {head.title}", summary):
            is_said = np.zeros(BUCKETS, bool)
            is_said[np.array(subject_tokens(said), int)] = True
            hits = np.add.reduceat(is_said[self.words.tokens], self._word_starts, dtype=float)
            self._shared.append(hits)
            self._columns += [hits, hits / self.words.sizes]

    def furniture(self, content: Floats) -> NDArray[np.bool_]:
        """Blocks in a landmark around the content, in a form, or under a name such as `share`.

        `content` is how much of each block is likely content. A box that holds much of that is a
        wrapper, whatever its name.
        """
        is_minor = self.box_sums(content) < 0.3 * content.sum()
        found: NDArray[np.bool_] = self.inherited((self.signs & FURNITURE > 0) & is_minor) > 0.5
        return found | self.in_chrome

    def _coherence(self, mass: Floats) -> Floats:
        """How much of each block's vocabulary is that of the other likely content."""
        words = self.words
        own = np.repeat(mass / (self.size + 1), words.sizes)
        others = np.bincount(words.tokens, own)[words.tokens] - own
        return np.asarray(np.add.reduceat(np.minimum(others, 1), self._word_starts) / words.sizes)

    def _survey_boxes(self, layout: Layout) -> None:
        """Boxes that hold the same blocks count as one, the outermost."""
        boxes = layout.boxes
        # Most boxes are named as some other is. Each set of names is looked at once.
        firsts: dict[tuple[str | None, ...], int] = {}
        same: list[int] = []
        nodes: list[Node] = []
        for box in boxes:
            tag, attrs = box.node.tag, box.node.attrs
            key: tuple[str | None, ...] = tag, attrs.get("class")
            if len(attrs) > (key[1] is not None):
                key = tag, *map(attrs.get, _NAMING)
            same.append(number := firsts.setdefault(key, len(nodes)))
            if number == len(nodes):
                nodes.append(box.node)
        self.name_of = np.fromiter(same, np.int64)
        self.names = Bags.of([name_tokens(node) for node in nodes])
        shapes: dict[tuple[str, str | None], int] = {}
        named = [
            (
                signs_of(node),
                _AREA_NUMBER.get(area_of(node), -1),
                shapes.setdefault(_shape(node), len(shapes) + 1),
            )
            for node in nodes
        ]
        self.signs, self._area, styles = _columns(named)[:, self.name_of]
        styles[0] = 0
        self.start = np.fromiter([box.start for box in boxes], np.int64, len(boxes))
        self.end = np.fromiter([box.end for box in boxes], np.int64, len(boxes))
        parents = np.fromiter([(box.parent or box).index for box in boxes], np.int64, len(boxes))
        is_outer = (self.start != self.start[parents]) | (self.end != self.end[parents])
        # A box that holds what its parent does comes right after it.
        outer = np.maximum.accumulate(np.arange(len(boxes)) * is_outer)
        above, parent_styles = outer[parents[outer]], styles[parents]
        self._depth = np.rint(self.inherited(is_outer)).astype(int)
        is_outer[0] = True
        self.is_section = self._area == _AREA_NUMBER["section"]
        self.is_form = self._area == _AREA_NUMBER["form"]
        paths = parent_styles * (len(shapes) + 1) + styles
        self.ancestors = [outer[self.box]]
        for _ in range(_ANCESTORS - 1):
            self.ancestors.append(above[self.ancestors[-1]])
        # How many siblings are built as each box is.
        group = _numbered(above * (len(shapes) + 1) + styles)
        self.alike = np.bincount(group, is_outer)[group] * is_outer
        self._is_outer = is_outer
        self.groups = _numbered(paths[self.box] * 32 + self._depth % 32)

    def inherited(self, of_boxes: Floats | NDArray[np.bool_]) -> Floats:
        """For each block, the sum over all the boxes around it."""
        length = self.count + 1
        values = of_boxes.astype(float, copy=False)
        steps = np.bincount(self.start, values, length) - np.bincount(self.end, values, length)
        return np.add.accumulate(steps[:-1])

    def _describe_text(self, texts: list[bytes]) -> None:
        classes = np.frombuffer(b"".join(texts).translate(_CLASS_OF_BYTE), np.uint8)
        width = len(_CHARACTERS) + 1
        owner = np.repeat(self._at * width, self.size.astype(int))
        counts = np.bincount(owner + classes, minlength=self.count * width).reshape(-1, width).T
        size = self.size + 1
        self.has_price = np.zeros(self.count)
        for at in ((counts[5] > 0) & (counts[0] > 0) & (size < 60)).nonzero()[0].tolist():
            self.has_price[at] = bool(_PRICE.search(texts[at].decode()))
        seen: dict[bytes, int] = {}
        first = np.array([seen.setdefault(text, at) for at, text in enumerate(texts)])
        self._repeats = np.bincount(first)[first] * (self.size > 0)
        self._is_repeat = (first != self._at) & (self.size > 0)
        self._columns += [counts[1:5] / size * self._is_english, counts[2] * self._is_english]
        self._columns += [counts[0] / size, self._is_english, self.has_price, self.linked / size]
        self._columns += [self._repeats, self._is_repeat, self._depth]

    def _describe_title(self, layout: Layout, head: Head, is_top: NDArray[np.bool_]) -> None:
        metas = dict(head.metas)
        title = set(_WORD.findall(f"{head.title} {metas.get('og:title', '')}".lower()))
        summary = (metas.get("description") or metas.get("og:description") or "").strip()[:50]
        match = np.zeros(self.count)
        for at in self._is_heading.nonzero()[0][:60].tolist():
            words = set(_WORD.findall(layout.blocks[at].words.lower()))
            match[at] = len(words & title) / (len(words | title) + 1)
        self.title = int(np.argmax(match + 0.4 * is_top))
        said = (n for n, block in enumerate(layout.blocks) if summary in block.words)
        lead = next(said, None) if len(summary) > 25 else None
        self._columns += [match, match[self.title], float(is_top.sum()), np.cumsum(is_top)]
        self._columns += [self._at - self.title, -999.0 if lead is None else self._at - lead]

    def _describe_place(self, landmarks: Landmarks) -> None:
        columns = self._columns
        areas, length = self._area + 1, self.count + 1
        size = (len(_AREAS) + 1) * length
        steps = np.bincount(areas * length + self.start, None, size)
        steps -= np.bincount(areas * length + self.end, None, size)
        columns.append(steps.reshape(-1, length)[1:, :-1].cumsum(axis=1))
        is_chrome = np.zeros(len(self.start), bool)
        is_chrome[[box.index for box in landmarks.chrome + landmarks.never]] = True
        self.in_chrome = self.inherited(is_chrome) > 0
        prose = np.cumsum(self.prose)
        total = prose[-1] + 1
        columns += [self.in_chrome, self._at / self.count, prose / total]
        columns += [(prose - prose[self.title]) / total, prose - prose[self.title], total - prose]
        self._columns += self._nearness(self.title, self.prose)
        self._columns.append(self.inherited(self.alike >= 3))
        articles = self._area == _AREA_NUMBER["article"]
        columns += [
            self.inherited(articles * self.box_sums(self.prose)) / total,
            float(articles.sum()),
        ]

    def box_sums(self, values: Floats) -> Floats:
        running = np.zeros(self.count + 1)
        np.add.accumulate(values, dtype=float, out=running[1:])
        return running[self.end] - running[self.start]

    def _nearness(self, at: int, mass: Floats) -> list[Floats]:
        """How far up each block meets the one `at`, and how much of `mass` is under there."""
        around = ((self.start <= at) & (at < self.end) & self._is_outer).nonzero()[0]
        holds = np.zeros(len(self.start), bool)
        holds[around] = True
        shared = np.rint(self.inherited(holds)).astype(int)
        share = self.box_sums(mass)[around] / (mass.sum() + 1)
        return [len(around) - shared, self._depth - shared, share[shared - 1]]

    def _describe_page(self, layout: Layout, head: Head, kind: Integers) -> None:
        uses = np.bincount(self.name_of).repeat(self.names.sizes)
        kinds = np.bincount(_KIND_OF_TOKEN[self.names.tokens], uses, len(_PAGE_KINDS) + 1)
        total = self.size.sum() + 1
        og_type = dict(head.metas).get("og:type", "").lower()
        self._columns += [*(kinds[:-1] / len(layout.boxes))]
        self._columns += [total, self.prose.sum(), self.linked.sum() / total, self.has_price.sum()]
        self._columns += [float(og_type == "article"), float("product" in og_type)]
        self._columns += [float((kind == Kind.CODE.value).sum()), self._is_heading.mean()]
        self._columns += [float((self._area == _AREA_NUMBER["main"]).any())]

    def views(self, weights: NDArray[np.float32]) -> Floats:
        """What the four linear models say of each block, in rows.

        They look at its words, at those of its heading, at the names of all the boxes around it,
        and at those of the nearest.
        """
        words, names = (
            self.words.scores(weights)[:, :2] * self._is_english,
            self.names.scores(weights)[:, 2:].take(self.name_of, 0),
        )
        near = names[self.box, 1] + sum(names[boxes, 1] for boxes in self.ancestors[:3])
        return np.array([words[:, 0], words[self.heading, 1], self.inherited(names[:, 0]), near])

    def matrix(self, views: Floats) -> NDArray[np.float32]:
        """A row for each feature."""
        size = self.size + 1
        vote = 1 / (1 + np.exp(-np.clip(views[0] * 0.6 + views[2] * 0.5 + views[1] * 0.2, -30, 30)))
        mass = vote * (size - self.linked) * ~self.in_chrome
        coherence = self._coherence(mass)
        # Each of these is averaged over the text of several surroundings.
        values = np.array(
            [
                *(size, self.linked, views[0] * size, views[2] * size, self.prose, mass),
                *(self._has_image, self.has_price, self._is_heading, self._repeats > 1),
                *(*self._shared, coherence),
            ]
        )
        running = np.concatenate((np.zeros((len(values), 1)), np.cumsum(values, axis=1)), axis=1)
        totals = running[:, -1] + 1

        def summaries(sums: Floats, counts: Integers) -> Floats:
            """By surrounding, then by feature, then by block."""
            found = np.empty((len(values) + 1, *counts.shape))
            chars = sums[0] + 1
            found[0], found[1], found[2] = chars / totals[0], sums[5] / totals[5], chars / counts
            np.divide(sums[1:5], chars, out=found[3:7])
            np.divide(sums[6:], counts, out=found[7:])
            return found.swapaxes(0, 1)

        at, headings = self._at, np.append(self._is_heading.nonzero()[0], self.count)
        around = np.array(self.ancestors[1:])
        section_end = headings[headings.searchsorted(at, "right")]
        start = np.array([*self.start[around], self.heading, np.maximum(at - 5, 0), at + 1])
        end = np.array([*self.end[around], section_end, at, np.minimum(at + 6, self.count)])
        sums = running.take(end, axis=1) - running.take(start, axis=1)
        *outer, section, before, after = summaries(sums, np.maximum(end - start, 1))
        places = (at - start[: len(around)]) / (end - start)[: len(around)]
        columns = [*self._columns, views, vote, views[2] - (views[2] @ mass) / totals[5]]
        for summary, alike, place in zip(outer, self.alike[around], places, strict=True):
            columns += [summary, alike, place]
        members = np.bincount(self.groups)[self.groups]
        of_groups = np.array([np.bincount(self.groups, row) for row in values], float)
        of_group = summaries(of_groups[:, None, self.groups], members[None])[0]
        columns += [section, before[2:7], after[2:7], of_group, members]
        for shift in (-1, 1):
            beside = np.minimum(np.maximum(at + shift, 0), self.count - 1)
            columns += [size[beside], (self.linked / size)[beside], vote[beside]]
        columns += [running[5, 1:] / totals[5], totals[5], self._at - self.heading]
        # What has come between the title and each block, such as a heading "Reviews".
        is_after = self._at > self.title
        columns += [np.minimum.accumulate(views[1] * is_after), self.furniture(mass), coherence]
        columns += [np.cumsum(each * is_after) for each in (self._is_heading, self.has_price, mass)]
        columns += [np.cumsum((size - mass) * is_after), views[3] - (views[3] @ mass) / totals[5]]
        core = self._core(mass)
        columns += [*self._nearness(core, mass), self.groups == self.groups[core]]
        # Some are several rows, and some are one number for the whole page.
        heights = [len(e) if type(e) is np.ndarray and e.ndim > 1 else 1 for e in columns]
        matrix, row = np.empty((sum(heights), self.count), np.float32), 0
        for height, column in zip(heights, columns, strict=True):
            matrix[row if height == 1 else slice(row, row + height)] = column
            row += height
        return matrix

    def _core(self, mass: Floats) -> int:
        """The best block of the container whose own children have the most likely content."""
        parents = self.ancestors[1]
        members = (parents == np.argmax(np.bincount(parents, mass))).nonzero()[0]
        return int(members[np.argmax(mass[members])]) if len(members) else 0
