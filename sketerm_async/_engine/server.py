"""MCP over standard input and output: one task for each tool call."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable
from typing import Any

import msgspec

from .._wire.arguments.base import TabResult, facts_of
from .._wire.arguments.opening import OpenResult
from .._wire.arguments.tabs import CloseArguments
from .._wire.capabilities import (
    FIRST_REPORT,
    FRAME_CHANGED,
    TAB_CHANGED,
    TAB_CLOSED,
    TURN_ENDED,
    Capabilities,
)
from .._wire.codec import MAX_MESSAGE_BYTES, decode, encode
from .._wire.credentials import without_credentials
from .._wire.errors import (
    FailedError,
    InvalidArgsError,
    RefusedError,
    SketermError,
    SketermTimeoutError,
    UnknownToolError,
    error_to_wire,
)
from .._wire.results import PROTOCOL_VERSION
from .._wire.version import __version__
from .capabilities import first_report
from .chromium.devtools import Json
from .chromium.pipes import MessagePipe
from .core.deadlines import time_limit
from .core.external_tabs import ExternalTabs
from .core.following import follow
from .core.frames import Frame
from .core.registry import Tool
from .core.tab import Tab
from .core.tabs import handle_in, tabs_of
from .core.turns import TURN, Turn
from .engine import Engine
from .tasks import run_all
from .tool_modules import TOOL_NAMES, tool_named

# The revisions of MCP whose tool calls we serve, oldest first.
_VERSIONS = ("2024-11-05", "2025-03-26", PROTOCOL_VERSION, "2025-11-25")
_REPORTS = ("capabilities", "web_profiles")
_LAST_ANSWERS_WAIT = 1.0

log = logging.getLogger(__name__)


class Server:
    def __init__(
        self,
        engine: Engine,
        offered: set[str],
        descriptors: tuple[int, int],
        on_end: Callable[[Exception | None], None],
    ) -> None:
        self._engine = engine
        self._offered = offered
        self._notifies = False
        self._external_tabs = engine.service(ExternalTabs)
        self._calls: dict[bytes, tuple[str, asyncio.Future[None]]] = {}
        self._pipe = MessagePipe(*descriptors, b"\n", self._receive, on_end)

    async def finish(self) -> None:
        """Leave the calls in progress unanswered, but for reports that a pipeline asked for."""
        self._notifies = False
        for name, task in self._calls.values():
            if name not in _REPORTS:
                task.cancel()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LAST_ANSWERS_WAIT):
                await run_all(task for name, task in self._calls.values() if name in _REPORTS)
                await self._pipe.drained()

    def _receive(self, line: bytes) -> None:
        if line.isspace():
            return
        try:
            message = decode(line)
        except (msgspec.DecodeError, RecursionError):
            self._refuse(None, -32700, "parse error")
            return
        if not isinstance(message, dict) or not isinstance(message.get("method"), str):
            call_id = message.get("id") if isinstance(message, dict) else None
            self._refuse(call_id, -32600, "invalid request")
            return
        params = message.get("params")
        params = params if isinstance(params, dict) else {}
        if "id" in message:
            self._request(message["id"], message["method"], params)
        elif message["method"] == "notifications/cancelled":
            _, task = self._calls.pop(encode(params.get("requestId")), ("", None))
            if task:
                task.cancel()

    def _request(self, call_id: object, method: str, params: Json) -> None:
        match method:
            case "tools/call" if isinstance(params.get("name"), str):
                call = self._answer(call_id, params["name"], params.get("arguments") or {})
                self._calls[encode(call_id)] = params["name"], self._engine.tasks.start(call)
            case "tools/call":
                self._refuse(call_id, -32602, "tools/call needs a tool name")
            case "ping":
                self._reply(call_id, {})
            case "tools/list":
                tools = [_describe(tool_named(name)) for name in sorted(self._offered)]
                self._reply(call_id, {"tools": tools})
            case "initialize":
                self._reply(call_id, self._greeting(params))
            case _:
                self._refuse(call_id, -32601, "method not found")

    def _greeting(self, params: Json) -> Json:
        offers: Json = {"tools": {}}
        match params.get("capabilities"):
            case {"experimental": dict(wishes)} if TAB_CLOSED in wishes:
                self._notifies = True
                tabs = tabs_of(self._engine)
                tabs.on_closed.append(self._tab_closed)
                tabs.on_published.append(lambda tab: follow(tab, self._tab_changed))
                tabs.on_published.append(self._follow_frames)
                offers["experimental"] = {FIRST_REPORT: first_report(self._engine)}
        wanted = params.get("protocolVersion")
        return {
            "protocolVersion": wanted if wanted in _VERSIONS else _VERSIONS[-1],
            "capabilities": offers,
            "serverInfo": {"name": "sketerm-async", "version": __version__},
        }

    def _tab_closed(self, handle: int, cause: SketermError) -> None:
        self._notify(TAB_CLOSED, {"view": handle, "error": error_to_wire(cause)})

    def _tab_changed(self, tab: Tab) -> None:
        self._notify(TAB_CHANGED, _head(tab))

    def _follow_frames(self, tab: Tab) -> None:
        def tell(_: object, frame: Frame) -> None:
            if frame.parent:
                told = {"view": tab.handle, "frame": frame.key, "parent": frame.parent.key}
                told |= {"url": without_credentials(frame.url), "name": frame.name}
                self._notify(FRAME_CHANGED, told | {"detached": frame.detached or tab.closed})

        def tell_all() -> None:
            for frame in tab.frames.by_id.values():
                tell(None, frame)

        tell_all()
        tab.frames.on_change.append(tell)
        tab.on_close.append(tell_all)

    def _notify(self, method: str, params: Json) -> None:
        if self._notifies:
            self._pipe.send(encode({"jsonrpc": "2.0", "method": method, "params": params}))

    def _reply(self, call_id: object, result: Json) -> None:
        line = encode({"jsonrpc": "2.0", "id": call_id, "result": result})
        if len(line) > MAX_MESSAGE_BYTES:
            raise FailedError(f"the answer is over the limit of {MAX_MESSAGE_BYTES:,} bytes")
        self._pipe.send(line)

    def _refuse(self, call_id: object, code: int, message: str) -> None:
        error = {"code": code, "message": message}
        self._pipe.send(encode({"jsonrpc": "2.0", "id": call_id, "error": error}))

    async def _answer(self, call_id: object, name: str, arguments: object) -> None:
        TURN.set(Turn(lambda: self._notify(TURN_ENDED, {"requestId": call_id})))
        try:
            self._reply(call_id, self._success(name, await self._call(name, arguments)))
        except SketermError as error:
            self._reply(call_id, self._failure(error))
        except Exception as error:
            log.exception("%s failed", name)
            self._reply(call_id, self._failure(FailedError(f"internal error in {name}: {error!r}")))
        finally:
            self._calls.pop(encode(call_id), None)

    async def _call(self, name: str, raw: object) -> Json:
        if name not in TOOL_NAMES:
            raise UnknownToolError(f"unknown tool {name}")
        if name not in self._offered:
            raise RefusedError(f"{name} is withheld by --tools")
        tool = tool_named(name)
        try:
            arguments: Any = msgspec.convert(raw, tool.arguments)
        except msgspec.ValidationError as error:
            raise InvalidArgsError(f"{name}: {error}") from None
        await self._attach_external(tool, arguments)
        if not tool.on_tab:
            facts = await _run(tool, self._engine, arguments)
            if issubclass(tool.arguments.result_type(), TabResult | OpenResult) and "view" in facts:
                return _head(tabs_of(self._engine).open[facts["view"]]) | facts
            return facts
        tab = tabs_of(self._engine).named(handle_in(arguments))
        tab.calls += 1
        try:
            with tab.tasks.joined():
                return await _run_on_tab(tool, tab, arguments)
        finally:
            tab.calls, tab.called_at = tab.calls - 1, time.monotonic()

    async def _attach_external(self, tool: Tool, arguments: Any) -> None:
        """Attach to somebody else's tab when a call first names it, unless that is to close it."""
        handle = handle_in(arguments)
        if handle and handle in self._external_tabs.listed and tool.arguments is not CloseArguments:
            await self._external_tabs.attach(handle, arguments.timeout)

    def _success(self, name: str, facts: Json) -> Json:
        images = [
            {"type": "image", "mimeType": mime, "data": data}
            for mime, data in facts.pop("images", ())
        ]
        if not self._engine.settings.structured:
            return {"content": [_text(encode(facts).decode()), *images]}
        prose = f"sketerm-async {__version__} MCP" if name == "capabilities" else f"{name}: done"
        return {"content": [_text(prose), *images], "structuredContent": facts}

    def _failure(self, error: SketermError) -> Json:
        wire = error_to_wire(error)
        if self._engine.settings.structured:
            content = [_text(error.message)]
            return {"content": content, "structuredContent": {"error": wire}, "isError": True}
        text = f"error {wire['code']}{' (retryable)' * wire['retryable']}: {error.message}"
        if "details" in wire:
            text += f"\ndetails: {encode(wire['details']).decode()}"
        return {"content": [_text(text)], "isError": True}


