"""Requests as they are reported, and as they are paused."""

import binascii
from collections.abc import Iterable, Sequence

from msgspec import field

from ..._wire.page.fetching import REDIRECT_STATUSES
from .base import Command, Data, Event


class PostDataEntry(Data):
    data: bytes | None = field(default=None, name="bytes")


class Request(Data):
    url: str
    method: str
    headers: dict[str, str]
    url_fragment: str = ""
    has_post_data: bool = False
    post_data_entries: tuple[PostDataEntry, ...] = ()

    @property
    def body(self) -> bytes | None:
        """None if it was left out, as the content of a file or a stream always is."""
        parts = [each.data for each in self.post_data_entries]
        if None in parts or (self.has_post_data and not parts):
            return None
        return b"".join(filter(None, parts))


class SecurityDetails(Data):
    protocol: str
    subject_name: str
    san_list: tuple[str, ...]
    issuer: str
    valid_from: float
    valid_to: float


class ResourceTiming(Data):
    """Milliseconds after `request_time`, which is in seconds. -1 stands for none."""

    request_time: float
    dns_start: float
    dns_end: float
    connect_start: float
    connect_end: float
    ssl_start: float
    send_start: float
    receive_headers_end: float


class Response(Data):
    status: int
    status_text: str
    headers: dict[str, str]
    mime_type: str = ""
    remote_ip_address: str | None = field(default=None, name="remoteIPAddress")
    remote_port: int | None = None
    encoded_data_length: float = 0
    protocol: str | None = None
    security_details: SecurityDetails | None = None
    from_disk_cache: bool = False
    from_service_worker: bool = False
    timing: ResourceTiming | None = None


class WebSocketResponse(Data):
    status: int
    status_text: str


class WebSocketFrame(Data):
    opcode: float
    payload_data: str


class NetworkConditions(Data):
    url_pattern: str
    latency: float
    download_throughput: float
    upload_throughput: float
    offline: bool | None = None

    @classmethod
    def at_full_speed(cls, url_pattern: str, *, offline: bool | None = None) -> "NetworkConditions":
        return cls(url_pattern, 0, -1, -1, offline)


class BlockPattern(Data):
    url_pattern: str
    block: bool


class Header(Data):
    name: str
    value: str


def header_entries(pairs: Iterable[tuple[str, str]]) -> list[Header]:
    return [Header(name, value) for name, value in pairs]


def _as_bytes(text: str, is_base64: bool) -> bytes:
    return binascii.a2b_base64(text) if is_base64 else text.encode()


class RequestPattern(Data):
    url_pattern: str | None = None
    resource_type: str | None = None
    request_stage: str | None = None


class AuthChallenge(Data):
    origin: str
    source: str | None = None


class AuthResponse(Data):
    response: str
    username: str | None = None
    password: str | None = None


class BodyStream(Data):
    stream: str


class Chunk(Data):
    data: str
    eof: bool
    base64_encoded: bool = False

    def __bytes__(self) -> bytes:
        return _as_bytes(self.data, self.base64_encoded)


class Blob(Data):
    uuid: str


class PostedBody(Data):
    post_data: str
    base64_encoded: bool = False

    def __bytes__(self) -> bytes:
        return _as_bytes(self.post_data, self.base64_encoded)


class Body(Data):
    body: str
    base64_encoded: bool

    def __bytes__(self) -> bytes:
        return _as_bytes(self.body, self.base64_encoded)


class BufferedBody(Data):
    buffered_data: bytes


