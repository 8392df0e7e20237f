"""Cuts Markdown into parts that can each be read, and cited, alone."""

import bisect
import hashlib
import itertools
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from os.path import commonprefix
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

import msgspec

from .._wire.collection import no_collection
from .._wire.errors import InvalidArgsError
from .._wire.public import public

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

DEFAULT_MAX_CHARS = 2000

# Code, a link or a formula stays in one piece.
_WORD = re.compile(
    r"(?:\\.|(`+).{1,2000}?\1|!?\[[^\n]{0,500}?\]\([^\s]*\)|\$\S[^$\n]{0,500}(?<=\S)\$"
    r"|~~[^~\n]{1,200}~~|[^\s。])+。?\s*|[\s。]+"
)
_SENTENCE_END = re.compile(r"""[.!?。]["”')*]*\s*$|\n""")
_INLINE_SYNTAX = re.compile(r"[\\`*_~\[<&\n]")
_MARKER = re.compile(r"- |\d+\. ")
_LEAD = re.compile(r"(?:[ >]|- |\d+\. )*")
_UNCUTTABLE = re.compile(r"`|\]\(|\$")
_ONLY_HEADINGS = re.compile(r"(?:(?:[ >]|- |\d+\. )*+(?:#{1,6} .*)?\n)++")
# A chunk within a section is known by how it starts.
_NAMING_CHARS = 40
# The places where a section can be cut, from the last to be chosen to the first.
_BETWEEN_WORDS, _BETWEEN_SENTENCES, _BETWEEN_BLOCKS = 1, 2, 3


@public
class Chunk(msgspec.Struct, frozen=True, kw_only=True):
    """A part of an article, from `Article.chunks`."""

    markdown: str
    headings: tuple[str, ...]
    """The headings that it is under, outermost first."""
    url: str
    """The page's URL, with the fragment of the nearest heading that has one."""
    id: str = ""
    """32 hex digits made from the page's URL and the section. Edits elsewhere do not change it."""
    hash: str = ""
    """The SHA-256 of `markdown`."""
    index: int = 0
    """The position among the article's chunks, from 0."""
    page: int | None = None
    """In a PDF, the page that it starts on, counted from 1."""
    language: str | None = None
    date: str | None = None
    """When the article was last modified, or else published, in ISO 8601."""


class Source(NamedTuple):
    markdown: str
    url: str
    anchors: dict[int, str]
    pages: Sequence[tuple[int, int]]
    language: str | None
    date: str | None


class Size(NamedTuple):
    limit: int
    overlap: int
    length: Callable[[str], int]

    def fits(self, text: str) -> bool:
        """With room for the overlap."""
        return self.length(text.rstrip()) <= self.limit - self.overlap


class _Piece(NamedTuple):
    text: str
    line: int
    # For a row, the header that it needs if it starts a chunk.
    header: str = ""
    cut: int = _BETWEEN_BLOCKS
    is_prose: bool = False
    is_within_line: bool = False
    # For one within a line, the indent that its paragraph's further lines have.
    margin: str = ""


class _Block(msgspec.Struct, gc=False):
    """A block of Markdown, with its lines. `content` is that of a paragraph or a heading."""

    type: str
    tag: str
    start: int
    end: int
    children: list["_Block"] = []
    content: str = ""


class _Section(NamedTuple):
    path: list[tuple[int, str, str]]
    pieces: list[_Piece]


def size_of(
    max_chars: int | None, max_length: int | None, length: Callable[[str], int] | None, overlap: int
) -> Size:
    if (max_length is None) != (length is None) or None not in (max_chars, max_length):
        raise InvalidArgsError("give either max_chars, or max_length with length")
    name, limit = ("max_chars", max_chars) if max_length is None else ("max_length", max_length)
    limit = DEFAULT_MAX_CHARS if limit is None else limit
    if type(limit) is not int or limit < 1:
        raise InvalidArgsError(f"{name} must be a whole number above 0, not {limit!r}")
    if type(overlap) is not int or not 0 <= overlap <= limit // 2:
        raise InvalidArgsError(f"overlap must be from 0 to half of {name}, not {overlap!r}")
    if length is not None and not (callable(length) and isinstance(length("a"), int)):
        raise InvalidArgsError("length must be a function from a text to a whole number")
    return Size(limit, overlap, length or len)


