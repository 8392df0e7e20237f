"""Who wrote a page and when, as its text tells a reader."""

import re
from collections.abc import Iterator

from ..layout.blocks import Block, Kind, Layout
from ..tree.nodes import Node
from .dates import has_year, iso_date

_AUTHOR = re.compile(r"author|byline|username|writer|posted-?by")
_OF_OTHERS = re.compile(r"comment|review|testimonial|quote|related|card|form")
_DATE = re.compile(r"date|publish|posted|timestamp")
_UPDATE = re.compile(r"updated|modified|edited|reviewed|revised", re.IGNORECASE)
_FIRST_PUBLISHED = re.compile(r"publish|posted|created", re.IGNORECASE)
_BY = r"(?:(?:written|posted|published|words|story|created) )?(?:by|von|par|por)\b:?|authors?:"
_LEAD = re.compile(rf"^(?:.{{0,60}}?(?:^|[\s|•·])(?:{_BY})|author\b|about\b)\s*", re.IGNORECASE)
_BYLINE = re.compile(rf"(?:^|[\d|•·,] )(?:{_BY})\s*(\S.*)", re.IGNORECASE)
_AFTER_NAME = re.compile(
    r"\s*(?:[|•·/(]|\s[-–—]\s|\s(?:on|in|at|for|is)\s|\b(?:Last )?(?:[Uu]pdated|Published|Posted)\b"
    r"|\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d|\s\d).*"
)
_NO_NAME = re.compile(
    r"https?:|www\.|[@!?{}<>*]|^\W*\d*$|\b(?:the author|authors?|posts?|comments?|share|follow"
    r"|admin|unknown|view|read|more|profile|log ?in|sign|username|reviewed|written|by)\b"
    r"|^(?:mon|tue|wed|thu|fri|sat|sun)$",
    re.IGNORECASE,
)
# How many blocks before the title, and after it, a byline may stand.
_BEFORE, _AFTER = 6, 14
_MAX_NOTED = 100


def person(text: str) -> str | None:
    """The name in a byline, if it looks like one."""
    name = _AFTER_NAME.sub("", _LEAD.sub("", text[:200], 1)).strip(" ,")
    is_name = 1 < len(name) < 80 and len(name.split()) < 9 and not _NO_NAME.search(name)
    return name.strip(" :-–—") if is_name else None


class Credits:
    """Looks around the title, and failing that in the rest of the content."""

    def __init__(self, layout: Layout, content: list[Block], title: Block | None) -> None:
        blocks = layout.blocks
        start = blocks.index(title or content[0]) if content else 0
        end = blocks.index(content[-1]) + _BEFORE if content else 0
        order = [*range(start, start + _AFTER), *range(start - 1, max(start - _BEFORE, -1), -1)]
        self._near = [blocks[at] for at in order if at < len(blocks) and blocks[at] is not title]
        self._far = blocks[start + _AFTER : end + 1]
        rank = {at: number for number, at in enumerate(order)}
        near = sorted((each for each in layout.noted if each[1] in rank), key=lambda e: rank[e[1]])
        self._near_nodes = [node for node, _ in near[:_MAX_NOTED]]
        far = [node for node, at in layout.noted if start + _AFTER <= at <= end]
        self._far_nodes = [node for node in far[:_MAX_NOTED] if not _OF_OTHERS.search(node.names())]

    def authors_near(self) -> Iterator[str]:
        yield from _authors_in(self._near_nodes)
        for block in self._near:
            match = len(block.words) < 150 and _BYLINE.search(block.words)
            if match and match[1][0].isupper() and (name := person(match[1])):
                yield name

    def authors_far(self) -> Iterator[str]:
        return _authors_in(self._far_nodes)

    def dates(self, *, modified: bool) -> Iterator[str]:
        far = [node for node in self._far_nodes if "date" in node.get("itemprop")]
        for node in self._near_nodes + far:
            label = f"{node.names()} {node.get('itemprop').lower()}"
            if node.tag == "time" or _DATE.search(label):
                text = node.text(120)
                written = node.get("datetime") or node.get("content") or node.get("title")
                day = iso_date(written) or iso_date(text)
                if day and _is_update(f"{label} {text}") == modified:
                    yield day
        # Away from the title, a date only counts if the words before it say what it is.
        says = (_UPDATE if modified else _FIRST_PUBLISHED).search
        labelled = (e for e in self._far[-40:] if has_year(e.words[:120]) and says(e.words[:30]))
        for block in (*self._near, *labelled):
            if len(block.words) < 120 and block.kind is not Kind.CODE and has_year(block.words):
                day = iso_date(block.words)
                if day and _is_update(block.words) == modified:
                    yield day


def _authors_in(nodes: list[Node]) -> Iterator[str]:
    for node in nodes:
        if _AUTHOR.search(f"{node.names()} {node.get('rel')} {node.get('itemprop')}"):
            inner = [
                each for each in node.descendants() if each.tag == "a" or "name" in each.names()
            ]
            yield from filter(None, (person(each.text(200)) for each in (*inner[:3], node)))


def _is_update(text: str) -> bool:
    return bool(_UPDATE.search(text)) and not _FIRST_PUBLISHED.search(text)
