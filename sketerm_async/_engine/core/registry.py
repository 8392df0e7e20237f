"""Where each family of tools declares its tools and its capabilities."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, TypeVar

from ..._wire.arguments.base import Arguments, TabArguments
from ..._wire.capabilities import Extension
from ..chromium.devtools import Json
from ..engine import Engine

Run = TypeVar("Run", bound=Callable[[Any, Any], Awaitable[Json]])


class Tool(NamedTuple):
    name: str
    run: Callable[[Any, Any], Awaitable[Json]]
    arguments: type[Arguments]
    description: str
    on_tab: bool
    ordered: bool
    timed: bool
    acts: bool
    moves_files: bool


TOOLS: dict[str, Tool] = {}
EXTENSIONS: set[Extension] = set()
REPORTS: list[Callable[[Engine], Json | Awaitable[Json]]] = []


def tool(
    arguments: type[Arguments],
    *,
    ordered: bool = True,
    timed: bool = True,
    acts: bool = True,
    moves_files: bool = False,
) -> Callable[[Run], Run]:
    """Register `async def run(tab, arguments)`, or `run(engine, arguments)` without `TabArguments`.

    It returns the answer's facts; an `images` key holds (MIME type, base64) pairs. An ordered
    tool waits for the tab's earlier ordered calls. A timed one fails at `timeout_ms`; the others
    keep their own deadline. When its tab dies, a call is cancelled and answered with the cause.

    A spent budget refuses every tool on the tab that does not say `acts=False`, and an untrusted
    page refuses one that `moves_files`.
    """

    def register(run: Run) -> Run:
        on_tab = issubclass(arguments, TabArguments)
        description = inspect.cleandoc(run.__doc__ or "")
        name = vars(arguments)["tool"]
        TOOLS[name] = Tool(
            name, run, arguments, description, on_tab, ordered, timed, acts, moves_files
        )
        return run

    return register


def advertise(
    *extensions: Extension, report: Callable[[Engine], Json | Awaitable[Json]] | None = None
) -> None:
    """Name extensions beyond Sketerm's wire, and add `report(engine)` to `capabilities`."""
    EXTENSIONS.update(extensions)
    if report:
        REPORTS.append(report)
