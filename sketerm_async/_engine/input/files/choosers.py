"""File pickers that the caller catches, whatever opens them: the `web_file_chooser` tool."""

import asyncio
import contextlib
from typing import NamedTuple

from ...._wire.arguments.input import ChooserArguments, ChooserResult
from ...._wire.errors import ConflictError, FailedError
from ... import cdp
from ...bounded import BoundedDict
from ...chromium.devtools import DevToolsError, Session, Target
from ...core.frames import DocumentGoneError, Frame, Handle
from ...core.registry import tool
from ...core.tab import Feature, Tab
from ...tree.tree import tree_of
from ..open_requests import OpenRequests
from .uploads import describe_files, give_files

_REMEMBERED = 100
_BUSY_FRAME_WAIT = 10.0


class _Chooser(NamedTuple):
    """The handle keeps alive an input that is in no document."""

    element: Handle
    document: int
    facts: ChooserResult


class FileChoosers(Feature):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.total = 0
        self.caught: dict[int, _Chooser] = BoundedDict(_REMEMBERED)
        self._armed: dict[str, None] = {}
        for target in tab.targets.values():
            self.attach(target)

    def attach(self, target: Target) -> None:
        if target.has_document:
            target.session.on(cdp.Page.FileChooserOpened, self._opened)
            if self._armed:
                self.tab.tasks.start(_answered(self._intercept(target.session)))

    async def arm(self, token: str, is_on: bool) -> None:
        if is_on:
            self._armed[token] = None
        else:
            self._armed.pop(token, None)
        self.tab.feature(OpenRequests).catches_choosers = bool(self._armed)
        targets = [each for each in self.tab.targets.values() if each.has_document]
        told = [self.tab.tasks.start(_answered(self._intercept(t.session))) for t in targets]
        # Input takes another way into a renderer, and would overtake these.
        if is_on:
            await asyncio.wait(told, timeout=_BUSY_FRAME_WAIT)

    def _intercept(self, session: Session) -> asyncio.Future[None]:
        wanted = self.tab.feature(OpenRequests).intercepts_choosers
        return session.send(cdp.Page.SetInterceptFileChooserDialog(enabled=wanted))

    def _opened(self, event: cdp.Page.FileChooserOpened) -> None:
        frame = self.tab.frames.by_id.get(event.frame_id)
        if self._armed and frame and event.backend_node_id:
            self.tab.tasks.start(self._catch(frame, event.backend_node_id))

    async def _catch(self, frame: Frame, node: int) -> None:
        with contextlib.suppress(DevToolsError, DocumentGoneError):
            document, element = frame.document, await frame.resolve(node)
            node_id = tree_of(self.tab).id_of(frame, await frame.call("refOf", element))
            is_multiple = await frame.call("fileKind", element) != "one"
            self.total += 1
            facts = ChooserResult(number=self.total, id=node_id, multiple=is_multiple)
            self.caught[self.total] = _Chooser(element, document, facts)
            self.tab.notify()


async def _answered(reply: asyncio.Future[None]) -> None:
    with contextlib.suppress(DevToolsError):
        await reply


@tool(ChooserArguments, ordered=False, moves_files=True)
async def web_file_chooser(tab: Tab, arguments: ChooserArguments) -> ChooserResult:
    """Catch the page's file pickers, wait for the first after `number`, or give one its files."""
    choosers, number = tab.feature(FileChoosers), arguments.number
    if arguments.action in ("arm", "disarm"):
        before = choosers.total
        await choosers.arm(arguments.token, arguments.action == "arm")
        return ChooserResult(number=before)
    if arguments.action == "wait":
        await tab.until(lambda: choosers.total > number)
        return next(each.facts for at, each in choosers.caught.items() if at > number)
    chooser = choosers.caught.get(number)
    if chooser is None or chooser.document != chooser.element.frame.document:
        raise ConflictError("the file picker has gone, as it does when its page loads another")
    await asyncio.to_thread(describe_files, arguments.files)
    try:
        await give_files(tab, chooser.element, "the file picker", arguments.files)
    except DevToolsError as error:
        raise FailedError(f"the file picker took no files ({error})") from None
    return chooser.facts
