"""Starting a Chromium process.

This imports neither asyncio nor msgspec, so that Chromium can start while those load.
"""

import contextlib
import fcntl
import os
import shutil
import signal
import socket
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ..._wire.errors import UnavailableError
from .audio_extension import with_audio
from .discovery import find_chromium, is_shell
from .preferences import prepare_data
from .settings import Settings

# Full Chromium's crash handler cannot be turned off, and would keep its dumps in the user's home.
_SCRATCH_VARIABLES = ("TMPDIR", "BREAKPAD_DUMP_LOCATION")


class Process:
    """Spawned on construction, in a process group of its own.

    `pipe_fd` carries DevTools both ways. Without `user_data_dir` it stores nothing that matters.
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
        self.is_durable = user_data_dir is not None
        self._scratch = Path(tempfile.mkdtemp(prefix="", dir=settings.runtime_dir))
        environment = os.environ | dict.fromkeys(_SCRATCH_VARIABLES, str(self._scratch))
        if settings.ca_file:
            from .certificates import trusting_environment

            environment |= trusting_environment(settings.ca_file, self._scratch / "home")
        user_data_dir = user_data_dir or self._scratch / "data"
        if not self.is_shell:
            prepare_data(user_data_dir, headless=settings.headless)
        usual = settings.chromium_flags()
        usual = with_audio(usual) if self.has_audio else usual
        argv = [*prefix, str(self.executable), *usual, f"--user-data-dir={user_data_dir}", *flags]
        self._run(argv, environment)

    def kill_and_clean_up(self) -> None:
        """This blocks. The engine adopts orphans, so the whole group can be waited for."""
        with contextlib.suppress(ProcessLookupError, PermissionError, ChildProcessError):
            os.killpg(self.pid, signal.SIGKILL)
            while True:
                os.waitpid(-self.pid, 0)
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _run(self, argv: list[str], environment: dict[str, str]) -> None:
        ours, theirs = socket.socketpair()
        self.stderr_fd, stderr = os.pipe()
        # Chromium reads descriptor 3 and writes 4. Copies above those cannot be overwritten.
        pipe, errors = (fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 5) for fd in (theirs, stderr))
        theirs.close()
        os.close(stderr)
        try:
            self.pid = os.posix_spawnp(
                argv[0],
                argv,
                environment,
                file_actions=[
                    (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
                    *[(os.POSIX_SPAWN_DUP2, errors, fd) for fd in (1, 2)],
                    *[(os.POSIX_SPAWN_DUP2, pipe, fd) for fd in (3, 4)],
                ],
                setpgroup=0,
            )
        except OSError as error:
            ours.close()
            os.close(self.stderr_fd)
            shutil.rmtree(self._scratch, ignore_errors=True)
            raise UnavailableError(f"cannot run {argv[0]}: {error.strerror}") from error
        finally:
            os.close(pipe)
            os.close(errors)
        self.pipe_fd = ours.detach()
