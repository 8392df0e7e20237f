"""Sending a tab somewhere, and waiting for how that ends."""

import asyncio

import msgspec

from ..._wire.arguments.tabs import Action, NavigateArguments, NavigateResult
from ..._wire.errors import InvalidArgsError, NotFoundError
from ..._wire.page.navigation import Navigation, Outcome, WaitUntil, without_credentials
from .. import cdp
from ..chromium.devtools import DevToolsError
from ..core.loads import Load, wire_form
from ..core.registry import tool
from ..core.tab import Tab
from .emulation import Emulation
from .settling import settle

_DOWNLOAD_NAME_WAIT = 2.0
_REFRESH_WAIT = 2.0
_STUCK_AFTER = 2.0
_CLEAR_TIMERS = """for (let id = setTimeout(() => {}); id; id--) clearTimeout(id);
for (let id = requestAnimationFrame(() => {}); id; id--) cancelAnimationFrame(id);"""


@tool(NavigateArguments, timed=False)
async def web_navigate(tab: Tab, arguments: NavigateArguments) -> NavigateResult:
    """Load a URL, or go back, forward, reload or stop. A failed load is not an error."""
    result = NavigateResult()
    if arguments.url is None and arguments.action is None:
        raise InvalidArgsError("web_navigate needs a url or an action")
    if arguments.url is None and arguments.action == "stop":
        async with asyncio.timeout(arguments.timeout):
            await tab.session.send(cdp.Page.StopLoading())
            await tab.loads.settle("commit")
    else:
        navigation = await navigate(
            tab,
            arguments.url,
            arguments.action,
            arguments.wait_until,
            arguments.timeout,
            referrer=arguments.referrer,
        )
        result.navigation, result.settled = wire_form(navigation), navigation.settled
    tab.add_features_for(arguments)
    for feature in tab.features:
        await feature.loaded(arguments, result)
    result.can_back, result.can_fwd = tab.can_back, tab.can_forward
    return result


async def navigate(
    tab: Tab,
    url: str | None,
    action: Action | None,
    until: WaitUntil,
    timeout: float,
    *,
    bare: bool = False,
    referrer: str | None = None,
) -> Navigation:
    """Time running out is not an error, and the load goes on. Cancelling stops the load.

    `bare` is for a pool's visit, and leaves a stuck page, the title and the history to that.
    """

    async def refresh() -> None:
        if not bare:
            await tab.tasks.share(tab.refresh()).ended(_REFRESH_WAIT)

    loads = tab.loads
    before = loads.last
    loads.requested = False
    ours: Load | None = None
    deadline = asyncio.get_running_loop().time() + timeout
    try:
        async with asyncio.timeout_at(deadline):
            if not bare:
                await _free_if_stuck(tab)
            for feature in tab.features if url else ():
                await feature.sent_to(url or "", is_new_job=bare)
            ours = await (_travel(tab, action) if url is None else go(tab, url, chosen=referrer))
            if ours and not ours.dropped:
                await loads.settle(until)
        if until == "settled" and (ours is None or not ours.dropped):
            await settle(tab, deadline - asyncio.get_running_loop().time())
        await refresh()
        # A load that the page began meanwhile is followed too.
        while ours and not ours.dropped and not loads.reached(until):
            async with asyncio.timeout_at(deadline):
                await loads.settle(until)
            await refresh()
        settled = True
    except TimeoutError:
        settled = False
        if loads.pending:
            loads.pending.overdue = True
        await refresh()
    except asyncio.CancelledError:
        if not loads.shown.committed or ours is None or loads.pending:
            tab.session.post(cdp.Page.StopLoading())
        raise
    if ours is None and (settled or loads.last is before):
        outcome = Outcome.NO_REQUEST if settled else Outcome.PENDING
        where = tab.url if settled else url or tab.url
        warnings = loads.shown.warnings if settled and until == "settled" else ()
        return Navigation(
            outcome=outcome, url=where, requested_url=url, settled=settled, warnings=warnings
        )
    if ours and ours.committed and loads.last.dropped and not loads.last.is_download:
        # The page tried to move on and got nowhere, so it is itself the result.
        loads.last = loads.shown
        loads.changed()
    load = ours if ours and ours.dropped else loads.last
    return msgspec.structs.replace(load.navigation(), settled=settled)


