"""Private files by access lists, renames that wait for a reader, long paths and reserved names."""

import contextlib
import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

assert sys.platform == "win32"

import _winapi
import msvcrt

from . import api, security

HAS_MODES = False
# Chromium adds some 100 characters for a database, and silently stores nothing past MAX_PATH.
LONGEST_BROWSER_DATA = 150
TEMP_VARIABLES: tuple[str, ...] = ("TEMP", "TMP")

_SHARE_ALL, _CREATE_NEW, _NORMAL = 0x7, 1, 0x80
# A file cannot be renamed or deleted while it is open, and virus scanners open each new one.
_BUSY_SECONDS, _BUSY_STEP = 2.0, 0.02
# MAX_PATH, less the room for an 8.3 name that a new folder must leave.
_LONGEST_PATH = 247
_EXTENDED = "\\\\?\\"
_DEVICE = re.compile(r"(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[0-9¹²³]) *(?:\.|$)", re.I)
_FORBIDDEN = re.compile(r'[\x00-\x1f/\\:*?"<>|]|[. ]$')


def create_private(path: Path) -> int:
    private = security.private_attributes()
    handle = api.CreateFile(
        str(long_path(path)), _winapi.GENERIC_WRITE, _SHARE_ALL, private, _CREATE_NEW, _NORMAL, None
    )
    return msvcrt.open_osfhandle(handle, os.O_WRONLY | os.O_NOINHERIT)


def make_private(path: Path) -> None:
    security.make_private(long_path(path))


def make_private_folder(path: Path) -> None:
    path = long_path(path)
    if not path.is_dir():
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            api.CreateDirectory(str(path), security.private_attributes(is_folder=True))
        except FileExistsError:
            if not path.is_dir():
                raise


def make_runtime_dir() -> str:
    import tempfile

    folder = str(Path(tempfile.gettempdir(), f"sketerm-{os.urandom(8).hex()}"))
    api.CreateDirectory(folder, security.private_attributes(is_folder=True))
    return folder


def let_sandbox_read(folder: Path) -> None:
    """Some of them run in app containers, which cannot read a user's files."""
    security.share_with_app_containers(long_path(folder))


def is_ours(status: os.stat_result) -> bool:
    """A status has no owner here."""
    return True


def replace(source: Path, target: Path) -> None:
    _when_free(lambda: long_path(source).replace(long_path(target)))


def rename_new(source: Path, target: Path) -> None:
    _when_free(lambda: long_path(source).rename(long_path(target)))


def remove(path: Path) -> None:
    _when_free(lambda: long_path(path).unlink(missing_ok=True))


def remove_tree(folder: str | Path) -> None:
    folder = long_path(Path(folder), _LONGEST_PATH)

    def attempt() -> None:
        shutil.rmtree(folder, ignore_errors=True)
        if folder.exists():
            raise PermissionError

    with contextlib.suppress(PermissionError):
        _when_free(attempt)


def remove_locked_tree(folder: Path, release: Callable[[], None]) -> None:
    """The lock cannot be deleted while it is held, so all else goes first."""
    folder = long_path(folder, _LONGEST_PATH)
    shutil.rmtree(folder, ignore_errors=True)
    release()
    _when_free(lambda: shutil.rmtree(folder) if folder.exists() else None)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """A folder cannot be locked, so a file beside it is."""
    import filelock

    with filelock.FileLock(f"{long_path(folder, 5)}.lock"):
        yield


def long_path(path: Path, room: int = 0) -> Path:
    """Past 260 characters it needs a prefix, unless an administrator has lifted that limit."""
    text = os.path.abspath(path)  # noqa: PTH100 - after the prefix, `..` would be a name
    units = len(text.encode("utf-16-le", "surrogatepass")) // 2
    if units + room <= _LONGEST_PATH or text.startswith((_EXTENDED, "\\\\.\\")):
        return path
    return Path(_EXTENDED + (f"UNC{text[1:]}" if text.startswith("\\\\") else text))


def usable_name(name: str) -> str:
    """`aux.txt` is a device, `a:b` is a stream of `a`, and `a.` is `a`."""
    name = _FORBIDDEN.sub("_", name)
    return f"_{name}" if _DEVICE.match(name) else name


def is_plain_path(text: str) -> bool:
    """Merely to look at `\\\\host\\share` sends that host the user's credentials."""
    path = Path(text)
    names = path.parts[1:] if path.anchor else path.parts
    is_local = re.fullmatch(r"([A-Za-z]:\\|\\)?", path.anchor) and not re.match(r"[/\\]{2}", text)
    return bool(is_local) and all(name == ".." or usable_name(name) == name for name in names)


def home() -> Path:
    return Path(os.path.expanduser("~"))  # noqa: PTH111


def user_cache() -> Path:
    return Path(os.environ.get("LOCALAPPDATA") or home() / "AppData/Local").absolute()


def sessions_folder() -> Path:
    return user_cache() / "sketerm-async" / "sessions"


def _when_free(change: Callable[[], object]) -> None:
    deadline = time.monotonic() + _BUSY_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(PermissionError):
            change()
            return
        time.sleep(_BUSY_STEP)
    change()
