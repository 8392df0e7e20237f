"""The limit on open files, which Chromium inherits and dies of."""

import contextlib
import resource

_WANTED = 65536
# A page takes about ten descriptors of the browser process.
_LOW = 1024


def raise_limit() -> None:
    """Lift the soft limit, usually 1,024 or 256, as far as the hard one allows."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        wanted = _WANTED if hard == resource.RLIM_INFINITY else min(hard, _WANTED)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def advice(stderr: str = "") -> str:
    """A sentence to follow a crash if this limit caused it or may have, or else nothing."""
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    is_certain = "Too many open files" in stderr
    if not is_certain and not 0 <= limit < _LOW:
        return ""
    had = "had" if is_certain else "may have had"
    return (
        f". It {had} too many open files: the limit is {limit}. "
        "Raise it with `ulimit -n`, or open fewer pages at once"
    )
