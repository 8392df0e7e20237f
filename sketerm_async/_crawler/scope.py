"""Which links a crawl follows: sites, patterns, depth, and signs of an endless URL space."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Literal, get_args

from .._browser.records.url_patterns import Pattern, matcher
from .._wire.errors import InvalidArgsError
from .pages.actions import action_of_url
from .urls import host_of, path_of

CrawlScope = Literal["site", "host", "any"]
"""Which hosts a crawl may visit. See `crawl`."""
UrlPatterns = Pattern | Iterable[Pattern]
"""One or more patterns for a crawl's `include` or `exclude`."""

MAX_URL_LENGTH = 4096
MAX_SEGMENT_REPEATS = 5
# Stands in for `max_depth` when there is none: a calendar's "next month" never ends.
DEPTH_LIMIT = 1000


def _listed(patterns: UrlPatterns) -> list[Pattern]:
    return [patterns] if isinstance(patterns, str | re.Pattern) else list(patterns)


class Rules:
    """What a crawl's options say about a link, whichever site it is on."""

    def __init__(
        self,
        *,
        include: UrlPatterns = (),
        exclude: UrlPatterns = (),
        max_depth: int | None = None,
        has_login: bool = False,
    ) -> None:
        included, excluded = _listed(include), _listed(exclude)
        self._include = list(map(matcher, included))
        self._exclude = list(map(matcher, excluded))
        self._has_login = has_login
        self.description = [
            list(map(str, included)),
            list(map(str, excluded)),
            max_depth,
            has_login,
        ]
        """As JSON, to tell whether an earlier run had the same."""
        self._max_depth = max_depth

    def refusal(self, url: str, depth: int) -> str | None:
        """Why `url` is not followed at `depth`, or None if it is."""
        if self._max_depth is not None and depth > self._max_depth:
            return "max_depth"
        if any(match(url) for match in self._exclude):
            return "exclude"
        if self._include and not any(match(url) for match in self._include):
            return "include"
        if self._has_login and (action := action_of_url(url)):
            return action
        if self._max_depth is None and depth > DEPTH_LIMIT:
            return "endless_depth"
        if len(url) > MAX_URL_LENGTH:
            return "url_too_long"
        if url.count("/") > MAX_SEGMENT_REPEATS + 2 and _repeats_itself(url):
            return "repeating_path"
        return None


def _repeats_itself(url: str) -> bool:
    """A relative link that resolves anew on every page gives /a/b/a/b/a/b/..."""
    segments = Counter(path_of(url).partition("?")[0].split("/")[1:])
    return max(segments.values()) > MAX_SEGMENT_REPEATS


class Sites:
    """Whether a URL is on the site of a start URL. `is_start_host` looks in the crawl's state."""

    def __init__(self, reach: CrawlScope, is_start_host: Callable[[str], bool]) -> None:
        if reach not in get_args(CrawlScope):
            raise InvalidArgsError(f"scope must be 'site', 'host' or 'any', not {reach!r}")
        self._reach = reach
        self._is_start_host = is_start_host
        self._holds_host = lru_cache(4096)(self._look_up)

    def __contains__(self, url: str) -> bool:
        return self._reach == "any" or self._holds_host(host_of(url))

    def changed(self) -> None:
        """Call after a start host was added."""
        self._holds_host.cache_clear()

    def _look_up(self, host: str) -> bool:
        if self._reach == "host":
            return self._is_start_host(host)
        # Going down from the start host, never up, needs no list of public suffixes: a crawl of
        # ann.github.io stays off bob.github.io.
        while host:
            if self._is_start_host(host) or self._is_start_host(f"www.{host}"):
                return True
            host = host.partition(".")[2]
        return False
