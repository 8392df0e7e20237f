"""Waiting for a page to finish reacting to an action.

The wait is short where we know all that the action started: its timeouts, requests and animations.
An open socket counts only if something was sent on it, and a timer from before the action not at
all, so an app's heartbeats cost nothing. Whatever we cannot see gets the full time.
"""

import asyncio
import contextlib
import math
import time
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ..._wire.errors import FailedError
from ..._wire.tree.nodes import Node
from .. import cdp
from ..core.tab import Feature, Tab
from ..navigation.settling import Settling
from ..navigation.timers import EVENT, timers_from, tracking_script
from .tree import tree_of
from .waits import SETTLED_SECONDS, changes_within, requests_answered, settle

# For what follows within a few frames, and needs no timer.
_WATCH_SECONDS = 0.1


class _Activity(msgspec.Struct):
    """`timers` counts all that the page has set, and `tracked` the timeouts that we know about."""

    timers: int
    tracked: int | None
    pending: str
    is_animated: bool

    @property
    def unknown_timers(self) -> int:
        return self.timers - (self.tracked or 0)


class _Baseline(NamedTuple):
    """A document as the last wait left it."""

    document: int
    unknown_timers: int = 0
    pending: frozenset[int] = frozenset()


class Reactions(Feature):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self._before = _Baseline(-1)
        self._sent_at = -math.inf

    async def walk_after(self, delay: float, limit: float, *, hinted: bool) -> None:
        """Walk the tree once the page has had `delay` seconds to react, and `limit` to settle.

        A page that has visibly reacted and has nothing further under way gets neither.
        """
        tree, due = tree_of(self.tab), time.monotonic() + delay
        shown, end = tree.nodes, due + limit
        if await self._comes_to_rest(delay + SETTLED_SECONDS, end):
            if _differs(shown, await tree.walk(hinted=hinted)):
                return
            tree.hints.clear()
        await asyncio.sleep(due - time.monotonic())
        await settle(self.tab, end - time.monotonic())
        with contextlib.suppress(FailedError):
            self._note(await self._activity())
        await tree.walk(hinted=hinted)

    async def _comes_to_rest(self, patience: float, end: float) -> bool:
        """`patience` is the longest wait for a timer, an animation or a socket's answer."""
        due = time.monotonic() + patience
        tab, is_still, answered = self.tab, False, requests_answered(self.tab)
        before = self._before
        if before.document != tab.main.document:
            before = _Baseline(tab.main.document)
            if tab.feature(Settling).has_open_channel:
                # We may not have been listening.
                self._sent_at = time.monotonic()
        with contextlib.suppress(FailedError, TimeoutError):
            async with asyncio.timeout(end - time.monotonic()):
                while before.document == tab.main.document:
                    requests, now = tab.requests.total, await self._activity()
                    if self._may_hear_more() or now.unknown_timers != before.unknown_timers:
                        break
                    left = max(due - time.monotonic(), 0)
                    wait = self._longest_wait(now, before, patience, left)
                    if is_still and answered() and not (wait or (now.is_animated and left)):
                        self._note(now)
                        return True
                    await tab.until(answered)
                    watch = max(wait + _WATCH_SECONDS / 2, _WATCH_SECONDS)
                    has_changed = await changes_within(tab, watch)
                    is_still = not has_changed and requests == tab.requests.total
        return False

    def _longest_wait(
        self, now: _Activity, before: _Baseline, patience: float, left: float
    ) -> float:
        """Seconds until the action's timers have fired and a socket's answer is overdue."""
        ours = (timer for timer in timers_from(now.pending) if timer.id not in before.pending)
        timers = (max(timer.left, 0.001) for timer in ours if max(timer.left, 0) < left)
        return max(0, min(self._sent_at + patience - time.monotonic(), left), *timers)

    def _may_hear_more(self) -> bool:
        tab = self.tab
        is_unseen = tab.main.children or tab.feature(Settling).has_worker_or_stream
        return bool(is_unseen or tab.loads.loading)

    def _sent(self, event: cdp.Network.WebSocketFrameSent) -> None:
        self._sent_at = time.monotonic()

    async def _activity(self) -> _Activity:
        return msgspec.convert(await self.tab.main.call("activity", EVENT), _Activity)

    def _note(self, now: _Activity) -> None:
        if now.tracked is None:
            self.tab.session.post(cdp.Runtime.Evaluate(tracking_script(), silent=True))
        if self._before.document < 0:
            self.tab.session.on(cdp.Network.WebSocketFrameSent, self._sent)
        pending = frozenset(timer.id for timer in timers_from(now.pending))
        self._before = _Baseline(self.tab.main.document, now.unknown_timers, pending)


def _differs(old: list[Node], new: list[Node]) -> bool:
    """By more than where the focus is, which any click moves."""
    return len(old) != len(new) or any(
        was != node and _unfocused(was) != _unfocused(node)
        for was, node in zip(old, new, strict=True)
    )


def _unfocused(node: Node) -> Node:
    return replace(node, states=tuple(state for state in node.states if state != "focused"))
