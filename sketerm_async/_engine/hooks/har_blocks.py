"""Recording or replaying for the length of a caller's block."""

import asyncio
from collections.abc import Awaitable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..._wire.arguments.base import NoResult
from ..._wire.arguments.hooks import HarRecordArguments, HarReplayArguments, HarSaveArguments
from ..chromium.devtools import Target
from ..core.registry import tool
from ..core.tab import Tab
from ..engine import Engine
from ..tasks import run_all
from .har.recording import Recorder, Recording, recorders_of
from .har.secrets import watch_secret_fields
from .hooks import Hook, hook_named
from .paused import PausedRequest
from .routing import Interception, Routing

if TYPE_CHECKING:
    from .har.replay import HarReplay


class RecordingBlock(Hook):
    def __init__(self, engine: Engine, arguments: HarRecordArguments, recorder: Recorder) -> None:
        super().__init__(engine, arguments, None)
        self.recorder = recorder

    def attach(self, tab: Tab, target: Target) -> Iterator[Awaitable[object]]:
        recording = tab.feature(Recording)
        recorders_of(self.engine)[self.token] = self.recorder
        recording.watch(self.recorder, target)
        if self.recorder.secrets and target.has_document:
            self.at_end(target.session, watch_secret_fields(target.session, self.recorder.secrets))
        if target.type == "page":
            self.at_end(target.session, lambda: recording.recorders.remove(self.recorder))
            self.at_end(target.session, tab.feature(Routing).release_if_unused)
        yield from ()

    def end(self) -> None:
        if not self.ended:
            self.undoing.start(self._save_last())
        super().end()

    async def _save_last(self) -> None:
        try:
            # A block that was cancelled as it opened must not empty an earlier recording.
            if self.recorder.entries:
                await self.recorder.save()
        finally:
            recorders_of(self.engine).pop(self.token, None)


class ReplayBlock(Interception):
    """It takes its place among the caller's handlers, and answers by itself."""

    def __init__(self, engine: Engine, arguments: HarReplayArguments, replay: "HarReplay") -> None:
        super().__init__(engine, arguments)
        self._falls_back, self._replay = arguments.fallback, replay

    def offer(self, tab: Tab, request: PausedRequest) -> None:
        if request.is_preflight and not self._falls_back:
            request.allow_preflight()
        elif response := self._replay.answer(request.as_sent()):
            request.fulfill(response)
        elif not self._falls_back:
            request.abort()
        else:
            tab.feature(Routing).route(request, after=self)


@tool(HarRecordArguments)
async def web_har_record(engine: Engine, arguments: HarRecordArguments) -> NoResult:
    """Open a hook that records requests. The file is written as the hook or a tab ends."""
    recorder = Recorder(arguments)
    await recorder.check_folder()
    return await RecordingBlock(engine, arguments, recorder).open()


@tool(HarSaveArguments)
async def web_har_save(engine: Engine, arguments: HarSaveArguments) -> NoResult:
    """Write what a hook has recorded so far."""
    if isinstance(hook := hook_named(engine, arguments.token), RecordingBlock):
        await run_all(tab.feature(Recording).catch_up() for tab in hook.tabs())
        await hook.undoing.wait()
        await hook.recorder.save()
    return NoResult()


@tool(HarReplayArguments)
async def web_har_replay(engine: Engine, arguments: HarReplayArguments) -> NoResult:
    """Open a hook that answers requests from a HAR file."""
    from .har.replay import HarReplay

    replay = await asyncio.to_thread(HarReplay, Path(arguments.path))
    return await ReplayBlock(engine, arguments, replay).open()
