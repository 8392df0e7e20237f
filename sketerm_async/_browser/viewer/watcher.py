"""One connected browser: what it has not seen yet, and sending that at its own pace."""

import io
import math
import struct
from collections import deque

import anyio
import anyio.to_thread
import msgspec
from PIL import Image

from ..._wire.page.dialogs import Dialog
from .offers import Offer
from .web import WebSocket

_MAX_UNDRAWN = 2
_MAX_NOTICES = 128
# A larger change goes as JPEG, which a tunnel carries at speed, and again as PNG once it rests.
MAX_LOSSLESS_PIXELS = 200_000
_SHARPEN_AFTER = 0.25

Box = tuple[int, int, int, int]
"""Left, top, right, bottom."""


def union(first: Box | None, second: Box) -> Box:
    if first is None:
        return second
    left, top, right, bottom = zip(first, second, strict=True)
    return min(left), min(top), max(right), max(bottom)


class Scene(msgspec.Struct):
    """Everything a watcher is shown but the pixels."""

    interactive: bool
    url: str = ""
    title: str = ""
    viewport: tuple[int, int] | None = None
    cursor: str = "default"
    problem: str = ""
    awaited: bool = False
    popup: bool = False
    page: int = 0
    loading: bool = False
    dialog: Dialog | None = None
    sign_in: tuple[str, int] | None = None
    """The origin that asks, and a number that changes when it asks again."""
    bars: list[object] = []
    downloads: list[Offer] = []


class Watcher:
    """A slow one is owed a single growing rectangle, and holds up nobody."""

    def __init__(self, socket: WebSocket, scene: Scene) -> None:
        self.has_acted = False
        self._socket = socket
        self._scene = scene
        self._picture = Image.new("RGB", (0, 0))
        self._stale: Box | None = None
        self._blurred: Box | None = None
        self._sharpen_at = math.inf
        self._undrawn = 0
        self._motion: bytes | None = None
        self._notices: deque[str] = deque(maxlen=_MAX_NOTICES)
        self._woken = anyio.Event()

    def wake(self) -> None:
        """The scene may have changed."""
        self._woken.set()

    def tell(self, notice: dict[str, object]) -> None:
        """Something for this person alone, such as what they copied."""
        self._notices.append(msgspec.json.encode({"notice": notice}).decode())
        self.wake()

    def show_motion(self, jpeg: bytes) -> None:
        """A whole picture, which replaces any that was not sent yet. `repaint` must follow."""
        self._motion, self._stale, self._blurred = jpeg, None, None
        self.wake()

    def repaint(self, picture: Image.Image, box: Box) -> None:
        self._motion = None
        if picture is not self._picture:
            self._picture, self._stale, self._blurred = picture, (0, 0, *picture.size), None
        self._stale = union(self._stale, box)
        self.wake()

    def drawn(self) -> None:
        self._undrawn = max(self._undrawn - 1, 0)
        self.wake()

    async def keep_current(self) -> None:
        told = b""
        while True:
            self._woken = anyio.Event()
            if (scene := msgspec.json.encode(self._scene)) != told:
                told = scene
                await self._socket.send(scene.decode())
            elif self._notices:
                await self._socket.send(self._notices.popleft())
            elif self._undrawn >= _MAX_UNDRAWN:
                await self._woken.wait()
            elif self._motion:
                jpeg, self._motion = self._motion, None
                self._undrawn += 1
                await self._socket.send(struct.pack("<IIII", *self._picture.size, 0, 0) + jpeg)
            elif self._blurred and anyio.current_time() >= self._sharpen_at:
                box, self._blurred = self._blurred, None
                await self._send(box, lossless=True)
            elif self._stale:
                box, self._stale = self._stale, None
                lossless = (box[2] - box[0]) * (box[3] - box[1]) <= MAX_LOSSLESS_PIXELS
                if not lossless:
                    self._blurred = union(self._blurred, box)
                await self._send(box, lossless=lossless)
                if not lossless:
                    self._sharpen_at = anyio.current_time() + _SHARPEN_AFTER
            else:
                with anyio.CancelScope(deadline=self._sharpen_at if self._blurred else math.inf):
                    await self._woken.wait()

    async def _send(self, box: Box, *, lossless: bool) -> None:
        self._undrawn += 1
        place = struct.pack("<IIII", *self._picture.size, box[0], box[1])
        patch = await anyio.to_thread.run_sync(_compress, self._picture.crop(box), lossless)
        await self._socket.send(place + patch)


def _compress(patch: Image.Image, lossless: bool) -> bytes:
    file = io.BytesIO()
    if lossless:
        patch.save(file, "PNG", compress_level=1)
    else:
        patch.save(file, "JPEG", quality=80)
    return file.getvalue()
