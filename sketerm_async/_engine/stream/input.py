"""What a stream's client does to its page: input, focus and size."""

import asyncio
from collections.abc import Callable

from ..._wire.stream.commands import Focus, KeyEdge, Pointer, Resize, Text, Wheel
from ..core.tab import Tab
from ..input.devices import Devices
from ..navigation.emulation import Emulation
from .cursors import CursorWatch
from .pickers import draw_picker_in_page, may_open_picker

# Past this many messages that the page has not taken, the socket is left unread.
_MAX_PENDING = 1024
_HANGUP_CHECK_SECONDS = 0.25


class StreamInput:
    """Everything reaches the page in the order it came, and none of it waits for a tool."""

    def __init__(self, tab: Tab, cursor: CursorWatch) -> None:
        self._tab = tab
        self._cursor = cursor
        self.devices = Devices(tab)
        self._pending: set[asyncio.Future[None]] = set()
        self._picker: asyncio.Future[None] | None = None

    def add(self, command: Pointer | Wheel | KeyEdge | Text | Focus | Resize) -> None:
        if isinstance(command, Resize):
            self._tab.feature(Emulation).resize(command.width, command.height)
        elif isinstance(command, Focus):
            # DevTools can give a page focus but not take it away.
            if not command.focused:
                self._track(self.devices.release())
        elif event := command.event:
            played = self._track(self.devices.send([event]))
            if may_open_picker(event):
                self.check_picker_after(played)
            if isinstance(command, Pointer | Wheel):
                inside = getattr(event, "action", None) != "leave"
                self._cursor.move((command.x, command.y) if inside else None)

    async def wait_for_room(self, has_hung_up: Callable[[], bool]) -> None:
        """Hold a flooding client back. A page that never takes its input cannot keep it open."""
        while len(self._pending) >= _MAX_PENDING:
            await asyncio.wait(self._pending, timeout=_HANGUP_CHECK_SECONDS)
            if has_hung_up():
                raise ConnectionResetError("the client left with input unread")

    def check_picker_after(self, played: asyncio.Future[None]) -> None:
        played.add_done_callback(self._check_picker)

    def close(self) -> None:
        if not self._tab.failure:
            self.devices.release()

    def _track(self, played: asyncio.Future[None]) -> asyncio.Future[None]:
        self._pending.add(played)
        played.add_done_callback(self._pending.discard)
        return played

    def _check_picker(self, played: object) -> None:
        if self._picker is None or self._picker.done():
            self._picker = self._tab.tasks.start(draw_picker_in_page(self.devices))
