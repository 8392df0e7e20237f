"""A page's request and its response: the same two classes wherever one shows."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl

import msgspec

import sketerm_async

from ..._wire import charsets
from ..._wire.arguments.requests import (
    RequestArguments,
    RequestFacts,
    RequestPart,
    RequestResult,
    ResponseFacts,
)
from ..._wire.codec import decode, parse
from ..._wire.errors import FailedError, NavigationError
from ..._wire.network.kinds import ResourceType
from ..._wire.network.transfer import Transfer
from ..._wire.page.navigation import Certificate
from ..._wire.public import public
from ..base.core import PageCore
from ..base.frames import frame_of
from ..base.structuring import structure


@public
class Request:
    """A request that a page made. Each hop of a redirect is a separate one. Engine only.

    Two objects for the same request are equal. The async methods work while the page is open and
    the request is among its last 1,000.
    """

    def __init__(self, page: PageCore, facts: RequestFacts) -> None:
        self._page, self._key, self._frame = page, facts.key, facts.frame
        self.url: str = facts.url
        self.method: str = facts.method
        self.headers: Mapping[str, str] = facts.headers
        """The headers by lower-case name. `all_headers` also has those that Chromium adds later."""
        self.body: bytes | None = facts.body
        """The request's body, or None for a file upload or a large body. See `read_body`."""
        self.resource_type: ResourceType = facts.resource_type
        self.kind: str = facts.kind
        """Chromium's more specific type, such as `"fetch"`, `"xhr"` or `"eventsource"`."""
        self.by_service_worker: bool = facts.by_service_worker
        """Whether the page's service worker made the request."""
        self.seq: int | None = facts.seq
        """The request's number in `page.network()`. An intercepted request may have none yet."""
        earlier = facts.redirected_from
        self.redirected_from: Request | None = Request(page, earlier) if earlier else None
        """The request that was answered with a redirect to this one."""

    def __repr__(self) -> str:
        # A query can hold tokens.
        return f"<{type(self).__name__} {self.method} {self.url.partition('?')[0]!r}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Request) and (other._page, other._key) == (self._page, self._key)

    def __hash__(self) -> int:
        return hash((self._page, self._key))

    @property
    def page(self) -> "sketerm_async.Page":
        """The page or popup that made the request."""
        return self._page.face

    @property
    def frame(self) -> "sketerm_async.Frame | None":
        """The frame that made the request, or that it loads. None for a worker or a WebSocket."""
        return None if self._frame is None else frame_of(self._page, self._frame)

    @property
    def is_navigation(self) -> bool:
        """Whether the request loads the document of the page or of a frame."""
        return self.resource_type in (ResourceType.DOCUMENT, ResourceType.SUBDOCUMENT)

    def header(self, name: str) -> str | None:
        """Return one of `headers`, or None. The name's case is ignored."""
        return self.headers.get(name.lower())

    def json(self, *, into: Any = None) -> Any:
        """Parse the body as JSON, or into the type `into`. Raises `FailedError` if that fails."""
        return read_json(self._whole_body(), into)

    def form(self) -> list[tuple[str, str]]:
        """Parse the body as a URL-encoded form, into name and value pairs."""
        return parse_qsl(self._whole_body().decode(errors="replace"), keep_blank_values=True)

    async def read_body(self, *, timeout: float | None = None) -> bytes:
        """Return the body, even a large one. It never has the content of a file from disk."""
        return (await self._ask("request_body", timeout)).body if self.body is None else self.body

    async def all_headers(self, *, timeout: float | None = None) -> tuple[tuple[str, str], ...]:
        """Wait for the response, and return the request's headers as sent, cookies included."""
        return (await self._ask("request_headers", timeout)).headers

    async def response(self, *, timeout: float | None = None) -> "Response | None":
        """Wait for the response's status and headers. Returns None if the request fails first."""
        found = await self._ask("response", timeout)
        if found.request is None or found.response is None:
            return None
        return Response(Request(self._page, found.request), found.response)

    async def finished(self, *, timeout: float | None = None) -> Transfer:
        """Wait until the request finishes or fails, and return its sizes, times and any error."""
        return parse((await self._ask("transfer", timeout)).transfer, Transfer)

    def _whole_body(self) -> bytes:
        if self.body is None:
            raise FailedError("Chromium left the body out of the request: use read_body()")
        return self.body

    async def _ask(self, part: RequestPart, timeout: float | None) -> RequestResult:
        arguments = RequestArguments(key=self._key, part=part)
        return await self._page.run(arguments, timeout=timeout, ordered=False)


