"""A page's policy and captured responses, and waiting for the one that an action causes."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, Unpack

import anyio

from ..._wire.arguments.network import BorrowArguments
from ..._wire.errors import FailedError, SketermTimeoutError
from ..._wire.public import public
from ..base.core import PageCore
from ..base.faces import PageBase
from ..base.url_patterns import UrlMatch, url_matcher
from .captured import CapturedBody, Exchange
from .page_capture import PageCapture, ResponseMatch, check_match
from .page_policy import PagePolicy
from .requests import Response, response_with_body


@public
class PendingResponse:
    """The result of `Page.expect_response`: the matching response and its body.

    Inside the block its methods wait for the response. After it they work even on a closed page.
    """

    def __init__(self, page: PageCore, find: Callable[[], Awaitable[Exchange]]) -> None:
        self._page, self._capture, self._find = page, page.face.capture, find
        self._caught: tuple[Exchange, CapturedBody, CapturedBody] | None = None

    @property
    def value(self) -> Exchange:
        """The captured `Exchange`. Read it after the block."""
        if self._caught is None:
            raise RuntimeError("the value is there only after the expect block")
        return self._caught[0]

    async def response(self) -> Response:
        """Return the full `Response`, with its request. Engine only, and the page must be open.

        Raises `FailedError` if the request failed.
        """
        body = await self.body()
        request = await self._page.request((await self._catch())[0].seq)
        return await response_with_body(
            request, body.data if body.complete and not body.truncated else None
        )

    async def body(self) -> CapturedBody:
        """Return the response's bytes and headers. Raises `FailedError` if the request failed.

        If the response has not finished, `complete` is false, and it has the bytes that the page
        has read so far.
        """
        exchange, body, _ = await self._catch()
        if exchange.error:
            raise FailedError(f"the request failed: {exchange.error}")
        return body

    async def request_body(self) -> CapturedBody:
        """Return the body of the request."""
        return (await self._catch())[2]

    async def text(self) -> str:
        """Return the body as text. Raises `FailedError` if it failed or is incomplete."""
        return (await self._finished_body()).text()

    async def json(self) -> Any:
        """Parse the body as JSON. Raises `FailedError` as `text` does, or if it is not JSON."""
        return (await self._finished_body()).json()

    async def _finished_body(self) -> CapturedBody:
        if not (body := await self.body()).complete:
            raise FailedError(
                f"the response had not finished in time; body() has {len(body.data):,} bytes of it"
            )
        return body

    async def _catch(self) -> tuple[Exchange, CapturedBody, CapturedBody]:
        if self._caught is None:
            exchange, read = await self._find(), self._capture.body
            self._caught = exchange, await read(exchange), await read(exchange, part="request")
        return self._caught


class TrafficMethods(PageBase):
    """The policy, and captured responses."""

    @property
    def policy(self) -> PagePolicy:
        """The page's network policy, to read its usage and refusals or to tighten it."""
        return self._core.part(PagePolicy)

    @functools.cached_property
    def capture(self) -> PageCapture:
        """The requests and responses recorded by the `capture=` option, with their bodies."""
        return PageCapture(self._core)

    @contextlib.asynccontextmanager
    async def expect_response(
        self,
        url: UrlMatch | None = None,
        *,
        timeout: float | None = None,
        **match: Unpack[ResponseMatch],
    ) -> AsyncIterator[PendingResponse]:
        """Wait for the first matching response that finishes after the block starts.

        `url` is a glob such as `"**/api/*"`, a compiled pattern, or a predicate of the URL. See
        `ResponseMatch` for other conditions.

        Leaving the block waits up to `timeout` seconds. After that it accepts a match that has
        started but not finished, such as an endless stream, or else raises `SketermTimeoutError`. A
        page opened with `capture=` sees only what that filter keeps. On a Sketerm a page without it
        raises `ConflictError`.
        """
        clauses = check_match(match)
        seconds, capture = self._core.seconds(timeout), self.capture
        matches = url is None or url_matcher(url, self._core.options.get("base_url"))

        async def finished(since: int) -> Exchange:
            deadline, left = anyio.current_time() + seconds, seconds
            while True:
                exchange = await capture.wait_for(since=since, timeout=left, **match)
                if not callable(matches) or matches(exchange.url):
                    return exchange
                since, left = exchange.cursor, deadline - anyio.current_time()
                if left <= 0:
                    raise SketermTimeoutError(f"no matching response was captured in {seconds:g} s")

        async def find(since: int, earlier: set[int]) -> Exchange:
            try:
                return await finished(since)
            except SketermTimeoutError:
                for each in await capture.exchanges(since=since, in_flight=True):
                    is_new = each.status and each.seq not in earlier and _fits(each, clauses)
                    if is_new and (not callable(matches) or matches(each.url)):
                        return each
                raise

        async with self._core.part(_Borrowing).held():
            since = await capture.mark()
            earlier = {each.seq for each in await capture.exchanges(since=since, in_flight=True)}
            pending = PendingResponse(self._core, functools.partial(find, since, earlier))
            yield pending
            await pending.request_body()


def _fits(exchange: Exchange, clauses: dict[str, Any]) -> bool:
    from ..._wire.network.capture_store import Entry, Match

    entry = Entry(seq=0, url=exchange.url, method=exchange.method, type=exchange.type)
    entry.status, entry.response.mime = exchange.status or 0, exchange.content_type or ""
    match = Match(clauses)
    return match.by_request(entry) and match.by_response(entry)


class _Borrowing:
    """A page with no filter of its own captures while any block is waiting for a response."""

    def __init__(self, page: PageCore) -> None:
        self._page = page
        self._count = 0
        self._telling = anyio.Lock()

    @contextlib.asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        self._count += 1
        try:
            await self._tell()
            yield
        finally:
            self._count -= 1
            self._page.spawn(self._tell)

    async def _tell(self) -> None:
        async with self._telling:
            await self._page.call(BorrowArguments(on=self._count > 0), ordered=False)
