"""From the classifier's opinion of each block to a content that holds together.

The classifier finds where the content is. Judged one by one, blocks leave holes in it: a row of a
table, a list of references, a reply that only says thanks. A score of words hardly notices those,
but a reader does.
"""

import numpy as np
from numpy.typing import NDArray

from ..layout import marks
from ..layout.blocks import Kind, Layout
from .features import Features
from .flows import authored
from .furniture import OVERLAY, is_control, is_prompt
from .kinds import is_thread
from .landmarks import Landmarks
from .series import Series
from .tokens import Floats

# Log odds below which not even its neighbours save a block.
HOPELESS = -2.5
DOUBTFUL = -1.2
CERTAIN = 1.0
# Mean log odds that make a text an article's body on a page that does not call itself an article.
PLAINLY_A_BODY = 2.5
# An article's body is the smallest box with this share of its likely prose, if it has enough.
BODY_SHARE, MIN_BODY = 0.8, 500
# With fewer characters chosen than this, the classifier has not understood the page.
MIN_CHOSEN = 150
MAX_LABEL, MAX_FORM = 40, 150
# How far below the best cut for the F1 an uncertain page is cut, in log odds.
MAX_CAUTION = 0.6
# The most blocks that a doubtful section gets back for the sake of its heading.
MAX_SECTION = 30


def _threshold(logits: Floats, sizes: Floats) -> float:
    """Below the cut with the best F1 to be expected. Where nothing is certain it is lowest."""
    order = np.argsort(-logits)
    right = np.cumsum(sizes[order] / (1 + np.exp(-logits[order])))
    expected = right / (np.cumsum(sizes[order]) + right[-1] + 1)
    # The F1 is at its best where the next block's odds fall to half of it.
    chance = max(expected.max(), 0.01)
    best = float(np.log(chance / (1 - chance)))
    return best - min(MAX_CAUTION, -2 * best)


