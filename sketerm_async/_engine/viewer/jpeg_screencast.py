"""A JPEG screencast, for the viewer while a page moves. Exact frames cost several times more."""

import asyncio

from ..._wire.arguments.person import MotionArguments, MotionResult
from .. import cdp
from ..chromium.devtools import Session
from ..core.registry import tool
from ..core.side_sessions import side_session
from ..core.tab import Feature, Tab
from ..stream.screencast import FrameOrder, RateLimiter, Screencast

_QUALITY = 50
_LINGER_SECONDS = 0.2


class JpegScreencast(Feature):
    """Its screencast runs only while somebody keeps asking."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self._newest: str | None = None
        self._running: asyncio.Future[None] | None = None
        self._stopping: asyncio.TimerHandle | None = None

    async def next(self, timeout: float) -> str | None:
        """The newest frame that was not given yet, in base64. None once the page rests."""
        if self._stopping:
            self._stopping.cancel()
        if self._running is None or self._running.done():
            self._newest, self._running = None, self.tab.tasks.start(self._run())
        try:
            await self.tab.until(lambda: self._newest is not None, timeout=timeout)
            frame, self._newest = self._newest, None
            return frame
        finally:
            loop = asyncio.get_running_loop()
            self._stopping = loop.call_later(_LINGER_SECONDS, self._running.cancel)

    async def _run(self) -> None:
        tab, pace, order = self.tab, RateLimiter(), FrameOrder()

        def received(session: Session, event: cdp.Page.ScreencastFrame) -> None:
            if not order.is_overtaken(event.metadata.timestamp):
                self._newest = event.data
            ack = cdp.Page.ScreencastFrameAck(event.session_id)
            delay = pace.take(tab.feature(Screencast).max_fps)
            asyncio.get_running_loop().call_later(delay, session.post, ack)
            tab.notify()

        async with side_session(tab) as session:
            session.on(cdp.Page.ScreencastFrame, lambda event: received(session, event))
            await session.send(
                cdp.Page.StartScreencast(format="jpeg", quality=_QUALITY, send_last_frame=True)
            )
            await asyncio.Event().wait()


@tool(MotionArguments, ordered=False, timed=False, acts=False)
async def web_motion(tab: Tab, arguments: MotionArguments) -> MotionResult:
    """The next picture as JPEG, or none if the page does not change within the time."""
    return MotionResult(jpeg=await tab.feature(JpegScreencast).next(arguments.timeout))
