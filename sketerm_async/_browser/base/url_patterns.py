"""Choosing requests and addresses: by glob, regular expression or predicate."""

import re
from collections.abc import Callable

from ..._wire.arguments.hooks import UrlFilter
from ..._wire.errors import InvalidArgsError
from ..._wire.urls import join_url, split_url

UrlMatch = str | re.Pattern[str] | Callable[[str], bool]
"""A glob for the whole URL, a compiled pattern to search for in it, or a predicate of it."""

_TOKEN = re.compile(r"\\.|/\*\*+/|\*\*+|.", re.DOTALL)
_WILD = {"*": "[^/]*", "**": ".*", "/**/": "/(?:.*/)?", "{": "(?:", "}": ")"}


def url_matcher(pattern: UrlMatch, base_url: str | None = None) -> Callable[[str], object]:
    """Make a predicate that matches URLs against `pattern`, by the rules of `intercept`.

    A glob that starts with neither `*` nor a scheme is relative to `base_url`.
    """
    return pattern if callable(pattern) else url_pattern(pattern, base_url).search


def url_pattern(pattern: str | re.Pattern[str], base_url: str | None) -> re.Pattern[str]:
    """A glob covers the whole URL: `*` stays within a segment, `**` does not, `{a,b}` is either."""
    if isinstance(pattern, re.Pattern) and isinstance(pattern.pattern, str):
        return pattern
    if not isinstance(pattern, str) or not pattern:
        raise InvalidArgsError("match by a glob, a compiled pattern or a function of the URL")
    if not pattern.startswith("*") and "://" not in pattern:
        if base_url is None:
            raise InvalidArgsError(
                f"{pattern!r} can match no URL: start it with ** or a scheme, or give base_url="
            )
        # Only the start is resolved, since a URL parser would escape the rest of a glob.
        rest = re.sub(r"^(?:\.{0,2}/)*", "", pattern)
        start = join_url(base_url, pattern.removesuffix(rest) or ".")
        pattern = (start or f"{split_url(base_url).scheme}://") + rest
    if re.fullmatch(r"\w+://[^/*]+", pattern):
        pattern += "/"
    parts, depth = [], 0
    for token in _TOKEN.findall(re.sub(r"\*{3,}", "**", pattern)):
        depth += (token == "{") - (token == "}")
        parts.append("|" if token == "," and depth else _WILD.get(token, re.escape(token[-1])))
        if depth < 0:
            raise InvalidArgsError(f"the braces of {pattern!r} do not pair up")
    try:
        return re.compile(rf"\A(?:{''.join(parts)})\Z", re.DOTALL)
    except re.error:
        raise InvalidArgsError(f"the braces of {pattern!r} do not pair up") from None


def url_filter(pattern: UrlMatch, base_url: str | None) -> UrlFilter | None:
    """The same match for the engine to make. None for a function, which only the client has."""
    if callable(pattern):
        return None
    compiled = url_pattern(pattern, base_url)
    return UrlFilter(compiled.pattern, compiled.flags)
