"""Waiting for a page to finish reacting to an action.

The wait is short where we know all that the action started: its timeouts, requests and animations.
An open socket counts only if something was sent on it, and a timer from before the action not at
all, nor any that it sets, so an app's heartbeats cost nothing. Whatever we cannot see gets the
full time.

A timeout is waited for even if it changed nothing the last time: the one before a search's
suggestions changes nothing until the third letter.
"""

import asyncio
import contextlib
import math
import time

import msgspec
from msgspec.structs import replace

from ..._wire.errors import FailedError
from ..._wire.tree.nodes import Node
from .. import cdp
from ..core.tab import Feature, Tab
from ..navigation.settling import Settling
from ..navigation.timers import EVENT, timers_from, tracking_script
from .dom_inspector import DomInspector
from .tree import tree_of
from .waits import SETTLED_SECONDS, requests_answered, settle

# How long a page must be still: if it has queued nothing, and if it has, or may hear from outside.
_BRIEF_QUIET, _FULL_QUIET = 0.025, 0.1
_FRAME_SECONDS = 1 / 60
# A frame that comes later than this after a message is not taken for a part of its answer.
_ANSWER_SECONDS = 1.0
_MESSAGES_TO_LEARN = 8
# A page that has asked for the next frame in so many looks does so for ever, as a canvas does.
_LOOKS_FOR_A_LOOP = 4


class _Activity(msgspec.Struct):
    """What a document has under way, as `waits.js` gives it."""

    #: Every later timer has a higher id.
    newest_id: int = 0
    #: How many timers the page has set, and how many of them we know about.
    timers: int = 0
    tracked: int | None = None
    pending: str = "[]"
    #: The newest cause of its very short timeouts, and the id of the newest interval that runs.
    quick: int = 0
    interval: int = 0
    #: How many calls have gone to storage and the like, and for a frame or an idle period.
    background: int | None = None
    callbacks: int = 0
    #: The seconds that its new animations have left.
    animations: tuple[float, ...] = ()
    #: It grows with each mutation.
    changes: int = 0
    #: Seconds since the last mutation, and those that it took to find all this out.
    still: float = 0
    cost: float = 0

    @property
    def unknown_timers(self) -> int:
        return self.timers - (self.tracked or 0)

    @property
    def queued(self) -> int:
        return self.timers + self.callbacks


class _Sockets:
    """The traffic on one document's WebSockets, and how its server tends to answer."""

    def __init__(self) -> None:
        self.sent_at = self._heard_at = -math.inf
        self._sent, self._longest_pause = 0, 0.0

    def note_sent(self) -> None:
        self.sent_at, self._sent = time.monotonic(), self._sent + 1

    def note_heard(self) -> None:
        now = time.monotonic()
        if now - _ANSWER_SECONDS < self.sent_at < self._heard_at:
            self._longest_pause = max(self._longest_pause, now - self._heard_at)
        self._heard_at = now

    def answered_by(self, patience: float) -> float:
        """When the last message will have had its whole answer, which may come in parts."""
        overdue = self.sent_at + patience
        if self._heard_at < self.sent_at or self._sent < _MESSAGES_TO_LEARN:
            return overdue
        return min(overdue, self._heard_at + max(SETTLED_SECONDS, 1.25 * self._longest_pause))


