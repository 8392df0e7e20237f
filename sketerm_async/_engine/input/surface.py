"""A tab as the driver works on it: attempts in any frame, and input aimed through the frames."""

from __future__ import annotations

import asyncio
import contextlib
import time
from typing import Any

import msgspec

from ..._wire.arguments.input import ActionWait, Effects
from ..._wire.errors import NavigationError
from ..._wire.input.attempts import Attempts
from ..._wire.input.commands import Answer, Command, Steps
from ..._wire.input.events import InputEvent, PointerEvent
from ..._wire.input.files import Files
from ..chromium.devtools import DevToolsError
from ..core.frames import DocumentGoneError, Frame
from ..core.tab import Tab
from ..core.turns import TURN
from ..policy.guard import Guard
from ..tree.positions import out_of_frames, owner_ref
from ..tree.tree import tree_of
from .devices import ToolDevices, modifier_bits
from .files.uploads import drop_on, upload
from .locating import Locating
from .open_requests import OpenRequests
from .side_effects import SideEffects
from .touch import tap

_NAVIGATING_PAUSE = 0.02
# These attempts fire events themselves, with no input to follow.
_CHANGE_THE_PAGE = ("select", "fill", "blur", "select_text")


class TabSurface:
    """Serves one command. `frame` is where the last attempt ended."""

    def __init__(self, tab: Tab, token: str | None = None, command: Command | None = None) -> None:
        self.tab = tab
        self.frame = tab.main
        self._token = token
        self._command = command or Command(verb="count")
        self._side_effects: SideEffects | None = None
        self._devices = tab.feature(ToolDevices).devices
        # Each frame that may hold a guard, with the document that it was set in.
        self._guarded: dict[Frame, int] = {}
        self._realign = 0
        self._holds_button = False

    now = staticmethod(time.monotonic)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    def is_leaving(self) -> bool:
        return self._side_effects is not None and self._side_effects.has_load

    async def add_effects(self, result: Effects, until: ActionWait, deadline: float) -> None:
        """What the input has set off; see `SideEffects.add_to`."""
        await (self._side_effects or SideEffects(self.tab)).add_to(result, until, deadline)

    async def attempt(self, steps: Steps, op: dict[str, Any]) -> Answer:
        tab, shown = self.tab, self.tab.loads.shown
        if shown.is_error_page and not tab.loads.pending and op["op"] != "expect":
            raise NavigationError(f"the page did not load ({shown.blocked_reason or shown.error})")
        home = self.frame if steps[0].by == "refs" else tab.main
        guards = op.get("guarded") or op["op"] == "fill"
        if guards:
            self._guarded = {frame: frame.document for frame in tab.frames.by_id.values()}
        if op["op"] in _CHANGE_THE_PAGE:
            self._side_effects = SideEffects(tab)
        try:
            op = {**op, "realign": self._realign}
            self.frame, answer = await tab.feature(Locating).attempt(steps, op, home)
            if guards:
                self._guarded = {frame: frame.document for frame in _outwards(self.frame)}
            self._realign = 0
            if answer.nudge and (resting := self._devices.position) and not self._devices.buttons:
                # A hand moves before it leaves, and menus take their highlight from that move.
                await self._devices.send([PointerEvent(x=resting[0], y=resting[1])])
            if answer.point and self.frame.parent:
                answer = await self._aim_through(answer, op)
            elif op["op"] == "box" and answer.value:
                answer.value = await out_of_frames(self.frame, answer.value)
        except (DocumentGoneError, DevToolsError):
            answer = Answer(check="attached", why="the page was navigating")
        if answer.check and self.frame.parent:
            self._drop_guards()
        elif answer.check or answer.error:
            self._guarded = {}
        return answer

    async def changed(self) -> None:
        try:
            await self.tab.main.call("changed")
        except DocumentGoneError:
            await asyncio.sleep(_NAVIGATING_PAUSE)

    async def stand_by(self) -> None:
        async with TURN.get().given_up():
            await self.changed()

    def pointer(self) -> tuple[int, int] | None:
        return self._devices.position

    async def send(self, events: list[InputEvent]) -> None:
        self._side_effects = self._side_effects or SideEffects(self.tab)
        self.tab.feature(OpenRequests).acting = self._token
        if self._command.touch:
            for event in events:
                if isinstance(event, PointerEvent) and event.action == "down":
                    await tap(self.tab, event.x, event.y, modifier_bits(event.modifiers))
            return
        held = self._devices.buttons
        played = self._devices.send(events, with_held_keys=not self._command.only_modifiers)
        if held != self._devices.buttons:
            self._holds_button = len(self._devices.buttons) > len(held)
        await played

    async def landed(self) -> bool:
        # The answer also shows that the page's events about this input have all arrived.
        self._guarded.setdefault(self.frame, self.frame.document)
        drops = self._drop_guards()
        for drop in drops:
            drop.add_done_callback(lambda _: self.tab.notify())
        # A pending load holds back every call into the page.
        await self.tab.until(lambda: all(drop.done() for drop in drops) or self._is_held())
        return not any(drop.done() and drop.result() for drop in drops)

    def abandon(self) -> None:
        """Leave no guard set and no button held by a command that was cut short."""
        self._drop_guards()
        if self._holds_button:
            self._devices.release(keys=False)

    async def node_id(self, answer: Answer) -> int:
        assert answer.ref
        return tree_of(self.tab).id_of(self.frame, answer.ref)

    async def choose_files(self, driver: Attempts, steps: Steps, files: Files) -> bool:
        self.tab.feature(Guard).check_files()
        return await upload(self, driver, steps, files)

    async def drop(self, driver: Attempts, steps: Steps) -> None:
        if files := driver.command.files:
            self.tab.feature(Guard).check_files()
        await drop_on(self, driver, steps, files)

    def _is_held(self) -> bool:
        return self.tab.loads.pending is not None

    def _drop_guards(self) -> list[asyncio.Future[bool]]:
        guarded, self._guarded = self._guarded, {}
        frames = [frame for frame, document in guarded.items() if frame.document == document]
        return [self.tab.tasks.start(_drop_guard(frame)) for frame in frames]

    async def _aim_through(self, answer: Answer, op: dict[str, Any]) -> Answer:
        for frame in _outwards(self.frame):
            if frame.parent:
                aimed = await frame.parent.call(
                    "aimThrough", await owner_ref(frame), answer.point, op
                )
                outer = msgspec.convert(aimed, Answer)
                if outer.check:
                    self._realign = op["realign"] + 1
                    return outer
                answer.point = outer.point
        return answer


def _outwards(frame: Frame) -> list[Frame]:
    return [frame, *(_outwards(frame.parent) if frame.parent else ())]


async def _drop_guard(frame: Frame) -> bool:
    with contextlib.suppress(DocumentGoneError):
        return bool(await frame.call("dropGuard"))
    return False
