"""The page that a viewer shows: its picture and address, kept current for every watcher."""

from __future__ import annotations

import binascii
import io
import math
from collections.abc import Callable

import anyio
from PIL import Image

from ..._wire.arguments.person import MotionArguments
from ..._wire.errors import SketermError, UnavailableError
from ..._wire.page.images import image_size
from ..._wire.page.navigation import without_credentials
from ..._wire.stream.events import Cursor, Damage, FrameEnd, SurfaceSize
from ..base.core import PageCore
from ..stream.frames import check_frame_size
from ..stream.page_stream import PageStream
from .watcher import MAX_LOSSLESS_PIXELS, Box, Scene, Watcher, union

# Two large changes within this time are motion. A photo's exact frame can take 0.3 s.
_MOTION_SECONDS = 0.6
# Motion ends when no frame comes for this long. The first always comes, but behind exact ones.
_REST_SECONDS, _FIRST_FRAME_SECONDS = 0.25, 1.0
_CATCH_UP_SECONDS = 0.4


class Feed:
    def __init__(self, scene: Scene) -> None:
        self._has_motion = True
        self.scene = scene
        self.watchers: set[Watcher] = set()
        self._picture = Image.new("RGB", (0, 0))
        self._joined = anyio.Event()
        self.on_watchers: Callable[[], None] = lambda: None

    def update(self, **changes: object) -> None:
        """Change the scene."""
        for name, value in changes.items():
            setattr(self.scene, name, value)
        for watcher in self.watchers:
            watcher.wake()

    def update_address(self, page: PageCore) -> None:
        self.update(url=without_credentials(page.url), title=page.title, loading=page.is_loading)

    def join(self, watcher: Watcher) -> None:
        self.watchers.add(watcher)
        if self._picture.width:
            watcher.repaint(self._picture, (0, 0, *self._picture.size))
        self._joined.set()
        self._joined = anyio.Event()
        self.on_watchers()

    def leave(self, watcher: Watcher) -> None:
        self.watchers.discard(watcher)
        self.on_watchers()

    async def follow(self, page: PageCore, stream: PageStream) -> None:
        """Pass on what `stream` shows, until it ends."""
        picture, box = self._picture, None
        last_large, is_owed, old_until = -math.inf, False, 0
        events = stream.events()
        while True:
            # After motion, the exact picture is owed even if the page has come back to it.
            with anyio.move_on_after(_CATCH_UP_SECONDS if is_owed else math.inf) as waiting:
                event = await anext(events, None)
            if waiting.cancelled_caught:
                is_owed, old_until = False, 0
                self._repaint(picture, (0, 0, *picture.size))
            elif event is None:
                return
            elif isinstance(event, SurfaceSize):
                check_frame_size(event)
                picture = Image.new("RGB", (event.width, event.height))
                self.update(viewport=(event.viewport_width, event.viewport_height))
            elif isinstance(event, Damage):
                box = union(box, _paste(picture, event))
            elif isinstance(event, Cursor):
                self.update(cursor=_css_cursor(event) if event.visible else "none")
            elif isinstance(event, FrameEnd) and box:
                is_large = (box[2] - box[0]) * (box[3] - box[1]) > MAX_LOSSLESS_PIXELS
                is_moving = is_large and anyio.current_time() < last_large + _MOTION_SECONDS
                # The frames that were already on their way when the motion began are old ones.
                if event.serial > old_until:
                    self._repaint(picture, (0, 0, *picture.size) if is_owed else box)
                    is_owed = False
                box = None
                # Unacknowledged, the stream rests: a page that nobody watches costs nothing.
                while not self.watchers:
                    await self._joined.wait()
                if is_moving and not is_owed and self._has_motion:
                    await self._follow_motion(page)
                    is_owed, old_until, last_large = True, event.serial + 1, -math.inf
                elif is_large and not is_owed:
                    last_large = anyio.current_time()
                await stream.ack(event)

    def _repaint(self, picture: Image.Image, box: Box) -> None:
        self._picture = picture
        for watcher in self.watchers:
            watcher.repaint(picture, box)

    async def _follow_motion(self, page: PageCore) -> None:
        """While much of the page keeps changing, pass on Chromium's own JPEG frames."""
        size, wait = self._picture.size, _FIRST_FRAME_SECONDS
        try:
            while self.watchers:
                motion = await page.run(MotionArguments(), timeout=wait, ordered=False)
                wait = _REST_SECONDS
                if motion.jpeg is None:
                    return
                jpeg = binascii.a2b_base64(motion.jpeg)
                if image_size(jpeg) != size:
                    return
                for watcher in self.watchers:
                    watcher.show_motion(jpeg)
        except SketermError as error:
            self._has_motion = error.retryable or not isinstance(error, UnavailableError)


def _paste(picture: Image.Image, damage: Damage) -> Box:
    x, y, width, height = damage.x, damage.y, damage.width, damage.height
    picture.paste(Image.frombytes("RGB", (width, height), damage.bgra, "raw", "BGRX"), (x, y))
    return x, y, x + width, y + height


def _css_cursor(cursor: Cursor) -> str:
    """A keyword or our own picture: the page's text could make the person's browser fetch a URL."""
    if image := cursor.image:
        size, png = (image.width, image.height), io.BytesIO()
        Image.frombytes("RGBA", size, bytes(image.bgra), "raw", "BGRa").save(png, "PNG")
        data = binascii.b2a_base64(png.getvalue(), newline=False).decode()
        return f"url(data:image/png;base64,{data}) {image.hot_x} {image.hot_y}, default"
    return cursor.name if cursor.name.replace("-", "").isalpha() else "default"
