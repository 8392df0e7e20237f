"""The limit on open files, which Chromium inherits and dies of."""

from ..._platform import processes

# A page takes about ten descriptors of the browser process.
_LOW = 1024


def advice(stderr: str = "") -> str:
    """A sentence to follow a crash if this limit caused it or may have, or else nothing."""
    limit = processes.open_file_limit()
    is_certain = "Too many open files" in stderr
    if limit is None or not (is_certain or limit < _LOW):
        return ""
    had = "had" if is_certain else "may have had"
    return (
        f". It {had} too many open files: the limit is {limit}. "
        "Raise it with `ulimit -n`, or open fewer pages at once"
    )
