"""Job objects. A job holds a process and all its descendants, and kills them when it is closed."""

import contextlib
import ctypes
import subprocess
import sys
from collections.abc import Sequence
from ctypes import c_int64, c_size_t
from ctypes.wintypes import BOOL, DWORD
from pathlib import Path
from typing import Any

assert sys.platform == "win32"

import _winapi

from . import api, security

_CREATE_SUSPENDED = 0x4
_PROCESS_ID_LIST, _EXTENDED_LIMITS = 3, 9
_DIE_ON_UNHANDLED_EXCEPTION, _KILL_ON_JOB_CLOSE = 0x400, 0x2000
_PROCESS_QUERY_LIMITED_INFORMATION = 0x1000
_MOST_PROCESSES = 4096


class _BasicLimits(ctypes.Structure):
    _fields_ = (
        ("times", c_int64 * 2),
        ("flags", DWORD),
        ("working_set", c_size_t * 2),
        ("processes", DWORD),
        ("affinity", c_size_t),
        ("classes", DWORD * 2),
    )


class _Limits(ctypes.Structure):
    _fields_ = (("basic", _BasicLimits), ("io", c_int64 * 6), ("memory", c_size_t * 4))


class _ProcessList(ctypes.Structure):
    _fields_ = (("assigned", DWORD), ("listed", DWORD), ("ids", c_size_t * _MOST_PROCESSES))


class Job:
    """Those who name the same `runtime_dir` share one job, which closes when the last has gone."""

    def __init__(self, runtime_dir: str | None = None) -> None:
        name = runtime_dir and f"Local\\{Path(runtime_dir).name}"
        self._handle = api.Handle(api.CreateJobObject(security.private_attributes(), name))
        self._dying: list[api.Handle] = []
        limits = _Limits()
        # A crashed process would otherwise stay, behind a dialog.
        limits.basic.flags = _KILL_ON_JOB_CLOSE | _DIE_ON_UNHANDLED_EXCEPTION
        api.SetInformationJobObject(
            self._handle, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits)
        )

    def start(self, command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
        """It runs only once it is in the job, so that no child of its own is left out.

        Its console is hidden and its own, which keeps Ctrl-C from it.
        """
        flags = _CREATE_SUSPENDED | subprocess.CREATE_NO_WINDOW
        try:
            process = subprocess.Popen(command, creationflags=flags, **options)
        except OSError as error:
            is_folder = isinstance(error, NotADirectoryError)
            error.filename = options.get("cwd") if is_folder else command[0]
            raise
        try:
            api.AssignProcessToJobObject(self._handle, handle_of(process))
            api.NtResumeProcess(handle_of(process))
        except BaseException:
            process.kill()
            process.wait()
            raise
        return process

    def join(self) -> None:
        """Put this process in the job, and keep the job open until the process has exited."""
        us = _winapi.GetCurrentProcess()
        # Never closed: that would kill us as Python shuts down, and lose the exit status.
        _winapi.DuplicateHandle(us, self._handle, us, 0, False, _winapi.DUPLICATE_SAME_ACCESS)
        if not self._holds(us):
            api.AssignProcessToJobObject(self._handle, us)

    def kill(self) -> bool:
        """False if all have gone, and so hold no file. The job's own count falls before that."""
        members = _ProcessList()
        with contextlib.suppress(OSError):
            api.QueryInformationJobObject(
                self._handle, _PROCESS_ID_LIST, ctypes.byref(members), ctypes.sizeof(members), None
            )
        access = _winapi.SYNCHRONIZE | _PROCESS_QUERY_LIMITED_INFORMATION
        for pid in members.ids[: members.listed]:
            with contextlib.suppress(OSError):
                if self._holds(process := api.Handle(_winapi.OpenProcess(access, False, pid))):
                    self._dying.append(process)
        api.TerminateJobObject(self._handle, 1)
        self._dying = [each for each in self._dying if not is_signalled(each)]
        return bool(self._dying)

    def _holds(self, process: int) -> bool:
        answer = BOOL()
        api.IsProcessInJob(process, self._handle, ctypes.byref(answer))
        return bool(answer)


def handle_of(process: subprocess.Popen[bytes]) -> int:
    handle: int = vars(process)["_handle"]
    return handle


def is_signalled(handle: int) -> bool:
    """Whether a process has ended, or an event is set."""
    return _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_OBJECT_0