def cut(source: Source, size: Size) -> list[Chunk]:
    chunks: list[Chunk] = []
    names: Counter[tuple[str, ...]] = Counter()
    page, _, route = source.url.partition("#")
    address = source.url if route.startswith(("/", "!")) else page
    for path, pieces in _sections(source, size):
        headings = tuple(title for _, title, _ in path)
        nearest = next((anchor for *_, anchor in reversed(path) if anchor), "")
        # The page's own title is above every section, and an edit of it is none of theirs.
        section = tuple(title for level, title, _ in path if level > 1 or len(path) == 1)
        section = () if not chunks and len(path) == 1 and path[0][0] == 1 else section
        before: list[_Piece] = []
        for group in _grouped(pieces, size):
            if not (own := _joined(group)):
                continue
            name = (*section, own[:_NAMING_CHARS] if before else "")
            names[name] += 1
            text = _with_overlap(own, before, group[0], size)
            first, before = group[0], group
            anchor = "" if first.is_within_line else source.anchors.get(first.line)
            anchor = quote(anchor or nearest, safe="!$&'()*+,/:;=?@%")
            at = bisect.bisect_right(source.pages, first.line, key=lambda pair: pair[0])
            chunk = Chunk(
                markdown=text,
                headings=headings,
                url=f"{page}#{anchor}" if anchor else source.url,
                id=_digest("\n".join([address, *name, str(names[name])]))[:32],
                hash=_digest(text),
                index=len(chunks),
                page=source.pages[max(at - 1, 0)][1] if source.pages else None,
                language=source.language,
                date=source.date,
            )
            chunks.append(chunk)
    return chunks


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


@cache
def _parser(*, reads_inline: bool) -> "MarkdownIt":
    # Slow to import, and most programs never need it.
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 100})
    parser.enable(["table", "strikethrough"])
    if not reads_inline:
        parser.disable(["inline", "text_join"])
    # It sets itself up as it is first used, which two threads must not do at once.
    parser.parse("a")
    return parser


@no_collection()
def _outline(markdown: str) -> _Block:
    path = [_Block("root", "", 0, 0)]
    for token in _parser(reads_inline=False).parse(markdown):
        if token.nesting < 0:
            path.pop()
        elif token.type == "inline":
            path[-1].content = token.content
        else:
            start, end = token.map or (0, 0)
            block = _Block(token.type.removesuffix("_open"), token.tag, start, end)
            path[-1].children.append(block)
            path += [block] * token.nesting
    return path[0]


def _title(content: str) -> str:
    if not _INLINE_SYNTAX.search(content):
        return content
    words = _parser(reads_inline=True).parseInline(content)[0].children or []
    return "".join(word.content for word in words if word.type != "image").strip()


def _sections(source: Source, size: Size) -> list[_Section]:
    """A heading with no text of its own goes with the next section, or else with the last."""
    cutter = _Cutter(source.markdown, size)
    spans = list(_spans(_outline(source.markdown), 0, len(cutter.lines)))
    last = max((at for at, span in enumerate(spans) if span[0].type != "heading"), default=-1)
    trailing = "".join(cutter.lines[spans[last][2] :]) if last >= 0 else ""
    sections: list[_Section] = []
    path: list[tuple[int, str, str]] = []
    headings: list[_Piece] = []
    for at, (node, start, end) in enumerate(spans[: last + 1]):
        if node.type == "heading":
            level, title = int(node.tag[1]), _title(node.content)
            anchor = source.anchors.get(start, "")
            path = [*(each for each in path if each[0] < level), (level, title, anchor)]
            headings.append(_Piece("".join(cutter.lines[start:end]), start))
            continue
        lead, tail = "".join(each.text for each in headings), trailing * (at == last)
        above = lead or (_last_heading(sections[-1].pieces) if sections else "")
        pieces = cutter.pieces(node, start, end, above, tail)
        if headings or not sections:
            sections.append(_Section(path, []))
        if headings:
            # It leads to the section's own heading, which is the last.
            sections[-1].pieces.append(_Piece(lead, headings[-1].line))
        sections[-1].pieces.extend(pieces)
        if tail.strip():
            sections[-1].pieces.append(_Piece(tail, end))
        headings = []
    return sections


