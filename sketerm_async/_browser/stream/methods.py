"""A page's stream, and the cap on its frame rate."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator

import anyio

import sketerm_async

from ..._wire.arguments.stream import StreamArguments
from ..._wire.errors import ConflictError, InvalidArgsError
from ..._wire.results import ToolResult
from ..base.core import PageCore
from ..base.faces import PageBase
from ..base.option_checks import check_fps

# A server frees a stream's place a moment after its socket closes.
_REOPEN_SECONDS = 2.0
_REOPEN_PAUSE = 0.02


class StreamMethods(PageBase):
    """Streams."""

    @property
    def max_fps(self) -> int | None:
        """The maximum frame rate of the page's stream, as the server last confirmed it."""
        return self._core.max_fps

    @contextlib.asynccontextmanager
    async def stream(
        self, *, max_fps: int | None = None, audio: bool = False, timeout: float | None = None
    ) -> AsyncIterator[sketerm_async.PageStream]:
        """Stream live video of the page and send it input, during the block.

        `max_fps` (1 to 240) sets the page's maximum frame rate, which stays after the block.
        `audio` asks for sound too, which on the engine needs `open_browser(audio=True)`; check
        `has_audio`. A page can have one stream or viewer at a time, and a second raises
        `ConflictError`.
        """
        from .page_stream import ending_of

        stream = await self._core.part(Streams).open(max_fps, audio, timeout)
        try:
            yield stream
        finally:
            ending_of(stream).close()


class Streams:
    """A page's one stream at a time."""

    def __init__(self, page: PageCore) -> None:
        self._page = page
        self._stream: sketerm_async.PageStream | None = None
        self._is_opening = self._has_streamed = False

    async def open(
        self, max_fps: int | None, audio: bool, timeout: float | None
    ) -> sketerm_async.PageStream:
        from ..._wire.stream.framing import read_endpoint
        from .page_stream import PageStream

        self._page.backend.require("web_stream", "a page stream")
        if max_fps is not None:
            check_fps("max_fps", max_fps)
            self._page.backend.require("web_max_fps", "max_fps=")
        if type(audio) is not bool:
            raise InvalidArgsError(f"audio must be True or False, not {audio!r}")
        if self._is_opening or (self._stream and not self._stream.is_closed):
            raise ConflictError("the page already has a stream or a viewer")
        self._is_opening = True
        try:
            result = await self._request(StreamArguments(max_fps=max_fps, audio=audio), timeout)
        finally:
            self._is_opening, self._has_streamed = False, True
        endpoint = read_endpoint(result.facts, handle=self._page.handle, max_fps=max_fps)
        self._page.check_open()
        self._page.max_fps = endpoint.max_fps or self._page.max_fps
        self._stream = PageStream(self._page, endpoint)
        return self._stream

    async def _request(self, arguments: StreamArguments, timeout: float | None) -> ToolResult:
        from ..._wire.stream.framing import read_endpoint
        from .socket import StreamSocket

        def spend(result: ToolResult) -> None:
            # Unused, it would hold the page's place for ten seconds.
            StreamSocket(
                read_endpoint(result.facts, handle=self._page.handle, max_fps=None)
            ).close()

        deadline = anyio.current_time() + _REOPEN_SECONDS
        while True:
            try:
                return await self._page.call(
                    arguments, timeout=timeout, ordered=False, on_late=spend
                )
            except ConflictError:
                if not self._has_streamed or anyio.current_time() >= deadline:
                    raise
            await anyio.sleep(_REOPEN_PAUSE)
