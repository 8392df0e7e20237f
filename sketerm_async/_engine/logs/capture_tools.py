"""Listing, reading, clearing and waiting for what a tab has captured."""

import asyncio
from pathlib import Path

from msgspec import convert

from ..._wire.arguments.base import NoResult
from ..._wire.arguments.network import (
    BorrowArguments,
    CaptureArguments,
    CaptureBody,
    CaptureListing,
    CaptureSetArguments,
    CaptureSetResult,
)
from ..._wire.arguments.tree import WaitArguments, WaitResult
from ..._wire.errors import IOFailedError, SketermTimeoutError
from ..._wire.network.capture import MAX_INLINE_BYTES
from ..._wire.network.capture_bodies import inline
from ..._wire.network.capture_store import CaptureStore, ResponseWait, required
from ..._wire.network.kinds import ResourceType
from ..chromium.devtools import Json
from ..core.destinations import absolute, write_with_digest
from ..core.registry import tool
from ..core.tab import Tab
from ..core.text_search import clamp
from ..tree.waits import OTHER_WAITS
from .capture import Capture


@tool(CaptureArguments, ordered=False, acts=False)
async def web_capture(tab: Tab, arguments: CaptureArguments) -> CaptureListing | CaptureBody:
    """List the captured exchanges after the cursor `since`, or read a body of exchange `seq`."""
    store = await _store(tab)
    if arguments.seq is not None:
        data, facts = store.body(arguments.seq, arguments.part)
        if arguments.out_file is None:
            limit = clamp(arguments.max_bytes, 1, MAX_INLINE_BYTES)
            return convert(facts | inline(data, facts["encoding"], limit), CaptureBody)
        written = await asyncio.to_thread(_write, absolute(arguments.out_file), data)
        return convert(facts | written | {"out_file": arguments.out_file}, CaptureBody)
    facts = store.listing(arguments.since, arguments.max, arguments.include_in_flight)
    if arguments.out_dir is not None:
        folder = absolute(arguments.out_dir)
        for row, name, data in store.files(facts):
            row |= await asyncio.to_thread(_write, folder / name, data)
            row |= {"path": str(folder / name), "file_bytes": len(data)}
    return convert(facts, CaptureListing)


@tool(CaptureSetArguments, ordered=False, acts=False)
async def web_capture_set(tab: Tab, arguments: CaptureSetArguments) -> CaptureSetResult:
    """Free captured exchanges with `clear`, or stop capturing for good with `disable`."""
    facts = (await _store(tab)).change(arguments.action, arguments.upto)
    if arguments.action == "disable":
        tab.feature(Capture).apply()
        tab.notify()
    return convert(facts, CaptureSetResult)


@tool(BorrowArguments, ordered=False, acts=False)
async def web_capture_borrow(tab: Tab, arguments: BorrowArguments) -> NoResult:
    """Start or end a capture of every type, on a tab that has none of its own."""
    capture = tab.feature(Capture)
    if arguments.on and capture.store is None:
        capture.store, capture.borrowed = CaptureStore({"types": list(ResourceType)}), True
        capture.apply()
    elif capture.borrowed and not arguments.on:
        capture.restart()
    return NoResult()


async def _wait_for_response(tab: Tab, arguments: WaitArguments) -> WaitResult:
    store = required(tab.feature(Capture).store)
    wait = ResponseWait(store, arguments.response, arguments.since, arguments.after_seq)
    if not await tab.until(wait.over, timeout=arguments.timeout):
        raise SketermTimeoutError("no captured response matched")
    return convert(wait.facts() | {"waited_for": "response", "arg": arguments.arg}, WaitResult)


OTHER_WAITS["response"] = _wait_for_response


async def _store(tab: Tab) -> CaptureStore:
    capture = tab.feature(Capture)
    await capture.caught_up()
    return required(capture.store)


def _write(path: Path, data: bytes) -> Json:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise IOFailedError(f"cannot make the folder {path.parent}: {error.strerror}") from None
    return {"sha256": write_with_digest(path, data), "outlives_instance": True}
