"""From the texts that a page has for a schema to its records."""

import datetime
import html
import re
from decimal import Decimal
from typing import Any

import re2  # type: ignore[import-untyped]

from ..._reader.facts.dates import iso_date
from ..._reader.tree.urls import Urls
from ..._wire.page.matches import Matches, Text
from .linked_data import LinkedData
from .numbers import CURRENCY, Marks, UnfitError, mark_of_language, mark_shown_by, read_number
from .schema import Field, Schema

PROBLEMS = "_problems"

_STRUCK = re.compile(r"~~.*?~~", re.DOTALL)
_MACHINE_NUMBER = re.compile(r"-?\d{1,40}(?:\.\d{1,40})?", re.ASCII)
_SEVERAL_DAYS = re.compile(r"(?<![\d./:-])\d\d?\.? ?[-–] ?\d\d?(?:\.? [^\W\d]|, \d)")
_YEAR = re.compile(r"(?<![\d+:-])(?:19|20)\d\d(?!\d)")
_MAX_VALUE_CHARS = 2000


def records_of(matches: Matches, schema: Schema) -> list[dict[str, Any]]:
    """A value that does not fit is None, and the record says why under `PROBLEMS`."""
    items, urls = _texts(matches, schema), Urls(matches.base)
    language = mark_of_language(matches.language)
    marks = {
        name: Marks(field.decimal or mark_shown_by(_column(items, name)), language)
        for name, field in schema.fields.items()
        if field.kind in ("number", "price")
    }
    records = []
    for item in items:
        is_page = schema.item == Field()
        is_lacking = any(field.required and not item[n] for n, field in schema.fields.items())
        if is_page and (is_lacking or not any(item.values())):
            continue
        record: dict[str, Any] = dict.fromkeys(item)
        for name, field in schema.fields.items():
            try:
                record[name] = _of_field(item[name], field, marks.get(name), urls)
            except UnfitError as error:
                record.setdefault(PROBLEMS, {})[name] = str(error)
        records.append(record)
    return records


def restore(record: dict[str, Any], schema: Schema) -> dict[str, Any]:
    """A record with its types, from its JSON as read with decimals."""
    kinds: dict[str, Any] = {"date": datetime.date.fromisoformat, "price": Decimal}
    kinds["number"] = lambda number: _int_or_float(Decimal(number))
    for name, field in schema.fields.items():
        if (convert := kinds.get(field.kind)) and (value := record.get(name)) is not None:
            record[name] = list(map(convert, value)) if field.type == "list" else convert(value)
    return record


def _column(items: list[dict[str, list[Text]]], name: str) -> list[str]:
    return [each.text for item in items for each in item[name] if not each.is_for_machines]


def _texts(matches: Matches, schema: Schema) -> list[dict[str, list[Text]]]:
    data = LinkedData(matches.json_ld)
    fields = schema.fields.items()

    def linked(within: object = None) -> dict[str, list[Text]]:
        found = {name: data.find(f.json_ld, within) for name, f in fields if f.json_ld}
        return {
            name: [text for each in values if (text := _linked(each, schema.fields[name])).text]
            for name, values in found.items()
        }

    if schema.item.json_ld:
        return list(map(linked, data.find(schema.item.json_ld)))
    of_page, names = linked(), [name for name, field in fields if not field.json_ld]
    items = [of_page | dict(zip(names, item, strict=True)) for item in matches.items]
    return [{name: item[name] for name in schema.fields} for item in items]


def _linked(value: Any, field: Field) -> Text:
    if isinstance(value, dict):
        keys = ("url", "contentUrl", "@id") if field.kind == "url" else ("@value", "name", "value")
        value = next((value[key] for key in keys if key in value), "")
    text = f"{Decimal(str(value)):f}" if isinstance(value, float) else str(value).strip()
    return Text(text if field.kind == "url" else html.unescape(text), is_for_machines=True)


def _of_field(texts: list[Text], field: Field, marks: Marks | None, urls: Urls) -> object:
    if not texts and field.required:
        raise UnfitError("it is missing")
    texts = [each for each in texts if each.is_shown] or texts
    if field.type == "list":
        return [_value(each, field, marks, urls) for each in texts]
    if field.json_ld and field.kind != "url":
        values = {_value(each, field, marks, urls) for each in texts}
        if len(values) > 1:
            raise UnfitError(f"it has {len(values)} values: number one, as in .0, or take a list")
    current = [each for each in texts if re.search(r"\w", _STRUCK.sub("", each.text))]
    return _value((current or texts)[0], field, marks, urls) if texts else None


def _value(found: Text, field: Field, marks: Marks | None, urls: Urls) -> object:
    text = found.text
    try:
        if field.kind != "text" and "~~" in text and not found.is_for_machines:
            text = _STRUCK.sub(" ", text).strip()
            if not re.search(r"\w", text):
                raise UnfitError("is struck out")
        if field.pattern:
            if not (match := re2.search(field.pattern, text)):
                raise UnfitError("does not match the pattern")
            text = (match.groups() or (match.group(),))[0] or ""
        return _typed(text, found.is_for_machines, field, marks, urls)
    except UnfitError as error:
        raise UnfitError(f"{found.text[:80]!r} {error}") from None


def _typed(text: str, is_for_machines: bool, field: Field, marks: Marks | None, urls: Urls) -> Any:
    if field.kind == "text":
        return text
    if field.kind == "url":
        is_words = not is_for_machines and "://" not in text
        if is_words or not (url := urls.absolute(text)):
            raise UnfitError("is no URL")
        return url
    if len(text) > _MAX_VALUE_CHARS:
        raise UnfitError(f"is too long for a {field.kind}")
    if field.kind == "date":
        return _date(text, field.format)
    if field.kind == "currency":
        signs = {text} if re.fullmatch("[A-Z]{3}", text) else set(CURRENCY.findall(text))
        signs = {sign for sign in signs if re.fullmatch("[A-Z]{3}", sign)} or signs
        if len(signs) != 1:
            raise UnfitError("has several currencies" if signs else "has no currency")
        return signs.pop()
    assert marks is not None
    if is_for_machines and not field.decimal and _MACHINE_NUMBER.fullmatch(text):
        number = Decimal(text)
    else:
        number = read_number(text, marks, is_price=field.kind == "price")
    return number if field.kind == "price" else _int_or_float(number)


def _int_or_float(number: Decimal) -> int | float:
    return int(number) if number.as_tuple().exponent == 0 else float(number)


def _date(text: str, format: str | None) -> datetime.date:
    if format:
        try:
            return datetime.datetime.strptime(text, format).date()
        except ValueError:
            raise UnfitError(f"is no date of the form {format}") from None
    if len(_YEAR.findall(text)) > 1 or _SEVERAL_DAYS.search(text):
        raise UnfitError("has more than one date")
    if not (found := iso_date(text)):
        raise UnfitError("is no date, or could be two: set format")
    return datetime.date.fromisoformat(found[:10])