async def _free_if_stuck(tab: Tab) -> None:
    """A script that never yields would keep the next document of its site from committing."""
    has_scripts = tab.feature(Emulation).options.javascript
    if tab.loads.pending or not (tab.loads.shown.loader_id and has_scripts):
        return
    session = tab.session
    probe = session.send(cdp.Runtime.Evaluate(expression="0"))
    await asyncio.wait([probe], timeout=_STUCK_AFTER)
    if probe.done() or tab.loads.pending:
        return
    session.post(cdp.Emulation.SetScriptExecutionDisabled(value=True))
    try:
        session.post(cdp.Runtime.TerminateExecution())
        await asyncio.wait([probe])
        await asyncio.wait([session.send(cdp.Runtime.Evaluate(expression=_CLEAR_TIMERS))])
    finally:
        session.post(cdp.Emulation.SetScriptExecutionDisabled(value=False))


async def go(
    tab: Tab, url: str, referrer: str | None = None, *, chosen: str | None = None
) -> Load | None:
    """Begin a load, and return it once it is answered. None for a move within the document.

    A referrer that the caller has `chosen`, here or in the tab's headers, is sent whole.
    """
    loads = tab.loads
    if url.lstrip().lower().startswith("javascript:"):
        raise InvalidArgsError("a javascript: URL is not a place; evaluate the script instead")
    for feature in tab.features:
        if reason := feature.refuses_load(url):
            refused = loads.last = Load("refused", url)
            refused.blocked_reason, refused.dropped = reason, True
            loads.changed()
            return refused
    own = chosen or tab.feature(Emulation).referrer
    command = cdp.Page.Navigate(url, own or referrer, referrer_policy="unsafeUrl" if own else None)
    seen: dict[str, Load] = {}

    def remember() -> bool:
        seen[loads.last.loader_id] = loads.last
        return reply.done()

    # The page can commit and move on again before this task next runs.
    reply = tab.session.send(command)
    reply.add_done_callback(lambda _: tab.notify())
    await tab.until(remember)
    try:
        result = reply.result()
    except DevToolsError as error:
        if "invalid URL" not in error.message:
            raise
        raise InvalidArgsError(
            f"{without_credentials(url)!r} is not a URL; it needs a scheme such as https://"
        ) from None
    if not result.loader_id:
        await tab.until(lambda: "#" in tab.url, timeout=_REFRESH_WAIT)
        await tab.session.send(cdp.Runtime.Evaluate(expression="0"))
        return None
    load = seen.get(result.loader_id) or loads.begin(result.loader_id, url)
    load.error = load.error or result.error_text
    if result.is_download:
        load.is_download = True
        await tab.until(lambda: load.download_name is not None, timeout=_DOWNLOAD_NAME_WAIT)
    if load.error == "net::ERR_ABORTED":
        await tab.until(lambda: load.dropped or load.request is None, timeout=_REFRESH_WAIT)
        loads.drop(load)
    return load


async def _travel(tab: Tab, action: Action | None) -> Load | None:
    loads = tab.loads
    if loads.pending:
        await tab.session.send(cdp.Page.StopLoading())
        await loads.settle("commit")
    before = loads.last
    moves: list[cdp.Page.NavigatedWithinDocument] = []
    if action == "reload":
        await tab.session.send(cdp.Page.Reload())
        await tab.until(lambda: loads.last is not before)
        return loads.last
    entry = await tab.history_entry(action or "forward")
    if entry is None:
        raise NotFoundError(f"there is no page to go {action} to")

    def moved(event: cdp.Page.NavigatedWithinDocument) -> None:
        if event.url == entry.url:
            moves.append(event)
            tab.notify()

    tab.session.on(cdp.Page.NavigatedWithinDocument, moved)
    try:
        await tab.session.send(cdp.Page.NavigateToHistoryEntry(entry_id=entry.id))
        await tab.until(lambda: loads.last is not before or bool(moves))
    finally:
        tab.session.off(cdp.Page.NavigatedWithinDocument, moved)
    return None if loads.last is before else loads.last
