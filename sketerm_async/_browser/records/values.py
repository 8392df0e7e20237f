"""From the texts that a page has for a schema to its records."""

import contextlib
import datetime
import html
import json
import re
import time
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import re2  # type: ignore[import-untyped]

from ..._reader.tree.urls import Urls
from ..._wire.page.matches import Matches, Text
from .dates import read_date, read_datetime
from .linked_data import LinkedData
from .locales import UnfitError
from .numbers import Notation, mark_shown_by, read_currency, read_number
from .schema import SCHEMA_NAME, Field, Schema, Schemas

PROBLEMS = "_problems"

Record = dict[str, Any]
# The texts of each field, and for nested items a list of these.
_Item = dict[str, list[Any]]

_STRUCK = re.compile(r"~~.*?~~", re.DOTALL)
_MACHINE_NUMBER = re.compile(r"-?\d{1,40}(?:\.\d{1,40})?", re.ASCII)
_YES = (
    "true yes y 1 on ja oui sí si sim да tak はい 是 예 ✓ ✔ ☑ ✅ checked instock in_stock available"
)
_NO = (
    "false no n 0 off nein nee non não нет nie いいえ 否 아니요 ✗ ✘ ✕ × ❌ ☐ unchecked unavailable"
)
_TRUTHS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_TRUTHS |= dict.fromkeys(("outofstock", "out_of_stock", "soldout", "sold_out"), False)
_MAX_VALUE_CHARS = 2000
_ITEMS_BETWEEN_PAUSES = 250


def records_of(matches: Matches, schemas: Schemas) -> Iterator[tuple[Schema, list[Record]]]:
    """A value that does not fit is None, and the record says why under `PROBLEMS`."""
    data, page = LinkedData(matches.json_ld), _Page(matches.language, Urls(matches.base))
    for schema, found in zip(schemas.each, matches.items, strict=True):
        if found is None:
            continue
        items, fields = _items(schema.item, found, data, None), schema.item.fields
        if not schema.has_items:
            own = {name for name, field in fields.items() if field == Field(type="url")}
            items = [
                item | {name: [Text(matches.url, is_for_machines=True)] for name in own}
                for item in items
                if any(item[name] for name in fields.keys() - own)
                and all(item[name] for name, field in fields.items() if field.required)
            ]
        records = _records(items, fields, page)
        for record in records:
            for name in (each for each in schema.key if record[each] is None):
                record.setdefault(PROBLEMS, {}).setdefault(name, "the key is missing")
        named = {SCHEMA_NAME: schema.name} if schema.name else {}
        yield schema, [record | named for record in records]


def key_of(record: Record, schema: Schema) -> str | None:
    """Equal for the records of one thing, also from schemas with the same name and key."""
    values = {name: record[name] for name in sorted(schema.key)}
    if not values or None in values.values():
        return None
    exact = {
        n: f"{v.normalize():f}" if isinstance(v, Decimal) else str(v) for n, v in values.items()
    }
    return json.dumps([schema.name, exact] if schema.name else exact, separators=(",", ":"))


def restore(record: Record, fields: dict[str, Field]) -> Record:
    """A record with its types, from its JSON as read with decimals."""
    for name, field in fields.items():
        if (value := record.get(name)) is None:
            continue
        # What an earlier schema, or the caller's data, put there stays as it is.
        with contextlib.suppress(ValueError, TypeError, ArithmeticError, AttributeError):
            if field.fields:
                record[name] = [restore(each, field.fields) for each in value]
            elif convert := _RESTORERS.get(field.kind):
                record[name] = list(map(convert, value)) if field.type == "list" else convert(value)
    return record


_RESTORERS: dict[str, Callable[[Any], Any]] = {
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
    "price": Decimal,
    "number": lambda number: _int_or_float(Decimal(number)),
}


class _Page(NamedTuple):
    language: str
    urls: Urls


def _records(items: list[_Item], fields: dict[str, Field], page: _Page) -> list[Record]:
    notations = {
        name: Notation(page.language, field.decimal or mark_shown_by(_column(items, name)))
        for name, field in fields.items()
        if field.kind in ("number", "price")
    }
    records = []
    for count, item in enumerate(items, 1):
        if count % _ITEMS_BETWEEN_PAUSES == 0:
            # The URL parser lets go of the GIL too briefly for the event loop's thread to get it,
            # and each time that thread starts its wait for a turn anew.
            time.sleep(0.0002)
        record, problems = dict.fromkeys(fields), {}
        for name, field in fields.items():
            try:
                if field.required and not item[name]:
                    raise UnfitError("it is missing")
                if not field.fields:
                    notation = notations.get(name) or Notation(page.language, None)
                    record[name] = _of_field(item[name], field, notation, page.urls)
                    continue
                record[name] = inner = _records(item[name], field.fields, page)
                unfit = [
                    f"item {number}, {own}: {why}"
                    for number, each in enumerate(inner, 1)
                    for own, why in each.pop(PROBLEMS, {}).items()
                ]
                if unfit:
                    raise UnfitError("; ".join(unfit[:5]))
            except UnfitError as error:
                problems[name] = str(error)
        records.append(record | {PROBLEMS: problems} if problems else record)
    return records


