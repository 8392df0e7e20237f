"""A tab's sound as Opus packets.

DevTools has no audio. A full Chromium lets an extension capture a tab, so a hidden page of a
bundled extension listens and encodes. The page being heard gains nothing and sees nothing of it.
"""

import asyncio
import binascii
from collections.abc import Awaitable, Callable
from weakref import WeakKeyDictionary

from ..._wire.codec import encode, given
from ..._wire.errors import UnavailableError
from ..._wire.stream.events import AudioPacket
from ..chromium.audio_extension import AUDIO_EXTENSION, audio_extension_id
from ..chromium.devtools import DevToolsError, Json, Session
from ..chromium.instance import Instance
from ..core.tab import Tab

_RATE, _CHANNELS, _SAMPLES = 48000, 2, 960

# For each Chromium, the command that lets the extension into its contexts.
_ALLOWED: WeakKeyDictionary[Instance, asyncio.Future[Json]] = WeakKeyDictionary()


class Listener:
    """Hears one tab, from `start` until `close`."""

    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._chromium = tab.identity.pages.chromium
        self._page: asyncio.Future[Json] | None = None
        self._session: Session | None = None
        self._source = ""

    async def start(self) -> None:
        root = self._chromium.root
        # Loading it again would end the other listeners.
        if self._chromium not in _ALLOWED:
            extension = {"path": str(AUDIO_EXTENSION), "enableInIncognito": True}
            _ALLOWED[self._chromium] = root.send("Extensions.loadUnpacked", extension)
        await asyncio.shield(_ALLOWED[self._chromium])
        url = f"chrome-extension://{audio_extension_id()}/listen.html"
        place = given(browserContextId=self._tab.identity.context_id)
        self._page = root.send(
            "Target.createTarget",
            {"url": "about:blank", "hidden": True, "background": True, **place},
        )
        target = await asyncio.shield(self._page)
        attached = await root.send("Target.attachToTarget", {**target, "flatten": True})
        self._session = session = self._chromium.devtools.session(attached["sessionId"])
        loaded = asyncio.Event()
        session.on("Page.loadEventFired", lambda _: loaded.set())
        # Awaited, or the change of process can lose it.
        await session.send("Page.enable")
        await session.send("Page.navigate", {"url": url})
        await loaded.wait()
        script = (AUDIO_EXTENSION / "listen.js").read_text()
        expression = f"({script})({encode(self._tab.main.id).decode()})"
        reply = await session.send(
            "Runtime.evaluate", {"expression": expression, "awaitPromise": True}
        )
        if "exceptionDetails" in reply:
            raise UnavailableError(f"cannot hear the page: {reply['result'].get('description')}")
        self._source = reply["result"]["objectId"]

    async def run(self, send: Callable[[AudioPacket], Awaitable[None]]) -> None:
        assert self._session is not None
        take = {
            "objectId": self._source,
            "functionDeclaration": "function () { return this.take(); }",
            "awaitPromise": True,
            "returnByValue": True,
        }
        while True:
            reply = await self._session.send("Runtime.callFunctionOn", take)
            for pts_us, data in reply["result"]["value"]:
                packet = binascii.a2b_base64(data)
                await send(AudioPacket(int(pts_us), _RATE, _CHANNELS, _SAMPLES, packet))

    def close(self) -> None:
        if self._session:
            self._session.end(DevToolsError("the stream has ended"))
        if self._page:
            self._page.add_done_callback(self._close_page)

    def _close_page(self, page: asyncio.Future[Json]) -> None:
        if not page.exception():
            self._chromium.root.post("Target.closeTarget", page.result())
