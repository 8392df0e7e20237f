"""Pausing the responses to a tab's own loads, to take or change one before Chromium shows it."""

import asyncio
import base64
import contextlib
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterable

import msgspec

from ..._wire.page.fetching import REDIRECT_STATUSES
from ..._wire.page.navigation import Navigation, Outcome
from ..chromium.devtools import Json, Session, bytes_in, read_stream
from ..core.tab import Feature, Tab

_CHUNK = 1 << 20
# They describe the bytes on the wire, and Chromium is given the decoded body.
WIRE_HEADERS = ("content-encoding", "content-length", "transfer-encoding")

Headers = Iterable[tuple[str, str]]


class Paused:
    """A request or a response that waits. One of `proceed`, `fulfill` and `abort` must follow."""

    def __init__(self, session: Session, event: Json) -> None:
        self._session, self._event = session, event
        self._id = {"requestId": event["requestId"]}
        self.url: str = event["request"]["url"]
        self.status: int = event.get("responseStatusCode", 0)
        self.headers = tuple((h["name"], h["value"]) for h in event.get("responseHeaders", ()))
        self.by_name = {name.lower(): value for name, value in self.headers}

    async def read(self, limit: int) -> bytes:
        """The body, to its end or to one byte past `limit`. Raises `DevToolsError` if it breaks."""
        stream = await self._session.send("Fetch.takeResponseBodyAsStream", self._id)
        handle, body = {"handle": stream["stream"]}, bytearray()
        try:
            while len(body) <= limit:
                size = min(_CHUNK, limit + 1 - len(body))
                part = await self._session.send("IO.read", {**handle, "size": size})
                body += bytes_in(part, "data")
                if part["eof"]:
                    break
        finally:
            self._session.post("IO.close", handle)
        return bytes(body)

    async def chunks(self) -> AsyncGenerator[bytes]:
        """The whole body, as it comes."""
        stream = await self._session.send("Fetch.takeResponseBodyAsStream", self._id)
        async with contextlib.aclosing(read_stream(self._session, stream["stream"])) as parts:
            async for part in parts:
                yield part

    def proceed(self, headers: Headers | None = None) -> None:
        if headers is None:
            self._session.post("Fetch.continueRequest", self._id)
        else:
            self._session.post("Fetch.continueResponse", self._answer(self.status, headers))

    def proceed_with(self, added: dict[str, str]) -> None:
        """Send a request with more headers. They do not follow a redirect."""
        headers = (self._event["request"]["headers"] | added).items()
        listed = [{"name": name, "value": value} for name, value in headers]
        self._session.post("Fetch.continueRequest", {**self._id, "headers": listed})

    def fulfill(self, status: int, headers: Headers, body: bytes) -> None:
        kept = [pair for pair in headers if pair[0].lower() not in WIRE_HEADERS]
        answer = self._answer(status, kept) | {"body": base64.b64encode(body).decode()}
        self._session.post("Fetch.fulfillRequest", answer)

    def abort(self) -> None:
        """End the load. The tab keeps its document."""
        self._session.post("Fetch.failRequest", {**self._id, "errorReason": "Aborted"})

    def in_place_of(self, navigation: Navigation) -> Navigation:
        """What the load that was aborted for this response would have been."""
        return msgspec.structs.replace(
            navigation,
            outcome=Outcome.HTTP_ERROR if self.status >= 400 else Outcome.PAGE,
            error=None,
            status=self.status,
            status_text=self._event.get("responseStatusText"),
            headers=self.headers,
            content_type=self.by_name.get("content-type", "").partition(";")[0].strip().lower()
            or None,
        )

    def _answer(self, status: int, headers: Headers) -> Json:
        listed = [{"name": name, "value": value} for name, value in headers]
        return {**self._id, "responseCode": status, "responseHeaders": listed}


Handler = Callable[[Paused], Awaitable[None]]


class Responses(Feature):
    """Pausing stays on once it was used, since switching it costs more than it does."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self._stages: list[str] = []
        self._on_response: Handler | None = None
        self._on_request: Callable[[Paused], None] | None = None
        self._tasks: list[asyncio.Task[None]] = []

    @contextlib.asynccontextmanager
    async def handled_by(
        self, on_response: Handler, on_request: Callable[[Paused], None] | None = None
    ) -> AsyncIterator[None]:
        """In the block, the main frame's final responses, and perhaps its requests, go to these."""
        await self._pause_at("Response", *(["Request"] if on_request else []))
        self._on_response, self._on_request = on_response, on_request
        try:
            yield
        finally:
            self._on_response = self._on_request = None
            while self._tasks:
                self._tasks.pop().cancel()

    async def _pause_at(self, *stages: str) -> None:
        if len(stages) <= len(self._stages):
            return
        is_first, self._stages = not self._stages, list(stages)
        patterns = [{"resourceType": "Document", "requestStage": each} for each in stages]
        enabled = self.tab.session.send("Fetch.enable", {"patterns": patterns})
        # A tab that has shown a page may be too busy to answer, which its next load finds out.
        if is_first:
            self.tab.session.on("Fetch.requestPaused", self._paused)
            await enabled

    def _paused(self, event: Json) -> None:
        paused = Paused(self.tab.session, event)
        moves = paused.status in REDIRECT_STATUSES and "location" in paused.by_name
        if event["frameId"] != self.tab.main.id or moves or "responseErrorReason" in event:
            paused.proceed()
        elif paused.status and self._on_response:
            self._tasks.append(self.tab.spawn(_handle(self._on_response, paused)))
        elif not paused.status and self._on_request:
            self._on_request(paused)
        else:
            paused.proceed()


async def _handle(handler: Handler, paused: Paused) -> None:
    try:
        await handler(paused)
    except BaseException:
        paused.abort()
        raise
