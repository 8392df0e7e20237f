"""Which output a crawl's options ask for, and opening it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from ..._wire.errors import InvalidArgsError
from ..pages.history import History
from ..state import State
from .files import Output, PageLog, writing
from .folder import MarkdownFolder
from .formats import PAGE_FIELDS, OutputFormat
from .table import OWN_FIELDS, RecordTable

OutputRows = Literal["pages", "records"]

_SUFFIXES: dict[str, OutputFormat] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".warc": "warc",
    ".warc.gz": "warc.gz",
}


class Choice(NamedTuple):
    path: Path | None
    format: OutputFormat | None
    rows: OutputRows
    fields: Sequence[str] | None
    record_fields: Sequence[str] | None
    """Those that every record has, or None if a handler makes them."""
    overwrite: bool

    def check(self) -> None:
        if self.rows not in get_args(OutputRows):
            raise InvalidArgsError(f'rows must be "pages" or "records", not {self.rows!r}')
        if self.format not in (None, "jsonl", "csv") and (self.fields or self.rows == "records"):
            raise InvalidArgsError("fields and rows of records are for JSON Lines and CSV")
        known: Sequence[str] | None = PAGE_FIELDS
        if self.rows == "records":
            known = self.record_fields and (*self.record_fields, *OWN_FIELDS)
        if known and (unknown := [name for name in self.fields or () if name not in known]):
            raise InvalidArgsError(f"{unknown[0]!r} is no field: they are {', '.join(known)}")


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
def open_output(choice: Choice, state: State, history: History) -> Iterator[Output | None]:
    path, format = choice.path, choice.format
    if path is None or format is None:
        yield None
        return
    if format == "markdown":
        with writing(path):
            path.mkdir(parents=True, exist_ok=True)
        yield MarkdownFolder(path, state, history)
        return
    if path.exists() and not path.is_file():
        raise InvalidArgsError(f"{path} is not a regular file")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    if choice.rows == "records":
        table = RecordTable(path, format, state, history, choice.fields)
        with writing(path):
            table.start(choice.record_fields or (), choice.overwrite)
        yield table
        return
    with writing(path):
        file = path.open("a+b")
    try:
        log = PageLog(path, file, format, state)
        with writing(path):
            log.start(choice.fields, choice.overwrite)
        yield log
    finally:
        with writing(path):
            file.close()
