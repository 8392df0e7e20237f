"""A child process with its pipes, and the connections of sessions and streams, over named pipes.

Each wait is a thread's, so this runs on trio and on both of asyncio's event loops.
"""

import contextlib
import errno
import os
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence

import anyio
import anyio.abc
import anyio.lowlevel
import anyio.to_thread

assert sys.platform == "win32"

import _winapi
import msvcrt

from . import api, console, named_pipes
from .jobs import Job, handle_of, is_signalled

_READ_SIZE = 64 * 1024
_STREAM_READ_SIZE = 1024 * 1024
_BUSY_STEP = 0.01


async def _wait_for(handle: int, owner: object) -> None:
    """Until `handle` is signalled. The thread holds `owner`, which keeps the handle open."""
    if is_signalled(handle):
        await anyio.lowlevel.checkpoint()
        return
    given_up = api.Handle(api.CreateEvent(None, True, False, None))

    def wait(owner: object) -> None:
        _winapi.WaitForMultipleObjects([handle, given_up], False, _winapi.INFINITE)

    try:
        await anyio.to_thread.run_sync(
            wait, owner, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1)
        )
    finally:
        api.SetEvent(given_up)


async def _wait_until_done(pending: _winapi.Overlapped | None) -> None:
    await (_wait_for(pending.event, pending) if pending else anyio.lowlevel.checkpoint())


class Pipe(named_pipes.NamedPipe, anyio.abc.ByteStream):
    def write(self, data: bytes) -> int:
        try:
            return len(data) if self.begin_write(data) else 0
        except OSError:
            raise anyio.BrokenResourceError from None

    async def wait_readable(self) -> None:
        self.begin_read()
        await _wait_until_done(self.reading)

    async def wait_writable(self) -> None:
        await _wait_until_done(self.writing)

    async def forward(self, size: int, on_data: Callable[[bytes], None]) -> None:
        with contextlib.suppress(anyio.EndOfStream):
            while True:
                on_data(await self.receive(size))

    def interrupt(self) -> None:
        """`close` does that."""

    async def receive(self, max_bytes: int = _READ_SIZE) -> bytes:
        await anyio.lowlevel.checkpoint()
        while (data := self.read(max_bytes)) is None:
            await self.wait_readable()
        if not data:
            raise anyio.EndOfStream
        return data

    async def send(self, item: bytes) -> None:
        await self.wait_writable()
        while item and not self.write(item):
            await self.wait_writable()
        await self.wait_writable()
        try:
            self.is_flushed()
        except OSError:
            raise anyio.BrokenResourceError from None

    async def send_eof(self) -> None:
        """A pipe cannot be closed in one direction."""

    async def aclose(self) -> None:
        self.close()


class Child:
    """It runs in a job, which ends it and its descendants even if this process is killed."""

    def __init__(
        self,
        command: Sequence[str],
        cwd: str | os.PathLike[str] | None,
        environment: Mapping[str, str],
        runtime_dir: str,
    ) -> None:
        self._job: Job | None = Job(runtime_dir)
        with contextlib.ExitStack() as theirs:
            (self.stdin, stdin), (self.stdout, stdout), (self.stderr, stderr) = (
                _standard_pipe(theirs) for _ in range(3)
            )
            self.process = self._job.start(
                command, stdin=stdin, stdout=stdout, stderr=stderr, cwd=cwd, env=environment
            )

    async def wait(self) -> None:
        await _wait_for(handle_of(self.process), self.process)

    def terminate(self) -> None:
        """There is no gentler way."""
        self.kill()

    def kill(self) -> bool:
        return self._job is not None and self._job.kill()

    def close(self) -> None:
        self._job = None
        for pipe in (self.stdin, self.stdout, self.stderr):
            pipe.close()


def _standard_pipe(theirs: contextlib.ExitStack) -> tuple[Pipe, int]:
    """Our end, and a descriptor of the child's, which blocks as programs expect."""
    address = named_pipes.new_address()
    ours = Pipe(named_pipes.create(address, is_first=True))
    handle = named_pipes.open_client(address, overlapped=False)
    if handle is None:
        raise FileExistsError(address)
    descriptor = msvcrt.open_osfhandle(handle, os.O_NOINHERIT)
    theirs.callback(os.close, descriptor)
    return ours, descriptor


async def wait_for_client(instance: api.Handle) -> None:
    # What a client sent before it left can still be read.
    with contextlib.suppress(BrokenPipeError):
        connecting = _winapi.ConnectNamedPipe(instance, overlapped=True)
        try:
            await _wait_until_done(connecting)
        finally:
            named_pipes.cancel(connecting)


class Listener(anyio.abc.AsyncResource):
    """One instance is always open, so the name is never free for another process to take."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._next: api.Handle | None = named_pipes.create(address, is_first=True)

    async def accept(self) -> Pipe:
        await anyio.lowlevel.checkpoint()
        if not (instance := self._next):
            raise anyio.ClosedResourceError
        await wait_for_client(instance)
        self._next = named_pipes.create(self._address, is_first=False)
        return Pipe(instance)

    async def aclose(self) -> None:
        self._next = None


async def listen(address: str) -> Listener:
    return Listener(address)


async def connect(address: str) -> anyio.abc.ByteStream:
    while (handle := named_pipes.open_client(address)) is None:  # noqa: ASYNC110
        await anyio.sleep(_BUSY_STEP)
    return Pipe(api.Handle(handle))


class StreamClient:
    def __init__(self, address: str) -> None:
        if (handle := named_pipes.open_client(address)) is None:
            raise ConnectionRefusedError(errno.ECONNREFUSED, "it has a client already")
        self.closed = False
        self._pipe = Pipe(api.Handle(handle))
        self._unread = memoryview(b"")
        self._being_sent = 0
        self.wait_readable, self.wait_writable = self._pipe.wait_readable, self._pipe.wait_writable

    def receive_into(self, room: memoryview) -> int:
        if not self._unread:
            if (data := self._pipe.read(_STREAM_READ_SIZE)) is None:
                raise BlockingIOError
            self._unread = memoryview(data)
        count = min(len(room), len(self._unread))
        room[:count], self._unread = self._unread[:count], self._unread[count:]
        return count

    def send_some(self, data: memoryview) -> int:
        """Bytes count as sent only once they are in the pipe, where closing cannot lose them."""
        if self.closed:
            raise BrokenPipeError
        count, self._being_sent = self._being_sent, 0
        if not count:
            self._pipe.begin_write(piece := bytes(data[:_READ_SIZE]))
            count = len(piece)
        if not self._pipe.is_flushed():
            self._being_sent = count
            raise BlockingIOError
        return count

    def close(self) -> None:
        self.closed = True
        self._pipe.close()


async def accept_stream(announce: Callable[[str], object]) -> anyio.abc.ByteStream:
    async with Listener(address := named_pipes.new_address()) as listener:
        announce(address)
        return await listener.accept()


async def standard_input() -> AsyncIterator[bytes]:
    descriptor = console.take_input()
    while chunk := await anyio.to_thread.run_sync(
        os.read, descriptor, _READ_SIZE, abandon_on_cancel=True
    ):
        yield chunk
