"""One timeout for a method that makes several calls."""

import anyio

from ..._wire.errors import SketermTimeoutError

_SHORTEST = 0.001


class Countdown:
    def __init__(self, seconds: float, what: str) -> None:
        self._seconds = seconds
        self._what = what
        self._deadline = anyio.current_time() + seconds

    def left(self) -> float:
        """The timeout for the next call. Raises `SketermTimeoutError` if none is left."""
        left = self._deadline - anyio.current_time()
        if left < _SHORTEST < self._seconds:
            raise SketermTimeoutError(f"{self._what} timed out after {self._seconds:g} s")
        return max(left, _SHORTEST)
