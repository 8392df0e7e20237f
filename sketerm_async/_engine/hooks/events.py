"""What happens in a tab, as it happens: the `web_events` tool."""

import time
from collections.abc import Awaitable, Callable, Iterator
from typing import Any, TypeVar

from ..._wire.arguments.base import NoResult
from ..._wire.arguments.hooks import REQUEST_KINDS, EventKind, EventsArguments
from ..._wire.arguments.network import ConsoleRow
from ..._wire.codec import given
from ..._wire.page.navigation import without_credentials
from .. import cdp
from ..chromium.devtools import Json, Target
from ..core.frames import Frame, FrameChange
from ..core.registry import tool
from ..core.requests import Request
from ..core.tab import Tab
from ..core.tabs import tabs_of
from ..engine import Engine
from ..identity.storage_flush import StorageFlush
from ..input.dialogs import Dialogs
from ..input.side_effects import popup_loaded
from ..logs.bodies import Bodies
from ..logs.console import Console
from ..logs.network_log import kind_of
from ..logs.request_details import failure_of, request_facts, response_facts, transfer_of
from .hooks import Hook
from .worker_tool import worker_facts
from .workers import Workers

E = TypeVar("E", bound=cdp.Event)

# In characters, or in those of a binary frame's base64.
MAX_FRAME = 1 << 20
_MAX_URL = 1 << 16
_TEXT_FRAME = 1
_FRAME_KINDS: dict[FrameChange, EventKind] = {
    "attached": "frame_attached",
    "navigated": "frame_navigated",
    "detached": "frame_detached",
}
_SOCKET_KINDS = {"websocket", "websocket_opened", "websocket_closed"}


