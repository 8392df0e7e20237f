"""`via:` routes: one `ssh -D` for each destination, started again when it has died."""

from __future__ import annotations

import asyncio
import contextlib
import os
import shlex
import socket

from ..._wire.errors import ConflictError, HostUnreachableError, UnavailableError
from ..._wire.network.routes import ProxyAddress
from ..engine import Engine

MAX_BRIDGES = 16
_START_TIMEOUT = 15.0
_READY = b"bridge-ready"
_OPTIONS = (
    "BatchMode=yes",
    "ExitOnForwardFailure=yes",
    "ServerAliveInterval=15",
    # A shared or forked ssh would keep the port open after we have gone.
    "ControlPath=none",
    # ssh runs this once it has logged in and is listening.
    "PermitLocalCommand=yes",
    f"LocalCommand=echo {_READY.decode()}",
)


class Bridges:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._ready: dict[str, asyncio.Future[ProxyAddress]] = {}
        self._ports: dict[str, int] = {}

    def __contains__(self, destination: str) -> bool:
        return destination in self._ready

    async def address(self, destination: str) -> ProxyAddress:
        """Where the SOCKS5 port of the bridge to `destination` is."""
        if destination not in self._ready:
            if len(self._ready) >= MAX_BRIDGES:
                raise ConflictError(f"a browser holds {MAX_BRIDGES} ssh bridges at most")
            ready = self._ready[destination] = asyncio.get_running_loop().create_future()
            # Every caller may have been cancelled by the time it fails.
            ready.add_done_callback(lambda done: done.exception())
            self._engine.spawn(self._run(destination, ready))
        return await asyncio.shield(self._ready[destination])

    async def _run(self, destination: str, ready: asyncio.Future[ProxyAddress]) -> None:
        try:
            # A new bridge takes the old one's port, which a route exit has given out.
            port = self._ports.get(destination) or _free_port()
            ssh = await asyncio.create_subprocess_exec(
                *shlex.split(os.environ.get("SKETERM_SSH_COMMAND") or "ssh"),
                *("-N", "-D", f"127.0.0.1:{port}", *(f"-o{option}" for option in _OPTIONS), "--"),
                f"ssh://{destination}"
                if destination.count(":") == 1 or "]" in destination
                else destination,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.STDOUT,
            )
        except (OSError, ValueError) as error:
            del self._ready[destination]
            ready.set_exception(UnavailableError(f"a via: route needs ssh: {error}"))
            return
        assert ssh.stdout is not None
        said = b""
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_START_TIMEOUT) as start:
                    while data := await ssh.stdout.read(4096):
                        said = (said + data)[-4096:]
                        if _READY in said and not ready.done():
                            start.reschedule(None)
                            self._ports[destination] = port
                            ready.set_result(ProxyAddress("socks5h", "127.0.0.1", port))
        finally:
            del self._ready[destination]
            if not ready.done():
                self._ports.pop(destination, None)
                cause = said.decode(errors="replace").strip().rpartition("\n")[2]
                cause = cause or f"no answer in {_START_TIMEOUT:g} s"
                ready.set_exception(HostUnreachableError(f"ssh to {destination} failed: {cause}"))
            with contextlib.suppress(ProcessLookupError):
                ssh.kill()
            await ssh.wait()


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
