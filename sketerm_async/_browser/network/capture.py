"""A page's captured responses, and waiting for the one that an action causes."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, Unpack

import anyio

from ..._wire.arguments.network import BorrowArguments
from ..._wire.capabilities import Extension
from ..._wire.errors import FailedError, ProtocolMismatchError
from ..._wire.public import public
from ..base.page_base import PageBase
from ..base.page_options import PageOptions
from .captured import CapturedBody, Exchange
from .page_capture import PageCapture, ResponseMatch, check_match


@public
class PendingResponse:
    """What an `expect_response` block waits for.

    Inside the block its methods wait for the response. After it they work even on a closed page.
    """

    def __init__(self, capture: PageCapture, find: Callable[[], Awaitable[Exchange]]) -> None:
        self._capture, self._find = capture, find
        self._caught: tuple[Exchange, CapturedBody, CapturedBody] | None = None

    @property
    def value(self) -> Exchange:
        """The exchange. It is there once the block has been left."""
        if self._caught is None:
            raise RuntimeError("the value is there only after the expect block")
        return self._caught[0]

    async def body(self) -> CapturedBody:
        """The response's bytes and headers. Raises `FailedError` if the request failed."""
        exchange, body, _ = await self._catch()
        if exchange.error:
            raise FailedError(f"the request failed: {exchange.error}")
        return body

    async def request_body(self) -> CapturedBody:
        """What the page sent."""
        return (await self._catch())[2]

    async def text(self) -> str:
        """The response as text. Raises `FailedError` if it failed or is truncated."""
        return (await self.body()).text()

    async def json(self) -> Any:
        """The response as JSON. Raises `FailedError` if it failed, is truncated or is not JSON."""
        return (await self.body()).json()

    async def _catch(self) -> tuple[Exchange, CapturedBody, CapturedBody]:
        if self._caught is None:
            exchange, read = await self._find(), self._capture.body
            self._caught = exchange, await read(exchange), await read(exchange, part="request")
        return self._caught


class CaptureMethods(PageBase):
    """Captured responses."""

    _borrowers = 0

    @functools.cached_property
    def capture(self) -> PageCapture:
        """The responses that `capture=` keeps, with their bodies."""
        return PageCapture(self)

    @contextlib.asynccontextmanager
    async def expect_response(
        self, *, timeout: float | None = None, **match: Unpack[ResponseMatch]
    ) -> AsyncIterator[PendingResponse]:
        """Catch the first matching response that finishes from the start of the block.

        Leaving the block waits up to `timeout` for it, and raises `SketermTimeoutError` if none
        comes. A page with `capture=` sees only what that filter keeps. A page without one sees
        everything on the engine, and raises `ConflictError` on a Sketerm.
        """
        check_match(match)
        seconds, capture = self._seconds(timeout), self.capture
        async with self._borrowed_capture():
            since = await capture.mark()
            find = functools.partial(capture.wait_for, since=since, timeout=seconds, **match)
            pending = PendingResponse(capture, find)
            yield pending
            await pending._catch()

    @contextlib.asynccontextmanager
    async def _borrowed_capture(self) -> AsyncIterator[None]:
        if not self._has(Extension.CAPTURE_ON_DEMAND):
            yield
            return
        self._borrowers += 1
        try:
            await self._tell_borrowing()
            yield
        finally:
            self._borrowers -= 1
            self._spawn(self._tell_borrowing)

    async def _tell_borrowing(self) -> None:
        async with self._borrowing:
            await self._call(BorrowArguments(on=self._borrowers > 0), ordered=False)

    @functools.cached_property
    def _borrowing(self) -> anyio.Lock:
        return anyio.Lock()

    async def _opened(self, options: PageOptions, facts: dict[str, Any]) -> None:
        await super()._opened(options, facts)
        if options.get("capture") is not None and facts.get("capture_active") is not True:
            raise ProtocolMismatchError("the server did not confirm the capture")
