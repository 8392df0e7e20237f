"""All that is known of a request and its response: the `web_requests` and `web_request` tools."""

import itertools
import time

from ..._wire.arguments.requests import (
    HeaderPairs,
    Outgoing,
    RequestArguments,
    RequestFacts,
    RequestResult,
    RequestsArguments,
    RequestsResult,
    ResponseFacts,
)
from ..._wire.errors import FailedError, NotFoundError
from ..._wire.network.transfer import Transfer
from ..._wire.page.navigation import without_credentials
from ..._wire.urls import split_url
from .. import cdp
from ..chromium.devtools import DevToolsError
from ..core.loads import certificate_of
from ..core.raw_headers import header_pairs
from ..core.registry import tool
from ..core.requests import LOG_SIZE, Request
from ..core.tab import Tab
from .bodies import Bodies
from .network_log import kind_of

# For one of Chromium's reports that is known to be on its way.
_REPORT_WAIT = 2.0


@tool(RequestsArguments, ordered=False, acts=False)
async def web_requests(tab: Tab, arguments: RequestsArguments) -> RequestsResult:
    """The oldest requests after the cursor `since`, with their headers and bodies."""
    later = (each for each in tab.requests.log if each.seq > arguments.since)
    chosen = itertools.islice(later, arguments.limit)
    return RequestsResult(requests=[request_facts(tab, each) for each in chosen])


@tool(RequestArguments, ordered=False, acts=False)
async def web_request(tab: Tab, arguments: RequestArguments) -> RequestResult:
    """Wait for one part of a request or of its response."""
    requests, part = tab.requests, arguments.part
    # A request can be paused before it is announced.
    await tab.until(lambda: bool(requests.find(arguments.key)), timeout=_REPORT_WAIT)
    request = requests.find(arguments.key)
    if request is None:
        raise NotFoundError(f"the request is not among the page's last {LOG_SIZE:,}")
    if part == "request_body":
        return RequestResult(body=await _posted(request))
    needs_end = part in ("response_body", "transfer")
    requests.busy()
    await tab.until(lambda: bool(request.finished or (request.response and not needs_end)))
    if part == "response":
        return RequestResult(request=request_facts(tab, request), response=response_facts(request))
    if part == "response_body":
        return RequestResult(body=await _body(tab, request))
    await raw_headers_known(tab, request)
    if part == "transfer":
        return RequestResult(transfer=transfer_of(request))
    return RequestResult(
        headers=request.all_sent() if part == "request_headers" else request.all_received()
    )


async def raw_headers_known(tab: Tab, request: Request) -> None:
    await tab.until(lambda: not request.awaits_raw_headers, timeout=_REPORT_WAIT)


async def _posted(request: Request) -> bytes:
    if (body := request.request.body) is not None:
        return body
    try:
        return bytes(await request.target.session.send(cdp.Network.GetRequestPostData(request.id)))
    except DevToolsError:
        raise FailedError("Chromium does not have the body of the request") from None


async def _body(tab: Tab, request: Request) -> bytes:
    if request.redirected:
        raise FailedError("a redirect has no body")
    if request.error and not request.is_empty:
        raise FailedError(f"the request failed: {request.error}")
    if (body := await tab.feature(Bodies).read(request)) is None:
        raise FailedError(
            "Chromium no longer has the body. To keep it, make the request inside "
            "expect_response(), or open the page with capture="
        )
    return body


def request_facts(tab: Tab, request: Request) -> RequestFacts:
    sent, changes = request.request, tab.requests.changes.get(request.key) or Outgoing()
    headers = sent.headers.items() if changes.headers is None else changes.headers
    return RequestFacts(
        key=request.key,
        url=without_credentials(changes.url or sent.url),
        method=changes.method or sent.method,
        headers={name.lower(): value for name, value in headers},
        body=sent.body if changes.body is None else changes.body,
        resource_type=kind_of(tab, request),
        kind=request.type.lower(),
        frame=frame_key(tab, request.frame_id),
        by_service_worker=request.target.type == "service_worker",
        seq=request.seq,
        redirected_from=request_facts(tab, request.previous) if request.previous else None,
    )


def frame_key(tab: Tab, frame_id: str) -> str | None:
    """A worker's request names no frame."""
    return tab.frames.key_of(frame_id) if frame_id else None


def response_facts(request: Request) -> ResponseFacts | None:
    if (response := request.response) is None:
        return None
    return ResponseFacts(
        status=response.status,
        status_text=response.status_text,
        headers=tuple(header_pairs(response.headers)),
        protocol=response.protocol,
        remote_address=response.remote_ip_address or None,
        remote_port=response.remote_port or None,
        certificate=certificate_of(tls) if (tls := response.security_details) else None,
        from_service_worker=response.from_service_worker,
        from_cache=response.from_disk_cache,
    )


def failure_of(request: Request) -> str | None:
    reason = request.blocked_reason
    return f"blocked by policy ({reason})" if reason else request.error


def transfer_of(request: Request) -> Transfer:
    response, url = request.response, split_url(request.url)
    timing = response.timing if response else None
    target = url.path + f"?{url.query}" * bool(url.query)
    received = 0
    if response:
        status_line = f"HTTP/1.1 {response.status} {response.status_text}"
        received = _head_size(status_line, request.all_received())
    duration = (request.finished or request.started) - request.started
    steps = {}
    if timing:
        marks = {
            "dns_start": timing.dns_start,
            "dns_end": timing.dns_end,
            "connect_start": timing.connect_start,
            "tls_start": timing.ssl_start,
            "connect_end": timing.connect_end,
            "request_start": timing.send_start,
            "response_start": timing.receive_headers_end,
        }
        steps = {name: mark / 1000 for name, mark in marks.items() if mark >= 0}
        if request.ended_at:
            duration = request.ended_at - timing.request_time
    head_on_network = int(response.encoded_data_length) if response else 0
    return Transfer(
        error=failure_of(request),
        request_headers_size=_head_size(f"{request.method} {target} HTTP/1.1", request.all_sent()),
        request_body_size=_posted_size(request),
        response_headers_size=received,
        response_body_size=max(request.size - head_on_network, 0),
        started=time.time() - time.monotonic() + request.started,
        duration=max([duration, *steps.values()]),
        **steps,
    )


def _posted_size(request: Request) -> int:
    declared = (value for name, value in request.all_sent() if name.lower() == "content-length")
    length = next(declared, "")
    return int(length) if length.isdecimal() else len(request.request.body or b"")


def _head_size(first_line: str, headers: HeaderPairs) -> int:
    lines = [first_line, *(f"{name}: {value}" for name, value in headers), ""]
    return sum(len(line) + len("\r\n") for line in lines)
