"""The caller's scripts in every realm of a tab: each frame's own world, and each worker."""

import asyncio
from collections.abc import Awaitable, Hashable, Iterator

from ..._wire.arguments.hooks import InjectArguments
from ..._wire.arguments.opening import OpenArguments
from ..._wire.errors import FailedError
from ..chromium.devtools import Json, Session, Target
from ..core import realms
from ..core.frames import Frame
from ..core.registry import tool
from ..core.tab import Feature, Tab
from .hooks import Family, unless_gone

DOCUMENTS = ("page", "iframe")


class InitScripts(Feature):
    """They run in the order that they were added, before any script of the page's."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self._sources: dict[Hashable, str] = {}
        self._added: dict[tuple[Session, Hashable], asyncio.Future[Json]] = {}

    async def configure(self, arguments: OpenArguments) -> None:
        self._sources = dict(enumerate(arguments.init_scripts))

    def inherit(self, opener: Tab) -> None:
        self._sources = dict(opener.feature(InitScripts)._sources)

    def attach(self, target: Target) -> None:
        for key, source in self._sources.items():
            if target.type in DOCUMENTS:
                # A popup's first document is there already.
                self._install(target.session, key, source, now=self.tab.opener is not None)
            elif target.type in ("worker", "service_worker"):
                # Most are written for a window, and what they throw here is nobody's concern.
                realms.before_worker_runs(target.session, target.type, source)

    def add(self, key: Hashable, source: str) -> Iterator[Awaitable[object]]:
        """For the documents and workers to come. It replaces one with the same key."""
        self._sources[key] = source
        self._added = {each: reply for each, reply in self._added.items() if not each[0].ended}
        for target in self.tab.targets.values():
            if target.type in DOCUMENTS:
                if earlier := self._added.get((target.session, key)):
                    yield remove_script(target.session, earlier)
                yield unless_gone(self._install(target.session, key, source, now=False))

    def _install(
        self, session: Session, key: Hashable, source: str, *, now: bool
    ) -> asyncio.Future[Json]:
        params = {"source": source, "runImmediately": now}
        reply = session.send("Page.addScriptToEvaluateOnNewDocument", params)
        if isinstance(key, str):
            self._added[session, key] = reply
        return reply


async def remove_script(session: Session, added: asyncio.Future[Json]) -> None:
    if identifier := await unless_gone(added):
        await unless_gone(session.send("Page.removeScriptToEvaluateOnNewDocument", identifier))


async def run_everywhere(tab: Tab, expression: str) -> list[Json]:
    """The answers of the realms that lasted, the main frame's first."""
    in_frames: list[Awaitable[Json]] = [
        _run_in(frame, expression) for frame in tab.frames.by_id.values()
    ]
    params = {"expression": expression, "awaitPromise": True, "returnByValue": True}
    workers = [each for each in tab.targets.values() if each.type == "worker"]
    in_workers: list[Awaitable[Json]] = [
        each.session.send("Runtime.evaluate", params) for each in workers
    ]
    return [
        each for each in await asyncio.gather(*map(unless_gone, in_frames + in_workers)) if each
    ]


async def _run_in(frame: Frame, expression: str) -> Json:
    """The frame's own world has no id that we know, but its document leads there."""
    send = frame.session.send
    ours = {"expression": "document", "contextId": await frame.context_id()}
    found = (await send("Runtime.evaluate", ours))["result"]
    node = (await send("DOM.describeNode", {"objectId": found["objectId"]}))["node"]
    theirs = await send("DOM.resolveNode", {"backendNodeId": node["backendNodeId"]})
    call = {"functionDeclaration": f"function () {{ return ({expression}\n); }}"}
    call |= {"objectId": theirs["object"]["objectId"]}
    try:
        return await send(
            "Runtime.callFunctionOn", {**call, "awaitPromise": True, "returnByValue": True}
        )
    finally:
        for each in (found, theirs["object"]):
            frame.session.post("Runtime.releaseObject", {"objectId": each["objectId"]})


@tool(InjectArguments)
async def web_inject(tab: Tab, arguments: InjectArguments) -> Json:
    """Add a script for new documents and workers, or run an expression in the present ones."""
    members = sorted(tab.feature(Family).members(), key=lambda each: each.handle)
    if (source := arguments.script) is not None:
        key = arguments.name or object()
        steps = [step for each in members for step in each.feature(InitScripts).add(key, source)]
        await asyncio.gather(*steps)
    if arguments.now is None:
        return {}
    found = await asyncio.gather(*(run_everywhere(each, arguments.now) for each in members))
    for answer in (answer for answers in found for answer in answers):
        if "exceptionDetails" in answer:
            raise FailedError(f"the page threw: {answer['result'].get('description', 'unknown')}")
    return {"value": found[0][0]["result"].get("value") if found[0] else None}