class Reactions(Feature):
    """Keeps the state that the last wait left the page in, to tell what an action has started."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.document = -1
        self.before = _Activity()
        self.noted_at = -math.inf
        self._installed: set[str] = set()
        self.sockets = _Sockets()
        #: The document's `changes` when its listeners were last read.
        self.inspected_at = -1

    async def walk_after(self, delay: float, limit: float, *, hinted: bool) -> None:
        """Walk the tree once the page has had `delay` seconds to react, and `limit` to settle.

        A page that has visibly reacted and has nothing further under way gets neither.
        """
        tree, due = tree_of(self.tab), time.monotonic() + delay
        shown, end = tree.nodes, due + limit
        if self.document != self.tab.main.document:
            self._meet_document()
        if at_rest := await _Wait(self, due).until_rest(end):
            self._note(at_rest)
            inspects, self.inspected_at = self.inspected_at != at_rest.changes, at_rest.changes
            if _differs(shown, await tree.walk(hinted=hinted, inspects=inspects)):
                return
            tree.hints.clear()
        await asyncio.sleep(due - time.monotonic())
        await settle(self.tab, end - time.monotonic())
        with contextlib.suppress(FailedError):
            self._note(await _activity(self.tab, is_first=True))
        await tree.walk(hinted=hinted)

    def _meet_document(self) -> None:
        if self.document < 0:
            self.tab.session.on(cdp.Network.WebSocketFrameSent, self._sent)
            self.tab.session.on(cdp.Network.WebSocketFrameReceived, self._heard)
        self.document, self.before, self.sockets = self.tab.main.document, _Activity(), _Sockets()
        self.inspected_at = -1
        if self.tab.feature(Settling).has_open_channel:
            # We may not have been listening.
            self.sockets.note_sent()

    def _note(self, now: _Activity) -> None:
        for name, count in {"timers": now.tracked, "background": now.background}.items():
            if count is None:
                script = tracking_script(name, traces=True)
                self.tab.session.post(cdp.Runtime.Evaluate(script, silent=True))
                if name not in self._installed:
                    self._installed.add(name)
                    self.tab.session.post(cdp.Page.AddScriptToEvaluateOnNewDocument(script))
                    self.tab.feature(Settling).is_for_agent |= name == "timers"
        if self.document != self.tab.main.document:
            self._meet_document()
        self.before, self.noted_at = now, time.monotonic()

    def _sent(self, event: cdp.Network.WebSocketFrameSent) -> None:
        self.sockets.note_sent()

    def _heard(self, event: cdp.Network.WebSocketFrameReceived) -> None:
        self.sockets.note_heard()


class _Wait:
    """One wait. No timer, animation or socket is waited for past `SETTLED_SECONDS` after `due`."""

    def __init__(self, reactions: Reactions, due: float) -> None:
        self._reactions, self._tab, self._before = reactions, reactions.tab, reactions.before
        self._answered = requests_answered(self._tab)
        self._began, self._due, self._deadline = time.monotonic(), due, due + SETTLED_SECONDS
        # For what follows the action's last timeout, animation or call into the background.
        self._stirred_until = -math.inf
        self._inspecting_seconds = 0.0
        # In how many looks in a row the page has queued something, and changed nothing.
        self._queuing_looks = 0

    async def until_rest(self, end: float) -> _Activity | None:
        """The page at rest, or None if we cannot tell when it is."""
        with contextlib.suppress(FailedError, TimeoutError):
            async with asyncio.timeout(end - time.monotonic()):
                return await self._watch()
        return None

    async def _watch(self) -> _Activity | None:
        last, now = None, await _activity(self._tab, is_first=True)
        while not self._is_blind(now):
            if last:
                self._compare(last, now)
            left = max(self._quiet_left(now, last), self._work_left(now))
            if left <= 0:
                return now
            await self._pass_time(now, left)
            last, now = now, await _activity(self._tab, is_first=False)
        return None

    def _compare(self, last: _Activity, now: _Activity) -> None:
        if now.background != last.background:
            self._stirred_until = min(time.monotonic(), self._deadline) + _FULL_QUIET
        if now.queued == last.queued:
            self._queuing_looks = 0
        else:
            self._queuing_looks = 1 + self._queuing_looks * (now.changes == last.changes)

    def _is_blind(self, now: _Activity) -> bool:
        tab, before = self._tab, self._before
        return (
            bool(tab.main.children or tab.loads.loading)
            or tab.main.document != self._reactions.document
            or tab.feature(Settling).has_worker_or_stream
            or now.unknown_timers != before.unknown_timers
            or (now.interval > before.newest_id and time.monotonic() > self._due)
        )

    def _quiet_left(self, now: _Activity, last: _Activity | None) -> float:
        """Seconds until the page has been still for long enough."""
        reactions, requested_at = self._reactions, self._tab.requests.last_activity
        # An older timer may be a loop that picks up what the action has left for it.
        may_poll = now.interval or now.quick or now.unknown_timers
        is_local = (
            last is not None
            and not (may_poll or any(each.left < _FULL_QUIET for each in timers_from(now.pending)))
            and now.queued == last.queued
            and now.background == (self._before.background or 0)
            and max(requested_at, reactions.sockets.sent_at) < reactions.noted_at
        )
        quiet = _BRIEF_QUIET if is_local else _FULL_QUIET
        return quiet - min(now.still, time.monotonic() - requested_at)

    def _work_left(self, now: _Activity) -> float:
        """Seconds until what the action started has ended, as far as that is known."""
        moment = time.monotonic()
        ours = (each for each in timers_from(now.pending) if each.cause > self._before.newest_id)
        for left in (*(timer.left for timer in ours), *now.animations):
            if (ends_at := moment + max(left, 0)) < self._deadline:
                self._stirred_until = max(self._stirred_until, ends_at + _BRIEF_QUIET)
        answered_by = self._reactions.sockets.answered_by(self._deadline - self._began)
        is_open = (
            now.interval > self._before.newest_id
            or (now.quick > self._before.newest_id and moment < self._deadline)
            or 0 < self._queuing_looks < _LOOKS_FOR_A_LOOP
            or not self._answered()
        )
        ends = (self._stirred_until, min(answered_by, self._deadline))
        return max(max(ends) - moment, _FRAME_SECONDS * is_open)

    async def _pass_time(self, now: _Activity, left: float) -> None:
        is_uninspected = self._reactions.inspected_at != now.changes
        if not self._answered():
            await self._tab.until(self._answered)
        elif is_uninspected and now.still > _FRAME_SECONDS + self._inspecting_seconds:
            # The walk needs this, and the page has nothing to do. A change makes it void.
            began = time.monotonic()
            await self._tab.feature(DomInspector).reveal(self._tab.main)
            self._reactions.inspected_at = now.changes
            self._inspecting_seconds += time.monotonic() - began
        else:
            # Asking takes a frame. A busy page keeps four fifths of its time.
            await asyncio.sleep(max(min(left - _BRIEF_QUIET, _BRIEF_QUIET), 4 * now.cost))


async def _activity(tab: Tab, *, is_first: bool) -> _Activity:
    return msgspec.convert(await tab.main.call("activity", EVENT, is_first), _Activity)


def _differs(old: list[Node], new: list[Node]) -> bool:
    """By more than where the focus is, which any click moves."""
    return len(old) != len(new) or any(
        was != node and _unfocused(was) != _unfocused(node)
        for was, node in zip(old, new, strict=True)
    )


def _unfocused(node: Node) -> Node:
    return replace(node, states=tuple(state for state in node.states if state != "focused"))
