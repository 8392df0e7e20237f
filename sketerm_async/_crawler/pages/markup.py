"""What a page's markup says to a crawler, about itself and about its links."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import parse_qsl

from selectolax.lexbor import LexborHTMLParser

from ..._reader.tree.urls import Urls
from ..results import CrawlResult
from .signing_in import SAYS_LOG_OUT

_MAY_DIRECT = re.compile(r"""content\s*=\s*["']?[^>"']*\b(?:noindex|nofollow|none)\b""", re.I)
_WITH_VALUE = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")


class Links(NamedTuple):
    nofollow: frozenset[str] = frozenset()
    log_outs: frozenset[str] = frozenset()
    canonical: str | None = None
    anchor_keys: frozenset[str] = frozenset()
    """The parameters by which a route points to a heading of this page, as in `#/page?id=use`."""


def directives(result: CrawlResult, token: str) -> set[str]:
    """The words of its robots `meta` elements and `X-Robots-Tag` that are meant for us."""
    words: set[str] = set()
    agent = token = token.lower()
    for part in result.headers.get("x-robots-tag", "").lower().split(","):
        name, colon, word = (each.strip() for each in part.rpartition(":"))
        agent = name if colon and not name.startswith(_WITH_VALUE) else agent
        words |= {word} if agent in (token, "robots", "*") else set()
    if _MAY_DIRECT.search(result.html):
        for meta in LexborHTMLParser(result.html).css("meta[name][content]"):
            if meta.attrs.sget("name").lower() in ("robots", token):
                words.update(re.split(r"[\s,]+", meta.attrs.sget("content").lower()))
    return words | {"noindex", "nofollow"} if "none" in words else words


def links_of(result: CrawlResult) -> Links:
    tree = LexborHTMLParser(result.html)
    urls = Urls(result.final_url)
    if base := tree.css_first("base[href]"):
        urls = Urls(urls.absolute(base.attrs.sget("href")) or result.final_url)
    nofollow, followed, log_outs = set[str](), set[str](), set[str]()
    for link in tree.css("a[href]"):
        attrs = link.attrs
        url = urls.absolute(attrs.sget("href"))
        (nofollow if "nofollow" in attrs.sget("rel").lower().split() else followed).add(url)
        names = (link.text()[:200], attrs.sget("aria-label"), attrs.sget("title"))
        if any(SAYS_LOG_OUT(" ".join(name.split())) for name in names):
            log_outs.add(url)
    canonical = tree.css_first("link[rel~=canonical i][href]")
    ids = {each.attrs.sget("id") for each in tree.css(":is(h1, h2, h3, h4, h5, h6)[id]")}
    return Links(
        frozenset(nofollow - followed),
        frozenset(log_outs),
        urls.absolute(canonical.attrs.sget("href")) if canonical else None,
        _anchor_keys(result.final_url, result.links, ids),
    )


def _anchor_keys(url: str, links: Iterable[str], ids: set[str]) -> frozenset[str]:
    """A parameter counts if each of its values, in links to this same route, names a heading."""

    def split(address: str) -> tuple[tuple[str, str], str]:
        page, _, fragment = address.partition("#")
        route, _, query = fragment.partition("?")
        return (page, route.strip("/!")), query

    here = split(url)[0]
    queries = (query for place, query in map(split, links) if place == here)
    pairs = [pair for query in queries for pair in parse_qsl(query)]
    others = {key for key, value in pairs if value not in ids or value.isdecimal()}
    return frozenset(key for key, _ in pairs if key not in others)
