"""Writing a file so that a reader sees the old content or the new, never a part."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from .._wire.errors import IOFailedError


def write_private(path: Path, data: bytes) -> None:
    """Replace `path` with an owner-only file that holds `data`. Blocks; raises `IOFailedError`."""
    with _replacing(path) as file:
        file.write(data)


def copy_private(source: Path, path: Path) -> None:
    """As `write_private`, with the content of the file `source`."""
    try:
        original = source.open("rb")
    except OSError as error:
        raise IOFailedError(f"cannot read {source}: {error.strerror}") from error
    with original, _replacing(path) as file:
        shutil.copyfileobj(original, file)


@contextlib.contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    try:
        if path.exists() and not path.is_file():
            raise IOFailedError(f"cannot write {path}: it is not a regular file")
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise IOFailedError(f"cannot write {path}: {error.strerror}") from error
