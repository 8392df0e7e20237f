"""The table of what stands in for each of the engine's calls on a Sketerm."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from ..._wire.arguments.base import Arguments, Result, facts_of
from ..._wire.results import ToolResult
from ..base.backend import Fallback
from ..base.core import PageCore

A = TypeVar("A", bound=Arguments)
Facts = dict[str, Any]
OnPage = Callable[[PageCore, A, float], Awaitable[Result | Facts | ToolResult]]

FALLBACKS: dict[type[Arguments], Fallback] = {}


def fallback(*kinds: type[A]) -> Callable[[OnPage[A]], OnPage[A]]:
    """Register `async def run(page, arguments, seconds)`, which answers as the engine would.

    It sends Sketerm's own form of the same tool with `page.send`, and anything else with
    `page.call`.
    """

    def register(run: OnPage[A]) -> OnPage[A]:
        async def answer(page: PageCore, arguments: A, seconds: float, _: object) -> ToolResult:
            facts = await run(page, arguments, seconds)
            facts = facts_of(facts) if isinstance(facts, Result) else facts
            return facts if isinstance(facts, ToolResult) else ToolResult(arguments.tool, "", facts)

        FALLBACKS.update(dict.fromkeys(kinds, answer))
        return run

    return register
