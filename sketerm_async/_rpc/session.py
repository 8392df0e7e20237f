"""The MCP layer: the handshake, and tool calls with nothing added."""

from collections.abc import Mapping
from typing import Any

import anyio
import anyio.abc
import anyio.lowlevel
import msgspec

from .._wire.capabilities import FIRST_REPORT, TAB_CLOSED, Capabilities
from .._wire.codec import parse
from .._wire.durations import check_duration
from .._wire.errors import (
    ProtocolMismatchError,
    UnansweredCallError,
)
from .._wire.public import public
from .._wire.results import PROTOCOL_VERSION, ToolInfo, ToolResult, read_result
from .._wire.version import __version__
from .connection import Connection
from .tracing import Trace

ANSWER_MARGIN = 5.0


@public
class ServerInfo(msgspec.Struct, frozen=True):
    """A server's name and version. To learn what it can do, use `capabilities`."""

    name: str = ""
    version: str = ""


class _Greeting(msgspec.Struct, rename="camel"):
    capabilities: dict[str, Any]
    server_info: ServerInfo = ServerInfo()


class _ToolList(msgspec.Struct):
    tools: list[ToolInfo]


@public
class Session:
    """A low-level MCP session with a server, from `browser.session` or `open_session`."""

    def __init__(self, connection: Connection, timeout: float) -> None:
        self.connection = connection
        self.timeout = timeout
        self.server_info = ServerInfo()
        self._offers: Mapping[str, Any] = {}

    @property
    def pid(self) -> int | None:
        """The server's process id, or None for a browser from `connect`."""
        process = self.connection.process
        return process.pid if process else None

    @property
    def is_alive(self) -> bool:
        """False once the server has exited or the session was closed."""
        process = self.connection.process
        return self.connection.failure is None and not (process and process.returncode is not None)

    async def call(
        self, tool: str, arguments: Mapping[str, Any] | None = None, *, timeout: float | None = None
    ) -> ToolResult:
        """Call an MCP tool and return its result. An error result is raised as a `SketermError`.

        After `timeout` seconds this raises `UnansweredCallError`. By default that is 5 s more than
        the session's timeout or the call's own `timeout_ms`, whichever is longer.
        """
        arguments = dict(arguments or {})
        if timeout is None:
            budget = arguments.get("timeout_ms")
            budget = budget / 1000 if isinstance(budget, int) else 0
            timeout = max(self.timeout, budget) + ANSWER_MARGIN
        with Trace(tool, None):
            params = {"name": tool, "arguments": arguments}
            return read_result(tool, await self._request("tools/call", params, timeout, tool))

    async def list_tools(self) -> list[ToolInfo]:
        """List the tools that the server offers."""
        return parse(await self._request("tools/list", {}, self.timeout), _ToolList).tools

    async def capabilities(self) -> Capabilities:
        """Return the features that the server supports now."""
        return Capabilities.from_facts((await self.call("capabilities")).facts)

    async def ping(self, *, timeout: float | None = None) -> None:
        """Wait until the server answers a ping. A busy Sketerm may answer late."""
        await self._request("ping", {}, self.timeout if timeout is None else timeout)

    async def aclose(self) -> None:
        """End the server and its processes. Any task may call this, any number of times."""
        await self.connection.aclose()

    async def _request(self, method: str, params: object, timeout: float, what: str = "") -> Any:
        check_duration("timeout", timeout)
        await anyio.lowlevel.checkpoint_if_cancelled()
        reply = self.connection.request(method, params)
        try:
            if not await self.connection.wait(reply, timeout):
                raise unanswered(what or method, timeout)
        except BaseException:
            self.connection.abandon(reply, cancel=method != "initialize")
            raise
        return self.connection.result(reply)

    async def _greet(self, timeout: float, notifications: bool) -> None:
        params = {
            "protocolVersion": PROTOCOL_VERSION,
            "capabilities": {"experimental": {TAB_CLOSED: {}}} if notifications else {},
            "clientInfo": {"name": "sketerm-async", "version": __version__},
        }
        greeting = parse(await self._request("initialize", params, timeout), _Greeting)
        if "tools" not in greeting.capabilities:
            raise ProtocolMismatchError("the server offers no tools")
        self.server_info, self._offers = greeting.server_info, greeting.capabilities
        self.connection.notify("notifications/initialized")


async def first_report(session: Session, timeout: float) -> Capabilities:
    """What the server can do. The engine has said so in the handshake."""
    match session._offers:  # noqa: SLF001
        case {"experimental": dict(offers)} if FIRST_REPORT in offers:
            return Capabilities.from_facts(offers[FIRST_REPORT])
    return Capabilities.from_facts((await session.call("capabilities", timeout=timeout)).facts)


async def give_up(connection: Connection) -> None:
    """Close a connection that never came into use."""
    if connection.process:
        connection.process.hurry()
    await connection.aclose(report=False)


def unanswered(what: str, seconds: float) -> UnansweredCallError:
    return UnansweredCallError(
        f"the server did not answer {what} in {seconds:.3g} s; whether it took effect is unknown"
    )


async def greet(
    connection: Connection, timeout: float, start_timeout: float, notifications: bool
) -> Session:
    """Shake hands. If that fails or is cancelled, the connection is closed."""
    session = Session(connection, timeout)
    try:
        await session._greet(start_timeout, notifications)  # noqa: SLF001
    except BaseException:
        await give_up(connection)
        raise
    return session
