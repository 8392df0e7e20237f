"""Paging and searching UTF-8 text by byte offset, without ever splitting a character."""

from typing import Any

from ..._wire.errors import InvalidArgsError
from ..chromium.devtools import Json

MAX_COUNTED = 100_000


def clamp(value: int, low: int, high: int) -> int:
    return max(low, min(value, high))


def _character_start(data: bytes, offset: int) -> int:
    offset = clamp(offset, 0, len(data))
    while offset < len(data) and data[offset] & 0xC0 == 0x80:
        offset -= 1
    return offset


def utf8_page(data: bytes, offset: int, size: int) -> tuple[str, int, int]:
    """The text in `size` bytes from `offset`, its start and its end. At least one character."""
    start = _character_start(data, offset)
    while (end := _character_start(data, start + size)) == start < len(data):
        size += 1
    return data[start:end].decode(), start, end


def compile_pattern(pattern: str, ignore_case: bool) -> Any:
    """A pattern that matches in linear time, with `^` and `$` at each line."""
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.case_sensitive, options.log_errors = not ignore_case, False
    try:
        return re2.compile(f"(?m){pattern}".encode(), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise InvalidArgsError(f"the pattern is not valid: {cause}") from None


def search(pattern: Any, data: bytes, context: int, limit: int) -> Json:
    """The first `limit` matches with their surroundings, and how many there are."""

    def text(start: int, end: int) -> str:
        return data[_character_start(data, start) : _character_start(data, end)].decode()

    matches, count = [], 0
    for match in pattern.finditer(data):
        start, end = match.span()
        if start == end:
            continue
        count += 1
        if count <= limit:
            before, after = text(start - context, start), text(end, end + context)
            matches.append(
                {"offset": start, "match": text(start, end), "before": before, "after": after}
            )
        if count == MAX_COUNTED:
            break
    return {"matches": matches, "match_count": count, "matches_capped": count > limit}
