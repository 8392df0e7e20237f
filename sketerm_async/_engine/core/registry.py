"""The registry of the engine's tools."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Coroutine
from typing import Any, NamedTuple, TypeVar

from ..._wire.arguments.base import Arguments, TabArguments

R = TypeVar("R")
S = TypeVar("S")
Run = Callable[[S, Any], Coroutine[Any, Any, R]]


class Tool(NamedTuple):
    name: str
    run: Run[Any, Any]
    arguments: type[Arguments]
    description: str
    on_tab: bool
    ordered: bool
    timed: bool
    acts: bool
    moves_files: bool


TOOLS: dict[str, Tool] = {}


def tool(
    arguments: type[Arguments[R]],
    *,
    ordered: bool = True,
    timed: bool = True,
    acts: bool = True,
    moves_files: bool = False,
) -> Callable[[Run[S, R]], Run[S, R]]:
    """Register `async def run(tab, arguments)`, or `run(engine, arguments)` without `TabArguments`.

    An ordered tool waits for the tab's earlier ordered calls. A timed one fails at `timeout_ms`;
    the others keep their own deadline. When its tab dies, a call is cancelled and answered with
    the cause.

    A spent budget refuses every tool on the tab that does not say `acts=False`, and an untrusted
    page refuses one that `moves_files`.
    """

    def register(run: Run[S, R]) -> Run[S, R]:
        on_tab = issubclass(arguments, TabArguments)
        description = inspect.cleandoc(run.__doc__ or "")
        name = vars(arguments)["tool"]
        TOOLS[name] = Tool(
            name, run, arguments, description, on_tab, ordered, timed, acts, moves_files
        )
        return run

    return register
