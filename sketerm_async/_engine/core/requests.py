"""Every request of a tab: the log, and which ones are still open."""

from __future__ import annotations

import itertools
import time
from collections import deque
from collections.abc import Callable, Iterator

import msgspec

from .. import cdp
from ..bounded import BoundedDict
from ..chromium.devtools import Target
from .conditions import Conditions
from .frames import Frames

LOG_SIZE = 1000
QUIET_SECONDS = 0.5
# No bodies are kept for DevTools: that is a copy of every response.
UNBUFFERED = cdp.Network.Enable(max_total_buffer_size=0, max_post_data_size=1)


def header_pairs(headers: dict[str, str]) -> list[tuple[str, str]]:
    """DevTools joins the values of a repeated header with line breaks."""
    return [(name, value) for name, values in headers.items() for value in values.split("\n")]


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
    previous_seq: int | None = None
    response: cdp.Response | None = None
    redirected: bool = False
    finished: float | None = None
    size: int = 0
    error: str | None = None
    blocked_reason: str | None = None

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


class Requests:
    def __init__(self, frames: Frames, conditions: Conditions) -> None:
        self._frames = frames
        self._conditions = conditions
        self.log: deque[Request] = deque(maxlen=LOG_SIZE)
        self.open: dict[str, Request] = {}
        self.total = 0
        self.keeps_bodies = False
        self.last_activity = time.monotonic()
        self.on_start: list[Callable[[Request], None]] = []
        self.on_finish: list[Callable[[Request], None]] = []
        self._refusals: dict[str, str] = BoundedDict(LOG_SIZE)

    def attach(self, target: Target) -> None:
        session = target.session
        session.on(cdp.Network.RequestWillBeSent, lambda event: self._started(event, target))
        session.on(cdp.Network.ResponseReceived, self._answered)
        session.on(cdp.Network.LoadingFinished, self._ended)
        session.on(cdp.Network.LoadingFailed, self._ended)
        session.on(cdp.Page.FrameNavigated, lambda event: self._left(event.frame))
        session.require(UNBUFFERED)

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
            await self._conditions.until(lambda: not self.busy())
            left = self.last_activity + QUIET_SECONDS - time.monotonic()
            if left <= 0:
                return
            await self._conditions.until(lambda: bool(self.busy()), timeout=left)

    def _started(self, event: cdp.Network.RequestWillBeSent, target: Target) -> None:
        if event.request.url.startswith("data:") and event.type != "Document":
            return
        previous = self.open.get(event.request_id)
        if previous:
            if not event.redirect_response:
                return
            previous.response, previous.redirected = event.redirect_response, True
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
            previous_seq=previous.seq if previous else None,
        )
        self.log.append(request)
        for callback in self.on_start:
            callback(request)
        self._conditions.notify()

    def _answered(self, event: cdp.Network.ResponseReceived) -> None:
        if request := self.open.get(event.request_id):
            request.response = event.response
            self._conditions.notify()

    def _ended(self, event: cdp.Network.LoadingFailed | cdp.Network.LoadingFinished) -> None:
        if request := self.open.get(event.request_id):
            if isinstance(event, cdp.Network.LoadingFailed):
                request.blocked_reason = self._refusals.pop(request.id, None)
                self._finish(request, event.error_text)
            else:
                request.size = int(event.encoded_data_length)
                self._finish(request, None)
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
