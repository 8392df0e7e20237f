"""A tab's frames, and calls into the scripts that run in each one's isolated world."""

from __future__ import annotations

import asyncio
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ..._wire.codec import decode, encode
from ..._wire.errors import FailedError, error_from_wire
from ..chromium.devtools import DevToolsError, Json, Session, Target
from .changes import Changes

# One string crosses the pipe far quicker than a structure does, so both ways are JSON text.
# The title rides along, which keeps it fresh with no further round trip.
_CALL = """async function (name, args, ...handles) {
  try {
    return JSON.stringify([await this[name](...handles, ...JSON.parse(args)), document.title]);
  } catch (error) { if (error?.wire) return JSON.stringify(error.wire); throw error; }
}"""
_CALL_FOR_HANDLE = """function (name, args, ...handles) {
  return this[name](...handles, ...JSON.parse(args));
}"""
# Timers are numbered in order, across worlds. So counting ours tells how many the page has set.
_PRELUDE = """"use strict"; const api = {};
const ownTimers = (globalThis[Symbol.for("timers")] ??= {count: 0});
const setTimeout = (...args) => (ownTimers.count++, globalThis.setTimeout(...args));
api.pageTimers = () => {
  const id = setTimeout(() => {});
  clearTimeout(id);
  return id - ownTimers.count;
};
api.error = (code, message, details) => ({wire: {code, message, details}});"""


class DocumentGoneError(FailedError):
    """The frame navigated or was removed during a call. A read can simply be tried again."""


class Handle(NamedTuple):
    """An object in a frame's isolated world. It lives until released or the document goes."""

    frame: Frame
    object_id: str

    def release(self) -> None:
        self.frame.session.post("Runtime.releaseObject", {"objectId": self.object_id})


@functools.cache
def _bundle(names: tuple[str, ...]) -> str:
    found = {path.stem: path for path in Path(__file__).parents[1].glob("*/*.js")}
    files = [found[name] for name in names or sorted(found)]
    return "\n".join([f"(() => {{{_PRELUDE}", *map(Path.read_text, files), "return api; })()"])


class Frame:
    """One frame, of any origin. `session` reaches the process that holds it at present."""

    def __init__(self, tree: Frames, frame_id: str, parent: Frame | None, session: Session) -> None:
        self.tree = tree
        self.id = frame_id
        self.parent = parent
        self.session = session
        self.children: list[Frame] = []
        self.url = ""
        self.document = 0
        self.detached = False
        self._world: asyncio.Future[Json] | None = None
        self._apis: dict[tuple[str, ...], str] = {}
        self._installing = asyncio.Lock()

    async def call(self, name: str, *args: object, scripts: tuple[str, ...] = ()) -> Any:
        """Run `api[name](...args)`, awaited, with JSON arguments after any leading handles.

        `scripts` names the only files to load, for a call that does not need them all. A script
        raises one of our errors with `throw api.error(code, message, details)`.
        """
        answer = decode((await self._call(_CALL, name, args, scripts))["value"])
        if isinstance(answer, dict):
            raise error_from_wire(answer["code"], answer["message"], None, answer.get("details"))
        if self.parent is None and isinstance(answer[1], str):
            self.tree.title = answer[1]
        return answer[0]

    async def call_for_handle(self, name: str, *args: object) -> Handle | None:
        """As `call`, for a function that returns an element or null."""
        object_id = (await self._call(_CALL_FOR_HANDLE, name, args, ())).get("objectId")
        return Handle(self, object_id) if object_id else None

    async def context_id(self) -> int:
        """The id of the isolated world, for commands sent on `session`."""
        if self._world is None:
            self._world = self.session.send(
                "Page.createIsolatedWorld", {"frameId": self.id, "worldName": "sketerm"}
            )
        try:
            return int((await asyncio.shield(self._world))["executionContextId"])
        except DevToolsError:
            self._world = None
            raise

    async def resolve(self, backend_node_id: int) -> Handle:
        """A handle for a node that DevTools has named."""
        params = {"backendNodeId": backend_node_id, "executionContextId": await self.context_id()}
        node = await self.session.send("DOM.resolveNode", params)
        return Handle(self, node["object"]["objectId"])

    async def owner(self) -> Handle:
        """This frame's `<iframe>` element, in its parent's world."""
        assert self.parent is not None
        node = await self.parent.session.send("DOM.getFrameOwner", {"frameId": self.id})
        return await self.parent.resolve(node["backendNodeId"])

    async def content_frame(self, element: Handle) -> Frame | None:
        """The frame inside an `<iframe>` element of this one."""
        node = await self.session.send("DOM.describeNode", {"objectId": element.object_id})
        return self.tree.by_id.get(node["node"].get("frameId"))

    def forget_document(self) -> None:
        self.document += 1
        self._world = None
        self._apis = {}
        self._installing = asyncio.Lock()

    async def _install(self, scripts: tuple[str, ...]) -> str:
        document, apis = self.document, self._apis
        async with self._installing:
            if scripts not in apis:
                context = await self.context_id()
                # Context ids repeat across processes: an old one could name the page's own world.
                if document == self.document:
                    params = {"expression": _bundle(scripts), "contextId": context}
                    reply = await self.session.send("Runtime.evaluate", params)
                if document != self.document:
                    raise DocumentGoneError("the page navigated during the call")
                apis[scripts] = _result(reply)["objectId"]
        return apis[scripts]

    async def _call(
        self, function: str, name: str, args: tuple[object, ...], scripts: tuple[str, ...]
    ) -> Json:
        handles = [{"objectId": arg.object_id} for arg in args if isinstance(arg, Handle)]
        data = encode(args[len(handles) :]).decode()
        try:
            params = {
                "objectId": self._apis.get(scripts) or await self._install(scripts),
                "functionDeclaration": function,
                "arguments": [{"value": name}, {"value": data}, *handles],
                "awaitPromise": True,
            }
            return _result(await self.session.send("Runtime.callFunctionOn", params))
        except DevToolsError as error:
            raise DocumentGoneError(f"the page navigated during the call ({error})") from error


