"""Putting a finished file where the caller wants it. What touches the disk blocks."""

import itertools
import shutil
import tempfile
from pathlib import Path

from ..._platform import filesystem
from ..._rpc.files import write_private
from ..._wire.errors import InvalidArgsError

# For the name of a draft's folder, and the draft in it.
_ROOM = 32


def absolute(path: str) -> Path:
    if not Path(path).is_absolute() or "\0" in path:
        raise InvalidArgsError(f"{path!r} is not an absolute path")
    return filesystem.long_path(Path(path))


def write_with_digest(path: Path, data: bytes) -> str:
    """Replace `path` with an owner-only file, and return its SHA-256."""
    import hashlib

    write_private(path, data)
    return hashlib.sha256(data).hexdigest()


def move_to(source: Path, path: Path) -> Path:
    """Replace `path` in one step with an owner-only file, even from another file system."""
    parent = filesystem.long_path(path.parent, _ROOM)
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent, prefix=".draft-") as folder:
        filesystem.make_private(Path(folder))
        draft = Path(shutil.move(filesystem.long_path(source), Path(folder, "file")))
        filesystem.make_private(draft)
        filesystem.replace(draft, path)
    return filesystem.long_path(path)


def move_into(source: Path, directory: Path, name: str) -> Path:
    """Move under a name that nothing in `directory` has yet: `name`, `name (2).ext`, ..."""
    filesystem.long_path(directory).mkdir(parents=True, exist_ok=True)
    path = wanted = directory / name
    for number in itertools.count(2):
        try:
            filesystem.long_path(path).touch(exist_ok=False)
            break
        except FileExistsError:
            path = wanted.with_stem(f"{wanted.stem} ({number})")
    try:
        return move_to(source, path)
    except OSError:
        filesystem.remove(path)
        raise
