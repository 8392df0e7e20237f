"""Sessions on named pipes, and page streams on loopback ports that serve only their own user."""

import ctypes
import errno
import re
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
SEND_FLAGS = 0

_BUSY_STEP = 0.01
_STREAM_ADDRESS = re.compile(r"tcp://127\.0\.0\.1:([0-9]{1,5})")
_CONNECT_SECONDS = 5.0
_POLLERR, _POLLHUP, _POLLRDNORM = 0x1, 0x2, 0x100
# asyncio reports these by Win32's numbers, and not by Winsock's.
_CONNECT_ERRORS = {1225: errno.ECONNREFUSED, 1231: errno.ENETUNREACH, 1232: errno.EHOSTUNREACH}
_OWNER_PID_CONNECTIONS, _ERROR_INSUFFICIENT_BUFFER = 4, 122
# MIB_TCPROW_OWNER_PID: the state, both ends, and the process.
_TCP_ROW = struct.Struct("<4x4s2s2x4s2s2xI")


class _Poll(ctypes.Structure):
    _fields_ = (("socket", ctypes.c_size_t), ("asked", ctypes.c_short), ("found", ctypes.c_short))


def session_address(control_file: Path) -> str:
    return named_pipes.new_address()


def remove_address(address: str) -> None:
    """A pipe and a port go with their listener."""


def is_listening(address: str) -> bool:
    try:
        if handle := named_pipes.open_client(address):
            _winapi.CloseHandle(handle)
    except (ConnectionRefusedError, FileNotFoundError):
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


def listen_for_stream(folder: Path) -> tuple[socket.socket, str]:
    """Python has no Unix sockets here."""
    listener = socket.socket()
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        listener.setblocking(False)
        listener.bind(("127.0.0.1", 0))
        listener.listen()
    except OSError:
        listener.close()
        raise
    return listener, f"tcp://127.0.0.1:{listener.getsockname()[1]}"


def is_own_stream(connection: socket.socket) -> bool:
    try:
        return user_at(connection.getpeername(), connection.getsockname()) == security.own_user()
    except OSError:
        return False


def connect_to_stream(address: str) -> socket.socket:
    if not (found := _STREAM_ADDRESS.fullmatch(address)):
        raise OSError(errno.EINVAL, "that is no loopback port")
    connection = socket.create_connection(("127.0.0.1", int(found[1])), _CONNECT_SECONDS)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.setblocking(False)
    return connection


def has_hung_up(connection: socket.socket) -> bool:
    poll = _Poll(connection.fileno(), _POLLRDNORM, 0)
    api.WSAPoll(ctypes.byref(poll), 1, 0)
    return bool(poll.found & (_POLLERR | _POLLHUP))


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
