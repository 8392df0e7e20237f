"""Unpacking a zip archive from the network, with nothing written outside its folder."""

import shutil
import stat
import zipfile
import zlib
from pathlib import Path, PurePosixPath

import click

from ..._platform import filesystem

MAX_BYTES = 4 * 2**30
MAX_FILES = 20_000
_MAX_LINK_BYTES = 4096
# For the longest path within an archive.
_ROOM = 200


def unpack(archive: Path, folder: Path) -> None:
    """Fill a new folder. Each file is checked against its checksum as it is written."""
    try:
        with zipfile.ZipFile(archive) as packed:
            _unpack(packed, filesystem.long_path(folder.resolve(), _ROOM))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise click.ClickException(f"the download is no sound zip archive: {error}") from None


def _unpack(packed: zipfile.ZipFile, folder: Path) -> None:
    members = packed.infolist()
    if len(members) > MAX_FILES or sum(each.file_size for each in members) > MAX_BYTES:
        raise click.ClickException(
            f"the archive holds over {MAX_FILES:,} files or {MAX_BYTES:,} bytes"
        )
    links = [each for each in members if stat.S_ISLNK(each.external_attr >> 16)]
    # Links come last, so that no file is written through one. A macOS application has several.
    for member in sorted(members, key=links.__contains__):
        name = PurePosixPath(member.filename)
        path = folder / name
        is_plain = all(filesystem.usable_name(part) == part for part in name.parts)
        if name.is_absolute() or ".." in name.parts or not is_plain or path.resolve() != path:
            raise _outside(member)
        path.parent.mkdir(parents=True, exist_ok=True)
        if member.is_dir():
            path.mkdir(exist_ok=True)
        elif member in links:
            with packed.open(member) as source:
                path.symlink_to(source.read(_MAX_LINK_BYTES).decode())
        else:
            with packed.open(member) as source, path.open("xb") as target:
                shutil.copyfileobj(source, target, 1 << 20)
            path.chmod(0o755 if member.external_attr >> 16 & 0o100 else 0o644)
    for member in links:
        if not (folder / member.filename).resolve().is_relative_to(folder):
            raise _outside(member)


def _outside(member: zipfile.ZipInfo) -> click.ClickException:
    return click.ClickException(f"{member.filename!r} in the archive leads outside its folder")
