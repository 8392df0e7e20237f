"""Undoing a `Content-Encoding` in parts of bounded size, however far the body expands."""

import zlib
from collections.abc import Callable, Iterator

ACCEPTED = "gzip, deflate, br, zstd"

_PART = 1 << 20

Decoder = Callable[[bytes], Iterator[bytes]]


class DecodingError(Exception):
    """The body is not what its `Content-Encoding` says."""


def decoder_for(header: str) -> Decoder:
    """A function from each chunk of one body to what it holds. As in a browser, a body with an
    unknown encoding is left as it is."""
    names = [name.strip() for name in header.lower().split(",")]
    steps = [_DECODERS[name]() for name in names] if set(names) <= _DECODERS.keys() else []

    def decode(data: bytes, left: int = len(steps)) -> Iterator[bytes]:
        if left == 0:
            yield data
        else:
            for part in steps[left - 1](data):
                yield from decode(part, left - 1)

    return decode


def _inflate() -> Decoder:
    state = None

    def decode(data: bytes) -> Iterator[bytes]:
        nonlocal state
        if data and state is None:
            # Some servers send `deflate` without its header.
            has_header = data[0] == 0x1F or data[0] & 0x0F == 8
            state = zlib.decompressobj(47 if has_header else -15)
        try:
            while state and not state.eof and (part := state.decompress(data, _PART)):
                data = state.unconsumed_tail
                yield part
        except zlib.error as error:
            raise DecodingError from error

    return decode


def _brotli() -> Decoder:
    import brotli  # type: ignore[import-untyped]

    state = brotli.Decompressor()

    def decode(data: bytes) -> Iterator[bytes]:
        try:
            while part := state.process(data, output_buffer_limit=_PART):
                data = b""
                yield part
        except brotli.error as error:
            raise DecodingError from error

    return decode


def _zstd() -> Decoder:
    from ..._wire.zstd import zstd

    state = zstd.ZstdDecompressor()

    def decode(data: bytes) -> Iterator[bytes]:
        nonlocal state
        try:
            while data or not state.needs_input:
                yield state.decompress(data, _PART)
                data = b""
                # A body may be several frames.
                if state.eof:
                    data, state = state.unused_data, zstd.ZstdDecompressor()
        except zstd.ZstdError as error:
            raise DecodingError from error

    return decode


_DECODERS = {
    "gzip": _inflate,
    "x-gzip": _inflate,
    "deflate": _inflate,
    "br": _brotli,
    "zstd": _zstd,
}
