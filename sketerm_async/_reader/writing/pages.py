"""Puts blocks together as Markdown and as text."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..layout import marks
from ..layout.blocks import Block, Kind, Nest
from .inline import as_markdown, as_text, safe_tex, tidy

_BOLD = re.compile(f"[{marks.BOLD}{marks.BOLD_END}]")
_EMPHASIS = re.compile(f"[{marks.BOLD}{marks.BOLD_END}{marks.ITALIC}{marks.ITALIC_END}]")
_TICKS = re.compile("`{3,}")
_SEPARATOR = re.compile(r"(?<!\s)\s++[-|–—·•»:/]+\s+|:\s+")
_NOT_WORD = re.compile(r"[\W_]+")


class Written(NamedTuple):
    markdown: str
    text: str
    links: tuple[str, ...]
    # The line of the Markdown on which each heading or term with an anchor stands.
    anchors: tuple[tuple[int, str], ...]
    # The line on which each page starts, with its number.
    pages: tuple[tuple[int, int], ...]


def write(
    blocks: Sequence[Block],
    title: str,
    *,
    links: bool,
    images: bool,
    pages: Mapping[Block, int] | None = None,
) -> Written:
    """The blocks under one top heading: their own, or else `title`.

    `pages` has the first block of each page, with the page's number.
    """
    writer = _Writer(links, images)
    blocks = _without_idle_rules(blocks)
    own = _own_title(blocks, title)
    if own is not None or title:
        _lower_other_tops(blocks, own)
    if own is None and title:
        writer.page = next(iter(pages.values())) if pages else None
        writer.add_title(title)
    elif own is not None:
        own.level = 1
    for block in blocks:
        if pages and block in pages:
            writer.page = pages[block]
        writer.add(block)
    return writer.finish()


def _lower_other_tops(blocks: Sequence[Block], own: Block | None) -> None:
    """Sections that are each under an `h1` go one level down, with all their subsections."""
    is_lowered = False
    for block in blocks:
        if block.level and block.kind is Kind.HEADING and block is not own:
            is_lowered = is_lowered or block.level == 1
            block.level = min(block.level + is_lowered, 6)


def _without_idle_rules(blocks: Sequence[Block]) -> list[Block]:
    kept: list[Block] = []
    for block in blocks:
        if block.kind is not Kind.RULE or (kept and kept[-1].kind is not Kind.RULE):
            kept.append(block)
    return kept[:-1] if kept and kept[-1].kind is Kind.RULE else kept


def _own_title(blocks: Sequence[Block], title: str) -> Block | None:
    headings = [block for block in blocks if block.kind is Kind.HEADING]
    tops = [heading for heading in headings if heading.level == 1]
    if len(tops) > 1 and title:
        # Unless the first is the title, these are the page's sections.
        first = _NOT_WORD.sub("", tops[0].words).lower()
        return tops[0] if first in _NOT_WORD.sub("", title).lower() else None
    if tops:
        return tops[0]
    if not headings or sum(len(block.words) for block in blocks[: blocks.index(headings[0])]) > 200:
        return None
    # A page's title is often its first heading and the name of the site.
    said = _NOT_WORD.sub("", headings[0].words)
    parts = [title, *_SEPARATOR.split(title, 1)]
    return headings[0] if said in (_NOT_WORD.sub("", part) for part in parts) else None


class _Writer:
    def __init__(self, links: bool, images: bool) -> None:
        self._with_links, self._with_images = links, images
        self._markdown: list[str] = []
        self._text: list[str] = []
        self._links: dict[str, None] = {}
        self._anchors: list[tuple[int, str]] = []
        self._pages: dict[int, int] = {}
        self.page: int | None = None
        self._line = 0
        self._started: set[Nest] = set()
        self._previous: Block | None = None
        self._previous_in_text: Block | None = None
        self._previous_began_item = False

    def add_title(self, title: str) -> None:
        title = " ".join("".join(filter(str.isprintable, " ".join(title.split()))).split())
        self._markdown.append(f"# {as_markdown(title, starts_line=False)}")
        if self.page:
            self._pages[self.page] = 0

    def add(self, block: Block) -> None:
        if marks.LINK in block.content:
            for _, url in marks.LINKS.findall(block.content):
                self._links[url] = None
        markdown, text = self._forms(block)
        if markdown:
            self._add_markdown(block, markdown)
        if text.strip() and not (block.is_headline and block.kind is Kind.HEADING):
            previous, self._previous_in_text = self._previous_in_text, block
            if previous is not None:
                is_close = (block.cells and _continues_table(previous, block)) or (
                    block.nests
                    and _shares_list(previous, block)
                    and Kind.CODE not in (previous.kind, block.kind)
                )
                self._text.append("\n" if is_close else "\n\n")
            self._text.append(text)

    def finish(self) -> Written:
        markdown = "".join(self._markdown)
        text = "".join(self._text)
        pages = tuple((line, page) for page, line in self._pages.items())
        links, anchors = tuple(self._links), tuple(self._anchors)
        return Written(markdown and f"{markdown}\n", text, links, anchors, pages)

    def _tidy(self, content: str, on_one_line: bool) -> str:
        return tidy(
            content, links=self._with_links, images=self._with_images, on_one_line=on_one_line
        )

    def _forms(self, block: Block) -> tuple[str, str]:
        """The block in Markdown and in text."""
        content = block.content
        match block.kind:
            case Kind.TEXT:
                if content.isascii():
                    return as_markdown(content), content
                if block.repeats_link:
                    content = marks.LINKS.sub(r"\1", content)
                content = self._tidy(content, False)
                return as_markdown(content), as_text(content)
            case Kind.HEADING:
                content = self._tidy(_BOLD.sub("", content), True)
                heading = as_markdown(content, starts_line=False)
                return heading and f"{'#' * block.level} {heading}", as_text(content)
            case Kind.LABEL:
                content = _EMPHASIS.sub("", content)
                if not block.linked and not content.startswith(marks.CODE):
                    content = f"{marks.BOLD}{content}{marks.BOLD_END}"
                content = self._tidy(content, True)
                return as_markdown(content), as_text(content)
            case Kind.CODE:
                fence = "`" * (max(map(len, _TICKS.findall(content)), default=2) + 1)
                return f"{fence}{block.language}\n{content}\n{fence}", content
            case Kind.FORMULA:
                return f"$${safe_tex(content)}$$", f"$${content}$$"
            case Kind.RULE:
                return "***" if block.nests else "---", ""
            case Kind.ROW:
                cells = [self._tidy(cell, True).strip() for cell in block.cells]
                written = [as_markdown(cell, starts_line=False, in_cell=True) for cell in cells]
                row = f"| {' | '.join(written)} |"
                if block.level:
                    row += f"\n|{' --- |' * len(cells)}"
                return row, "\t".join(map(as_text, cells))

    def _add_markdown(self, block: Block, markdown: str) -> None:
        first = rest = between = label = ""
        begins: Nest | None = None
        for nest in block.nests:
            indent = " " * len(nest.marker) if nest.group else nest.marker
            if nest in self._started:
                first += indent
                between += indent
            else:
                self._started.add(nest)
                first += nest.marker
                label += nest.label
                begins = begins or nest
            rest += indent
        if label:
            markdown = label + ("" if block.kind is Kind.TEXT else "\n\n") + markdown
        if self._markdown:
            is_tight = (block.cells or begins) and self._is_tight(block, begins)
            gap = "\n" if is_tight else f"\n{between.rstrip()}\n"
            self._markdown.append(gap)
            self._line += gap.count("\n")
        if self.page:
            self._pages.setdefault(self.page, self._line)
        if block.anchor:
            self._anchors.append((self._line, block.anchor))
        self._line += markdown.count("\n")
        if rest and "\n" in markdown:
            head, *lines = markdown.split("\n")
            markdown = "\n".join(
                [head, *(rest + line if line else rest.rstrip() for line in lines)]
            )
        self._markdown.append(first + markdown)
        self._previous = block
        self._previous_began_item = begins is not None and block.nests[-1].group is not None

    def _is_tight(self, block: Block, begins: Nest | None) -> bool:
        previous = self._previous
        if previous is None:
            return False
        if _continues_table(previous, block):
            return True
        if begins is None or begins.group is None or not self._previous_began_item:
            return False
        if previous.kind not in (Kind.TEXT, Kind.LABEL) or not _shares_list(previous, block):
            return False
        # Only a list that starts at 1 can interrupt a paragraph.
        return begins.marker in ("- ", "1. ") or any(
            n.group is begins.group for n in previous.nests
        )


def _continues_table(previous: Block, block: Block) -> bool:
    return bool(block.cells and previous.cells) and block.box.parent is previous.box.parent


def _shares_list(previous: Block, block: Block) -> bool:
    for before, now in zip(previous.nests, block.nests, strict=False):
        if now.group is not None or before is not now:
            return now.group is not None and before.group is now.group
    return False
