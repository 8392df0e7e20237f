"""A child process with its pipes, and connections to sessions and streams, on asyncio or trio."""

from __future__ import annotations

import contextlib
import contextvars
import os
import signal
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, TypeAlias

import anyio
import anyio.abc
import sniffio

from . import sockets

assert sys.platform != "win32"

_POLL_SECONDS = 0.05


class Pipe:
    """Our end of one of a child's standard streams. Only the waits ever wait."""

    def __init__(self, file: IO[bytes] | None) -> None:
        assert file
        self._file = file
        os.set_blocking(file.fileno(), False)

    def read(self, size: int) -> bytes | None:
        """None if nothing has come yet, and empty at the end."""
        return b"" if self._file.closed else self._file.read(size)

    def write(self, data: bytes) -> int:
        """Write what fits, and say how much that was. Raises `anyio.BrokenResourceError`."""
        try:
            return self._file.write(data) or 0
        except (BrokenPipeError, ValueError):
            raise anyio.BrokenResourceError from None

    async def wait_readable(self) -> None:
        await anyio.wait_readable(self._file)

    async def wait_writable(self) -> None:
        await anyio.wait_writable(self._file)

    async def forward(self, size: int, on_data: Callable[[bytes], None]) -> None:
        """Pass on each piece as it comes, until the end. What `on_data` raises is raised here."""
        if sniffio.current_async_library() == "asyncio":
            await self._forward_from_the_loop(size, on_data)
            return
        while (data := self.read(size)) != b"":
            if data:
                on_data(data)
            await self.wait_readable()

    async def _forward_from_the_loop(self, size: int, on_data: Callable[[bytes], None]) -> None:
        """To register the pipe and wake a task for each answer would be a fifth of a call."""
        import asyncio

        loop, descriptor = asyncio.get_running_loop(), self._file.fileno()
        ended: asyncio.Future[None] = loop.create_future()

        def read() -> None:
            try:
                if data := None if ended.done() else self.read(size):
                    on_data(data)
                elif data is not None:
                    ended.set_result(None)
            except Exception as error:
                ended.set_exception(error)

        # Outside a task, anyio could not tell which loop it is on.
        context = contextvars.copy_context()
        context.run(sniffio.current_async_library_cvar.set, "asyncio")
        context.run(loop.add_reader, descriptor, read)
        try:
            await ended
        finally:
            loop.remove_reader(descriptor)

    def interrupt(self) -> None:
        """Wake whoever waits. This comes before `close`, unless the event loop has ended."""
        if not self._file.closed:
            anyio.notify_closing(self._file)

    def close(self) -> None:
        self._file.close()


class Child:
    """Spawned on construction, as the leader of a session of its own.

    Ctrl-C therefore does not reach it before the program has cleaned up, and its descendants can be
    found even after it has died.
    """

    def __init__(
        self,
        command: Sequence[str],
        cwd: str | os.PathLike[str] | None,
        environment: Mapping[str, str],
        runtime_dir: str,
    ) -> None:
        self.process = process = subprocess.Popen(
            command,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=cwd,
            env=environment,
            start_new_session=True,
        )
        self.stdin, self.stdout, self.stderr = map(
            Pipe, (process.stdin, process.stdout, process.stderr)
        )

    async def wait(self) -> None:
        """Return when it has exited, even if a descendant keeps its pipes open."""
        with contextlib.suppress(AttributeError, OSError):
            descriptor = os.pidfd_open(self.process.pid)
            try:
                await anyio.wait_readable(descriptor)
            finally:
                anyio.notify_closing(descriptor)
                os.close(descriptor)
        while self.process.poll() is None:  # noqa: ASYNC110 - only where there is no pidfd
            await anyio.sleep(_POLL_SECONDS)

    def terminate(self) -> None:
        """Tell it and its descendants to end."""
        self._signal(signal.SIGTERM)

    def kill(self) -> bool:
        """Kill it and its descendants. False if none of them is running."""
        return self._signal(signal.SIGKILL)

    def close(self) -> None:
        for pipe in (self.stdin, self.stdout, self.stderr):
            pipe.close()

    def _signal(self, number: int) -> bool:
        import psutil

        leader, members = self.process.pid, set()
        if self.process.poll() is None:
            with contextlib.suppress(psutil.Error):
                members = {each.pid for each in psutil.Process(leader).children(recursive=True)}
        found = False
        for pid in psutil.pids():
            with contextlib.suppress(OSError, psutil.Error):
                ours = pid in members or os.getsid(pid) == leader
                if ours and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                    os.kill(pid, number)
                    found = True
        return found


Listener: TypeAlias = "anyio.abc.SocketListener"


async def listen(address: str) -> Listener:
    """Listen at a session's address, for this user alone. Raises `FileExistsError` if it is taken.

    The caller calls `sockets.remove_address` at the end.
    """
    if os.path.lexists(address):  # noqa: ASYNC240
        raise FileExistsError(address)
    return await anyio.create_unix_listener(Path(address), mode=0o600, backlog=socket.SOMAXCONN)


async def connect(address: str) -> anyio.abc.ByteStream:
    """Raises `ConnectionRefusedError` or `FileNotFoundError` if no session listens there."""
    return await anyio.connect_unix(address)


class StreamClient:
    """The client's end of a page stream. Only the waits ever wait. Failures are `OSError`."""

    def __init__(self, address: str) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        try:
            self._socket.setblocking(False)
            self._socket.connect(address)
        except OSError:
            self._socket.close()
            raise

    @property
    def closed(self) -> bool:
        return self._socket.fileno() < 0

    def receive_into(self, room: memoryview) -> int:
        """0 at the end. Raises `BlockingIOError` if nothing has come yet."""
        return self._socket.recv_into(room)

    def send_some(self, data: memoryview) -> int:
        """After `BlockingIOError`, the next call must be for the same data."""
        return self._socket.send(data, socket.MSG_NOSIGNAL)

    async def wait_readable(self) -> None:
        await anyio.wait_readable(self._socket)

    async def wait_writable(self) -> None:
        await anyio.wait_writable(self._socket)

    def close(self) -> None:
        """Whoever waits is woken, perhaps with `anyio.ClosedResourceError`."""
        if not self.closed:
            anyio.notify_closing(self._socket)
            self._socket.close()


async def accept_stream(announce: Callable[[str], object]) -> anyio.abc.ByteStream:
    """Listen for one `StreamClient`, at an address that `announce` is given."""
    import tempfile

    # Not anyio's listener, which binds in a thread: a virtual clock would jump meanwhile.
    with tempfile.TemporaryDirectory() as folder:
        listener, address = sockets.listen_for_stream(Path(folder))
        with listener:
            announce(address)
            await anyio.wait_readable(listener)
            return await anyio.abc.UNIXSocketStream.from_socket(listener.accept()[0])


async def standard_input() -> AsyncIterator[bytes]:
    """Its pieces as they come. The wait for one can be cancelled."""
    while True:
        # The event loop refuses to watch a plain file, which is always ready.
        with contextlib.suppress(PermissionError):
            await anyio.wait_readable(0)
        if not (chunk := os.read(0, 65536)):
            return
        yield chunk
