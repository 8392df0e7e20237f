"""Following the cursor's shape under a stream's pointer."""

import asyncio
import base64
import contextlib
from collections.abc import Awaitable, Callable

from ..._wire.errors import FailedError
from ..._wire.stream.events import Cursor, CursorImage
from .. import cdp
from ..bounded import BoundedDict
from ..chromium.devtools import DevToolsError
from ..core.frames import Frame
from ..core.tab import Tab

# A script can change the cursor with no move and no paint.
_RECHECK_SECONDS = 0.25
_REST_SECONDS = 0.03
_ANSWER_SECONDS = 1.0
_REMEMBERED_IMAGES = 32
_DEFAULT = Cursor("default")


class CursorWatch:
    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._point: tuple[int, int] | None = None
        self._moved = asyncio.Event()
        self._images = BoundedDict[object, CursorImage | None](_REMEMBERED_IMAGES)

    def move(self, point: tuple[int, int] | None) -> None:
        """The pointer is now at `point`, or has left the page."""
        self._point = point
        self._moved.set()

    async def run(self, send: Callable[[Cursor], Awaitable[None]]) -> None:
        """Send the first cursor, and then each change."""
        cursor, sent = _DEFAULT, None
        while True:
            if cursor != sent:
                await send(sent := cursor)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._point and _RECHECK_SECONDS):
                    await self._moved.wait()
            self._moved.clear()
            # Input and its pixels go first.
            await asyncio.sleep(_REST_SECONDS)
            # A frame that is loading or spinning leaves the cursor as it was.
            with contextlib.suppress(FailedError, TimeoutError):
                async with asyncio.timeout(_ANSWER_SECONDS):
                    point = self._point
                    cursor = await self._cursor_at(self._tab.main, *point) if point else _DEFAULT

    async def _cursor_at(self, frame: Frame, x: float, y: float) -> Cursor:
        answer = await frame.call("cursorAt", x, y)
        if isinstance(answer, list):
            inner = await frame.call_for_frame("cursorElement", x, y)
            return await self._cursor_at(inner, *answer) if inner else _DEFAULT
        for url, density, hotspot in answer["images"]:
            key = frame.id, frame.document, url, density, str(hotspot)
            # One that has not loaded is asked for again.
            with contextlib.suppress(DevToolsError):
                if key not in self._images:
                    self._images[key] = await _image(frame, url, density, hotspot)
                if image := self._images[key]:
                    return Cursor(image=image)
        return Cursor(visible=False) if answer["keyword"] == "none" else Cursor(answer["keyword"])


async def _image(frame: Frame, url: str, density: float, hotspot: object) -> CursorImage | None:
    """From what the page has loaded, so that nothing is requested."""
    from PIL import Image

    file = await frame.session.send(cdp.Page.GetResourceContent(frame.id, url))
    if not file.content:
        raise DevToolsError("the image has not loaded")
    data = file.content if file.base64_encoded else base64.b64encode(file.content.encode()).decode()
    drawn = await frame.call("cursorPixels", data, density, hotspot)
    if drawn is None:
        return None
    width, height, hot_x, hot_y, rgba = drawn
    picture = Image.frombytes("RGBA", (width, height), base64.b64decode(rgba))
    return CursorImage(width, height, hot_x, hot_y, picture.tobytes("raw", "BGRa"))
