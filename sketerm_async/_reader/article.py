"""What a read returns."""

from collections.abc import Callable
from typing import Any

import msgspec

import sketerm_async

from .._wire.public import public


@public
class Metadata(msgspec.Struct, frozen=True, kw_only=True):
    """A page's author, dates and other metadata. A missing value is None or empty."""

    title: str | None = None
    """The content's title, without the site's name."""
    author: str | None = None
    """The author, or several joined by "; "."""
    published: str | None = None
    """The publication date in ISO 8601, with the time if the page gives one."""
    modified: str | None = None
    """The date of the last change, in the same format."""
    language: str | None = None
    description: str | None = None
    canonical_url: str | None = None
    site_name: str | None = None
    robots: tuple[str, ...] = ()
    """The directives of the robots `meta` elements, in lower case."""
    open_graph: dict[str, str] = {}
    """The first value of each Open Graph property, by its full name, such as `og:image`."""
    json_ld: tuple[dict[str, Any], ...] = ()
    """The items of the page's JSON-LD scripts."""

    def __hash__(self) -> int:
        return hash((self.title, self.canonical_url))


@public
class Article(msgspec.Struct, frozen=True, kw_only=True):
    """A page's content, from `Page.read`, `read_html` or `read_document`. It is untrusted text."""

    url: str
    title: str
    """The document's title. `metadata.title` has the content's own."""
    markdown: str
    """The content as Markdown. It starts with its top heading, or else with `title`."""
    text: str
    """The content as plain text, with no added title, and markup only where meaning needs it."""
    links: tuple[str, ...] = ()
    """The absolute URLs of the content's links, in order and without duplicates."""
    unread_frames: tuple[str, ...] = ()
    """The URLs of the frames that had not loaded or did not respond."""
    metadata: Metadata = msgspec.field(default_factory=Metadata)
    anchors: tuple[tuple[int, str], ...] = ()
    """For each heading or defined term, its line in `markdown` (from 0) and its URL fragment."""
    pages: tuple[tuple[int, int], ...] = ()
    """For each page of a PDF, the line in `markdown` where it starts, and its number (from 1)."""
    warnings: tuple[str, ...] = ()
    """The parts of a document that could not be read."""
    omitted: tuple[str, ...] = ()
    """The text of each block that was left out of the main content, except the site's menus."""

    def chunks(
        self,
        *,
        max_chars: int | None = None,
        overlap: int = 0,
        max_length: int | None = None,
        length: Callable[[str], int] | None = None,
    ) -> list["sketerm_async.Chunk"]:
        """Split the Markdown into chunks for a search index or a vector store.

        Each heading starts a chunk, and a long section has several. Code, formulas and table rows
        are never split, so they can make a chunk too long. Each part of a table repeats its header.

        Args:
            max_chars: The maximum characters in a chunk, 2,000 by default.
            overlap: How much of the previous chunk of the same section to repeat, in the unit of
                the limit, and at most half of it.
            max_length: The maximum size as `length` measures it, in place of `max_chars`.
            length: A function that measures a text, such as by counting its tokens.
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
