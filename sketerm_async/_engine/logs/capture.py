"""Copying a tab's exchanges into its capture, without holding up or changing any of them.

Two sources give a body's exact bytes. The network process keeps whole responses, also past a
navigation, but only until its buffer is full. The renderer streams one of any length as it comes,
but only if asked before it has ended. So each body is streamed, and fetched whole if that was late.
"""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Mapping
from typing import Any

from ..._wire.arguments.facts import LoadResult
from ..._wire.arguments.opening import OpenOptions, OpenResult
from ..._wire.errors import SketermError
from ..._wire.network.capture_store import CaptureStore, Entry, header
from ..._wire.page.navigation import without_credentials
from .. import cdp
from ..chromium.devtools import Session, Target
from ..core.raw_headers import header_pairs
from ..core.requests import Request
from ..core.tab import Feature, LoadArguments, Tab
from .bodies import LARGEST_WHOLE, RENDERER_WAIT, Bodies, as_sent
from .network_log import kind_of


class _BodyCopy:
    """One exchange on its way into the store."""

    def __init__(self, store: CaptureStore, entry: Entry, request: Request) -> None:
        self.store, self.entry, self.request = store, entry, request
        self.session = request.target.session
        self.delivered = 0
        self.streaming = False
        self._missed = 0
        self._early: list[bytes] = []
        self._steps: list[asyncio.Future[Any]] = []
        self._posted: asyncio.Future[cdp.PostedBody] | None = None
        if request.request.body is None:
            # Asked at once: it is gone with the document, and a redirect replaces it.
            self._posted = self.session.send(cdp.Network.GetRequestPostData(request.id))

    def answered(self, tab: Tab) -> bool:
        """Hand the response's head to the store, once. False if it does not want the exchange."""
        if self.store.holds(self.entry):
            return True
        response, sent = self.request.response, self.request.request
        headers = header_pairs(response.headers) if response else []
        if not self.store.answered(self.entry, self.request.status or 0, headers):
            return False
        self.entry.request.describe(header(header_pairs(sent.headers), "content-type"))
        if self._posted:
            self._steps.append(tab.tasks.start(self._take_posted(self._posted)))
        elif body := sent.body:
            self.store.add(self.entry, self.entry.request, body)
        if self.request.finished is None:
            start = self.session.send(cdp.Network.StreamResourceContent(self.request.id))
            self._steps.append(tab.tasks.start(self._stream(start)))
        return True

    def received(self, event: cdp.Network.DataReceived) -> None:
        self.delivered += event.data_length
        if event.data is None:
            self._missed += event.data_length
        elif self.streaming:
            self.store.add(self.entry, self.entry.response, event.data)
        elif not self._missed or not all(step.done() for step in self._steps):
            self._early.append(event.data)

    async def complete(self, tab: Tab) -> None:
        request, body = self.request, self.entry.response
        if self._steps:
            await asyncio.wait(self._steps, timeout=RENDERER_WAIT)
        for step in self._steps:
            step.cancel()
        bodies = tab.feature(Bodies)
        # A redirect's id has passed to the next hop.
        wanted = request.response and not request.redirected and not body.size
        if (held := bodies.held(request)) is not None and not request.error:
            self.store.add(self.entry, body, held[body.size :])
        elif wanted and (reply := await bodies.fetch(request)):
            # Of a request that was cut off, the page may have been given only a part.
            sent = as_sent(reply, 0 if request.error else self.delivered, body.charset)
            self.store.add(self.entry, body, sent or bytes(reply))
            if sent is None:
                body.size, body.cut = self.delivered, "unknown"
        if wanted and not body.size and not request.error and self._has_body():
            body.cut = "no_memory"
        if body.size < self.delivered:
            body.size, body.cut = self.delivered, "no_memory" if body.cut == "none" else body.cut

    def _has_body(self) -> bool:
        announced = header(self.entry.headers, "content-length").strip("0 ")
        bodiless = self.entry.method == "HEAD" or self.entry.status in (204, 205, 304)
        return not bodiless and (bool(announced) or self.request.size > LARGEST_WHOLE)

    async def _stream(self, asked: asyncio.Future[cdp.BufferedBody]) -> None:
        with contextlib.suppress(SketermError):
            start = (await asked).buffered_data
            if len(start) >= self._missed:
                self.streaming = True
                self.store.add(self.entry, self.entry.response, b"".join([start, *self._early]))
        self._early.clear()

    async def _take_posted(self, asked: asyncio.Future[cdp.PostedBody]) -> None:
        body = self.entry.request
        body.cut = "no_memory"
        with contextlib.suppress(SketermError):
            data = bytes(await asked)
            body.cut = "none"
            self.store.add(self.entry, body, data)


