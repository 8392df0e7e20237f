"""Every request of a tab: the log, and which ones are still open."""

from __future__ import annotations

import asyncio
import itertools
import time
from collections import deque
from collections.abc import Callable, Iterator

import msgspec

from ..._wire.arguments.requests import HeaderPairs, Outgoing
from ..._wire.page.fetching import NO_BODY_STATUSES
from .. import cdp
from ..bounded import BoundedDict
from ..chromium.devtools import Target
from .conditions import Conditions
from .frames import Frames
from .raw_headers import RawHeaders, header_pairs, joined_headers

LOG_SIZE = 1000
_MAX_CHANGES = 200
QUIET_SECONDS = 0.5
_UNREAD_SECONDS = 1.0
_UNBUFFERED = cdp.Network.Enable(max_total_buffer_size=0, max_post_data_size=1)
_FOR_DOCUMENT = cdp.Network.Enable(max_total_buffer_size=4 << 20, max_post_data_size=1)


def usual_buffer(target: Target) -> cdp.Network.Enable:
    """A page's renderer keeps enough for nearly any document. Frames and workers keep nothing."""
    return _FOR_DOCUMENT if target.type == "page" else _UNBUFFERED


def request_key(request_id: str, hop: int) -> str:
    return f"{request_id}/{hop}"


class Original(msgspec.Struct):
    """A response as its server sent it, where we read it and handed Chromium a copy."""

    headers: HeaderPairs
    # Of the body, decoded.
    length: int


class Request(msgspec.Struct, eq=False, kw_only=True):
    """One hop. `type`, `request` and `response` are as DevTools gives them; times are monotonic."""

    seq: int
    id: str
    target: Target
    frame_id: str
    loader_id: str
    type: str
    request: cdp.Request
    started: float
    previous: Request | None = None
    hop: int = 0
    response: cdp.Response | None = None
    redirected: bool = False
    finished: float | None = None
    size: int = 0
    error: str | None = None
    blocked_reason: str | None = None
    # The bytes of the body that the page got, and Chromium's own time at the end.
    delivered: int = 0
    ended_at: float | None = None
    heard_at: float = 0
    is_mocked: bool = False
    original: Original | None = None
    raw: RawHeaders = msgspec.field(default_factory=RawHeaders)
    # Its place among the hops that went to the network, if it did.
    raw_hop: int | None = None

    @property
    def key(self) -> str:
        return request_key(self.id, self.hop)

    @property
    def url(self) -> str:
        return self.request.url

    @property
    def method(self) -> str:
        return self.request.method

    @property
    def status(self) -> int | None:
        return self.response.status if self.response else None

    @property
    def mime_type(self) -> str:
        return self.response.mime_type if self.response else ""

    @property
    def is_stream(self) -> bool:
        """Whether it is meant to stay open."""
        return self.type in ("EventSource", "Media") or self.mime_type == "text/event-stream"

    @property
    def may_go_unread(self) -> bool:
        """Chromium reports no end for such a `fetch()` until the page reads it, if it ever does."""
        is_uncached = "no-store" in self.response_header("cache-control").lower()
        return self.type == "Fetch" and is_uncached and not self.is_stream

    @property
    def is_empty(self) -> bool:
        """Whether its response is known to have no body."""
        is_declared = self.response_header("content-length") == "0"
        return is_declared or self.method == "HEAD" or self.status in NO_BODY_STATUSES

    @property
    def awaits_raw_headers(self) -> bool:
        raw = self.raw
        return self.raw_hop is not None and self.raw_hop >= min(len(raw.sent), len(raw.received))

    def response_header(self, name: str) -> str:
        """By its name in lower case. Empty if there is none."""
        headers = self.response.headers if self.response else {}
        return next((value for key, value in headers.items() if key.lower() == name), "")

    def all_sent(self) -> HeaderPairs:
        """The request's headers as they left, if they did."""
        # One that failed may have been sent all the same.
        hop = self.raw.hops if self.response is None else self.raw_hop
        raw = None if hop is None else self.raw.sent_in(hop, is_last=not self.redirected)
        return tuple(header_pairs(raw or self.request.headers))

    def all_received(self) -> HeaderPairs:
        """The response's headers with its cookies, which the page is not shown."""
        shown, hop = self.response.headers if self.response else {}, self.raw_hop
        raw = None if hop is None else self.raw.received_in(hop, is_last=not self.redirected)
        if raw and raw.status_code == self.status and not self.is_mocked:
            return tuple(header_pairs(raw.headers))
        cookies = {k: v for k, v in raw.headers.items() if k.lower() == "set-cookie"} if raw else {}
        return tuple(header_pairs(shown | cookies))


