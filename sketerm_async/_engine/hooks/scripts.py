"""The caller's scripts in every realm of a tab: each frame's own world, and each worker."""

import asyncio
from collections.abc import Awaitable, Hashable, Iterator

from ..._wire.arguments.hooks import InjectArguments, InjectResult
from ..._wire.arguments.opening import OpenOptions
from ..._wire.errors import FailedError
from .. import cdp
from ..chromium.devtools import Session, Target
from ..core import realms
from ..core.frames import Frame
from ..core.registry import tool
from ..core.tab import Feature, Tab
from ..tasks import run_all
from .hooks import unless_gone
from .scope import HookScope


class InitScripts(Feature):
    """They run in the order that they were added, before any script of the page's."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.sources: dict[Hashable, str] = {}
        self._stays_blank = False
        self._added: dict[tuple[Session, Hashable], asyncio.Future[cdp.AddedScript]] = {}

    async def configure(self, arguments: OpenOptions) -> None:
        self.sources = dict(enumerate(arguments.init_scripts))
        self._stays_blank = not getattr(arguments, "url", None)

    def inherit(self, opener: Tab) -> None:
        self.sources = dict(opener.feature(InitScripts).sources)

    def attach(self, target: Target) -> None:
        for key, source in self.sources.items():
            if target.has_document:
                # The first document of a popup or of a blank page is there already.
                now = self.tab.opener is not None or (self._stays_blank and target.type == "page")
                self._install(target.session, key, source, now=now)
            elif target.type in ("worker", "service_worker"):
                # Most are written for a window, and what they throw here is nobody's concern.
                realms.before_worker_runs(target.session, target.type, source)

    def add(self, key: Hashable, source: str) -> Iterator[Awaitable[object]]:
        """For the documents and workers to come. It replaces one with the same key."""
        self.sources[key] = source
        self._added = {each: reply for each, reply in self._added.items() if not each[0].ended}
        for target in self.tab.targets.values():
            if target.has_document:
                if earlier := self._added.get((target.session, key)):
                    yield remove_script(target.session, earlier)
                yield unless_gone(self._install(target.session, key, source, now=False))

    def _install(
        self, session: Session, key: Hashable, source: str, *, now: bool
    ) -> asyncio.Future[cdp.AddedScript]:
        reply = session.send(
            cdp.Page.AddScriptToEvaluateOnNewDocument(source=source, run_immediately=now)
        )
        if isinstance(key, str):
            self._added[session, key] = reply
        return reply


async def remove_script(session: Session, added: asyncio.Future[cdp.AddedScript]) -> None:
    if script := await unless_gone(added):
        command = cdp.Page.RemoveScriptToEvaluateOnNewDocument(script.identifier)
        await unless_gone(session.send(command))


async def run_everywhere(tab: Tab, expression: str) -> list[cdp.Evaluation]:
    """The answers of the realms that lasted, the main frame's first."""
    in_frames: list[Awaitable[cdp.Evaluation]] = [
        _run_in(frame, expression) for frame in tab.frames.by_id.values()
    ]
    workers = [each for each in tab.targets.values() if each.type == "worker"]
    in_workers: list[Awaitable[cdp.Evaluation]] = [
        each.session.send(
            cdp.Runtime.Evaluate(expression=expression, await_promise=True, return_by_value=True)
        )
        for each in workers
    ]
    return [each for each in await run_all(map(unless_gone, in_frames + in_workers)) if each]


async def _run_in(frame: Frame, expression: str) -> cdp.Evaluation:
    function = f"function () {{ return ({expression}\n); }}"
    command = cdp.Runtime.CallFunctionOn(function, return_by_value=True, await_promise=True)
    return await realms.call_in_own_world(frame, command)


@tool(InjectArguments)
async def web_inject(tab: Tab, arguments: InjectArguments) -> InjectResult:
    """Add a script for new documents and workers, or run an expression in the present ones."""
    members = sorted(tab.feature(HookScope).with_popups(), key=lambda each: each.handle)
    if (source := arguments.script) is not None:
        key = arguments.name or object()
        steps = [step for each in members for step in each.feature(InitScripts).add(key, source)]
        await run_all(steps)
    if arguments.now is None:
        return InjectResult()
    found = await run_all(run_everywhere(each, arguments.now) for each in members)
    for answer in (answer for answers in found for answer in answers):
        if answer.exception_details:
            raise FailedError(f"the page threw: {answer.result.description or 'unknown'}")
    return InjectResult(value=found[0][0].result.value if found[0] else None)
