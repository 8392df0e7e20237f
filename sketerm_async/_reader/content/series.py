"""A listing keeps every item and a thread every post, whatever their scores."""

import re
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ..layout import marks
from ..layout.blocks import Box, Kind, Layout
from .features import Features
from .furniture import POST, REPLY
from .landmarks import Landmarks
from .tokens import Floats

MIN_OFFERS = 3
# With this much prose of its own, a page is about that prose, unless it has `MANY_OFFERS`.
MAX_INTRODUCTION = 1000
MANY_OFFERS = 6
# Cards in a row, and the most blocks that one of them has.
MIN_CARDS, MAX_CARD = 3, 4
# Log odds below which a part of a post is a signature or a button.
_NO_TEXT = -2.5
MAX_CREDIT = 120
# A longer row is a listing, whatever the page calls itself.
MAX_SUGGESTIONS = 24
# A product's own price is within this many blocks of its title.
_PRICE_REACH = 12
_ASIDE = re.compile(
    r"related|recommend|similar|upsell|cross-?sell|also|recent|sidebar|widget|footer|menu|carousel"
    r"|slider|swiper|trending|popular|filter|facet"
)
_AUTHOR = re.compile(r"author|username|byline|poster|creator")
_PROFILE = re.compile(f"{marks.TARGET}[^{marks.END}]*(?:/(?:u|users?|members?|people)/|profile|/@)")
_POSTED = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)|\bago\b|\d:\d\d")
_JOINED = re.compile(r"join|regist|member since|posts|messages", re.IGNORECASE)
_PARAGRAPHS = ("p", "pre", "blockquote", "li", "tr")
_POST = re.compile(r"post|message|repl[yi]|comment|answer")
_WHOLE_POST = re.compile(r"post|message|reply|comment|answer")


