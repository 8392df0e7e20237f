"""Sessions on named pipes, and who is at the other end of a loopback connection."""

import ctypes
import errno
import socket
import struct
import sys
import time
from collections.abc import Generator
from ctypes.wintypes import DWORD
from pathlib import Path
from typing import Literal

assert sys.platform == "win32"

import _winapi

from . import api, named_pipes, security

Address = tuple[str, int]
User = str

TRANSPORT: Literal["unix", "pipe"] = "pipe"

_BUSY_STEP = 0.01
# asyncio reports these by Win32's numbers, and not by Winsock's.
_CONNECT_ERRORS = {1225: errno.ECONNREFUSED, 1231: errno.ENETUNREACH, 1232: errno.EHOSTUNREACH}
_OWNER_PID_CONNECTIONS, _ERROR_INSUFFICIENT_BUFFER = 4, 122
# MIB_TCPROW_OWNER_PID: the state, both ends, and the process.
_TCP_ROW = struct.Struct("<4x4s2s2x4s2s2xI")


def session_address(control_file: Path) -> str:
    return named_pipes.new_address()


def remove_address(address: str) -> None:
    """A pipe goes with its listener."""


def is_listening(address: str) -> bool:
    try:
        if handle := named_pipes.open_client(address):
            _winapi.CloseHandle(handle)
    except OSError:
        # A pipe that is being closed fails in several ways.
        return False
    return True


def ask(address: str, request: bytes, timeout: float) -> Generator[bytes]:
    deadline = time.monotonic() + timeout

    def wait(pending: _winapi.Overlapped | None) -> None:
        # Unlike the wait for one object, this one ends at Ctrl-C.
        left = max(0, int((deadline - time.monotonic()) * 1000))
        if pending and _winapi.WaitForMultipleObjects([pending.event], False, left):
            raise TimeoutError

    while (handle := named_pipes.open_client(address)) is None:
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(_BUSY_STEP)
    pipe = named_pipes.NamedPipe(api.Handle(handle))
    try:
        pipe.begin_write(request)
        while True:
            while (data := pipe.read()) is None:
                wait(pipe.reading)
            yield data
    finally:
        pipe.close()


def error_number(error: OSError) -> int | None:
    return _CONNECT_ERRORS.get(error.winerror, error.errno)


def user_at(source: Address, destination: Address) -> User | None:
    wanted = [
        part
        for host, port in (source, destination)
        for part in (socket.inet_aton(host), port.to_bytes(2))
    ]
    for *ends, pid in _TCP_ROW.iter_unpack(_connections()):
        if ends == wanted and pid:
            return security.user_of_process(pid)
    return None


def search_for_user_at(source: Address, destination: Address) -> User | None:
    """There is no other way to know."""
    return None


def _connections() -> bytes:
    """The rows of the system's table. It can grow between asking for its size and reading it."""
    size = DWORD(64 * 1024)
    while True:
        table = ctypes.create_string_buffer(size.value)
        try:
            api.GetExtendedTcpTable(
                table, ctypes.byref(size), False, socket.AF_INET, _OWNER_PID_CONNECTIONS, 0
            )
        except OSError as error:
            if error.winerror != _ERROR_INSUFFICIENT_BUFFER:
                raise
        else:
            return table.raw[4 : 4 + DWORD.from_buffer(table).value * _TCP_ROW.size]
