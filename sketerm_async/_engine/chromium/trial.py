"""Starting a browser only to ask it who it is. This blocks."""

import contextlib
import os
import re
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from ..._platform import filesystem, processes

_TIMEOUT = 20.0
_ASK = b'{"id":1,"method":"Browser.getVersion"}\0'
_CLOSE = b'{"id":2,"method":"Browser.close"}\0'
_FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    "--no-first-run",
    "--no-startup-window",
    "--host-resolver-rules=MAP * ~NOTFOUND",
)


class Trial(NamedTuple):
    product: bytes
    """Such as `Chrome/156.0.1.2`. Empty if it did not answer on our pipe."""
    used_our_folder: bool


def try_browser(executable: Path, parent: Path | None = None) -> Trial:
    """Its data folder is a new one in `parent`, or else a temporary one. Raises `OSError`."""
    # Nothing is loaded, and as root it would not start otherwise.
    flags = [*_FLAGS, *(["--no-sandbox"] if processes.is_root() else [])]
    folder = tempfile.mkdtemp(dir=parent) if parent else filesystem.make_runtime_dir()
    try:
        with _running([str(executable), *flags, f"--user-data-dir={folder}"]) as browser:
            os.write(browser.write_fd, _ASK)
            if answer := os.read(browser.read_fd, 4096):
                os.write(browser.write_fd, _CLOSE)
            # Its messages end only once it has exited, and so written its folder.
            while os.read(browser.stderr_fd, 4096):
                pass
        found = re.search(rb'"product":\s*"([^"]+)"', answer)
        return Trial(found[1] if found else b"", any(Path(folder).iterdir()))
    finally:
        filesystem.remove_tree(folder)


@contextlib.contextmanager
def _running(argv: list[str]) -> Iterator[processes.PipedBrowser]:
    """It is killed when the block ends or its time is up, which ends any read of its pipe."""
    browser, ended = processes.PipedBrowser(argv, os.environ), threading.Event()

    def kill_in_time() -> None:
        ended.wait(_TIMEOUT)
        browser.kill()

    try:
        with ThreadPoolExecutor(1) as thread:
            thread.submit(kill_in_time)
            try:
                yield browser
            finally:
                ended.set()
    finally:
        for descriptor in (browser.read_fd, browser.write_fd, browser.stderr_fd):
            os.close(descriptor)
