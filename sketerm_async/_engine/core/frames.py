"""A tab's frames, and calls into the scripts that run in each one's isolated world."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from ..._wire.codec import decode, encode
from ..._wire.errors import FailedError, StaleRefError, error_from_wire
from .. import cdp
from ..chromium.devtools import DevToolsError, Session, Target
from ..page_scripts import bundle, files_for
from ..tasks import Shared
from .conditions import Conditions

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

FrameChange = Literal["attached", "navigated", "detached"]


class DocumentGoneError(FailedError):
    """The frame navigated or was removed during a call. A read can simply be tried again."""


class Handle(NamedTuple):
    """An object in a frame's isolated world. It lives until released or the document goes."""

    frame: Frame
    object_id: str

    def release(self) -> None:
        self.frame.session.post(cdp.Runtime.ReleaseObject(object_id=self.object_id))

    async def in_main_world(self) -> Handle:
        """The same node as the page's own scripts see it."""
        send = self.frame.session.send
        node = (await send(cdp.DOM.DescribeNode(object_id=self.object_id))).node
        found = await send(cdp.DOM.ResolveNode(node.backend_node_id))
        return Handle(self.frame, found.object.object_id)


class Frame:
    """One frame, of any origin. `session` reaches the process that holds it at present."""

    def __init__(self, tree: Frames, frame_id: str, parent: Frame | None, session: Session) -> None:
        self.tree = tree
        self.id = frame_id
        self.parent = parent
        self.session = session
        self.children: list[Frame] = []
        self.url = self.name = ""
        self.document = 0
        self.detached = False
        self._world: Shared[cdp.World] | None = None
        self._api = ""
        self._files: frozenset[str] = frozenset()
        self._installing = asyncio.Lock()

    @property
    def key(self) -> str:
        """Its name on the wire."""
        return self.id if self.parent else ""

    async def call(self, name: str, *args: object) -> Any:
        """Run `api[name](...args)`, awaited, with JSON arguments after any leading handles.

        A script raises one of our errors with `throw api.error(code, message, details)`.
        """
        answer = decode((await self._call(_CALL, name, args)).value)
        if isinstance(answer, dict):
            raise error_from_wire(answer["code"], answer["message"], None, answer.get("details"))
        if self.parent is None and isinstance(answer[1], str):
            self.tree.title = answer[1]
        return answer[0]

    async def call_for_handle(self, name: str, *args: object) -> Handle | None:
        """As `call`, for a function that returns an element or null."""
        object_id = (await self._call(_CALL_FOR_HANDLE, name, args)).object_id
        return Handle(self, object_id) if object_id else None

    async def call_for_nodes(self, name: str, *args: object) -> list[int]:
        """As `call`, for a function that returns nodes: DevTools' number for each."""
        command = cdp.Runtime.CallFunctionOn(
            _CALL_FOR_HANDLE,
            await self.api_with(name),
            [cdp.CallArgument(name), cdp.CallArgument(encode(args).decode())],
        )
        return await self.nodes_from(command)

    async def nodes_from(self, command: cdp.Runtime.CallFunctionOn) -> list[int]:
        command.serialization_options = {"serialization": "deep", "maxDepth": 1}
        found = _result(await self.session.send(command))
        Handle(self, found.object_id).release()
        assert found.deep_serialized_value
        return [node["value"]["backendNodeId"] for node in found.deep_serialized_value.value]

    async def context_id(self) -> int:
        """The id of the isolated world, for commands sent on `session`."""
        if self._world is None:
            command = cdp.Page.CreateIsolatedWorld(self.id, world_name="sketerm")
            self._world = Shared(self.session.send(command))
        try:
            return (await self._world).execution_context_id
        except DevToolsError:
            self._world = None
            raise

    async def evaluate(self, expression: str) -> cdp.Evaluation:
        """Await an expression in the isolated world, with none of our scripts loaded."""
        command = cdp.Runtime.Evaluate(
            expression,
            silent=True,
            context_id=await self.context_id(),
            return_by_value=True,
            await_promise=True,
        )
        return await self.session.send(command)

    async def resolve(self, backend_node_id: int) -> Handle:
        """A handle for a node that DevTools has named."""
        node = await self.session.send(
            cdp.DOM.ResolveNode(
                backend_node_id=backend_node_id, execution_context_id=await self.context_id()
            )
        )
        return Handle(self, node.object.object_id)

    async def call_on_owner(self, name: str) -> Any:
        """As `call`, in the parent, with this frame's `<iframe>` element."""
        assert self.parent is not None
        node = await self.parent.session.send(cdp.DOM.GetFrameOwner(self.id))
        owner = await self.parent.resolve(node.backend_node_id)
        try:
            return await self.parent.call(name, owner)
        finally:
            owner.release()

    async def call_for_frame(self, name: str, *args: object) -> Frame | None:
        """The frame inside the element that a function returns, if that is an `<iframe>`."""
        element = await self.call_for_handle(name, *args)
        if element is None:
            return None
        try:
            return await self.content_frame(element)
        finally:
            element.release()

    async def content_frame(self, element: Handle) -> Frame | None:
        described = await self.session.send(cdp.DOM.DescribeNode(object_id=element.object_id))
        # A root element is described with its own frame.
        return next((each for each in self.children if each.id == described.node.frame_id), None)

    def forget_document(self) -> None:
        self.document += 1
        self._world = None
        self._api, self._files = "", frozenset()
        self._installing = asyncio.Lock()

    async def api_with(self, function: str) -> str:
        """The id of the document's `api`, once that has `function`."""
        document, needed = self.document, files_for(function)
        if self._api and needed <= self._files:
            return self._api
        async with self._installing:
            context = await self.context_id()
            # Context ids repeat across processes: an old one could name the page's own world.
            if document == self.document and not (self._api and needed <= self._files):
                source = bundle(needed - self._files)
                reply = await self.session.send(cdp.Runtime.Evaluate(source, context_id=context))
                if document == self.document:
                    self._api, self._files = _result(reply).object_id, self._files | needed
        if document != self.document:
            raise DocumentGoneError("the page navigated during the call")
        return self._api

    async def _call(self, function: str, name: str, args: tuple[object, ...]) -> cdp.RemoteObject:
        handles = [
            cdp.CallArgument(object_id=arg.object_id) for arg in args if isinstance(arg, Handle)
        ]
        data = encode(args[len(handles) :]).decode()
        try:
            return _result(
                await self.session.send(
                    cdp.Runtime.CallFunctionOn(
                        object_id=await self.api_with(name),
                        function_declaration=function,
                        arguments=[cdp.CallArgument(name), cdp.CallArgument(data), *handles],
                        await_promise=True,
                    )
                )
            )
        except DevToolsError as error:
            raise DocumentGoneError(f"the page navigated during the call ({error})") from error


