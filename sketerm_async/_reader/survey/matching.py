"""Which of the selectors that a page's scripts use match in it, and which in its content."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from ..._wire.page.matches import Queries, Query
from ..tree.selectors import for_lexbor, selectors_in
from .latent import BOUND, WHOLE_PAGE

_MAX_MATCHES = 50
_MAX_TEXTS = 1000
_SNIPPET_CHARS, _SHARED_CHARS = 30, 120
# A text this short is also a part of many words.
_WORD_CHARS = 3
_SURROUNDINGS = ("nav", "header", "footer", "aside", "head")
# The parser adds these where the source has none.
_IMPLIED = (b"html", b"head", b"body", b"tbody", b"tr", b"colgroup")
_NAME_BYTES = bytes(
    byte if bytes([byte]).isalnum() or byte in b"-_" else 32 for byte in range(256)
).lower()
_NO_TEXT = ("script", "style", "template", "noscript", "head")


class MatchedPage:
    """Its content is what `markdown` was written from, and what `queries` take."""

    def __init__(self, source: str, markdown: str, queries: Queries | None = None) -> None:
        self._source, self._markdown, self._queries = source, markdown, queries

    @cached_property
    def _tree(self) -> LexborHTMLParser:
        return LexborHTMLParser(self._source, scripting=True)

    @cached_property
    def _words(self) -> set[bytes]:
        return {*_words(self._source), *_IMPLIED}

    @cached_property
    def _text(self) -> str:
        return self._markdown.replace("\\", "")

    @cached_property
    def _fields(self) -> tuple[set[int], set[int]] | None:
        """The elements that records come from, and those around them. None if we cannot tell."""
        selectors = [
            selector
            for query in (self._queries.schemas if self._queries else ())
            for selector in _selectors_of(query, "")
        ]
        if not all(selectors):
            return None
        found = [element for selector in selectors for element in self._find(selector)]
        around: set[int] = set()
        for element in found:
            above = element.parent
            while above is not None and above.mem_id not in around:
                around.add(above.mem_id)
                above = above.parent
        return {each.mem_id for each in found}, around

    def matching(self, selectors: Collection[str]) -> set[str]:
        return {each for each in selectors if self._find(each)}

    def in_content(self, selectors: Collection[str]) -> set[str]:
        return {
            each
            for each in selectors
            if each == WHOLE_PAGE or any(map(self._is_content, self._find(each)[:_MAX_MATCHES]))
        }

    def _find(self, selector: str) -> list[LexborNode]:
        if not any(names <= self._words for names in _needs(selector)):
            return []
        try:
            return self._tree.css(for_lexbor(selector))
        except SelectolaxError:
            return []

    def _is_content(self, element: LexborNode) -> bool:
        """An element with no text is where its nearest neighbours with text are."""
        line: list[LexborNode] = [element]
        while line[-1].parent is not None:
            line.append(line[-1].parent)
        if element.tag in ("html", "body") or any(each.tag in _NO_TEXT for each in line):
            return False
        if self._fields is None:
            is_in_main = any(each.tag in ("main", "article") for each in line)
            return is_in_main or not any(each.tag in _SURROUNDINGS for each in line)
        fields, around = self._fields
        if element.mem_id in around or any(each.mem_id in fields for each in line):
            return True
        is_hidden = "hidden" in element.attrs or "none" in element.attrs.sget("style")
        for holder in line[1:] if is_hidden else line:
            if snippets := _snippets(holder):
                # One word of a menu may well be in the content too.
                shared = sum(len(each) for each in snippets if _holds(self._text, each))
                return shared >= min(_SHARED_CHARS, sum(map(len, snippets)) / 2)
        return False


def _selectors_of(query: Query, outer: str) -> Iterator[str]:
    """For each of its values, and empty for one that plain CSS does not find."""
    own = outer if query.selector is None else query.selector.css
    for field in query.fields:
        yield from _selectors_of(field, own)
    if not query.fields and (query.selector or outer or query.label):
        yield "" if query.label else own


@lru_cache(maxsize=4096)
def _needs(selector: str) -> list[frozenset[bytes]]:
    """For each of a list's selectors, the words that a page's source must hold to match it."""
    if selector.startswith('[id="'):
        return [frozenset(_words(selector[5:].partition('"')[0]))]
    if selector in BOUND:
        selector = selector.removeprefix(":has(> ").removesuffix(")")
    return [
        frozenset(word for _, names in each.steps for name in names for word in _words(name))
        for each in selectors_in(selector)
    ]


def _words(text: str) -> list[bytes]:
    return text.encode(errors="ignore").translate(_NAME_BYTES).split()


def _holds(text: str, snippet: str) -> bool:
    if len(snippet) > _WORD_CHARS or snippet not in text:
        return snippet in text
    return re.search(rf"(?<![^\W\d]){re.escape(snippet)}(?![^\W\d])", text, re.ASCII) is not None


def _snippets(element: LexborNode) -> list[str]:
    """The starts of its texts. A table of contents repeats the content's, so links come last."""
    plain: list[str] = []
    linked: list[str] = []
    for node in element.traverse(include_text=True):
        parent = node.parent if node.is_text_node else None
        if parent is None or parent.tag in _NO_TEXT:
            continue
        if text := " ".join((node.text_content or "")[:400].split()):
            line = (parent, parent.parent, parent.parent and parent.parent.parent)
            is_linked = any(each and each.tag == "a" for each in line)
            (linked if is_linked else plain).append(text[:_SNIPPET_CHARS])
            if len(plain) > _MAX_TEXTS:
                break
    return plain or linked
