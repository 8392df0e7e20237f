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
    """One thing that happened in `page`. A field that its `kind` has no use for is None."""

    kind: EventKind
    page: "sketerm_async.Page"
    time: float
    """Seconds since the epoch."""
    url: str
    """That of the request, download, socket, frame or worker, or else the page's."""
    method: str | None = None
    resource_type: ResourceType | None = None
    status: int | None = None
    seq: int | None = None
    """Ties the events of a request or a socket together, and to its row in `page.network()`."""
    text: str | None = None
    """A console line, an error, why a request or socket failed, a file's name, or a text frame."""
    level: str | None = None
    dialog: Dialog | None = None
    """With the answer that it got."""
    popup: "sketerm_async.Page | None" = None
    data: bytes | None = None
    """A binary frame."""
    direction: Literal["sent", "received"] | None = None
    truncated: bool = False
    """Whether a frame was cut, which happens at about 1 MB."""
    request: Request | None = None
    response: Response | None = None
    """Once its status and headers have come."""
    transfer: Transfer | None = None
    """Once the request has finished or failed."""
    message: ConsoleMessage | None = None
    """A console line or an error in full."""
    download: StartedDownload | None = None
    frame: "sketerm_async.Frame | None" = None
    worker: Worker | None = None
    """Also that of a console line or an error, if a worker caused it."""
    opener: "sketerm_async.Page | None" = None
    """For a new page, the one that opened it."""

    def __repr__(self) -> str:
        # Text and queries can hold tokens.
        return f"<PageEvent {self.kind} {self.url.partition('?')[0]!r}>"


@public
class EventStream:
    """The events of an `events` block, oldest first, for `async for`.

    It ends with the block or its page, once all that is buffered has been read.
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
        """How many events were pushed out of the full buffer, the oldest first."""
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
        """Take all the events that have happened by now, without waiting for more."""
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
