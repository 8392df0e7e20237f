"""Seconds in the API, milliseconds on the wire."""

from .errors import InvalidArgsError

# Timers in a page overflow at 2**31 ms.
LONGEST_SECONDS = 2_000_000


def check_duration(name: str, seconds: float) -> float:
    """`seconds`, at most 23 days. Raises `InvalidArgsError` unless it is 1 ms or more."""
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not seconds >= 0.001:
        raise InvalidArgsError(f"{name} must be at least 0.001 seconds, not {seconds!r}")
    return min(seconds, LONGEST_SECONDS)


def milliseconds(seconds: float) -> int:
    return max(1, round(seconds * 1000))
