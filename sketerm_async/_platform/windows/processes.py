"""Starting processes, and ending them with all their descendants by job objects."""

import contextlib
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence

assert sys.platform == "win32"

import _winapi
import msvcrt

from . import api, security
from .jobs import Job, is_signalled

# A virtual environment's python.exe only starts the real one, whose id and memory we need. This is
# how `multiprocessing` leaves it out.
PYTHON: str = getattr(sys, "_base_executable", sys.executable)
PYTHON_VARIABLES: Mapping[str, str] = (
    {} if sys.executable == PYTHON else {"__PYVENV_LAUNCHER__": sys.executable}
)
NO_WINDOW = subprocess.CREATE_NO_WINDOW
# Chrome would open a window instead.
BROWSER_PRINTS_VERSION = False

# Chrome starts itself again when it is elevated, and Edge when it has compatibility settings. The
# second process would not have our pipes.
_NO_RELAUNCH = ("--do-not-de-elevate", "--edge-skip-compat-layer-relaunch")
_PIPE_BYTES = 1 << 20
_KILL_SECONDS, _KILL_STEP = 5.0, 0.01
_ORPHAN_SECONDS = 30.0


class PipedBrowser:
    """Chromium takes two inherited pipes by their handles' numbers, and blocks on each."""

    def __init__(self, argv: Sequence[str], environment: Mapping[str, str]) -> None:
        self._job = Job()
        commands, self.write_fd = _pipe()
        self.read_fd, answers = _pipe()
        self.stderr_fd, errors = _pipe()
        try:
            handles = [msvcrt.get_osfhandle(each) for each in (commands, answers)]
            for handle in handles:
                os.set_handle_inheritable(handle, True)
            self._process = self._job.start(
                [*argv, *_NO_RELAUNCH, f"--remote-debugging-io-pipes={handles[0]},{handles[1]}"],
                stdin=subprocess.DEVNULL,
                stdout=errors,
                stderr=errors,
                env=environment,
                startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles}),
            )
        except BaseException:
            for ours in (self.write_fd, self.read_fd, self.stderr_fd):
                os.close(ours)
            raise
        finally:
            for theirs in (commands, answers, errors):
                os.close(theirs)
        self.pid = self._process.pid

    def kill(self) -> None:
        deadline = time.monotonic() + _KILL_SECONDS
        while self._job.kill() and time.monotonic() < deadline:
            time.sleep(_KILL_STEP)
        self._process.poll()


def _pipe() -> tuple[int, int]:
    """As `os.pipe`, whose buffer is 4 KiB."""
    reading, writing = _winapi.CreatePipe(None, _PIPE_BYTES)
    return (
        msvcrt.open_osfhandle(reading, os.O_RDONLY | os.O_NOINHERIT),
        msvcrt.open_osfhandle(writing, os.O_WRONLY | os.O_NOINHERIT),
    )


def adopt_descendants(runtime_dir: str) -> None:
    """We hold our client's job too. If the client is killed, we can still save and clean up."""
    Job(runtime_dir).join()


def end_descendants() -> None:
    """The job does that, as it closes."""


def watch_parent() -> Callable[[], bool]:
    """An orphan that does not end by itself is ended, since it keeps the job open."""
    try:
        parent = api.Handle(_winapi.OpenProcess(_winapi.SYNCHRONIZE, False, os.getppid()))
    except OSError:
        return lambda: True

    def end_orphan() -> None:
        _winapi.WaitForSingleObject(parent, _winapi.INFINITE)
        time.sleep(_ORPHAN_SECONDS)
        os._exit(1)

    threading.Thread(target=end_orphan, daemon=True).start()
    return lambda: not is_signalled(parent)


def is_alive(pid: int, since: float) -> bool:
    """An id soon goes to another process."""
    import psutil

    with contextlib.suppress(OSError, psutil.Error):
        process = api.Handle(_winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid))
        return not is_signalled(process) and psutil.Process(pid).create_time() <= since
    return False


def start_daemon(command: Sequence[str], given: bytes) -> bytes:
    def start(flags: int) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=environment_with(PYTHON_VARIABLES),
            creationflags=subprocess.DETACHED_PROCESS | flags,
        )

    try:
        daemon = start(subprocess.CREATE_BREAKAWAY_FROM_JOB)
    except PermissionError:
        # The job that we run in keeps all that we start.
        daemon = start(0)
    assert daemon.stdin
    assert daemon.stderr
    with contextlib.suppress(OSError), daemon.stdin:
        daemon.stdin.write(given)
    # It is not waited for, of which `Popen` would warn.
    daemon.returncode = 0
    with daemon.stderr:
        return daemon.stderr.read()


def become_daemon() -> None:
    """No process needs its parent here."""


def environment_with(changes: Mapping[str, str | None]) -> dict[str, str]:
    """A variable's name has no case."""
    merged = {**os.environ, **{name.upper(): value for name, value in changes.items()}}
    return {name: value for name, value in merged.items() if value is not None}


def user() -> str:
    return security.own_user()


def is_root() -> bool:
    """Chromium keeps its sandbox for an administrator too."""
    return False


def open_file_limit() -> int | None:
    return None


def raise_open_file_limit() -> None:
    """Sockets are handles, which have no limit to speak of."""


def memory_size() -> int:
    import psutil

    return psutil.virtual_memory().total
