"""The Win32 functions that Python's `_winapi` lacks. Each raises `OSError` when it fails."""

import ctypes
import sys
from collections.abc import Callable
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPVOID
from typing import Any

assert sys.platform == "win32"

import _winapi

_INVALID_HANDLE = HANDLE(-1).value


class Handle(int):
    """Closed once nothing refers to it, so a thread that waits on it keeps it open."""

    def __del__(self, close: Callable[[int], None] = _winapi.CloseHandle) -> None:
        close(self)


def _true(result: int, *_: object) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


def _valid(result: int | None, *_: object) -> int:
    return _true(0 if result in (None, _INVALID_HANDLE) else result or 0)


def _no_error(result: int, *_: object) -> int:
    if result:
        raise ctypes.WinError(result)
    return result


def _declare(library: ctypes.WinDLL, name: str, result: Any, *arguments: Any) -> Callable[..., int]:
    """A BOOL must be true, a HANDLE valid, and a DWORD is an error's number."""
    function: Any = library[name]
    function.restype, function.argtypes = result, arguments
    function.errcheck = {BOOL: _true, HANDLE: _valid, DWORD: _no_error}[result]
    declared: Callable[..., int] = function
    return declared


_kernel, _security, _nt, _network = (
    ctypes.WinDLL(name, use_last_error=True)
    for name in ("kernel32", "advapi32", "ntdll", "iphlpapi")
)

CreateDirectory = _declare(_kernel, "CreateDirectoryW", BOOL, LPCWSTR, LPVOID)
CreateEvent = _declare(_kernel, "CreateEventW", HANDLE, LPVOID, BOOL, BOOL, LPCWSTR)
CreateFile = _declare(
    _kernel, "CreateFileW", HANDLE, LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE
)
GetNamedPipeServerProcessId = _declare(_kernel, "GetNamedPipeServerProcessId", BOOL, HANDLE, LPVOID)
SetEvent = _declare(_kernel, "SetEvent", BOOL, HANDLE)
LocalFree = _kernel["LocalFree"]
LocalFree.argtypes = (LPVOID,)

AssignProcessToJobObject = _declare(_kernel, "AssignProcessToJobObject", BOOL, HANDLE, HANDLE)
CreateJobObject = _declare(_kernel, "CreateJobObjectW", HANDLE, LPVOID, LPCWSTR)
IsProcessInJob = _declare(_kernel, "IsProcessInJob", BOOL, HANDLE, HANDLE, LPVOID)
QueryInformationJobObject = _declare(
    _kernel, "QueryInformationJobObject", BOOL, HANDLE, DWORD, LPVOID, DWORD, LPVOID
)
SetInformationJobObject = _declare(
    _kernel, "SetInformationJobObject", BOOL, HANDLE, DWORD, LPVOID, DWORD
)
TerminateJobObject = _declare(_kernel, "TerminateJobObject", BOOL, HANDLE, DWORD)
NtResumeProcess = _declare(_nt, "NtResumeProcess", DWORD, HANDLE)

ConvertSidToStringSid = _declare(_security, "ConvertSidToStringSidW", BOOL, LPVOID, LPVOID)
ParseSecurityDescriptor = _declare(
    _security,
    "ConvertStringSecurityDescriptorToSecurityDescriptorW",
    *(BOOL, LPCWSTR, DWORD, LPVOID, LPVOID),
)
GetSecurityDescriptorDacl = _declare(
    _security, "GetSecurityDescriptorDacl", BOOL, LPVOID, LPVOID, LPVOID, LPVOID
)
GetTokenInformation = _declare(
    _security, "GetTokenInformation", BOOL, HANDLE, DWORD, LPVOID, DWORD, LPVOID
)
OpenProcessToken = _declare(_security, "OpenProcessToken", BOOL, HANDLE, DWORD, LPVOID)
SetNamedSecurityInfo = _declare(
    _security, "SetNamedSecurityInfoW", DWORD, LPCWSTR, DWORD, DWORD, LPVOID, LPVOID, LPVOID, LPVOID
)

GetExtendedTcpTable = _declare(
    _network, "GetExtendedTcpTable", DWORD, LPVOID, LPVOID, BOOL, DWORD, DWORD, DWORD
)
