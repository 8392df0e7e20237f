"""A file with a row for each record that the site now has, written whole from the state."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ..._browser.records.values import PROBLEMS
from ..pages.history import History
from ..plain import from_json
from ..state import State
from .files import Output, fact_name, not_ours, replacing
from .formats import FORMAT_VERSION, OutputFormat, cell_of, chosen, csv_head, csv_line, json_line

OWN_FIELDS = ("_page", "_change", PROBLEMS, "_format_version")


def rows_of(
    records: Iterable[dict[str, Any]], url: str, change: str | None, problem: str | None = None
) -> Iterator[dict[str, Any]]:
    """With no `change`, they are from before this refresh."""
    for record in records:
        row = {name: value for name, value in record.items() if name != PROBLEMS}
        problems = record.get(PROBLEMS)
        if change is None:
            problems = (problems or {}) | {"_page": problem or "it was not visited again"}
        own = (url, change or "stale", problems, FORMAT_VERSION)
        yield row | dict(zip(OWN_FIELDS, own, strict=True))


class RecordTable(Output):
    def __init__(
        self,
        path: Path,
        format: OutputFormat,
        state: State,
        history: History,
        fields: Sequence[str] | None,
    ) -> None:
        super().__init__(path)
        self._format, self._state, self._history, self._fields = format, state, history, fields
        self._is_current = False

    def start(self, known_columns: Sequence[str], overwrite: bool) -> None:
        name, own = fact_name(self._path, self._state), {"rows": "records"}
        is_free = overwrite or not (self._path.exists() and self._path.stat().st_size)
        if not is_free and self._state.fact(name) != own:
            raise not_ours(self._path)
        self._state.set_fact(name, own)
        self._known_columns = known_columns
        # A folder that cannot be written to must not come to light only after the crawl.
        self._partial().touch()
        self._partial().unlink()

    def mark(self) -> None:
        self._is_current = False

    def finish(self) -> None:
        if self._is_current:
            return
        with replacing(self._path, self._partial()) as file:
            if self._format == "jsonl":
                file.writelines(json_line(chosen(row, self._fields)) for row in self._rows())
            else:
                columns = self._fields or self._columns()
                file.write(csv_head(columns))
                for row in self._rows():
                    file.write(csv_line(cell_of(row.get(name)) for name in columns))
        self._is_current = True

    def _partial(self) -> Path:
        return self._path.with_name(f".{self._path.name}.partial")

    def _columns(self) -> list[str]:
        names = dict.fromkeys(self._known_columns)
        for row in self._rows():
            names |= dict.fromkeys(row)
        return [*(name for name in names if name not in OWN_FIELDS), *OWN_FIELDS]

    def _rows(self) -> Iterator[dict[str, Any]]:
        for page in self._history.with_records():
            yield from rows_of(
                from_json(page.records or b"[]"), page.url, page.change, page.problem
            )
