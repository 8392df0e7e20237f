"""What a pool needs: a whole fetch in one call, and a sign of life from Chromium."""

import asyncio
import contextlib

import msgspec

from .._wire.errors import SketermError, SketermTimeoutError, error_to_wire
from .._wire.fetching import LATE_READ_SECONDS, READ_SECONDS, is_readable
from .._wire.navigation import Navigation, Outcome, WaitUntil
from .arguments import Arguments, TabArguments
from .devtools import Json
from .engine import Engine
from .loads import wire_form
from .navigate import navigate
from .read import ContentArguments, web_content
from .registry import advertise, tool
from .tab import Tab

# How long a tab's last page may hold up the next. A wrong guess costs only a new tab.
STUCK_SECONDS = 2.0

advertise("pooling")


class VisitArguments(TabArguments, kw_only=True):
    url: str
    used: bool = False
    read: bool = True
    markdown: bool = False
    wait_until: WaitUntil = "load"
    load_ms: int = 30_000


@tool("web_ping", Arguments)
async def web_ping(engine: Engine, arguments: Arguments) -> Json:
    """Answer once every Chromium process has. No page can hold this up."""
    for chromium in list(engine.processes):
        # One that has died is not silent: its pages are told.
        with contextlib.suppress(SketermError):
            await chromium.root.send("Browser.getVersion")
    return {}


@tool("web_visit", VisitArguments, timed=False)
async def web_visit(tab: Tab, arguments: VisitArguments) -> Json:
    """Load a URL as a new document and read it. `stuck` means that the last page would not go."""
    if arguments.used and not await _make_way(tab, arguments.url):
        return {"stuck": True}
    deadline = asyncio.get_running_loop().time() + arguments.load_ms / 1000
    before = tab.loads.shown
    navigation = await navigate(
        tab, arguments.url, None, arguments.wait_until, arguments.load_ms / 1000
    )
    if arguments.used and navigation.outcome in (Outcome.REPLACED, Outcome.NO_REQUEST):
        return {"stuck": True}
    facts: Json = {}
    if arguments.read and is_readable(navigation) and tab.loads.shown is not before:
        navigation, facts = await _read(tab, navigation, arguments, deadline)
    return facts | {"navigation": wire_form(navigation), "settled": navigation.settled}


async def _make_way(tab: Tab, url: str) -> bool:
    for popup in [other for other in tab.identity.tabs if other.opener is tab]:
        popup.close()
    try:
        async with asyncio.timeout(STUCK_SECONDS):
            if "#" in url:
                # It could be only a jump within the last page.
                return (await navigate(tab, "about:blank", None, "load", STUCK_SECONDS)).settled
            await tab.session.send("Runtime.evaluate", {"expression": "0"})
    except (TimeoutError, SketermError):
        return False
    return True


async def _read(
    tab: Tab, navigation: Navigation, arguments: VisitArguments, deadline: float
) -> tuple[Navigation, Json]:
    """The content, and the load that it came from: a page can move on while it is being read."""
    loads = tab.loads
    parts = ("html", "links", "article") if arguments.markdown else ("html", "links")
    wanted = ContentArguments(parts=frozenset(parts))  # type: ignore[arg-type]
    settled, shown = navigation.settled, loads.shown
    now = asyncio.get_running_loop().time()
    limit = max(deadline, now + READ_SECONDS) if settled else now + LATE_READ_SECONDS
    try:
        async with asyncio.timeout_at(limit):
            facts = await web_content(tab, wanted)
            while loads.shown is not shown:
                await loads.settle(arguments.wait_until)
                shown = loads.shown
                navigation = msgspec.structs.replace(shown.navigation(), settled=settled)
                facts = await web_content(tab, wanted)
    except TimeoutError:
        facts = {"read_error": error_to_wire(SketermTimeoutError("the page did not answer"))}
    except SketermError as error:
        facts = {"read_error": error_to_wire(error)}
        if loads.shown is not shown:
            navigation = loads.shown.navigation()
    return navigation, facts
