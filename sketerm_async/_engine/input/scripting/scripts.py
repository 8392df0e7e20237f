"""The `web_script` tool: a caller's script in any frame, with elements and kept values to work on.

The engine keeps no table of kept values. Each is in an object group that the client names, so the
client can release one whose call it has cancelled.
"""

import asyncio
import contextlib
import secrets
from collections.abc import Iterable

import msgspec

from ...._wire.arguments.base import NoResult
from ...._wire.arguments.scripts import (
    ElementResult,
    Held,
    KeptElementArguments,
    KeptValue,
    ReleaseArguments,
    ScriptArguments,
    ScriptResult,
)
from ...._wire.errors import FailedError, InvalidArgsError, SketermTimeoutError, StaleRefError
from ...._wire.input.commands import Command
from ...._wire.input.driver import Driver
from ...._wire.input.locators import check_length, describe
from ...._wire.page.evaluation import held_sources, read_answer
from ... import cdp
from ...chromium.devtools import DevToolsError
from ...core.frames import DocumentGoneError, Frame
from ...core.registry import tool
from ...core.tab import Tab
from ...core.turns import awaiting_script
from ...tasks import run_all
from ...tree.tree import tree_of
from ..locators import deadline_of, drive
from ..surface import TabSurface
from .time_limit import send_with_limit

# Each is an argument of one call in the page.
MAX_ELEMENTS = 50_000
_UNBOX = "function () { return this[0] }"


class _Call:
    """What a script is given, gathered in one frame. `group` holds that until the call ends."""

    def __init__(self, tab: Tab, arguments: ScriptArguments, group: str) -> None:
        self.tab, self.arguments, self.group = tab, arguments, group
        self.frame = None if arguments.frame is None else tab.frames.named(arguments.frame)
        self.objects: list[str] = []
        #: For each of `arguments.held`, how the script's wrapper gets it from those objects.
        self.expressions: list[str] = []

    async def gather(self, deadline: float) -> bool:
        """False if an element left the page meanwhile."""
        for held in self.arguments.held:
            at = len(self.objects)
            if held.kept:
                self._enter(_frame_of(self.tab, held.kept), "a handle")
                self.objects.append(held.kept.object_id)
                self.expressions.append(f"arguments[{at}][0]")
                continue
            ids = await self._find(held, deadline)
            async with asyncio.timeout_at(deadline):
                if not await self._add_elements(held, ids):
                    return False
            listed = f"[].slice.call(arguments,{at},{len(self.objects)})"
            self.expressions.append(listed if held.every else f"arguments[{at}]")
        return True

    async def run(self, deadline: float) -> cdp.Evaluation:
        arguments, frame = self.arguments, self.frame or self.tab.main
        receiver = self.objects[0] if self.objects else await self._document(frame)
        sources = held_sources(
            arguments.code,
            arguments.args,
            self.expressions,
            keep=bool(arguments.keep),
            is_method=arguments.is_method,
        )
        with awaiting_script(frame.session):
            for source in sources:
                command = cdp.Runtime.CallFunctionOn(
                    source,
                    receiver,
                    [cdp.CallArgument(object_id=each) for each in self.objects],
                    await_promise=True,
                    user_gesture=True,
                    object_group=arguments.keep or self.group,
                )
                sent = send_with_limit(frame.session, command, deadline, arguments.timeout)
                if not (reply := await sent).exception_details:
                    return reply
        raise FailedError(f"the script does not compile: {reply.result.description}")

    async def keep(self, box: str) -> KeptValue:
        frame = self.frame or self.tab.main
        document = frame.document
        command = cdp.Runtime.CallFunctionOn(_UNBOX, box, object_group=self.group)
        value = (await frame.session.send(command)).result
        plain = value.value if value.type == "string" else msgspec.json.encode(value.value).decode()
        shown = value.description or ("undefined" if value.type == "undefined" else plain)
        return KeptValue(
            frame=frame.key,
            document=document,
            object_id=box,
            kind=value.subtype or value.type,
            description=shown[:1000],
        )

    def _enter(self, frame: Frame, what: str) -> None:
        if (self.frame or frame) is not frame:
            raise InvalidArgsError(
                f"a script runs in one frame, and {what} is in another: call evaluate on it, or "
                "on its frame"
            )
        self.frame = frame

    async def _find(self, held: Held, deadline: float) -> list[int]:
        check_length(held.steps)
        if not held.steps:
            raise InvalidArgsError("an element for a script needs a locator")
        command = Command(verb="ids" if held.every else "id")
        driver = Driver(TabSurface(self.tab), held.steps, command)
        found = await drive(driver, deadline, self.arguments.timeout)
        if held.every and len(found) > MAX_ELEMENTS:
            raise InvalidArgsError(
                f"a script takes {MAX_ELEMENTS:,} elements at most, and {len(found):,} match"
            )
        return list(found) if held.every else [found]

    async def _add_elements(self, held: Held, ids: list[int]) -> bool:
        try:
            places = [tree_of(self.tab).locate(each) for each in ids]
            for frame, _ in places:
                self._enter(frame, f"a match of {describe(held.steps)}")
            if not places:
                if held.steps[0].by == "frame":
                    self._enter(self.tab.frames.named(held.steps[0].name), "the locator")
                return True
            nodes = await frame.call_for_nodes("elementsOf", [ref for _, ref in places])
            self.objects += await self._resolve(frame, nodes)
        except (StaleRefError, DocumentGoneError, DevToolsError):
            return False
        return len(nodes) == len(ids)

    async def _resolve(self, frame: Frame, nodes: list[int]) -> list[str]:
        world = await frame.context_id() if self.arguments.isolated else None
        asked = [frame.session.send(cdp.DOM.ResolveNode(n, self.group, world)) for n in nodes]
        return [each.object.object_id for each in await run_all(asked)]

    async def _document(self, frame: Frame) -> str:
        nodes = await frame.call_for_nodes("documents")
        return (await self._resolve(frame, nodes))[0]


