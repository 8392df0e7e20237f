"""What a pool needs: a whole fetch in one call, and a sign of life from Chromium."""

import asyncio
import contextlib
import weakref
from collections.abc import Callable

import msgspec

from ..._wire.arguments.base import NoResult
from ..._wire.arguments.content import ContentResult, content_of_fetch
from ..._wire.arguments.tabs import (
    LendArguments,
    PingArguments,
    ScriptReport,
    ScriptReportArguments,
    VisitArguments,
    VisitResult,
)
from ..._wire.errors import SketermError, SketermTimeoutError, error_to_wire
from ..._wire.page.fetching import LATE_READ_SECONDS, READ_SECONDS, is_readable, is_worth_extracting
from ..._wire.page.navigation import Navigation, Outcome
from ..._wire.page.settling import STYLES_MISSING
from ..._wire.urls import split_url
from .. import cdp
from ..core.deadlines import time_limit
from ..core.frames import Frame
from ..core.identity import Identity
from ..core.loads import wire_form
from ..core.registry import tool
from ..core.requests import Request
from ..core.tab import Tab
from ..engine import Engine
from ..identity.storage import set_cookies
from ..navigation.navigate import navigate
from ..navigation.responses import Paused, Responses
from ..navigation.settling import reach
from ..tasks import run_all
from .files import FileTaker
from .pooled_tabs import PooledTab
from .popups import Popups
from .read import web_content
from .visiting.compressed import unproven_page
from .visiting.redirects import RedirectGuard
from .visiting.replays import Replayer, Replays
from .visiting.script_watch import is_missing_asset

# How long a tab's last page may hold up the next. A wrong guess costs only a new tab.
STUCK_SECONDS = 2.0
_LOOKS = 2
_FRAME_SECONDS = 1.0
_BRING_NO_TEXT = ("Image", "Font", "Media", "Stylesheet", "Manifest", "Ping", "Other")


@tool(LendArguments, ordered=False, acts=False)
async def web_lend(tab: Tab, arguments: LendArguments) -> NoResult:
    """From now on, the tab's popups close when it does."""
    tab.feature(Popups).pooled = True
    return NoResult()


@tool(PingArguments)
async def web_ping(engine: Engine, arguments: PingArguments) -> NoResult:
    """Answer once every Chromium process has. No page can hold this up."""
    for chromium in list(engine.processes):
        # One that has died is not silent: its pages are told.
        with contextlib.suppress(SketermError):
            await chromium.root.send(cdp.Browser.GetVersion())
    return NoResult()


@tool(VisitArguments, timed=False)
async def web_visit(tab: Tab, arguments: VisitArguments) -> VisitResult:
    """Load a URL as a new document and read it. `stuck` means that the last page would not go."""
    tab.feature(Popups).pooled = True
    deadline = asyncio.get_running_loop().time() + arguments.load_ms / 1000
    before = tab.loads.shown
    tab.feature(PooledTab).begin_visit(is_watched=arguments.watch)
    files = FileTaker(tab, arguments)
    result = VisitResult()
    replay = tab.engine.service(Replays).take(arguments.replay)
    if replay:
        await set_cookies(tab.identity, replay.cookies)
    if arguments.cache_epoch:
        await _forget_older_responses(tab, arguments.cache_epoch)
    on_request = Replayer(replay).answer if replay else _asking_if_changed(arguments.validators)
    guard = RedirectGuard(tab, arguments.follow_only, on_request)
    on_request = guard.answer if arguments.follow_only else on_request
    async with tab.feature(Responses).handled_by(files.handle, on_request):
        navigation = await (_load_over(tab, arguments) if arguments.used else _load(tab, arguments))
    if navigation is None:
        return VisitResult(stuck=True)
    if stopped := guard.stopped(navigation):
        navigation = stopped
    elif of_file := await files.result(navigation):
        navigation, result = of_file
    elif navigation.outcome is Outcome.DOWNLOAD and arguments.saves:
        navigation = await _saved(tab, navigation, deadline)
    elif not arguments.read:
        await tab.refresh()
        result.unproven = await unproven_page(tab, navigation)
    elif is_readable(navigation) and tab.loads.shown is not before:
        navigation, result = await _read(tab, navigation, arguments, deadline)
        result.unproven = await unproven_page(tab, navigation)
        loaded = list(tab.requests.since(tab.loads.shown.request))
        result.is_static = all(request.type in _BRING_NO_TEXT for request in loaded)
        if any(_is_own_missing_sheet(tab, request) for request in loaded):
            result.warnings, result.is_static = (STYLES_MISSING,), False
    result.navigation, result.settled = wire_form(navigation), navigation.settled
    return result


@tool(ScriptReportArguments, acts=False)
async def web_script_report(tab: Tab, arguments: ScriptReportArguments) -> ScriptReport:
    """What the scripts did since a visit that asked to `watch` them."""
    pooled = tab.feature(PooledTab)
    try:
        return await pooled.watch.report() if pooled.watch else ScriptReport(is_complete=False)
    finally:
        pooled.stop_watching()


def _is_own_missing_sheet(tab: Tab, request: Request) -> bool:
    """Another site's is mostly one of fonts."""
    is_missing = request.type == "Stylesheet" and is_missing_asset(request)
    return is_missing and split_url(request.url).host == split_url(tab.url).host


