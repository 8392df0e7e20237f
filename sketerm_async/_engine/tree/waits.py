"""The `web_wait` tool, and the `wait` argument of the tools that load a page."""

import asyncio
import contextlib
import itertools
import time
from collections.abc import Awaitable, Callable

from ..._wire.arguments.base import NoResult
from ..._wire.arguments.facts import LoadResult, WaitReport
from ..._wire.arguments.tree import UntilArguments, WaitArguments, WaitResult
from ..._wire.errors import (
    FailedError,
    InvalidArgsError,
    IOFailedError,
    NavigationError,
    RefusedError,
    SketermError,
    SketermTimeoutError,
)
from ..._wire.page.navigation import WaitUntil, without_credentials
from ..._wire.page.waits import WaitSpec
from ..._wire.tree.queries import run_query
from ..core.frames import Frame
from ..core.registry import tool
from ..core.tab import Feature, LoadArguments, Tab
from ..policy.guard import Guard
from ..tasks import TaskGroup
from .tree import tree_of

IDLE_SECONDS = 0.6
SETTLED_SECONDS = 0.2
# A request this much older than a settling wait is taken to be the action's own.
_RECENT_SECONDS = 1.0
_BUSY_SHOWN = 5

_tokens = itertools.count()


#: Waits that higher layers serve. Each keeps its own deadline.
OTHER_WAITS: dict[str, Callable[[Tab, WaitArguments], Awaitable[WaitResult]]] = {}


@tool(WaitArguments, ordered=False, timed=False, acts=False)
async def web_wait(tab: Tab, arguments: WaitArguments) -> WaitResult:
    """Wait for a load, a title, text, a selector, a still tree, a quiet network or a response."""
    if arguments.condition == "load":
        tab.feature(Guard).check_budget()
    if arguments.condition == "response":
        return await OTHER_WAITS["response"](tab, arguments)
    detail = await _wait(tab, arguments.condition, arguments.arg or "", arguments.timeout)
    if arguments.condition == "text":
        # The wait is met by now, so a page too busy to list the matches must not fail it.
        with contextlib.suppress(TimeoutError, NavigationError):
            async with asyncio.timeout(min(1.0, arguments.timeout)):
                detail = run_query(await tree_of(tab).walk(), "find_text", detail)
    return WaitResult(waited_for=arguments.condition, arg=arguments.arg, detail=detail)


@tool(UntilArguments, ordered=False, timed=False, acts=False)
async def web_until(tab: Tab, arguments: UntilArguments) -> NoResult:
    """As `web_wait`, also for an address or a parsed document, and with no list of matches."""
    if arguments.condition == "load":
        tab.feature(Guard).check_budget()
    await _wait(tab, arguments.condition, arguments.arg, arguments.timeout)
    return NoResult()


class WaitAfterLoad(Feature):
    async def loaded(self, arguments: LoadArguments, result: LoadResult) -> None:
        if not arguments.wait:
            return
        spec = arguments.wait if isinstance(arguments.wait, WaitSpec) else WaitSpec(arguments.wait)
        began = time.monotonic()
        try:
            detail = await _wait(self.tab, spec.condition, spec.arg or "", spec.timeout_ms / 1000)
            met = True
        except InvalidArgsError:
            raise
        except SketermError as error:
            met, detail = False, error.message
        elapsed = round((time.monotonic() - began) * 1000)
        result.wait = WaitReport(
            condition=spec.condition, arg=spec.arg, met=met, detail=detail, elapsed_ms=elapsed
        )


def requests_answered(tab: Tab) -> Callable[[], bool]:
    """Tells whether no request is open that an action of just now may have made."""
    since = time.monotonic() - _RECENT_SECONDS
    return lambda: all(request.started < since for request in tab.requests.busy())


async def settle(tab: Tab, limit: float) -> None:
    """Give the page up to `limit` seconds to finish reacting to an action."""
    answered = requests_answered(tab)
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(limit):
            while True:
                await tab.until(answered)
                total = tab.requests.total
                if not await changes_within(tab, SETTLED_SECONDS) and total == tab.requests.total:
                    return


async def _wait(tab: Tab, condition: str, arg: str, timeout: float) -> str:
    if condition in ("selector", "text") and not arg.strip():
        raise InvalidArgsError(f"a wait for {condition} needs the {condition} to wait for")
    began = time.monotonic()
    try:
        async with asyncio.timeout(timeout):
            if condition in ("load", "domcontentloaded"):
                return await _load(tab, "load" if condition == "load" else "domcontentloaded")
            if condition == "url":
                await tab.until(lambda: arg in tab.url)
                await tab.refresh()
                return "the address matches"
            if condition == "idle":
                return await _idle(tab)
            if condition == "network_idle":
                await tab.loads.settle("commit")
                await tab.requests.idle()
                return "no request is open"
            return await _in_any_frame(tab, condition, arg)
    except TimeoutError:
        raise _ran_out(tab, condition, began) from None


