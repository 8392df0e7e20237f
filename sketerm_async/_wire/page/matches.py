"""What a schema asks of a page, and the texts that the page has for it."""

from typing import Any

from msgspec import Struct

MAX_ITEMS = 100_000


class Query(Struct, frozen=True):
    """With no `selector` it means the item itself. `kind` says where a value is, if no `attribute`
    does: a link's is its target, and a `time` element's date is its `datetime`.
    """

    selector: str | None
    attribute: str | None
    kind: str


class Queries(Struct, frozen=True):
    """With no `item`, the whole page is one."""

    item: str | None
    fields: tuple[Query, ...]


class Text(Struct, frozen=True, array_like=True):
    """Of one element, as `Article.text` would write it: `~~$89~~ $46^75`."""

    text: str
    is_shown: bool = True
    is_for_machines: bool = False


class Matches(Struct, frozen=True):
    """For each item and each of its fields, the text of each element that matches."""

    items: list[list[list[Text]]]
    base: str
    language: str
    json_ld: list[dict[str, Any]]
