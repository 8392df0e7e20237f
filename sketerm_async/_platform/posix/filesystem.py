"""Private files, replacing a file in one step, and the names and paths that the system takes."""

import contextlib
import fcntl
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

assert sys.platform != "win32"

# Whether `st_mode` says who has access.
HAS_MODES = True
# The longest path of a folder in which Chromium can store its data.
LONGEST_BROWSER_DATA = sys.maxsize
TEMP_VARIABLES: tuple[str, ...] = ("TMPDIR",)

# Unix sockets go in a runtime folder, and their paths are limited to about 100 bytes. On macOS the
# temporary directory alone takes half of that.
_LONGEST_TEMP_DIR = 32


def create_private(path: Path) -> int:
    """A descriptor for writing to a new file that only its owner can open, whatever the umask."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    # Some file systems have no modes.
    with contextlib.suppress(OSError):
        os.fchmod(descriptor, 0o600)
    return descriptor


def make_private(path: Path) -> None:
    """Take a file or a folder away from everyone but its owner."""
    path.chmod(0o700 if path.is_dir() else 0o600)


def make_private_folder(path: Path) -> None:
    """Make a folder for its owner alone, with its parents. One that exists stays as it is."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)


def make_runtime_dir() -> str:
    """A new private folder, for what lasts as long as a server."""
    import tempfile

    parent = None if len(tempfile.gettempdir().encode()) <= _LONGEST_TEMP_DIR else "/tmp"
    return tempfile.mkdtemp(prefix="sketerm-", dir=parent)


def let_sandbox_read(folder: Path) -> None:
    """Let Chromium's sandboxed processes load the browser that is in `folder`."""


def is_ours(status: os.stat_result) -> bool:
    return status.st_uid == os.getuid()


def replace(source: Path, target: Path) -> None:
    """Rename `source` over `target` in one step."""
    source.replace(target)


def rename_new(source: Path, target: Path) -> None:
    """Rename the file `source` in one step, or raise `FileExistsError`."""
    os.link(source, target)
    source.unlink()


def remove(path: Path) -> None:
    """Delete a file, if it is there."""
    path.unlink(missing_ok=True)


def remove_tree(folder: str | Path) -> None:
    """Delete as much of a folder as can be deleted."""
    import shutil

    shutil.rmtree(folder, ignore_errors=True)


def remove_locked_tree(folder: Path, release: Callable[[], None]) -> None:
    """Delete all of a folder in which we hold a lock, or raise. `release` may be called."""
    import shutil

    shutil.rmtree(folder)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait until no other process is in such a block for `folder`."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def long_path(path: Path, room: int = 0) -> Path:
    """`path` in a form that the system opens, even with `room` more characters after it."""
    return path


def usable_name(name: str) -> str:
    """`name`, changed if the system would take it for anything but a file of that very name."""
    return name


def is_plain_path(text: str) -> bool:
    """Whether looking at this path touches only a file: no device, stream or other machine."""
    return True


def home() -> Path:
    # `Path.home` raises for a user with no entry in the system's list, as in some containers.
    return Path(os.path.expanduser("~"))  # noqa: PTH111


def user_cache() -> Path:
    """Not from platformdirs, whose import would hold up every browser's start."""
    if sys.platform == "darwin":
        return home() / "Library/Caches"
    return Path(os.environ.get("XDG_CACHE_HOME") or home() / ".cache").absolute()


def sessions_folder() -> Path:
    """Where this user's agent sessions have their control files."""
    base = os.environ.get("XDG_RUNTIME_DIR") or os.environ.get("TMPDIR") or "/tmp"
    return Path(base, f"sketerm-async-{os.getuid()}").absolute()
