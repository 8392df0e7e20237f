"""One Chromium process: its DevTools connection and its end."""

import asyncio
import contextlib
import re
from pathlib import Path

from ..._platform import pipes
from ..._wire.errors import BrowserExitedError, SketermError, UnavailableError
from .. import cdp
from . import open_files
from .devtools import DevTools
from .instance import Instance
from .launch import Process
from .pipes import MessagePipe

LAUNCH_TIMEOUT = 20.0
_FLUSH_TIMEOUT = 5.0
_STDERR_BYTES = 8192
_FATAL_LINE = re.compile(r":FATAL:[^\]]*\] (.+)")


class Chromium(Instance):
    """One that we launched."""

    def __init__(self, process: Process) -> None:
        self.process = process
        self.is_shell, self.has_audio = process.is_shell, process.has_audio
        self._stderr = b""
        self._fault = ""
        self._pipe = MessagePipe(
            process.running.read_fd,
            process.running.write_fd,
            b"\0",
            lambda message: self.devtools.receive(message),
            lambda fault: self._lose(str(fault or "")),
        )
        super().__init__(DevTools(self._pipe.send))
        self._errors = pipes.Reader(process.running.stderr_fd, self._keep_stderr, lambda _: None)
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
            advice = await asyncio.to_thread(_advice, self.process.executable, stderr)
            raise UnavailableError(
                f"{self.process.executable} did not start ({cause}). {advice}".strip(),
                details={"stderr": stderr},
            ) from None
        self.version, self.user_agent = version.product, version.user_agent

    async def close(self) -> None:
        """End the process and all its children, letting it first write out a profile."""
        if self.process.is_durable and self.alive:
            self.root.post(cdp.Browser.Close())
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_FLUSH_TIMEOUT):
                    await self._lost.wait()
        self._lose("")
        await self.tasks.wait()

    def kill(self) -> None:
        """End it with no chance to write anything more."""
        self._lose("")

    def _keep_stderr(self, data: bytes) -> None:
        self._stderr = (self._stderr + data)[-_STDERR_BYTES:]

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
        self._errors.read_now()
        self._announce(BrowserExitedError(f"Chromium exited{self._cause()}"))
        self._pipe.close()
        await asyncio.to_thread(self.process.kill_and_clean_up)
        await self._errors.read_last()
        self._errors.close()


def _advice(executable: Path, stderr: str) -> str:
    from .cures import cure_for

    cure = cure_for(executable, stderr)
    return f"{cure.cause} {cure.fix}" if cure else stderr.rpartition("\n")[2]
