"""A schema as a caller writes it, and as it is once checked."""

import json
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import msgspec
import re2  # type: ignore[import-untyped]

from ..._wire.errors import InvalidArgsError, IOFailedError
from ..._wire.page.matches import Queries, Query

Kind = Literal["text", "number", "price", "currency", "date", "url"]

MAX_FIELDS = 500
MAX_SCHEMA_BYTES = 1 << 20


class Field(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    selector: str | None = None
    json_ld: str | None = None
    attribute: str | None = None
    type: Literal[Kind, "list"] = "text"
    of: Kind = "text"
    pattern: str | None = None
    decimal: Literal[".", ","] | None = None
    format: str | None = None
    required: bool = False

    @property
    def kind(self) -> Kind:
        return self.of if self.type == "list" else self.type


class Schema(msgspec.Struct, frozen=True):
    """`item` has only a `selector` or a `json_ld`, or neither if the whole page is one record."""

    item: Field
    fields: dict[str, Field]

    def queries(self) -> Queries:
        """One for each field that is not from JSON-LD, in order."""
        fields = (field for field in self.fields.values() if not field.json_ld)
        return Queries(
            self.item.selector, tuple(Query(f.selector, f.attribute, f.kind) for f in fields)
        )


def load_schema(source: Mapping[str, Any] | str | os.PathLike[str]) -> Schema:
    """From a dictionary, or from the path of a JSON or TOML file."""
    given = _lowered(_read(Path(source)) if isinstance(source, str | os.PathLike) else source)
    if not isinstance(given, dict) or not isinstance(given.get("fields"), Mapping):
        raise InvalidArgsError('a schema is like {"item": ".product", "fields": {"name": "h2"}}')
    if unknown := given.keys() - {"item", "fields"}:
        raise InvalidArgsError(f'a schema has "item" and "fields", and no {min(unknown)!r}')
    if not 0 < len(given["fields"]) <= MAX_FIELDS:
        raise InvalidArgsError(f"a schema has from 1 to {MAX_FIELDS} fields")
    item = _field("item", given.get("item") or {})
    if item != Field(item.selector, item.json_ld):
        raise InvalidArgsError('the schema\'s item is a selector, or {"json_ld": PATH}')
    fields = {name: _field(name, field) for name, field in given["fields"].items()}
    for name, field in fields.items():
        if not isinstance(name, str) or name[:1] in ("", "_"):
            raise InvalidArgsError(
                f"{name!r} cannot name a field: it must be text, with no _ first"
            )
        if item.json_ld and not field.json_ld:
            raise InvalidArgsError(f"{name}: the item is from JSON-LD, so each field needs json_ld")
        if not (item.selector or field.selector or field.json_ld):
            raise InvalidArgsError(f"{name}: with no item, a field needs a selector or json_ld")
    return Schema(item, fields)


def _read(path: Path) -> object:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_SCHEMA_BYTES + 1)
    except OSError as error:
        raise IOFailedError(f"cannot read the schema {path}: {error.strerror}") from None
    if len(data) > MAX_SCHEMA_BYTES:
        raise InvalidArgsError(f"{path} is over the limit of {MAX_SCHEMA_BYTES:,} bytes")
    try:
        if path.suffix.lower() == ".toml":
            return tomllib.loads(data.decode("utf-8-sig"))
        return json.loads(data, object_pairs_hook=_each_once)
    except (ValueError, RecursionError) as error:
        raise InvalidArgsError(
            f"{path} is no schema in JSON, or in TOML as .toml: {error}"
        ) from None


def _each_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    seen: dict[str, Any] = {}
    for name, value in pairs:
        if name in seen:
            raise ValueError(f"{name!r} is there twice")
        seen[name] = value
    return seen


def _lowered(given: Any) -> Any:
    if not isinstance(given, Mapping):
        return given
    lowered = {str(name).lower(): value for name, value in given.items()}
    return lowered | {n: lowered[n].lower() for n in ("type", "of") if type(lowered.get(n)) is str}


def _field(name: str, given: object) -> Field:
    try:
        field = msgspec.convert(
            {"selector": given} if isinstance(given, str) else _lowered(given), Field
        )
    except msgspec.ValidationError as error:
        known = ", ".join(Field.__struct_fields__)
        types = "text, number, price, currency, date, url and list"
        raise InvalidArgsError(f"{name}: {error}. A field has {known}; types are {types}") from None
    faults = {
        "json_ld goes with no selector or attribute": field.json_ld
        and (field.selector or field.attribute),
        "of is for a list": field.of != "text" and field.type != "list",
        "format is for a date": field.format and field.kind != "date",
        "decimal is for a number or a price": field.decimal
        and field.kind not in ("number", "price"),
        "its selector is empty": field.selector is not None and not field.selector.strip(),
    }
    if fault := next((fault for fault, holds in faults.items() if holds), None):
        raise InvalidArgsError(f"{name}: {fault}")
    if field.selector:
        _check_selector(name, field.selector)
    if field.pattern:
        options = re2.Options()
        options.log_errors = False
        try:
            re2.compile(field.pattern, options)
        except re2.error:
            raise InvalidArgsError(f"{name}: its pattern is no regular expression of RE2") from None
    return field


def _check_selector(name: str, selector: str) -> None:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        LexborHTMLParser("<p>").css(selector)
    except SelectolaxError:
        raise InvalidArgsError(f"{name}: {selector!r} is not a CSS selector") from None
