"""A body's own bytes, from what DevTools gives for it.

The network process gives the bytes. A response that it does not hold, such as a mocked one, comes
from the renderer, which has decoded it: by its declared character set, or else as Windows-1252.
"""

import contextlib
from collections.abc import Callable

from ..._wire.charsets import codec_for
from ..._wire.network.capture_bodies import as_received
from .. import cdp


def as_sent(reply: cdp.Body, length: int, charset: str) -> bytes | None:
    """Undo the decoding of a response of `length` bytes, 0 if unknown. None if that cannot be."""
    data = bytes(reply)
    if reply.base64_encoded or length in (0, len(data)):
        return data
    text: str = reply.body
    ways: tuple[Callable[[], bytes], ...] = (
        lambda: text.encode(codec_for(charset)),
        lambda: f"\ufeff{text}".encode(codec_for(charset)),
        lambda: text.encode("utf-8-sig"),
        lambda: as_received(data),
    )
    for way in ways:
        with contextlib.suppress(UnicodeError):
            if len(sent := way()) == length:
                return sent
    return data if data.isascii() else None
