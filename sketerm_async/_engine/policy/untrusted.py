"""What an untrusted page may not do, beyond its policy, and the attestation of that."""

from ..._wire.network.kinds import BlockReason, ResourceType
from ..._wire.network.policy_rules import MAX_UNTRUSTED_URL_BYTES, Endpoint, broker_for
from .. import cdp
from ..chromium.devtools import Json

_SHARED_KINDS = (ResourceType.SCRIPT, ResourceType.STYLESHEET, ResourceType.FONT)
_DOCUMENTS = (ResourceType.DOCUMENT, ResourceType.SUBDOCUMENT)

# Taken from the page's scripts.
REMOVED = ("Worker", "Navigator.prototype.serviceWorker")
# With only loopback, Chromium would tell pages that they are offline. This slows nothing, and
# with no latency it would be taken for no override.
ONLINE = cdp.Network.OverrideNetworkState(False, 1, download_throughput=-1, upload_throughput=-1)


def attestation(route: str) -> Json:
    """Only what is enforced. Sketerm's limits on its own loader have no counterpart here."""
    return {
        "internet_sockets": "denied",
        "http_broker": broker_for(route),
        "websockets": False,
        "webrtc": False,
        "service_workers": False,
        "extensions": False,
        "file_uploads": False,
        "downloads": "denied",
        "popups": "denied",
        "permissions": "denied",
        "methods": "GET, HEAD and same-origin POST",
        "kernel_core_limit_bytes": 0,
        "max_url_bytes": MAX_UNTRUSTED_URL_BYTES,
    }


def transport_refusal(kind: ResourceType) -> BlockReason | None:
    """Refuses prefetches, icons, manifests and workers: all that is of no known type."""
    return BlockReason.UNTRUSTED_TRANSPORT if kind is ResourceType.OTHER else None


def http_refusal(
    event: cdp.Fetch.RequestPaused, kind: ResourceType, frame_url: str
) -> BlockReason | None:
    request = event.request
    reads = request.method in ("GET", "HEAD")
    if kind in _DOCUMENTS:
        allowed = reads
    elif event.redirected_request_id:
        allowed = False
    elif is_same_origin(request.url, frame_url):
        allowed = reads or request.method == "POST"
    else:
        allowed = reads and kind in _SHARED_KINDS
    return None if allowed else BlockReason.UNTRUSTED_HTTP


def must_be_public(url: str, kind: ResourceType, frame_url: str) -> bool:
    """Whether the response is only let through if it says that any origin may read it."""
    return kind in _SHARED_KINDS and not is_same_origin(url, frame_url)


def is_public(event: cdp.Fetch.RequestPaused) -> bool:
    return any(
        header.name.lower() == "access-control-allow-origin" and header.value == "*"
        for header in event.response_headers
    )


def is_same_origin(url: str, other: str) -> bool:
    return Endpoint.of(url) == Endpoint.of(other)
