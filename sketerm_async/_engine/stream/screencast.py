"""A tab's picture as it changes, from Chromium's screencast.

The screencast runs only while somebody keeps asking for the next picture. So an unwatched or
stalled page costs nothing, and whoever comes back gets the pixels of now, not a backlog.
"""

from __future__ import annotations

import asyncio
import binascii
from typing import NamedTuple

from ..._wire.arguments.facts import LoadResult
from ..._wire.arguments.opening import OpenOptions, OpenResult
from ..._wire.page.images import image_size
from .. import cdp
from ..chromium.devtools import DevToolsError, Target
from ..core.tab import Feature, LoadArguments, Tab
from ..navigation.emulation import Emulation

_LINGER_SECONDS = 0.5
_HOLD_SECONDS = 0.1
_RETRY_SECONDS = 0.02
_FIRST_WAIT = 0.25
# A frame that seems older still is a clock that was set back.
_MAX_OVERTAKEN_SECONDS = 10


class ScreencastImage(NamedTuple):
    """`serial` rises only when the picture changes. `viewport` is in CSS pixels."""

    serial: int
    png: bytes
    viewport: tuple[int, int]


class RateLimiter:
    """Spaces out turns. One late turn may be made up for, so that jitter costs no frames."""

    def __init__(self) -> None:
        self._due = 0.0

    def take(self, per_second: int) -> float:
        """Book the next turn, and return the seconds until it."""
        now, interval = asyncio.get_running_loop().time(), 1 / per_second
        turn = max(self._due, now - interval)
        self._due = turn + interval
        return max(turn - now, 0)


class FrameOrder:
    """Chromium encodes frames side by side, so a newer one may arrive first."""

    def __init__(self) -> None:
        self._newest = 0.0

    def is_overtaken(self, timestamp: float | None) -> bool:
        taken = self._newest if timestamp is None else timestamp
        if 0 < self._newest - taken < _MAX_OVERTAKEN_SECONDS:
            return True
        self._newest = taken
        return False


class Screencast(Feature):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.max_fps = tab.engine.settings.max_fps
        self.newest = ScreencastImage(0, b"", (0, 0))
        self._running: asyncio.Future[None] | None = None
        # False from a stop or a resize until the next frame: `newest` may be out of date.
        self._current = False
        self._was_resized = False
        self._askers = 0
        self._stopping: asyncio.TimerHandle | None = None
        self._acks = RateLimiter()
        self._order = FrameOrder()
        self._owed: list[int] = []
        self._holding: asyncio.TimerHandle | None = None

    async def configure(self, arguments: OpenOptions) -> None:
        self.max_fps = arguments.max_fps or self.max_fps

    def inherit(self, opener: Tab) -> None:
        self.max_fps = opener.feature(Screencast).max_fps

    def attach(self, target: Target) -> None:
        if target.type == "page":
            target.session.on(cdp.Page.ScreencastFrame, self._received)
            target.session.on(cdp.Page.FrameResized, self._resized)

    async def loaded(self, arguments: LoadArguments, result: LoadResult) -> None:
        if isinstance(result, OpenResult):
            result.max_fps = self.max_fps

    async def next(self, since: int) -> ScreencastImage:
        """The present picture, as soon as its serial differs from `since`."""

        def is_new() -> bool:
            return self._current and self.newest.serial != since

        self._askers += 1
        if self._stopping:
            self._stopping.cancel()
        try:
            if not self._running:
                self._running = self.tab.tasks.start(self._keep_current())
            while self._owed and not is_new():
                self._acknowledge()
            await self.tab.until(is_new)
            self._acknowledge()
            self._hold_acks()
            return self.newest
        finally:
            self._askers -= 1
            if not self._askers:
                self._stopping = asyncio.get_running_loop().call_later(_LINGER_SECONDS, self._stop)

    async def _keep_current(self) -> None:
        """Chromium drops the first frame of a new size. Starting again asks for another.

        That frame can be the page's last change, also where the size only went back to what
        it was, as after a full-page screenshot. So every resize is followed by a new start.
        """
        # Without sendLastFrame, a change that comes while an acknowledgement is due is lost.
        session, wait = self.tab.session, _FIRST_WAIT
        while True:
            try:
                await session.send(cdp.Page.StartScreencast(format="png", send_last_frame=True))
            except DevToolsError:
                # Between two documents Chromium refuses.
                await asyncio.sleep(_RETRY_SECONDS)
            else:
                while await self.tab.until(lambda: self._current, timeout=wait):
                    wait = _FIRST_WAIT
                    await self.tab.until(lambda: self._was_resized or not self._current)
                    if self._was_resized:
                        self._was_resized = False
                        await asyncio.sleep(_FIRST_WAIT)
                        self._current = False
                        break
                wait *= 2
            session.post(cdp.Page.StopScreencast())

    def _stop(self) -> None:
        if self._running:
            self._running.cancel()
            self._running, self._current, self._owed = None, False, []
            self.tab.session.post(cdp.Page.StopScreencast())

    def _resized(self, event: cdp.Page.FrameResized) -> None:
        if self._running:
            self._was_resized = True
            self._current = self._current and self._fits(self.newest)
            self.tab.notify()

    def _fits(self, shot: ScreencastImage) -> bool:
        """False while a resize is under way, or a full-page screenshot has stretched the page."""
        emulation = self.tab.feature(Emulation)
        if emulation.viewport is None or not self.tab.is_unattended:
            return True
        return emulation.viewport == shot.viewport and emulation.view_size == image_size(shot.png)

    def _received(self, event: cdp.Page.ScreencastFrame) -> None:
        if not self._running:
            return
        self._owed.append(event.session_id)
        if self._order.is_overtaken(event.metadata.timestamp):
            self._acknowledge()
            return
        png, metadata = binascii.a2b_base64(event.data), event.metadata
        viewport = round(metadata.device_width), round(metadata.device_height)
        emulation = self.tab.feature(Emulation)
        if emulation.viewport and viewport == emulation.view_size:
            viewport = emulation.viewport
        shot = ScreencastImage(self.newest.serial + 1, png, viewport)
        self._current = self._fits(shot)
        if self._current and shot[1:] != self.newest[1:]:
            self.newest = shot
        if self.newest is not shot or not self._holding:
            self._acknowledge()
        self.tab.notify()

    def _hold_acks(self) -> None:
        """A busy asker will be back for one frame. A stalled one must not find an old picture."""
        if self._holding:
            self._holding.cancel()
        self._holding = asyncio.get_running_loop().call_later(_HOLD_SECONDS, self._stop_holding)

    def _stop_holding(self) -> None:
        self._holding = None
        while self._owed:
            self._acknowledge()

    def _acknowledge(self) -> None:
        """Chromium encodes a frame for each of these, so one is sent only when it will be used."""
        if self._owed:
            asyncio.get_running_loop().call_later(
                self._acks.take(self.max_fps),
                self.tab.session.post,
                cdp.Page.ScreencastFrameAck(self._owed.pop()),
            )
