"""A profile on disk.

    profile.json   format version, options, cookies and visited origins; replaced atomically
    chromium/      Chromium's own data: local storage, IndexedDB, cache
    lock           held by the one process that uses the profile

Cookies are ours to keep because Chromium writes its own late, drops session cookies, and stores
them differently in the full browser and the shell. Everything here blocks.
"""

import contextlib
import random
import shutil
import tempfile
from pathlib import Path
from typing import Any

import msgspec

from ..._rpc.files import write_private
from ..._wire.errors import ConflictError, InvalidArgsError, IOFailedError

FORMAT_VERSION = 1
STATE_FILE = "profile.json"
_OURS = (STATE_FILE, "chromium", "lock")
_DATABASE_FOLDERS = ("Local Storage", "IndexedDB")
# A new profile of the full browser takes 3 MiB, and gets its share before those databases do.
_SPARE_BYTES, _SPARE_FILES = 4 * 1024 * 1024, 16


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
        self._lock = filelock.FileLock(folder / "lock", mode=0o600, thread_local=False)
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            names = {entry.name for entry in folder.iterdir() if entry.name[0] != "."}
            if STATE_FILE not in names and names.difference(_OURS):
                raise InvalidArgsError(f"{folder} holds other files; a new profile needs its own")
            folder.chmod(0o700)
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

    def check_room(self) -> None:
        """Raise `IOFailedError` unless Chromium could write what it does on opening the profile.

        It rewrites each database's log then, and deletes a database for which that fails. Only
        writing tells: a quota or a limit on file size does not show as a lack of free space.
        """
        try:
            logs = [
                path.stat().st_size
                for folder in _DATABASE_FOLDERS
                for path in (self.chromium_dir / "Default" / folder).rglob("*.log")
            ]
            with contextlib.ExitStack() as trial:
                for size in (*logs, *[_SPARE_BYTES // _SPARE_FILES] * _SPARE_FILES):
                    file = trial.enter_context(tempfile.TemporaryFile(dir=self.folder))
                    # Random, because a file system may compress.
                    file.write(random.randbytes(size))
                    file.flush()
        except OSError as error:
            raise IOFailedError(
                f"there is no room to open the profile at {self.folder} ({error.strerror}), and "
                "Chromium would lose what it stores. Free some space; nothing was changed"
            ) from error

    def clear_stale_locks(self) -> None:
        """A killed Chromium's own lock would stop the next, if the host name has changed."""
        for leftover in self.chromium_dir.glob("Singleton*"):
            leftover.unlink()

    def erase(self) -> None:
        try:
            shutil.rmtree(self.folder)
        except OSError as error:
            raise IOFailedError(f"cannot remove {self.folder}: {error.strerror}") from error

    def release(self) -> None:
        self._lock.release()
