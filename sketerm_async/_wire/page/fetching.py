"""When a fetch reads its page, for how long, and up to what size."""

from collections.abc import Mapping

from ..errors import TooLargeError
from .navigation import Navigation, Outcome

READ_SECONDS = 10.0
# For a page that has already used up its time.
LATE_READ_SECONDS = 2.0
DOCUMENT_SECONDS = 60.0
MAX_DOCUMENT_BYTES = 32 << 20

REDIRECT_STATUSES = (301, 302, 303, 307, 308)
NO_BODY_STATUSES = (204, 205, 304)
BUSY_STATUSES = (429, 503)
# Chromium cannot learn the address of a response that we give it. With this header it still keeps
# that page from the local network.
AS_PUBLIC = ("Content-Security-Policy", "treat-as-public-address")
CUT_SHORT = "net::ERR_CONTENT_DECODING_FAILED: the compressed body is cut short"
BROKE_OFF = "the response broke off"


def declares_more(headers: Mapping[str, str], limit: int) -> bool:
    """Whether a response's headers, by lower-case name, already show it to be over `limit`."""
    length = headers.get("content-length", "")
    return length.isdecimal() and float(length) > limit


def ends_as_html(body: bytes) -> bool:
    """Whether a page's closing tags are there."""
    end = body[-4096:].lower()
    return b"</html>" in end or end.rstrip().endswith(b"</body>")


def too_large(limit: int, *, is_own: bool = True) -> TooLargeError:
    what = "the document" if is_own else "a file that the page loads"
    return TooLargeError(f"{what} is over the limit of {limit:,} bytes (max_document_bytes)")


def is_readable(navigation: Navigation) -> bool:
    """Whether the load can have left a document of the server's in the tab."""
    # An error status with no body is shown as the browser's own page, and has an error too.
    return navigation.ok or (navigation.outcome is Outcome.HTTP_ERROR and not navigation.error)


def is_worth_extracting(navigation: Navigation, reader: Mapping[str, object] | None) -> bool:
    """False for a server that says it is busy: a crawl must hear of that without delay.

    A caller with options for the `reader` wants the text, whatever it is.
    """
    return navigation.status not in BUSY_STATUSES or reader is not None
