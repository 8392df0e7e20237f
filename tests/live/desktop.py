"""A screen, a person at it, and a Chromium that can reach nothing but loopback."""

import os
import socketserver
import subprocess
import threading
from contextlib import contextmanager

import anyio

from sketerm_async._engine.chromium.discovery import find_chromium


@contextmanager
def screen():
    """Run Xvfb, and yield its `DISPLAY`."""
    ours, theirs = os.pipe()
    command = ["Xvfb", "-displayfd", str(theirs), "-screen", "0", "1400x1000x24", "-noreset"]
    with subprocess.Popen([*command, "-nolisten", "tcp"], pass_fds=[theirs]) as server:
        os.close(theirs)
        try:
            with os.fdopen(ours) as announcement:
                yield f":{int(announcement.readline())}"
        finally:
            server.terminate()


@contextmanager
def fenced_chromium(folder):
    """Yield a program that runs full Chromium, and the list of what it asked of other hosts.

    Those requests go to a proxy that forwards nothing.
    """
    asked = []

    class Refuse(socketserver.StreamRequestHandler):
        def handle(self):
            if line := self.rfile.readline(200):
                asked.append(line.decode(errors="replace").strip())

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Refuse) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        program = folder / "fenced-chromium"
        program.write_text(
            f'#!/bin/sh\nexec "{find_chromium("full")}" '
            f"--proxy-server=127.0.0.1:{proxy.server_address[1]} "
            '"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1" "$@"\n'
        )
        program.chmod(0o755)
        try:
            yield program, asked
        finally:
            proxy.shutdown()


class Person:
    """Real X input. With no window manager, keys go to the window under the pointer."""

    def __init__(self, display):
        self._env = {**os.environ, "DISPLAY": display}

    async def _xdotool(self, *args, input=None):
        await anyio.run_process(["xdotool", *map(str, args)], input=input, env=self._env)

    async def click(self, x, y):
        await self._xdotool("mousemove", round(x), round(y), "click", 1)

    async def press(self, *keys):
        await self._xdotool("key", *keys)

    async def type(self, text):
        await self._xdotool("type", "--file", "-", input=text.encode())
