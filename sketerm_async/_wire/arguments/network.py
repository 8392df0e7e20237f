"""Policies, routes, logs, captures and downloads."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal

import msgspec

from ..network.capture import END
from ..network.kinds import BlockReason, ResourceType
from ..network.routes import RouteExit
from .base import Arguments, NoResult, R, Result, TabArguments, TabResult, always
from .facts import WrittenFile

Number = Annotated[int, msgspec.Meta(ge=0, le=END)]
MAX_URLS = 64


DownloadState = Literal["pending", "running", "done", "failed", "timed_out", "not_started"]
"""The state of a `Download`. Only `"done"` means that the file is complete."""


class DownloadRow(Result, kw_only=True):
    url: str
    path: str
    state: DownloadState
    bytes: int
    sha256: str = always("")
    reason: str = always("")
    status: int | None = always(None)
    outlives_instance: bool | None = None


class DownloadResult(Result, kw_only=True):
    downloads: list[DownloadRow]
    # Of a listing.
    listing: bool = False
    total: int | None = None
    # Of a call with URLs.
    completed: int | None = None
    failed: int | None = None
    unfinished: int | None = None
    # Of its only URL, again.
    path: str | None = None
    state: DownloadState | None = None
    bytes: int | None = None
    sha256: str | None = None
    outlives_instance: bool | None = None


class DownloadArguments(TabArguments[DownloadResult], kw_only=True):
    tool: ClassVar[str] = "web_download"
    timeout_ms: int = 120_000
    url: str | None = None
    urls: Annotated[list[str], msgspec.Meta(max_length=MAX_URLS)] | None = None
    path: str | None = None
    dir: str | None = None
    # Extensions.
    max_bytes: Annotated[int, msgspec.Meta(ge=0)] | None = None
    server_names: bool = False
    wait_after: int | None = None
    # Cancel that download, in place of waiting for it.
    cancel: bool = False


class ExchangeRow(Result, kw_only=True):
    """`cursor` is 0 until it is complete."""

    seq: int
    cursor: int
    url: str
    method: str
    status: int
    type: ResourceType = always(ResourceType.OTHER)
    mime: str = always("")
    charset: str = always("")
    started_ms: int = always(0)
    duration_ms: int = always(0)
    complete: bool = always(True)
    failed: bool = always(False)
    error: int = always(0)
    error_text: str | None = always(None)
    body_bytes: int
    body_delivered_bytes: int = always(0)
    body_truncated: bool
    body_truncated_reason: str = always("unknown")
    request_body_bytes: int = always(0)
    request_body_total_bytes: int = always(0)
    request_body_truncated: bool = always(False)
    request_body_truncated_reason: str = always("unknown")
    # With `out_dir`.
    encoding: str | None = None
    path: str | None = None
    file_bytes: int | None = None
    sha256: str | None = None
    outlives_instance: bool | None = None


class CaptureTotals(Result, kw_only=True):
    capture_state: str = always("active")
    head_cursor: int
    in_flight: int = always(0)
    stored_bytes: int = always(0)


class CaptureListing(CaptureTotals, kw_only=True):
    capture: dict[str, Any] | None = None
    since: int = always(0)
    next_since: int
    more: bool = always(False)
    count: int = always(0)
    max_body_bytes: int | None = None
    max_total_bytes: int | None = None
    dropped: dict[str, int] = always({})
    dropped_total: int = always(0)
    exchanges: Sequence[ExchangeRow] = always(())


class CaptureBody(WrittenFile, kw_only=True):
    seq: int = always(0)
    part: str = always("response")
    complete: bool = always(True)
    status: int = always(0)
    headers: list[dict[str, str]] | None = None
    mime: str = always("")
    charset: str = always("")
    encoding: Literal["utf8", "base64", "binary"]
    transcoded_from: str | None = None
    body: str | None = None
    inline_truncated: bool | None = None
    bytes: int = always(0)
    stored_bytes: int = always(0)
    delivered_bytes: int = always(0)
    capture_truncated: bool = always(False)
    capture_truncated_reason: str = always("unknown")


class CaptureArguments(TabArguments[R], kw_only=True):
    tool: ClassVar[str] = "web_capture"
    timeout_ms: int = 30000
    since: Number = 0
    max: int = 50
    include_in_flight: bool = False
    out_dir: str | None = None
    seq: Number | None = None
    part: Literal["response", "request"] = "response"
    out_file: str | None = None
    max_bytes: int = 65536


class CaptureListArguments(CaptureArguments[CaptureListing]):
    """With no `seq`."""


class CaptureBodyArguments(CaptureArguments[CaptureBody]):
    """With a `seq`."""


class CaptureSetResult(CaptureTotals, kw_only=True):
    action: str = always("")
    upto: int = always(0)


class CaptureSetArguments(TabArguments[CaptureSetResult], kw_only=True):
    tool: ClassVar[str] = "web_capture_set"
    action: str
    upto: Number = 0


class BorrowArguments(TabArguments[NoResult], kw_only=True):
    tool: ClassVar[str] = "web_capture_borrow"
    on: bool


class ConsoleRow(Result, kw_only=True):
    id: int
    level: str
    text: str
    timestamp: float | None
    thrown: Literal["uncaught_exception", "unhandled_rejection"] | None
    from_browser: bool = False
    method: str | None = None
    url: str | None = None
    line: int | None = None
    column: int | None = None
    error_name: str | None = None
    error_message: str | None = None
    stack: str | None = None


class ConsoleResult(Result, kw_only=True):
    """It has `messages` if those were asked for, and else any `lines`."""

    count: int
    last_id: int
    dropped: int = always(0)
    messages: list[ConsoleRow] | None = None
    lines: str | None = None
    # For `this_document`: the cursor that the messages come after.
    since: int | None = None


class ConsoleArguments(TabArguments[ConsoleResult], kw_only=True):
    tool: ClassVar[str] = "web_console"
    since: Annotated[int, msgspec.Meta(ge=0)] = 0
    max: int = 100
    messages: bool = False
    this_document: bool = False


class RequestRow(Result, kw_only=True):
    seq: int
    method: str
    url: str
    url_truncated: bool = False
    type: ResourceType
    prev_seq: int | None = None
    blocked: bool = always(False)
    reason: str | None = None
    status: int | None = None
    status_text: str | None = None
    mime: str | None = None
    redirect: bool = False
    error: str | None = None
    pending: bool = False
    duration_ms: int | None = None
    size: int | None = None


class NetworkResult(Result, kw_only=True):
    """The fields from `requests` on are left out after an `action`."""

    blocking_enabled: bool = always(False)
    rules_loaded: int = always(0)
    blocked: int
    total_requests: int
    requests: list[RequestRow] | None = None
    next_seq: int | None = None
    more: bool | None = None
    dropped: int | None = None
    log_detail: bool = False


class NetworkArguments(TabArguments[NetworkResult], kw_only=True):
    tool: ClassVar[str] = "web_network"
    action: Literal["enable", "disable", "toggle", "status"] | None = None
    since: Annotated[int, msgspec.Meta(ge=0)] | None = None
    max: int = 50


class RouteArguments(Arguments[RouteExit], kw_only=True):
    tool: ClassVar[str] = "web_route_exit"
    route: str


class PolicyResult(TabResult, kw_only=True):
    """Of a tab, or of a profile's default. `policy` is as `policy_echo` writes it."""

    backend: str | None = None
    profile: str | None = None
    durable: bool = always(False)
    policy_active: bool | None = None
    policy_source: str = always("none")
    policy_serial: int | None = None
    policy: dict[str, Any] | None = None
    # From `web_policy`.
    requests: int | None = None
    bytes: int | None = None
    navigations: int | None = None
    ms_left: int | None = None
    exhausted: bool | None = None
    exhausted_reason: BlockReason | None = None
    denied: dict[BlockReason, int] | None = None
    enforced: dict[str, Any] | None = None
    # From `web_policy_set`.
    tightened: Sequence[str] | None = None
    ignored: Sequence[str] | None = None


class PolicyArguments(Arguments[PolicyResult], kw_only=True):
    tool: ClassVar[str] = "web_policy"
    pane: int | None = None
    view: int | None = None
    profile: str | None = None


class PolicySetArguments(PolicyArguments, kw_only=True):
    tool: ClassVar[str] = "web_policy_set"
    policy: dict[str, Any]
