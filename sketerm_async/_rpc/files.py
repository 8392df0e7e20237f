"""Writing a file so that a reader sees the old content or the new, never a part."""

import contextlib
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from .._platform import filesystem
from .._wire.errors import IOFailedError


def write_private(path: Path, data: bytes) -> None:
    """Replace `path` with an owner-only file that holds `data`. Blocks; raises `IOFailedError`."""
    with _replacing(path) as file:
        file.write(data)


def copy_private(source: Path, path: Path) -> None:
    """As `write_private`, with the content of the file `source`."""
    try:
        original = filesystem.long_path(source).open("rb")
    except OSError as error:
        raise IOFailedError(f"cannot read {source}: {error.strerror}") from error
    with original, _replacing(path) as file:
        shutil.copyfileobj(original, file)


@contextlib.contextmanager
def private_draft(path: Path, put: Callable[[Path, Path], None]) -> Iterator[BinaryIO]:
    """An owner-only file that `put` renames to `path` once it is whole. Raises `OSError`."""
    draft = path.parent / f".draft-{os.urandom(6).hex()}"
    descriptor = filesystem.create_private(draft)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        put(draft, path)
    finally:
        filesystem.remove(draft)


@contextlib.contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    try:
        if (existing := filesystem.long_path(path)).exists() and not existing.is_file():
            raise IOFailedError(f"cannot write {path}: it is not a regular file")
        with private_draft(path, filesystem.replace) as file:
            yield file
    except OSError as error:
        raise IOFailedError(f"cannot write {path}: {error.strerror}") from error
