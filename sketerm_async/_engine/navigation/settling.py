"""`wait_until="settled"`: after the load, until the page's content is there and still.

A page with its text and nothing in flight is looked at once, and waits for nothing.
"""

import asyncio
import contextlib
import math
import time
from typing import Literal

import msgspec

from ..._wire.arguments.tabs import SettleArguments, SettleResult
from ..._wire.network.policy_rules import Endpoint
from ..._wire.page import settling
from ..._wire.page.navigation import WaitUntil
from .. import cdp
from ..chromium.devtools import Target
from ..core.frames import DocumentGoneError
from ..core.registry import tool
from ..core.requests import Request
from ..core.tab import Feature, Tab
from .timers import EVENT, KnownTimers, Timer, key_of, timers_from

# With no change of text and no request for this long, a page is still.
QUIET_SECONDS = 0.15
# The limit for a page that shows nothing yet, in place of `SETTLE_SECONDS`.
EMPTY_SECONDS = 8.0
# What a still page gets for content on a timer: with its text, with only its frame, with nothing.
_FULL_TIMER_SECONDS, _SHELL_TIMER_SECONDS, _EMPTY_TIMER_SECONDS = 0.25, 2.0, 3.0
# For an empty page that has set no timer, and may be compiling or reading a database.
_EMPTY_PAUSE = 0.5
# No timer is waited for that would leave less than this for what it starts.
_AFTER_TIMER_SECONDS = 0.5
_LOOK_INTERVAL = 0.05
_DATA_TYPES = ("XHR", "Fetch")
_CONTENT_TYPES = (*_DATA_TYPES, "Script", "Stylesheet", "Document")
_BY_CONTENT = {"empty": settling.EMPTY, "loading": settling.STILL_LOADING}


class _Progress(msgspec.Struct):
    content: Literal["empty", "loading", "shell", "short", "full"]
    scripted: bool
    #: Whether a timer that `pending` does not account for may bring content.
    timers: bool
    still: float | None
    pending_json: str = msgspec.field(name="pending")

    @property
    def pending(self) -> list[Timer]:
        return timers_from(self.pending_json)


class Settling(Feature):
    """Knows whether content may be pushed to the shown document."""

    #: In an agent's tab timers are tracked to shorten waits, and only a short page waits for them.
    is_for_agent = False
    _document_with_socket = -1

    def attach(self, target: Target) -> None:
        if target.type == "page":
            target.session.on(cdp.Network.WebSocketCreated, self._socket_opened)

    @property
    def has_open_channel(self) -> bool:
        return self._document_with_socket == self.tab.main.document or self.has_worker_or_stream

    @property
    def has_worker_or_stream(self) -> bool:
        has_worker = any(each.type == "worker" for each in self.tab.targets.values())
        return has_worker or any(each.is_stream for each in self.tab.requests.open.values())

    def _socket_opened(self, event: cdp.Network.WebSocketCreated) -> None:
        self._document_with_socket = self.tab.main.document


class _AwaitedTimers:
    """The timers that one wait is for. One that is set again and again counts once."""

    def __init__(self, tab: Tab, deadline: float) -> None:
        self._tab, self._deadline = tab, deadline - _AFTER_TIMER_SECONDS
        self._known = tab.engine.service(KnownTimers)
        self._by_key: dict[int, Timer] = {}
        self._text_before: str | None = None

    async def are_pending(self, progress: _Progress, *, may_add: bool) -> bool:
        url, left = self._tab.url, self._deadline - time.monotonic()
        for timer in progress.pending if may_add else ():
            if timer.left < left and self._known.is_worth_waiting_for(timer, url):
                self._by_key.setdefault(key_of(timer, url), timer)
        if self._text_before is None and self._may_learn:
            self._text_before = await self._text()
        ours = {(timer.id, timer.source) for timer in self._by_key.values()}
        return any((timer.id, timer.source) in ours for timer in progress.pending)

    async def finish(self, progress: _Progress, *, is_still: bool) -> tuple[str, ...]:
        """Learns from the wait, and gives its warnings."""
        url = self._tab.url
        if self._may_learn and is_still and self._text_before == await self._text() is not None:
            for timer in self._by_key.values():
                self._known.note_harmless(timer, url)
        is_late = any(
            timer.writes and not timer.repeats and key_of(timer, url) not in self._by_key
            for timer in progress.pending
        )
        return (settling.TIMER_PENDING,) if is_late else ()

    @property
    def _may_learn(self) -> bool:
        return not all(timer.writes for timer in self._by_key.values())

    async def _text(self) -> str | None:
        with contextlib.suppress(DocumentGoneError):
            return str(await self._tab.main.call("shownText"))
        return None


