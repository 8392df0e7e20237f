"""A mouse and a keyboard, whose events Chromium delivers as trusted input.

A batch is played to its end by a task of the tab's, so a caller that is cancelled cannot leave
half a click or chord behind.
"""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Iterable, Iterator

from ..._wire.input.events import InputEvent, KeyEvent, PointerEvent, TextEvent, WheelEvent
from ..._wire.input.keys import MODIFIER_KEYS, Key
from .. import cdp
from ..core.tab import Feature, Tab
from ..navigation.emulation import Emulation

MAX_HELD_KEYS = 16

_MODIFIER_BITS = {"alt": 1, "ctrl": 2, "meta": 4, "shift": 8}
_BUTTON_BITS = {"left": 1, "right": 2, "middle": 4}
_MODIFIER_OF = {key.key: modifier for modifier, key in MODIFIER_KEYS.items()}
_POINTER_TYPES = {"down": "mousePressed", "up": "mouseReleased"}
_NUMPAD = 3
# On macOS the menu bar carries out these shortcuts, and a key sent by DevTools never reaches it.
_META, _SHIFT = _MODIFIER_BITS["meta"], _MODIFIER_BITS["shift"]
_MAC_COMMANDS = {
    (_META, "KeyA"): "selectAll",
    (_META, "KeyC"): "copy",
    (_META, "KeyV"): "paste",
    (_META, "KeyX"): "cut",
    (_META, "KeyZ"): "undo",
    (_META | _SHIFT, "KeyZ"): "redo",
}

# A lane and a command. Commands of one lane stay in order inside Chromium, so they
# go out together. Lane None waits for each answer, as a key may move the focus to another process.
_Command = tuple[str | None, cdp.Command[None]]


