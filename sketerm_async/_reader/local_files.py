"""Reads a document of the caller's own, in a worker that lasts for that one read."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen
from typing import IO

from msgspec import msgpack

from .._platform import filesystem, processes
from .._wire.charsets import encoding_for
from .._wire.errors import FailedError, InvalidArgsError, IOFailedError
from .._wire.page.selectors import check_selector, exclusion
from . import limits
from .article import Article
from .documents.conversion import require_libraries
from .documents.kinds import BY_SUFFIX, Kind
from .jobs import (
    LENGTH,
    WORKER_COMMAND,
    DocumentJob,
    Failure,
    Options,
    Reading,
    decode_answer,
    worker_environment,
)

MAX_FILE_BYTES = 256 << 20


def read_document(
    source: str | os.PathLike[str] | bytes,
    *,
    format: str | None = None,
    url: str | None = None,
    encoding: str | None = None,
    selector: str | None = None,
    exclude: str | Sequence[str] | None = None,
    links: bool = True,
    images: bool = True,
) -> Article:
    """Convert a PDF, office, EPUB, CSV or text file to Markdown, with no browser or network.

    `source` is a path, or the file's bytes. `format` is a suffix such as `"csv"`. It defaults to
    the path's, and only CSV and text need one. Those two are read as UTF-8, unless a byte order
    mark or `encoding` says otherwise. `url` is where the file came from, for its links and chunks.
    The other options are as for `Page.read`.

    It blocks while a subprocess with a memory limit reads the file. A file that is corrupt, locked,
    scanned or over a limit raises `FailedError`. The article's `warnings` lists any parts that
    could not be read.
    """
    if not isinstance(source, str | os.PathLike | bytes):
        raise InvalidArgsError(f"source must be a path or bytes, not {type(source).__name__}")
    if encoding is not None and encoding_for(encoding) is None:
        raise InvalidArgsError(f"{encoding!r} is not the name of an encoding, such as windows-1252")
    path = None if isinstance(source, bytes) else Path(source)
    suffix = f".{format.lstrip('.')}" if format else path.suffix if path else ""
    kind = BY_SUFFIX.get(suffix.lower())
    if format and kind is None:
        known = ", ".join(each[1:] for each in BY_SUFFIX)
        raise InvalidArgsError(f"format must be one of {known}, not {format!r}")
    # The bytes tell which of the other kinds it is.
    require_libraries(kind := kind or Kind.DOCUMENT)
    options = Options(
        selector=check_selector(selector), exclude=exclusion(exclude), links=links, images=images
    )
    body = source if isinstance(source, bytes) else _contents(Path(source))
    address = url or (path.absolute().as_uri() if path else "")
    return _in_worker(DocumentJob(kind, body, encoding, address, options)).article


def _contents(path: Path) -> bytes:
    try:
        with filesystem.long_path(path).open("rb") as file:
            body = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise IOFailedError(f"{path} cannot be read: {error.strerror}") from error
    if len(body) > MAX_FILE_BYTES:
        raise FailedError(f"the file is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    return body


def _in_worker(job: DocumentJob) -> Reading:
    data = msgpack.encode(job)
    limit = limits.memory_limit(job, len(data))
    with (
        ThreadPoolExecutor(1) as thread,
        Popen(
            WORKER_COMMAND,
            env=worker_environment(),
            stdin=PIPE,
            stdout=PIPE,
            creationflags=processes.NO_WINDOW,
        ) as worker,
    ):
        try:
            exchange = thread.submit(_exchange, worker, data)
            while not wait([exchange], limits.POLL_SECONDS).done:
                if limits.memory_of(worker.pid) > limit:
                    raise limits.out_of_memory(limit)
        finally:
            worker.kill()
            thread.shutdown()
    if (answer := exchange.result()) is None:
        raise FailedError(f"the file could not be read: its worker ended with {worker.returncode}")
    if isinstance(answer, Failure):
        raise answer.error()
    return answer


def _exchange(worker: Popen[bytes], data: bytes) -> Reading | Failure | None:
    """None if the worker died."""
    assert worker.stdin is not None
    assert worker.stdout is not None
    with suppress(EOFError, OSError):
        if failure := _receive(worker.stdout):
            return failure
        worker.stdin.write(LENGTH.pack(len(data)) + data)
        worker.stdin.flush()
        return _receive(worker.stdout)
    return None


def _receive(pipe: IO[bytes]) -> Reading | Failure | None:
    if len(header := pipe.read(LENGTH.size)) == LENGTH.size:
        (size,) = LENGTH.unpack(header)
        if len(data := pipe.read(size)) == size:
            return decode_answer(data)
    raise EOFError