class Requests:
    def __init__(self, frames: Frames, conditions: Conditions) -> None:
        self._frames = frames
        self._conditions = conditions
        self.log: deque[Request] = deque(maxlen=LOG_SIZE)
        self.open: dict[str, Request] = {}
        self.total = 0
        # What interception did to requests, which may not have been announced yet.
        self.changes: dict[str, Outgoing] = BoundedDict(_MAX_CHANGES)
        self.mocked: dict[str, bool] = BoundedDict(LOG_SIZE)
        self.originals: dict[str, Original] = BoundedDict(_MAX_CHANGES)
        self.last_activity = time.monotonic()
        self.on_start: list[Callable[[Request], None]] = []
        self.on_finish: list[Callable[[Request], None]] = []
        self._refusals: dict[str, str] = BoundedDict(LOG_SIZE)
        self._raw: dict[str, RawHeaders] = BoundedDict(LOG_SIZE)

    def attach(self, target: Target) -> None:
        session = target.session
        session.on(cdp.Network.RequestWillBeSent, lambda event: self._started(event, target))
        session.on(cdp.Network.ResponseReceived, self._answered)
        session.on(cdp.Network.LoadingFinished, self._ended)
        session.on(cdp.Network.LoadingFailed, self._ended)
        session.on(cdp.Page.FrameNavigated, lambda event: self._left(event.frame))
        session.on(cdp.Network.DataReceived, self._received)
        session.on(cdp.Network.RequestWillBeSentExtraInfo, self._raw_reported)
        session.on(cdp.Network.ResponseReceivedExtraInfo, self._raw_reported)
        session.require(usual_buffer(target))

    def find(self, key: str) -> Request | None:
        request = self.open.get(request_id := key.rpartition("/")[0])
        request = request or next((r for r in reversed(self.log) if r.id == request_id), None)
        while request and request.key != key:
            request = request.previous
        return request

    def complete(self, request: Request, size: int) -> None:
        """End one whose whole body has come, though Chromium does not say so."""
        request.delivered = size
        request.size = size + int(request.response.encoded_data_length if request.response else 0)
        self._finish(request, None)
        self._conditions.notify()

    def refuse(self, request_id: str, reason: str) -> None:
        """Say why a request is about to be failed. It need not have been announced yet."""
        self._refusals[request_id] = reason

    def busy(self) -> list[Request]:
        """The open requests that are expected to end."""
        frames = self._frames.by_id
        for request in list(self.open.values()):
            # Nothing reports the end of a request whose frame or worker is gone.
            if request.target.session.ended or (
                request.frame_id and request.frame_id not in frames
            ):
                self._finish(request, "net::ERR_ABORTED")
        return [request for request in self.open.values() if not request.is_stream]

    def since(self, first: Request | None) -> Iterator[Request]:
        """The logged requests that began after `first`, newest first."""
        return itertools.takewhile(lambda each: each is not first, reversed(self.log))

    async def idle(self) -> None:
        """Return once no request has been open, or has started, for half a second."""
        while True:
            await self._conditions.until(lambda: all(each.may_go_unread for each in self.busy()))
            # One that has gone quiet after its headers is taken to be whole, and left unread.
            ends = [self.last_activity, *(each.heard_at + _UNREAD_SECONDS for each in self.busy())]
            left = max(ends) + QUIET_SECONDS - time.monotonic()
            if left <= 0 and all(each.may_go_unread for each in self.busy()):
                return
            await asyncio.sleep(min(left, QUIET_SECONDS))

    def _started(self, event: cdp.Network.RequestWillBeSent, target: Target) -> None:
        if event.request.url.startswith("data:") and event.type != "Document":
            return
        previous = self.open.get(event.request_id)
        if previous:
            if not event.redirect_response:
                return
            previous.redirected = True
            self._take_response(previous, event.redirect_response, event.redirect_has_extra_info)
            self._finish(previous, None)
        self.total += 1
        self.last_activity = time.monotonic()
        request = self.open[event.request_id] = Request(
            seq=self.total,
            id=event.request_id,
            target=target,
            frame_id=event.frame_id,
            loader_id=event.loader_id,
            type=event.type or "Other",
            request=event.request,
            started=self.last_activity,
            previous=previous,
            hop=previous.hop + 1 if previous else 0,
            raw=previous.raw if previous else self._raw_of(event.request_id),
        )
        self.log.append(request)
        for callback in self.on_start:
            callback(request)
        self._conditions.notify()

    def _answered(self, event: cdp.Network.ResponseReceived) -> None:
        if request := self.open.get(event.request_id):
            has_raw = event.has_extra_info
            if original := self.originals.pop(request.id, None):
                request.original = original
                event.response.headers = joined_headers(original.headers)
                has_raw = len(request.raw.received) > request.raw.hops
            self._take_response(request, event.response, has_raw)
            self._conditions.notify()

    def _take_response(self, request: Request, response: cdp.Response, has_raw: bool) -> None:
        request.response, request.is_mocked = response, self.mocked.pop(request.id, False)
        request.heard_at = time.monotonic()
        if has_raw and request.raw_hop is None:
            request.raw_hop = request.raw.hops
            request.raw.hops += 1

    def _received(self, event: cdp.Network.DataReceived) -> None:
        if request := self.open.get(event.request_id):
            request.delivered += event.data_length
            request.heard_at = time.monotonic()

    def _raw_of(self, request_id: str) -> RawHeaders:
        if request_id not in self._raw:
            self._raw[request_id] = RawHeaders()
        return self._raw[request_id]

    def _raw_reported(
        self, event: cdp.Network.RequestWillBeSentExtraInfo | cdp.Network.ResponseReceivedExtraInfo
    ) -> None:
        raw = self._raw_of(event.request_id)
        if isinstance(event, cdp.Network.RequestWillBeSentExtraInfo):
            raw.sent.append(event.headers)
        else:
            raw.received.append(event)
        # Only a request that has its response can have somebody waiting for these.
        if raw.hops:
            self._conditions.notify()

    def _ended(self, event: cdp.Network.LoadingFailed | cdp.Network.LoadingFinished) -> None:
        if request := self.open.get(event.request_id):
            if isinstance(event, cdp.Network.LoadingFailed) and _was_left_unread(request, event):
                self.complete(request, request.delivered)
            elif isinstance(event, cdp.Network.LoadingFailed):
                request.blocked_reason = self._refusals.pop(request.id, None)
                self._finish(request, event.error_text)
            else:
                request.size, request.ended_at = int(event.encoded_data_length), event.timestamp
                if request.original and (declared := _declared_length(request)):
                    # Chromium has counted the copy, which is not compressed.
                    request.size -= max(request.original.length - declared, 0)
                self._finish(
                    request, "net::ERR_CONTENT_LENGTH_MISMATCH" if _was_cut(request) else None
                )
            self._conditions.notify()

    def _left(self, frame: cdp.Frame) -> None:
        for request in list(self.open.values()):
            replaced = request.frame_id == frame.id and request.loader_id != frame.loader_id
            if replaced and request.id != request.loader_id:
                self._finish(request, "net::ERR_ABORTED")
        self.busy()

    def _finish(self, request: Request, error: str | None) -> None:
        del self.open[request.id]
        request.error = error
        request.finished = self.last_activity = time.monotonic()
        for callback in self.on_finish:
            callback(request)


def _was_left_unread(request: Request, event: cdp.Network.LoadingFailed) -> bool:
    """Chromium calls a `fetch()` aborted if the page drops its response, though all of it came."""
    is_dropped = request.type == "Fetch" and event.error_text == "net::ERR_ABORTED"
    is_whole = (
        request.is_empty
        or request.is_mocked
        or (
            request.response_header("content-length") == str(request.delivered)
            and not request.response_header("content-encoding")
        )
    )
    return is_dropped and request.response is not None and is_whole


def _was_cut(request: Request) -> bool:
    """Chromium takes a copy for whole, however little of the original came."""
    if request.original is None or request.response_header("content-encoding"):
        return False
    return request.original.length < (_declared_length(request) or 0)


def _declared_length(request: Request) -> int | None:
    length = request.response_header("content-length")
    is_binding = length.isdecimal() and not request.response_header("transfer-encoding")
    return int(length) if is_binding and len(length) < 20 else None
