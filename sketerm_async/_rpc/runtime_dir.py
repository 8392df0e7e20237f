"""The private folder that lasts as long as a server."""

import tempfile

# Unix sockets go in it, and their paths are limited to about 100 bytes. On macOS the temporary
# directory alone takes half of that.
_LONGEST_TEMP_DIR = 32


def make_runtime_dir() -> str:
    parent = None if len(tempfile.gettempdir().encode()) <= _LONGEST_TEMP_DIR else "/tmp"
    return tempfile.mkdtemp(prefix="sketerm-", dir=parent)
