"""What a schema asks of a page, and the texts that the page has for it."""

from typing import Any

from msgspec import Struct

MAX_ITEMS = 100_000


class Step(Struct, frozen=True):
    """From each element so far to those that `combinator` leads to and that pass the tests.

    The combinator "" stays on the element. Each of `texts` is in lower case, with single spaces.
    """

    combinator: str
    css: str
    texts: tuple[str, ...] = ()
    has: tuple["Selector", ...] = ()
    unless: tuple["Selector", ...] = ()


class Selector(Struct, frozen=True):
    """Plain `css`, or else `paths` for what not every CSS engine knows, such as `:has-text()`."""

    css: str = ""
    paths: tuple[tuple[Step, ...], ...] = ()


class Query(Struct, frozen=True):
    """With no `selector` it means the item itself. `kind` says where a value is, if no `attribute`
    does: a link's is its target, and a `time` element's date is its `datetime`. With a `label`,
    the value is beside that text. With `fields`, each match is an item.
    """

    selector: Selector | None
    attribute: str | None = None
    kind: str = "text"
    label: str | None = None
    fields: tuple["Query", ...] = ()


class Queries(Struct, frozen=True):
    """One for each schema, whose items it selects. With no selector, the whole page is one.

    Each has an entry in `urls`: a regular expression of RE2 for its pages, or "" for all.
    """

    schemas: tuple[Query, ...]
    urls: tuple[str, ...]


class Text(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """Of one element, as `Article.text` would write it: `~~$89~~ $46^75`.

    An item has no text, but the texts of each of its `fields`.
    """

    text: str
    is_shown: bool = True
    is_for_machines: bool = False
    fields: tuple[tuple["Text", ...], ...] = ()


class Matches(Struct, frozen=True):
    """For each schema its items, or None if it is not for this page."""

    items: list[list[Text] | None]
    url: str
    base: str
    language: str
    json_ld: list[dict[str, Any]]


def for_url(queries: Queries, url: str) -> list[Query | None]:
    """None in place of each that is for other pages. A page with no address is every schema's."""
    import re2  # type: ignore[import-untyped]

    return [
        query if not (pattern and "://" in url) or re2.search(pattern, url) else None
        for query, pattern in zip(queries.schemas, queries.urls, strict=True)
    ]
