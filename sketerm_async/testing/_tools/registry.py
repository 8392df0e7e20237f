"""The table of tools. A handler gets arguments that are checked, clamped and complete."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from .._script import produce
from .._tab import TabState
from .._world import World

Arguments = dict[str, Any]
Facts = dict[str, Any]

#: Among a handler's facts: a media type and bytes, to send as an image block.
IMAGE = "$image"

HANDLERS: dict[str, Callable[[World, Arguments], Any]] = {}
#: These come first when the server plays the engine.
ENGINE_HANDLERS: dict[str, Callable[[World, Arguments], Any]] = {}

# What a page can no longer do once its policy has spent a budget.
_ACTING = {
    f"web_{each}"
    for each in ("navigate", "act", "upload", "eval", "key", "input", "stream", "locator")
}

_OnWorld = TypeVar("_OnWorld", bound=Callable[[World, Arguments], Any])
_OnTab = TypeVar("_OnTab", bound=Callable[[TabState, Arguments], Any])


def tool(
    name: str, table: dict[str, Callable[[World, Arguments], Any]] = HANDLERS
) -> Callable[[_OnWorld], _OnWorld]:
    def register(handler: _OnWorld) -> _OnWorld:
        table[name] = handler
        return handler

    return register


def tab_tool(
    name: str, table: dict[str, Callable[[World, Arguments], Any]] = HANDLERS
) -> Callable[[_OnTab], _OnTab]:
    """Register a tool that acts on one tab, and lead its answer with that tab's head facts."""

    def register(handler: _OnTab) -> _OnTab:
        @tool(name, table)
        async def on_tab(world: World, arguments: Arguments) -> Facts:
            tab = world.tab(arguments)
            if tab.guard and (name in _ACTING or arguments.get("for") == "load"):
                tab.guard.check_budget()
            # Sketerm samples these first: after a click that navigates, `url` is the old page.
            head = tab.head()
            facts = await produce(handler, tab, arguments)
            return {**(tab.head() if world.is_engine else head), **facts}

        return handler

    return register


engine_tool = functools.partial(tool, table=ENGINE_HANDLERS)
engine_tab_tool = functools.partial(tab_tool, table=ENGINE_HANDLERS)