def _result(reply: cdp.Evaluation) -> cdp.RemoteObject:
    if reply.exception_details:
        raise FailedError(f"a page script failed: {reply.result.description or reply.result.value}")
    return reply.result


class Frames:
    """The frame tree, kept from the events of the page and of its out-of-process frames."""

    main: Frame

    def __init__(self, conditions: Conditions, on_origin: Callable[[str], None]) -> None:
        self.title = ""
        self._conditions = conditions
        self._on_origin = on_origin
        self.by_id: dict[str, Frame] = {}
        self.on_change: list[Callable[[FrameChange, Frame], None]] = []

    def key_of(self, frame_id: str) -> str:
        """The wire's name for the frame that DevTools knows by this id."""
        return "" if frame_id == self.main.id else frame_id

    def named(self, key: str) -> Frame:
        if frame := self.by_id.get(key) if key else self.main:
            return frame
        raise StaleRefError("the frame has left the page")

    def attach(self, target: Target) -> None:
        session = target.session
        if target.type == "page":
            self.main = self.by_id[target.id] = Frame(self, target.id, None, session)
        elif target.type == "iframe":
            self._place(target.id, target.info.parent_frame_id or self.main.id, session)
        else:
            return
        session.on(
            cdp.Page.FrameAttached, lambda e: self._place(e.frame_id, e.parent_frame_id, session)
        )
        session.on(cdp.Page.FrameNavigated, lambda e: self._navigated(e.frame, session))
        session.on(cdp.Page.NavigatedWithinDocument, self._moved)
        session.on(cdp.Page.FrameDetached, self._detached)
        session.require(cdp.Page.Enable())

    def _place(self, frame_id: str, parent_id: str, session: Session) -> None:
        if frame := self.by_id.get(frame_id):
            if frame.session is not session:
                frame.session = session
                self._empty(frame)
        elif parent := self.by_id.get(parent_id):
            frame = self.by_id[frame_id] = Frame(self, frame_id, parent, session)
            parent.children.append(frame)
            self._tell("attached", frame)

    def _navigated(self, info: cdp.Frame, session: Session) -> None:
        self._place(info.id, info.parent_id, session)
        if frame := self.by_id.get(info.id):
            frame.url = info.unreachable_url or info.url + info.url_fragment
            frame.name = info.name
            self._empty(frame)
            self._on_origin(info.security_origin)
            self._tell("navigated", frame)

    def _moved(self, event: cdp.Page.NavigatedWithinDocument) -> None:
        if frame := self.by_id.get(event.frame_id):
            frame.url = event.url
            self._conditions.notify()
            self._tell("navigated", frame)

    def _detached(self, event: cdp.Page.FrameDetached) -> None:
        frame = self.by_id.get(event.frame_id)
        # A swap is a move to another process, whose own events take over.
        if frame and frame.parent and event.reason != "swap":
            self._remove(frame)

    def _empty(self, frame: Frame) -> None:
        frame.forget_document()
        for child in list(frame.children):
            self._remove(child)
        self._conditions.notify()

    def _remove(self, frame: Frame) -> None:
        assert frame.parent is not None
        frame.detached = True
        frame.parent.children.remove(frame)
        del self.by_id[frame.id]
        self._empty(frame)
        self._tell("detached", frame)

    def _tell(self, change: FrameChange, frame: Frame) -> None:
        for callback in list(self.on_change):
            callback(change, frame)