class Devices:
    """One party's mouse and keyboard on a tab. It releases only what it pressed itself."""

    def __init__(self, tab: Tab) -> None:
        self.tab = tab
        self.position: tuple[int, int] | None = None
        self._buttons: dict[str, None] = {}
        self._keys: dict[int | str, Key] = {}
        self._queue: deque[_Command | asyncio.Future[None]] = deque()
        self._player: asyncio.Future[None] | None = None
        self._lane: str | None = None
        self._answer: asyncio.Future[None] | None = None

    @property
    def backlog(self) -> int:
        """How much is queued behind an event that the page has not taken yet."""
        return len(self._queue)

    @property
    def buttons(self) -> tuple[str, ...]:
        """The buttons that are held once the queue has been played."""
        return tuple(self._buttons)

    def send(
        self, events: Iterable[InputEvent], *, with_held_keys: bool = True
    ) -> asyncio.Future[None]:
        """Queue `events`. The future ends when the page has had them; it need not be awaited."""
        return self._play(
            [command for event in events for command in self._commands(event, with_held_keys)]
        )

    def touch(self, action: str, x: float, y: float) -> asyncio.Future[None]:
        """Queue one finger's `start`, `move`, `end` or `cancel`."""
        zoom = self.tab.feature(Emulation).zoom
        points = [cdp.TouchPoint(x * zoom, y * zoom)] if action in ("start", "move") else []
        command = cdp.Input.DispatchTouchEvent(f"touch{action.capitalize()}", points)
        return self._play([("touch", command)])

    def release(self, *, keys: bool = True) -> asyncio.Future[None]:
        """Let go of the held buttons, dropping nothing that is dragged, and then of the keys."""
        commands: list[_Command] = []
        if self._buttons and self.position:
            x, y = self.position
            commands.append((None, cdp.Input.CancelDragging()))
            for button in list(self._buttons):
                commands.append(self._pointer("up", x, y, button, 1, 0))
        for key in reversed(list(self._keys.values()) if keys else []):
            commands += self._key("up", key, 0)
        return self._play(commands)

    def _play(self, commands: list[_Command]) -> asyncio.Future[None]:
        played = asyncio.get_running_loop().create_future()
        self._queue += (*commands, played)
        if self._player is None or self._player.done():
            self._player = self.tab.tasks.start(self._run())
        return played

    async def _run(self) -> None:
        while self._queue:
            item = self._queue[0]
            if isinstance(item, asyncio.Future):
                _end_after(self._answer, item)
            else:
                lane, command = item
                if self._answer and not self._answer.done() and not (lane and lane == self._lane):
                    # An event that crosses a navigation is lost, as a person's would be.
                    await asyncio.wait([self._answer])
                if isinstance(command, cdp.Input.DispatchMouseEvent):
                    zoom = self.tab.feature(Emulation).zoom
                    command.x, command.y = command.x * zoom, command.y * zoom
                self._lane, self._answer = lane, self.tab.session.send(command)
            self._queue.popleft()

    def _commands(self, event: InputEvent, with_held_keys: bool) -> Iterator[_Command]:
        if isinstance(event, TextEvent):
            yield None, cdp.Input.InsertText(event.text)
            return
        bits = modifier_bits(event.modifiers)
        if with_held_keys and not isinstance(event, KeyEvent):
            held = {_MODIFIER_OF.get(key.key) for key in self._keys.values()}
            bits |= modifier_bits(filter(None, held))
        if isinstance(event, PointerEvent):
            x, y = (-1, -1) if event.action == "leave" else (event.x, event.y)
            yield self._pointer(event.action, x, y, event.button, event.clicks, bits)
        elif isinstance(event, WheelEvent):
            turn = cdp.Input.DispatchMouseEvent("mouseWheel", event.x, event.y, bits)
            turn.delta_x, turn.delta_y = event.dx, event.dy
            yield "wheel", turn
        elif isinstance(event, KeyEvent):
            chord = event.chord
            for edge in ("down", "up") if event.action == "press" else (event.action,):
                yield from self._key(edge, chord.key, bits | modifier_bits(chord.modifiers))

    def _pointer(
        self, action: str, x: int, y: int, button: str, clicks: int, bits: int
    ) -> _Command:
        self.position = x, y
        if action == "down":
            self._buttons[button] = None
        elif action == "up":
            self._buttons.pop(button, None)
        else:
            button, clicks = next(iter(self._buttons), "none"), 0
        command = cdp.Input.DispatchMouseEvent(
            _POINTER_TYPES.get(action, "mouseMoved"),
            x,
            y,
            modifiers=bits,
            button=button,
            buttons=sum(_BUTTON_BITS[held] for held in self._buttons),
            click_count=clicks,
            force=0.5 if self._buttons else 0,
        )
        # A release must not overtake the start of the drag that it ends.
        lane = "drag" if self._buttons and not clicks else "pointer"
        return lane, command

    def _key(self, edge: str, key: Key, bits: int) -> Iterator[_Command]:
        # By virtual key, so that "Q" down and "q" up are a pair.
        identity = key.key_code or key.key
        own_bit = _MODIFIER_BITS.get(_MODIFIER_OF.get(key.key, ""), 0)
        command = cdp.Input.DispatchKeyEvent(
            "keyUp",
            modifiers=bits & ~own_bit,
            key=key.key,
            code=key.code,
            windows_virtual_key_code=key.key_code,
            location=key.location,
            is_keypad=key.location == _NUMPAD,
        )
        if edge == "up":
            self._keys.pop(identity, None)
        elif identity in self._keys or len(self._keys) < MAX_HELD_KEYS:
            text = "" if bits & ~_MODIFIER_BITS["shift"] else key.text
            command.type, command.modifiers = "keyDown" if text else "rawKeyDown", bits | own_bit
            command.text = command.unmodified_text = text
            command.auto_repeat = identity in self._keys
            self._keys[identity] = key
            editing = _MAC_COMMANDS.get((bits, key.code))
            if editing and "Macintosh" in self.tab.identity.pages.chromium.user_agent:
                command.commands = [editing]
        else:
            return
        yield None, command


def modifier_bits(modifiers: Iterable[str]) -> int:
    return sum(_MODIFIER_BITS[modifier] for modifier in modifiers)


def _end_after(answer: asyncio.Future[None] | None, played: asyncio.Future[None]) -> None:
    def end(_: object = None) -> None:
        if not played.done():
            played.set_result(None)

    if answer and not answer.done():
        answer.add_done_callback(end)
    else:
        end()


class ToolDevices(Feature):
    """The devices of the tools, as against those of a stream."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.devices = Devices(tab)
