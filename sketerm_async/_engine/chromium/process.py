"""One Chromium process: its launch, its DevTools connection and its end."""

import asyncio
import contextlib
import fcntl
import os
import re
import shutil
import signal
import socket
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ..._wire.errors import BrowserExitedError, SketermError, UnavailableError
from .. import cdp
from . import open_files
from .audio_extension import with_audio
from .devtools import DevTools
from .discovery import find_chromium, is_shell
from .instance import Instance
from .pipes import READ_SIZE, MessagePipe
from .preferences import prepare_data
from .settings import Settings

LAUNCH_TIMEOUT = 20.0
_FLUSH_TIMEOUT = 5.0
_STDERR_BYTES = 8192
_FATAL_LINE = re.compile(r":FATAL:[^\]]*\] (.+)")

# Full Chromium's crash handler cannot be turned off, and would keep its dumps in the user's home.
_SCRATCH_VARIABLES = ("TMPDIR", "BREAKPAD_DUMP_LOCATION")


class Chromium(Instance):
    """Spawned on construction, in a process group of its own; usable once `started` returns.

    Without `user_data_dir` it stores nothing that matters and is simply killed at the end.
    """

    def __init__(
        self,
        settings: Settings,
        *,
        user_data_dir: Path | None = None,
        prefix: Sequence[str] = (),
        flags: Sequence[str] = (),
    ) -> None:
        kind = settings.chromium if settings.headless else "full"
        self.executable = find_chromium(kind, settings.executable)
        self.is_shell = is_shell(self.executable)
        if self.is_shell and not settings.headless:
            raise UnavailableError(
                f"{self.executable} cannot show a window; name a full Chromium", retryable=False
            )
        # A confined Chromium runs no extension.
        self.has_audio = settings.audio and not self.is_shell and not prefix
        self._durable = user_data_dir is not None
        self._scratch = Path(tempfile.mkdtemp(prefix="", dir=settings.runtime_dir))
        self._stderr = b""
        self._fault = ""
        self._environment = dict(os.environ)
        if settings.ca_file:
            from .certificates import trusting_environment

            self._environment |= trusting_environment(settings.ca_file, self._scratch / "home")
        user_data_dir = user_data_dir or self._scratch / "data"
        if not self.is_shell:
            prepare_data(user_data_dir, headless=settings.headless)
        usual = settings.chromium_flags()
        self._run(
            [
                *prefix,
                str(self.executable),
                *(with_audio(usual) if self.has_audio else usual),
                f"--user-data-dir={user_data_dir}",
                *flags,
            ]
        )
        super().__init__(DevTools(self._pipe.send))
        self.tasks.start(self._reap())

    async def started(self) -> None:
        try:
            async with asyncio.timeout(LAUNCH_TIMEOUT):
                version = await self.root.send(cdp.Browser.GetVersion())
        except (SketermError, TimeoutError) as error:
            self._lose("")
            await self.tasks.wait()
            stderr = self._stderr.decode(errors="replace").strip()
            cause = getattr(error, "message", f"no answer in {LAUNCH_TIMEOUT:g} s")
            advice = await asyncio.to_thread(_advice, self.executable, stderr)
            raise UnavailableError(
                f"{self.executable} did not start ({cause}). {advice}".strip(),
                details={"stderr": stderr},
            ) from None
        self.version, self.user_agent = version.product, version.user_agent

    async def close(self) -> None:
        """End the process and all its children, letting it first write out a profile."""
        if self._durable and self.alive:
            self.root.post(cdp.Browser.Close())
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_FLUSH_TIMEOUT):
                    await self._lost.wait()
        self._lose("")
        await self.tasks.wait()

    def kill(self) -> None:
        """End it with no chance to write anything more."""
        self._lose("")

    def _run(self, argv: list[str]) -> None:
        ours, theirs = socket.socketpair()
        self._stderr_fd, stderr = os.pipe()
        # Chromium reads descriptor 3 and writes 4. Copies above those cannot be overwritten.
        pipe, errors = (fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 5) for fd in (theirs, stderr))
        theirs.close()
        os.close(stderr)
        try:
            self.pid = os.posix_spawnp(
                argv[0],
                argv,
                {**self._environment, **dict.fromkeys(_SCRATCH_VARIABLES, str(self._scratch))},
                file_actions=[
                    (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
                    *[(os.POSIX_SPAWN_DUP2, errors, fd) for fd in (1, 2)],
                    *[(os.POSIX_SPAWN_DUP2, pipe, fd) for fd in (3, 4)],
                ],
                setpgroup=0,
            )
        except OSError as error:
            ours.close()
            os.close(self._stderr_fd)
            self._scratch.rmdir()
            raise UnavailableError(f"cannot run {argv[0]}: {error.strerror}") from error
        finally:
            os.close(pipe)
            os.close(errors)
        self._pipe = MessagePipe(
            os.dup(ours.fileno()),
            ours.detach(),
            b"\0",
            lambda message: self.devtools.receive(message),
            lambda fault: self._lose(str(fault or "")),
        )
        os.set_blocking(self._stderr_fd, False)
        asyncio.get_running_loop().add_reader(self._stderr_fd, self._read_stderr)

    def _read_stderr(self) -> None:
        with contextlib.suppress(BlockingIOError):
            data = os.read(self._stderr_fd, READ_SIZE)
            self._stderr = (self._stderr + data)[-_STDERR_BYTES:]
            if not data:
                asyncio.get_running_loop().remove_reader(self._stderr_fd)

    def _lose(self, fault: str) -> None:
        self._fault = self._fault or fault
        self._lost.set()

    def _cause(self) -> str:
        """What follows "Chromium exited", as far as its last words and our limits tell."""
        stderr = self._stderr.decode(errors="replace")
        fatal = _FATAL_LINE.findall(stderr)
        cause = fatal[-1][:300] if fatal else self._fault
        return open_files.advice(stderr) or (cause and f": {cause}")

    async def _reap(self) -> None:
        await self._lost.wait()
        self._read_stderr()
        self._announce(BrowserExitedError(f"Chromium exited{self._cause()}"))
        self._pipe.close()
        await asyncio.to_thread(self._kill_and_clean_up)
        self._read_stderr()
        asyncio.get_running_loop().remove_reader(self._stderr_fd)
        os.close(self._stderr_fd)

    def _kill_and_clean_up(self) -> None:
        # The engine adopts orphans, so the whole group can be waited for, leaving no zombie.
        with contextlib.suppress(ProcessLookupError, PermissionError, ChildProcessError):
            os.killpg(self.pid, signal.SIGKILL)
            while True:
                os.waitpid(-self.pid, 0)
        shutil.rmtree(self._scratch, ignore_errors=True)


def _advice(executable: Path, stderr: str) -> str:
    from .cures import cure_for

    cure = cure_for(executable, stderr)
    return f"{cure.cause} {cure.fix}" if cure else stderr.rpartition("\n")[2]
