"""What happens in a tab, as it happens: the `web_events` tool."""

import time
from collections.abc import Awaitable, Callable, Iterator
from typing import Any, TypeVar

from ..._wire.arguments.base import NoResult
from ..._wire.arguments.hooks import EventKind, EventsArguments
from ..._wire.arguments.network import ConsoleRow
from ..._wire.codec import given
from ..._wire.page.navigation import without_credentials
from .. import cdp
from ..chromium.devtools import Json, Target
from ..core.registry import tool
from ..core.requests import Request
from ..core.tab import Tab
from ..engine import Engine
from ..input.dialogs import Dialogs
from ..logs.console import Console
from ..logs.network_log import kind_of
from .hooks import Hook

E = TypeVar("E", bound=cdp.Event)
T = TypeVar("T")

# In characters, or in those of a binary frame's base64.
MAX_FRAME = 1 << 20
_MAX_URL = 1 << 16
_TEXT_FRAME = 1


class Events(Hook):
    def __init__(self, engine: Engine, arguments: EventsArguments) -> None:
        super().__init__(engine, arguments, arguments.buffer)
        self._kinds = arguments.kinds
        self._sockets: dict[str, str] = {}

    def attach(self, tab: Tab, target: Target) -> Iterator[Awaitable[object]]:
        def on(event: type[E], handler: Callable[[Tab, E], None]) -> None:
            self.listen(target.session, event, lambda params: handler(tab, params))

        def subscribe(callbacks: list[Callable[[T], None]], call: Callable[[Tab, T], None]) -> None:
            def callback(value: T) -> None:
                call(tab, value)

            callbacks.append(callback)
            self.at_end(target.session, lambda: callbacks.remove(callback))

        if "response" in self._kinds:
            on(cdp.Network.ResponseReceived, self._answered)
        if "websocket" in self._kinds:
            on(cdp.Network.WebSocketCreated, self._socket_opened)
            on(cdp.Network.WebSocketClosed, self._socket_closed)
            on(cdp.Network.WebSocketFrameSent, lambda _, event: self._frame(tab, event, "sent"))
            on(cdp.Network.WebSocketFrameReceived, lambda _, e: self._frame(tab, e, "received"))
        on(cdp.Page.DownloadWillBegin, self._download)
        if target.type == "page":
            subscribe(tab.requests.on_start, self._started)
            subscribe(tab.requests.on_finish, self._finished)
            subscribe(tab.feature(Console).on_message, self._logged)
            on(cdp.Page.JavascriptDialogClosed, self._dialog)
            on(cdp.Page.FrameNavigated, lambda _, event: self._moved(tab, event.frame.id))
            on(
                cdp.Page.NavigatedWithinDocument,
                lambda _, event: self._moved(tab, event.frame_id),
            )
            if tab.opener and not self.is_opening and self.covers(tab.opener):
                self._emit(tab.opener, "popup", popup=tab.handle)
        yield from ()

    def _emit(self, tab: Tab, kind: EventKind, url: str | None = None, **facts: Any) -> None:
        if kind in self._kinds:
            shown = without_credentials(tab.url if url is None else url)[:_MAX_URL]
            self.push(tab, given(kind=kind, time=time.time(), url=shown, **facts))

    def _about(self, tab: Tab, kind: EventKind, request: Request, **facts: Any) -> None:
        facts |= {"method": request.request.method, "resource_type": kind_of(tab, request)}
        self._emit(tab, kind, request.url, seq=request.seq, **facts)

    def _started(self, tab: Tab, request: Request) -> None:
        self._about(tab, "request", request)

    def _answered(self, tab: Tab, event: cdp.Network.ResponseReceived) -> None:
        if request := tab.requests.open.get(event.request_id):
            self._about(tab, "response", request, status=event.response.status)

    def _finished(self, tab: Tab, request: Request) -> None:
        if request.redirected and request.response:
            self._about(tab, "response", request, status=request.response.status)
        elif request.error is not None:
            reason = request.blocked_reason
            text = f"blocked by policy ({reason})" if reason else request.error
            self._about(tab, "request_failed", request, text=text)

    def _logged(self, tab: Tab, message: ConsoleRow) -> None:
        kind: EventKind = "error" if message.thrown else "console"
        self._emit(tab, kind, text=message.text, level=message.level)

    def _dialog(self, tab: Tab, event: cdp.Page.JavascriptDialogClosed) -> None:
        dialogs = tab.feature(Dialogs)
        for dialog in dialogs.since(dialogs.total - 1):
            self._emit(tab, "dialog", text=dialog.message, dialog=dialog)

    def _download(self, tab: Tab, event: cdp.Page.DownloadWillBegin) -> None:
        self._emit(tab, "download", event.url, text=event.suggested_filename)

    def _moved(self, tab: Tab, frame_id: str) -> None:
        if frame_id == tab.main.id:
            self._emit(tab, "navigation")

    def _socket_opened(self, tab: Tab, event: cdp.Network.WebSocketCreated) -> None:
        self._sockets[event.request_id] = event.url

    def _socket_closed(self, tab: Tab, event: cdp.Network.WebSocketClosed) -> None:
        self._sockets.pop(event.request_id, None)

    def _frame(
        self,
        tab: Tab,
        event: cdp.Network.WebSocketFrameReceived | cdp.Network.WebSocketFrameSent,
        direction: str,
    ) -> None:
        frame, socket = event.response, event.request_id
        if socket not in self._sockets:
            # It was opened before the hook was.
            earlier = (each.url for each in tab.requests.log if each.id == socket)
            self._sockets[socket] = next(earlier, "")
        payload = frame.payload_data
        facts: Json = {"text" if frame.opcode == _TEXT_FRAME else "data": payload[:MAX_FRAME]}
        facts |= {"direction": direction, "truncated": len(payload) > MAX_FRAME}
        self._emit(tab, "websocket", self._sockets[socket], **facts)


@tool(EventsArguments)
async def web_events(engine: Engine, arguments: EventsArguments) -> NoResult:
    """Open a hook that queues the events of some kinds."""
    return await Events(engine, arguments).open()
