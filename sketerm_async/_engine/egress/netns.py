"""The Chromium for untrusted pages, whose network holds nothing but our proxies.

Every address of 127/8 in there leads to one listening socket, which the engine holds. Each proxy
has an address of its own, so the address that was dialled says which proxy is meant.
"""

from __future__ import annotations

import asyncio
import contextlib
import errno
import os
import socket
import sys
import warnings
from ipaddress import IPv4Address
from pathlib import Path
from typing import TYPE_CHECKING

from ..engine import Engine
from ..tasks import Shared

if TYPE_CHECKING:
    from .proxy import EgressProxy

FLAGS = (
    # A resolver's Unix socket is still within reach, and a name can carry data out.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*",
    "--deny-permission-prompts",
)
_FIRST_ADDRESS = IPv4Address("127.1.0.0")
_ADDRESSES = 1 << 23


def probe(engine: Engine) -> Shared[str | None]:
    """Why no namespace can be made here, or None. The only way to know is to make one."""
    return engine.tasks.share(_probe())


async def _probe() -> str | None:
    if sys.platform != "linux":
        return "it needs Linux, for a network namespace"
    from .netns_exec import enter_namespace

    # A fork costs a tenth of a new interpreter, and this is part of every browser's start.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if not child:
        status = errno.EINVAL
        try:
            enter_namespace()
            status = 0
        except OSError as error:
            status = error.errno or status
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode((await asyncio.to_thread(os.waitpid, child, 0))[1])
    if not status:
        return None
    return (
        f"this user may not create a network namespace ({os.strerror(abs(status))}). Allow "
        "unprivileged user namespaces: in the container's seccomp profile, or with the sysctls "
        "user.max_user_namespaces and kernel.apparmor_restrict_unprivileged_userns"
    )


def is_confined(pid: int) -> bool:
    """Whether the kernel shows the process no interface but loopback with a route on it."""
    net = Path(f"/proc/{pid}/net")
    try:
        apart = (net / "dev").stat().st_ino != Path("/proc/self/net/dev").stat().st_ino
        routes = (net / "route").read_bytes().splitlines()[1:]
    except OSError:
        return False
    return apart and not routes


class Namespace:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._proxies: dict[str, EgressProxy] = {}
        self._count = 0
        path = str(engine.settings.runtime_dir / "netns")
        script = str(Path(__file__).with_name("netns_exec.py"))
        self.prefix = (sys.executable, "-I", "-S", script, path)
        if sys.platform == "linux":
            handover = socket.create_server(path, family=socket.AF_UNIX)
            handover.setblocking(False)
            engine.tasks.start(self._receive_listeners(handover))

    def add(self, proxy: EgressProxy) -> str:
        """The address at which the confined Chromium finds `proxy`, until `remove`."""
        self._count += 1
        address = str(_FIRST_ADDRESS + self._count % _ADDRESSES)
        self._proxies[address] = proxy
        return address

    def remove(self, address: str) -> None:
        del self._proxies[address]

    async def _receive_listeners(self, handover: socket.socket) -> None:
        """Each confined Chromium replaces the last, and so does its listening socket."""
        if sys.platform != "linux":
            return
        with handover, contextlib.ExitStack() as last:
            while True:
                sender, _ = await asyncio.get_running_loop().sock_accept(handover)
                with sender:
                    sender.setblocking(True)
                    _, descriptors, _, _ = await asyncio.to_thread(socket.recv_fds, sender, 1, 1)
                for descriptor in descriptors:
                    os.set_inheritable(descriptor, False)
                    last.close()
                    server = await asyncio.start_server(
                        self._accept, sock=socket.socket(fileno=descriptor)
                    )
                    last.callback(server.close)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if proxy := self._proxies.get(writer.get_extra_info("sockname")[0]):
            proxy.accept(reader, writer)
        else:
            writer.close()