def _ran_out(tab: Tab, condition: str, began: float) -> SketermTimeoutError:
    if condition == "idle":
        return SketermTimeoutError("the page was still changing")
    if condition == "title":
        return SketermTimeoutError(f"the title was {tab.title!r}")
    if condition == "url":
        return SketermTimeoutError(f"the address was {_without_secrets(tab.url)}")
    if condition in ("selector", "text"):
        return SketermTimeoutError("nothing matched")
    requests = tab.requests.busy()
    if condition == "network_idle":
        # A poller is between two requests most of the time.
        requests += [each for each in reversed(tab.requests.log) if each.started >= began]
    urls = (_without_secrets(each.url) for each in requests if not each.is_stream)
    busy = list(dict.fromkeys(urls))[:_BUSY_SHOWN]
    what = (
        "the network was still busy"
        if condition == "network_idle"
        else "the page was still loading"
    )
    return SketermTimeoutError(
        what + (f": {', '.join(busy)}" if busy else ""), details={"busy": busy}
    )


def _without_secrets(url: str) -> str:
    """A query string or a fragment can hold a token."""
    return without_credentials(url).partition("?")[0].partition("#")[0]


async def _load(tab: Tab, stage: WaitUntil) -> str:
    await tab.loads.settle(stage)
    await tab.refresh()
    shown = tab.loads.shown
    if shown.is_error_page:
        is_refusal = shown.blocked_reason or "ERR_CERT" in (shown.error or "")
        cause = f"the page did not load: {shown.blocked_reason or shown.error}"
        raise RefusedError(cause) if is_refusal else IOFailedError(cause)
    return "loaded"


async def _idle(tab: Tab) -> str:
    tree = tree_of(tab)
    revision, still_at = -1, 0.0
    while True:
        began = time.monotonic()
        await tree.walk()
        now = time.monotonic()
        if tree.revision != revision:
            revision, still_at = tree.revision, now + IDLE_SECONDS
        elif began >= still_at:
            return f"the tree is still at revision {revision}"
        # An animation mutates all the time; the walks that it sets off leave the page most of it.
        await asyncio.sleep(min(4 * (now - began), IDLE_SECONDS / 4))
        await changes_within(tab, still_at - time.monotonic())


async def changes_within(tab: Tab, seconds: float) -> bool:
    """Whether any document of the tab is mutated in that time."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await _in_any_frame(tab, "change", "")
            return True
    return False


async def _in_any_frame(tab: Tab, check: str, arg: str) -> str:
    """The detail from the first document where `check` holds, those still to come included."""
    watches: dict[tuple[Frame, int], asyncio.Future[str | InvalidArgsError | None]] = {}

    def documents() -> set[tuple[Frame, int]]:
        frames = [tab.main] if check == "title" else tab.frames.by_id.values()
        return {(frame, frame.document) for frame in frames}

    def results() -> list[str | InvalidArgsError]:
        ended = (
            watch.result() for watch in watches.values() if watch.done() and not watch.cancelled()
        )
        return [result for result in ended if result is not None]

    async with TaskGroup(tab.tasks) as watching:
        while not (found := results()):
            current = documents()
            for gone in watches.keys() - current:
                watches.pop(gone).cancel()
            for document in current - watches.keys():
                watches[document] = watching.start(_watch(tab, document[0], check, arg))
                watches[document].add_done_callback(lambda _: tab.notify())
            await tab.until(lambda: bool(results()) or documents() != watches.keys())
    if isinstance(found[0], InvalidArgsError):
        raise found[0]
    return found[0]


async def _watch(tab: Tab, frame: Frame, check: str, arg: str) -> str | InvalidArgsError | None:
    token, serial = next(_tokens), frame.document
    try:
        return str(await frame.call("waitFor", token, check, arg))
    except InvalidArgsError as error:
        return error
    except FailedError:
        return None
    except asyncio.CancelledError:
        if frame.document == serial:
            tab.tasks.start(_stop_watching(frame, token))
        raise


async def _stop_watching(frame: Frame, token: int) -> None:
    with contextlib.suppress(SketermError):
        await frame.call("stopWaiting", token)
