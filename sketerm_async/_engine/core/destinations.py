"""Putting a finished file where the caller wants it. What touches the disk blocks."""

import hashlib
import itertools
import shutil
import tempfile
from pathlib import Path

from ..._rpc.files import write_private
from ..._wire.errors import InvalidArgsError


def absolute(path: str) -> Path:
    if not Path(path).is_absolute() or "\0" in path:
        raise InvalidArgsError(f"{path!r} is not an absolute path")
    return Path(path)


def write_with_digest(path: Path, data: bytes) -> str:
    """Replace `path` with an owner-only file, and return its SHA-256."""
    write_private(path, data)
    return hashlib.sha256(data).hexdigest()


def move_to(source: Path, path: Path) -> Path:
    """Replace `path` in one step, even from another file system."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".draft-") as folder:
        return Path(shutil.move(source, folder)).replace(path)


def move_into(source: Path, directory: Path, name: str) -> Path:
    """Move under a name that nothing in `directory` has yet: `name`, `name (2).ext`, ..."""
    directory.mkdir(parents=True, exist_ok=True)
    path = wanted = directory / name
    for number in itertools.count(2):
        try:
            path.touch(exist_ok=False)
            break
        except FileExistsError:
            path = wanted.with_stem(f"{wanted.stem} ({number})")
    try:
        return move_to(source, path)
    except OSError:
        path.unlink()
        raise
