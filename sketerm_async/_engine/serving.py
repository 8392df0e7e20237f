"""The engine's life on its event loop: from the first call to the last write."""

import asyncio
import gc
import logging
import os

from .._platform import console, pipes, processes
from .._wire.codec import UNSAVED_STATUS
from .chromium.launch import Process
from .chromium.settings import Settings
from .core.tabs import tabs_of
from .engine import Engine
from .features import assemble
from .server import Server

_PARENT_CHECK_SECONDS = 1.0

log = logging.getLogger(__name__)


def serve(settings: Settings, offered: set[str], spare: Process | None) -> int:
    """Returns the exit status."""
    logging.basicConfig(format="%(name)s: %(message)s")
    # Nothing made so far is garbage, and the collector need not look at it again.
    gc.freeze()
    gc.enable()
    # A large answer is many small objects, of which the default would walk each several times.
    gc.set_threshold(20_000)
    with asyncio.Runner(loop_factory=pipes.new_event_loop) as runner:
        return runner.run(_serve(settings, offered, spare))


async def _serve(settings: Settings, offered: set[str], spare: Process | None) -> int:
    loop = asyncio.get_running_loop()
    ended: asyncio.Future[Exception | None] = loop.create_future()

    def end(fault: Exception | None = None) -> None:
        if not ended.done():
            ended.set_result(fault)

    for number in (*console.STOP_SIGNALS, *console.HANG_UP_SIGNALS):
        console.on_signal(number, end)
    # The wire moves off standard output, where a stray print would corrupt it.
    descriptors = console.take_input(), os.dup(1)
    os.dup2(2, 1)
    engine = Engine(settings, spare)
    assemble(engine)
    server = Server(engine, offered, descriptors, end)
    # End of input is not enough: a fork of the client may still hold the pipe open.
    has_parent = processes.watch_parent()
    while not ended.done() and has_parent():
        await asyncio.wait([ended], timeout=_PARENT_CHECK_SECONDS)
    await server.finish()
    await tabs_of(engine).prepare_to_close()
    await engine.close()
    for descriptor in descriptors:
        pipes.hand_back(descriptor)
    if fault := ended.done() and ended.result():
        log.error("%s", fault)
        return 1
    if engine.unsaved:
        log.error("%s", engine.unsaved)
        return UNSAVED_STATUS
    return 0
