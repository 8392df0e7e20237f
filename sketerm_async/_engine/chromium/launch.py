"""Starting a Chromium process.

This imports neither asyncio nor msgspec, so that Chromium can start while those load.
"""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ..._platform import filesystem, processes
from ..._wire.errors import UnavailableError
from .audio_extension import with_audio
from .discovery import find_chromium, is_shell
from .settings import Settings

# Full Chromium's crash handler cannot be turned off, and would keep its dumps in the user's home.
_SCRATCH_VARIABLES = (*filesystem.TEMP_VARIABLES, "BREAKPAD_DUMP_LOCATION")


class Process:
    """Spawned on construction. Without `user_data_dir` it stores nothing that matters."""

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
            from .preferences import prepare_data

            prepare_data(user_data_dir, headless=settings.headless)
        usual = settings.chromium_flags()
        usual = with_audio(usual) if self.has_audio else usual
        argv = [*prefix, str(self.executable), *usual, f"--user-data-dir={user_data_dir}", *flags]
        try:
            self.running = processes.PipedBrowser(argv, environment)
        except OSError as error:
            filesystem.remove_tree(self._scratch)
            raise UnavailableError(f"cannot run {argv[0]}: {error.strerror}") from error
        self.pid = self.running.pid

    def kill_and_clean_up(self) -> None:
        """This blocks."""
        self.running.kill()
        filesystem.remove_tree(self._scratch)