class Series:
    """Adds to `kept`. `allowed` says which blocks are outside the page's chrome."""

    def __init__(
        self,
        layout: Layout,
        landmarks: Landmarks,
        page: Features,
        logits: Floats,
        kept: NDArray[np.bool_],
        allowed: NDArray[np.bool_],
        furniture: NDArray[np.bool_],
    ) -> None:
        self._layout, self._landmarks, self._page = layout, landmarks, page
        self._logits, self._kept, self._allowed = logits, kept, allowed
        self._furniture = furniture
        self._prose = page.prose * kept
        # Each row of cards that have prices.
        self._offers: list[list[Box]] = []

    @cached_property
    def _dated(self) -> set[int]:
        return {at for node, at in self._layout.noted if "datetime" in node.attrs}

    @cached_property
    def _signed(self) -> set[int]:
        noted = self._layout.noted
        return {
            at for node, at in noted if _AUTHOR.search(f"{node.names()} {node.get('itemprop')}")
        }

    def keep(self, *, is_article: bool) -> bool:
        """Whether the page is a thread or a listing."""
        page, found = self._page, False
        held, prices = page.box_sums(self._prose).tolist(), page.box_sums(page.has_price).tolist()
        for boxes in self._alike():
            if not self._allowed[boxes[0].start]:
                continue
            offers = sum(prices[box.index] > 0 for box in boxes)
            are_offers = offers >= max(MIN_OFFERS, len(boxes) / 2)
            self._offers += [boxes] * are_offers
            if self._are_posts(boxes, held, is_article):
                self._keep_posts(boxes)
                self._keep_credits(boxes)
                found = True
            elif are_offers and self._are_listed(boxes, is_article):
                for box in boxes:
                    self._keep_offer(box)
                found = True
            elif not is_article and len(boxes) >= MIN_CARDS:
                self._keep_cards(boxes)
        if not is_article and (replies := self._replies()):
            self._keep_replies(replies)
            found = True
        return found

    def suggestions(self) -> NDArray[np.bool_]:
        """On the page of one product, the doubtful cards of others, with their prices.

        Call `keep` first.
        """
        page = self._page
        found = np.zeros(page.count, bool)
        near = range(page.title, min(page.title + _PRICE_REACH, page.count))
        price = next((at for at in near if page.has_price[at] and not page.linked[at]), page.count)
        for cards in self._offers:
            row = slice(cards[0].start, cards[-1].end)
            is_few = row.start > price and len(cards) <= MAX_SUGGESTIONS
            if is_few and all(map(self._is_card, cards)) and self._logits[row].mean() < 0:
                for card in cards:
                    found[card.start : card.end] = True
        return found

    def comments(self) -> NDArray[np.bool_]:
        """On an article's page, the replies that follow a long text."""
        found = np.zeros(self._page.count, bool)
        replies = self._replies()
        if replies and self._prose[: replies[0].start].sum() > MAX_INTRODUCTION:
            for reply in replies:
                found[reply.start : reply.end] = True
        return found

    def _is_card(self, box: Box) -> bool:
        return box.end - box.start < 40 and bool(self._page.linked[box.start : box.end].any())

    def _replies(self) -> list[Box]:
        """Each element that calls itself a reply and has a date, in it or just before it."""
        found: list[Box] = []
        for index in (self._page.signs & REPLY).nonzero()[0].tolist():
            if not self._allowed[(box := self._layout.boxes[index]).start]:
                continue
            above = box.parent or box
            whole = above if above.start >= box.start - 2 and above.end <= box.end + 1 else box
            dated = (each for each in (box, whole) if self._first_day(each.start, each.end))
            if (reply := next(dated, None)) and not self._is_aside(box):
                found.append(reply)
        return found

    def _keep_replies(self, replies: list[Box]) -> None:
        page, kept, blocks = self._page, self._kept, self._layout.blocks
        for reply in replies:
            part = slice(reply.start, reply.end)
            is_text = ~self._furniture[part] & (page.linked[part] * 2 < page.size[part])
            for at in (reply.start + (is_text & ~kept[part]).nonzero()[0]).tolist():
                kept[at] = blocks[at].box.node.tag in _PARAGRAPHS or len(is_text) < 4
        self._keep_credits(replies)

    def _first_day(self, start: int, end: int) -> list[int]:
        """The first block there, if any, that tells when something was posted."""
        first = bisect_left(self._days, start)
        return [at for at in self._days[first : first + 1] if at < end]

    @cached_property
    def _days(self) -> list[int]:
        return [
            at
            for at, block in enumerate(self._layout.blocks)
            if 0 < len(words := block.words) < MAX_CREDIT
            and (at in self._dated or _POSTED.search(words))
            and not _JOINED.search(words)
        ]

    def _alike(self) -> list[list[Box]]:
        """Each set of siblings that are built alike. Posts may also be inside each other."""
        groups: dict[tuple[Box | None, str, str], list[Box]] = defaultdict(list)
        page = self._page
        for index in ((page.alike > 1) | (page.signs & POST > 0)).nonzero()[0].tolist():
            box, is_alike = self._layout.boxes[index], page.alike[index] > 1
            name = _first_class(box)
            if _WHOLE_POST.fullmatch(name) and (is_alike or box.end - box.start > 1):
                groups[None, box.node.tag, name].append(box)
            elif is_alike and box.node.tag not in ("p", "tr"):
                groups[box.parent, box.node.tag, name].append(box)
        return [boxes for boxes in groups.values() if len(boxes) > 1]

    def _are_posts(self, boxes: list[Box], held: list[float], is_article: bool) -> bool:
        first = boxes[0]
        inside, end = 0.0, 0
        for box in boxes:
            inside += held[box.index] * (box.start >= end)
            end = max(end, box.end)
        if not inside or any(box.end - box.start < 2 for box in boxes[:3]):
            return False
        names = first.node.names()
        if first.node.tag != "article" and not _POST.search(names):
            return False
        is_short = self._prose[: first.start].sum() < MAX_INTRODUCTION
        if inside * 2 > self._prose.sum():
            # After a long text that calls itself an article, they are comments on it.
            return bool(is_short or not is_article)
        is_reply = bool(_WHOLE_POST.fullmatch(_first_class(first))) and not self._is_aside(first)
        return is_reply and not is_article

    def _keep_posts(self, posts: list[Box]) -> None:
        """Of each post, all of the part that holds the kept text of the others."""
        page, kept = self._page, self._kept
        chosen, total = page.box_sums(page.size * kept), page.box_sums(page.size)
        parts: dict[tuple[str, str], list[int]] = defaultdict(list)
        end = max(post.end for post in posts)
        for box in islice(self._layout.boxes, posts[0].index, None):
            if box.start >= end:
                break
            if name := _first_class(box):
                parts[box.node.tag, name].append(box.index)
        most = (page.size * kept)[posts[0].start : end].sum() * 0.8
        bodies = [each for each in parts.values() if len(each) > 1 and chosen[each].sum() > most]
        body = min(bodies, key=lambda each: total[each].sum(), default=[])
        for index in body if chosen[body].sum() > 0.8 * total[body].sum() else []:
            part = slice(page.start[index], page.end[index])
            kept[part] |= (self._logits[part] > _NO_TEXT) & ~self._furniture[part]
        # A post also keeps what stands where the others' text does, or else its best block.
        whole = slice(posts[0].start, end)
        usual = np.bincount(page.groups[whole], (page.size * kept)[whole])
        for post, following in zip(posts, [*posts[1:], None], strict=True):
            own = slice(post.start, min(post.end, following.start) if following else post.end)
            is_text = page.groups[own] == np.argmax(usual)
            is_plain = (page.size[own] > 0) & (page.linked[own] == 0)
            if is_text.any():
                kept[own] |= is_text & ~(kept[own] & is_text).any()
            elif is_plain.any() and not (kept[own] & is_plain).any():
                merit = self._logits[own] + np.log(page.size[own] * is_plain + 1e-9)
                kept[post.start + np.argmax(merit)] = True

    def _keep_credits(self, posts: list[Box]) -> None:
        """Who wrote each post and when. Without them it reads as the last person's words."""
        page, kept, blocks = self._page, self._kept, self._layout.blocks
        for post, following in zip(posts, [*posts[1:], None], strict=True):
            end = min(post.end, following.start) if following else post.end
            if not kept[post.start : end].any():
                continue
            short = [at for at in range(post.start, end) if 0 < page.size[at] < MAX_CREDIT]
            names = (
                at for at in short if at in self._signed or _PROFILE.search(blocks[at].content)
            )
            kept[[*islice(names, 1), *self._first_day(post.start, end)]] = True

    def _are_listed(self, boxes: list[Box], is_article: bool) -> bool:
        """Offers after the page's own price, or a few after a long text, are suggestions."""
        page, first = self._page, boxes[0]
        before = slice(min(page.title, first.start), first.start)
        has_own_price = (page.has_price[before] * self._kept[before]).any()
        if (has_own_price and len(boxes) <= MAX_SUGGESTIONS) or self._is_aside(first):
            return False
        is_long = self._prose[before].sum() > MAX_INTRODUCTION
        if is_long and (is_article or len(boxes) < MANY_OFFERS):
            return False
        return all(map(self._is_card, boxes[:3]))

    def _keep_offer(self, box: Box) -> None:
        """Its name and its prices, whatever else is kept."""
        page, part = self._page, slice(box.start, box.end)
        is_title = page.kinds[part] == Kind.HEADING.value
        self._kept[box.start + np.argmax(np.minimum(page.linked[part], 100) + 200 * is_title)] = (
            True
        )
        self._kept[part] |= page.has_price[part] > 0

    def _keep_cards(self, cards: list[Box]) -> None:
        """Where half of a row of small cards is begun, no label loses its figure or its text."""
        if not all(1 < card.end - card.start <= MAX_CARD for card in cards):
            return
        page, kept = self._page, self._kept
        at = np.array([at for card in cards for at in range(card.start, card.end)])
        if kept[at].all() or page.linked[at].any():
            return
        begun = sum(kept[card.start : card.end].any() for card in cards)
        if begun * 2 >= len(cards) and not self._is_aside(cards[0]):
            kept[at] |= self._allowed[at]

    def _is_aside(self, box: Box) -> bool:
        """Whether the names of a box, or of those around it, say that it is beside the point."""
        main = self._landmarks.main
        above: Box | None = box
        for _ in range(5):
            if above is None or above.end - above.start >= main.end - main.start:
                break
            if _ASIDE.search(above.node.names()):
                return True
            above = above.parent
        return False


def _first_class(box: Box) -> str:
    classes = box.node.attrs.get("class")
    return classes.partition(" ")[0].rstrip("0123456789") if classes else ""
