"""Which of the selectors that a page's scripts use match in it, and which in its content."""

import re
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache

from selectolax.lexbor import LexborNode, SelectolaxError

from ..._wire.page.matches import Queries, Query
from ..tree.budget import Budget
from ..tree.parsing import parse_html
from ..tree.search import Search
from .latent import BOUND, WHOLE_PAGE

_MAX_MATCHES = 50
_MAX_TEXTS = 1000
_SNIPPET_CHARS, _SHARED_CHARS = 30, 120
# A text this short is also a part of many words.
_WORD_CHARS = 3
_SURROUNDINGS = ("nav", "header", "footer", "aside", "head")
# The parser adds these where the source has none.
_IMPLIED = ("html", "head", "body", "tbody", "tr", "colgroup")
_PART = re.compile(
    r"""\[\s*([\w-]*)\s*(?:[~|^$*]?=\s*(?:"([^"]*)"|'([^']*)'|([^\s\]]*)))?[^\]]*\]"""
    r"""|"[^"]*"|'[^']*'|[.#:]*[\w-]+|.""",
    re.DOTALL,
)
_WORD = re.compile(r"[a-z0-9_-]+")
# An element is in such a state only by an attribute, or as a list's first option.
_WORDS_OF_STATE = {":disabled": ("disabled",), ":checked": ("checked", "<option")}
_NO_TEXT = ("script", "style", "template", "noscript", "head")


class MatchedPage:
    """Its content is what `markdown` was written from, and what `queries` take."""

    def __init__(self, source: str, markdown: str, queries: Queries | None = None) -> None:
        self._source, self._markdown, self._queries = source, markdown, queries
        self._has_word = dict.fromkeys(_IMPLIED, True)
        self._found: dict[str, list[LexborNode]] = {}

    @cached_property
    def _root(self) -> LexborNode:
        root = parse_html(self._source).root
        assert root is not None
        return root

    @cached_property
    def _search(self) -> Search:
        # The selectors are few and short, so they need no limit.
        return Search(self._root.parser, len(self._source), Budget(sys.maxsize, "matching"))

    @cached_property
    def _lowered(self) -> bytes:
        return self._source.encode("ascii", "replace").lower()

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
        """The source is searched much faster than the tree, and mostly rules a selector out."""
        if selector not in self._found:
            self._found[selector] = []
            if any(all(map(self._has, words)) for words in _needs(selector)):
                with suppress(SelectolaxError):
                    self._found[selector] = self._search.within(self._root, selector)
        return self._found[selector]

    def _has(self, word: str) -> bool:
        if word not in self._has_word:
            forms = _WORDS_OF_STATE.get(word, (word,))
            self._has_word[word] = any(each.encode() in self._lowered for each in forms)
        return self._has_word[word]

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
def _needs(selector: str) -> list[list[str]]:
    """For each of a list's selectors, the words that a page's source must hold to match it."""
    if selector in BOUND:
        selector = selector.removeprefix(":has(> ").removesuffix(")")
    needs: list[list[str]] = [[]]
    depth = 0
    for found in () if "\\" in selector else _PART.finditer(selector.lower()):
        part = found[0]
        depth += (part == "(") - (part == ")")
        if depth:
            continue
        if part == ",":
            needs.append([])
        elif part[0] == "[":
            needs[-1] += _WORD.findall(" ".join(filter(None, found.groups())))
        elif part[0] != ":":
            needs[-1] += _WORD.findall(part)
        elif part in _WORDS_OF_STATE:
            needs[-1].append(part)
    # A long word is the most likely to be missing.
    return [sorted(words, key=len, reverse=True) for words in needs]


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
