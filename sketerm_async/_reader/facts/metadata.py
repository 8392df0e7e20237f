"""Chooses each value of `Metadata` among what a page declares and what it shows."""

import re
from collections.abc import Iterable
from itertools import chain

from ..article import Metadata
from ..layout.blocks import Block, Layout
from ..tree.nodes import Head
from ..writing.inline import as_text, tidy
from .credits import Credits, person
from .dates import iso_date
from .declared import Declared, clean

_OPEN_GRAPH = ("og:", "article:", "book:", "profile:", "music:", "video:", "product:")
_AUTHOR = ("citation_author", "author", "article:author", "dc.creator", "parsely-author")
_PUBLISHED = (
    *("article:published_time", "datepublished", "citation_publication_date", "citation_date"),
    *("dc.date.issued", "dcterms.issued", "dcterms.created", "dc.date", "date", "pubdate"),
    *("publishdate", "publish_date", "publish-date", "og:published_time", "parsely-pub-date"),
)
_MODIFIED = (
    *("article:modified_time", "datemodified", "og:updated_time", "dcterms.modified"),
    "last-modified",
)
_SEPARATOR = re.compile(r"(?<!\s)\s++(?:[-|–—·•»/]+\s+|\|\s*|::\s+)|\|\s*")
_NOT_WORD = re.compile(r"[\W_]+")
_WORD = re.compile(r"\w{4,}")
_DATE_IN_URL = re.compile(r"/((?:19|20)\d\d[/-]\d\d[/-]\d\d)[/-]")
_DIRECTIVE = re.compile(r"[\w-]+(?:\s*:\s*[^,]+)?")


def metadata_of(head: Head, declared: Declared, layout: Layout, content: list[Block]) -> Metadata:
    things = declared.works + declared.pages
    site_name = _first(declared.meta("og:site_name", "application-name"))
    title, heading = _title(head, declared, layout, content, site_name)
    credits = Credits(layout, content, heading)
    canonical = _first(url for rel, url in head.links if "canonical" in rel.split())
    published = chain(
        declared.values(declared.works, "datePublished"),
        declared.meta(*_PUBLISHED),
        credits.dates(modified=False),
        declared.values(declared.pages, "datePublished"),
        declared.values(declared.works, "dateCreated"),
        _DATE_IN_URL.findall(canonical or head.url),
    )
    modified = chain(
        declared.values(things, "dateModified"),
        declared.meta(*_MODIFIED),
        credits.dates(modified=True),
    )
    languages = chain(
        [clean(head.language)],
        declared.meta("content-language", "og:locale", "dc.language"),
        declared.values(things, "inLanguage"),
    )
    descriptions = declared.meta("description", "og:description", "twitter:description")
    directives = _DIRECTIVE.findall(",".join(declared.meta("robots")).lower())
    return Metadata(
        title=title,
        author=_author(declared, credits, site_name),
        published=_first(map(iso_date, published)),
        modified=_first(map(iso_date, modified)),
        language=_first(language.replace("_", "-") for language in languages),
        description=_first(chain(descriptions, declared.values(things, "description"))),
        canonical_url=canonical,
        site_name=site_name,
        robots=tuple(dict.fromkeys(directive.strip() for directive in directives)),
        open_graph={k: v[0] for k, v in declared.metas.items() if k.startswith(_OPEN_GRAPH)},
        json_ld=tuple(declared.json_ld),
    )


def _first(values: Iterable[str | None]) -> str | None:
    return next(filter(None, values), None)


def _key(text: str) -> str:
    return _NOT_WORD.sub("", text).lower()


def _title(
    head: Head, declared: Declared, layout: Layout, content: list[Block], site_name: str | None
) -> tuple[str | None, Block | None]:
    """The title, and the heading that shows it."""
    said = [
        *declared.values(declared.works, "headline"),
        *declared.meta("og:title", "twitter:title"),
        clean(head.title),
    ]
    keys, site, kept = [_key(title) for title in said], _key(site_name or ""), set(content)

    # A title mostly ends in the name of the site.
    sites = {site, *map(_key, _SEPARATOR.split(head.title)[1:][-1:])} - {*keys}
    words = set(_WORD.findall(" ".join(said).lower()))

    def merit(heading: Block) -> tuple[int, int]:
        key = _key(heading.words)
        is_said = any(key in title and len(key) * 3 > len(title) for title in keys)
        points = 2 * is_said + (heading in kept) - 4 * (key in sites)
        if heading.level == 1:
            points += 1 + (not words or not words.isdisjoint(_WORD.findall(heading.words.lower())))
        return points, len(key) * is_said

    headings = [block for block in layout.blocks if 0 < block.level < 4 and not block.cells]
    best = max(headings[:50], key=merit, default=None)
    if best is not None and merit(best)[0] >= 2:
        return as_text(tidy(best.content, links=False, images=False, on_one_line=True)), best
    title = _first(said)
    if title is None:
        return None, None
    parts = [part for part in _SEPARATOR.split(title) if _key(part) not in ("", site)] or [title]
    return (parts[0] if len(parts[0]) * 2 >= max(map(len, parts)) else max(parts, key=len)), None


def _author(declared: Declared, credits: Credits, site_name: str | None) -> str | None:
    """A site often declares itself the author of what its byline gives to a person."""
    sources = [declared.values(declared.works, "author"), *map(declared.meta, _AUTHOR)]
    said = [dict.fromkeys(filter(None, map(person, source))) for source in sources]
    names = ["; ".join(each) for each in said if each]
    site = _key(site_name or "") or "?"
    people = [name for name in names if site not in _key(name) and _key(name) not in site]
    is_article = bool(declared.works) or "article" in declared.meta("og:type")
    return _first(
        chain(
            (name for name in people if " " in name),
            credits.authors_near(),
            people,
            credits.authors_far() if is_article else (),
            names if is_article else (),
        )
    )
