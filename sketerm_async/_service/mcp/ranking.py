"""The passages of some pages that best answer a question, by BM25."""

import bisect
import itertools
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .document import Document

_K1, _B = 1.2, 0.75
_MAX_PASSAGE = 300
_OVERLAP = 60
_SHORT_LINE = 80
_STEM = 5
_FEW_WORDS = 8
_MOSTLY_LINKS = 0.3
# Enough to sink a menu entry below prose on the same subject, and not to hide it.
_PENALTY = 0.3

_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
# Kana, Hangul, Thai, Lao and Khmer: scripts in which spaces do not set words apart.
_UNSPACED = f"{_HAN}\u3041-\u3096\u30a1-\u30fa\u30fc\uac00-\ud7a3\u0e01-\u0edf\u1780-\u17d3"
# `\w` leaves out the combining marks that Indic scripts spell with.
_WORD = re.compile(
    rf"([{_UNSPACED}]+)|(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0981-\u0df3])+"
)
_IDEOGRAPH = re.compile(f"[{_HAN}]")
_LINE = re.compile(r"\S[^\n]*")
_STOP_WORDS = frozenset(
    {"a", "about", "an", "and", "are", "as", "at", "be", "been", "but", "by", "can", "did", "do"}
    | {"does", "for", "from", "had", "has", "have", "how", "i", "if", "in", "into", "is", "it"}
    | {"its", "me", "my", "of", "on", "or", "s", "should", "so", "than", "that", "the", "their"}
    | {"there", "these", "they", "this", "to", "was", "we", "were", "what", "when", "where"}
    | {"which", "who", "why", "will", "with", "would", "you", "your"}
)


class Passage(NamedTuple):
    start: int
    end: int
    terms: int
    weight: float


class Hit(NamedTuple):
    page: int
    """The position of the page among those searched."""
    start: int
    end: int


def _terms(text: str) -> tuple[list[str], float]:
    """The terms of `text`, and about how many words it has."""
    terms, words = [], 0.0
    for match in _WORD.finditer(unicodedata.normalize("NFKC", text).casefold()):
        if run := match[1]:
            # Pairs find words of any length. An ideograph is often a word by itself.
            terms += [run[i : i + 2] for i in range(len(run) - 1)]
            terms += _IDEOGRAPH.findall(run) if len(run) > 1 else [run]
            words += len(run) / 2
        else:
            words += 1
            if match[0] not in _STOP_WORDS:
                terms.append(match[0][:_STEM])
    return terms, words


def _windows(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Overlapping pieces of a long line, cut at spaces where it has any."""
    while end - start > _MAX_PASSAGE:
        limit = start + _MAX_PASSAGE
        space = text.rfind(" ", limit - _OVERLAP, limit + 1)
        stop = space if space > 0 else limit
        yield start, stop
        start = text.find(" ", stop - _OVERLAP - 1, stop) + 1 or stop - _OVERLAP
    yield start, end


def _spans(text: str) -> Iterator[tuple[int, int]]:
    joined: tuple[int, int] | None = None
    for line in _LINE.finditer(text):
        start, end = line.span()
        is_short = end - start < _SHORT_LINE
        if joined and (not is_short or end - joined[0] > _MAX_PASSAGE):
            yield joined
            joined = None
        if is_short:
            joined = (joined[0] if joined else start, end)
        else:
            yield from _windows(text, start, end)
    if joined:
        yield joined


class Index:
    """One page's passages, by the terms in them."""

    def __init__(self, document: Document) -> None:
        self.passages: list[Passage] = []
        self.postings: dict[str, list[tuple[int, int]]] = defaultdict(list)
        self._links = document.link_spans
        self._linked = [0, *itertools.accumulate(end - start for start, end in self._links)]
        for number, (start, end) in enumerate(_spans(document.text)):
            terms, words = _terms(document.text[start:end])
            linked = (self._linked_before(end) - self._linked_before(start)) / (end - start)
            weight = _PENALTY ** ((words < _FEW_WORDS) + (linked > _MOSTLY_LINKS))
            self.passages.append(Passage(start, end, len(terms), weight))
            for term, count in Counter(terms).items():
                self.postings[term].append((number, count))
        self.terms = sum(passage.terms for passage in self.passages)

    def _linked_before(self, offset: int) -> int:
        begun = bisect.bisect_left(self._links, (offset, 0))
        return self._linked[begun] - (max(self._links[begun - 1][1] - offset, 0) if begun else 0)


def rank(indexes: Sequence[Index], question: str, count: int) -> list[Hit]:
    """The best `count` passages, best first. No two overlap."""
    total = sum(len(index.passages) for index in indexes)
    mean_terms = sum(index.terms for index in indexes) / max(total, 1)
    scores: dict[Hit, float] = defaultdict(float)
    for term in dict.fromkeys(_terms(question)[0]):
        holding = sum(len(index.postings.get(term, ())) for index in indexes)
        rarity = math.log(1 + (total - holding + 0.5) / (holding + 0.5))
        for page, index in enumerate(indexes):
            for number, times in index.postings.get(term, ()):
                start, end, terms, weight = index.passages[number]
                saturation = times + _K1 * (1 - _B + _B * terms / mean_terms)
                scores[Hit(page, start, end)] += weight * rarity * times * (_K1 + 1) / saturation
    best: list[Hit] = []
    for hit in sorted(scores, key=lambda hit: (-scores[hit], hit)):
        if not any(h.page == hit.page and h.start < hit.end and hit.start < h.end for h in best):
            best.append(hit)
            if len(best) == count:
                break
    return best
