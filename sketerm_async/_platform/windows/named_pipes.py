"""Named pipes that only their owner can open, with overlapped reads and writes."""

import contextlib
import ctypes
import errno
import os
import re
import sys
from ctypes.wintypes import DWORD

assert sys.platform == "win32"

import _winapi

from . import api, security
from .jobs import is_signalled

_PREFIX = "\\\\.\\pipe\\"
_BUFFER_BYTES = 64 * 1024
_REJECT_REMOTE_CLIENTS = 0x8
# SECURITY_SQOS_PRESENT and SECURITY_IDENTIFICATION: the server cannot act as its client.
_IDENTIFY_ONLY = 0x110000


def new_address() -> str:
    return f"{_PREFIX}sketerm-async-{os.urandom(16).hex()}"


def create(address: str, *, is_first: bool) -> api.Handle:
    """An instance for one client. The first raises `FileExistsError` if the name is taken."""
    mode = _winapi.PIPE_ACCESS_DUPLEX | _winapi.FILE_FLAG_OVERLAPPED
    try:
        handle = _winapi.CreateNamedPipe(
            address,
            mode | (_winapi.FILE_FLAG_FIRST_PIPE_INSTANCE if is_first else 0),
            _REJECT_REMOTE_CLIENTS,
            _winapi.PIPE_UNLIMITED_INSTANCES,
            *(_BUFFER_BYTES, _BUFFER_BYTES, 0),
            security.private_attributes(),
        )
    except PermissionError:
        raise FileExistsError(address) from None
    return api.Handle(handle)


def open_client(address: str, *, overlapped: bool = True) -> int | None:
    """None while every instance is busy. Only a local pipe that this user serves is opened.

    Anyone can see a pipe's name, and take it over once its session has been killed.
    """
    if not re.fullmatch(r"\w[\w.-]*", address.removeprefix(_PREFIX)) or _PREFIX not in address:
        raise OSError(errno.EINVAL, "its address is no local pipe")
    access = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
    flags = _IDENTIFY_ONLY | (_winapi.FILE_FLAG_OVERLAPPED if overlapped else 0)
    try:
        handle = api.CreateFile(address, access, 0, None, _winapi.OPEN_EXISTING, flags, None)
    except OSError as error:
        if error.winerror == _winapi.ERROR_PIPE_BUSY:
            return None
        raise
    server = DWORD()
    with contextlib.suppress(OSError):
        api.GetNamedPipeServerProcessId(handle, ctypes.byref(server))
    if security.user_of_process(server.value) != security.own_user():
        _winapi.CloseHandle(handle)
        raise ConnectionRefusedError(errno.ECONNREFUSED, "no process of this user serves its pipe")
    return handle


class NamedPipe:
    """One end. No call waits, and one read and one write can be under way at a time."""

    def __init__(self, handle: api.Handle) -> None:
        self._handle: api.Handle | None = handle
        self.reading: _winapi.Overlapped | None = None
        self.writing: _winapi.Overlapped | None = None

    def begin_read(self, size: int = _BUFFER_BYTES) -> None:
        """Afterwards `reading` is None only if the pipe has ended."""
        if self._handle and not self.reading:
            with contextlib.suppress(OSError):
                self.reading, _ = _winapi.ReadFile(self._handle, size, overlapped=True)

    def read(self, size: int = _BUFFER_BYTES) -> bytes | None:
        """None if nothing has come yet, and empty at the end."""
        while True:
            self.begin_read(size)
            if not (reading := self.reading):
                return b""
            if not is_signalled(reading.event):
                return None
            self.reading = None
            try:
                reading.GetOverlappedResult(True)
            except OSError:
                return b""
            # A write of no bytes completes a read too.
            if data := reading.getbuffer():
                return data

    def begin_write(self, data: bytes) -> bool:
        """Take all of `data`, unless the last write is still under way. Raises `OSError`."""
        if not self.is_flushed():
            return False
        if not self._handle:
            raise BrokenPipeError(errno.EPIPE, "it was closed")
        self.writing, _ = _winapi.WriteFile(self._handle, data, overlapped=True)
        return True

    def is_flushed(self) -> bool:
        """Whether all that was taken has been written. Raises `OSError` if that failed."""
        if (writing := self.writing) and is_signalled(writing.event):
            self.writing = None
            writing.GetOverlappedResult(True)
        return not self.writing

    def close(self) -> None:
        """The other end can still read what has been written."""
        for pending in (self.reading, self.writing):
            if pending:
                cancel(pending)
        self._handle = self.reading = self.writing = None


def cancel(pending: _winapi.Overlapped) -> None:
    """Its event is set afterwards, and the system has let go of its buffer."""
    with contextlib.suppress(OSError):
        pending.cancel()
        pending.GetOverlappedResult(True)
