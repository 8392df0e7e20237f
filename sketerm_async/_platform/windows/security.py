"""Users, and the access lists that keep a file or a pipe for its owner."""

import contextlib
import ctypes
import functools
import sys
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPVOID, LPWSTR
from pathlib import Path

assert sys.platform == "win32"

import _winapi

from . import api

_PROCESS_QUERY_LIMITED_INFORMATION, _TOKEN_QUERY, _TOKEN_USER = 0x1000, 0x8, 1
_FILE_OBJECT, _DACL, _PROTECTED_DACL, _UNPROTECTED_DACL = 1, 0x4, 0x80000000, 0x20000000
# What a file system with no access lists answers: ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED.
_NO_ACCESS_LISTS = (1, 50)
# All application packages, and all restricted ones.
_APP_CONTAINERS = ("S-1-15-2-1", "S-1-15-2-2")


class _Attributes(ctypes.Structure):
    _fields_ = (("length", DWORD), ("descriptor", LPVOID), ("is_inherited", BOOL))


@functools.cache
def own_user() -> str:
    """Our SID."""
    return _user_of(_winapi.GetCurrentProcess())


def user_of_process(pid: int) -> str | None:
    """None if it has gone, or we may not ask, as for most processes of other users."""
    with contextlib.suppress(OSError):
        process = api.Handle(_winapi.OpenProcess(_PROCESS_QUERY_LIMITED_INFORMATION, False, pid))
        return _user_of(process)
    return None


def private_attributes(*, is_folder: bool = False) -> int:
    """The address of the SECURITY_ATTRIBUTES with which to create something private."""
    return ctypes.addressof(_attributes(f"D:P{_owner_entries(is_folder)}"))


def make_private(path: Path) -> None:
    """What a folder holds inherits the change."""
    _set_access(path, _owner_entries(path.is_dir()), _PROTECTED_DACL)


def share_with_app_containers(folder: Path) -> None:
    """They may read and run all that it holds."""
    entries = "".join(f"(A;OICI;FRFX;;;{sid})" for sid in _APP_CONTAINERS)
    _set_access(folder, _owner_entries(is_folder=True) + entries, _UNPROTECTED_DACL)


def _owner_entries(is_folder: bool) -> str:
    """The system itself is included, as root is on POSIX."""
    return "".join(f"(A;{'OICI' * is_folder};FA;;;{sid})" for sid in (own_user(), "SY"))


@functools.cache
def _attributes(text: str) -> _Attributes:
    """Made once, and never freed."""
    descriptor = LPVOID()
    api.ParseSecurityDescriptor(text, 1, ctypes.byref(descriptor), None)
    return _Attributes(ctypes.sizeof(_Attributes), descriptor, False)


def _set_access(path: Path, entries: str, inheritance: int) -> None:
    access, unused = LPVOID(), ctypes.byref(BOOL())
    descriptor = _attributes(f"D:{entries}").descriptor
    api.GetSecurityDescriptorDacl(descriptor, unused, ctypes.byref(access), unused)
    try:
        api.SetNamedSecurityInfo(
            str(path), _FILE_OBJECT, _DACL | inheritance, None, None, access, None
        )
    except OSError as error:
        if error.winerror not in _NO_ACCESS_LISTS:
            raise


def _user_of(process: int) -> str:
    opened, text = HANDLE(), LPWSTR()
    api.OpenProcessToken(process, _TOKEN_QUERY, ctypes.byref(opened))
    token = api.Handle(opened.value or 0)
    # A TOKEN_USER starts with a pointer to the SID, which follows it.
    user = (LPVOID * 32)()
    api.GetTokenInformation(token, _TOKEN_USER, user, ctypes.sizeof(user), ctypes.byref(DWORD()))
    api.ConvertSidToStringSid(user[0], ctypes.byref(text))
    sid = text.value or ""
    api.LocalFree(text)
    return sid
