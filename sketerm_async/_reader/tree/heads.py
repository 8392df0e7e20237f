"""What stored HTML says about itself: its base, its title, its metadata and its style sheets."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from . import css
from .cascade import Source
from .conditions import Screen, media_holds
from .nodes import Head
from .streamed import ancestors
from .styles import LIKELY_SHEET
from .urls import Urls

_MAX_SHEETS = 200
# Those that a browser folds in a title. A no-break space is not one.
_SPACES = re.compile(r"[\0-\x20\x7f]+")
_LIKELY = ", ".join(group.selectors for group in css.parse(LIKELY_SHEET).groups)
# Most links of a head are of these kinds, which say nothing about the page.
_LOADS = re.compile("stylesheet|icon|pre(?:load|connect|fetch)").search
_META_NAMES = ("property", "name", "itemprop", "http-equiv")


class HeadElements:
    """They may stand anywhere. A search goes through the whole page, so one finds them all."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree
        self.by_tag: dict[str | None, list[LexborNode]] = defaultdict(list)
        self._styles: list[LexborNode] = []
        # The `rel` and the `href` of each `link`.
        self._links: list[tuple[str, str]] = []
        for each in tree.css(":is(base, link, style, meta, title, script, noscript, template)"):
            if (tag := each.tag) == "link":
                self._add_link(each)
            else:
                (self._styles if tag == "style" else self.by_tag[tag]).append(each)

    def _add_link(self, link: LexborNode) -> None:
        attrs = link.attributes
        if "rel" in attrs and "href" in attrs:
            self._links.append((rel := (attrs["rel"] or "").lower(), attrs["href"] or ""))
            kinds = rel.split()
            if "stylesheet" in kinds and "alternate" not in kinds and "disabled" not in attrs:
                self._styles.append(link)

    def base(self, url: str) -> str:
        # A saved page with no known address may still name its own.
        canonical = (href for rel, href in self._links if "canonical" in rel.split())
        own = url or Urls("").absolute(next(canonical, ""))
        own = own if "://" in own else url
        bases = (each.attrs.sget("href") for each in self.by_tag["base"] if "href" in each.attrs)
        base = Urls(own).absolute(next(bases, ""))
        return base if "://" in base else own

    def head(self, url: str, urls: Urls) -> Head:
        titles = (each.text() for each in self.by_tag["title"] if not _is_inside(each, "svg"))
        head = Head(url, urls.base, _SPACES.sub(" ", next(titles, "")).strip(" "))
        head.language = root.attrs.sget("lang") if (root := self._tree.root) else ""
        for meta in self.by_tag["meta"]:
            if "content" in (attrs := meta.attributes):
                for name in dict.fromkeys(filter(None, map(attrs.get, _META_NAMES))):
                    head.metas.append((name.lower(), attrs["content"] or ""))
        head.links = [(rel, urls.absolute(href)) for rel, href in self._links if not _LOADS(rel)]
        for script in self.by_tag["script"]:
            if script.attrs.sget("type").lower() == "application/ld+json":
                head.json_ld.append(script.text())
        return head

    def styles(self) -> list[LexborNode]:
        return [each for each in self._styles if each.tag == "style"]

    def longest_noscript(self) -> str:
        offers = (each.text() for each in self.by_tag["noscript"] if not _is_inside(each, "head"))
        return max(offers, key=len, default="")

    def sheets(self, urls: Urls, texts: Mapping[str, str], screen: Screen) -> Iterator[Source]:
        """In the order of the cascade. `texts` has those that are linked to, by absolute URL."""
        links = _LinkedSheets(self._tree, texts, screen)
        for element in self._styles:
            attrs = element.attrs
            under = (f"@media {attrs.sget('media')}",) if attrs.sget("media") else ()
            if attrs.sget("type").lower() not in ("", "text/css"):
                continue
            if element.tag == "style":
                yield from links.with_imports((element.text(), under), urls)
            else:
                yield from links.linked(urls.absolute(attrs.sget("href")), under)


class _LinkedSheets:
    def __init__(self, tree: LexborHTMLParser, texts: Mapping[str, str], screen: Screen) -> None:
        self._tree, self._texts, self._screen = tree, texts, screen
        self._seen: set[str] = set()

    def with_imports(self, sheet: Source, urls: Urls) -> Iterator[Source]:
        for written, under in css.imports(sheet[0]):
            yield from self.linked(urls.absolute(written), sheet[1] + under)
        yield sheet

    def linked(self, url: str, under: tuple[str, ...]) -> Iterator[Source]:
        seen = self._seen
        media = (each.removeprefix("@media") for each in under if each.startswith("@media"))
        is_for_screen = all(media_holds(each, self._screen) for each in media)
        if url and is_for_screen and url not in seen and len(seen) < _MAX_SHEETS:
            seen.add(url)
            sheet = self._texts.get(url)
            if sheet is not None:
                yield from self.with_imports((sheet, under), Urls(url))
            elif "" not in seen:
                seen.add("")
                yield from [(LIKELY_SHEET, ())] if self._tree.css_first(_LIKELY) else []


def _is_inside(element: LexborNode, tag: str) -> bool:
    return any(each.tag == tag for each in islice(ancestors(element), 32))