class ResponseHead:
    """What the response to a page's request shares with the response to one of the caller's."""

    __slots__ = ()
    url: str
    status: int
    status_text: str
    headers: tuple[tuple[str, str], ...]

    @property
    def ok(self) -> bool:
        """Whether the status is below 400."""
        return self.status < 400

    def header(self, name: str) -> str | None:
        """Return a header, or None. The name's case is ignored, and commas join repeats."""
        values = [value for key, value in self.headers if key.lower() == name.lower()]
        return ", ".join(values) if values else None

    def raise_for_status(self) -> None:
        """Raise `NavigationError` unless `ok`."""
        if not self.ok:
            message = f"{self.url} answered HTTP {self.status} {self.status_text}".strip()
            raise NavigationError(message, details={"status": self.status})

    def _decoded(self, body: bytes) -> str:
        return charsets.decode(body, charsets.charset_of(self.header("content-type") or ""))


@public
class Response(ResponseHead):
    """The response to a page's `Request`. Its body may still be loading. Engine only."""

    def __init__(self, request: Request, facts: ResponseFacts) -> None:
        self.request: Request = request
        self.url: str = request.url
        self.status: int = facts.status
        self.status_text: str = facts.status_text
        self.headers: tuple[tuple[str, str], ...] = facts.headers
        """The headers as name and value pairs, without `Set-Cookie`. See `all_headers`."""
        self.protocol: str | None = facts.protocol
        """The HTTP version, such as `"http/1.1"` or `"h2"`."""
        self.remote_address: str | None = facts.remote_address
        self.remote_port: int | None = facts.remote_port
        self.certificate: Certificate | None = facts.certificate
        self.from_service_worker: bool = facts.from_service_worker
        self.from_cache: bool = facts.from_cache
        """Whether the response came from the HTTP cache."""
        self._body: bytes | None = None

    def __repr__(self) -> str:
        return f"<Response {self.status} {self.url.partition('?')[0]!r}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Response) and other.request == self.request

    def __hash__(self) -> int:
        return hash(self.request)

    async def all_headers(self, *, timeout: float | None = None) -> tuple[tuple[str, str], ...]:
        """Return the headers as received, as name and value pairs, with `Set-Cookie`."""
        return (await self.request._ask("response_headers", timeout)).headers  # noqa: SLF001

    async def body(self, *, timeout: float | None = None) -> bytes:
        """Wait for the whole body, and return it decompressed.

        Raises `FailedError` for a redirect, if the transfer failed, or if Chromium no longer has
        the body.
        """
        if self._body is None:
            self._body = (await self.request._ask("response_body", timeout)).body  # noqa: SLF001
        return self._body

    async def text(self, *, timeout: float | None = None) -> str:
        """Wait for the body, and decode it with the `Content-Type` charset, or else as UTF-8."""
        return self._decoded(await self.body(timeout=timeout))

    async def json(self, *, into: Any = None, timeout: float | None = None) -> Any:
        """Wait for the body, and parse it as JSON or into `into`. Raises `FailedError` if not."""
        return read_json(await self.body(timeout=timeout), into)


async def response_with_body(request: Request, body: bytes | None) -> Response:
    """For a request that is known to have a response, whose body may be at hand."""
    response = await request.response()
    assert response is not None
    response._body = body  # noqa: SLF001
    return response


def read_json(body: bytes, into: Any) -> Any:
    try:
        value = decode(body.decode("utf-8-sig", errors="replace"))
    except msgspec.DecodeError as error:
        raise FailedError(f"the body is not JSON: {error}") from None
    return value if into is None else structure(value, into)
