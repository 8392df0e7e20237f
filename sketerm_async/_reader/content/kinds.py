"""Kinds of page that their structure or their metadata tells."""

import re

from ..facts.declared import Declared
from ..layout.blocks import Kind, Layout
from ..tree.nodes import Head
from .furniture import REPLY, signs_of

_GENERATOR = re.compile(
    r"doc(?:s|u|book|fx|\b)|doxygen|sphinx|[dt]book|texinfo|publican|vitepress|starlight", re.I
)
_POSTS = re.compile(r"\"(?:NewsArticle|BlogPosting)\"")


def is_manual(layout: Layout, head: Head) -> bool:
    """Whether the page is one of a manual's: made by a documentation tool, or built like one."""
    if any(name == "generator" and _GENERATOR.search(value) for name, value in head.metas):
        return True
    if is_story(head):
        return False
    has_code = layout.permalinks > 0 and any(block.kind is Kind.CODE for block in layout.blocks)
    has_code = has_code and count_dates(layout) < 2
    links = dict(head.links)
    is_chapter = ("up" in links and not links.keys().isdisjoint(("prev", "next"))) or (
        "index" in links and links.get("search", "").endswith(".html")
    )
    return is_chapter or has_code


def is_story(head: Head) -> bool:
    """Whether the page calls itself news or a post on a blog."""
    is_dated = any(name == "article:published_time" for name, _ in head.metas)
    return is_dated or any(map(_POSTS.search, head.json_ld))


def is_product(declared: Declared) -> bool:
    """Whether the page says that it is about one product."""
    kind = next(declared.meta("og:type"), "").lower()
    names = {str(product.get("name")) for product in declared.products}
    return len(names) == 1 or kind.endswith(("product", "item"))


def is_thread(layout: Layout) -> bool:
    return count_dates(layout) > 1 and any(signs_of(box.node) & REPLY for box in layout.boxes)


def count_dates(layout: Layout) -> int:
    """A post marks its date, and a thread has several. A manual has one at most."""
    return sum("datetime" in node.attrs for node, _ in layout.noted)