async def _run_on_tab(tool: Tool, tab: Tab, arguments: Any) -> Json:
    turn, is_ordered = TURN.get(), tool.ordered and not arguments.out_of_turn
    if is_ordered:
        await turn.take(tab.call_lock)
    try:
        for feature in tab.features:
            feature.check(tool)
        if is_ordered:
            tab.loads.stop_overdue()
        facts = await _run(tool, tab, arguments)
    except BaseException:
        turn.end()
        # An error says nothing of the tab.
        tab.notify()
        raise
    turn.end()
    return _head(tab) | facts


def _head(tab: Tab) -> Json:
    tab.told = tab.state()
    return facts_of(tab.head())


async def _run(tool: Tool, subject: Engine | Tab, arguments: Any) -> Json:
    try:
        async with time_limit(arguments.timeout if tool.timed else None):
            result = await tool.run(subject, arguments)
    except SketermError:
        raise
    except TimeoutError:
        raise SketermTimeoutError(
            f"{tool.name} did not finish in {arguments.timeout:g} s"
        ) from None
    return dict(result.raw) if isinstance(result, Capabilities) else facts_of(result)


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _describe(tool: Tool) -> Json:
    _, shapes = msgspec.json.schema_components([tool.arguments])
    schema = {**shapes.pop(tool.arguments.__name__), "$defs": shapes}
    return {"name": tool.name, "description": tool.description, "inputSchema": schema}
