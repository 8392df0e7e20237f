"""How many loads with no browser this machine can bear at once."""

import contextlib
import functools
import os
from pathlib import Path

from .._platform import processes

# At 100 ms for an answer and 2 ms of work for a page, this many keep a core busy.
_FOR_A_CORE = 48
# An average page is far smaller, but each may be as large as `max_document_bytes`.
_BYTES_FOR_A_LOAD = 32 << 20
# Its connection, those of its style sheets, and one that is kept idle.
_FILES_FOR_A_LOAD = 8
_LEAST, _MOST = 8, 256


@functools.cache
def default_http_concurrency() -> int:
    limits = [_cores() * _FOR_A_CORE, _MOST]
    limits += [size // _BYTES_FOR_A_LOAD for size in _memory_limits()]
    if files := processes.open_file_limit():
        limits.append(files // _FILES_FOR_A_LOAD)
    return max(_LEAST, min(limits))


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _memory_limits() -> list[int]:
    """The machine's, and a container's."""
    limits = [processes.memory_size()]
    with contextlib.suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_bytes()))
    return limits
