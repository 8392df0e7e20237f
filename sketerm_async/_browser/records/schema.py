"""A schema as a caller writes it, and as it is once checked."""

import json
import os
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, get_args

import msgspec
import re2  # type: ignore[import-untyped]

from ..._wire.errors import InvalidArgsError, IOFailedError
from ..._wire.page.matches import Queries, Query
from .selectors import parse_selector
from .url_patterns import regex_of

Kind = Literal["text", "number", "price", "currency", "date", "datetime", "boolean", "url", "html"]

MAX_FIELDS = 500
MAX_NESTING = 5
MAX_SCHEMAS = 100
MAX_SCHEMA_BYTES = 1 << 20
SCHEMA_NAME = "_schema"

_KEYS = ("item", "fields", "urls", "key", "name")


class Field(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One with `fields` is a list of items, which its `selector` or `json_ld` finds."""

    selector: str | None = None
    json_ld: str | None = None
    label: str | None = None
    attribute: str | None = None
    type: Literal[Kind, "list"] = "text"
    of: Kind = "text"
    pattern: str | None = None
    decimal: Literal[".", ","] | None = None
    format: str | None = None
    required: bool = False
    fields: dict[str, "Field"] = {}

    @property
    def kind(self) -> Kind:
        return self.of if self.type == "list" else self.type

    def query(self) -> Query:
        """Its own fields have one each, but for those from JSON-LD."""
        selector = parse_selector("", self.selector) if self.selector else None
        inner = tuple(field.query() for field in self.fields.values() if not field.json_ld)
        kind = "item" if self.fields else self.kind
        return Query(selector, self.attribute, kind, self.label, inner)


class Schema(msgspec.Struct, frozen=True):
    """`item` has no `selector` or `json_ld` if the whole page is one record."""

    item: Field
    urls: str = ""
    """A regular expression of RE2."""
    key: tuple[str, ...] = ()
    name: str | None = None

    @property
    def has_items(self) -> bool:
        return bool(self.item.selector or self.item.json_ld)


class Schemas(msgspec.Struct, frozen=True):
    each: tuple[Schema, ...]
    fields: dict[str, Field]
    """Of them all. A name has one type."""

    def queries(self) -> Queries:
        return Queries(tuple(s.item.query() for s in self.each), tuple(s.urls for s in self.each))


def load_schemas(source: object) -> Schemas:
    """From a dictionary, the path of a JSON or TOML file, or a list of those."""
    schemas = tuple(map(_schema, _listed(source, is_inside=False)))
    if not 0 < len(schemas) <= MAX_SCHEMAS:
        raise InvalidArgsError(f"give from 1 to {MAX_SCHEMAS} schemas")
    fields: dict[str, Field] = {}
    for name, field in (pair for schema in schemas for pair in schema.item.fields.items()):
        if _type_of(fields.setdefault(name, field)) != _type_of(field):
            raise InvalidArgsError(f"{name} has two types in these schemas: rename one of them")
    return Schemas(schemas, fields)


def _type_of(field: Field) -> object:
    kind = "text" if field.kind in ("url", "html", "currency") else field.kind
    return kind, field.type == "list", {name: _type_of(each) for name, each in field.fields.items()}


def _listed(source: object, *, is_inside: bool) -> Iterator[object]:
    if isinstance(source, str | os.PathLike):
        source = _lowered(_read(Path(source)))
        if isinstance(source, dict) and source.keys() == {"schemas"}:
            source = source["schemas"]
        yield from source if isinstance(source, list) else [source]
    elif isinstance(source, list | tuple) and not is_inside:
        for each in source:
            yield from _listed(each, is_inside=True)
    else:
        yield source


def _schema(source: object) -> Schema:
    given = _lowered(source)
    if not isinstance(given, dict) or not isinstance(given.get("fields"), Mapping):
        raise InvalidArgsError('a schema is like {"item": ".product", "fields": {"name": "h2"}}')
    if unknown := given.keys() - set(_KEYS):
        raise InvalidArgsError(f"a schema has {', '.join(_KEYS)}, and no {min(unknown)!r}")
    item = _items("the schema", given.get("item"), given["fields"], depth=0)
    key, name = _texts("key", given.get("key")), given.get("name")
    for each in key:
        if each not in item.fields or item.fields[each].type == "list" or item.fields[each].fields:
            raise InvalidArgsError(f"the key {each!r} is not a field with a single value")
    if not isinstance(name, str | None):
        raise InvalidArgsError(f"a schema's name is text, not {name!r}")
    patterns = _texts("urls", given.get("urls"))
    regexes = [each[3:] if each.startswith("re:") else regex_of(each) for each in patterns]
    for each in regexes:
        _check_pattern("urls", each)
    return Schema(item, "|".join(f"(?:{each})" for each in regexes), key, name)


def _texts(name: str, given: object) -> tuple[str, ...]:
    values = () if given is None else [given] if isinstance(given, str) else given
    if not (isinstance(values, Sequence) and all(isinstance(each, str) for each in values)):
        raise InvalidArgsError(f"a schema's {name} is text, or a list of texts")
    return tuple(values)


def _items(owner: str, source: object, given: object, depth: int) -> Field:
    if not isinstance(given, Mapping) or not 0 < len(given) <= MAX_FIELDS:
        raise InvalidArgsError(f"{owner} has from 1 to {MAX_FIELDS} fields")
    if depth > MAX_NESTING:
        raise InvalidArgsError(f"{owner}: items nest at most {MAX_NESTING} deep")
    item = _field("item", source or {}, depth)
    if item != Field(item.selector, item.json_ld) or (depth and item == Field()):
        raise InvalidArgsError(f'the item of {owner} is a selector, or {{"json_ld": PATH}}')
    fields = {name: _field(name, field, depth) for name, field in given.items()}
    for name, field in fields.items():
        if not isinstance(name, str) or name[:1] in ("", "_"):
            raise InvalidArgsError(
                f"{name!r} cannot name a field: it must be text, with no _ first"
            )
        if item.json_ld and not field.json_ld:
            raise InvalidArgsError(f"{name}: the item is from JSON-LD, so each field needs json_ld")
        has_place = field.selector or field.json_ld or field.label or field == Field(type="url")
        if not (item.selector or has_place):
            raise InvalidArgsError(
                f"{name}: with no item, a field needs a selector, a label or json_ld"
            )
    return msgspec.structs.replace(item, fields=fields)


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


def _field(name: str, source: object, depth: int) -> Field:
    given = {"selector": source} if isinstance(source, str) else _lowered(source)
    if isinstance(given, dict) and given.keys() & {"item", "fields"}:
        if unknown := given.keys() - {"item", "fields", "required"}:
            raise InvalidArgsError(f"{name}: nested items have no {min(unknown)!r}")
        items = _items(name, given.get("item"), given.get("fields"), depth + 1)
        return msgspec.structs.replace(items, required=bool(given.get("required")))
    try:
        field = msgspec.convert(given, Field)
    except msgspec.ValidationError as error:
        known, types = ", ".join(Field.__struct_fields__), ", ".join(get_args(Kind))
        raise InvalidArgsError(
            f"{name}: {error}. A field has {known}; types are {types} and list"
        ) from None
    faults = {
        "json_ld goes with no selector, label or attribute": field.json_ld
        and (field.selector or field.attribute or field.label),
        "html needs a selector, and goes with no label, attribute or json_ld": field.kind == "html"
        and (field.label or field.attribute or field.json_ld),
        "of is for a list": field.of != "text" and field.type != "list",
        "format is for a date": field.format and field.kind not in ("date", "datetime"),
        "decimal is for a number or a price": field.decimal
        and field.kind not in ("number", "price"),
        "its label is empty": field.label is not None and not field.label.strip(": "),
    }
    if fault := next((fault for fault, holds in faults.items() if holds), None):
        raise InvalidArgsError(f"{name}: {fault}")
    if field.selector is not None:
        parse_selector(name, field.selector)
    if field.pattern:
        _check_pattern(name, field.pattern)
    return field


def _check_pattern(name: str, pattern: str) -> None:
    options = re2.Options()
    options.log_errors = False
    try:
        re2.compile(pattern, options)
    except re2.error:
        raise InvalidArgsError(f"{name}: its pattern is no regular expression of RE2") from None