def _result(reply: Json) -> Json:
    result: Json = reply["result"]
    if "exceptionDetails" in reply:
        raise FailedError(f"a page script failed: {result.get('description', result)}")
    return result


class Frames:
    """The frame tree, kept from the events of the page and of its out-of-process frames."""

    main: Frame

    def __init__(self, changes: Changes, on_origin: Callable[[str], None]) -> None:
        self.title = ""
        self._changes = changes
        self._on_origin = on_origin
        self.by_id: dict[str, Frame] = {}

    def attach(self, target: Target) -> None:
        session = target.session
        if target.type == "page":
            self.main = self.by_id[target.id] = Frame(self, target.id, None, session)
        elif target.type == "iframe":
            self._place(target.id, target.info.get("parentFrameId", self.main.id), session)
        else:
            return
        session.on(
            "Page.frameAttached", lambda e: self._place(e["frameId"], e["parentFrameId"], session)
        )
        session.on("Page.frameNavigated", lambda e: self._navigated(e["frame"], session))
        session.on("Page.navigatedWithinDocument", self._moved)
        session.on("Page.frameDetached", self._detached)
        session.require("Page.enable")

    def _place(self, frame_id: str, parent_id: str, session: Session) -> None:
        if frame := self.by_id.get(frame_id):
            if frame.session is not session:
                frame.session = session
                self._empty(frame)
        elif parent := self.by_id.get(parent_id):
            frame = self.by_id[frame_id] = Frame(self, frame_id, parent, session)
            parent.children.append(frame)

    def _navigated(self, info: Json, session: Session) -> None:
        self._place(info["id"], info.get("parentId", ""), session)
        if frame := self.by_id.get(info["id"]):
            frame.url = info.get("unreachableUrl") or info["url"] + info.get("urlFragment", "")
            self._empty(frame)
            self._on_origin(info.get("securityOrigin", ""))

    def _moved(self, event: Json) -> None:
        if frame := self.by_id.get(event["frameId"]):
            frame.url = event["url"]
            self._changes.notify()

    def _detached(self, event: Json) -> None:
        frame = self.by_id.get(event["frameId"])
        # A swap is a move to another process, whose own events take over.
        if frame and frame.parent and event.get("reason") != "swap":
            self._remove(frame)

    def _empty(self, frame: Frame) -> None:
        frame.forget_document()
        for child in list(frame.children):
            self._remove(child)
        self._changes.notify()

    def _remove(self, frame: Frame) -> None:
        assert frame.parent is not None
        frame.detached = True
        frame.parent.children.remove(frame)
        del self.by_id[frame.id]
        self._empty(frame)
