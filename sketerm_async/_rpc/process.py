"""The server as a child process: its pipes, its last words, and the end of its whole tree.

The child leads a session of its own. Ctrl-C therefore does not reach it before the program has
cleaned up, and its descendants can be found even after it has died.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence

import anyio
import anyio.abc
import anyio.lowlevel

from .._wire.errors import ServerExitedError, UnavailableError
from .runtime_dir import make_runtime_dir

TAIL_LINES = 200
TAIL_BYTES = 64 * 1024
EXIT_STATUS_WAIT = 2.0
_READ_SIZE = 64 * 1024
_SIGNAL_GRACE = 2.0
_HURRIED_CLOSE = 0.25
_POLL_SECONDS = 0.01


class ChildProcess(anyio.abc.ByteStream):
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
        self._exited = anyio.Event()
        self._released = False
        self._runtime_dir = make_runtime_dir()
        merged = {**os.environ, **(env or {}), "SKETERM_RUNTIME_DIR": self._runtime_dir}
        try:
            self._process = subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=cwd,
                env={name: value for name, value in merged.items() if value is not None},
                start_new_session=True,
            )
        except BaseException as error:
            shutil.rmtree(self._runtime_dir)
            if not isinstance(error, OSError):
                raise
            raise UnavailableError(
                f"cannot start the server: {error.strerror}: {error.filename}", retryable=False
            ) from error
        process = self._process
        assert process.stdin
        assert process.stdout
        assert process.stderr
        self.pid = process.pid
        self._stdin, self._stdout, self._stderr = process.stdin, process.stdout, process.stderr
        for pipe in (self._stdin, self._stdout, self._stderr):
            os.set_blocking(pipe.fileno(), False)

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

    async def receive(self, max_bytes: int = _READ_SIZE) -> bytes:
        while True:
            await anyio.wait_readable(self._stdout)
            if data := self._stdout.read(max_bytes):
                return data
            if data is not None:
                await self._exits_within(EXIT_STATUS_WAIT)
                raise self.exit_error()

    def send_some(self, data: bytes) -> int:
        """Write what fits without waiting, and say how much that was."""
        try:
            return self._stdin.write(data) or 0
        except (BrokenPipeError, ValueError):
            raise anyio.BrokenResourceError from None

    async def send(self, item: bytes) -> None:
        await anyio.lowlevel.checkpoint_if_cancelled()
        sent = 0
        while (sent := sent + self.send_some(item[sent : sent + _READ_SIZE])) < len(item):
            await anyio.wait_writable(self._stdin)

    async def send_eof(self) -> None:
        if not self._stdin.closed:
            anyio.notify_closing(self._stdin)
            self._stdin.close()

    async def drain_stderr(self) -> None:
        while self._read_stderr() != b"":
            await anyio.wait_readable(self._stderr)

    async def watch(self) -> None:
        """Return when the child has exited, even if a descendant keeps its pipes open."""
        with contextlib.suppress(AttributeError, OSError):
            descriptor = os.pidfd_open(self.pid)
            try:
                await anyio.wait_readable(descriptor)
            finally:
                anyio.notify_closing(descriptor)
                os.close(descriptor)
        while self.returncode is None:  # noqa: ASYNC110 - only where there is no pidfd
            await anyio.sleep(5 * _POLL_SECONDS)
        self._exited.set()

    def hurry(self) -> None:
        """Shorten the wait for a clean exit, for a child that has nothing to save."""
        self._close_timeout = min(self._close_timeout, _HURRIED_CLOSE)

    async def aclose(self) -> None:
        """End of input, a wait, SIGTERM, a shorter wait, SIGKILL."""
        await self.send_eof()
        # Signalling first would stop a browser before it has written its profile.
        if not await self._exits_within(self._close_timeout):
            self._signal_tree(signal.SIGTERM)
            await self._exits_within(min(_SIGNAL_GRACE, self._close_timeout))
        with anyio.move_on_after(_SIGNAL_GRACE):
            while self._signal_tree(signal.SIGKILL):  # noqa: ASYNC110 - they are not our children
                await anyio.sleep(_POLL_SECONDS)
            await self._exited.wait()

    def release(self) -> None:
        """Free everything. This blocks only if the event loop ended before `aclose` could."""
        if self._released:
            return
        self._released = True
        self._stdin.close()
        if not self._exited.is_set():
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(self._close_timeout)
            deadline = time.monotonic() + _SIGNAL_GRACE
            while self._signal_tree(signal.SIGKILL) and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
            self._process.poll()
        self._stdout.close()
        self._stderr.close()
        shutil.rmtree(self._runtime_dir, ignore_errors=True)

    async def _exits_within(self, seconds: float) -> bool:
        with anyio.move_on_after(seconds):
            await self._exited.wait()
        return self._exited.is_set()

    def _read_stderr(self) -> bytes | None:
        data: bytes | None = b"" if self._stderr.closed else self._stderr.read(_READ_SIZE)
        if data:
            self._tail = (self._tail + data)[-TAIL_BYTES:]
        return data

    def _signal_tree(self, number: int) -> bool:
        """Signal the child's session and its descendants. False if none of them is running."""
        import psutil

        members = set()
        if self.returncode is None:
            with contextlib.suppress(psutil.Error):
                members = {each.pid for each in psutil.Process(self.pid).children(recursive=True)}
        found = False
        for pid in psutil.pids():
            with contextlib.suppress(OSError, psutil.Error):
                ours = pid in members or os.getsid(pid) == self.pid
                if ours and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                    os.kill(pid, number)
                    found = True
        return found