@tool(SettleArguments, timed=False, acts=False)
async def web_settle(tab: Tab, arguments: SettleArguments) -> SettleResult:
    """Wait for the page to settle. If it does not, that is a warning and no error."""
    return SettleResult(warnings=await settle(tab, arguments.timeout, shells=arguments.shells))


async def reach(tab: Tab, stage: WaitUntil) -> None:
    """Return once the tab's load has got as far as `stage`."""
    await tab.loads.settle(stage)
    if stage == "settled":
        await settle(tab, EMPTY_SECONDS)


async def settle(tab: Tab, timeout: float, *, shells: bool = True) -> tuple[str, ...]:
    """Returns the warnings, which the shown load keeps too.

    Without `shells`, a page gets no more time for having little text.
    """
    warnings: tuple[str, ...] = (settling.STILL_CHANGING,)
    began = active = waited_until = time.monotonic()
    awaited = _AwaitedTimers(tab, began + min(timeout, EMPTY_SECONDS))
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(min(timeout, EMPTY_SECONDS)):
            while (progress := await _look(tab)) is not None:
                now = time.monotonic()
                requested, changed = _last_request(tab, began, now), _last_change(progress, now)
                active = max(active, requested, changed)
                lack = _BY_CONTENT.get(progress.content)
                unrest = None
                if now - max(requested, changed) < QUIET_SECONDS:
                    is_network = now - requested < QUIET_SECONDS
                    unrest = settling.STILL_REQUESTING if is_network else settling.STILL_CHANGING
                warnings = tuple(filter(None, (lack, unrest)))
                if unrest:
                    # What a timer starts gets its own time to settle.
                    limit = math.inf if lack else waited_until + settling.SETTLE_SECONDS
                else:
                    limit = (active if lack else began) + shells * _extra_seconds(tab, progress)
                may_add = now >= limit or progress.content == "short"
                if shells and await awaited.are_pending(progress, may_add=may_add):
                    waited_until = now
                elif now >= limit:
                    warnings += (
                        await awaited.finish(progress, is_still=not unrest) if shells else ()
                    )
                    break
                await asyncio.sleep(_LOOK_INTERVAL)
            else:
                warnings = ()
    if tab.loads.shown.warnings != warnings:
        tab.loads.shown.warnings = warnings
        tab.loads.changed()
    return warnings


async def _look(tab: Tab) -> _Progress | None:
    """At the document that shows once no load is under way. None for Chromium's error page."""
    while True:
        await tab.loads.settle("load")
        if tab.loads.shown.is_error_page or tab.url == "about:blank":
            return None
        with contextlib.suppress(DocumentGoneError):
            short_only = tab.feature(Settling).is_for_agent
            progress = await tab.main.call("progress", settling.LOADING_TEXT, EVENT, short_only)
            if tab.loads.reached("load"):
                return msgspec.convert(progress, _Progress)
        await asyncio.sleep(_LOOK_INTERVAL)


def _last_change(progress: _Progress, now: float) -> float:
    return -math.inf if progress.still is None else now - progress.still


def _last_request(tab: Tab, began: float, now: float) -> float:
    """When the page last had a request for content open. What the load waited for has run."""
    if any(_is_for_content(tab, request) for request in tab.requests.busy()):
        return now
    ends = (
        request.finished
        for request in tab.requests.since(tab.loads.shown.request)
        if request.finished
        and (request.type in _DATA_TYPES or request.finished > began)
        and _is_for_content(tab, request)
    )
    return max(ends, default=-math.inf)


def _is_for_content(tab: Tab, request: Request) -> bool:
    """Another site's frame, such as an advertisement, does not hold the page up."""
    if request.type not in _CONTENT_TYPES:
        return False
    frame = tab.frames.by_id.get(request.frame_id, tab.main)
    if frame is tab.main:
        return True
    url = request.url if request.type == "Document" else frame.url
    return url.startswith("about:") or Endpoint.of(url).host == Endpoint.of(tab.url).host


def _extra_seconds(tab: Tab, progress: _Progress) -> float:
    """How long a page that is still may yet get its content."""
    if not progress.scripted:
        return 0
    if progress.content == "full":
        return _FULL_TIMER_SECONDS if progress.timers else 0
    is_waiting = progress.timers or tab.feature(Settling).has_open_channel
    if progress.content == "short":
        known = tab.engine.service(KnownTimers)
        is_waiting |= any(
            timer.left < _SHELL_TIMER_SECONDS and not known.is_harmless(timer, tab.url)
            for timer in progress.pending
        )
    if progress.content in ("shell", "short"):
        return _SHELL_TIMER_SECONDS if is_waiting else 0
    return _EMPTY_TIMER_SECONDS if is_waiting else _EMPTY_PAUSE
