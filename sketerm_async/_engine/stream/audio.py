"""A tab's sound as Opus packets.

DevTools has no audio. A full Chromium lets an extension capture a tab, so a hidden page of a
bundled extension listens and encodes. The page being heard gains nothing and sees nothing of it.
"""

import asyncio
import binascii
from collections.abc import Awaitable, Callable

from ..._wire.codec import encode
from ..._wire.errors import UnavailableError
from ..._wire.stream.events import AudioPacket
from .. import cdp
from ..chromium.audio_extension import AUDIO_EXTENSION, audio_extension_id
from ..chromium.devtools import DevToolsError, Session
from ..chromium.pages import Pages
from ..core.tab import Tab
from ..tasks import Shared

_RATE, _CHANNELS, _SAMPLES = 48000, 2, 960


def _extension_loaded(pages: Pages) -> Shared[None]:
    """Once for each Chromium: loading it again would end the other listeners."""
    command = cdp.Extensions.LoadUnpacked(str(AUDIO_EXTENSION), enable_in_incognito=True)
    return Shared(pages.root.send(command))


class AudioCapture:
    """Hears one tab, from `start` until `close`."""

    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._chromium = tab.identity.pages.chromium
        self._page: asyncio.Future[cdp.NewTarget] | None = None
        self._session: Session | None = None
        self._source = ""

    async def start(self) -> None:
        root = self._chromium.root
        await self._tab.identity.pages.service(_extension_loaded)
        url = f"chrome-extension://{audio_extension_id()}/listen.html"
        context = self._tab.identity.context_id
        self._page = root.send(
            cdp.Target.CreateTarget("about:blank", context, background=True, hidden=True)
        )
        self._session = session = await root.attach((await Shared(self._page)).target_id)
        loaded = asyncio.Event()
        session.on(cdp.Page.LoadEventFired, lambda _: loaded.set())
        # Awaited, or the change of process can lose it.
        await session.send(cdp.Page.Enable())
        await session.send(cdp.Page.Navigate(url=url))
        await loaded.wait()
        script = (AUDIO_EXTENSION / "listen.js").read_text("utf-8")
        expression = f"({script})({encode(self._tab.main.id).decode()})"
        reply = await session.send(cdp.Runtime.Evaluate(expression=expression, await_promise=True))
        if reply.exception_details:
            raise UnavailableError(f"cannot hear the page: {reply.result.description}")
        self._source = reply.result.object_id

    async def run(self, send: Callable[[AudioPacket], Awaitable[None]]) -> None:
        assert self._session is not None
        while True:
            reply = await self._session.send(
                cdp.Runtime.CallFunctionOn(
                    object_id=self._source,
                    function_declaration="function () { return this.take(); }",
                    await_promise=True,
                    return_by_value=True,
                )
            )
            for pts_us, data in reply.result.value:
                packet = binascii.a2b_base64(data)
                await send(AudioPacket(int(pts_us), _RATE, _CHANNELS, _SAMPLES, packet))

    def close(self) -> None:
        if self._session:
            self._session.end(DevToolsError("the stream has ended"))
        if self._page:
            self._page.add_done_callback(self._close_page)

    def _close_page(self, page: asyncio.Future[cdp.NewTarget]) -> None:
        if not page.exception():
            self._chromium.root.post(cdp.Target.CloseTarget(page.result().target_id))
