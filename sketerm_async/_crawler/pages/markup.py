"""What a page's markup says to a crawler, about itself and about its links."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple
from urllib.parse import parse_qsl

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ..._reader.selecting import select
from ..._reader.tree.parsing import parse_html
from ..._reader.tree.urls import Urls, links_of
from ..._wire.page.matches import Selector
from ..results import CrawlResult
from . import pagination
from .actions import action_of_link

_MAY_DIRECT = re.compile(rb"""content\s*=\s*["']?[^>"']*\b(?:noindex|nofollow|none)\b""")
_WITH_VALUE = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_LINK_HEADER = re.compile(r"<([^<>]*)>([^<]*)")
_REL_NEXT = re.compile(r"""rel\s*=\s*["']?(?:[\w ]* )?next\b""", re.IGNORECASE)
_MAY_BE_NEXT = re.compile(_REL_NEXT.pattern.encode())
_PHOTO = re.compile(r"^data:|\.(?:jpe?g|webp|avif)\b", re.IGNORECASE)
_LINKS = "a[href], area[href]"


class MarkupOptions(NamedTuple):
    follow: Selector | None = None
    has_login: bool = False
    dedupe: bool = False


class Markup(NamedTuple):
    nofollow: frozenset[str] = frozenset()
    actions: Mapping[str, str] = {}
    """The links that say that they log out or change something, and which of the two."""
    next_pages: tuple[str, ...] = ()
    """Of the listing that this page is a part of."""
    more_links: tuple[str, ...] = ()
    """What the page leads to besides its links: `rel=next`, and frames that it does not hold."""
    chosen: tuple[str, ...] | None = None
    """The links that `follow` selects."""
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
    if _MAY_DIRECT.search(_lowered(result.html)):
        for meta in parse_html(result.html, scripting=False).css("meta[name][content]"):
            if meta.attrs.sget("name").lower() in ("robots", token):
                words.update(re.split(r"[\s,]+", meta.attrs.sget("content").lower()))
    return words | {"noindex", "nofollow"} if "none" in words else words


def markup_of(
    result: CrawlResult, options: MarkupOptions, nofollow: Iterable[str] | None = None
) -> Markup:
    """Most pages need no more than their head parsed, or not even that.

    `nofollow` has the links that are marked so, if they are known already.
    """
    url = result.final_url
    candidates = pagination.other_pages(url, result.links)
    is_html = result.rendered or "html" in (result.content_type or "html")
    lowered = _lowered(result.html) if is_html else b""
    head_end = max(lowered.find(b"<body"), 0)
    has_frames = not result.rendered and (b"<iframe" in lowered or b"<frame" in lowered)
    needs_nofollow = nofollow is None and b"nofollow" in lowered
    needs_body = any(options) or candidates or has_frames or needs_nofollow
    if needs_body or _MAY_BE_NEXT.search(lowered, head_end):
        source = result.html if is_html else ""
    else:
        source = result.html[:head_end] if b"next" in lowered[:head_end] else ""
    pairs = _LINK_HEADER.findall(result.headers.get("link", ""))
    onward = [Urls(url).absolute(target) for target, about in pairs if _REL_NEXT.search(about)]
    markup = Markup()
    if source:
        tree, lowered = parse_html(source, scripting=False), lowered[: len(source)]
        urls = Urls(url)
        if b"<base" in lowered and (base := tree.css_first("base[href]")):
            urls = Urls(urls.absolute(base.attrs.sget("href")) or url)
        markup = _parsed(tree, urls, lowered, result, candidates, options)
        if needs_nofollow:
            nofollow = (
                link for link, is_endorsed in links_of(tree, urls).items() if not is_endorsed
            )
    elif options.follow:
        markup = Markup(chosen=())
    onward = [each for each in (*onward, *markup.next_pages) if each.startswith("http")]
    listed = pagination.other_pages(url, onward) or [
        each for each in candidates if pagination.is_numbered_next(url, each)
    ]
    # A manual's next chapter is one of many known links. A cursor in a path is the only way on.
    return markup._replace(
        nofollow=frozenset(nofollow or ()),
        next_pages=tuple(dict.fromkeys(listed or (onward if not is_html else ()))),
        more_links=(*onward, *markup.more_links),
    )


def _lowered(html: str) -> bytes:
    """A byte for each character. These are lowered and searched several times as fast as text."""
    return html.encode("ascii", "replace").lower()


def _parsed(
    tree: LexborHTMLParser,
    urls: Urls,
    lowered: bytes,
    result: CrawlResult,
    candidates: list[str],
    options: MarkupOptions,
) -> Markup:
    def find(word: bytes, selector: str) -> list[LexborNode]:
        """A search of the tree takes much longer than one of the source."""
        return tree.css(selector) if word in lowered else []

    def targets(nodes: Iterable[LexborNode]) -> Iterator[str]:
        written = (each.attrs.get("href") or each.attrs.get("src") for each in nodes)
        return filter(None, (urls.absolute(each) for each in written if each))

    onward = list(targets(find(b"next", "[rel~=next i]:is(a, area, link)")))
    actions, may_be_next = {}, set(() if onward else candidates)
    for link in tree.css(_LINKS) if options.has_login or may_be_next else ():
        url = urls.absolute(link.attrs.sget("href"))
        if url in may_be_next and _is_next(link):
            onward.append(url)
        is_asked = options.has_login and url.startswith(("http://", "https://"))
        if is_asked and (action := action_of_link(url, _names(link), link.attributes, _look(link))):
            actions[url] = action
    frames = () if result.rendered else targets(find(b"frame", "frame[src], iframe[src]"))
    markup = Markup(actions=actions, next_pages=tuple(onward), more_links=tuple(frames))
    if options.follow and tree.root:
        matches = select(tree.root, options.follow)
        inner = (each for match in matches for each in (match, *match.css(_LINKS)))
        links = (each for each in inner if each.tag in ("a", "area", "link", "frame", "iframe"))
        markup = markup._replace(chosen=tuple(dict.fromkeys(targets(links))))
    if not options.dedupe:
        return markup
    ids = {each.attrs.sget("id") for each in tree.css(":is(h1, h2, h3, h4, h5, h6)[id]")}
    return markup._replace(
        canonical=next(targets(tree.css("link[rel~=canonical i][href]")), None),
        anchor_keys=_anchor_keys(result.final_url, result.links, ids),
    )


def _names(link: LexborNode) -> list[str]:
    picture = link.css_first("img[alt]")
    names = [link.text()[:200], link.attrs.sget("aria-label"), link.attrs.sget("title")]
    return [*names, picture.attrs.sget("alt")] if picture else names


def _look(link: LexborNode) -> str:
    """The names that a link with no words gives its icons. A font may draw one from a word."""
    text = link.text().strip()
    is_icon = len(text) < 3 or link.css_first("svg title, [class*=material-]") is not None
    if not is_icon or len(text.split()) > 1:
        return ""
    parts = link.css("*")[:8]
    names = (each.attrs.sget(name) for each in parts for name in ("class", "data-icon", "name"))
    files = (
        each.attrs.sget("src") or each.attrs.sget("href") or each.attributes.get("xlink:href") or ""
        for each in parts
        if each.tag in ("img", "use")
    )
    icons = (file.rpartition("/")[2] for file in files if not _PHOTO.search(file))
    return " ".join([text, *names, *icons])


def _is_next(link: LexborNode) -> bool:
    classes = f"{link.attrs.sget('class')} {link.parent.attrs.sget('class') if link.parent else ''}"
    return pagination.says_next(_names(link)) or "next" in re.split(r"[\s_-]+", classes.lower())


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
