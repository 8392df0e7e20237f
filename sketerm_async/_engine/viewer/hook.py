"""The viewer's hook: a tab's dialogs, popups, pickers, downloads and copies go to the viewer.

Those that a tool call causes stay that call's, as they do in a window. The viewer's actions do not
take the tab's call lock.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Iterator

from ..._wire.arguments.person import MAX_CLIPBOARD_CHARS, Paste, PersonArguments
from ..._wire.errors import SketermError
from ..._wire.input.events import KeyEvent, TextEvent
from ..._wire.page.limits import DEFAULT_VIEWPORT
from .. import cdp
from ..chromium.devtools import Session, Target
from ..core.frames import Frame
from ..core.tab import Tab
from ..downloads.transfers import Download, Downloads
from ..engine import Engine
from ..hooks.hooks import Hook
from ..input.devices import Devices
from ..input.dialogs import Dialogs
from ..input.open_requests import OpenRequests
from ..navigation.emulation import Emulation
from ..policy.guard import Guard
from .clipboard import Clipboard
from .files import FileChooser

_QUEUE = 1000
# A page's Copy button may write at once, or after it has asked its server.
_COPY_CHECKS = (0, 0.2, 1.0, 2.0)


class ViewerHook(Hook):
    def __init__(self, engine: Engine, arguments: PersonArguments) -> None:
        super().__init__(engine, arguments, _QUEUE)
        self.chooser: FileChooser | None = None
        self.field_frame: Frame | None = None
        self._clipboard: Clipboard | None = None
        self._clipboard_turn = asyncio.Lock()
        self._copies, self._copied = 0, ""
        self._looking: asyncio.Future[None] | None = None
        self._unfitted: dict[Tab, tuple[int, int]] = {}

    def attach(self, tab: Tab, target: Target) -> Iterator[Awaitable[object]]:
        session = target.session
        if target.has_document:
            self.listen(session, cdp.Page.DownloadWillBegin, lambda _: self._download_began(tab))
            if not tab.feature(Guard).untrusted:
                self._divert_choosers(tab, session)
        if target.type == "page":
            dialogs = tab.feature(Dialogs)
            dialogs.people += 1
            self.at_end(session, lambda: self._leave(tab))
            for event in (cdp.Page.JavascriptDialogOpening, cdp.Page.JavascriptDialogClosed):
                self.listen(
                    session, event, lambda _: self._tell(tab, "dialog", dialog=dialogs.open)
                )
            self.listen(session, cdp.Page.FrameStartedLoading, lambda _: self._tell(tab, "load"))
            self.listen(session, cdp.Page.FrameStoppedLoading, lambda _: self._tell(tab, "load"))
            if tab.opener and not self.is_opening and not tab.opener.call_lock.locked():
                self._tell(tab.opener, "popup", popup=tab.handle)
            if self._clipboard is None and not tab.feature(Guard).untrusted:
                self._clipboard = Clipboard(tab.identity)
                yield self._clipboard.opened()

    def end(self) -> None:
        super().end()
        if self._looking:
            self._looking.cancel()
        if clipboard := self._clipboard:
            self._clipboard = None
            clipboard.close()

    def after_gesture(self, tab: Tab, devices: Devices, *, may_copy: bool) -> None:
        """Once the page has had the input, see what it opened or copied."""
        tab.tasks.start(self._look_at_field(tab, devices))
        if may_copy:
            if self._looking:
                self._looking.cancel()
            self._looking = tab.tasks.start(self._watch_clipboard(tab, devices))

    async def paste(self, tab: Tab, devices: Devices, paste: Paste) -> None:
        """With a real paste event, and with nothing left on the clipboard that pages share."""
        if self._clipboard is None:
            devices.send([TextEvent(text=paste.text)])
            return
        await devices.send([])
        await self._check_copy(tab)
        async with self._clipboard_turn:
            before = self._clipboard.held
            clipboard = self._clipboard
            await clipboard.write(self._copied if paste.copies < self._copies else paste.text)
            try:
                await devices.send([KeyEvent(key="v", modifiers=("ctrl",))])
            finally:
                await tab.identity.tasks.share(clipboard.write(before))

    def fit(self, tab: Tab, width: int, height: int, *, is_automatic: bool) -> None:
        emulation = tab.feature(Emulation)
        if not is_automatic:
            self._unfitted.pop(tab, None)
        else:
            self._unfitted.setdefault(tab, emulation.viewport or DEFAULT_VIEWPORT)
        emulation.resize(width, height)

    def unfit(self, tab: Tab) -> None:
        if (viewport := self._unfitted.pop(tab, None)) and not tab.closed:
            tab.feature(Emulation).resize(*viewport)

    def _tell(self, tab: Tab, kind: str, **facts: object) -> None:
        self.push(tab, {"kind": kind, **facts})

    def _leave(self, tab: Tab) -> None:
        dialogs = tab.feature(Dialogs)
        dialogs.people -= 1
        if not dialogs.people and not dialogs.rules:
            dialogs.answer(dialogs.total)
        self.unfit(tab)

    def _divert_choosers(self, tab: Tab, session: Session) -> None:
        def divert(on: bool) -> None:
            tab.feature(OpenRequests).diverts_choosers = on
            session.post(cdp.Page.SetInterceptFileChooserDialog(enabled=on))

        async def offer(chooser: FileChooser) -> None:
            accept = await chooser.accepts()
            facts = {"number": chooser.number, "multiple": chooser.takes_several, "accept": accept}
            self._tell(tab, "chooser", chooser=facts)

        def opened(event: cdp.Page.FileChooserOpened) -> None:
            if event.backend_node_id and not tab.call_lock.locked():
                self.chooser = FileChooser(next(self.engine.numbers), tab, session, event)
                tab.tasks.start(offer(self.chooser))

        divert(True)
        self.at_end(session, lambda: divert(False))
        self.listen(session, cdp.Page.FileChooserOpened, opened)

    def _download_began(self, tab: Tab) -> None:
        # A popup that was opened only for a download leaves it to its opener.
        owner = tab.opener if tab.opener and tab.url == "about:blank" else tab
        log = owner.feature(Downloads).log

        async def follow(download: Download) -> None:
            self._tell(owner, "download", number=id(download), download=download.wire_form())
            await owner.until(download.is_over)
            self._tell(owner, "download", number=id(download), download=download.wire_form())

        if log and not owner.call_lock.locked():
            owner.tasks.start(follow(log[-1]))
            if owner is not tab and tab.feature(OpenRequests).will_load:
                # As a browser does. It has no page, and would show as a frozen picture.
                tab.close()

    async def _watch_clipboard(self, tab: Tab, devices: Devices) -> None:
        await devices.send([])
        for pause in _COPY_CHECKS:
            await asyncio.sleep(pause)
            await tab.tasks.share(self._check_copy(tab))

    async def _check_copy(self, tab: Tab) -> None:
        async with self._clipboard_turn:
            if self._clipboard and (text := await self._clipboard.take_new()):
                self._copies, self._copied = self._copies + 1, text
                fits = len(text) <= MAX_CLIPBOARD_CHARS
                self._tell(tab, "copied", number=self._copies, text=text if fits else None)

    async def _look_at_field(self, tab: Tab, devices: Devices) -> None:
        await devices.send([])
        frame: Frame | None = tab.main
        with contextlib.suppress(SketermError):
            while frame and (found := await frame.call("viewerField")) == "frame":
                frame = await frame.call_for_frame("viewerFocus")
            if frame:
                self.field_frame = frame
                if (found.get("picker") or {}).get("type") not in (None, "list"):
                    # Chromium's own is open where nobody sees it, and would take the keys.
                    await devices.send([KeyEvent(key="Escape")])
                self._tell(tab, "field", **found)
