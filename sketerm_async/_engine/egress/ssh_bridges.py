"""`via:` routes: one `ssh -D` for each destination, started again when it has died.

ssh would let any user of the machine use a TCP port. So it listens on a Unix socket in the engine's
private folder, and a port of ours is relayed to that.
"""

from __future__ import annotations

import asyncio
import contextlib
import os
import shlex
import sys
from pathlib import Path

from ..._platform import sockets
from ..._wire.errors import ConflictError, HostUnreachableError, UnavailableError
from ..._wire.network.routes import ProxyAddress
from ..chromium import loopback
from ..engine import Engine
from ..tasks import Shared

# Why this system has no `via:` routes, or None.
OBSTACLE = (
    None
    if sockets.TRANSPORT == "unix"
    else "a via: route needs Linux or macOS, where ssh can listen for one user alone. Run "
    "`ssh -N -D 1080 HOST` yourself, and give its port as a proxy: route"
)
MAX_BRIDGES = 16
_START_TIMEOUT = 15.0
_READY = b"bridge-ready"
_OPTIONS = (
    "BatchMode=yes",
    "ExitOnForwardFailure=yes",
    "ServerAliveInterval=15",
    # A shared or forked ssh would keep the socket open after we have gone.
    "ControlPath=none",
    "StreamLocalBindUnlink=yes",
    # ssh runs this once it has logged in and is listening.
    "PermitLocalCommand=yes",
    f"LocalCommand=echo {_READY.decode()}",
)


class Bridges:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._ready: dict[str, Shared[ProxyAddress]] = {}
        # A new ssh keeps the old one's port, which a route exit has given out.
        self._relays: dict[str, tuple[Path, asyncio.Server]] = {}

    def __contains__(self, destination: str) -> bool:
        return destination in self._ready

    async def address(self, destination: str) -> ProxyAddress:
        """Where the SOCKS5 port of the bridge to `destination` is."""
        if OBSTACLE:
            raise UnavailableError(OBSTACLE, retryable=False)
        if destination not in self._ready:
            if len(self._ready) >= MAX_BRIDGES:
                raise ConflictError(f"a browser holds {MAX_BRIDGES} ssh bridges at most")
            ready = asyncio.get_running_loop().create_future()
            self._ready[destination] = Shared(ready)
            self._engine.tasks.start(self._run(destination, ready))
        return await self._ready[destination]

    async def _run(self, destination: str, ready: asyncio.Future[ProxyAddress]) -> None:
        said, ssh = b"", None
        is_new = destination not in self._relays
        try:
            if is_new:
                self._relays[destination] = await self._open_relay()
            path, relay = self._relays[destination]
            ssh = await _start_ssh(destination, path)
            assert ssh.stdout is not None
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_START_TIMEOUT) as start:
                    while data := await ssh.stdout.read(4096):
                        said = (said + data)[-4096:]
                        if _READY in said and not ready.done():
                            start.reschedule(None)
                            is_new = False
                            address = relay.sockets[0].getsockname()
                            ready.set_result(ProxyAddress("socks5h", *address))
        except (OSError, ValueError) as error:
            ready.set_exception(UnavailableError(f"a via: route needs ssh: {error}"))
        finally:
            del self._ready[destination]
            if is_new and destination in self._relays:
                self._relays.pop(destination)[1].close()
            if not ready.done():
                cause = said.decode(errors="replace").strip().rpartition("\n")[2]
                cause = cause or f"no answer in {_START_TIMEOUT:g} s"
                ready.set_exception(HostUnreachableError(f"ssh to {destination} failed: {cause}"))
            if ssh:
                with contextlib.suppress(ProcessLookupError):
                    ssh.kill()
                await ssh.wait()

    async def _open_relay(self) -> tuple[Path, asyncio.Server]:
        from .proxy import relay

        path = self._engine.settings.runtime_dir / f"ssh-{next(self._engine.numbers)}"

        async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            with contextlib.closing(writer), contextlib.suppress(OSError):
                if sys.platform != "win32":
                    await relay((reader, writer), await asyncio.open_unix_connection(path))

        def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            self._engine.tasks.start(serve(reader, writer))

        return path, await loopback.listen(accept)


async def _start_ssh(destination: str, socket_path: Path) -> asyncio.subprocess.Process:
    has_port = destination.count(":") == 1 or "]" in destination
    return await asyncio.create_subprocess_exec(
        *shlex.split(os.environ.get("SKETERM_SSH_COMMAND") or "ssh"),
        *("-N", "-D", f"[{socket_path}]", *(f"-o{option}" for option in _OPTIONS), "--"),
        f"ssh://{destination}" if has_port else destination,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
