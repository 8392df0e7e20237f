"""The page that a viewer shows: its picture and address, kept current for every watcher."""

from __future__ import annotations

import anyio
from PIL import Image

from ..._wire.page.navigation import without_credentials
from ..._wire.stream.events import Cursor, Damage, FrameEnd, SurfaceSize
from ..base.navigation import NavigationMethods
from ..stream.frames import check_frame_size
from ..stream.page_stream import PageStream
from .watcher import Box, Scene, Watcher, union


class Feed:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.watchers: set[Watcher] = set()
        self._picture = Image.new("RGB", (0, 0))
        self._joined = anyio.Event()

    def update(self, **changes: object) -> None:
        """Change the scene."""
        for name, value in changes.items():
            setattr(self.scene, name, value)
        for watcher in self.watchers:
            watcher.wake()

    def update_address(self, page: NavigationMethods) -> None:
        self.update(url=without_credentials(page.url), title=page.title)

    def join(self, watcher: Watcher) -> None:
        self.watchers.add(watcher)
        if self._picture.width:
            watcher.repaint(self._picture, (0, 0, *self._picture.size))
        self._joined.set()
        self._joined = anyio.Event()

    async def follow(self, stream: PageStream) -> None:
        """Pass on what `stream` shows, until it ends."""
        picture, box = self._picture, None
        async for event in stream.events():
            if isinstance(event, SurfaceSize):
                check_frame_size(event)
                picture = Image.new("RGB", (event.width, event.height))
                self.update(viewport=(event.viewport_width, event.viewport_height))
            elif isinstance(event, Damage):
                box = union(box, _paste(picture, event))
            elif isinstance(event, Cursor):
                # A keyword only: anything else could make the person's browser fetch an image.
                name = event.name if event.name.replace("-", "").isalpha() else "default"
                self.update(cursor=name if event.visible else "none")
            elif isinstance(event, FrameEnd) and box:
                self._picture = picture
                for watcher in self.watchers:
                    watcher.repaint(picture, box)
                box = None
                # Unacknowledged, the stream rests: a page that nobody watches costs nothing.
                while not self.watchers:
                    await self._joined.wait()
                await stream.ack(event)


def _paste(picture: Image.Image, damage: Damage) -> Box:
    x, y, width, height = damage.x, damage.y, damage.width, damage.height
    picture.paste(Image.frombytes("RGB", (width, height), damage.bgra, "raw", "BGRX"), (x, y))
    return x, y, x + width, y + height
