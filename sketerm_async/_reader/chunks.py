"""Cuts Markdown into parts that can each be read, and cited, alone."""

import re
from collections.abc import Iterator
from itertools import accumulate
from os.path import commonprefix
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

import msgspec

from .._wire.public import public

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

# Code, a link or a formula stays in one piece.
_WORD = re.compile(
    r"(?:\\.|(`+).{1,2000}?\1|!?\[[^\n]{0,500}?\]\([^\s]*\)|\$\S[^$\n]{0,500}(?<=\S)\$"
    r"|~~[^~\n]{1,200}~~|[^\s。])+。?\s*|[\s。]+"
)
_SENTENCE_END = re.compile(r"""[.!?。]["”')*]*\s*$|\n""")
_MARKER = re.compile(r"- |\d+\. ")
_LEAD = re.compile(r"(?:[ >]|- |\d+\. )*")
_UNCUTTABLE = re.compile(r"`|\]\(|\$")


@public
class Chunk(msgspec.Struct, frozen=True, kw_only=True):
    """A part of an article. `headings` are those above it, from the top, and `url` leads to it."""

    markdown: str
    headings: tuple[str, ...]
    url: str


class _Piece(NamedTuple):
    text: str
    line: int
    # For a row, the header that it needs if it starts a chunk.
    header: str = ""
    is_within_line: bool = False


def cut(markdown: str, url: str, anchors: dict[int, str], max_chars: int) -> list[Chunk]:
    # Slow to import, and most programs never need it.
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 100})
    parser.enable(["table", "strikethrough"])
    tokens = parser.disable("inline").parse(markdown) if markdown else []
    parser.enable("inline")
    cutter = _Cutter(markdown, max_chars)
    chunks: list[Chunk] = []
    path: list[tuple[int, str, str]] = []
    section: list[_Piece] = []

    def finish_section() -> None:
        nearest = next((anchor for *_, anchor in reversed(path) if anchor), "")
        for line, text in _packed(section, max_chars):
            anchor = quote(anchors.get(line, nearest), safe="!$&'()*+,/:;=?@%")
            address = f"{url.partition('#')[0]}#{anchor}" if anchor else url
            chunks.append(Chunk(markdown=text, headings=tuple(h for _, h, _ in path), url=address))
        section.clear()

    for node, start, end in _spans(SyntaxTreeNode(tokens), 0, len(cutter.lines)):
        if node.type == "heading":
            finish_section()
            level = int(node.tag[1])
            words = parser.parseInline(node.children[0].content)[0].children or []
            title = "".join(word.content for word in words if word.type != "image").strip()
            path[:] = [*(h for h in path if h[0] < level), (level, title, anchors.get(start, ""))]
        used = len(section[0].text) if len(section) == 1 and path else 0
        section += cutter.pieces(node, start, end, used)
    finish_section()
    return chunks


def _spans(
    parent: "SyntaxTreeNode", start: int, end: int
) -> Iterator[tuple["SyntaxTreeNode", int, int]]:
    """Each child with its lines. Between them they have all from `start` to `end`."""
    children = parent.children
    starts = [start, *(child.map[0] if child.map else start for child in children[1:]), end]
    return zip(children, starts, starts[1:], strict=False)


class _Cutter:
    def __init__(self, markdown: str, max_chars: int) -> None:
        self.lines = [f"{line}\n" for line in markdown.split("\n")]
        self._offsets = [0, *accumulate(map(len, self.lines))]
        self._max_chars = max_chars

    def pieces(self, node: "SyntaxTreeNode", start: int, end: int, used: int) -> list[_Piece]:
        """The largest parts that fit. `used` is the room taken by a heading just before."""
        fits = self._offsets[end] - self._offsets[start] + used <= self._max_chars
        if not fits and node.type in ("bullet_list", "ordered_list", "list_item", "blockquote"):
            parts = [
                self.pieces(*span, used * (span[1] == start)) for span in _spans(node, start, end)
            ]
            if parts:
                return [piece for part in parts for piece in part]
        text = "".join(self.lines[start:end])
        if fits:
            return [_Piece(text, start)]
        if node.type == "table" and node.map and node.map[1] > start + 3:
            header, last = "".join(self.lines[start : start + 2]), node.map[1] - 1
            rows = [_Piece(self.lines[at], at, header) for at in range(start + 3, last)]
            final = _Piece("".join(self.lines[last:end]), last, header)
            return [_Piece(header + self.lines[start + 2], start), *rows, final]
        if node.type == "paragraph" and not node.children[0].content.startswith("$$"):
            parts_of_text = enumerate(self._sentences(text))
            return [_Piece(part, -1 if n else start, "", n > 0) for n, part in parts_of_text]
        return [_Piece(text, start)]

    def _sentences(self, text: str) -> Iterator[str]:
        words: list[str] = []
        size = self._max_chars
        # The markers of lists and quotations go with the first word.
        lead = _lead(text)
        for match in _WORD.finditer(text, len(lead)):
            word, lead = lead + match[0], ""
            if len(word.rstrip()) > size and not _UNCUTTABLE.search(word):
                words += [word[at : at + size] for at in range(0, len(word), size)]
            else:
                words.append(word)
            if _SENTENCE_END.search(word[-8:]) or match.end() == len(text):
                sentence = "".join(words)
                yield from [sentence] if len(sentence.rstrip()) <= size else words
                words = []


def _packed(pieces: list[_Piece], max_chars: int) -> Iterator[tuple[int, str]]:
    """Pieces joined up to the limit, each result with the line that it starts on."""
    text, line, margin, inner = "", -1, "", ""
    for piece in pieces:
        if text and len(text) + len(piece.text.rstrip()) > max_chars:
            if finished := _trimmed(text):
                yield line, finished
            text = ""
        addition = piece.text if text else piece.header + piece.text
        if not piece.is_within_line:
            own = addition[: len(addition) - len(addition.lstrip(" >"))]
            inner = _MARKER.sub(lambda marker: " " * len(marker[0]), _lead(addition))
        else:
            own = inner
        if not text:
            line, margin = piece.line, own
        if margin := commonprefix([margin, own]):  # noqa: RUF071 - these are no paths
            # Out of its list, an indented block would read as code.
            outdented = "> " * margin.count(">")
            addition = re.sub(f"(?m)^{margin}", outdented, addition)
        text += addition
    if finished := _trimmed(text):
        yield line, finished


def _lead(line: str) -> str:
    """The indent and the markers of lists and quotations at the start of a line."""
    return str(_LEAD.findall(line[:200])[0])


def _trimmed(text: str) -> str:
    return re.sub(r"(?:\n[> ]*)+\Z", "", text.strip())
