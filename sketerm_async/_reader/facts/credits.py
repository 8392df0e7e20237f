"""Who wrote a page and when, as its text tells a reader."""

import re
from collections.abc import Iterator

from ..layout.blocks import Block, Kind, Layout
from ..tree.nodes import Node
from .dates import iso_date

_AUTHOR = re.compile(r"author|byline|username|writer|posted-?by")
_DATE = re.compile(r"date|publish|posted|timestamp")
_UPDATE = re.compile(r"updated|modified|edited|reviewed|revised", re.IGNORECASE)
_FIRST_PUBLISHED = re.compile(r"publish|posted|created", re.IGNORECASE)
_BY = r"(?:(?:written|posted|published|words|story|created) )?(?:by|von|par|por)\b:?|authors?:"
_LEAD = re.compile(rf"^(?:.{{0,60}}?(?:^|[\s|•·])(?:{_BY})|author\b|about\b)\s*", re.IGNORECASE)
_BYLINE = re.compile(rf"(?:^|[\d|•·] )(?:{_BY})\s*(\S.*)", re.IGNORECASE)
_AFTER_NAME = re.compile(
    r"\s*(?:[|•·/(]|\s[-–—]\s|\s(?:on|in|at|for)\s|\b(?:Last )?(?:[Uu]pdated|Published|Posted)\b"
    r"|\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d|\s\d).*"
)
_NO_NAME = re.compile(
    r"https?:|www\.|@|[!?{}<>]|^\W*\d*$|\b(?:the author|authors?|posts?|comments?|share|follow"
    r"|admin|unknown|view|read|more|profile|log ?in|sign|username|reviewed|written|by)\b",
    re.IGNORECASE,
)
# How many blocks before the title, and after it, a byline may stand.
_BEFORE, _AFTER = 6, 14


def person(text: str) -> str | None:
    """The name in a byline, if it looks like one."""
    name = _AFTER_NAME.sub("", _LEAD.sub("", text[:200], 1)).strip(" ,:-–—")
    return (
        name if 1 < len(name) < 80 and len(name.split()) < 9 and not _NO_NAME.search(name) else None
    )


class Credits:
    """Looks around the title first, and then in the rest of the content."""

    def __init__(self, layout: Layout, content: list[Block], title: Block | None) -> None:
        blocks = layout.blocks
        start = blocks.index(title or content[0]) if content else 0
        end = blocks.index(content[-1]) if content else 0
        order = [*range(start, start + _AFTER), *range(start - 1, max(start - _BEFORE, -1), -1)]
        self._near = [blocks[at] for at in order if at < len(blocks) and blocks[at] is not title]
        rank = {at: n for n, at in enumerate(order)}
        noted = [
            (rank.get(at, at + _AFTER + _BEFORE), n, node, at)
            for n, (node, at) in enumerate(layout.noted)
            if at in rank or start <= at <= end + _BEFORE
        ]
        self._noted = [(node, at in rank) for _, _, node, at in sorted(noted)[:200]]

    def authors(self) -> Iterator[str]:
        for is_near in (True, False):
            for node, near in self._noted:
                if near == is_near and _names_author(node):
                    inner = (e for e in node.descendants() if e.tag == "a" or "name" in e.names())
                    texts = [*(e.text(200) for e in inner), node.text(200)][:4]
                    yield from filter(None, map(person, texts))
            for block in self._near if is_near else ():
                match = len(block.words) < 150 and _BYLINE.search(block.words)
                if match and match[1][0].isupper() and (name := person(match[1])):
                    yield name

    def dates(self, *, modified: bool) -> Iterator[str]:
        for node, is_near in self._noted:
            label = f"{node.names()} {node.get('itemprop').lower()}"
            if (node.tag == "time" or _DATE.search(label)) and (
                is_near or "itemprop" in node.attrs
            ):
                text = node.text(120)
                written = node.get("datetime") or node.get("content") or node.get("title")
                day = iso_date(written) or iso_date(text)
                if day and _is_update(f"{label} {text}") == modified:
                    yield day
        for block in self._near:
            if len(block.words) < 120 and block.kind in (Kind.TEXT, Kind.LABEL):
                day = iso_date(block.words)
                if day and _is_update(block.words) == modified:
                    yield day


def _names_author(node: Node) -> bool:
    return bool(_AUTHOR.search(f"{node.names()} {node.get('rel')} {node.get('itemprop')}"))


def _is_update(text: str) -> bool:
    return bool(_UPDATE.search(text)) and not _FIRST_PUBLISHED.search(text)
