"""Connections within this machine, and who is at their other end. It needs no event loop."""

import contextlib
import os
import socket
import struct
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Literal

assert sys.platform != "win32"

Address = tuple[str, int]
User = int

# What a session listens on, in the control file's words.
TRANSPORT: Literal["unix", "pipe"] = "unix"

# From Linux's sock_diag(7).
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST, _TCP_LISTEN = 4, 20, 1, 10
_REQUEST = struct.Struct("=IHH8xBB2xI2s2s16s16s4x8s")
_ANSWER = struct.Struct("=4xH10xxB62xII")


def session_address(control_file: Path) -> str:
    """A new, random one."""
    return f"{control_file}.{os.urandom(8).hex()}.sock"


def remove_address(address: str) -> None:
    """Delete what the listener of a session leaves behind."""
    Path(address).unlink(missing_ok=True)


def is_listening(address: str) -> bool:
    """Whether a session is there, however busy. Raises `OSError` if that cannot be told."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            with contextlib.suppress(BlockingIOError):
                probe.connect(address)
        except (ConnectionRefusedError, FileNotFoundError):
            return False
    return True


def ask(address: str, request: bytes, timeout: float) -> Generator[bytes]:
    """Send `request` to a session, and yield each piece of its answer. An empty one is the end."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(timeout)
        connection.connect(address)
        connection.sendall(request)
        while True:
            yield connection.recv(1 << 16)


def listen_for_stream(folder: Path) -> tuple[socket.socket, str]:
    """A listener for a page stream, which does not block, and its address. `folder` is private."""
    path = folder / f"{os.urandom(4).hex()}.sock"
    listener = socket.socket(socket.AF_UNIX)
    try:
        listener.setblocking(False)
        listener.bind(str(path))
        path.chmod(0o600)
        listener.listen(1)
    except OSError:
        listener.close()
        path.unlink(missing_ok=True)
        raise
    return listener, str(path)


def error_number(error: OSError) -> int | None:
    """Why a connection failed, as `errno` names it."""
    return error.errno


def user_at(source: Address, destination: Address) -> User | None:
    """Who made a loopback connection, or None if that is not known.

    Raises `OSError` where the kernel cannot be asked. `search_for_user_at` then takes longer.
    """
    if sys.platform != "linux":
        raise OSError("only Linux can be asked")
    request = _REQUEST.pack(
        *(_REQUEST.size, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST),
        *(socket.AF_INET, socket.IPPROTO_TCP, 0xFFFFFFFF),
        *(port.to_bytes(2) for _, port in (source, destination)),
        *(socket.inet_aton(host) for host, _ in (source, destination)),
        b"\xff" * 8,
    )
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
        kernel.send(request)
        answer = kernel.recv(4096).ljust(_ANSWER.size, b"\0")
    kind, state, user, inode = _ANSWER.unpack_from(answer)
    if kind != _SOCK_DIAG_BY_FAMILY:
        raise OSError("the kernel does not list that socket")
    # A socket that was closed has no inode, and is listed as root's.
    return int(user) if inode and state != _TCP_LISTEN else None


def search_for_user_at(source: Address, destination: Address) -> User | None:
    """Only our own user's processes can be searched. Ours and its children are the likeliest."""
    import psutil

    def has_it(process: psutil.Process) -> bool:
        with contextlib.suppress(psutil.Error):
            return process.uids().effective == os.geteuid() and any(
                (each.laddr, each.raddr) == (source, destination)
                for each in process.net_connections("tcp4")
            )
        return False

    engine = psutil.Process()
    near = [engine, *engine.children(recursive=True)]
    found = any(map(has_it, near)) or any(map(has_it, psutil.process_iter()))
    return os.geteuid() if found else None
