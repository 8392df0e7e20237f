"""The `web_network` tool: a tab's requests as rows."""

import time

from ..._wire.arguments.network import NetworkArguments, NetworkResult, RequestRow
from ..._wire.network.kinds import ResourceType
from ..._wire.page.navigation import without_credentials
from .. import cdp
from ..bounded import BoundedDict
from ..chromium.devtools import Target
from ..core.registry import tool
from ..core.requests import LOG_SIZE, Request
from ..core.tab import Feature, Tab
from ..core.text_search import clamp
from ..policy.guard import Guard

MAX_URL = 8192

_TYPES = {kind.value: kind for kind in ResourceType} | {
    "fetch": ResourceType.XHR,
    "eventsource": ResourceType.XHR,
    "texttrack": ResourceType.MEDIA,
    "cspviolationreport": ResourceType.PING,
}


class WebSocketLog(Feature):
    """Logs each WebSocket's handshake, which DevTools does not report as a request."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self._opening: dict[str, Request] = BoundedDict(LOG_SIZE)

    def attach(self, target: Target) -> None:
        session = target.session
        session.on(cdp.Network.WebSocketCreated, lambda event: self._created(event, target))
        session.on(cdp.Network.WebSocketHandshakeResponseReceived, self._ended)
        session.on(cdp.Network.WebSocketFrameError, self._ended)
        session.on(cdp.Network.WebSocketClosed, self._ended)

    def _created(self, event: cdp.Network.WebSocketCreated, target: Target) -> None:
        requests = self.tab.requests
        requests.total += 1
        request = self._opening[event.request_id] = Request(
            seq=requests.total,
            id=event.request_id,
            target=target,
            frame_id="",
            loader_id="",
            type="WebSocket",
            request=cdp.Request(event.url, "GET", {}),
            started=time.monotonic(),
        )
        requests.log.append(request)

    def _ended(
        self,
        event: cdp.Network.WebSocketClosed
        | cdp.Network.WebSocketFrameError
        | cdp.Network.WebSocketHandshakeResponseReceived,
    ) -> None:
        if request := self._opening.pop(event.request_id, None):
            request.finished = time.monotonic()
            if isinstance(event, cdp.Network.WebSocketHandshakeResponseReceived):
                request.response = cdp.Response(
                    event.response.status, event.response.status_text, {}
                )
            else:
                said = (
                    event.error_message
                    if isinstance(event, cdp.Network.WebSocketFrameError)
                    else ""
                )
                request.error = said or "closed before its handshake"


class BlockedRequests(Feature):
    """Counts the blocked requests, which the log forgets in time."""

    count = 0

    def attach(self, target: Target) -> None:
        if target.type == "page":
            self.tab.requests.on_finish.append(self._finished)

    def _finished(self, request: Request) -> None:
        self.count += request.blocked_reason is not None


@tool(NetworkArguments, ordered=False, acts=False)
async def web_network(tab: Tab, arguments: NetworkArguments) -> NetworkResult:
    """List the newest requests, or the oldest after `since`. An `action` switches the filter."""
    requests, guard = tab.requests, tab.feature(Guard)
    switched = {"enable": True, "disable": False, "toggle": not guard.filtering}
    guard.filtering = switched.get(arguments.action or "", guard.filtering)
    result = NetworkResult(
        blocking_enabled=guard.filtering,
        rules_loaded=guard.rules_loaded,
        blocked=tab.feature(BlockedRequests).count,
        total_requests=requests.total,
    )
    if arguments.action:
        return result
    # This ends the requests of frames that have gone.
    requests.busy()
    since, count = arguments.since, clamp(arguments.max, 1, LOG_SIZE)
    held = [request for request in requests.log if request.seq > (since or 0)]
    chosen = held[-count:] if since is None else held[:count]
    result.requests, result.log_detail = [_row(tab, request) for request in chosen], True
    result.next_seq = chosen[-1].seq if chosen else since or 0
    result.more = since is not None and len(held) > count
    result.dropped = 0 if since is None else max(requests.total - len(requests.log) - since, 0)
    return result


def kind_of(tab: Tab, request: Request) -> ResourceType:
    kind = _TYPES.get(request.type.lower(), ResourceType.OTHER)
    in_frame = kind is ResourceType.DOCUMENT and request.frame_id != tab.main.id
    return ResourceType.SUBDOCUMENT if in_frame else kind


def _row(tab: Tab, request: Request) -> RequestRow:
    url = without_credentials(request.url)
    row = RequestRow(
        seq=request.seq,
        blocked=request.blocked_reason is not None,
        reason=request.blocked_reason,
        type=kind_of(tab, request),
        method=request.request.method,
        url=url[:MAX_URL],
        url_truncated=len(url) > MAX_URL,
        prev_seq=request.previous.seq if request.previous else None,
    )
    if request.blocked_reason:
        return row
    row.status, row.mime = request.status, request.mime_type or None
    row.status_text = (request.response.status_text or None) if request.response else None
    row.redirect, row.error, row.pending = request.redirected, request.error, not request.finished
    if request.finished:
        row.duration_ms, row.size = round((request.finished - request.started) * 1000), request.size
    return row
