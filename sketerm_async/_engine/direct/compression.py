"""Undoing a `Content-Encoding` in parts of bounded size, however far the body expands.

Unlike a browser, this refuses a body that ends before its compressed stream does.
"""

import re
import zlib
from collections.abc import Iterator, Sequence
from typing import Protocol

from ..._wire.page.fetching import CUT_SHORT
from ..http.heads import HttpError

ACCEPTED = "gzip, deflate, br, zstd"

_PART = 1 << 20
_FAILED = "net::ERR_CONTENT_DECODING_FAILED"


class _Step(Protocol):
    @property
    def is_whole(self) -> bool: ...

    def decode(self, data: bytes) -> Iterator[bytes]: ...


class Decoder:
    """Of one body. As in a browser, one with an unknown coding is left as it is.

    Raises `HttpError` for a list of codings that is malformed.
    """

    def __init__(self, codings: Sequence[str]) -> None:
        if any(re.search(r'[\s"=;*]', name) for name in codings):
            raise HttpError(_FAILED)
        is_known = set(codings) <= _STEPS.keys()
        self._steps: list[_Step] = [_STEPS[name]() for name in codings] if is_known else []
        self._has_data = False

    def decode(self, data: bytes) -> Iterator[bytes]:
        """Raises `HttpError`, as does `finish`."""
        self._has_data = True
        return self._through(data, len(self._steps))

    def finish(self) -> None:
        if self._has_data and not all(step.is_whole for step in self._steps):
            raise HttpError(CUT_SHORT)

    def _through(self, data: bytes, left: int) -> Iterator[bytes]:
        if left == 0:
            yield data
        else:
            for part in self._steps[left - 1].decode(data):
                yield from self._through(part, left - 1)


class _Inflate:
    """As in Chromium, what follows the stream is ignored."""

    def __init__(self) -> None:
        self._state: zlib._Decompress | None = None

    @property
    def is_whole(self) -> bool:
        return self._state is not None and self._state.eof

    def decode(self, data: bytes) -> Iterator[bytes]:
        if data and self._state is None:
            # Some servers send `deflate` without its header.
            has_header = data[0] == 0x1F or data[0] & 0x0F == 8
            self._state = zlib.decompressobj(47 if has_header else -15)
        state = self._state
        try:
            while state and not state.eof and (part := state.decompress(data, _PART)):
                data = state.unconsumed_tail
                yield part
        except zlib.error:
            raise HttpError(_FAILED) from None


class _Brotli:
    def __init__(self) -> None:
        import brotli  # type: ignore[import-untyped]

        self._state, self._error = brotli.Decompressor(), brotli.error

    @property
    def is_whole(self) -> bool:
        return bool(self._state.is_finished())

    def decode(self, data: bytes) -> Iterator[bytes]:
        try:
            while not self.is_whole and (
                part := self._state.process(data, output_buffer_limit=_PART)
            ):
                data = b""
                yield part
        except self._error:
            raise HttpError(_FAILED) from None


class _Zstandard:
    def __init__(self) -> None:
        from ..._wire.zstd import zstd

        self._zstd, self._state = zstd, zstd.ZstdDecompressor()
        self.is_whole = False

    def decode(self, data: bytes) -> Iterator[bytes]:
        try:
            while data or not self._state.needs_input:
                yield self._state.decompress(data, _PART)
                data, self.is_whole = b"", self._state.eof
                # A body may be several frames.
                if self._state.eof:
                    data, self._state = self._state.unused_data, self._zstd.ZstdDecompressor()
        except self._zstd.ZstdError:
            raise HttpError(_FAILED) from None


_STEPS: dict[str, type[_Step]] = {
    "gzip": _Inflate,
    "x-gzip": _Inflate,
    "deflate": _Inflate,
    "br": _Brotli,
    "zstd": _Zstandard,
}
