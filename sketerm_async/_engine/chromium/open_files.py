"""The limit on open files, which Chromium inherits and dies of."""

import contextlib
import resource

# macOS calls its hard limit infinite, and yet may refuse more than the second.
_WANTED = (65536, 10240)
# A page takes about ten descriptors of the browser process.
_LOW = 1024


def raise_limit() -> None:
    """Lift the soft limit, usually 1,024 or 256, as far as the hard one allows."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in _WANTED:
        with contextlib.suppress(ValueError, OSError):
            allowed = wanted if hard == resource.RLIM_INFINITY else min(hard, wanted)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, allowed), hard))
            return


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
