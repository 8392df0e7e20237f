"""`max_document_bytes`: closing a page that is sent more than it may hold.

Bytes are counted after decompression, as the renderer takes them. Images and media are exempt.
"""

from collections import Counter

from ..._wire.arguments.opening import OpenOptions
from ..._wire.page.fetching import too_large
from .. import cdp
from ..chromium.devtools import Target
from ..core.frames import Frame
from ..core.tab import Feature, Tab

_COUNTED_TYPES = ("Document", "Script", "Stylesheet", "XHR", "Fetch")
# Laying out a huge document again and again as it grows takes minutes and gigabytes, in which the
# renderer would never get to the limit. So past this size it is laid out once, at its end.
_LAID_OUT_BYTES = 3 << 20
_HIDE_UNTIL_PARSED = """if (document.readyState === "loading") {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(":root { display: none !important }");
  document.adoptedStyleSheets.push(sheet);
  document.addEventListener("readystatechange", () => (sheet.disabled = true));
}"""


class SizeLimit(Feature):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.limit: int | None = None
        self._received: Counter[str] = Counter()
        tab.requests.on_finish.append(lambda request: self._forget(request.id))

    async def configure(self, arguments: OpenOptions) -> None:
        self.limit = arguments.max_document_bytes

    def inherit(self, opener: Tab) -> None:
        self.limit = opener.feature(SizeLimit).limit

    def attach(self, target: Target) -> None:
        if self.limit:
            target.session.on(cdp.Network.DataReceived, self._arrived)

    def _arrived(self, event: cdp.Network.DataReceived) -> None:
        request = self.tab.requests.open.get(event.request_id)
        if not (self.limit and request and request.type in _COUNTED_TYPES) or request.is_stream:
            return
        before = self._received[request.id]
        received = self._received[request.id] = before + event.data_length
        frame = self.tab.frames.by_id.get(request.frame_id) if request.type == "Document" else None
        if received > self.limit:
            self.tab.close(too_large(self.limit, is_own=frame is self.tab.main))
        elif frame and before <= _LAID_OUT_BYTES < received:
            self.tab.tasks.start(_hide_until_parsed(frame))

    def _forget(self, request_id: str) -> None:
        del self._received[request_id]


async def _hide_until_parsed(frame: Frame) -> None:
    await frame.evaluate(_HIDE_UNTIL_PARSED)
