"""A page's records."""

import os
from collections.abc import Mapping
from typing import Any, TypeVar, overload

import anyio.to_thread

from ..._wire.arguments.content import MatchesArguments
from ..._wire.capabilities import Extension
from ..._wire.codec import parse
from ..._wire.errors import FailedError
from ..._wire.page.matches import Matches, Queries
from ..base.structuring import structure
from ..content.reading import ReadingMethods

T = TypeVar("T")
SchemaSource = Mapping[str, Any] | str | os.PathLike[str]


class RecordMethods(ReadingMethods):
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
        """A record for each item that `schema` names: a dictionary, or else an `into`.

        The schema is a dictionary, or the path of a JSON or TOML file: see `docs/records.md`. A
        value that does not fit its type raises `FailedError`. With `strict=False` it is None
        instead, and a dictionary says why under `"_problems"`. This does not wait for an item.
        """
        # Slow to import, and most programs never need them.
        from .schema import load_schema
        from .values import PROBLEMS, records_of

        checked = load_schema(schema)
        records = records_of(await self._matches(checked.queries(), timeout), checked)
        problems = [
            f"item {number}, {name}: {problem}"
            for number, record in enumerate(records, 1)
            for name, problem in record.get(PROBLEMS, {}).items()
        ]
        if strict and problems:
            more = f"; and {len(problems) - 5} more" if len(problems) > 5 else ""
            message = f"a value does not fit: {'; '.join(problems[:5])}{more}"
            raise FailedError(message, details={"problems": problems})
        if into is None:
            return records
        return [structure({n: each[n] for n in checked.fields}, into) for each in records]

    async def _matches(self, queries: Queries, timeout: float | None = None) -> Matches:
        if self._has(Extension.CONTENT):
            result = await self._call(MatchesArguments(queries=queries), timeout=timeout)
            return parse(result.facts["matches"], Matches)
        from ..._reader.matches import of_stored
        from ..._reader.tree.stored import StoredPage

        html, url = await self.html(timeout=timeout), self.url if "://" in self.url else ""
        return await anyio.to_thread.run_sync(
            lambda: of_stored(StoredPage(html, url), queries), abandon_on_cancel=True
        )
