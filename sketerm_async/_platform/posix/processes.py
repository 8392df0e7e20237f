"""Starting processes, ending them with all their descendants, and the limits that they run under.

The engine starts Chromium through this module before it imports asyncio, so it imports little.
"""

import contextlib
import fcntl
import os
import resource
import signal
import socket
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

assert sys.platform != "win32"

# The program that runs this Python, and what it needs in its environment.
PYTHON = sys.executable
PYTHON_VARIABLES: Mapping[str, str] = {}
# The `creationflags` with which a child opens no console window.
NO_WINDOW = 0
# Whether Chromium answers `--version`, and does nothing else.
BROWSER_PRINTS_VERSION = True

_PR_SET_CHILD_SUBREAPER = 36
# macOS calls its hard limit infinite, and yet may refuse more than the second.
_WANTED_OPEN_FILES = (65536, 10240)


class PipedBrowser:
    """A Chromium, spawned on construction in a process group of its own.

    DevTools is read from `read_fd` and written to `write_fd`. The caller closes both, and
    `stderr_fd`.
    """

    def __init__(self, argv: Sequence[str], environment: Mapping[str, str]) -> None:
        ours, theirs = socket.socketpair()
        self.stderr_fd, stderr = os.pipe()
        # Chromium reads descriptor 3 and writes 4. Copies above those cannot be overwritten.
        pipe, errors = (fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 5) for fd in (theirs, stderr))
        theirs.close()
        os.close(stderr)
        try:
            self.pid = os.posix_spawnp(
                argv[0],
                list(argv),
                environment,
                file_actions=[
                    (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
                    *[(os.POSIX_SPAWN_DUP2, errors, fd) for fd in (1, 2)],
                    *[(os.POSIX_SPAWN_DUP2, pipe, fd) for fd in (3, 4)],
                ],
                setpgroup=0,
            )
        except OSError:
            ours.close()
            os.close(self.stderr_fd)
            raise
        finally:
            os.close(pipe)
            os.close(errors)
        self.write_fd = ours.detach()
        self.read_fd = os.dup(self.write_fd)

    def kill(self) -> None:
        """Block until it and its children have gone. That needs `adopt_descendants`."""
        with contextlib.suppress(ProcessLookupError, PermissionError, ChildProcessError):
            os.killpg(self.pid, signal.SIGKILL)
            while True:
                os.waitpid(-self.pid, 0)


def adopt_descendants(runtime_dir: str) -> None:
    """Make this server answer for all that it starts, until `end_descendants`.

    Chromium's children outlive it by a moment, and a container's init may never reap them.
    """
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def end_descendants() -> None:
    """Full Chromium's crash handler leaves its process group, and so do some helpers."""
    listing = Path(f"/proc/self/task/{os.getpid()}/children")
    while listing.exists() and (children := listing.read_bytes().split()):
        for child in map(int, children):
            with contextlib.suppress(ProcessLookupError, ChildProcessError):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def watch_parent() -> Callable[[], bool]:
    """A function that says whether the process that started this one is still there."""
    parent = os.getppid()
    return lambda: os.getppid() == parent


def is_alive(pid: int, since: float) -> bool:
    """Whether this user's process, which was running at the time `since`, still is."""
    try:
        os.kill(pid, 0)
        # With no init to collect it, as in a container, a dead process stays in the table.
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[0] != b"Z"
    except (ProcessLookupError, PermissionError):
        return False
    except OSError:
        return sys.platform != "linux"


def start_daemon(command: Sequence[str], given: bytes) -> bytes:
    """Start a Python that outlives us, and return what it writes to stderr before it closes that.

    It reads `given` from its input, and calls `become_daemon`.
    """
    import subprocess

    return subprocess.run(
        command,
        input=given,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        start_new_session=True,
        check=False,
    ).stderr


def become_daemon() -> None:
    if os.fork():
        os._exit(0)


def environment_with(changes: Mapping[str, str | None]) -> dict[str, str]:
    """Our own variables with these changes, of which None removes one."""
    merged = {**os.environ, **changes}
    return {name: value for name, value in merged.items() if value is not None}


def user() -> int:
    """Who this process runs as, in the form that `sockets.user_at` gives."""
    return os.geteuid()


def is_root() -> bool:
    return os.geteuid() == 0


def open_file_limit() -> int | None:
    """None if there is no limit."""
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return limit if limit >= 0 else None


def raise_open_file_limit() -> None:
    """Lift the soft limit, usually 1,024 or 256, as far as the hard one allows."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in _WANTED_OPEN_FILES:
        with contextlib.suppress(ValueError, OSError):
            allowed = wanted if hard == resource.RLIM_INFINITY else min(hard, wanted)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, allowed), hard))
            return


def memory_size() -> int:
    """The machine's, in bytes."""
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