def _frame_of(tab: Tab, kept: KeptValue) -> Frame:
    frame = tab.frames.named(kept.frame)
    if frame.document != kept.document:
        raise StaleRefError("the handle's value went with the document that held it")
    return frame


def _release(tab: Tab, groups: Iterable[str]) -> None:
    for group in groups:
        for session in {frame.session for frame in tab.frames.by_id.values()}:
            session.post(cdp.Runtime.ReleaseObjectGroup(group))


@tool(ScriptArguments, timed=False)
async def web_script(tab: Tab, arguments: ScriptArguments) -> ScriptResult:
    """Run JavaScript in any frame, with the elements of locators and with values kept before."""
    _release(tab, arguments.release)
    group, deadline = secrets.token_hex(8), deadline_of(arguments)
    try:
        while not await (call := _Call(tab, arguments, group)).gather(deadline):
            pass
        async with asyncio.timeout_at(deadline):
            value = (await call.run(deadline)).result
            if value.object_id:
                return ScriptResult(kept=await call.keep(value.object_id))
    except SketermTimeoutError:
        raise
    except TimeoutError:
        raise SketermTimeoutError(f"the script did not finish in {arguments.timeout:g} s") from None
    except (DevToolsError, DocumentGoneError) as error:
        raise FailedError(f"the script was cut off, as by a navigation ({error})") from None
    finally:
        _release(tab, [group])
    answer = read_answer(value.value)
    return ScriptResult(value=msgspec.Raw(answer.json.encode()), marked=answer.marked)


@tool(ReleaseArguments, ordered=False, acts=False)
async def web_script_release(tab: Tab, arguments: ReleaseArguments) -> NoResult:
    """Let the page free values that `web_script` has kept."""
    _release(tab, arguments.release)
    return NoResult()


@tool(KeptElementArguments, acts=False)
async def web_script_element(tab: Tab, arguments: KeptElementArguments) -> ElementResult:
    """The id of a node that `web_script` has kept. It may belong to a frame that the script saw."""
    home, kept = _frame_of(tab, arguments.kept), arguments.kept
    command = cdp.Runtime.CallFunctionOn("function () { return [this[0]] }", kept.object_id)
    (node,) = await home.nodes_from(command)
    others = (each for each in tab.frames.by_id.values() if each.session is home.session)
    for frame in dict.fromkeys((home, *others)):
        with contextlib.suppress(DevToolsError, DocumentGoneError):
            handle = await frame.resolve(node)
            try:
                if ref := await frame.call("refIfOwn", handle):
                    return ElementResult(id=tree_of(tab).id_of(frame, ref))
            finally:
                handle.release()
    raise StaleRefError("the node is in no document of this page")
