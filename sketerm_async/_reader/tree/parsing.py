"""Parses HTML, within limits that keep its time in proportion to its size."""

from typing import AnyStr

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from ..._wire.errors import InvalidArgsError

MAX_SOURCE = 64 << 20
# The standard has the parser look through all open elements for most tags. Chromium nests 512.
MAX_OPEN_ELEMENTS = 20_000
_STEP = 16_384


def parse_html(source: str | bytes, *, scripting: bool = True) -> LexborHTMLParser:
    """With `scripting`, what is in a `noscript` is text. Raises `InvalidArgsError` past a limit."""
    if len(source) > MAX_SOURCE:
        raise InvalidArgsError(f"the HTML is larger than the limit of {MAX_SOURCE >> 20} MiB")
    if isinstance(source, bytes):
        _check_nesting(source, b"<", b"</")
        return _parsed(source, scripting)
    _check_nesting(source, "<", "</")
    return _parsed(source.removeprefix("\ufeff"), scripting)


def _parsed(source: str | bytes, scripting: bool = True) -> LexborHTMLParser:
    # With events, each option of a list has all those before it looked at.
    options = LexborDocumentOptions.WO_EVENTS
    return LexborHTMLParser(source, encoding=True, scripting=scripting, options=options)


def _check_nesting(source: AnyStr, tag: AnyStr, end_tag: AnyStr) -> None:
    """Only the parser knows what is open. It gets the start of the source where that may be much.

    Each such start has twice the tags of the last, or twice the tags that lack an end tag.
    """
    if len(source) < 3 * MAX_OPEN_ELEMENTS or source.count(tag) < MAX_OPEN_ELEMENTS:
        return
    tags = unclosed = 0
    most_tags, most_unclosed = 4 * MAX_OPEN_ELEMENTS, MAX_OPEN_ELEMENTS
    for start in range(0, len(source), _STEP):
        end = start + _STEP
        tags += (count := source.count(tag, start, end))
        unclosed = max(unclosed + count - 2 * source.count(end_tag, start, end), 0)
        if tags > most_tags or unclosed > most_unclosed:
            most_tags, most_unclosed = max(most_tags, 2 * tags), max(most_unclosed, 2 * unclosed)
            depth, last = 0, _parsed(source[:end]).body
            while last is not None and (last := last.last_child) is not None:
                depth += last.is_element_node
            if depth > MAX_OPEN_ELEMENTS:
                raise InvalidArgsError(
                    f"the HTML is nested deeper than the limit of {MAX_OPEN_ELEMENTS:,} elements"
                )
