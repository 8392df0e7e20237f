"""Pausing the responses to a tab's own loads, to take or change one before Chromium shows it."""

import contextlib
import sys
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterable

import msgspec

from ..._wire.page.navigation import Navigation, Outcome
from .. import cdp
from ..chromium.devtools import Session, read_stream
from ..core.tab import Feature, Tab
from ..tasks import TaskGroup

# They describe the bytes on the wire, and Chromium is given the decoded body.
_WIRE_HEADERS = ("content-encoding", "content-length", "transfer-encoding")

Headers = Iterable[tuple[str, str]]


class Paused:
    """A request or a response that waits. One of `proceed`, `fulfill` and `abort` must follow."""

    def __init__(self, session: Session, event: cdp.Fetch.RequestPaused) -> None:
        self._session, self._event, self._id = session, event, event.request_id
        self.url = event.request.url
        self.status = event.response_status_code or 0
        self.headers = tuple((each.name, each.value) for each in event.response_headers)
        self.by_name = {name.lower(): value for name, value in self.headers}

    async def read(self, limit: int) -> bytes:
        """The body, to its end or to one byte past `limit`. Raises `DevToolsError` if it breaks."""
        async with contextlib.aclosing(self.chunks(limit + 1)) as chunks:
            return b"".join([chunk async for chunk in chunks])

    async def chunks(self, most: int = sys.maxsize) -> AsyncGenerator[bytes]:
        """The body as it comes, up to `most` bytes."""
        body = await self._session.send(cdp.Fetch.TakeResponseBodyAsStream(self._id))
        async with contextlib.aclosing(read_stream(self._session, body.stream, most)) as parts:
            async for part in parts:
                yield part

    def proceed(self, headers: Headers | None = None, status: int | None = None) -> None:
        if headers is None:
            self._session.post(cdp.Fetch.ContinueRequest(self._id))
        else:
            entries = cdp.header_entries(headers)
            self._session.post(cdp.Fetch.ContinueResponse(self._id, status or self.status, entries))

    def proceed_with(self, added: dict[str, str]) -> None:
        """Send a request with more headers. They do not follow a redirect."""
        entries = cdp.header_entries((self._event.request.headers | added).items())
        self._session.post(cdp.Fetch.ContinueRequest(self._id, headers=entries))

    def fulfill(self, status: int, headers: Headers, body: bytes) -> None:
        phrase = self._event.response_status_text if status == self.status else None
        self._session.post(fulfilment(self._id, status, headers, body, phrase))

    def abort(self) -> None:
        """End the load. The tab keeps its document."""
        self._session.post(cdp.Fetch.FailRequest(self._id, "Aborted"))

    def in_place_of(self, navigation: Navigation) -> Navigation:
        """What the load that was aborted for this response would have been."""
        return msgspec.structs.replace(
            navigation,
            outcome=Outcome.HTTP_ERROR if self.status >= 400 else Outcome.PAGE,
            error=None,
            status=self.status,
            status_text=self._event.response_status_text,
            headers=self.headers,
            content_type=self.by_name.get("content-type", "").partition(";")[0].strip().lower()
            or None,
        )


def fulfilment(
    request_id: str, status: int, headers: Headers, body: bytes, phrase: str | None
) -> cdp.Fetch.FulfillRequest:
    """The command that answers a paused request with a decoded body."""
    kept = cdp.header_entries(pair for pair in headers if pair[0].lower() not in _WIRE_HEADERS)
    command = cdp.Fetch.FulfillRequest(request_id, status, kept, body)
    # Chromium refuses a status that it has no words for.
    command.response_phrase = phrase or _phrase(status)
    return command


def _phrase(status: int) -> str:
    from http.client import responses

    return responses.get(status, "Unknown")


Handler = Callable[[Paused], Awaitable[None]]


class Responses(Feature):
    """Pausing stays on once it was used, since switching it costs more than it does."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self._stages: list[str] = []
        self._on_response: Handler | None = None
        self._on_request: Callable[[Paused], None] | None = None
        self._handling = tab.tasks

    @contextlib.asynccontextmanager
    async def handled_by(
        self, on_response: Handler, on_request: Callable[[Paused], None] | None = None
    ) -> AsyncIterator[None]:
        """In the block, the main frame's final responses, and perhaps its requests, go to these."""
        await self._pause_at("Response", *(["Request"] if on_request else []))
        self._on_response, self._on_request = on_response, on_request
        async with TaskGroup(self.tab.tasks) as self._handling:
            try:
                yield
            finally:
                self._on_response = self._on_request = None

    async def _pause_at(self, *stages: str) -> None:
        if len(stages) <= len(self._stages):
            return
        is_first, self._stages = not self._stages, list(stages)
        patterns = [cdp.RequestPattern(None, "Document", each) for each in stages]
        enabled = self.tab.session.send(cdp.Fetch.Enable(patterns=patterns))
        # A tab that has shown a page may be too busy to answer, which its next load finds out.
        if is_first:
            self.tab.session.on(cdp.Fetch.RequestPaused, self._paused)
            await enabled

    def _paused(self, event: cdp.Fetch.RequestPaused) -> None:
        paused = Paused(self.tab.session, event)
        if event.frame_id != self.tab.main.id or event.is_redirect or event.response_error_reason:
            paused.proceed()
        elif paused.status and self._on_response:
            self._handling.start(_handle(self._on_response, paused))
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
