"""Parquet and XLSX, in which a column has the type of its field and text stays text."""

import datetime
import itertools
import logging
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, BinaryIO

from ..._browser.records.schema import Field
from ..._browser.records.values import PROBLEMS
from ..serializing import as_json

Rows = Callable[[], Iterator[dict[str, Any]]]

logger = logging.getLogger("sketerm_async.crawl")

_BATCH_ROWS = 10_000
_MAX_DECIMAL_DIGITS = 38
_SHEET_ROWS, _CELL_CHARS, _CELL_DIGITS = 1_048_576, 32_767, 15


class _Column:
    """Finds the one type that holds all its values. If there is none, they are written as JSON."""

    def __init__(self, field: Field | None, members: dict[str, Field] | None = None) -> None:
        self._field = field
        self._kinds: set[type] = {dict} if members else set()
        self._scale, self._digits = 2, 1
        self._has_zones: set[bool] = set()
        self._item: _Column | None = None
        self._members = {name: _Column(each) for name, each in (members or {}).items()}
        if field and (field.type == "list" or field.fields):
            self._kinds.add(list)
            self._item = (
                _Column(None, field.fields) if field.fields else _Column(Field(type=field.of))
            )

    def add(self, value: Any) -> None:
        if value is None:
            return
        self._kinds.add(type(value))
        if isinstance(value, list):
            self._item = self._item or _Column(None)
            for each in value:
                self._item.add(each)
        elif isinstance(value, dict):
            for name, each in value.items():
                self._members.setdefault(name, _Column(None)).add(each)
        elif isinstance(value, datetime.datetime):
            self._has_zones.add(value.tzinfo is not None)
        elif isinstance(value, Decimal | int):
            self._scale = max(self._scale, -int(Decimal(value).as_tuple().exponent))
            self._digits = max(self._digits, Decimal(value).adjusted() + 1)

    def settle(self, pa: Any) -> Any:
        """The Arrow type, after which `converted` can be called."""
        self.converted: Callable[[Any], Any] = lambda value: value
        kinds, is_price = self._kinds, self._field and self._field.kind == "price"
        if not kinds and self._field:
            empty = {"number": float, "price": Decimal, "boolean": bool, "date": datetime.date}
            kinds = {(empty | {"datetime": datetime.datetime}).get(self._field.kind, str)}
        if kinds == {list} and (item := self._item):
            inner = item.settle(pa)
            self.converted = lambda values: [_converted(item, each) for each in values]
            return pa.list_(inner)
        if kinds == {dict} and (members := self._members):
            self.converted = lambda row: {n: _converted(c, row.get(n)) for n, c in members.items()}
            return pa.struct({name: each.settle(pa) for name, each in members.items()})
        if is_price and self._digits + self._scale <= _MAX_DECIMAL_DIGITS:
            return pa.decimal128(_MAX_DECIMAL_DIGITS, self._scale)
        if kinds == {int} and self._digits < 19:
            return pa.int64()
        if kinds and kinds <= {int, float, Decimal} and self._digits <= _CELL_DIGITS:
            self.converted = float
            return pa.float64()
        if kinds == {datetime.datetime} and len(self._has_zones) < 2:
            return pa.timestamp("us", "UTC" if True in self._has_zones else None)
        if kinds in ({bool}, {datetime.date}):
            return pa.bool_() if bool in kinds else pa.date32()
        self.converted = _as_text
        return pa.string()


def _converted(column: _Column, value: Any) -> Any:
    return None if value is None else column.converted(value)


def _as_text(value: Any) -> str:
    if isinstance(value, datetime.date):
        return value.isoformat()
    return value if isinstance(value, str) else as_json(value)


def write_parquet(file: BinaryIO, fields: dict[str, Field | None], rows: Rows) -> None:
    import pyarrow as pa  # type: ignore[import-untyped]
    from pyarrow import parquet

    columns = {name: _Column(field) for name, field in fields.items()}
    if "_changed" in columns:
        columns["_changed"] = _Column(Field(type="list"))
    for row in rows():
        for name, column in columns.items():
            # Which fields have problems differs from one refresh to the next.
            column.add("" if name == PROBLEMS else row.get(name))
    schema = pa.schema({name: column.settle(pa) for name, column in columns.items()})
    with parquet.ParquetWriter(file, schema) as writer:
        remaining = rows()
        while batch := list(itertools.islice(remaining, _BATCH_ROWS)):
            values = {n: [_converted(c, row.get(n)) for row in batch] for n, c in columns.items()}
            writer.write_table(pa.table(values, schema))


def write_xlsx(file: BinaryIO, fields: dict[str, Field | None], rows: Rows) -> None:
    """Rows past a sheet's last go on in another. A cell has no time zone, so such a time is UTC."""
    import xlsxwriter  # type: ignore[import-untyped]

    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        formats = {
            str: book.add_format({"num_format": "@"}),
            datetime.date: book.add_format({"num_format": "yyyy-mm-dd"}),
            datetime.datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }

        def add_sheet() -> Any:
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, len(fields) - 1, 19)
            for column, name in enumerate(fields):
                sheet.write_string(0, column, name)
            return sheet

        sheet, line = add_sheet(), 0
        for row in rows():
            if (line := line + 1) == _SHEET_ROWS:
                sheet, line = add_sheet(), 1
            cells = _cut_to_size({name: _cell(row.get(name)) for name in fields}, row)
            for column, value in enumerate(cells.values()):
                if value is not None:
                    write = sheet.write_string if isinstance(value, str) else sheet.write
                    write(line, column, value, formats.get(type(value)))


def _cut_to_size(cells: dict[str, Any], row: dict[str, Any]) -> dict[str, Any]:
    long = [name for name, v in cells.items() if isinstance(v, str) and len(v) > _CELL_CHARS]
    if not long:
        return cells
    problem = f"it is cut at {_CELL_CHARS:,} characters, which is all that a cell of XLSX holds"
    logger.warning("%s of %s: %s", ", ".join(long), row.get("_page"), problem)
    if PROBLEMS in cells:
        cells[PROBLEMS] = _as_text((row[PROBLEMS] or {}) | dict.fromkeys(long, problem))
    return cells | {name: cells[name][:_CELL_CHARS] for name in long}


def _cell(value: Any) -> Any:
    """What a cell would round, or has no form for, is text."""
    if isinstance(value, datetime.datetime) and value.tzinfo:
        value = value.astimezone(datetime.UTC).replace(tzinfo=None)
    if isinstance(value, datetime.date):
        return value if value.year > 1900 else _as_text(value)
    if isinstance(value, Decimal | int) and len(Decimal(value).as_tuple().digits) > _CELL_DIGITS:
        return str(value)
    return _as_text(value) if isinstance(value, dict | list) else value
