"""Writing each result exactly once, however the crawl is stopped.

A file's length is committed with the state that marks its last record delivered. On the next run,
what lies past that length belongs to a URL that will be fetched again, so it is cut off. Records
reach the disk before the commit, so after a power cut the state may lag the file but never lead it.
"""

import os
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from ..._platform import filesystem
from ..._wire.errors import ConflictError, IOFailedError
from ..changes import Finished
from ..pages.history import KnownPage
from ..results import CrawlResult
from ..state import State
from .formats import CSV_COLUMNS, FIRST_CSV_COLUMNS, OutputFormat, file_format
from .redacting import Redaction

_CHECKED_BYTES = 4096
# For the names of a folder's files, and of drafts.
_ROOM = 512


def with_room(path: Path) -> Path:
    """An output's path, in a form under which the longest names can be opened."""
    return filesystem.long_path(path, _ROOM)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise IOFailedError(f"cannot write {path}: {error.strerror or error}") from error


class Output:
    writes_each_result = False

    def __init__(self, path: Path, redaction: Redaction) -> None:
        self._path, self._redaction = path, redaction
        self._lock = threading.Lock()
        self._last: Finished | None = None

    def write(self, finished: Finished) -> None:
        """Put a result on disk. This blocks. Repeating a call, as after a cancel, does nothing."""
        with self._lock, writing(self._path):
            if finished is not self._last:
                self._write(finished)
                self._last = finished

    def mark(self) -> None:
        """Note in the state, for its next commit, that all written so far was delivered."""

    def has(self, page: KnownPage) -> bool:
        """Whether what was written for a page in an earlier run is still there."""
        return True

    def begin_refresh(self) -> None:
        """Note what `undo_refresh` will need."""

    def undo_refresh(self) -> None:
        """Be as at `begin_refresh`. Repeating a call does nothing."""

    def finish(self, *, is_complete: bool) -> None:
        """Bring what follows from the state as a whole up to date. This blocks."""

    def _redacted(self, result: CrawlResult, **changes: Any) -> CrawlResult:
        return self._redaction.result(msgspec.structs.replace(result, **changes))

    def _write(self, finished: Finished) -> None:
        pass


def fact_name(path: Path, state: State) -> str:
    """Relative, so that the state and its output can move together."""
    base = state.path.resolve().parent if state.path else Path("/")
    place, base = with_room(path.resolve()), with_room(base)
    # No relative path leads to another drive.
    with suppress(ValueError):
        place = Path(os.path.relpath(place, base))
    return f"output:{place.as_posix()}"


def not_ours(path: Path) -> ConflictError:
    return ConflictError(
        f"{path} exists and no saved crawl wrote it: choose another name, or allow "
        "replacing it with --overwrite (overwrite=True)"
    )


@contextmanager
def replacing(path: Path, partial: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole."""
    with writing(path):
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            filesystem.replace(partial, path)
        finally:
            partial.unlink(missing_ok=True)


class PageLog(Output):
    writes_each_result = True

    def __init__(
        self, path: Path, file: BinaryIO, format: OutputFormat, state: State, redaction: Redaction
    ) -> None:
        super().__init__(path, redaction)
        self._file = file
        self._format = format
        self._state = state
        self._fact = fact_name(path, state)
        self._writer = file_format(format, None)

    def start(self, fields: Sequence[str] | None, overwrite: bool) -> None:
        saved = self._state.fact(self._fact)
        size = self._file.seek(0, os.SEEK_END)
        if (
            saved
            and saved.get("length", size + 1) <= size
            and saved == self._position(saved["length"])
        ):
            length = saved["length"]
        elif overwrite or not (saved or size):
            length = 0
        elif saved and "length" in saved:
            raise ConflictError(
                f"{self._path} is not as this crawl left it ({saved['length']} bytes of "
                f"{saved['format']}): put it back, or send the remaining pages to a new name"
            )
        else:
            raise not_ours(self._path)
        self._writer = file_format(self._format, self._fields(fields, is_begun=length > 0))
        self._file.truncate(length)
        if not length:
            # Claimed first: killed just after the head, the next run must know the file as its own.
            self.mark()
            self._state.commit()
            self._append(self._writer.head())

    def _fields(self, asked: Sequence[str] | None, *, is_begun: bool) -> Sequence[str] | None:
        """A table keeps the columns that it was begun with."""
        if self._format != "csv":
            return asked
        name, columns = f"columns:{self._fact}", list(asked or CSV_COLUMNS)
        if is_begun:
            columns = self._state.fact(name) or list(FIRST_CSV_COLUMNS)
            if asked and list(asked) != columns:
                raise ConflictError(f"{self._path} was begun with the columns {', '.join(columns)}")
        self._state.set_fact(name, columns)
        return columns

    def mark(self) -> None:
        self._state.set_fact(self._fact, self._position(self._file.seek(0, os.SEEK_END)))

    def begin_refresh(self) -> None:
        self.mark()
        self._state.set_fact(f"before_refresh:{self._fact}", self._state.fact(self._fact))

    def undo_refresh(self) -> None:
        earlier = self._state.fact(f"before_refresh:{self._fact}")
        with self._lock, writing(self._path):
            is_within = earlier and earlier["length"] <= self._file.seek(0, os.SEEK_END)
            if is_within and earlier == self._position(earlier["length"]):
                self._state.set_fact(self._fact, earlier)
                self._state.commit()
                self._file.truncate(earlier["length"])

    def _position(self, length: int) -> dict[str, object]:
        start = max(length - _CHECKED_BYTES, 0)
        # The file is open for appending, so writes still go to its end.
        self._file.seek(start)
        tail = self._file.read(length - start)
        self._file.seek(0, os.SEEK_END)
        return {"format": self._format, "length": length, "tail": zlib.crc32(tail)}

    def _write(self, finished: Finished) -> None:
        self._append(self._writer.record(self._redacted(finished.result)))

    def _append(self, data: bytes) -> None:
        self._file.write(data)
        self._file.flush()
        if self._state.path:
            os.fsync(self._file.fileno())
