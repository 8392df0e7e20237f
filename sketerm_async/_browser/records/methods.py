"""A page's records."""

import functools
from typing import Any, TypeVar, overload

import anyio.to_thread
from msgspec.structs import replace

from ..._wire.arguments.content import MatchesArguments
from ..._wire.codec import parse
from ..._wire.collection import no_collection
from ..._wire.page.matches import Matches, Queries, Text
from ..base.core import PageCore
from ..base.faces import PageBase
from .sources import SchemaSource

T = TypeVar("T")

# More than these are typed in a thread, which keeps the event loop running.
_ITEMS_ON_THE_LOOP = 100


class RecordMethods(PageBase):
    """Records."""

    @overload
    async def extract(
        self, schema: SchemaSource, *, strict: bool = True, timeout: float | None = None
    ) -> list[dict[str, Any]]: ...

    @overload
    async def extract(
        self,
        schema: SchemaSource,
        *,
        into: type[T],
        strict: bool = True,
        timeout: float | None = None,
    ) -> list[T]: ...

    async def extract(
        self,
        schema: SchemaSource,
        *,
        into: type[Any] | None = None,
        strict: bool = True,
        timeout: float | None = None,
    ) -> list[Any]:
        """Extract a typed record for each item on the page that `schema` matches.

        The schema is a dictionary, the path of a JSON or TOML file, or a list of those. An example:
        `{"item": ".product", "fields": {"name": "h2"}}`. Records are dictionaries, or instances of
        `into`. This does not wait for items to appear.

        A value that does not fit its type raises `FailedError`. With `strict=False` it is None
        instead, and a dictionary gives the reason under `"_problems"`.
        """
        # Slow to import, and most programs never need them.
        from .extracting import extracted
        from .schema import load_schemas

        schemas = load_schemas(schema)
        matches = await matches_in(self._core, schemas.queries(), timeout)
        work = functools.partial(extracted, matches, schemas, into, strict=strict)
        if sum(len(items or ()) for items in matches.items) <= _ITEMS_ON_THE_LOOP:
            return work()
        return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)


async def matches_in(page: PageCore, queries: Queries, timeout: float | None) -> Matches:
    result = await page.call(MatchesArguments(queries=queries), timeout=timeout)
    facts = result.facts["matches"]
    if sum(len(items or ()) for items in facts["items"]) <= _ITEMS_ON_THE_LOOP:
        return parse(facts, Matches)
    return await anyio.to_thread.run_sync(_item_by_item, facts, abandon_on_cancel=True)


@no_collection()
def _item_by_item(facts: dict[str, Any]) -> Matches:
    """No other thread runs during one call of `parse`, or while all the items are freed."""
    items = facts.pop("items")
    for of_schema in filter(None, items):
        for at, item in enumerate(of_schema):
            of_schema[at] = parse(item, Text)
    return replace(parse(facts | {"items": []}, Matches), items=items)
