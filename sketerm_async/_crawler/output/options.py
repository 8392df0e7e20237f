"""Which outputs a crawl's options ask for, and opening them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from ..._wire.errors import InvalidArgsError
from ..._wire.extras import require_extra
from ..pages.history import History
from ..pages.records import Records
from ..state import State
from .files import Output, PageLog, writing
from .folder import MarkdownFolder
from .formats import PAGE_FIELDS, OutputFormat
from .redacting import Redaction
from .report import Report
from .table import ACTION, OWN_FIELDS, ChangesTable, Columns, RecordTable

OutputRows = Literal["pages", "records"]
"""Whether a crawl's output has a row for each page or for each record."""

_SUFFIXES: dict[str, OutputFormat] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".warc": "warc",
    ".warc.gz": "warc.gz",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
}
TYPED_FORMATS = ("parquet", "xlsx")
TABLE_FORMATS = ("jsonl", "csv", *TYPED_FORMATS)


class OutputOptions(NamedTuple):
    path: Path | None
    format: OutputFormat | None
    rows: OutputRows
    columns: Columns
    changes: Path | None
    report: Path | None
    overwrite: bool

    def check(self, *, has_other_fields: bool) -> None:
        """A handler's records, and those of URLs with data, have fields that nobody declared."""
        fields, of_changes = self.columns.chosen, self.changes and format_of(self.changes, None)
        if self.rows not in get_args(OutputRows):
            raise InvalidArgsError(f'rows must be "pages" or "records", not {self.rows!r}')
        if self.format in TYPED_FORMATS and self.rows == "pages":
            raise InvalidArgsError(
                "Parquet and XLSX hold records: give extract, chunks, or a handler with "
                'rows="records". For pages, use JSON Lines or CSV'
            )
        if self.format not in (None, *TABLE_FORMATS) and (fields or self.rows == "records"):
            raise InvalidArgsError("fields and rows of records are for JSON Lines, CSV and tables")
        if of_changes and of_changes not in TABLE_FORMATS:
            raise InvalidArgsError("end the name of changes in .jsonl, .csv, .parquet or .xlsx")
        known = (*self.columns.known, *OWN_FIELDS) if self.rows == "records" else PAGE_FIELDS
        is_open = self.rows == "records" and has_other_fields
        if not is_open and (unknown := [name for name in fields or () if name not in known]):
            raise InvalidArgsError(f"{unknown[0]!r} is no field: they are {', '.join(known)}")
        if {self.format, of_changes} & set(TYPED_FORMATS):
            require_extra("tables", "Parquet or XLSX output")


def format_of(path: Path, given: OutputFormat | None) -> OutputFormat:
    """The format asked for, or else the one that the name implies."""
    if given is not None:
        if given not in get_args(OutputFormat):
            raise InvalidArgsError(
                f"the formats are {', '.join(get_args(OutputFormat))}, not {given!r}"
            )
        return "warc.gz" if given == "warc" and path.suffix.lower() == ".gz" else given
    if path.is_dir() or not (path.suffix or path.exists()):
        return "markdown"
    for suffix, implied in _SUFFIXES.items():
        if path.name.lower().endswith(suffix):
            return implied
    raise InvalidArgsError(
        f"cannot tell a format from the name {path.name}: end it in {', '.join(_SUFFIXES)}, "
        "give a folder for Markdown, or name the format"
    )


@contextmanager
def open_outputs(
    options: OutputOptions, state: State, history: History, records: Records, redaction: Redaction
) -> Iterator[list[Output]]:
    path, format, columns = options.path, options.format, options.columns
    outputs: list[Output] = []

    def add_table(table: RecordTable, at: Path) -> None:
        _make_room(at)
        with writing(at):
            table.start(options.overwrite)
        outputs.append(table)

    if options.report:
        outputs.append(Report(options.report, state, redaction, overwrite=options.overwrite))
    if at := options.changes:
        own = Columns(None, {ACTION: None, **columns.known}, columns.has_key)
        add_table(ChangesTable(at, format_of(at, None), state, records, own, redaction), at)
    with ExitStack() as stack:
        if path and format == "markdown":
            with writing(path):
                path.mkdir(parents=True, exist_ok=True)
            outputs.append(MarkdownFolder(path, state, history, redaction))
        elif path and format and options.rows == "records":
            add_table(RecordTable(path, format, state, records, columns, redaction), path)
        elif path and format:
            _make_room(path)
            with writing(path):
                file = path.open("a+b")
                stack.callback(writing(path)(file.close))
                outputs.append(log := PageLog(path, file, format, state, redaction))
                log.start(columns.chosen, options.overwrite)
        yield outputs


def _make_room(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise InvalidArgsError(f"{path} is not a regular file")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