def _cache_epochs(engine: Engine) -> weakref.WeakKeyDictionary[Identity, str]:
    """A service."""
    return weakref.WeakKeyDictionary()


async def _forget_older_responses(tab: Tab, epoch: str) -> None:
    epochs = tab.engine.service(_cache_epochs)
    if epochs.get(tab.identity) != epoch and tab.identity.kind != "ephemeral":
        await tab.session.send(cdp.Network.ClearBrowserCache())
        epochs[tab.identity] = epoch


def _asking_if_changed(validators: dict[str, str] | None) -> Callable[[Paused], None] | None:
    unsent = [validators] if validators else []

    def answer(request: Paused) -> None:
        if unsent:
            request.proceed_with(unsent.pop())
        else:
            request.proceed()

    return answer if unsent else None


async def _saved(tab: Tab, navigation: Navigation, deadline: float) -> Navigation:
    """The load once its file is whole, or has failed."""
    load, left = tab.loads.last, deadline - asyncio.get_running_loop().time()
    await tab.until(lambda: bool(load.download_path or load.download_error), timeout=left)
    changes = {"download_path": load.download_path, "error": load.download_error}
    is_over = any(changes.values())
    return msgspec.structs.replace(navigation, **changes, settled=is_over)


async def _load(tab: Tab, arguments: VisitArguments) -> Navigation:
    seconds = arguments.load_ms / 1000
    return await navigate(tab, arguments.url, None, arguments.wait_until, seconds, bare=True)


async def _load_over(tab: Tab, arguments: VisitArguments) -> Navigation | None:
    """Load in place of the last page. None if that holds it up, as by a script that never ends."""
    if not await _make_way(tab, arguments.url):
        return None
    loads, loop = tab.loads, asyncio.get_running_loop()
    before = loads.shown

    def is_held_up() -> bool:
        # While a request is out the wait is for the server. Before and after, it is for the page.
        request = loads.pending.request if loads.pending else None
        return loads.shown is before and (request is None or request.response is not None)

    timer: asyncio.Handle

    def look(strikes: int) -> None:
        nonlocal timer
        if strikes > _LOOKS:
            stuck.reschedule(0)
        else:
            timer = loop.call_later(
                STUCK_SECONDS / _LOOKS, lambda: look(is_held_up() and strikes + 1)
            )

    timer = loop.call_soon(look, 0)
    try:
        async with asyncio.timeout(None) as stuck:
            navigation = await _load(tab, arguments)
    except TimeoutError:
        return None
    finally:
        timer.cancel()
    meddled = navigation.outcome in (Outcome.REPLACED, Outcome.NO_REQUEST)
    return None if meddled or (not navigation.settled and is_held_up()) else navigation


async def _make_way(tab: Tab, url: str) -> bool:
    """Asked first, so that a page that is stuck already costs the server no request."""
    tab.feature(Popups).close_popups()
    try:
        async with asyncio.timeout(STUCK_SECONDS):
            if "#" in url:
                # It could be only a jump within the last page.
                await navigate(tab, "about:blank", None, "load", 2 * STUCK_SECONDS, bare=True)
            else:
                await tab.session.send(cdp.Runtime.Evaluate("0"))
    except (TimeoutError, SketermError):
        return False
    return True


async def _links_of_frames(tab: Tab) -> list[str]:
    """A frame that spins, or goes, costs the page only its own."""
    frames = [each for each in tab.frames.by_id.values() if each is not tab.main]

    async def links_of(frame: Frame) -> list[str]:
        with contextlib.suppress(SketermError, TimeoutError):
            async with asyncio.timeout(_FRAME_SECONDS):
                return list(await frame.call("allLinks"))
        return []

    loaded = (each for each in frames if not each.url.startswith("chrome-error:"))
    return [link for links in await run_all(map(links_of, loaded)) for link in links]


async def _read(
    tab: Tab, navigation: Navigation, arguments: VisitArguments, deadline: float
) -> tuple[Navigation, VisitResult]:
    """The content, and the load that it came from: a page can move on while it is being read."""
    loads = tab.loads
    markdown = arguments.markdown and is_worth_extracting(navigation, arguments.reader)
    wanted = content_of_fetch(arguments.reader, markdown=markdown)
    settled, shown = navigation.settled, loads.shown
    now = asyncio.get_running_loop().time()
    limit = max(deadline, now + READ_SECONDS) if settled else now + LATE_READ_SECONDS
    try:
        async with time_limit(limit - now):
            facts = await web_content(tab, wanted)
            while loads.shown is not shown:
                await reach(tab, arguments.wait_until)
                shown = loads.shown
                navigation = msgspec.structs.replace(shown.navigation(), settled=settled)
                facts = await web_content(tab, wanted)
            content = msgspec.convert(facts, ContentResult)
            links = dict.fromkeys([*(content.links or ()), *await _links_of_frames(tab)])
        content.links = list(links)
        result = VisitResult(**msgspec.structs.asdict(content))
    except TimeoutError:
        result = VisitResult(
            read_error=error_to_wire(SketermTimeoutError("the page did not answer"))
        )
    except SketermError as error:
        result = VisitResult(read_error=error_to_wire(error))
        if loads.shown is not shown:
            navigation = loads.shown.navigation()
    return navigation, result
