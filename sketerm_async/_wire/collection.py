"""Keeps Python's search for cycles out of work that makes many objects and no cycles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def no_collection() -> Iterator[None]:
    """Each search holds up every thread, and for longer the larger the work is."""
    if not gc.isenabled():
        # To disable it now could come just after another thread has enabled it, and would last.
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
