"""What a read returns."""

from collections.abc import Callable
from typing import Any

import msgspec

import sketerm_async

from .._wire.public import public


@public
class Metadata(msgspec.Struct, frozen=True, kw_only=True):
    """A page's author, dates and other metadata. A missing value is None or empty.

    `title` is that of the content, without the site's name. Several authors are joined by "; ".
    `published` and `modified` are ISO 8601: a date, with its time where the page gives one.
    `robots` has the directives of its robots `meta` elements in lower case. `open_graph` has the
    first value of each property, by its full name, such as "og:image". `json_ld` has each item of
    its JSON-LD scripts.
    """

    title: str | None = None
    author: str | None = None
    published: str | None = None
    modified: str | None = None
    language: str | None = None
    description: str | None = None
    canonical_url: str | None = None
    site_name: str | None = None
    robots: tuple[str, ...] = ()
    open_graph: dict[str, str] = {}
    json_ld: tuple[dict[str, Any], ...] = ()

    def __hash__(self) -> int:
        return hash((self.title, self.canonical_url))


@public
class Article(msgspec.Struct, frozen=True, kw_only=True):
    """What `Page.read` or `read_html` found. It comes from the page, so treat it as untrusted.

    `markdown` starts with the content's top heading, or else with the document's `title`.
    `text` is the same content with no added title, and no markup but what its meaning needs.
    `links` are the absolute URLs in that content, once each and in order. `unread_frames` has the
    address of each frame that was not loaded or did not answer. `anchors` has the fragment that
    leads to each heading or defined term, with its line in `markdown`, counted from 0. `pages` has
    the line at which each page of a PDF starts, with the page's number, counted from 1. `warnings`
    says what could not be read of a document. `omitted` has the text of each block that was left
    out of the main content, except the site's menus.
    """

    url: str
    title: str
    markdown: str
    text: str
    links: tuple[str, ...] = ()
    unread_frames: tuple[str, ...] = ()
    metadata: Metadata = msgspec.field(default_factory=Metadata)
    anchors: tuple[tuple[int, str], ...] = ()
    pages: tuple[tuple[int, int], ...] = ()
    warnings: tuple[str, ...] = ()
    omitted: tuple[str, ...] = ()

    def chunks(
        self,
        *,
        max_chars: int | None = None,
        overlap: int = 0,
        max_length: int | None = None,
        length: Callable[[str], int] | None = None,
    ) -> list["sketerm_async.Chunk"]:
        """The Markdown in parts, for an index: one for each heading, or more for a long section.

        Give `max_chars` (2,000 by default), or else `max_length` with a function that tells the
        `length` of a text, as in tokens. A chunk starts with up to `overlap`, in the same unit, of
        the text before it in its section. Code, a formula and a table's row are never cut, so only
        they make a chunk too long. Each part of a table repeats its header.
        """
        from .chunks import Source, cut, size_of

        source = Source(
            self.markdown,
            self.url,
            dict(self.anchors),
            self.pages,
            self.metadata.language,
            self.metadata.modified or self.metadata.published,
        )
        return cut(source, size_of(max_chars, max_length, length, overlap))

    def __repr__(self) -> str:
        return f"<Article {self.title!r}: {len(self.text):,} characters, {len(self.links)} links>"
