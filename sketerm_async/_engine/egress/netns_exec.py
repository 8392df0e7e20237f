"""Run a program in a network namespace that has only loopback: `netns_exec.py SOCKET PROGRAM...`.

Before the program starts, a socket that listens inside is handed to the engine over the Unix
socket SOCKET. Whatever the program sends can therefore only arrive at the engine.

This file runs as a script, without site-packages, so it imports nothing of ours.
"""

import ctypes
import os
import socket
import struct
import sys

PORT = 3128

_CLONE_NEWUSER, _CLONE_NEWNET = 0x10000000, 0x40000000
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


def enter_namespace() -> None:
    """Leave the machine's network. The caller must have one thread."""
    if sys.platform != "linux":
        raise OSError("only Linux has namespaces")
    import fcntl

    # The user keeps their own id, since Chromium's sandbox will not start for a mapped root.
    maps = {
        "setgroups": "deny",
        "uid_map": f"{os.geteuid()} {os.geteuid()} 1",
        "gid_map": f"{os.getegid()} {os.getegid()} 1",
    }
    if ctypes.CDLL(None, use_errno=True).unshare(_CLONE_NEWUSER | _CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    for name, text in maps.items():
        descriptor = os.open(f"/proc/self/{name}", os.O_WRONLY)
        os.write(descriptor, text.encode())
        os.close(descriptor)
    with socket.socket() as control:
        fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def forbid_core_dumps() -> None:
    """A dump would put a hostile page's memory on the disk. Children inherit both settings."""
    if sys.platform != "linux":
        return
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # The kernel ignores the limit if it pipes dumps to a program. This leaves that one no memory.
    descriptor = os.open("/proc/self/coredump_filter", os.O_WRONLY)
    os.write(descriptor, b"0")
    os.close(descriptor)


if __name__ == "__main__" and sys.platform == "linux":
    forbid_core_dumps()
    enter_namespace()
    with (
        socket.create_server(("", PORT), backlog=1024) as listener,
        socket.socket(socket.AF_UNIX) as engine,
    ):
        engine.connect(sys.argv[1])
        socket.send_fds(engine, [b"."], [listener.fileno()])
    os.execv(sys.argv[2], sys.argv[2:])