class Fetch:
    class ContinueRequest(Command[None]):
        request_id: str
        url: str | None = None
        method: str | None = None
        post_data: bytes | None = None
        headers: Sequence[Header] | None = None
        intercept_response: bool | None = None

    class ContinueResponse(Command[None]):
        request_id: str
        response_code: int | None = None
        response_headers: Sequence[Header] | None = None

    class ContinueWithAuth(Command[None]):
        request_id: str
        auth_challenge_response: AuthResponse

    class Disable(Command[None]): ...

    class Enable(Command[None]):
        patterns: Sequence[RequestPattern] | None = None
        handle_auth_requests: bool | None = None

    class FailRequest(Command[None]):
        request_id: str
        error_reason: str

    class FulfillRequest(Command[None]):
        request_id: str
        response_code: int
        response_headers: Sequence[Header] | None = None
        body: bytes | None = None
        response_phrase: str | None = None
        binary_response_headers: bytes | None = None

    class TakeResponseBodyAsStream(Command[BodyStream]):
        request_id: str

    class AuthRequired(Event):
        request_id: str
        auth_challenge: AuthChallenge

    class RequestPaused(Event):
        request_id: str
        request: Request
        frame_id: str
        resource_type: str
        response_error_reason: str | None = None
        response_status_code: int | None = None
        response_status_text: str | None = None
        response_headers: tuple[Header, ...] = ()
        network_id: str | None = None
        redirected_request_id: str | None = None

        @property
        def is_response(self) -> bool:
            return self.response_status_code is not None or self.response_error_reason is not None

        @property
        def is_redirect(self) -> bool:
            names = (each.name.lower() for each in self.response_headers)
            return self.response_status_code in REDIRECT_STATUSES and "location" in names


class IO:
    class Close(Command[None]):
        handle: str

    class Read(Command[Chunk]):
        handle: str
        size: int | None = None

    class ResolveBlob(Command[Blob]):
        object_id: str


class Network:
    class ClearBrowserCache(Command[None]): ...

    class EmulateNetworkConditionsByRule(Command[None]):
        matched_network_conditions: Sequence[NetworkConditions]

    class Enable(Command[None]):
        max_total_buffer_size: int | None = None
        max_resource_buffer_size: int | None = None
        max_post_data_size: int | None = None
        enable_durable_messages: bool | None = None

    class GetRequestPostData(Command[PostedBody]):
        request_id: str

    class GetResponseBody(Command[Body]):
        request_id: str

    class OverrideNetworkState(Command[None]):
        offline: bool
        latency: float
        download_throughput: float
        upload_throughput: float

    class SetBlockedURLs(Command[None]):
        url_patterns: Sequence[BlockPattern] | None = None

    class SetBypassServiceWorker(Command[None]):
        bypass: bool

    class SetCacheDisabled(Command[None]):
        cache_disabled: bool

    class SetExtraHTTPHeaders(Command[None]):
        headers: dict[str, str]

    class SetUserAgentOverride(Command[None]):
        user_agent: str
        accept_language: str | None = None

    class StreamResourceContent(Command[BufferedBody]):
        request_id: str

    class DataReceived(Event):
        request_id: str
        data_length: int
        data: bytes | None = None

    class LoadingFailed(Event):
        request_id: str
        error_text: str

    class LoadingFinished(Event):
        request_id: str
        encoded_data_length: float
        timestamp: float

    class RequestWillBeSent(Event):
        request_id: str
        loader_id: str
        request: Request
        redirect_has_extra_info: bool = False
        redirect_response: Response | None = None
        type: str | None = None
        frame_id: str = ""

    class RequestWillBeSentExtraInfo(Event):
        request_id: str
        headers: dict[str, str]

    class ResponseReceived(Event):
        request_id: str
        response: Response
        has_extra_info: bool = False

    class ResponseReceivedExtraInfo(Event):
        request_id: str
        headers: dict[str, str]
        status_code: int

    class WebSocketClosed(Event):
        request_id: str

    class WebSocketCreated(Event):
        request_id: str
        url: str

    class WebSocketFrameError(Event):
        request_id: str
        error_message: str

    class WebSocketFrameReceived(Event):
        request_id: str
        response: WebSocketFrame

    class WebSocketFrameSent(Event):
        request_id: str
        response: WebSocketFrame

    class WebSocketHandshakeResponseReceived(Event):
        request_id: str
        response: WebSocketResponse
