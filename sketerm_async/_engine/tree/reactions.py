"""Waiting for a page to finish reacting to an action, while timers or requests are pending."""

import asyncio
import contextlib
import time
from typing import NamedTuple

from msgspec.structs import replace

from ..._wire.errors import FailedError
from ..._wire.tree.nodes import Node
from ..core.tab import Feature, Tab
from ..navigation.settling import Settling
from .tree import tree_of
from .waits import changes_within, settle

# For what follows within a few frames, and needs no timer.
_WATCH_SECONDS = 0.1


class _Started(NamedTuple):
    """How many timers and requests there have been, as of one document."""

    document: int
    timers: int
    requests: int


class Reactions(Feature):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self._before: _Started | None = None

    async def walk_after(self, delay: float, limit: float, *, hinted: bool) -> None:
        """Walk the tree once the page has had `delay` seconds to react, and `limit` to settle.

        A page that has visibly reacted and has started nothing further gets neither.
        """
        tree, due = tree_of(self.tab), time.monotonic() + delay
        shown = tree.nodes
        if await self._comes_to_rest(due, limit):
            if _differs(shown, await tree.walk(hinted=hinted)):
                return
            tree.hints.clear()
        await asyncio.sleep(due - time.monotonic())
        await settle(self.tab, limit)
        with contextlib.suppress(FailedError):
            self._before, _ = await self._started()
        await tree.walk(hinted=hinted)

    async def _comes_to_rest(self, due: float, limit: float) -> bool:
        tab, is_still = self.tab, False
        last_watch = max(due, time.monotonic() + _WATCH_SECONDS)
        with contextlib.suppress(FailedError, TimeoutError):
            async with asyncio.timeout(limit):
                while not self._may_hear_more():
                    now, is_animated = await self._started()
                    if self._before is None or self._before.document != now.document:
                        self._before = now._replace(timers=0)
                    if now != self._before:
                        break
                    if is_still and not is_animated:
                        return not self._may_hear_more()
                    if time.monotonic() > last_watch:
                        break
                    is_still = not await changes_within(tab, _WATCH_SECONDS)
        return False

    def _may_hear_more(self) -> bool:
        tab = self.tab
        return bool(
            tab.main.children
            or tab.loads.loading
            or tab.requests.busy()
            or tab.feature(Settling).has_open_channel
        )

    async def _started(self) -> tuple[_Started, bool]:
        document = self.tab.main.document
        timers, is_animated = await self.tab.main.call("activity")
        return _Started(document, timers, self.tab.requests.total), is_animated


def _differs(old: list[Node], new: list[Node]) -> bool:
    """By more than where the focus is, which any click moves."""
    return len(old) != len(new) or any(
        was != node and _unfocused(was) != _unfocused(node)
        for was, node in zip(old, new, strict=True)
    )


def _unfocused(node: Node) -> Node:
    return replace(node, states=tuple(state for state in node.states if state != "focused"))
