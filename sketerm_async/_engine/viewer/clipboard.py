"""Chromium's clipboard, read and written through a blank page that no site can see.

All pages of one Chromium share it. So what was on it is marked as seen, and only what lacks the
mark after a person's gesture is taken for their copy.
"""

from ..._wire.codec import encode
from .. import cdp
from ..chromium.devtools import Session
from ..core.identity import Identity

_LISTEN = """
const SEEN = "application/x-sketerm-seen";
addEventListener("paste", (event) => {
  const data = event.clipboardData;
  self.found = data.types.includes(SEEN) ? "" : data.getData("text/plain").toWellFormed();
  self.held = data.getData("text/plain").toWellFormed();
});
addEventListener("copy", (event) => {
  event.preventDefault();
  event.clipboardData.setData("text/plain", self.wanted);
  event.clipboardData.setData(SEEN, "1");
});
document.designMode = "on";
addEventListener("paste", (event) => event.preventDefault());
"""


class Clipboard:
    """`held` is the text that was last found on it."""

    def __init__(self, identity: Identity) -> None:
        self.held = ""
        self._identity = identity
        self._opening = identity.tasks.share(self._open())

    async def opened(self) -> None:
        """Until then a copy would be marked as seen. A failure is left for its users to meet."""
        await self._opening.ended()

    async def take_new(self) -> str:
        """What was copied since the last look, if anything."""
        page, _ = await self._opening
        return await self._take_new(page)

    async def write(self, text: str) -> None:
        page, _ = await self._opening
        await self._write(page, text)

    def close(self) -> None:
        self._identity.tasks.start(self._close())

    async def _close(self) -> None:
        page, info = await self._opening
        self._identity.pages.begin_close(info.target_id, page)

    async def _open(self) -> tuple[Session, cdp.TargetInfo]:
        page, info = await self._identity.pages.create(self._identity.context_id)
        page.post(cdp.Emulation.SetFocusEmulationEnabled(enabled=True))
        page.post(cdp.Runtime.RunIfWaitingForDebugger())
        await page.send(cdp.Runtime.Evaluate(expression=_LISTEN))
        await self._take_new(page)
        return page, info

    async def _take_new(self, page: Session) -> str:
        await _command(page, "paste")
        found, self.held = (
            await page.send(
                cdp.Runtime.Evaluate(
                    expression="[self.found ?? '', self.held ?? '']", return_by_value=True
                )
            )
        ).result.value
        if found:
            await self._write(page, found)
        return str(found)

    async def _write(self, page: Session, text: str) -> None:
        await page.send(cdp.Runtime.Evaluate(expression=f"self.wanted = {encode(text).decode()}"))
        await _command(page, "copy")
        # The write reaches the browser process after the command's answer, and a read waits for it.
        await _command(page, "paste")


async def _command(page: Session, name: str) -> None:
    await page.send(cdp.Input.DispatchKeyEvent(type="rawKeyDown", commands=[name]))
