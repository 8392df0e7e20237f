"""The loads of a tab's main frame, whoever starts them, and how each one ended.

A load is pending from its first request until it commits, which makes it the shown one, or until
it is dropped: aborted, answered with no content, or turned into a download. A failed load still
commits, as Chromium's error page.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import msgspec

from ..._wire.page.navigation import (
    Certificate,
    Navigation,
    Outcome,
    Receipt,
    Redirect,
    WaitUntil,
    one_spelling,
)
from .. import cdp
from ..chromium.devtools import Target
from .conditions import Conditions
from .frames import Frames
from .raw_headers import header_pairs
from .requests import Request, Requests

_ABORTED = "net::ERR_ABORTED"
_NO_RESPONSE = cdp.Response(0, "", {})
_KINDS = {
    "reload": "reload",
    "reloadBypassingCache": "reload",
    "historyDifferentDocument": "back_forward",
    "restore": "back_forward",
    "restoreWithPost": "back_forward",
}


class Load:
    def __init__(self, loader_id: str, url: str) -> None:
        self.loader_id = loader_id
        self.requested_url = self.url = url
        self.kind: Any = "navigate"
        self.request: Request | None = None
        # What the document tells of its response, if we were not there to see that.
        self.missed_response: cdp.Response | None = None
        self.redirects: list[Redirect] = []
        self.raw_responses: list[cdp.Network.ResponseReceivedExtraInfo] = []
        self.error: str | None = None
        self.blocked_reason: str | None = None
        self.replaced_url: str | None = None
        self.is_download = False
        self.download_name: str | None = None
        self.download_path: str | None = None
        self.download_error: str | None = None
        self.committed = self.dropped = self.dom_ready = self.loaded = False
        self.is_error_page = False
        self.overdue = False
        self.warnings: tuple[str, ...] = ()

    def navigation(self) -> Navigation:
        request = self.request
        response = (request and request.response) or self.missed_response or _NO_RESPONSE
        status = (response.status or None) if self.url.startswith("http") else None
        # Only the raw response has Set-Cookie, and the status of a refused login.
        raw = self.raw_responses[-1] if self.raw_responses else None
        if status is None and raw and (raw.status_code >= 400 or raw.status_code == 304):
            status = raw.status_code
        headers = response.headers
        if raw and raw.status_code == status:
            # The rest of it may have been replaced by a mock.
            cookies = {k: v for k, v in raw.headers.items() if k.lower() == "set-cookie"}
            headers = headers | cookies if headers else raw.headers
        tls = response.security_details
        outcome = self._outcome(status)
        is_answered = outcome in (Outcome.PAGE, Outcome.DOWNLOAD) or status == 304
        return Navigation(
            outcome=outcome,
            url=self.url,
            requested_url=self.requested_url,
            status=status,
            status_text=response.status_text if request and request.response else None,
            redirects=tuple(self.redirects),
            content_type=response.mime_type if response is not _NO_RESPONSE else None,
            size=request.size if request and request.finished else None,
            error=None if is_answered else self.error,
            blocked_reason=self.blocked_reason,
            replaced_url=self.replaced_url,
            download_name=self.download_name,
            download_path=self.download_path,
            settled=self.loaded or self.dropped,
            headers=tuple(header_pairs(headers)),
            protocol=response.protocol,
            remote_address=response.remote_ip_address,
            remote_port=response.remote_port,
            certificate=certificate_of(tls) if tls else None,
            seq=request.seq if request else None,
            warnings=self.warnings,
        )

    def _outcome(self, status: int | None) -> Outcome:
        if self.blocked_reason:
            return Outcome.BLOCKED
        if self.is_download:
            return Outcome.DOWNLOAD
        if status and status >= 400:
            return Outcome.HTTP_ERROR
        if self.dropped:
            return Outcome.REPLACED if self.replaced_url else Outcome.ABORTED
        if self.is_error_page or (self.error and self.error != _ABORTED):
            return Outcome.NETWORK_ERROR
        if not self.committed:
            return Outcome.PENDING
        if not self.url.startswith("http"):
            return Outcome.NON_HTTP
        return Outcome.PAGE if status else Outcome.NO_REQUEST


def certificate_of(tls: cdp.SecurityDetails) -> Certificate:
    names = tuple(tls.san_list)
    return Certificate(
        tls.subject_name, tls.issuer, tls.valid_from, tls.valid_to, names, tls.protocol
    )


class _Reported(Navigation, frozen=True, kw_only=True):
    scheme: str
    detail: bool = True


def wire_form(navigation: Navigation) -> Navigation:
    """With the two further keys that Sketerm's wire has."""

    return _Reported(**msgspec.structs.asdict(navigation), scheme=navigation.url.partition(":")[0])


