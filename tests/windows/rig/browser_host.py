"""The Linux end of `stand_in.py`: a real Chromium for each connection, for as long as it lasts."""

import contextlib
import json
import os
import re
import socket
import socketserver
import tempfile
import threading

from sketerm_async._engine.chromium.discovery import find_chromium
from sketerm_async._platform import processes

_THROWAWAY_DATA = re.compile(r"--user-data-dir=.*/sketerm-[0-9a-f]{16}(/|$)")


class _Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        kind, *flags = json.loads(self.rfile.readline())
        scratch = tempfile.mkdtemp(dir=self.server.scratch)
        # It outlives a killed stand-in by a moment, in which it must not write in a deleted folder.
        flags = [f"--user-data-dir={scratch}" if _THROWAWAY_DATA.match(f) else f for f in flags]
        # There is no display, and no sandbox for root.
        flags += ["--headless", *["--no-sandbox"] * processes.is_root()]
        environment = os.environ | {"BREAKPAD_DUMP_LOCATION": scratch}
        browser = processes.PipedBrowser([str(find_chromium(kind)), *flags], environment)
        with (
            socket.socket(fileno=browser.read_fd) as pipe,
            open(browser.stderr_fd, "rb") as errors,  # noqa: PTH123
        ):
            os.close(browser.write_fd)
            threading.Thread(target=errors.read, daemon=True).start()
            threading.Thread(target=self._send_commands, args=(pipe,), daemon=True).start()
            with contextlib.suppress(OSError):
                while data := pipe.recv(1 << 20):
                    self.connection.sendall(data)
            browser.kill()
            with contextlib.suppress(OSError):
                self.connection.shutdown(socket.SHUT_RDWR)

    def _send_commands(self, pipe):
        with contextlib.suppress(OSError, ValueError):
            while data := self.rfile.read1():
                pipe.sendall(data)
        with contextlib.suppress(OSError):
            pipe.shutdown(socket.SHUT_RDWR)


@contextlib.contextmanager
def browser_host(scratch):
    """Yields its port. At the end it waits for every connection to close."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Handler) as server:
        server.scratch = scratch
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
