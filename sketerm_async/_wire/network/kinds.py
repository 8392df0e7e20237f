"""The wire's words for what a request loads and why it was refused."""

from enum import StrEnum

from ..public import public


@public
class ResourceType(StrEnum):
    """The type of a request. An iframe is a `SUBDOCUMENT`, and `XHR` includes `fetch()`."""

    OTHER = "other"
    DOCUMENT = "document"
    SUBDOCUMENT = "subdocument"
    STYLESHEET = "stylesheet"
    SCRIPT = "script"
    IMAGE = "image"
    FONT = "font"
    XHR = "xhr"
    MEDIA = "media"
    WEBSOCKET = "websocket"
    PING = "ping"


@public
class BlockReason(StrEnum):
    """Why a request was blocked. The `UNTRUSTED_` reasons are rules of untrusted mode."""

    NONE = "none"
    FILTER_LIST = "filter_list"
    """An ad-blocking list matched."""
    TOP_HOST = "top_host"
    """The host of the page's document is not allowed."""
    SUB_HOST = "sub_host"
    """The host of a subresource or an iframe is not allowed."""
    REDIRECT_HOST = "redirect_host"
    """A redirect led to a host that is not allowed."""
    RESOURCE_TYPE = "resource_type"
    PRIVATE_ADDRESS = "private_address"
    """The URL names `localhost`, or a loopback, LAN or reserved address."""
    SCHEME = "scheme"
    MALFORMED_URL = "malformed_url"
    REQUEST_CAP = "request_cap"
    """`max_requests` was reached."""
    BYTE_CAP = "byte_cap"
    """`max_bytes` was reached."""
    NAV_CAP = "nav_cap"
    """`max_navigations` was reached."""
    DEADLINE = "deadline"
    POLICY_REFUSED = "policy_refused"
    URL_TOO_LONG = "url_too_long"
    RESOLVED_PRIVATE_ADDRESS = "resolved_private_address"
    """The host's name resolves to a private address."""
    UNTRUSTED_TRANSPORT = "untrusted_transport"
    UNTRUSTED_HTTP = "untrusted_http"
    UNTRUSTED_BROKER = "untrusted_broker"
    UNTRUSTED_TIMEOUT = "untrusted_timeout"
    UNTRUSTED_QUEUE_FULL = "untrusted_queue_full"
