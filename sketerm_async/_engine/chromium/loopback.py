"""Loopback ports that only their owner's programs can use.

Chromium takes no Unix socket for a proxy, and any user of the machine can connect to a TCP port. So
each connection's other end is looked up in the system, before a byte of it is read.
"""

import asyncio
import contextlib
import os
import socket
import struct
import sys
from collections.abc import Callable, Collection

Address = tuple[str, int]
Accept = Callable[[asyncio.StreamReader, asyncio.StreamWriter], None]

# From Linux's sock_diag(7).
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST, _TCP_LISTEN = 4, 20, 1, 10
_REQUEST = struct.Struct("=IHH8xBB2xI2s2s16s16s4x8s")
_ANSWER = struct.Struct("=4xH10xxB62xII")


async def listen(accept: Accept, other_users: Collection[int] = ()) -> asyncio.Server:
    """Listen on a free port. Connections of any user but ours and `other_users` are dropped."""

    async def check(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if await user_of(writer) in (os.geteuid(), *other_users):
            accept(reader, writer)
        else:
            writer.transport.abort()

    return await asyncio.start_server(check, "127.0.0.1", 0, backlog=256)


async def user_of(connection: asyncio.StreamWriter) -> int | None:
    """The user id at the other end of a loopback connection, or None if that is not known."""
    ours, theirs = connection.get_extra_info("sockname"), connection.get_extra_info("peername")
    if theirs is None:
        return None
    # Some sandboxes have no netlink.
    with contextlib.suppress(OSError):
        return _ask_kernel(theirs, ours)
    return await asyncio.to_thread(_search_processes, theirs, ours)


def _ask_kernel(source: Address, destination: Address) -> int | None:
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


def _search_processes(source: Address, destination: Address) -> int | None:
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
