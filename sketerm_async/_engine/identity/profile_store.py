"""A profile on disk.

    profile.json   format version, options, cookies and visited origins; replaced atomically
    chromium/      Chromium's own data: local storage, IndexedDB, cache
    lock           held by the one process that uses the profile

Cookies are ours to keep because Chromium writes its own late, drops session cookies, and stores
them differently in the full browser and the shell. Everything here blocks.
"""

import contextlib
import errno
import random
import tempfile
import time
from pathlib import Path
from typing import Any

import msgspec

from ..._platform import filesystem
from ..._rpc.files import write_private
from ..._wire.errors import ConflictError, InvalidArgsError, IOFailedError
from .storage_backup import LocalStorageBackup

FORMAT_VERSION = 1
STATE_FILE = "profile.json"
_OURS = (STATE_FILE, "chromium", "lock")
_DATABASE_FOLDERS = ("Local Storage", "IndexedDB")
# A new profile of the full browser takes 3 MiB, and gets its share before those databases do.
_SPARE_BYTES, _SPARE_FILES = 4 * 1024 * 1024, 16
# A record that stays unfinished for this long has been given up.
_WRITE_SECONDS = 1.0
_PROBE_BYTES = 64 * 1024


class _Versioned(msgspec.Struct):
    version: int


class ProfileState(_Versioned):
    keep_session_cookies: bool = False
    cookies: list[dict[str, Any]] = msgspec.field(default_factory=list)
    origins: list[str] = msgspec.field(default_factory=list)


class ProfileStore:
    """Holds the profile's lock from construction until `release`."""

    def __init__(self, folder: Path) -> None:
        import filelock

        self.folder = folder
        self.chromium_dir = folder / "chromium"
        if (excess := len(str(self.chromium_dir)) - filesystem.LONGEST_BROWSER_DATA) > 0:
            raise InvalidArgsError(
                f"Chromium could not store all its data in {folder}: "
                f"a profile's path must be {excess} characters shorter on this system"
            )
        self.backup = LocalStorageBackup(self.chromium_dir)
        self._lock = filelock.FileLock(folder / "lock", mode=0o600, thread_local=False)
        try:
            filesystem.make_private_folder(folder)
            names = {entry.name for entry in folder.iterdir() if entry.name[0] != "."}
            if STATE_FILE not in names and names.difference(_OURS):
                raise InvalidArgsError(f"{folder} holds other files; a new profile needs its own")
            filesystem.make_private(folder)
            self._lock.acquire(blocking=False)
        except filelock.Timeout:
            raise ConflictError(f"the profile at {folder} is in use by another browser") from None
        except OSError as error:
            raise IOFailedError(f"cannot use the profile at {folder}: {error.strerror}") from error

    def read(self) -> ProfileState:
        path = self.folder / STATE_FILE
        try:
            data = path.read_bytes()
            if (version := msgspec.json.decode(data, type=_Versioned).version) > FORMAT_VERSION:
                raise IOFailedError(
                    f"{path} has format version {version}; upgrade sketerm-async to open it"
                )
            return msgspec.json.decode(data, type=ProfileState)
        except FileNotFoundError:
            return ProfileState(FORMAT_VERSION)
        except (OSError, ValueError) as error:
            raise IOFailedError(f"cannot read {path}, which is left as it is: {error}") from error

    def write(self, state: ProfileState) -> None:
        write_private(self.folder / STATE_FILE, msgspec.json.encode(state))

    def prepare(self) -> None:
        """Back up local storage, and check that Chromium could write what it does on opening.

        It rewrites each database's log then, and deletes a database for which that fails.
        """
        try:
            self.backup.make()
            logs = [
                path.stat().st_size
                for folder in _DATABASE_FOLDERS
                for path in (self.chromium_dir / "Default" / folder).rglob("*.log")
            ]
            self._try_writing(*logs, *[_SPARE_BYTES // _SPARE_FILES] * _SPARE_FILES)
        except OSError as error:
            # `copytree` puts the errors of all files in one.
            cause = error.strerror or error.args[0][0][2]
            raise IOFailedError(
                f"there is no room to open the profile at {self.folder} ({cause}), and "
                "Chromium would lose what it stores. Free some space; nothing was changed"
            ) from error

        # A killed Chromium's own lock would stop the next, if the host name has changed.
        for leftover in self.chromium_dir.glob("Singleton*"):
            leftover.unlink()

    def check_writable(self) -> None:
        """While the profile is open: raise `IOFailedError` if Chromium's writes would fail."""
        try:
            self._try_writing(_PROBE_BYTES)
        except OSError as error:
            # Our own lack of descriptors says nothing about the disk.
            if error.errno != errno.EMFILE:
                raise self.write_failure(error.strerror) from error
        if self.backup.is_needed:
            raise self.write_failure("Chromium gave up on its local storage")
        if broken := self.backup.broken_records():
            time.sleep(_WRITE_SECONDS)
            if broken & self.backup.broken_records():
                raise self.write_failure("one of Chromium's writes to its local storage failed")

    def write_failure(self, cause: str | None) -> IOFailedError:
        return IOFailedError(
            f"the profile at {self.folder} cannot be written ({cause}), and may lack what was "
            "stored last. What earlier runs stored is kept. Free some space and open it again"
        )

    def _try_writing(self, *sizes: int) -> None:
        """Only writing tells: a quota or a limit on file size is no lack of free space."""
        with contextlib.ExitStack() as trial:
            for size in sizes:
                file = trial.enter_context(tempfile.TemporaryFile(dir=self.folder))
                # Random, because a file system may compress.
                file.write(random.randbytes(size))
                file.flush()

    def erase(self) -> None:
        try:
            filesystem.remove_locked_tree(self.folder, self.release)
        except OSError as error:
            raise IOFailedError(f"cannot remove {self.folder}: {error.strerror}") from error

    def release(self) -> None:
        self._lock.release()
