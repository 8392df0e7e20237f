"""Following the cursor's shape under a stream's pointer."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from ..._wire.errors import FailedError
from ..._wire.stream.events import Cursor
from ..core.frames import Frame
from ..core.tab import Tab

# A script can change the cursor with no move and no paint.
_RECHECK_SECONDS = 0.25
_REST_SECONDS = 0.03
_ANSWER_SECONDS = 1.0


class CursorWatch:
    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._point: tuple[int, int] | None = None
        self._moved = asyncio.Event()

    def move(self, point: tuple[int, int] | None) -> None:
        """The pointer is now at `point`, or has left the page."""
        self._point = point
        self._moved.set()

    async def run(self, send: Callable[[Cursor], Awaitable[None]]) -> None:
        """Send the first cursor, and then each change."""
        name, sent = "default", None
        while True:
            if name != sent:
                sent = name
                await send(Cursor(visible=False) if name == "none" else Cursor(name))
            # A frame that is loading or spinning leaves the cursor as it was.
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._point and _RECHECK_SECONDS):
                    await self._moved.wait()
            self._moved.clear()
            # Input and its pixels go first.
            await asyncio.sleep(_REST_SECONDS)
            with contextlib.suppress(FailedError, TimeoutError):
                async with asyncio.timeout(_ANSWER_SECONDS):
                    name = (
                        await _name_at(self._tab.main, *self._point) if self._point else "default"
                    )


async def _name_at(frame: Frame, x: float, y: float) -> str:
    answer = await frame.call("cursorAt", x, y, scripts=("cursor",))
    if isinstance(answer, str):
        return answer
    inner = await frame.call_for_frame("cursorElement", x, y)
    return await _name_at(inner, *answer) if inner else "default"