def _spans(parent: _Block, start: int, end: int) -> Iterator[tuple[_Block, int, int]]:
    """Each child with its lines. Between them they have all from `start` to `end`."""
    children = parent.children
    starts = [start, *(child.start for child in children[1:]), end]
    return zip(children, starts, starts[1:], strict=False)


class _Cutter:
    def __init__(self, markdown: str, size: Size) -> None:
        self.lines = [f"{line}\n" for line in markdown.split("\n")]
        self._size = size

    def pieces(self, node: _Block, start: int, end: int, lead: str, tail: str) -> list[_Piece]:
        """The largest parts that fit. Headings go with them: `lead` the first, `tail` the last."""
        text = "".join(self.lines[start:end])
        is_prose = node.type == "paragraph" and not node.content.startswith("$$")
        if self._size.fits(lead + text + tail):
            return [_Piece(text, start, is_prose=is_prose or not re.search(r"```|\||\$\$", text))]
        if (
            node.type in ("bullet_list", "ordered_list", "list_item", "blockquote")
            and node.children
        ):
            pieces: list[_Piece] = []
            for child, first, last in _spans(node, start, end):
                rest = "".join(self.lines[last:end]) if end - last < 10 else "."
                is_last = not rest or _ONLY_HEADINGS.fullmatch(rest)
                own = self.pieces(child, first, last, lead, rest + tail if is_last else "")
                pieces += own
                heading = _last_heading(own)
                lead = lead + heading if heading and len(own) == 1 else heading
            return pieces
        if node.type == "table" and node.end > start + 3:
            header, last = "".join(self.lines[start : start + 2]), node.end - 1
            rows = [_Piece(self.lines[at], at, header) for at in range(start + 3, last)]
            final = _Piece("".join(self.lines[last:end]), last, header)
            return [_Piece(header + self.lines[start + 2], start), *rows, final]
        if not is_prose:
            return [_Piece(text, start)]
        margin = _MARKER.sub(lambda marker: " " * len(marker[0]), _lead(text))
        return [
            _Piece(part, start, "", cut if n else _BETWEEN_BLOCKS, True, n > 0, margin)
            for n, (part, cut) in enumerate(self._sentences(text, lead, tail))
        ]

    def _sentences(self, text: str, lead: str, tail: str) -> Iterator[tuple[str, int]]:
        """Or the words of one that is too long, each with the kind of cut before it."""
        words: list[str] = []
        # The markers of lists and quotations go with the first word.
        markers = _lead(text)
        for match in _WORD.finditer(text, len(markers)):
            words.append(markers + match[0])
            markers, is_last = "", match.end() == len(text)
            if _SENTENCE_END.search(words[-1][-8:]) or is_last:
                if not self._size.fits(lead + (sentence := "".join(words)) + tail * is_last):
                    parts = [part for word in words for part in self._parts(word, lead)]
                else:
                    parts = [sentence]
                yield parts[0], _BETWEEN_SENTENCES
                yield from ((part, _BETWEEN_WORDS) for part in parts[1:])
                words, lead = [], ""

    def _parts(self, word: str, lead: str) -> Iterator[str]:
        """A word that is too long alone, as a run of Thai is, is halved until it fits."""
        half = len(word.rstrip()) // 2
        lead = lead if self._size.fits(lead + "a" * 8) else ""
        if half < 1 or _UNCUTTABLE.search(word) or self._size.fits(lead + word):
            yield word
        else:
            yield from self._parts(word[:half], lead)
            yield from self._parts(word[half:], "")