class Capture(Feature):
    """`borrowed` marks a store that was not asked for at the open, and lasts for one wait."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.store: CaptureStore | None = None
        self.borrowed = False
        self.filter: Mapping[str, Any] | None = None
        self._taps: dict[str, _BodyCopy] = {}
        self._watched: set[str] = set()
        self._last: asyncio.Future[None] | None = None

    async def configure(self, arguments: OpenOptions) -> None:
        self.filter = arguments.capture
        self.restart()

    def inherit(self, opener: Tab) -> None:
        self.filter = opener.feature(Capture).filter
        self.restart()

    def restart(self) -> None:
        """Forget all that was captured, and go back to what the open asked for."""
        self.store = None if self.filter is None else CaptureStore(self.filter)
        self.borrowed = False
        self._taps.clear()
        self.apply()

    def attach(self, target: Target) -> None:
        if self.store and self.store.active:
            self._watch(target)

    async def loaded(self, arguments: LoadArguments, result: LoadResult) -> None:
        if self.store and isinstance(result, OpenResult):
            result.capture_active, result.capture = True, self.store.echo

    def apply(self) -> None:
        """Have Chromium keep bodies while the capture is active, and only then."""
        self.tab.feature(Bodies).keep(self, on=bool(self.store and self.store.active))
        for target in self.tab.targets.values():
            self.attach(target)

    def _watch(self, target: Target) -> None:
        session = target.session
        if not self._watched:
            self.tab.requests.on_start.append(self._started)
            self.tab.requests.on_finish.append(self._finished)
        if session.id not in self._watched:
            self._watched = self._watched & self.tab.targets.keys() | {session.id}
            session.on(cdp.Network.ResponseReceived, lambda event: self._answered(event, session))
            session.on(cdp.Network.DataReceived, lambda event: self._received(event, session))

    async def caught_up(self) -> None:
        """Wait until every exchange that has ended has its cursor."""
        self.tab.requests.busy()
        if self._last:
            await asyncio.wait([self._last])

    def _started(self, request: Request) -> None:
        if self.store:
            entry = Entry(
                seq=request.seq,
                url=without_credentials(request.url),
                method=request.request.method,
                type=kind_of(self.tab, request),
            )
            if self.store.begin(entry):
                self._taps[request.id] = _BodyCopy(self.store, entry, request)

    def _answered(self, event: cdp.Network.ResponseReceived, session: Session) -> None:
        if tap := self._taps.get(event.request_id):
            tap.session = session
            if not tap.answered(self.tab):
                del self._taps[event.request_id]

    def _received(self, event: cdp.Network.DataReceived, session: Session) -> None:
        if tap := self._taps.get(event.request_id):
            # The document of a frame in another process arrives there.
            tap.session = session
            tap.received(event)

    def _finished(self, request: Request) -> None:
        if tap := self._taps.pop(request.id, None):
            if request.blocked_reason or request.error in ("", "net::ERR_BLOCKED_BY_CLIENT"):
                tap.store.discard(tap.entry)
            elif tap.answered(self.tab):
                tap.entry.error = request.error
                tap.entry.duration = (request.finished or 0) - request.started
                self._last = self.tab.tasks.start(self._file(tap, self._last))

    async def _file(self, tap: _BodyCopy, earlier: asyncio.Future[None] | None) -> None:
        await tap.complete(self.tab)
        if earlier:
            await asyncio.wait([earlier])
        tap.store.finish(tap.entry)
        self.tab.notify()
