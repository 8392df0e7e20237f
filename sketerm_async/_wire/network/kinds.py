"""The wire's words for what a request loads and why it was refused."""

from enum import StrEnum

from ..public import public


@public
class ResourceType(StrEnum):
    """What a request loads. An iframe is a `SUBDOCUMENT`, and `XHR` includes `fetch()`."""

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
    """Why a request was refused."""

    NONE = "none"
    FILTER_LIST = "filter_list"
    TOP_HOST = "top_host"
    SUB_HOST = "sub_host"
    REDIRECT_HOST = "redirect_host"
    RESOURCE_TYPE = "resource_type"
    PRIVATE_ADDRESS = "private_address"
    SCHEME = "scheme"
    MALFORMED_URL = "malformed_url"
    REQUEST_CAP = "request_cap"
    BYTE_CAP = "byte_cap"
    NAV_CAP = "nav_cap"
    DEADLINE = "deadline"
    POLICY_REFUSED = "policy_refused"
    URL_TOO_LONG = "url_too_long"
    RESOLVED_PRIVATE_ADDRESS = "resolved_private_address"
    UNTRUSTED_TRANSPORT = "untrusted_transport"
    UNTRUSTED_HTTP = "untrusted_http"
    UNTRUSTED_BROKER = "untrusted_broker"
    UNTRUSTED_TIMEOUT = "untrusted_timeout"
    UNTRUSTED_QUEUE_FULL = "untrusted_queue_full"
