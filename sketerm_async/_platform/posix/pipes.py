"""The engine's descriptors and page streams on asyncio, without blocking the event loop."""

import asyncio
import os
import select
import socket
import sys
from collections import deque
from collections.abc import Callable
from pathlib import Path

from . import sockets

assert sys.platform != "win32"

_READ_SIZE = 64 * 1024
_SEND_BUFFER = 1 << 20
_HANG_UP = select.POLLHUP | getattr(select, "POLLRDHUP", 0)

new_event_loop = asyncio.new_event_loop


class Reader:
    """Calls `on_data` with each piece, then `on_end` once, with the fault if there was one."""

    def __init__(
        self,
        descriptor: int,
        on_data: Callable[[bytes], None],
        on_end: Callable[[Exception | None], None],
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._descriptor = descriptor
        self._on_data, self._on_end = on_data, on_end
        self._is_reading = True
        os.set_blocking(descriptor, False)
        try:
            self._loop.add_reader(descriptor, self.read_now)
        except PermissionError:
            # A regular file or /dev/null cannot be polled, and never blocks.
            self._loop.call_soon(self._read_file)

    def read_now(self) -> None:
        """Pass on what has arrived, without waiting for the loop to notice it."""
        if not self._is_reading:
            return
        fault = None
        try:
            data = os.read(self._descriptor, _READ_SIZE)
        except BlockingIOError:
            return
        except ConnectionError as error:
            data, fault = b"", error
        if data:
            self._on_data(data)
        else:
            self.stop()
            self._on_end(fault)

    async def read_last(self) -> None:
        """Pass on the last that a process wrote, once it has gone."""
        self.read_now()

    def stop(self) -> None:
        """Make no more calls."""
        if self._is_reading:
            self._is_reading = False
            self._loop.remove_reader(self._descriptor)

    def close(self) -> None:
        self.stop()
        os.close(self._descriptor)

    def _read_file(self) -> None:
        while self._is_reading:
            self.read_now()


class Writer:
    """Writes all that it is sent, in order. If the other end has gone, that is dropped."""

    def __init__(self, descriptor: int) -> None:
        self._loop = asyncio.get_running_loop()
        self._descriptor = descriptor
        self._unsent: deque[memoryview] = deque()
        self._drained = asyncio.Event()
        self._drained.set()
        os.set_blocking(descriptor, False)

    def send(self, data: bytes) -> None:
        self._unsent.append(memoryview(data))
        if len(self._unsent) == 1 and not self._write():
            self._drained.clear()
            self._loop.add_writer(self._descriptor, self._resume)

    async def drained(self) -> None:
        """Return once all that was sent has been written."""
        await self._drained.wait()

    def close(self) -> None:
        self._loop.remove_writer(self._descriptor)
        os.close(self._descriptor)

    def _write(self) -> bool:
        try:
            while self._unsent:
                written = os.write(self._descriptor, self._unsent[0])
                if rest := self._unsent[0][written:]:
                    self._unsent[0] = rest
                    return False
                self._unsent.popleft()
        except BlockingIOError:
            return False
        except ConnectionError:
            self._unsent.clear()
        return True

    def _resume(self) -> None:
        if self._write():
            self._drained.set()
            self._loop.remove_writer(self._descriptor)


class StreamServer:
    """The server's end of a page stream, for one client of this user. Failures are `OSError`.

    It listens at `address` from construction on. `folder` is private.
    """

    def __init__(self, folder: Path) -> None:
        self._loop = asyncio.get_running_loop()
        self._socket, self.address = sockets.listen_for_stream(folder)

    async def accept(self) -> None:
        connection, _ = await self._loop.sock_accept(self._socket)
        self.close()
        self._socket = connection
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER)

    async def receive(self, size: int) -> bytes:
        """Empty once the client has closed, and all that it sent has been read."""
        return await self._loop.sock_recv(self._socket, size)

    async def send(self, data: bytes) -> None:
        await self._loop.sock_sendall(self._socket, data)

    def has_hung_up(self) -> bool:
        """Whether the client has closed, even with what it sent still unread."""
        poll = select.poll()
        poll.register(self._socket, _HANG_UP)
        return bool(poll.poll(0))

    def close(self) -> None:
        self._socket.close()
        sockets.remove_address(self.address)


def hand_back(descriptor: int) -> None:
    """Undo what a reader or a writer did to a descriptor that other programs share."""
    os.set_blocking(descriptor, True)
