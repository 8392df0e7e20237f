"""What the tests on Windows share."""

import _winapi
import ctypes
import re
import sys
from contextlib import asynccontextmanager, suppress
from ctypes.wintypes import HANDLE, LPVOID, LPWSTR
from pathlib import Path

import psutil

from sketerm_async._platform import processes
from sketerm_async._platform.windows.api import Handle
from tests.cli import running

# The launcher that pip makes, which starts the environment's launcher, which starts Python.
COMMAND = (str(Path(sys.executable).with_name("sketerm-async.exe")),)
IN_CONSOLE = (sys.executable, str(Path(__file__).parent / "rig" / "in_console.py"))
STAND_IN = Path(sys.executable).with_name("stand-in.exe")
KILLED = 15
_FILE, _KERNEL_OBJECT, _DACL = 1, 6, 4


async def sketerm(*args, **options):
    return await running.sketerm(*args, command=COMMAND, **options)


@asynccontextmanager
async def in_console(*command, **options):
    """Runs it in a console of its own. `await child.press_ctrl_c()` does that there."""
    async with running.started(*command, command=IN_CONSOLE, **options) as child:
        child.press_ctrl_c = lambda: child.process.stdin.send(b"\n")
        yield child


class Process:
    """It holds a handle, so that its id goes to no other process."""

    def __init__(self, pid):
        self.pid = pid
        self._handle = Handle(_winapi.OpenProcess(_winapi.PROCESS_ALL_ACCESS, False, pid))

    def __repr__(self):
        return f"Process({self.pid})"

    def is_alive(self):
        return _winapi.WaitForSingleObject(self._handle, 0) != _winapi.WAIT_OBJECT_0

    def kill(self):
        _winapi.TerminateProcess(self._handle, KILLED)

    def has_argument(self, word):
        with suppress(OSError, psutil.Error):
            return word in psutil.Process(self.pid).cmdline()
        return False


def tree(pid):
    """A process and its descendants, each after its parent."""
    found = [Process(pid)]
    for parent in found:
        # One generation at a time: an orphan still names its parent's id, which may be reused.
        with suppress(psutil.Error):
            for child in psutil.Process(parent.pid).children():
                with suppress(OSError):
                    found.append(Process(child.pid))
    return found


def alive(members):
    return [each for each in members if each.is_alive()]


def others_with_access(target):
    """Whom the access list of a path or a handle names, but for this user and the system."""
    security = ctypes.WinDLL("advapi32")
    descriptor, text = LPVOID(), LPWSTR()
    wanted = (_DACL, None, None, None, None, ctypes.byref(descriptor))
    if isinstance(target, int):
        assert not security.GetSecurityInfo(HANDLE(target), _KERNEL_OBJECT, *wanted)
    else:
        assert not security.GetNamedSecurityInfoW(str(target), _FILE, *wanted)
    convert = security.ConvertSecurityDescriptorToStringSecurityDescriptorW
    assert convert(descriptor, 1, _DACL, ctypes.byref(text), None)
    allowed = set(re.findall(r"\(A;[^)]*;([^;)]+)\)", text.value))
    assert processes.user() in allowed
    return allowed - {processes.user(), "SY"}


def deep(folder):
    """A folder below `folder` whose path is too long for Windows without a prefix."""
    return folder.joinpath(*["long name " * 6 + str(number) for number in range(5)])


def prefixed(path):
    return Path(f"\\\\?\\{path}")