class Loads:
    """`last` is the newest load, `shown` the committed one, `pending` the one under way."""

    def __init__(self, frames: Frames, requests: Requests, conditions: Conditions) -> None:
        self._frames = frames
        self._requests = requests
        self._conditions = conditions
        self.shown = self.last = Load("", "about:blank")
        self.shown.committed = self.shown.dom_ready = self.shown.loaded = True
        self.pending: Load | None = None
        self.receipt = Receipt("about:blank")
        # The page has asked for a load that Chromium has not begun yet.
        self.requested = False
        self._report: Navigation | None = None
        # Each gets the number, URL and file name of a download that the page starts.
        self.on_download: list[Callable[[int, str, str], None]] = []

    @property
    def loading(self) -> bool:
        return self.pending is not None or not self.shown.loaded

    def attach(self, target: Target) -> None:
        if target.type != "page":
            return
        self._requests.on_start.append(self._request_started)
        self._requests.on_finish.append(self._request_finished)
        on = target.session.on
        on(cdp.Page.FrameRequestedNavigation, self._asked)
        on(cdp.Page.FrameStartedNavigating, self._began)
        on(cdp.Page.NavigatedWithinDocument, self._moved)
        on(cdp.Page.FrameNavigated, self._committed)
        on(cdp.Page.DomContentEventFired, self._dom_ready)
        on(cdp.Page.LoadEventFired, self._loaded)
        on(cdp.Page.FrameStoppedLoading, self._stopped)
        on(cdp.Page.DownloadWillBegin, self._download_began)
        on(cdp.Network.ResponseReceivedExtraInfo, self._raw_response)

    def report(self) -> Navigation:
        """The last load, as every answer about the tab has it."""
        self._report = self._report or wire_form(self.last.navigation())
        return self._report

    def changed(self) -> None:
        """Call after altering a `Load`."""
        self._report = None
        self._conditions.notify()

    def reached(self, stage: WaitUntil) -> bool:
        if self.pending or self.requested:
            return False
        return (
            self.shown.loaded
            or stage == "commit"
            or (stage == "domcontentloaded" and self.shown.dom_ready)
        )

    async def settle(self, stage: WaitUntil = "load") -> None:
        """Return once no load is under way and the shown document has got as far as `stage`."""
        # The page can begin another load before this task next runs.
        while not self.reached(stage):
            await self._conditions.until(lambda: self.reached(stage))
        if one_spelling(stage) == "network_idle":
            await self._requests.idle()

    def stop_overdue(self) -> None:
        """Chromium holds back every call into a page while a load is pending."""
        if self.pending and self.pending.overdue:
            self._frames.main.session.post(cdp.Page.StopLoading())

    def begin(self, loader_id: str, url: str) -> Load:
        """The load with this id, which is new unless it is already pending or shown."""
        for load in (self.pending, self.shown, self.last):
            if load and load.loader_id == loader_id:
                return load
        load = Load(loader_id, url)
        if self.pending:
            self.pending.replaced_url = url
            self.drop(self.pending)
        elif self.requested and not self.shown.loaded and self.shown.request:
            # A page that moves on before it has loaded is one more redirect.
            hop = Redirect(self.shown.url, self.shown.request.status or 200)
            load.redirects = [*self.shown.redirects, hop][-50:]
            load.requested_url = self.shown.requested_url
        self.pending = self.last = load
        self.requested = False
        self.changed()
        return load

    def drop(self, load: Load) -> None:
        if load is self.pending:
            load.dropped = True
            self.pending = None
        self.changed()

    def stay(self) -> None:
        """Leaving the page was declined. A load that has made no request gets no event of that."""
        self.requested = False
        if self.pending and not self.pending.request:
            self.pending.error = _ABORTED
            self.drop(self.pending)
        self.changed()

    def _is_main(self, frame_id: str) -> bool:
        return frame_id == self._frames.main.id

    def _asked(self, event: cdp.Page.FrameRequestedNavigation) -> None:
        if self._is_main(event.frame_id) and event.disposition == "currentTab":
            self.requested = True

    def _began(self, event: cdp.Page.FrameStartedNavigating) -> None:
        kind = event.navigation_type
        if self._is_main(event.frame_id) and "samedocument" not in kind.lower():
            self.begin(event.loader_id, event.url).kind = _KINDS.get(kind, "navigate")

    def _request_started(self, request: Request) -> None:
        is_load = request.id == request.loader_id and request.type != "Prefetch"
        if is_load and request.frame_id == self._frames.main.id:
            load = self.begin(request.loader_id, request.url)
            if load.request and (hop := load.request.response):
                address = hop.remote_ip_address
                load.redirects.append(Redirect(load.request.url, hop.status, address))
            load.request = request
            load.url = request.url + request.request.url_fragment
            self.changed()

    def _request_finished(self, request: Request) -> None:
        for load in (self.pending, self.last, self.shown):
            if load and load.request is request:
                load.error = load.error or request.error
                load.blocked_reason = load.blocked_reason or request.blocked_reason
                if request.error == _ABORTED:
                    self.drop(load)
                self.changed()
                return

    def _raw_response(self, event: cdp.Network.ResponseReceivedExtraInfo) -> None:
        if event.request_id == self.last.loader_id:
            self.last.raw_responses.append(event)
            self._report = None

    def _moved(self, event: cdp.Page.NavigatedWithinDocument) -> None:
        if self._is_main(event.frame_id):
            self.requested = False
            self.changed()

    def _committed(self, event: cdp.Page.FrameNavigated) -> None:
        frame = event.frame
        if frame.id != self._frames.main.id:
            return
        load = self.last
        if event.type == "BackForwardCacheRestore" and self.pending:
            # The document comes back under the id of the load that first brought it.
            load.loader_id = frame.loader_id
        if frame.loader_id != load.loader_id:
            # With one pending, this is an earlier load that got in just ahead of it.
            url = self._frames.main.url
            load = Load(frame.loader_id, url) if self.pending else self.begin(frame.loader_id, url)
        load.committed, load.dropped = True, False
        load.is_error_page = frame.unreachable_url is not None
        self.shown = load
        self.requested = False
        self._frames.title = ""
        if load is self.pending:
            self.pending = None
        self.changed()

    def _dom_ready(self, event: cdp.Page.DomContentEventFired) -> None:
        self.shown.dom_ready = True
        if self.shown.loader_id:
            sequence = self.receipt.sequence + 1
            self.receipt = Receipt(
                self._frames.main.url or "about:blank", sequence, time.time(), self.shown.kind
            )
        self.changed()

    def _loaded(self, event: cdp.Page.LoadEventFired) -> None:
        if not self.requested:
            self.shown.loaded = True
            self.changed()

    def _stopped(self, event: cdp.Page.FrameStoppedLoading) -> None:
        if self._is_main(event.frame_id):
            self.requested = False
            self.shown.dom_ready = self.shown.loaded = True
            if self.pending and self.pending.request is None and self.pending.error:
                self.drop(self.pending)
            self.changed()

    def _download_began(self, event: cdp.Page.DownloadWillBegin) -> None:
        load = self.last
        same = load.url.partition("#")[0] == event.url.partition("#")[0]
        if self._is_main(event.frame_id) and not load.committed and same:
            load.is_download, load.download_name = True, event.suggested_filename
            self.drop(load)
