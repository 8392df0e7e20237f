"""The scripted server, as a test sees it."""

import base64
import contextlib
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from typing import Any, Literal

import anyio

import sketerm_async

from .._browser.base.option_checks import check_viewport
from .._browser.base.options import check_choice
from .._wire.errors import (
    InvalidArgsError,
    ServerExitedError,
    SketermError,
    UnknownToolError,
    error_to_wire,
)
from .._wire.network.routes import describe_route
from .._wire.public import public
from .._wire.stream.events import StreamEvent
from .._wire.tool_schemas import TOOLS
from ._capabilities import default_capabilities
from ._dispatch import METHODS, Dispatcher
from ._schemas import check_arguments, with_defaults
from ._script import Answer, Call, Hold, Rules, Stall, produce
from ._stream import ScriptedStream
from ._tab import ScriptedTab
from ._tools import ENGINE_HANDLERS, HANDLERS, IMAGE
from ._transport import MemoryTransport, memory_transport_pair
from ._web import CONNECTION_TASKS, Resource
from ._world import World


@public
class ScriptedSketerm:
    """A fake browser server in memory, for tests that need no real browser.

    It has no JavaScript or layout. It turns the HTML from `add_page` into snapshots, Markdown and
    links, and its links, fields and forms work. As a Sketerm it rejects arguments that Sketerm's
    schemas reject. It sleeps only through anyio, so a virtual clock works.

    `answer`, `fail`, `delay` and `stall` affect the next `times` calls of a tool (None means all).
    With `where`, they affect only calls that have those arguments.

    Args:
        backend: Which server to imitate. Use `"chromium"` if your program runs on the bundled
            engine, so that the client makes the same calls as in production.
        concurrent: Imitate a Sketerm whose opens, navigations, waits and scripts run concurrently
            across tabs and can be cancelled. If false, it answers one call at a time and ignores
            cancellation.
        capabilities: Values to override in the result of the `capabilities` tool.
    """

    url = "https://example.test/"
    """A URL for tests that need any page. Every URL that was not added serves a small page."""

    def __init__(
        self,
        *,
        backend: Literal["chromium", "sketerm"] = "sketerm",
        concurrent: bool = True,
        capabilities: Mapping[str, Any] | None = None,
    ) -> None:
        check_choice("backend", backend, ("chromium", "sketerm"))
        if backend == "chromium" and not concurrent:
            raise InvalidArgsError('concurrent=False is for backend="sketerm"')
        report = default_capabilities(concurrent=concurrent, as_engine=backend == "chromium")
        self.calls: list[Call] = []
        """Every tool call that the server has received, in order."""
        self._world = World(report | dict(capabilities or {}))
        self._handlers = HANDLERS | (ENGINE_HANDLERS if self._world.is_engine else {})
        self._answers: Rules[Answer] = Rules()
        self._holds: Rules[Hold] = Rules()
        self._errors: list[BaseException] = []
        self._connections: dict[MemoryTransport, anyio.CancelScope] = {}

    @contextlib.asynccontextmanager
    async def connect(self, **options: Any) -> AsyncIterator["sketerm_async.Browser"]:
        """Give the block a `Browser` on this server. See `connect` for the `options`."""
        async with (
            self.serve() as transport,
            sketerm_async.connect(transport, **options) as browser,
        ):
            yield browser

    @contextlib.asynccontextmanager
    async def serve(self) -> AsyncIterator[MemoryTransport]:
        """Run the server during the block, and give the block the client's end of the transport."""
        theirs, ours = memory_transport_pair()
        overlap = self._world.capabilities.get("web_concurrent_tabs") or {}
        dispatcher = Dispatcher(
            ours,
            waiting_tools=overlap["waiting_tools"] if overlap.get("available") else (),
            as_engine=self._world.is_engine,
            record=self.calls.append,
            perform=self._perform,
        )
        # The server outlives a cancellation of the block, as a process would: the client's
        # cleanup still has calls to make.
        lifetime = self._connections[ours] = anyio.CancelScope(shield=True)

        async def run() -> None:
            with lifetime:
                async with anyio.create_task_group() as streams:
                    CONNECTION_TASKS.set(streams)
                    await dispatcher.run()
                    lifetime.cancel()

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(run)
            try:
                yield theirs
            except anyio.get_cancelled_exc_class():
                raise
            except BaseException as error:
                # Kept out of the task group, which would wrap it.
                self._errors.append(error)
            finally:
                del self._connections[ours]
                lifetime.cancel()
        errors, self._errors = self._errors, []
        if errors:
            raise errors[0]

    @property
    def tabs(self) -> Mapping[int, ScriptedTab]:
        """The open tabs, by `Page.handle`. They outlive the client, so a test can detect a leak."""
        return {handle: ScriptedTab(tab) for handle, tab in self._world.tabs.items()}

    def calls_to(self, tool: str) -> list[Call]:
        """Return the calls of one tool, in order."""
        return [call for call in self.calls if call.tool == tool]

    def add_page(
        self,
        url: str,
        html: str | bytes,
        *,
        status: int = 200,
        content_type: str = "text/html",
        delay: float = 0,
    ) -> None:
        """Serve `html` at `url`, after `delay` seconds of loading. Bytes are served as a download.

        A URL with a query that was not added gets the page of the same URL without the query.
        """
        self._world.add(url, Resource(html, status, content_type, delay))

    def add_redirect(self, url: str, to: str, *, status: int = 302) -> None:
        """Make `url` redirect to `to`."""
        self._world.add(url, Resource(status=status, location=to))

    def add_failure(self, url: str, error: str = "net::ERR_CONNECTION_REFUSED") -> None:
        """Make loading `url` fail with a network error."""
        self._world.add(url, Resource(error=error))

    def add_route_exit(self, route: str, proxy: str | None) -> None:
        """Make `Browser.route_exit(route)` return this proxy URL."""
        self._world.route_exits[describe_route(route)] = proxy

    def set_frame_size(self, width: int, height: int) -> None:
        """Give screenshots and stream frames this size in pixels, regardless of the viewport."""
        self._world.frame_size = check_viewport((width, height))
        for tab in self._world.tabs.values():
            tab.touch()

    def on_eval(self, fragment: str, value: Any) -> None:
        """Make every script that contains `fragment` return `value`. The newest match wins.

        If `value` is a function, sync or async, it is called with the arguments of `Page.evaluate`.
        An exception from it counts as thrown by the script.
        """
        self._world.evals.append((fragment, value))

    def answer(
        self,
        tool: str,
        facts: Mapping[str, Any] | Callable[[Call], Any],
        *,
        merge: bool = True,
        omit: Iterable[str] = (),
        times: int | None = 1,
        where: Mapping[str, Any] | None = None,
    ) -> None:
        """Override a tool's result: merge `facts` into it, and remove the keys in `omit`.

        `facts` may be a function of the `Call`, sync or async. With `merge=False` the tool does
        nothing, and `facts` is the whole result. It is not validated, so it can break the protocol.
        An exception from the function, other than a `SketermError`, is raised by the `connect`
        block.
        """
        self._answers.add(tool, where, times, Answer(facts, merge, tuple(omit)))

    def fail(
        self,
        tool: str,
        error: SketermError,
        *,
        times: int | None = 1,
        where: Mapping[str, Any] | None = None,
    ) -> None:
        """Make the tool fail without acting, so that the client raises an error like `error`."""

        def raise_it(call: Call) -> None:
            raise error

        self.answer(tool, raise_it, merge=False, times=times, where=where)

    def delay(
        self,
        tool: str,
        seconds: float,
        *,
        times: int | None = 1,
        where: Mapping[str, Any] | None = None,
    ) -> None:
        """Let the tool act, but answer `seconds` late, even past the call's timeout."""
        self._holds.add(tool, where, times, lambda call: anyio.sleep(seconds))

    def stall(
        self, tool: str, *, times: int | None = 1, where: Mapping[str, Any] | None = None
    ) -> Stall:
        """Let the tool act, but hold its answer until the returned `Stall` is released.

        `"initialize"` stalls the handshake.
        """
        stall = Stall()
        self._holds.add(tool, where, times, stall._hold)  # noqa: SLF001
        return stall

    def script_stream(self, *messages: StreamEvent | bytes, close: bool = False) -> ScriptedStream:
        """Make the next stream send only these events and raw bytes, with no image of its own.

        They are not validated, so they can break the protocol. With `close` the socket then closes.
        """
        stream = ScriptedStream(messages)
        if close:
            stream.close()
        self._world.stream_scripts.append(stream)
        return stream

    def crash(self, *, returncode: int = -9, stderr: Iterable[str] = ()) -> None:
        """Simulate a crash of the server, closing every tab. A later `connect` works again."""
        details = {"returncode": returncode, "stderr_tail": list(stderr)}
        message = f"the server exited with status {returncode}"
        self._world.tabs.clear()
        for transport, lifetime in self._connections.items():
            transport.abort(ServerExitedError(message, details=details))
            lifetime.cancel()

    def write(self, data: bytes) -> None:
        """Send raw bytes between two answers, such as a banner, a log line or garbage."""
        for transport in self._connections:
            transport.send_nowait(data)

    async def _perform(self, call: Call) -> dict[str, Any]:
        hold, answer = self._holds.take(call), self._answers.take(call)
        facts: dict[str, Any] = {}
        try:
            facts = await self._facts(call, answer)
            result = facts if call.tool in METHODS else _success(call.tool, facts)
        except SketermError as error:
            result = _failure(error)
        except Exception as error:
            # The code under test may swallow the failed call, so the test hears of it later.
            self._errors.append(error)
            result = _failure(SketermError(f"the scripted answer raised {error!r}"))
        try:
            if hold:
                await hold(call)
        finally:
            abandoned = call.tool == "web_open" and call.state == "cancelled"
            if abandoned and facts.get("view") in self._world.tabs:
                self._world.tabs[facts["view"]].close()
        return result

    async def _facts(self, call: Call, answer: Answer | None) -> dict[str, Any]:
        if call.tool in TOOLS and not self._world.is_engine:
            check_arguments(call.tool, call.arguments)
        if answer is None:
            return await self._play(call)
        # A tool that the server cannot play has no usual answer to lay the facts over.
        plays = answer.merge and (call.tool in self._handlers or call.tool in METHODS)
        facts = (await self._play(call) if plays else {}) | dict(await produce(answer.facts, call))
        return {key: value for key, value in facts.items() if key not in answer.omit}

    async def _play(self, call: Call) -> dict[str, Any]:
        if call.tool == "initialize":
            return {
                "protocolVersion": call.arguments.get("protocolVersion", "2025-06-18"),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "sketerm", "version": "scripted"},
            }
        if call.tool == "tools/list":
            return {
                "tools": [{"name": name, **TOOLS[name]} for name in self._handlers if name in TOOLS]
            }
        if call.tool == "ping":
            return {}
        if call.tool not in self._handlers:
            raise UnknownToolError(f"the scripted server has no {call.tool}: script its answer")
        schema = TOOLS[call.tool]["inputSchema"] if call.tool in TOOLS else {"properties": {}}
        arguments = with_defaults(schema, call.arguments)
        if self._world.is_engine:
            # The engine takes any size, where Sketerm pulls one into its range.
            arguments |= call.arguments
        return dict(await produce(self._handlers[call.tool], self._world, arguments))


def _success(tool: str, facts: dict[str, Any]) -> dict[str, Any]:
    content = [{"type": "text", "text": f"{tool} answered"}]
    if image := facts.pop(IMAGE, None):
        data = base64.b64encode(image[1]).decode()
        content.append({"type": "image", "mimeType": image[0], "data": data})
    return {"content": content, "structuredContent": facts}


def _failure(error: SketermError) -> dict[str, Any]:
    return {
        "content": [{"type": "text", "text": error.message}],
        "structuredContent": {"error": error_to_wire(error)},
        "isError": True,
    }