def _column(items: list[_Item], name: str) -> list[str]:
    return [each.text for item in items for each in item[name] if not each.is_for_machines]


def _items(item: Field, found: Sequence[Text], data: LinkedData, within: object) -> list[_Item]:
    """`found` has the elements that `item` selects. `within` is where its JSON-LD path starts."""

    def linked(thing: object) -> _Item:
        return {
            name: _items(field, [], data, thing)
            if field.fields
            else [t for each in data.find(field.json_ld, thing) if (t := _linked(each, field)).text]
            for name, field in item.fields.items()
            if field.json_ld
        }

    if item.json_ld:
        return list(map(linked, data.find(item.json_ld, within)))
    of_page = linked(None)
    selected = [(name, field) for name, field in item.fields.items() if not field.json_ld]
    return [
        of_page
        | {
            name: _items(field, texts, data, None) if field.fields else list(texts)
            for (name, field), texts in zip(selected, each.fields, strict=True)
        }
        for each in found
    ]


def _linked(value: Any, field: Field) -> Text:
    if isinstance(value, dict):
        keys = ("url", "contentUrl", "@id") if field.kind == "url" else ("@value", "name", "value")
        value = next((value[key] for key in keys if key in value), "")
    text = f"{Decimal(str(value)):f}" if isinstance(value, float) else str(value).strip()
    return Text(text if field.kind == "url" else html.unescape(text), is_for_machines=True)


def _of_field(texts: list[Text], field: Field, notation: Notation, urls: Urls) -> object:
    texts = [each for each in texts if each.is_shown] or texts
    if field.type == "list":
        return [_value(each, field, notation, urls) for each in texts]
    if field.json_ld and field.kind != "url":
        values = {_value(each, field, notation, urls) for each in texts}
        if len(values) > 1:
            raise UnfitError(f"it has {len(values)} values: number one, as in .0, or take a list")
    current = [each for each in texts if re.search(r"\w", _STRUCK.sub("", each.text))]
    return _value((current or texts)[0], field, notation, urls) if texts else None


def _value(found: Text, field: Field, notation: Notation, urls: Urls) -> object:
    text = found.text
    try:
        if field.kind != "text" and "~~" in text and not found.is_for_machines:
            text = _STRUCK.sub(" ", text).strip()
            if not re.search(r"\w", text):
                raise UnfitError("is struck out")
        if field.pattern and field.kind == "boolean":
            return bool(re2.search(field.pattern, text))
        if field.pattern:
            if not (match := re2.search(field.pattern, text)):
                raise UnfitError("does not match the pattern")
            text = (match.groups() or (match.group(),))[0] or ""
        return _typed(text, found.is_for_machines, field, notation, urls)
    except UnfitError as error:
        raise UnfitError(f"{found.text[:80]!r} {error}") from None


def _typed(text: str, is_for_machines: bool, field: Field, notation: Notation, urls: Urls) -> Any:
    if field.kind in ("text", "html"):
        return text
    if field.kind == "url":
        is_words = not is_for_machines and "://" not in text
        if is_words or not (url := urls.absolute(text)):
            raise UnfitError("is no URL")
        return url
    if len(text) > _MAX_VALUE_CHARS:
        raise UnfitError(f"is too long for a {field.kind}")
    if field.kind == "date":
        return read_date(text, notation.language, field.format)
    if field.kind == "datetime":
        return read_datetime(text, notation.language, field.format)
    if field.kind == "currency":
        return read_currency(text)
    if field.kind == "boolean":
        word = "_".join(text.rpartition("schema.org/")[2].lower().strip(" .!\ufe0f").split())
        if word not in _TRUTHS:
            raise UnfitError("says neither yes nor no: set pattern")
        return _TRUTHS[word]
    if is_for_machines and not field.decimal and _MACHINE_NUMBER.fullmatch(text):
        number = Decimal(text)
    else:
        number = read_number(text, notation, is_price=field.kind == "price")
    return number if field.kind == "price" else _int_or_float(number)


def _int_or_float(number: Decimal) -> int | float:
    return int(number) if number.as_tuple().exponent == 0 else float(number)
