"""A copy of a profile's local storage, kept while the profile is open. Everything here blocks.

After nine failed writes, as on a full disk, Chromium deletes the whole database and tells nobody.
A marker file in its folder goes with it, and so shows that the copy must be put back.

Nor does it tell of a single failed write. That leaves part of a record in the database's log.
"""

import contextlib
import os
import shutil
import struct
from pathlib import Path

from ..._platform import filesystem

_BLOCK = 32768
# Of a piece of a record: its checksum, its length, and which piece it is.
_HEADER = struct.Struct("<4xHB")
_WHOLE, _FIRST, _MIDDLE, _LAST = range(1, 5)


class LocalStorageBackup:
    def __init__(self, chromium_dir: Path) -> None:
        self._data = chromium_dir / "Default"
        self._database = self._data / "Local Storage/leveldb"
        # LevelDB deletes only files with names like its own, and never reads a later manifest.
        self._marker = self._database / "MANIFEST-999999999"
        self._copy = chromium_dir / "Local Storage Backup"
        self._draft = self._copy.with_suffix(".draft")

    @property
    def is_needed(self) -> bool:
        return self._copy.exists() and not self._marker.exists()

    def make(self) -> None:
        """Before Chromium starts. A run that was killed may have left its copy."""
        self.finish()
        self._database.mkdir(parents=True, exist_ok=True)
        shutil.copytree(self._database, self._draft, copy_function=_link_or_copy)
        self._marker.touch()
        filesystem.replace(self._draft, self._copy)

    def finish(self) -> None:
        """After Chromium has exited: drop the copy, or put it back, which takes no space."""
        if self.is_needed:
            filesystem.remove_tree(self._database)
            self._database.parent.mkdir(parents=True, exist_ok=True)
            filesystem.replace(self._copy, self._database)
        filesystem.remove_tree(self._draft)
        if self._copy.exists():
            filesystem.replace(self._copy, self._draft)
            shutil.rmtree(self._draft)
        self._marker.unlink(missing_ok=True)
        # Chromium would take what follows a broken record for damage, and delete everything.
        for log, start in self.broken_records():
            os.truncate(log, start)

    def broken_records(self) -> set[tuple[Path, int]]:
        """Where each log has its first. A record that is just being written also counts."""
        found = set()
        for log in self._database.glob("*.log"):
            with contextlib.suppress(FileNotFoundError):
                if (start := _first_broken(log.read_bytes())) is not None:
                    found.add((log, start))
        return found

    def fingerprint(self) -> set[tuple[Path, int, int]]:
        """It changes with every write that Chromium makes to local storage."""
        found = set()
        for path in (*self._data.glob("Local*Storage*"), *self._database.glob("*")):
            with contextlib.suppress(FileNotFoundError):
                status = path.stat()
                found.add((path, status.st_size, status.st_mtime_ns))
        return found


def _first_broken(log: bytes) -> int | None:
    """A log is blocks of pieces, and a record is one piece or several."""
    record = at = 0
    while at + _HEADER.size <= len(log):
        length, piece = _HEADER.unpack_from(log, at)
        is_in_order = piece in ((_WHOLE, _FIRST) if at == record else (_MIDDLE, _LAST))
        if not (is_in_order or at):
            # Some later format.
            return None
        room = _BLOCK - at % _BLOCK - _HEADER.size - length
        at += _HEADER.size + length
        if not is_in_order or room < 0 or at > len(log):
            return record
        at += room if room < _HEADER.size else 0
        record = at if piece in (_WHOLE, _LAST) else record
    return record if record < len(log) else None


def _link_or_copy(source: str, destination: str) -> None:
    """A table, which is nearly all of the size, is never changed once it is written."""
    if source.endswith(".ldb"):
        with contextlib.suppress(OSError):
            os.link(source, destination)
            return
    shutil.copy(source, destination)