def _last_heading(pieces: list[_Piece]) -> str:
    """The last piece, if it is only a heading and so goes with whatever comes next."""
    return pieces[-1].text if _ONLY_HEADINGS.fullmatch(pieces[-1].text) else ""


def _grouped(pieces: list[_Piece], size: Size) -> list[list[_Piece]]:
    """Neighbours are joined while they fit, in an order that their own text decides.

    To fill each chunk from the top would let one added sentence move every later cut.
    """
    if size.fits(_joined(pieces)):
        return [pieces]
    # Of each group: where it ends by where it starts, and the reverse.
    ends = {at: at + 1 for at in range(len(pieces))}
    starts = {at + 1: at for at in range(len(pieces))}

    # Those in a list or a quotation start no section, and must not stand alone either.
    is_heading = [bool(_ONLY_HEADINGS.fullmatch(piece.text)) for piece in pieces]
    last = max((at for at, says in enumerate(is_heading) if not says), default=0)

    def is_bound(at: int) -> bool:
        return is_heading[at - 1] or at > last

    def order(at: int) -> tuple[int, int, int]:
        words = (pieces[at - 1].text[-_NAMING_CHARS:] + pieces[at].text[:_NAMING_CHARS]).split()
        # Equal places are shuffled: in their own order, each join would measure a whole chunk.
        tie = at * 2654435761 % 2**32
        kind = 0 if is_bound(at) else pieces[at].cut
        return kind, zlib.crc32("".join(words).encode(errors="replace")), tie

    for at in sorted(range(1, len(pieces)), key=order):
        start, end = starts[at], ends[at]
        if is_bound(at) or size.fits(_joined(pieces[start:end])):
            del ends[at], starts[at]
            ends[start], starts[end] = end, start
    return [pieces[start:end] for start, end in sorted(ends.items())]


def _joined(pieces: list[_Piece]) -> str:
    if pieces and not (pieces[0].margin or pieces[0].header or pieces[0].text[:1] in " >"):
        return _trimmed("".join([piece.text for piece in pieces]))
    parts, margin = list[str](), ""
    for piece in pieces:
        addition = piece.text if parts else piece.header + piece.text
        indent = addition[: len(addition) - len(addition.lstrip(" >"))]
        own = piece.margin if piece.is_within_line else indent
        if margin := commonprefix([margin, own]) if parts else own:  # noqa: RUF071 - no paths
            # Out of its list, an indented block would read as code.
            addition = re.sub(f"(?m)^{margin}", "> " * margin.count(">"), addition)
        parts.append(addition)
    return _trimmed("".join(parts))


def _with_overlap(text: str, before: list[_Piece], first: _Piece, size: Size) -> str:
    """Led by the last sentences of the chunk before, or else its last words, if that is prose."""
    if not (size.overlap and before and before[-1].is_prose):
        return text
    prose = list(itertools.takewhile(lambda piece: piece.is_prose, reversed(before)))[::-1]
    words = [each[0] for each in _WORD.finditer(_joined(prose)[-50 * size.overlap - 500 :])]
    joint = "\n\n" if not first.is_within_line else " " * before[-1].text[-1:].isspace()

    def is_too_long(count: int) -> bool:
        shared = "".join(words[-count:])
        return size.length(shared) > size.overlap or size.length(shared + joint + text) > size.limit

    count = bisect.bisect_left(range(1, len(words) + 1), True, key=is_too_long)
    starts = range(len(words) - count, len(words))
    whole = (at for at in starts if not at or _SENTENCE_END.search(words[at - 1][-8:]))
    shared = "".join(words[next(whole, starts.start) :]).strip()
    return shared + joint + text if shared else text


def _lead(line: str) -> str:
    """The indent and the markers of lists and quotations at the start of a line."""
    return str(_LEAD.findall(line[:200])[0])


def _trimmed(text: str) -> str:
    text = text.strip()
    return re.sub(r"(?:\n[> ]*)+\Z", "", text) if text.endswith(">") else text
