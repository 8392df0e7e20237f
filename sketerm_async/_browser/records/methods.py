"""A page's records."""

import os
from collections.abc import Mapping
from typing import Any, TypeVar, overload

from ..._wire.arguments.content import MatchesArguments
from ..._wire.codec import parse
from ..._wire.errors import FailedError
from ..._wire.page.matches import Matches, Queries
from ..base.core import PageCore
from ..base.faces import PageBase
from ..base.structuring import structure

T = TypeVar("T")
SchemaSource = Mapping[str, Any] | str | os.PathLike[str]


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
        """A record for each item that `schema` names: a dictionary, or else an `into`.

        The schema is a dictionary, or the path of a JSON or TOML file: see `docs/records.md`. A
        value that does not fit its type raises `FailedError`. With `strict=False` it is None
        instead, and a dictionary says why under `"_problems"`. This does not wait for an item.
        """
        # Slow to import, and most programs never need them.
        from .schema import load_schema
        from .values import PROBLEMS, records_of

        checked = load_schema(schema)
        records = records_of(await matches_in(self._core, checked.queries(), timeout), checked)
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


async def matches_in(page: PageCore, queries: Queries, timeout: float | None) -> Matches:
    result = await page.call(MatchesArguments(queries=queries), timeout=timeout)
    return parse(result.facts["matches"], Matches)
