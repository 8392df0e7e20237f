"""Parses HTML, within limits that keep its time in proportion to its size.

The standard has the parser compare each attribute with those before it, look through the open
elements for most tags, and copy each unclosed formatting tag, such as `font`, into every later
paragraph. It cannot be interrupted, so the limits are checked first.
"""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from itertools import accumulate

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from ..._wire.errors import InvalidArgsError

MAX_SOURCE = 64 << 20
MAX_ATTRIBUTES = 1000
# Chromium nests 512.
MAX_OPEN_ELEMENTS = 20_000
# Those that differ in their attributes. The parser forgets all but three that are the same.
MAX_OPEN_FORMATTING = 1000
MAX_COPIES, COPIES_PER_TAG = 100_000, 10

_STEP = 4096
_FORMATTING = ("b", "big", "code", "em", "font", "i", "s", "small", "strike", "strong", "tt", "u")
# With a set of first letters, it is searched for twice as fast.
_FORMATTING_NAME = rb"[bcefistuBCEFISTU](?i:(?<=[bisu])|ig|ode|m|ont|mall|trike|trong|t)"
_FORMATTING_TAG = re.compile(rb"<(/?+)%s[\s>]" % _FORMATTING_NAME)
_WITH_ATTRIBUTES = re.compile(rb"<%s\s[^>]*+" % _FORMATTING_NAME)
# A small page with no more different ones than this is parsed at once.
_FEW = 20
_CHANGE = {b"": 1, b"/": -1}
_ATTRIBUTE = rb"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+"""
# It matches no further than the first tag that has too many attributes.
_WITHIN_LIMIT = re.compile(
    rb"(?:[^<]*+<(?:!--.*?(?:-->|\Z)|(?![a-z])"
    rb"|(?=script|style|textarea)%(tag)s(?:[^<]*+<(?!/script|/style|/textarea))*+|%(tag)s))*+[^<]*+"
    % {b"tag": rb"[^\s/>]++(?:%s){0,%d}+[\s/]*+(?:>|\Z)" % (_ATTRIBUTE, MAX_ATTRIBUTES)},
    re.I | re.S,
)


def parse_html(source: str | bytes, *, scripting: bool = True) -> LexborHTMLParser:
    """With `scripting`, what is in a `noscript` is text. Raises `InvalidArgsError` past a limit."""
    if len(source) > MAX_SOURCE:
        raise InvalidArgsError(f"the HTML is larger than the limit of {MAX_SOURCE >> 20} MiB")
    if isinstance(source, bytes) and source.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        source = source.decode("utf-16", "replace")
    is_text = isinstance(source, str)
    if isinstance(source, str):
        source = source.removeprefix("\ufeff").encode(errors="ignore")
    _check_attributes(source)
    _check_unclosed(source, scripting)
    return _parsed(source, scripting, finds_encoding=not is_text)


def _parsed(source: bytes, scripting: bool, *, finds_encoding: bool = False) -> LexborHTMLParser:
    # With events, each option of a list has all those before it looked at.
    options = LexborDocumentOptions.WO_EVENTS
    return LexborHTMLParser(source, encoding=finds_encoding, scripting=scripting, options=options)


def _check_attributes(source: bytes) -> None:
    """To go through every tag is slow. One with too many is a long stretch with no end tag."""
    start = 0
    while (reach := start + 3 * MAX_ATTRIBUTES) < len(source):
        if (end := source.rfind(b"</", start + 1, reach)) < 0:
            end = end if (end := source.find(b"</", reach)) > 0 else len(source)
            if not _WITHIN_LIMIT.fullmatch(source, start, end):
                # The stretch may have begun inside a script.
                if not _WITHIN_LIMIT.fullmatch(source):
                    raise _too_many_attributes()
                return
        start = end


def _too_many_attributes() -> InvalidArgsError:
    return InvalidArgsError(f"a tag has more than the limit of {MAX_ATTRIBUTES:,} attributes")


def _check_unclosed(source: bytes, scripting: bool) -> None:
    """Only the parser knows what is open. It gets the start of the source where that may be much.

    Each such start has twice the tags of the last, twice the tags that lack an end tag, or room for
    twice the copies.
    """
    tags = source.count(b"<")
    if tags < MAX_OPEN_ELEMENTS:
        if tags**2 < 4 * MAX_COPIES or len(set(_WITH_ATTRIBUTES.findall(source))) <= _FEW:
            return
        levels = [0, *accumulate(map(_CHANGE.__getitem__, _FORMATTING_TAG.findall(source)))]
        if (max(levels) - min(levels)) * tags < MAX_COPIES:
            return
    tags = unclosed = formatting = copies = 0
    most = [4 * MAX_OPEN_ELEMENTS, MAX_OPEN_ELEMENTS, MAX_OPEN_FORMATTING, MAX_COPIES]
    for start in range(0, len(source), _STEP):
        end = start + _STEP
        tags += (count := source.count(b"<", start, end))
        unclosed = max(unclosed + count - 2 * source.count(b"</", start, end), 0)
        signs = _FORMATTING_TAG.findall(source, start, end + len("/strong>"))
        formatting = max(formatting + len(signs) - 2 * signs.count(b"/"), 0)
        copies += max(formatting - COPIES_PER_TAG, 0) * count
        counts = tags, unclosed, formatting, copies
        if any(map(int.__gt__, counts, most)):
            most = [max(limit, 2 * each) for limit, each in zip(most, counts, strict=True)]
            _check_tree(_parsed(source[:end], scripting), tags if copies else None)


def _check_tree(tree: LexborHTMLParser, tags: int | None) -> None:
    """The tree of a source that was cut off. With the number of its `tags`, copies are counted."""
    depth, formatting, last = 0, set[object](), tree.root
    while last is not None:
        depth += last.is_element_node
        if last.tag in _FORMATTING:
            formatting.add((last.tag, *last.attributes.items()))
        # These two gather the attributes of all the tags of their name.
        elif last.tag in ("html", "body") and len(last.attrs) > MAX_ATTRIBUTES:
            raise _too_many_attributes()
        elif last.tag == "template":
            last = next(iter(last.template_fragments()), last)
        # What does not belong in an open table goes before it, and the head before the body.
        last = last.last_child or (last.prev if last.tag in ("table", "body") else None)
    if depth > MAX_OPEN_ELEMENTS:
        raise InvalidArgsError(
            f"the HTML is nested deeper than the limit of {MAX_OPEN_ELEMENTS:,} elements"
        )
    if len(formatting) > MAX_OPEN_FORMATTING:
        raise InvalidArgsError(
            f"the HTML has more than the limit of {MAX_OPEN_FORMATTING:,} different unclosed"
            " formatting tags, such as <font>"
        )
    if tags and len(tree.css("*")) > (limit := MAX_COPIES + COPIES_PER_TAG * tags):
        raise InvalidArgsError(
            "the HTML's unclosed formatting tags, such as <font>, repeat in each paragraph and make"
            f" more than the limit of {limit:,} elements"
        )
