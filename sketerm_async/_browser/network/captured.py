"""What a capture gives back."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

import msgspec

from ..._wire import charsets
from ..._wire.arguments.network import ExchangeRow
from ..._wire.errors import FailedError
from ..._wire.network.kinds import ResourceType
from ..._wire.public import public

Truncation = Literal["body_cap", "total_cap", "no_memory", "unknown"]
"""Why only the start of a body was captured. The caps are those of `CaptureFilter`."""


@public
class Exchange(msgspec.Struct, frozen=True, kw_only=True):
    """A captured request with its response. Each hop of a redirect is a separate one.

    Attributes:
        seq: The request's number in `page.network()`.
        cursor: Its position in the order of finishing, from 1. It is 0 while the request is in
            flight.
        status: The HTTP status, or None if no response has come.
        content_type: The response's MIME type, without parameters.
        started: When the request started, in seconds since the epoch.
        duration: Seconds from the start until it finished.
        error: Why the request failed, if it did.
        size: The bytes of the response's body that the page received, after decompression.
        truncated: Why only the start of the response's body was captured, if so.
        request_size: The size of the request's body in bytes.
        request_truncated: Why only the start of the request's body was captured, if so.
    """

    seq: int
    cursor: int
    method: str
    url: str
    type: ResourceType
    status: int | None
    content_type: str | None
    started: float
    duration: float
    error: str | None
    size: int
    truncated: Truncation | None
    request_size: int
    request_truncated: Truncation | None


@public
class CaptureLog(msgspec.Struct, frozen=True, kw_only=True):
    """Captured exchanges in the order that they finished. Iterate over it, or use `exchanges`.

    Attributes:
        cursor: Pass this as `since` to get only later exchanges.
        more: Whether `limit` left finished exchanges out.
        active: False once the capture is disabled.
        in_flight: How many exchanges have not finished.
        stored_bytes: The total size of the stored bodies.
        dropped: How many exchanges were lost since the page opened, by cause: `"pending_full"`,
            `"entries_full"`, `"total_full"` or `"no_memory"`.
    """

    exchanges: tuple[Exchange, ...]
    cursor: int
    more: bool
    active: bool
    in_flight: int
    stored_bytes: int
    dropped: Mapping[str, int]

    def __iter__(self) -> Iterator[Exchange]:
        return iter(self.exchanges)

    def __len__(self) -> int:
        return len(self.exchanges)


@public
class CapturedBody(msgspec.Struct, frozen=True, kw_only=True):
    """The captured body of a response or a request.

    Attributes:
        data: The captured bytes, after decompression.
        size: The size of the whole body in bytes.
        truncated: Why `data` is only the start of the body, if so.
        complete: False while the request is in flight.
        headers: The response's headers as name and value pairs. Empty for a request's body.
    """

    data: bytes
    size: int
    truncated: Truncation | None
    complete: bool
    content_type: str | None
    charset: str | None
    headers: tuple[tuple[str, str], ...]

    def __repr__(self) -> str:
        # Bodies and headers hold passwords and tokens.
        return f"<CapturedBody {self.content_type}, {len(self.data):,} of {self.size:,} bytes>"

    def text(self) -> str:
        """Decode the body with its charset, or else as UTF-8. Raises `FailedError` if truncated."""
        if self.truncated:
            raise FailedError(
                f"only {len(self.data):,} of the body's {self.size:,} bytes were captured "
                f"({self.truncated}); they are in .data"
            )
        return charsets.decode(self.data, self.charset)

    def json(self) -> Any:
        """Parse the body as JSON. Raises `FailedError` if it is truncated or is not JSON."""
        import json

        try:
            return json.loads(self.text())
        except (ValueError, RecursionError) as error:
            raise FailedError(f"the body ({self.content_type}) is not JSON: {error}") from None


def read_exchange(row: ExchangeRow) -> Exchange:
    return Exchange(
        seq=row.seq,
        cursor=row.cursor,
        method=row.method,
        url=row.url,
        type=row.type,
        status=row.status or None,
        content_type=row.mime or None,
        started=row.started_ms / 1000,
        duration=row.duration_ms / 1000,
        error=(row.error_text or f"network error {row.error}") if row.failed else None,
        size=max(row.body_delivered_bytes, row.body_bytes),
        truncated=truncation(row.body_truncated, row.body_truncated_reason),
        request_size=row.request_body_total_bytes,
        request_truncated=truncation(row.request_body_truncated, row.request_body_truncated_reason),
    )


def truncation(is_cut: bool, reason: str) -> Truncation | None:
    known: tuple[Truncation, ...] = ("body_cap", "total_cap", "no_memory")
    return next((each for each in known if each == reason), "unknown") if is_cut else None