class Repairs:
    def __init__(
        self, layout: Layout, landmarks: Landmarks, page: Features, logits: Floats
    ) -> None:
        self._layout, self._landmarks, self._page = layout, landmarks, page
        self._logits = logits
        self._kinds = page.kinds
        self._allowed = np.array(landmarks.content())
        self._kept: NDArray[np.bool_] = logits >= _threshold(logits, page.size)
        self._furniture = page.furniture(page.size * self._kept / (1 + np.exp(-logits)))

    def kept(self, *, is_article: bool, is_product: bool) -> list[bool]:
        if self._page.size[self._kept].sum() < MIN_CHOSEN and not is_thread(self._layout):
            self._kept |= self._allowed
        series = Series(
            self._layout,
            self._landmarks,
            self._page,
            self._logits,
            self._kept,
            self._allowed,
            self._furniture,
        )
        if not (is_series := series.keep(is_article=is_article)):
            self._keep_to_body(is_article)
        self._drop_controls()
        self._keep_authored()
        self._keep_wholes()
        self._fill_holes()
        self._keep_code()
        self._keep_headings()
        self._keep_bold_labels()
        self._drop_prompts()
        self._drop_overlays()
        if is_article and not is_series:
            self._drop(series.comments())
        if is_product:
            self._drop(series.suggestions())
        self._keep_sections()
        self._keep_pictures()
        for box in self._landmarks.never:
            self._kept[box.start : box.end] = False
        return list(self._kept.tolist())

    def _drop(self, blocks: NDArray[np.bool_]) -> None:
        self._kept[blocks], self._furniture[blocks] = False, True

    def _drop_overlays(self) -> None:
        """Without its style sheet, a page shows its closed dialogs. Their tables stay."""
        page = self._page
        if (is_overlay := page.signs & OVERLAY > 0).any():
            likely = page.size * (self._logits > 0)
            is_overlay &= page.box_sums(likely) < 0.3 * likely.sum()
            is_doubtful = (self._logits < DOUBTFUL) & (self._kinds != Kind.ROW.value)
            self._drop((page.inherited(is_overlay) > 0.5) & is_doubtful)

    def _drop_controls(self) -> None:
        doubtful = self._kept & (self._logits < CERTAIN) & (self._page.size < MAX_LABEL)
        for at in (doubtful & (self._page.has_price == 0)).nonzero()[0].tolist():
            self._kept[at] = not is_control(self._layout.blocks[at].box)

    def _drop_prompts(self) -> None:
        """Small forms, such as one for an alert, and links that ask for a review."""
        page, blocks = self._page, self._layout.blocks
        doubtful = self._kept & (self._logits < CERTAIN) & (page.has_price == 0)
        for at in (doubtful & (page.linked > 0)).nonzero()[0].tolist():
            if is_prompt(blocks[at]):
                self._kept[at], self._furniture[at] = False, True
        is_small = page.box_sums(page.size) < min(MAX_FORM, page.size[self._kept].sum() / 3)
        in_form = page.inherited(page.is_form & is_small) > 0.5
        self._kept[doubtful & self._furniture & in_form] = False

    def _keep_authored(self) -> None:
        """Within an author's text, a block goes only if something says that it is furniture."""
        kept = self._kept
        wanted = authored(self._layout, self._page, self._logits, kept)
        for at in (wanted & ~kept & ~self._furniture & self._allowed).nonzero()[0].tolist():
            kept[at] = not is_control(self._layout.blocks[at].box)

    def _keep_sections(self) -> None:
        """A heading never stays without its section: that comes back, or else the heading goes."""
        page, kept, blocks = self._page, self._kept, self._layout.blocks
        headings = (self._kinds == Kind.HEADING.value).nonzero()[0].tolist()
        # Where the nearest heading of each level, or of a higher one, starts.
        ends = [page.count] * 7
        limits = page.end[page.ancestors[1][headings]].tolist()
        for at, limit in zip(headings[::-1], limits[::-1], strict=True):
            level = blocks[at].level
            end = min(ends[level], limit)
            end = end if end > at + 1 else ends[level]
            ends[level:] = [at] * (7 - level)
            section = slice(at + 1, end)
            is_followed = end > at + 1 and kept[at + 1] and blocks[at + 1].words
            if is_followed or not kept[at] or at == page.title or blocks[at].linked:
                continue
            worded = page.size[section] > 0
            if worded.any() and not (kept[section] & worded).any():
                own = ~self._furniture[section] & self._allowed[section] & worded
                is_own = own.any() and self._logits[at] > 0 and end - at < MAX_SECTION
                kept[section] |= own & is_own
                kept[at] = is_own

    def _share_kept(self) -> Floats:
        """For each box, the part of its text that is kept."""
        page = self._page
        return page.box_sums(page.size * self._kept) / (page.box_sums(page.size) + 0.001)

    def _keep_to_body(self, is_article: bool) -> None:
        """An article has one body. What lies outside, such as comments, must be certain to stay.

        Beside any other long text, such as a product's description, it need only be likely.
        """
        page, logits = self._page, self._logits
        if is_article and page.prose[self._kept].any():
            # A linked heading comes back if it turns out to lead a kept text.
            self._kept[(page.linked > 0.8 * page.size) & (logits < CERTAIN / 2)] = False
        mass = page.prose * self._kept / (1 + np.exp(-logits)) ** 4
        if mass.sum() < MIN_BODY:
            return
        box = (page.box_sums(mass) >= BODY_SHARE * mass.sum()).nonzero()[0][-1]
        body = slice(page.start[box], page.end[box])
        if is_article or np.average(logits[body], weights=page.prose[body]) > PLAINLY_A_BODY:
            is_outside = np.ones(page.count, bool)
            is_outside[body] = False
            self._kept[is_outside & (logits < (CERTAIN if is_article else 0))] = False

    def _keep_wholes(self) -> None:
        """A table is kept whole or not at all. A list or a quotation mostly kept is kept whole."""
        shares = self._share_kept()
        tables = {block.box.parent for block in self._layout.blocks if block.cells}
        for box in filter(None, tables):
            self._kept[box.start : box.end] = shares[box.index] > 0.25
        for index in ((shares > 0.5) & (shares < 0.999)).nonzero()[0].tolist():
            box = self._layout.boxes[index]
            if box.node.tag in ("ul", "ol", "dl", "blockquote"):
                part = slice(box.start, box.end)
                self._kept[part] |= self._logits[part] > HOPELESS

    def _fill_holes(self) -> None:
        """A paragraph among kept ones that are built as it is."""
        page, kept = self._page, self._kept
        groups, at = page.groups, np.arange(page.count)
        first, last = np.full(page.count, page.count), np.full(page.count, -1)
        np.minimum.at(first, groups[kept], at[kept])
        np.maximum.at(last, groups[kept], at[kept])
        is_usual = np.bincount(groups, page.size * kept) * 4 > np.bincount(groups, page.size) * 3
        is_between = (first[groups] < at) & (at < last[groups]) & is_usual[groups]
        kept |= is_between & (self._logits > HOPELESS)
        # The end of a long text looks like the start of a footer, but its container tells.
        is_continued = is_usual[groups] & (page.prose > 0) & (self._logits > DOUBTFUL)
        kept |= is_continued & (self._share_kept()[page.ancestors[1]] > 0.75)

    def _among_kept(self, least: float) -> NDArray[np.bool_]:
        """Blocks whose nearest container with other text is kept, to `least` of that text."""
        page = self._page
        total, kept = page.box_sums(page.size), page.box_sums(page.size * self._kept)
        result, is_open = np.zeros(page.count, bool), np.ones(page.count, bool)
        for boxes in page.ancestors:
            others = total[boxes] - page.size
            decides = is_open & (others > 100)
            result |= decides & (kept[boxes] > least * others)
            is_open &= ~decides
        result &= self._allowed
        return result

    def _keep_code(self) -> None:
        is_exact = (self._kinds == Kind.CODE.value) | (self._kinds == Kind.FORMULA.value)
        if is_exact.any():
            page = self._page
            beside = np.convolve(self._kept, np.ones(5), "full")[2 : page.count + 2] > 0
            self._kept |= is_exact & self._allowed & (beside | self._among_kept(0.3))

    def _keep_headings(self) -> None:
        """The page's title, and what leads a kept text."""
        page, kept = self._page, self._kept
        leads = ((self._kinds == Kind.HEADING.value) | (self._kinds == Kind.LABEL.value)).nonzero()[
            0
        ]
        worded = page.size.nonzero()[0]
        following = np.append(worded, page.count - 1)[np.searchsorted(worded, leads, "right")]
        for at, led in zip(leads[::-1].tolist(), following[::-1].tolist(), strict=True):
            least = HOPELESS if kept[max(at - 3, 0) : at].any() else DOUBTFUL
            block = self._layout.blocks[at]
            is_own_title = block.level == 1 and not block.linked and self._allowed[at]
            opens_text = is_own_title and page.ancestors[1][at] in (
                boxes[led] for boxes in page.ancestors[1:3]
            )
            if kept[led] and (self._logits[at] > least or (opens_text and page.prose[led])):
                kept[at] = True
        title = self._layout.blocks[page.title]
        main = self._landmarks.main
        # An `h1` before the main part names the site, unless that part has no heading at its top.
        is_of_site = page.title < main.start and Kind.HEADING in self._kinds[main.start :][:2]
        is_top = title.kind is Kind.HEADING and title.level == 1
        if is_top and not page.in_chrome[page.title] and not is_of_site:
            kept[page.title] = True

    def _keep_bold_labels(self) -> None:
        """A few bold words between kept texts name the one that follows, as a heading does."""
        page, kept = self._page, self._kept
        worded = page.size.nonzero()[0]
        is_kept = kept[worded]
        holes = worded[1:-1][is_kept[:-2] & ~is_kept[1:-1] & is_kept[2:]]
        for at in holes[(page.size[holes] < MAX_LABEL) & (page.linked[holes] == 0)].tolist():
            content = self._layout.blocks[at].content
            is_bold = content[0] == marks.BOLD and content.find(marks.BOLD_END) == len(content) - 1
            kept[at] = is_bold and self._allowed[at]

    def _keep_pictures(self) -> None:
        """Pictures and rules have no words to be judged by, so they go with what is around them."""
        wordless = self._page.size == 0
        chosen = (self._kept & ~wordless).nonzero()[0]
        if wordless.any() and len(chosen):
            at = np.arange(self._page.count)
            is_inside = (chosen[0] - 2 <= at) & (at <= chosen[-1] + 2)
            self._kept[wordless] = (self._among_kept(0.5) & is_inside)[wordless]
