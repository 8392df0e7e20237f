"""Files that the caller asked for."""

import os
from pathlib import Path

import anyio.to_thread
import msgspec

from ..._platform import filesystem
from ..._rpc.files import write_private
from ..._wire.errors import InvalidArgsError, IOFailedError
from ..._wire.public import public

PathLike = str | os.PathLike[str]
"""A file's path, as a string or a `Path`."""


@public
class SavedFile(msgspec.Struct, frozen=True):
    """A file that was written: its absolute path, its size in bytes and its SHA-256 in hex."""

    path: Path
    size: int
    sha256: str


def absolute(path: PathLike) -> Path:
    """`path` as the server must be given it: the server's working directory may not be ours."""
    text = os.fspath(path) if isinstance(path, str | os.PathLike) else None
    if not isinstance(text, str) or not text or "\0" in text:
        raise InvalidArgsError(f"{path!r} is not a path")
    return filesystem.long_path(Path(text).expanduser().absolute())


async def make_folder(folder: Path) -> None:
    try:
        await anyio.Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise IOFailedError(f"cannot make the folder {folder}: {error.strerror}") from error


async def save(path: PathLike, data: bytes) -> SavedFile:
    """Replace `path` in one step with an owner-only file, making its folder if need be."""
    import hashlib

    place = absolute(path)
    await make_folder(place.parent)

    def write() -> SavedFile:
        write_private(place, data)
        return SavedFile(place, len(data), hashlib.sha256(data).hexdigest())

    return await anyio.to_thread.run_sync(write)
