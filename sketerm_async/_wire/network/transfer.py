"""How a request ended, and what it took."""

import msgspec

from ..public import public


@public
class Transfer(msgspec.Struct, frozen=True, kw_only=True):
    """The sizes, times and any error of a request that has ended, from `Request.finished`.

    Sizes are bytes on the network, and headers are counted as HTTP/1.1 writes them. `started` is in
    seconds since the epoch, and the other times are seconds after that. A step that did not happen
    is None, such as connecting when a connection was reused.
    """

    error: str | None = None
    """Why the request failed, if it did."""
    request_headers_size: int = 0
    request_body_size: int = 0
    response_headers_size: int = 0
    response_body_size: int = 0
    started: float = 0
    dns_start: float | None = None
    dns_end: float | None = None
    connect_start: float | None = None
    tls_start: float | None = None
    connect_end: float | None = None
    request_start: float | None = None
    response_start: float | None = None
    duration: float = 0
