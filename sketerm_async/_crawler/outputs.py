"""Writing each result exactly once, however the crawl is stopped.

A file's length is committed with the state that marks its last record delivered. On the next run,
what lies past that length belongs to a URL that will be fetched again, so it is cut off. Records
reach the disk before the commit, so after a power cut the state may lag the file but never lead it.
"""

import os
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, get_args

from .._wire.errors import ConflictError, InvalidArgsError, IOFailedError
from .formats import FILE_FORMATS, OutputFormat, markdown_file, markdown_path
from .results import CrawlResult
from .state import State

_SUFFIXES: dict[str, OutputFormat] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".warc": "warc",
    ".warc.gz": "warc.gz",
}
_CHECKED_BYTES = 4096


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
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise IOFailedError(f"cannot write {path}: {error.strerror or error}") from error


class Output:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._last: CrawlResult | None = None

    def write(self, result: CrawlResult) -> None:
        """Put a result on disk. This blocks. Repeating a call, as after a cancel, does nothing."""
        with self._lock, _writing(self._path):
            if result is not self._last:
                self._write(result)
                self._last = result

    def mark(self) -> None:
        """Note in the state, for its next commit, that all written so far was delivered."""

    def _write(self, result: CrawlResult) -> None:
        raise NotImplementedError


class _MarkdownFolder(Output):
    """A page's file name follows from its URL, so writing it again replaces it."""

    def _write(self, result: CrawlResult) -> None:
        if not result.ok:
            return
        target = self._path / markdown_path(result.url)
        target.parent.mkdir(exist_ok=True)
        partial = self._path / ".partial"
        with partial.open("wb") as file:
            file.write(markdown_file(result))
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)


class _RecordFile(Output):
    def __init__(self, path: Path, file: BinaryIO, format: OutputFormat, state: State) -> None:
        super().__init__(path)
        self._file = file
        self._format = format
        self._state = state
        # Relative, so that the state and its output can move together.
        base = state.path.resolve().parent if state.path else "/"
        self._fact = f"output:{os.path.relpath(path.resolve(), base)}"

    def start(self, overwrite: bool) -> None:
        saved = self._state.fact(self._fact)
        size = self._file.seek(0, os.SEEK_END)
        if saved and saved["length"] <= size and saved == self._position(saved["length"]):
            length = saved["length"]
        elif overwrite or not (saved or size):
            length = 0
        elif saved:
            raise ConflictError(
                f"{self._path} is not as this crawl left it ({saved['length']} bytes of "
                f"{saved['format']}): put it back, or send the remaining pages to a new name"
            )
        else:
            raise ConflictError(
                f"{self._path} exists and no saved crawl wrote it: choose another name, or allow "
                "replacing it with --overwrite (overwrite=True)"
            )
        self._file.truncate(length)
        if not length:
            # Claimed first: killed just after the head, the next run must know the file as its own.
            self.mark()
            self._state.commit()
            self._append(FILE_FORMATS[self._format].head())

    def mark(self) -> None:
        self._state.set_fact(self._fact, self._position(self._file.seek(0, os.SEEK_END)))

    def _position(self, length: int) -> dict[str, object]:
        start = max(length - _CHECKED_BYTES, 0)
        tail = os.pread(self._file.fileno(), length - start, start)
        return {"format": self._format, "length": length, "tail": zlib.crc32(tail)}

    def _write(self, result: CrawlResult) -> None:
        self._append(FILE_FORMATS[self._format].record(result))

    def _append(self, data: bytes) -> None:
        self._file.write(data)
        self._file.flush()
        if self._state.path:
            os.fsync(self._file.fileno())


@contextmanager
def open_output(
    path: Path, format: OutputFormat, state: State, *, overwrite: bool
) -> Iterator[Output]:
    if state.path and path.resolve() == state.path.resolve():
        raise InvalidArgsError(f"{path} cannot be both the output and the state")
    if format == "markdown":
        with _writing(path):
            path.mkdir(parents=True, exist_ok=True)
        yield _MarkdownFolder(path)
        return
    if path.exists() and not path.is_file():
        raise InvalidArgsError(f"{path} is not a regular file")
    with _writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("a+b")
    try:
        output = _RecordFile(path, file, format, state)
        with _writing(path):
            output.start(overwrite)
        yield output
    finally:
        with _writing(path):
            file.close()
