"""One recorded request with its response."""

from typing import NamedTuple

from ...._wire.network.capture_store import header
from ...._wire.network.transfer import Transfer
from ...core.requests import Request

Pairs = list[tuple[str, str]]

_MEDIA = ("image/", "font/", "audio/", "video/", "application/wasm")


class Exchange(NamedTuple):
    request: Request
    transfer: Transfer
    sent: Pairs
    received: Pairs
    posted: bytes
    body: bytes | None
    # Whether the server gives the same body to anyone.
    is_public: bool = False

    @property
    def content_type(self) -> str:
        return header(self.received, "content-type")

    @property
    def text_body(self) -> bytes:
        """Empty if the body is not text."""
        kind = self.content_type.lower()
        return b"" if kind.startswith(_MEDIA) and "xml" not in kind else self.body or b""
