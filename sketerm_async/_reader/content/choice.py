"""Chooses the main content.

A manual, a page with hardly any prose such as an app's, and one that is a single text keep all but
their banner, navigation, sidebars and footer. On any other page a classifier judges each block, and
`Repairs` then puts back what no score may take away. Nor may it take a price, an author or a date.
"""

import re
from collections.abc import Callable
from itertools import compress
from typing import TYPE_CHECKING
from zlib import crc32

from ..facts.declared import Declared
from ..layout.blocks import Block, Box, Kind, Layout
from ..tree.nodes import Head
from .furniture import WRITTEN, is_control, is_prompt, signs_of
from .key_facts import key_facts
from .kinds import count_dates, is_manual, is_product, is_story, is_thread
from .landmarks import Landmarks

if TYPE_CHECKING:
    from .features import Features
    from .tokens import Floats

Judge = Callable[["Features"], "Floats"]

# A block of more than `PROSE` bytes, mostly outside links, is prose. The classifier is for a page
# with `MIN_PROSE` of that, or with more than `MAX_PLAIN` of any text.
PROSE, MIN_PROSE = 80, 300
MAX_PLAIN = 1500
_HERO = re.compile(r"(?:^| )(?:hero|jumbotron|masthead(?= ))")
_MAX_HERO = 6


def main_content(
    layout: Layout, head: Head, declared: Declared, judge: Judge | None = None
) -> list[Block]:
    """`judge` gives each block's log odds of being content. It is the trained model by default."""
    landmarks = Landmarks(layout)
    if is_manual(layout, head):
        kept = landmarks.content_of_manual()
    else:
        is_plain = _is_small_and_plain(landmarks, head) and not count_dates(layout)
        if not is_plain and (title := _title_of_single_text(layout, landmarks)) is not None:
            kept = landmarks.content()
            _keep_facts(layout, declared, landmarks, title, kept)
            layout.blocks[title].is_headline = _is_article(head)
        elif (_has_prose(layout.blocks) or is_thread(layout)) and not is_plain:
            kept = _classified(layout, head, declared, landmarks, judge)
        else:
            kept = landmarks.content_of_short_page()
            titles = (at for at, block in enumerate(layout.blocks) if kept[at] and _is_top(block))
            if (title := next(titles, None)) is not None:
                _keep_facts(layout, declared, landmarks, title, kept)
        if layout.basis is None:
            words = "\0".join([block.words for block in layout.blocks])
            layout.basis = crc32(words.encode(errors="replace") + bytes(landmarks.content()))
        _keep_title_in_header(layout, head, landmarks, kept)
        for at in landmarks.shop_controls():
            kept[at] = False
    chosen = list(compress(layout.blocks, kept))
    # A page that is nothing but navigation is read as it is.
    return chosen if any(block.words for block in chosen) else layout.blocks


def _keep_facts(
    layout: Layout, declared: Declared, landmarks: Landmarks, title: int, kept: list[bool]
) -> None:
    for at in list(key_facts(layout, declared, landmarks, title, kept)):
        kept[at] = True


def _keep_title_in_header(
    layout: Layout, head: Head, landmarks: Landmarks, kept: list[bool]
) -> None:
    """A `header` with no menu may hold the page's own title, if the content has none."""
    blocks = layout.blocks
    headers = (box for box in landmarks.chrome if box.node.tag == "header")
    for box in headers:
        if _HERO.search(f"{box.node.get('class')} ") and landmarks.measures.link_share(box) < 0.4:
            _keep_hero(blocks, box, kept)
        at = next((at for at in range(box.start, box.end) if _is_top(blocks[at])), None)
        if at is None or blocks[at].linked or landmarks.measures.link_share(box) > 0.3:
            continue
        said = blocks[at].words
        is_of_site = ("og:site_name", said) in head.metas or (
            head.title.endswith(f" {said}") and not head.title.startswith(said)
        )
        content = list(compress(blocks, kept))
        is_titled = any(map(_is_top, content)) or any(
            block.kind is Kind.HEADING and block.level == 2 for block in content[:2]
        )
        if content and not is_of_site and not is_titled:
            kept[at] = True
            blocks[at].is_headline = _is_article(head)
        return


def _keep_hero(blocks: list[Block], hero: Box, kept: list[bool]) -> None:
    """A landing page's opening words. A site's banner has a link home or a menu among its own."""
    if hero.end - hero.start <= _MAX_HERO and not blocks[hero.start].linked:
        for at in range(hero.start, hero.end):
            kept[at] |= not blocks[at].linked and not is_control(blocks[at].box)


def _is_top(block: Block) -> bool:
    return block.level == 1 and block.kind is Kind.HEADING


def _is_small_and_plain(landmarks: Landmarks, head: Head) -> bool:
    """Whether the page names a main part that is short and has hardly a link, as an app's is."""
    main, measures = landmarks.main, landmarks.measures
    is_most = measures.size(main) * 2 > measures.chars[-1]
    is_plain = measures.size(main) < 2 * MAX_PLAIN and measures.link_share(main) < 0.05
    return landmarks.has_main and is_most and is_plain and not _is_article(head)


def _title_of_single_text(layout: Layout, landmarks: Landmarks) -> int | None:
    """Where its `h1` is, if a page has one author's text and its chrome, so nothing to judge."""
    blocks, kept = layout.blocks, landmarks.content()
    title = kept.index(True) if True in kept else None
    if title is None or not _is_top(blocks[title]) or (text := blocks[title].box.parent) is None:
        return None
    outside = blocks[: text.start] + blocks[text.end :]
    if text.start != title or any(kept[text.end :]) or not all(kept[title : text.end]):
        return None
    if text.node.tag not in ("article", "main") or any(map(_is_prose, outside)):
        return None
    for box in layout.boxes[text.index + 1 :]:
        if box.start >= text.end:
            break
        if (box.parent is text and box.node.tag not in WRITTEN) or signs_of(box.node):
            return None
    own = blocks[title : text.end]
    has_controls = any(is_prompt(block) or is_control(block.box) for block in own)
    return title if _has_prose(own) and not has_controls else None


def _is_prose(block: Block) -> bool:
    return len(block.words) - block.linked > PROSE


def _is_article(head: Head) -> bool:
    return is_story(head) or ("og:type", "article") in head.metas


def _has_prose(blocks: list[Block]) -> bool:
    sizes = [len(block.words.encode()) for block in blocks if block.linked * 2 < len(block.words)]
    return sum(size for size in sizes if size > PROSE) >= MIN_PROSE or sum(sizes) > MAX_PLAIN


def _classified(
    layout: Layout, head: Head, declared: Declared, landmarks: Landmarks, judge: Judge | None
) -> list[bool]:
    # NumPy is slow to import, and a crawl of a manual never needs it.
    from .features import Features
    from .model import trained
    from .repairs import Repairs

    features = Features(layout, head, landmarks)
    logits = (judge or trained().logits)(features)
    layout.basis = crc32(logits.tobytes())
    is_article = _is_article(head)
    repairs = Repairs(layout, landmarks, features, logits)
    kept = repairs.kept(is_article=is_article, is_product=is_product(declared))
    _keep_facts(layout, declared, landmarks, features.title, kept)
    title = layout.blocks[features.title]
    is_first = not any(compress(features.prose[: features.title], kept))
    title.is_headline = is_article and is_first and title.level == 1
    return kept
