"""Runs `sketerm-async` as a user does: in a process of its own."""

import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import anyio
import pytest

COMMAND = (sys.executable, "-m", "sketerm_async")

# For a test whose subject runs in another process, where our own event loop makes no difference.
on_asyncio = pytest.mark.parametrize("anyio_backend", ["asyncio"])


@dataclass
class Finished:
    status: int
    stdout: str
    stderr: str

    @property
    def json_lines(self):
        return [json.loads(line) for line in self.stdout.splitlines()]


def _environment(changes):
    merged = {**os.environ, **(changes or {})}
    return {name: str(value) for name, value in merged.items() if value is not None}


class Child:
    """A running command whose output is being collected."""

    def __init__(self, process):
        self.process = process
        self.pid = process.pid
        self.send_signal = process.send_signal
        self._output = {"stdout": b"", "stderr": b""}
        self._open = set(self._output)
        self._changed = anyio.Event()

    async def collect(self, name):
        async for chunk in getattr(self.process, name):
            self._output[name] += chunk
            self._notify()
        self._open.remove(name)
        self._notify()

    def _notify(self):
        self._changed.set()
        self._changed = anyio.Event()

    async def _wait_for(self, name, text):
        while True:
            *lines, _ = self._output[name].decode(errors="replace").split("\n")
            for line in lines:
                if text in line:
                    return line
            assert name in self._open, f"ended without printing {text!r}: {self._output}"
            await self._changed.wait()

    async def wait_for_stdout(self, text):
        """The first whole line of stdout that holds `text`."""
        return await self._wait_for("stdout", text)

    async def wait_for_stderr(self, text):
        """The first whole line of stderr that holds `text`."""
        return await self._wait_for("stderr", text)

    async def finished(self):
        status = await self.process.wait()
        while self._open:
            await self._changed.wait()
        return Finished(status, self._output["stdout"].decode(), self._output["stderr"].decode())


@asynccontextmanager
async def started(*args, env=None, cwd=None, command=COMMAND):
    """Start the command, in a process group of its own. A None in `env` unsets that variable."""
    process = await anyio.open_process(
        [*command, *map(str, args)],
        stdin=subprocess.PIPE,
        env=_environment(env),
        cwd=cwd,
        start_new_session=True,
    )
    child = Child(process)
    try:
        async with process, anyio.create_task_group() as readers:
            readers.start_soon(child.collect, "stdout")
            readers.start_soon(child.collect, "stderr")
            try:
                yield child
            finally:
                with anyio.move_on_after(20, shield=True):
                    with suppress(ProcessLookupError):
                        process.terminate()
                    await process.wait()
                with suppress(ProcessLookupError):
                    process.kill()
                readers.cancel_scope.cancel()
    except BaseExceptionGroup as group:
        if len(group.exceptions) == 1:
            raise group.exceptions[0] from None
        raise


async def sketerm(*args, input="", **options):
    """Run the command to its end."""
    async with started(*args, **options) as child:
        with suppress(anyio.BrokenResourceError, ConnectionError):
            if input:
                await child.process.stdin.send(input.encode() if isinstance(input, str) else input)
            await child.process.stdin.aclose()
        return await child.finished()