class Events(Hook):
    def __init__(self, engine: Engine, arguments: EventsArguments) -> None:
        super().__init__(engine, arguments, arguments.buffer)
        self._kinds = arguments.kinds
        self._is_brief = arguments.brief
        # By request id: each socket's URL, its number in the log, and what went wrong with it.
        self._sockets: dict[str, Json] = {}
        if "page" in self._kinds:
            tabs_of(engine).on_published.append(self._published)

    def attach(self, tab: Tab, target: Target) -> Iterator[Awaitable[object]]:
        def on(event: type[E], handler: Callable[[Tab, E], None]) -> None:
            self.listen(target.session, event, lambda params: handler(tab, params))

        if "response" in self._kinds:
            on(cdp.Network.ResponseReceived, self._answered)
        if self._kinds & _SOCKET_KINDS:
            on(cdp.Network.WebSocketCreated, self._socket_opened)
            on(cdp.Network.WebSocketFrameError, self._socket_failed)
            on(cdp.Network.WebSocketClosed, self._socket_closed)
        if "websocket" in self._kinds:
            on(cdp.Network.WebSocketFrameSent, lambda _, event: self._frame(tab, event, "sent"))
            on(cdp.Network.WebSocketFrameReceived, lambda _, e: self._frame(tab, e, "received"))
        if target.type == "page":
            on(cdp.Page.JavascriptDialogClosed, self._dialog)
            on(cdp.Page.DomContentEventFired, lambda *_: self._emit(tab, "domcontentloaded"))
            on(cdp.Page.LoadEventFired, lambda *_: self._emit(tab, "load"))
            self._attach_to_page(tab, target)
        yield from ()

    def end(self) -> None:
        if "page" in self._kinds and not self.ended:
            tabs_of(self.engine).on_published.remove(self._published)
        super().end()

    def _attach_to_page(self, tab: Tab, target: Target) -> None:
        def subscribe(callbacks: list[Any], call: Callable[..., None]) -> None:
            def callback(*values: object) -> None:
                call(tab, *values)

            # First, since a hook on this one tab ends as the tab closes.
            callbacks.insert(0 if callbacks is tab.on_close else len(callbacks), callback)
            self.at_end(target.session, lambda: None if tab.closed else callbacks.remove(callback))

        subscribe(tab.requests.on_start, self._started)
        subscribe(tab.requests.on_finish, self._finished)
        subscribe(tab.feature(Console).on_message, self._logged)
        subscribe(tab.loads.on_download, self._download)
        subscribe(tab.frames.on_change, self._frame_changed)
        subscribe(tab.feature(Workers).on_change, self._worker_changed)
        subscribe(tab.on_close, lambda _: self._emit(tab, "close"))
        if self._kinds & REQUEST_KINDS and not self._is_brief:
            # An event may be read after its block, so this outlasts the hook.
            tab.feature(Bodies).keep()
        if tab.opener and not self.is_opening and self.covers(tab.opener):
            self._emit(tab.opener, "popup", popup=tab.handle)

    def _emit(self, tab: Tab, kind: EventKind, url: str | None = None, **facts: Any) -> None:
        if last_url := tab.feature(StorageFlush).last_url:
            if kind != "close":
                return
            url = last_url
        if kind in self._kinds and not self.ended:
            shown = without_credentials(tab.url if url is None else url)[:_MAX_URL]
            self.push(tab, given(kind=kind, time=time.time(), url=shown, **facts))

    def _published(self, tab: Tab) -> None:
        opener = tab.opener

        async def announce() -> None:
            if opener:
                await popup_loaded(tab, "commit")
            self._emit(tab, "page", opener=opener and opener.handle)

        if self.covers(tab):
            tab.identity.tasks.start(announce())

    def _about(self, tab: Tab, kind: EventKind, request: Request, **facts: Any) -> None:
        if kind not in self._kinds or request.url.startswith("data:"):
            return
        facts |= {"method": request.method, "resource_type": kind_of(tab, request)}
        if not self._is_brief:
            facts |= {"request": request_facts(tab, request), "response": response_facts(request)}
        if kind in ("request_finished", "request_failed") and not self._is_brief:
            facts["transfer"] = transfer_of(request)
        self._emit(tab, kind, request.url, seq=request.seq, **facts)

    def _started(self, tab: Tab, request: Request) -> None:
        self._about(tab, "request", request)

    def _answered(self, tab: Tab, event: cdp.Network.ResponseReceived) -> None:
        if request := tab.requests.open.get(event.request_id):
            self._about(tab, "response", request, status=event.response.status)

    def _finished(self, tab: Tab, request: Request) -> None:
        if request.redirected:
            self._about(tab, "response", request, status=request.status)
        if request.error is None:
            self._about(tab, "request_finished", request, status=request.status)
        else:
            self._about(tab, "request_failed", request, text=failure_of(request))

    def _logged(self, tab: Tab, message: ConsoleRow, source: Target) -> None:
        kind: EventKind = "error" if message.thrown else "console"
        worker = worker_facts(source) if source.type == "worker" else None
        self._emit(
            tab, kind, text=message.text, level=message.level, message=message, worker=worker
        )

    def _dialog(self, tab: Tab, event: cdp.Page.JavascriptDialogClosed) -> None:
        dialogs = tab.feature(Dialogs)
        for dialog in dialogs.since(dialogs.total - 1):
            self._emit(tab, "dialog", text=dialog.message, dialog=dialog)

    def _download(self, tab: Tab, number: int, url: str, name: str) -> None:
        self._emit(tab, "download", url, text=name, download=number)

    def _frame_changed(self, tab: Tab, change: FrameChange, frame: Frame) -> None:
        if change == "navigated" and frame is tab.main:
            self._emit(tab, "navigation")
        self._emit(tab, _FRAME_KINDS[change], frame.url, frame=frame.key)

    def _worker_changed(self, tab: Tab, worker: Target, has_started: bool) -> None:
        kind: EventKind = "worker" if has_started else "worker_closed"
        self._emit(tab, kind, worker.info.url, worker=worker_facts(worker))

    def _socket(self, tab: Tab, request_id: str) -> Json:
        if request_id not in self._sockets:
            row = next((each for each in reversed(tab.requests.log) if each.id == request_id), None)
            self._sockets[request_id] = {"url": row.url, "seq": row.seq} if row else {"url": ""}
        return self._sockets[request_id]

    def _socket_opened(self, tab: Tab, event: cdp.Network.WebSocketCreated) -> None:
        self._emit(tab, "websocket_opened", **self._socket(tab, event.request_id))

    def _socket_failed(self, tab: Tab, event: cdp.Network.WebSocketFrameError) -> None:
        self._socket(tab, event.request_id)["text"] = event.error_message

    def _socket_closed(self, tab: Tab, event: cdp.Network.WebSocketClosed) -> None:
        self._emit(tab, "websocket_closed", **self._socket(tab, event.request_id))
        del self._sockets[event.request_id]

    def _frame(
        self,
        tab: Tab,
        event: cdp.Network.WebSocketFrameReceived | cdp.Network.WebSocketFrameSent,
        direction: str,
    ) -> None:
        frame, payload = event.response, event.response.payload_data
        facts: Json = {"text" if frame.opcode == _TEXT_FRAME else "data": payload[:MAX_FRAME]}
        facts |= {"direction": direction, "truncated": len(payload) > MAX_FRAME}
        self._emit(tab, "websocket", **self._socket(tab, event.request_id) | facts)


@tool(EventsArguments)
async def web_events(engine: Engine, arguments: EventsArguments) -> NoResult:
    """Open a hook that queues the events of some kinds."""
    return await Events(engine, arguments).open()
