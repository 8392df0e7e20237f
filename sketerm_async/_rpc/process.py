"""The server as a child process: its pipes, its last words, and the end of its whole tree."""

from __future__ import annotations

import contextlib
import functools
import os
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence

import anyio
import anyio.abc

from .._platform import channels, filesystem, processes
from .._wire.errors import ServerExitedError, UnavailableError

TAIL_LINES = 200
TAIL_BYTES = 64 * 1024
EXIT_STATUS_WAIT = 2.0
_READ_SIZE = 64 * 1024
_SIGNAL_GRACE = 2.0
_HURRIED_CLOSE = 0.25
_POLL_SECONDS = 0.01


class ChildProcess:
    """Spawned on construction. `drain_stderr` and `watch` must run for as long as it does."""

    def __init__(
        self,
        command: Sequence[str],
        *,
        cwd: str | os.PathLike[str] | None,
        env: Mapping[str, str | None] | None,
        close_timeout: float,
    ) -> None:
        self._close_timeout = close_timeout
        self._tail = b""
        self._released = False
        self._runtime_dir = folder = filesystem.make_runtime_dir()
        environment = processes.environment_with({**(env or {}), "SKETERM_RUNTIME_DIR": folder})
        try:
            self._child = channels.Child(command, cwd, environment, folder)
        except BaseException as error:
            filesystem.remove_tree(folder)
            if not isinstance(error, OSError):
                raise
            raise UnavailableError(
                f"cannot start the server: {error.strerror}: {error.filename}", retryable=False
            ) from error
        self._process = self._child.process
        self.pid = self._process.pid

    @functools.cached_property
    def _exited(self) -> anyio.Event:
        return anyio.Event()

    @property
    def returncode(self) -> int | None:
        return self._process.poll()

    def exit_error(self) -> ServerExitedError:
        """The exit status and the end of stderr, as far as they are known now."""
        for _ in range(32):
            if not self._read_stderr():
                break
        lines = self._tail.decode(errors="replace").splitlines()[-TAIL_LINES:]
        status = self.returncode
        if status is None:
            ending = "closed its output"
        elif status < 0:
            ending = f"was killed by signal {-status}"
        else:
            ending = f"exited with status {status}"
        last_words = f": {lines[-1][:300]!r}" if lines else ""
        details = {"returncode": status, "stderr_tail": lines}
        return ServerExitedError(f"the server {ending}{last_words}", details=details)

    async def forward(self, on_data: Callable[[bytes], None]) -> None:
        """Pass on its output as that comes, and raise `ServerExitedError` at the end."""
        await self._child.stdout.forward(_READ_SIZE, on_data)
        await self._exits_within(EXIT_STATUS_WAIT)
        raise self.exit_error()

    def send_some(self, data: bytes) -> int:
        """Write what fits without waiting, and say how much that was."""
        return self._child.stdin.write(data)

    async def send(self, item: bytes) -> None:
        await anyio.lowlevel.checkpoint_if_cancelled()
        sent = 0
        while (sent := sent + self.send_some(item[sent : sent + _READ_SIZE])) < len(item):
            await self._child.stdin.wait_writable()

    async def drain_stderr(self) -> None:
        while self._read_stderr() != b"":
            await self._child.stderr.wait_readable()

    async def watch(self) -> None:
        """Return when the child has exited, even if a descendant keeps its pipes open."""
        await self._child.wait()
        self._exited.set()

    def hurry(self) -> None:
        """Shorten the wait for a clean exit, for a child that has nothing to save."""
        self._close_timeout = min(self._close_timeout, _HURRIED_CLOSE)

    async def aclose(self) -> None:
        """End its input, wait, terminate it, wait less, and kill it."""
        self._child.stdin.interrupt()
        self._child.stdin.close()
        # Signalling first would stop a browser before it has written its profile.
        if not await self._exits_within(self._close_timeout):
            self._child.terminate()
            await self._exits_within(min(_SIGNAL_GRACE, self._close_timeout))
        with anyio.move_on_after(_SIGNAL_GRACE):
            while self._child.kill():  # noqa: ASYNC110 - they are not our children
                await anyio.sleep(_POLL_SECONDS)
            await self._exited.wait()

    def release(self) -> None:
        """Free everything. This blocks only if the event loop ended before `aclose` could."""
        if self._released:
            return
        self._released = True
        self._child.stdin.close()
        if not self._exited.is_set():
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(self._close_timeout)
            deadline = time.monotonic() + _SIGNAL_GRACE
            while self._child.kill() and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
            self._process.poll()
        self._child.close()
        filesystem.remove_tree(self._runtime_dir)

    async def _exits_within(self, seconds: float) -> bool:
        with anyio.move_on_after(seconds):
            await self._exited.wait()
        return self._exited.is_set()

    def _read_stderr(self) -> bytes | None:
        data = self._child.stderr.read(_READ_SIZE)
        if data:
            self._tail = (self._tail + data)[-TAIL_BYTES:]
        return data
