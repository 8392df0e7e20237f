"""The engine's descriptors and page streams on asyncio. A descriptor has a thread of its own.

An inherited pipe can only be used by blocking on it. Each thread closes its own descriptor, since
closing one that is being read would block too.
"""

import asyncio
import contextlib
import os
import queue
import signal
import socket
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

assert sys.platform == "win32"

import msvcrt
from asyncio.windows_events import IocpProactor

from . import api, named_pipes

_READ_SIZE = 256 * 1024
_UNDELIVERED_PIECES = 16
_LAST_READ_SECONDS = 1.0
# ERROR_UNEXP_NET_ERR, ERROR_NETNAME_DELETED, ERROR_CONNECTION_ABORTED, WSAECONNRESET, WSAENOTCONN
_CLIENT_GONE = (59, 64, 1236, 10054, 10057)


class _Proactor(IocpProactor):
    """asyncio closes a listener for good when one client resets before it has been accepted."""

    def accept(self, listener: socket.socket) -> "asyncio.Future[Any]":
        attempt = super().accept

        async def next_client() -> Any:
            while True:
                try:
                    return await attempt(listener)
                except OSError as error:
                    if error.winerror not in _CLIENT_GONE or listener.fileno() < 0:
                        raise

        return asyncio.ensure_future(next_client())


def new_event_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.ProactorEventLoop(_Proactor())
    loop.set_exception_handler(_report)
    if threading.current_thread() is threading.main_thread():
        # If Ctrl-C finds the loop's socket busy, the loop is about to wake anyway.
        signal.set_wakeup_fd(signal.set_wakeup_fd(-1), warn_on_full_buffer=False)
    return loop


def _report(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """asyncio would log a traceback for each client that resets."""
    if getattr(context.get("exception"), "winerror", None) not in _CLIENT_GONE:
        loop.default_exception_handler(context)


class Reader:
    def __init__(
        self,
        descriptor: int,
        on_data: Callable[[bytes], None],
        on_end: Callable[[Exception | None], None],
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._on_data, self._on_end = on_data, on_end
        self._pieces: queue.Queue[bytes] = queue.Queue(_UNDELIVERED_PIECES)
        self._stopped = asyncio.Event()
        msvcrt.setmode(descriptor, os.O_BINARY)
        threading.Thread(target=self._read, args=(descriptor,), daemon=True).start()

    def read_now(self) -> None:
        for _ in range(self._pieces.qsize()):
            data = self._pieces.get_nowait()
            if self._stopped.is_set():
                continue
            if data:
                self._on_data(data)
            else:
                self.stop()
                self._on_end(None)

    async def read_last(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LAST_READ_SECONDS):
                await self._stopped.wait()

    def stop(self) -> None:
        self._stopped.set()

    def close(self) -> None:
        """The descriptor is closed once the other end has gone, or writes again."""
        self.stop()

    def _read(self, descriptor: int) -> None:
        data = b"."
        # The loop may have been closed.
        with contextlib.suppress(RuntimeError):
            while data and not self._stopped.is_set():
                try:
                    data = os.read(descriptor, _READ_SIZE)
                except OSError:
                    data = b""
                self._pieces.put(data)
                self._loop.call_soon_threadsafe(self.read_now)
        os.close(descriptor)


class Writer:
    def __init__(self, descriptor: int) -> None:
        self._loop = asyncio.get_running_loop()
        self._work: queue.SimpleQueue[bytes | asyncio.Event | None] = queue.SimpleQueue()
        msvcrt.setmode(descriptor, os.O_BINARY)
        threading.Thread(target=self._write, args=(descriptor,), daemon=True).start()

    def send(self, data: bytes) -> None:
        self._work.put(data)

    async def drained(self) -> None:
        self._work.put(reached := asyncio.Event())
        await reached.wait()

    def close(self) -> None:
        self._work.put(None)

    def _write(self, descriptor: int) -> None:
        while (work := self._work.get()) is not None:
            with contextlib.suppress(OSError, RuntimeError):
                if isinstance(work, asyncio.Event):
                    self._loop.call_soon_threadsafe(work.set)
                    continue
                rest = memoryview(work)
                while rest:
                    rest = rest[os.write(descriptor, rest) :]
        os.close(descriptor)


class StreamServer:
    """A named pipe with one instance."""

    def __init__(self, folder: Path) -> None:
        from .channels import Pipe

        self.address = named_pipes.new_address()
        self._instance: api.Handle | None = named_pipes.create(self.address, is_first=True)
        self._pipe = Pipe(self._instance)

    async def accept(self) -> None:
        from .channels import wait_for_client

        assert self._instance
        await wait_for_client(self._instance)

    async def receive(self, size: int) -> bytes:
        while (data := self._pipe.read(size)) is None:
            await self._pipe.wait_readable()
        return data

    async def send(self, data: bytes) -> None:
        while not self._pipe.begin_write(data):
            await self._pipe.wait_writable()
        while not self._pipe.is_flushed():
            await self._pipe.wait_writable()

    def has_hung_up(self) -> bool:
        """Only a write can tell, and one of no bytes will do."""
        try:
            self._pipe.begin_write(b"")
        except OSError:
            return True
        return False

    def close(self) -> None:
        self._instance = None
        self._pipe.close()


def hand_back(descriptor: int) -> None:
    """Nothing was done to it."""
