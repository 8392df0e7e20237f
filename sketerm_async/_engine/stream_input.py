"""What a stream's client does to its page: input, focus and size."""

import asyncio
import select
import socket

from .._wire.stream_commands import Focus, KeyEdge, Pointer, Resize, Text, Wheel
from .cursors import CursorWatch
from .devices import Devices
from .emulation import Emulation
from .tab import Tab

# Past this many messages that the page has not taken, the socket is left unread.
_MAX_PENDING = 1024
_HANGUP_CHECK_SECONDS = 0.25
_HANGUP = select.POLLHUP | getattr(select, "POLLRDHUP", 0)


class StreamInput:
    """Everything reaches the page in the order it came, and none of it waits for a tool."""

    def __init__(self, tab: Tab, cursor: CursorWatch) -> None:
        self._tab = tab
        self._cursor = cursor
        self._devices = Devices(tab)
        self._pending: set[asyncio.Future[None]] = set()
        self._focused = True

    def add(self, command: Pointer | Wheel | KeyEdge | Text | Focus | Resize) -> None:
        if isinstance(command, Resize):
            self._tab.feature(Emulation).resize(command.width, command.height)
        elif isinstance(command, Focus):
            self._focused = command.focused
            released = self._devices.send([]) if command.focused else self._devices.release()
            self._track(released).add_done_callback(lambda _: self._set_focus(command.focused))
        elif event := command.event:
            self._track(self._devices.send([event]))
            if isinstance(command, Pointer | Wheel):
                inside = getattr(event, "action", None) != "leave"
                self._cursor.move((command.x, command.y) if inside else None)

    async def wait_for_room(self, connection: socket.socket) -> None:
        """Hold a flooding client back. A page that never takes its input cannot keep it open."""
        while len(self._pending) >= _MAX_PENDING:
            await asyncio.wait(self._pending, timeout=_HANGUP_CHECK_SECONDS)
            poll = select.poll()
            poll.register(connection, _HANGUP)
            if poll.poll(0):
                raise ConnectionResetError("the client left with input unread")

    def close(self) -> None:
        if not self._tab.failure:
            released = self._devices.release()
            if not self._focused:
                # Tools expect the page as they left it.
                released.add_done_callback(lambda _: self._set_focus(True))

    def _track(self, played: asyncio.Future[None]) -> asyncio.Future[None]:
        self._pending.add(played)
        played.add_done_callback(self._pending.discard)
        return played

    def _set_focus(self, focused: bool) -> None:
        # A real window's focus is its user's.
        if self._tab.engine.settings.headless:
            self._tab.session.post("Emulation.setFocusEmulationEnabled", {"enabled": focused})
