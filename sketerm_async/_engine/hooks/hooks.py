"""What every hook has: the tabs that it covers, and a bounded queue that the client polls.

A hook is set up on each target that it covers, present or to come.
"""

import asyncio
import contextlib
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from typing import TypeVar

from ..._wire.arguments.base import NoResult
from ..._wire.arguments.hooks import (
    HookCloseArguments,
    HookCount,
    HookCountArguments,
    HookItems,
    HookOpenArguments,
    HookReadArguments,
)
from ..._wire.errors import ConflictError, NotFoundError
from .. import cdp
from ..chromium.devtools import DevToolsError, Json, Session, Target
from ..core.adoption import PageBindings
from ..core.registry import tool
from ..core.tab import Tab
from ..core.tabs import tabs_of
from ..engine import Engine
from ..identity.contexts import context_for
from ..tasks import TaskGroup, run_all
from .scope import HookScope, on_new_target

E = TypeVar("E", bound=cdp.Event)
T = TypeVar("T")

_BATCH = 200
_UNDO_WAIT = 1.0


class Hook:
    """With a `limit` the queue drops its oldest item, and counts it."""

    def __init__(self, engine: Engine, arguments: HookOpenArguments, limit: int | None) -> None:
        self.engine = engine
        self.token = arguments.token
        self.is_opening = True
        self.ended = False
        self.total = 0
        # What takes the hook out of its pages again.
        self.undoing = TaskGroup(engine.tasks)
        self._tab = None if arguments.pane is None else tabs_of(engine).named(arguments.pane)
        self._identity = arguments.context and context_for(engine, arguments.context)
        self._items: deque[Json] = deque(maxlen=limit)
        self._dropped = 0
        self._changed = asyncio.Event()
        self._undo: dict[Session, list[Callable[[], object]]] = {}

    def covers(self, tab: Tab) -> bool:
        scope = tab.feature(HookScope)
        if self.ended or scope.is_hidden:
            return False
        if self._tab:
            return self._tab.handle in scope.ancestors
        return not self._identity or tab.identity is self._identity

    def overlaps(self, other: "Hook") -> bool:
        """Whether some tab is covered by both, or would be if it were opened."""
        is_same_context = self._identity and self._identity is other._identity  # noqa: SLF001
        return not other.ended and bool(is_same_context or any(map(other.covers, self.tabs())))

    def tabs(self) -> list[Tab]:
        return list(filter(self.covers, self.engine.service(PageBindings).bound.values()))

    def attach(self, tab: Tab, target: Target) -> Iterator[Awaitable[object]]:
        """Set up one target. A new one waits for all that this yields."""
        raise NotImplementedError

    def at_end(self, session: Session, undo: Callable[[], object]) -> None:
        """Run `undo` when the hook ends, unless the session has by then."""
        if session not in self._undo:
            self._undo = {each: steps for each, steps in self._undo.items() if not each.ended}
        self._undo.setdefault(session, []).append(undo)

    def listen(self, session: Session, event: type[E], handler: Callable[[E], object]) -> None:
        session.on(event, handler)
        self.at_end(session, lambda: session.off(event, handler))

    def push(self, tab: Tab, item: Json) -> None:
        self.total += 1
        self._dropped += len(self._items) == self._items.maxlen
        self._items.append({**item, "page": tab.handle, "page_url": tab.url})
        self._changed.set()

    async def open(self) -> NoResult:
        hooks = hooks_of(self.engine)
        if self.token in hooks:
            raise ConflictError("a hook with this token is open already")
        hooks[self.token] = self
        if self._tab:
            self._tab.on_close.append(self.end)
        elif self._identity:
            self._identity.on_lost.add(self._lost)
        targets = [(tab, target) for tab in self.tabs() for target in tab.targets.values()]
        steps = [step for each in targets for step in self.attach(*each)]
        self.is_opening = False
        await run_all(steps)
        return NoResult()

    async def read(self) -> HookItems:
        await self._changed.wait()
        items = [self._items.popleft() for _ in range(min(len(self._items), _BATCH))]
        if not (self._items or self.ended):
            self._changed.clear()
        dropped, self._dropped = self._dropped, 0
        return HookItems(items=items, dropped=dropped, ended=self.ended and not self._items)

    def take_rest(self) -> HookItems:
        rest = HookItems(items=list(self._items), dropped=self._dropped)
        self._items.clear()
        self._dropped = 0
        return rest

    def abandon(self, ids: tuple[int, ...]) -> None:
        """The client had begun on these items, and will not finish."""

    def end(self) -> None:
        """Stop. What is queued can still be read."""
        if self.ended:
            return
        self.ended = True
        self._changed.set()
        if self._tab and not self._tab.closed:
            self._tab.on_close.remove(self.end)
        elif self._identity:
            self._identity.on_lost.discard(self._lost)
        for steps in self._undo.values():
            for undo in steps:
                undo()
        self._undo.clear()

    def _lost(self, error: object) -> None:
        self.end()


def _hooks(engine: Engine) -> dict[str, Hook]:
    hooks: dict[str, Hook] = {}

    def attach(tab: Tab, target: Target) -> Iterator[Awaitable[object]]:
        for hook in hooks.values():
            if hook.covers(tab):
                yield from hook.attach(tab, target)

    engine.service(on_new_target).append(attach)
    return hooks


def hooks_of(engine: Engine) -> dict[str, Hook]:
    """By token, oldest first. One that has ended stays until the client closes it."""
    return engine.service(_hooks)


def hook_named(engine: Engine, token: str) -> Hook:
    if hook := hooks_of(engine).get(token):
        return hook
    raise NotFoundError("the block has ended")


async def unless_gone(reply: Awaitable[T]) -> T | None:
    """The answer of a target that may go away first."""
    with contextlib.suppress(DevToolsError, NotFoundError):
        return await reply
    return None


@tool(HookReadArguments, timed=False)
async def web_hook_read(engine: Engine, arguments: HookReadArguments) -> HookItems:
    """Wait for a hook's next items."""
    hook = hooks_of(engine).get(arguments.token)
    return await hook.read() if hook else HookItems(items=[], dropped=0, ended=True)


@tool(HookCountArguments)
async def web_hook_count(engine: Engine, arguments: HookCountArguments) -> HookCount:
    """Count a hook's items so far, so that the client can tell when it has them all."""
    hook = hooks_of(engine).get(arguments.token)
    return HookCount(total=hook.total if hook else 0)


@tool(HookCloseArguments)
async def web_hook_close(engine: Engine, arguments: HookCloseArguments) -> HookItems:
    """End a hook. The answer has the items that were never read."""
    hook = hooks_of(engine).pop(arguments.token, None)
    if hook is None:
        return HookItems(items=[], dropped=0)
    hook.abandon(arguments.abandoned)
    hook.end()
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_UNDO_WAIT):
            await hook.undoing.wait()
    return hook.take_rest()
