"""A page's stream, and the cap on its frame rate."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator
from typing import Any

import anyio

from ..._wire.arguments.stream import StreamArguments
from ..._wire.codec import given
from ..._wire.errors import ConflictError, InvalidArgsError, ProtocolMismatchError
from ..._wire.results import ToolResult
from ..._wire.stream.framing import MAX_FPS, read_endpoint
from ..base.browser_base import BrowserBase
from ..base.navigation import NavigationMethods
from ..base.page_options import PageOptions
from .page_stream import PageStream
from .socket import StreamSocket

# A server frees a stream's place a moment after its socket closes.
_REOPEN_SECONDS = 2.0
_REOPEN_PAUSE = 0.02


class StreamMethods(NavigationMethods):
    _max_fps: int | None = None
    _stream: PageStream | None = None
    _opening_stream = False
    _has_streamed = False

    @property
    def max_fps(self) -> int | None:
        """The cap on the frame rate of the page's stream, as the server last confirmed it."""
        return self._max_fps

    @contextlib.asynccontextmanager
    async def stream(
        self, *, max_fps: int | None = None, audio: bool = False, timeout: float | None = None
    ) -> AsyncIterator[PageStream]:
        """Watch and drive the page over a socket, for the length of the block.

        `max_fps` (1 to 240) becomes the page's cap, and stays after the block. `audio` asks for the
        page's sound, which the engine gives under `open_browser(audio=True)`; `has_audio` says
        whether it was granted. A page has one stream or viewer at a time, and another raises
        `ConflictError`.
        """
        stream = await self._open_stream(max_fps, audio, timeout)
        try:
            yield stream
        finally:
            stream._close()

    async def _open_stream(
        self, max_fps: int | None, audio: bool, timeout: float | None
    ) -> PageStream:
        self._require("web_stream", "a page stream")
        _check_max_fps(self._browser, max_fps)
        if type(audio) is not bool:
            raise InvalidArgsError(f"audio must be True or False, not {audio!r}")
        if self._opening_stream or (self._stream and not self._stream.is_closed):
            raise ConflictError("the page already has a stream or a viewer")
        self._opening_stream = True
        try:
            result = await self._request_stream(
                StreamArguments(max_fps=max_fps, audio=audio), timeout
            )
        finally:
            self._opening_stream, self._has_streamed = False, True
        endpoint = read_endpoint(result.facts, handle=self._handle, max_fps=max_fps)
        self._check_open()
        self._max_fps = endpoint.max_fps or self._max_fps
        self._stream = PageStream(self, endpoint)
        return self._stream

    async def _request_stream(
        self, arguments: StreamArguments, timeout: float | None
    ) -> ToolResult:
        def spend(result: ToolResult) -> None:
            # Unused, it would hold the page's place for ten seconds.
            StreamSocket(read_endpoint(result.facts, handle=self._handle, max_fps=None)).close()

        deadline = anyio.current_time() + _REOPEN_SECONDS
        while True:
            try:
                return await self._call(arguments, timeout=timeout, ordered=False, on_late=spend)
            except ConflictError:
                if not self._has_streamed or anyio.current_time() >= deadline:
                    raise
            await anyio.sleep(_REOPEN_PAUSE)

    @classmethod
    def _prepare_open(
        cls, browser: BrowserBase, options: PageOptions, wire: dict[str, Any]
    ) -> None:
        super()._prepare_open(browser, options, wire)
        _check_max_fps(browser, options.get("max_fps"))
        wire |= given(max_fps=options.get("max_fps"))

    async def _opened(self, options: PageOptions, facts: dict[str, Any]) -> None:
        await super()._opened(options, facts)
        self._max_fps = facts.get("max_fps")
        if (wanted := options.get("max_fps")) and self._max_fps != wanted:
            raise ProtocolMismatchError(f"the server did not confirm max_fps={wanted}")


def _check_max_fps(browser: BrowserBase, max_fps: int | None) -> None:
    if max_fps is None:
        return
    if type(max_fps) is not int or not 1 <= max_fps <= MAX_FPS:
        raise InvalidArgsError(
            f"max_fps must be a whole number from 1 to {MAX_FPS}, not {max_fps!r}"
        )
    browser._require("web_max_fps", "max_fps=")
