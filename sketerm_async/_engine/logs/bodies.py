"""Keeping a tab's response bodies, and getting their own bytes back.

The network process gives the bytes. A response that it does not hold comes from the renderer,
which has decoded it: by its declared character set, or else as Windows-1252.
"""

import asyncio
import contextlib
from collections.abc import Callable, Hashable

from msgspec.structs import replace

from ..._wire.charsets import charset_of, codec_for
from ..._wire.codec import MAX_MESSAGE_BYTES, encode
from ..._wire.errors import SketermError
from ..._wire.network.capture import MIB
from ..._wire.network.capture_bodies import as_received
from ..._wire.package_files import text_beside
from ..._wire.page.fetching import NO_BODY_STATUSES
from .. import cdp
from ..chromium.devtools import Target
from ..core.realms import call_in_own_world
from ..core.requests import Request, usual_buffer
from ..core.tab import Feature, Tab

# JSON can make six bytes of one, and a message past the limit ends the connection.
LARGEST_WHOLE = MAX_MESSAGE_BYTES // 6 - MIB
_MAX_KEPT = 128 * MIB
_BUFFERED = cdp.Network.Enable(
    max_total_buffer_size=_MAX_KEPT,
    max_resource_buffer_size=LARGEST_WHOLE,
    max_post_data_size=MIB,
    # Network.configureDurableMessages would take away the renderer's own buffer.
    enable_durable_messages=True,
)
# A page that spins or shows a dialog answers nothing.
RENDERER_WAIT = 5.0
_FIRST_POLL, _STALLED_POLL, _SLOWEST_POLL = 0.05, 0.4, 1.0
_READ_COPIES = 'Response.prototype[Symbol.for("sketerm.readCopies")](%s, %d)'


class Bodies(Feature):
    """Chromium keeps every body while anything wants them, and otherwise only the last few."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self._wanted_by: set[Hashable] = set()
        self._watched: set[str] = set()
        # By request id: mocked bodies, and those that the page never read.
        self._held: dict[str, bytes] = {}
        self._held_size = 0

    def keep(self, user: Hashable = "the rest of the tab's life", *, on: bool = True) -> None:
        before = bool(self._wanted_by)
        (self._wanted_by.add if on else self._wanted_by.discard)(user)
        # Setting the buffer empties it, so that is done only for a change.
        if before != bool(self._wanted_by):
            for target in self.tab.targets.values():
                if before:
                    target.session.post(
                        replace(usual_buffer(target), enable_durable_messages=False)
                    )
                else:
                    self.attach(target)

    def attach(self, target: Target) -> None:
        if not self._wanted_by:
            return
        target.session.post(_BUFFERED)
        if target.session.id not in self._watched:
            self._watched = self._watched & self.tab.targets.keys() | {target.session.id}
            target.session.on(cdp.Network.ResponseReceived, self._answered)
            script = text_beside(__file__, "unread.js")
            target.session.post(
                cdp.Page.AddScriptToEvaluateOnNewDocument(script, run_immediately=True)
                if target.has_document
                else cdp.Runtime.Evaluate(script, silent=True)
            )

    def hold(self, request_id: str, body: bytes) -> None:
        self._held_size += len(body) - len(self._held.pop(request_id, b""))
        self._held[request_id] = body
        while self._held_size > _MAX_KEPT or len(self._held) > (self.tab.requests.log.maxlen or 0):
            self._held_size -= len(self._held.pop(next(iter(self._held))))

    def held(self, request: Request) -> bytes | None:
        return None if request.redirected else self._held.get(request.id)

    async def fetch(self, request: Request) -> cdp.Body | None:
        """What DevTools has for a request that has ended."""
        if max(request.delivered, request.size) > LARGEST_WHOLE:
            return None
        # A frame's document arrives in the frame's own process, and the page's session outlasts it.
        targets = (request.target, *self.tab.targets.values())
        for session in dict.fromkeys(target.session for target in targets):
            with contextlib.suppress(SketermError, TimeoutError):
                async with asyncio.timeout(RENDERER_WAIT):
                    return await session.send(cdp.Network.GetResponseBody(request.id))
        return None

    async def read(self, request: Request, *, or_text: bool = False) -> bytes | None:
        """The body of a request that has ended, or None if it is gone.

        With `or_text`, one whose bytes cannot be told is its text in UTF-8.
        """
        if (held := self.held(request)) is not None:
            return held
        if request.method == "HEAD" or request.status in NO_BODY_STATUSES:
            return b""
        reply = await self.fetch(request)
        if reply is None or (request.delivered and not reply.body):
            return b"" if request.is_empty else None
        length = 0 if request.error else request.delivered
        body = as_sent(reply, length, charset_of(request.response_header("content-type")))
        if body is None and request is self.tab.loads.shown.request:
            with contextlib.suppress(SketermError):
                charset = await self.tab.main.evaluate("document.characterSet")
                body = as_sent(reply, length, charset.result.value)
        return bytes(reply) if body is None and or_text else body

    def _answered(self, event: cdp.Network.ResponseReceived) -> None:
        request = self.tab.requests.open.get(event.request_id)
        if request and request.may_go_unread:
            self.tab.tasks.start(self._end_if_unread(request))

    async def _end_if_unread(self, request: Request) -> None:
        pause, is_stalled = _FIRST_POLL, False
        while not await self.tab.until(lambda: bool(request.finished), timeout=pause):
            if not self._wanted_by:
                return
            body, pause = self.held(request), min(pause * 2, _SLOWEST_POLL)
            if body is None:
                # The network process answers only once it has the whole body.
                with contextlib.suppress(SketermError):
                    asked = cdp.Network.GetResponseBody(request.id)
                    body = bytes(await request.target.session.send(asked)) or None
            if (body is not None or request.is_empty) and not request.finished:
                self.hold(request.id, body or b"")
                self.tab.requests.complete(request, len(body or b""))
            elif pause >= _STALLED_POLL and not (is_stalled or request.finished):
                is_stalled = True
                await self._read_a_copy(request)

    async def _read_a_copy(self, request: Request) -> None:
        """A large body stops arriving when the buffers are full. The page keeps its own copy."""
        reading = _READ_COPIES % (encode(request.url.partition("#")[0]).decode(), LARGEST_WHOLE)
        frame = self.tab.frames.by_id.get(request.frame_id)
        with contextlib.suppress(SketermError):
            if frame and request.target.has_document:
                await call_in_own_world(frame, cdp.Runtime.CallFunctionOn(f"() => {reading}"))
            else:
                await request.target.session.send(cdp.Runtime.Evaluate(reading, silent=True))


def as_sent(reply: cdp.Body, length: int, charset: str) -> bytes | None:
    """Undo the decoding of a response of `length` bytes, 0 if unknown. None if that cannot be."""
    data = bytes(reply)
    if reply.base64_encoded or length in (0, len(data)):
        return data
    text: str = reply.body
    ways: tuple[Callable[[], bytes], ...] = (
        lambda: text.encode(codec_for(charset)),
        lambda: f"\ufeff{text}".encode(codec_for(charset)),
        lambda: text.encode("utf-8-sig"),
        lambda: as_received(data),
    )
    for way in ways:
        with contextlib.suppress(UnicodeError):
            if len(sent := way()) == length:
                return sent
    return data if data.isascii() else None
