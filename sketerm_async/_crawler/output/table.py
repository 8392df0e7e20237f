"""Files with a row for each record, written whole from the state."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from ..._browser.records.schema import Field
from ..._browser.records.values import PROBLEMS
from ..pages.records import CHANGE, CHANGED_FIELDS, PAGE, Records
from ..state import State
from .files import Output, fact_name, not_ours, replacing
from .formats import FORMAT_VERSION, OutputFormat, cell_of, chosen, csv_head, csv_line, json_line
from .redacting import Redaction

ACTION = "_action"
OWN_FIELDS = (PAGE, CHANGE, CHANGED_FIELDS, PROBLEMS, "_format_version")


class Columns(NamedTuple):
    chosen: Sequence[str] | None
    """The only ones to write."""
    known: dict[str, Field | None]
    """Those that every record has, with their types if a schema gives them."""
    has_key: bool


def table_row(record: dict[str, Any], *, has_key: bool) -> dict[str, Any]:
    """With our own fields last, and all there."""
    own = {name: record.get(name) for name in OWN_FIELDS if has_key or name != CHANGED_FIELDS}
    row = {name: value for name, value in record.items() if name not in own}
    return row | own | {"_format_version": FORMAT_VERSION}


class RecordTable(Output):
    """The records that the site now has, and the things with a key that this refresh found gone."""

    def __init__(
        self,
        path: Path,
        format: OutputFormat,
        state: State,
        records: Records,
        columns: Columns,
        redaction: Redaction,
    ) -> None:
        super().__init__(path, redaction)
        self._format, self._state, self._records, self._columns = format, state, records, columns
        self._is_current = False

    def start(self, overwrite: bool) -> None:
        name, own = fact_name(self._path, self._state), {"rows": "records"}
        is_free = overwrite or not (self._path.exists() and self._path.stat().st_size)
        if not is_free and self._state.fact(name) != own:
            raise not_ours(self._path)
        self._state.set_fact(name, own)
        # A folder that cannot be written to must not come to light only after the crawl.
        self._partial().touch()
        self._partial().unlink()

    def mark(self) -> None:
        self._is_current = False

    def finish(self, *, is_complete: bool) -> None:
        if not self._is_current:
            with replacing(self._path, self._partial()) as file:
                self._write_rows(file)
            self._is_current = True

    def _write_rows(self, file: BinaryIO) -> None:
        if self._format == "jsonl":
            file.writelines(json_line(chosen(row, self._columns.chosen)) for row in self._rows())
            return
        names = self._columns.chosen or self._names()
        if self._format == "csv":
            file.write(csv_head(names))
            file.writelines(csv_line(cell_of(row.get(n)) for n in names) for row in self._rows())
            return
        # They need an extra, which is slow to import.
        from . import typed_tables

        write = typed_tables.write_xlsx if self._format == "xlsx" else typed_tables.write_parquet
        write(file, {name: self._columns.known.get(name) for name in names}, self._rows)

    def _partial(self) -> Path:
        return self._path.with_name(f".{self._path.name}.partial")

    def _names(self) -> list[str]:
        names = dict.fromkeys(self._columns.known)
        for row in self._rows():
            names |= dict.fromkeys(row)
        return list(table_row(names, has_key=self._columns.has_key))

    def _rows(self) -> Iterator[dict[str, Any]]:
        for row in self._source():
            yield self._redaction.row(table_row(row, has_key=self._columns.has_key))

    def _source(self) -> Iterator[dict[str, Any]]:
        return self._records.rows(with_gone=self._columns.has_key)


class ChangesTable(RecordTable):
    """What to upsert and what to delete, to bring a copy from the last refresh up to this one."""

    def _source(self) -> Iterator[dict[str, Any]]:
        for row in self._records.rows(with_gone=True):
            if row[CHANGE] in ("new", "changed", "gone"):
                yield {ACTION: "delete" if row[CHANGE] == "gone" else "upsert"} | row
