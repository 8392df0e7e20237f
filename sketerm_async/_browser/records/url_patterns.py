"""Patterns such as `/docs/*`, by which a crawl chooses links and a schema its pages."""

import re
from collections.abc import Callable

import re2  # type: ignore[import-untyped]

from ..._wire.errors import InvalidArgsError

Pattern = str | re.Pattern[str]

_LOOKS_LIKE_REGEX = re.compile(r"\\|^\^|(?:^|/)\.[*+]|\[[^\]]*-[^\]]*\][*+]")


def matcher(pattern: Pattern) -> Callable[[str], object]:
    if isinstance(pattern, re.Pattern):
        return pattern.search
    search: Callable[[str], object] = re2.compile(regex_of(pattern)).search
    return search


def regex_of(pattern: object) -> str:
    """A regular expression of RE2, to search a URL for."""
    if not isinstance(pattern, str) or not pattern:
        raise InvalidArgsError(f"a URL pattern is a string or a compiled regex, not {pattern!r}")
    if _LOOKS_LIKE_REGEX.search(pattern):
        raise InvalidArgsError(
            f"{pattern} looks like a regular expression, but in a URL pattern only * and a final $ "
            "are special: pass re.compile(...), or re:... on the command line"
        )
    parts = pattern.removesuffix("$").split("*")
    # A URL in the frontier holds no space or non-ASCII letter, so neither may the pattern.
    body = ".*".join(re2.escape(re.sub(r"[^!-~]+", _escaped, part)) for part in parts)
    if pattern.startswith("/"):
        body = "^https?://[^/]*" + body
    elif pattern.startswith(("http://", "https://")):
        body = "^" + body
    return body + "$" * pattern.endswith("$")


def _escaped(match: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in match[0].encode())
