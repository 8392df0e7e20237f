"""The records that a caller gets, and `extract_html`, which needs no browser."""

from collections.abc import Mapping
from typing import Any, TypeVar, overload

from ..._wire.collection import no_collection
from ..._wire.errors import FailedError, InvalidArgsError
from ..._wire.page.matches import Matches
from ..base.structuring import structure
from .schema import Schemas, load_schemas
from .sources import SchemaSource
from .values import PROBLEMS, records_of

T = TypeVar("T")


@no_collection()
def extracted(matches: Matches, schemas: Schemas, into: Any, *, strict: bool) -> list[Any]:
    records = [record for _, own in records_of(matches, schemas) for record in own]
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
    return [structure({n: v for n, v in each.items() if n[0] != "_"}, into) for each in records]


@overload
def extract_html(
    source: str | bytes,
    schema: SchemaSource,
    *,
    url: str | None = None,
    stylesheets: Mapping[str, str] | None = None,
    strict: bool = True,
) -> list[dict[str, Any]]: ...


@overload
def extract_html(
    source: str | bytes,
    schema: SchemaSource,
    *,
    into: type[T],
    url: str | None = None,
    stylesheets: Mapping[str, str] | None = None,
    strict: bool = True,
) -> list[T]: ...


def extract_html(
    source: str | bytes,
    schema: SchemaSource,
    *,
    into: type[Any] | None = None,
    url: str | None = None,
    stylesheets: Mapping[str, str] | None = None,
    strict: bool = True,
) -> list[Any]:
    """Extract typed records from saved HTML by a schema, with no browser. See `Page.extract`.

    No script runs. `source`, `url` and `stylesheets` are as for `read_html`. With no `url`, a
    schema's `urls` are ignored.
    """
    if not isinstance(source, str | bytes):
        raise InvalidArgsError(f"source must be str or bytes, not {type(source).__name__}")
    schemas = load_schemas(schema)
    return extracted(of_html(source, schemas, url, stylesheets), schemas, into, strict=strict)


@no_collection()
def of_html(
    source: str | bytes,
    schemas: Schemas,
    url: str | None,
    stylesheets: Mapping[str, str] | None = None,
) -> Matches:
    # Slow to import, and of no use to `Page.extract`.
    from ..._reader.matches import of_stored
    from ..._reader.tree.stored import StoredPage

    return of_stored(StoredPage(source, url or "", stylesheets), schemas.queries())
