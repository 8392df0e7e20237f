"""What a page may skip without having a policy: resource types and URL patterns."""

import re
from collections.abc import Iterable

from ..errors import InvalidArgsError
from .kinds import ResourceType

MAX_URL_PATTERNS = 1000
MAX_URL_PATTERN_LENGTH = 2048

_HAS_SCHEME = re.compile(r"[^/:\s]+://\S+")


def string_tuple(name: str, values: Iterable[str]) -> tuple[str, ...]:
    """`values` without repeats. A lone string is refused: it would be read letter by letter."""
    if not isinstance(values, str | bytes) and isinstance(values, Iterable):
        items = tuple(values)
        if all(isinstance(item, str) for item in items):
            return tuple(dict.fromkeys(items))
    raise InvalidArgsError(f"{name} must be a list of strings, not {values!r}")


def check_resource_types(name: str, values: Iterable[str]) -> tuple[ResourceType, ...]:
    """The types that `values` names, in the wire's order."""
    given = string_tuple(name, values)
    if unknown := [value for value in given if value not in tuple(ResourceType)]:
        raise InvalidArgsError(f"{name}: {unknown[0]!r} is none of {', '.join(ResourceType)}")
    return tuple(kind for kind in ResourceType if kind in given)


def check_skipped_types(values: Iterable[str]) -> tuple[ResourceType, ...]:
    """The types of `skip_resources`."""
    types = check_resource_types("skip_resources", values)
    if ResourceType.DOCUMENT in types:
        raise InvalidArgsError("skip_resources: a page cannot skip its own document")
    return types


def check_url_patterns(values: Iterable[str]) -> tuple[str, ...]:
    """The patterns of `block_urls`, without the blank ones. The browser checks their syntax."""
    patterns = tuple(text.strip() for text in string_tuple("block_urls", values) if text.strip())
    if len(patterns) > MAX_URL_PATTERNS:
        raise InvalidArgsError(
            f"block_urls takes {MAX_URL_PATTERNS} patterns at most: use filter_lists for more"
        )
    for pattern in patterns:
        if len(pattern) > MAX_URL_PATTERN_LENGTH or not _HAS_SCHEME.fullmatch(pattern):
            raise InvalidArgsError(
                f"block_urls: {pattern[:200]!r} must be a URL pattern with a scheme, such as "
                f"'*://*.ads.test/*', of up to {MAX_URL_PATTERN_LENGTH} characters"
            )
    return patterns
