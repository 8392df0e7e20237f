"""What every page needs of its browser: the server's capabilities, and calls to it."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import msgspec

from ..._rpc.session import Session
from ..._wire.arguments.base import Arguments
from ..._wire.arguments.tabs import TabsArguments
from ..._wire.capabilities import Capabilities, Capability
from ..._wire.codec import parse
from ..._wire.durations import check_duration
from ..._wire.errors import ProtocolMismatchError, UnavailableError
from ..._wire.results import ToolResult
from .dispatch import Dispatcher, OnLate

Send = Callable[[], Awaitable[ToolResult]]
# A trace. It gets a call's page, if any, its arguments and whether it is ordered, and wraps it.
Watcher = Callable[[Any, Arguments, bool, Send], Send]


class BrowserBase:
    def __init__(
        self, session: Session, report: Capabilities, *, close_timeout: float, plain_wire: bool
    ) -> None:
        self._timeout = session._timeout
        self._watchers: list[Watcher] = []
        # What agent tools were given, which no trace may show.
        self._secrets: set[str] = set()
        self._connection = session._connection
        self._close_timeout = close_timeout
        self._plain_wire = plain_wire
        self._capabilities = self._usable(report)
        self._dispatcher = Dispatcher(self._connection, self._capabilities)

    def _usable(self, report: Capabilities) -> Capabilities:
        return (
            msgspec.structs.replace(report, extensions=frozenset()) if self._plain_wire else report
        )

    def _has(self, capability: Capability) -> bool:
        return self._capabilities.supports(capability)

    def _require(self, capability: Capability, what: str) -> None:
        if not self._has(capability):
            raise UnavailableError(
                f"{what} needs the capability '{capability}', which this server "
                f"{'is not asked for under plain_wire' if self._plain_wire else 'lacks'}",
                retryable=False,
            )

    def _seconds(self, timeout: float | None) -> float:
        return check_duration("timeout", self._timeout if timeout is None else timeout)

    async def _call(
        self,
        arguments: Arguments,
        *,
        timeout: float | None = None,
        on_late: OnLate | None = None,
    ) -> ToolResult:
        """Call a tool that names no page."""
        tool, wire = arguments.tool, arguments.to_wire()
        return await self._dispatcher.call(tool, wire, self._seconds(timeout), None, on_late)

    async def _views(self) -> dict[int, dict[str, Any]]:
        views = (await self._call(TabsArguments())).facts.get("views")
        return {handle_of(view): view for view in parse(views, list[dict[str, Any]])}


def handle_of(facts: Mapping[str, Any]) -> int:
    handle = facts.get("pane", facts.get("view"))
    if type(handle) is not int:
        raise ProtocolMismatchError("the server named no handle for a page")
    return handle
