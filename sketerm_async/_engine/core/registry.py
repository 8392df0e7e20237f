"""Where each family of tools declares its tools, its per-tab state and its capabilities."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from .arguments import Arguments, OpenArguments, TabArguments
from ..chromium.devtools import Json

if TYPE_CHECKING:
    from ..engine import Engine
    from .tab import Tab, Target

Run = TypeVar("Run", bound=Callable[[Any, Any], Awaitable[Json]])


class Tool(NamedTuple):
    name: str
    run: Callable[[Any, Any], Awaitable[Json]]
    arguments: type[Arguments]
    description: str
    on_tab: bool
    ordered: bool
    timed: bool


class Feature:
    """State that each tab has one of, as `tab.feature(cls)`. Every subclass is registered."""

    def __init_subclass__(cls) -> None:
        FEATURES.append(cls)

    def __init__(self, tab: Tab) -> None:
        self.tab = tab

    async def configure(self, arguments: OpenArguments) -> None:
        """Take options from `web_open`, before anything is opened. Raise to refuse them."""

    def inherit(self, opener: Tab) -> None:
        """Stands in for `configure` in a popup."""

    def joined(self) -> None:
        """The tab's identity has started, and its page is about to be created."""

    def refuses_load(self, url: str) -> str | None:
        """A reason not to send the tab to `url`, which makes that load a blocked one."""
        return None

    def attach(self, target: Target) -> Iterable[Awaitable[object]] | None:
        """Set up one of the tab's targets, which is still paused.

        It resumes once all that is returned has finished. If any of that fails, the tab closes.
        """
        return None

    async def loaded(self, arguments: Any, facts: Json) -> None:
        """Add to the answer of `web_open` (for `OpenArguments`) or `web_navigate`."""

    def head(self, facts: Json) -> None:
        """Add to the facts that lead every answer about the tab. This is on the hot path."""

    def check(self, tool: str) -> None:
        """Raise to refuse a call on the tab."""

    def close(self) -> None:
        """The tab is gone. Called once, even if it never opened."""


TOOLS: dict[str, Tool] = {}
FEATURES: list[type[Feature]] = []
EXTENSIONS: set[str] = set()
REPORTS: list[Callable[[Engine], Json | Awaitable[Json]]] = []


def tool(
    name: str, arguments: type[Arguments], *, ordered: bool = True, timed: bool = True
) -> Callable[[Run], Run]:
    """Register `async def run(tab, arguments)`, or `run(engine, arguments)` without `TabArguments`.

    It returns the answer's facts; an `images` key holds (MIME type, base64) pairs. An ordered
    tool waits for the tab's earlier ordered calls. A timed one fails at `timeout_ms`; the others
    keep their own deadline. When its tab dies, a call is cancelled and answered with the cause.
    """

    def register(run: Run) -> Run:
        on_tab = issubclass(arguments, TabArguments)
        description = inspect.cleandoc(run.__doc__ or "")
        TOOLS[name] = Tool(name, run, arguments, description, on_tab, ordered, timed)
        return run

    return register


def advertise(
    *extensions: str, report: Callable[[Engine], Json | Awaitable[Json]] | None = None
) -> None:
    """Name extensions beyond Sketerm's wire, and add `report(engine)` to `capabilities`."""
    EXTENSIONS.update(extensions)
    if report:
        REPORTS.append(report)
