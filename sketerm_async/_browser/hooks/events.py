"""What happens in a page, as an async iterator."""

import base64
from collections import deque
from typing import Any, Literal, Self, get_args

import anyio
import anyio.lowlevel
import msgspec

import sketerm_async

from ..._wire.arguments.hooks import EventKind, WorkerFacts
from ..._wire.arguments.requests import RequestFacts, ResponseFacts
from ..._wire.codec import parse
from ..._wire.errors import InvalidArgsError
from ..._wire.network.kinds import ResourceType
from ..._wire.network.transfer import Transfer
from ..._wire.page.dialogs import Dialog
from ..._wire.public import public
from ..base.frames import frame_of
from ..network.downloads import StartedDownload
from ..network.logs import ConsoleMessage
from ..network.requests import Request, Response
from .hook import Hook, Item
from .workers import Worker

_PLAYWRIGHT_NAMES = {
    "pageerror": "error",
    "requestfailed": "request_failed",
    "requestfinished": "request_finished",
    "framenavigated": "navigation",
    "frameattached": "frame_attached",
    "framedetached": "frame_detached",
}


@public
class PageEvent(msgspec.Struct, frozen=True, kw_only=True):
    """An event from `events` or `expect_event`. Fields that do not apply to its `kind` are None."""

    kind: EventKind
    page: "sketerm_async.Page"
    time: float
    """When it happened, in seconds since the epoch."""
    url: str
    """The URL of the request, download, WebSocket, frame or worker, or else of the page."""
    method: str | None = None
    resource_type: ResourceType | None = None
    status: int | None = None
    seq: int | None = None
    """A number shared by the events of one request or WebSocket, and its `page.network()` row."""
    text: str | None = None
    """A console message, an error, a failure's cause, a file's name, or a WebSocket message."""
    level: str | None = None
    dialog: Dialog | None = None
    """The dialog, with the answer that it got."""
    popup: "sketerm_async.Page | None" = None
    data: bytes | None = None
    """A binary WebSocket message."""
    direction: Literal["sent", "received"] | None = None
    truncated: bool = False
    """Whether a WebSocket message was truncated, which happens at about 1 MB."""
    request: Request | None = None
    response: Response | None = None
    """The response, once its status and headers have arrived."""
    transfer: Transfer | None = None
    """The request's sizes, times and error, once it has finished or failed."""
    message: ConsoleMessage | None = None
    """The details of a console message or an uncaught error."""
    download: StartedDownload | None = None
    frame: "sketerm_async.Frame | None" = None
    worker: Worker | None = None
    """The worker that started or ended, or that caused a console message or an error."""
    opener: "sketerm_async.Page | None" = None
    """For a `page` event, the page that opened the new one."""

    def __repr__(self) -> str:
        # Text and queries can hold tokens.
        return f"<PageEvent {self.kind} {self.url.partition('?')[0]!r}>"


@public
class EventStream:
    """The events of an `events` block, oldest first. Read them with `async for`.

    Iteration ends after the block ends or the page closes, once the buffered events are read.
    """

    def __init__(self, hook: Hook, buffer: int) -> None:
        self._hook = hook
        self._hook.on_item = self._add
        self._hook.on_end = self._end
        self._events: deque[PageEvent] = deque(maxlen=buffer)
        self._overflow = 0
        self._has_ended = False
        self._changed = anyio.Event()

    @property
    def dropped(self) -> int:
        """How many events were lost because the buffer was full. The oldest are dropped first."""
        return self._overflow + self._hook.dropped

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> PageEvent:
        await anyio.lowlevel.checkpoint()
        while not (self._events or self._has_ended):
            await self._changed.wait()
        if self._events:
            return self._events.popleft()
        if self._hook.failure:
            raise self._hook.failure.copy()
        raise StopAsyncIteration

    async def drain(self) -> list[PageEvent]:
        """Remove and return all events that have happened so far, without waiting for more."""
        await self._hook.catch_up()
        events = list(self._events)
        self._events.clear()
        return events

    def _add(self, item: Item) -> None:
        self._overflow += len(self._events) == self._events.maxlen
        self._events.append(read_event(self._hook, item))
        self._wake()

    def _end(self) -> None:
        self._has_ended = True
        self._wake()

    def _wake(self) -> None:
        self._changed.set()
        self._changed = anyio.Event()


def read_event(hook: Hook, item: Item) -> PageEvent:
    fields = {name: value for name, value in item.items() if name != "page_url"}
    page = hook.page_of(item)
    fields["page"] = page.face
    if "popup" in item:
        popup = hook.page_of(item, "popup")
        popup.opened_by(page)
        fields["popup"] = popup.face
    if "opener" in item:
        opener = hook.page_of(item, "opener")
        page.opened_by(opener)
        fields["opener"] = opener.face
    if "request" in item:
        request = fields["request"] = Request(page, parse(item["request"], RequestFacts))
        if "response" in item:
            fields["response"] = Response(request, parse(item["response"], ResponseFacts))
    if "transfer" in item:
        fields["transfer"] = parse(item["transfer"], Transfer)
    if "message" in item:
        fields["message"] = parse(item["message"], ConsoleMessage)
    if "download" in item:
        fields["download"] = StartedDownload(page, item["download"], item["url"], item["text"])
    if "frame" in item:
        fields["frame"] = frame_of(page, item["frame"])
    if "worker" in item:
        fields["worker"] = Worker(page, parse(item["worker"], WorkerFacts))
    if "dialog" in item:
        fields["dialog"] = parse(item["dialog"], Dialog)
    if "resource_type" in item:
        fields["resource_type"] = ResourceType(item["resource_type"])
    if "data" in item:
        fields["data"] = base64.b64decode(item["data"])
    return PageEvent(**fields)


def check_kinds(kinds: tuple[Any, ...]) -> frozenset[Any]:
    known = get_args(EventKind)
    chosen = [
        _PLAYWRIGHT_NAMES.get(kind, kind) if isinstance(kind, str) else kind for kind in kinds
    ]
    if unknown := [kind for kind in chosen if kind not in known]:
        raise InvalidArgsError(f"the kinds of event are {', '.join(known)}, not {unknown[0]!r}")
    return frozenset(chosen or known)
