"""Kinds of page whose content is known from their structure, whatever a classifier makes of it."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ..layout.blocks import Box, Kind, Layout
from ..tree.nodes import Head

_GENERATOR = re.compile(
    r"doc(?:s|u|book|fx|\b)|doxygen|sphinx|[dt]book|texinfo|vitepress|starlight", re.I
)
_POSTS = re.compile(r"\"(?:NewsArticle|BlogPosting)\"")
PRICE = re.compile(r"[$€£¥₹]\s?\d|\d\s?(?:[€£₹]|kr|zł|CHF|USD|EUR)")
_ASIDE = re.compile(
    r"related|recommend|similar|upsell|cross-?sell|also|recent|sidebar|widget|footer|menu|carousel"
    r"|slider|swiper|trending|popular|filter|facet"
)
_POST = re.compile(r"post|message|repl[yi]|comment|answer")


def is_manual(layout: Layout, head: Head) -> bool:
    """Whether the page is one of a manual's: made by a documentation tool, or built like one."""
    if any(name == "generator" and _GENERATOR.search(value) for name, value in head.metas):
        return True
    if is_story(head):
        return False
    has_code = layout.permalinks > 0 and any(block.kind is Kind.CODE for block in layout.blocks)
    links = dict(head.links)
    is_chapter = ("up" in links and not links.keys().isdisjoint(("prev", "next"))) or (
        "index" in links and links.get("search", "").endswith(".html")
    )
    return is_chapter or has_code


def is_story(head: Head) -> bool:
    """Whether the page calls itself news or a post on a blog."""
    is_dated = any(name == "article:published_time" for name, _ in head.metas)
    return is_dated or any(map(_POSTS.search, head.json_ld))


def series(layout: Layout, alike: list[float]) -> Iterator[list[Box]]:
    """Each set of siblings that are built alike, such as a shop's items or a thread's posts.

    `alike` has the size of each box's set.
    """
    groups: dict[tuple[Box | None, str, str], list[Box]] = defaultdict(list)
    for box, count in zip(layout.boxes, alike, strict=True):
        if count > 1 and box.node.tag not in ("p", "tr"):
            first = box.node.get("class").partition(" ")[0].rstrip("0123456789")
            groups[box.parent, box.node.tag, first].append(box)
    return (boxes for boxes in groups.values() if len(boxes) > 1)


def is_aside(box: Box, main: Box) -> bool:
    """Whether the names of a box, or of those around it, say that it is beside the point."""
    above: Box | None = box
    for _ in range(5):
        if above is None or above is main or above.end - above.start >= main.end - main.start:
            break
        if _ASIDE.search(above.node.names()):
            return True
        above = above.parent
    return False


def are_offers(boxes: list[Box], layout: Layout) -> bool:
    """Whether most of these have a link and a price."""

    def is_offer(box: Box) -> bool:
        blocks = layout.blocks[box.start : box.end]
        return (
            len(blocks) < 40
            and any(block.linked for block in blocks)
            and any(len(block.words) < 200 and PRICE.search(block.words) for block in blocks)
        )

    tried = boxes[:12]
    return sum(map(is_offer, tried)) * 3 >= len(tried) * 2


def are_posts(boxes: list[Box]) -> bool:
    node = boxes[0].node
    is_named = node.tag == "article" or bool(_POST.search(node.names()))
    return is_named and all(box.end - box.start > 1 for box in boxes[:3])
