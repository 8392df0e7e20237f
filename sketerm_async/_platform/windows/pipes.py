"""Reading and writing file descriptors on asyncio, with a thread for each.

An inherited pipe can only be used by blocking on it. Each thread closes its own descriptor, since
closing one that is being read would block too.
"""

import asyncio
import contextlib
import os
import queue
import socket
import sys
import threading
from collections.abc import Callable
from typing import Any

assert sys.platform == "win32"

import msvcrt
from asyncio.windows_events import IocpProactor

_READ_SIZE = 256 * 1024
_UNDELIVERED_PIECES = 16
_LAST_READ_SECONDS = 1.0
# ERROR_NETNAME_DELETED, ERROR_CONNECTION_ABORTED, WSAECONNRESET
_CLIENT_GONE = (64, 1236, 10054)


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
    return asyncio.ProactorEventLoop(_Proactor())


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


def hand_back(descriptor: int) -> None:
    """Nothing was done to it."""
