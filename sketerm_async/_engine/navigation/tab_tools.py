"""Listing, refreshing, raising and closing tabs."""

import msgspec

from ..._wire.arguments.tabs import (
    CloseArguments,
    ClosedTab,
    CloseTabsResult,
    TabInfoArguments,
    TabRow,
    TabsArguments,
    TabsResult,
)
from ..._wire.errors import InvalidArgsError
from .. import cdp
from ..core.external_tabs import ExternalTabs
from ..core.registry import tool
from ..core.tab import Tab
from ..core.tabs import handle_in, tabs_of
from ..engine import Engine
from ..tasks import run_all

_REFRESH_WAIT = 2.0


@tool(TabsArguments)
async def web_tabs(engine: Engine, arguments: TabsArguments) -> TabsResult:
    """List the open tabs, popups included, oldest first."""
    live = [tab for tab in tabs_of(engine).open.values() if not tab.failure]
    await run_all(tab.tasks.share(tab.refresh()).ended(_REFRESH_WAIT) for tab in live)
    views = (
        await engine.service(ExternalTabs).rows(arguments.timeout)
        if engine.settings.is_attached
        else []
    )
    views += map(_row, tabs_of(engine).open.values())
    views.sort(key=lambda row: row.view)
    helper = "ready" if engine.processes else "idle"
    return TabsResult(count=len(views), helper=helper, target_required=len(views) > 1, views=views)


def _row(tab: Tab) -> TabRow:
    tab.known = True
    return TabRow(
        **msgspec.structs.asdict(tab.head()),
        can_back=tab.can_back,
        can_fwd=tab.can_forward,
        current=len(tabs_of(tab.engine).open) == 1,
        profile=tab.identity.persistence.profile or "",
        profile_kind=tab.identity.kind,
        context=tab.identity.number,
        opener=tab.opener.handle if tab.opener else None,
    )


@tool(TabInfoArguments, ordered=False, acts=False)
async def web_tab(tab: Tab, arguments: TabInfoArguments) -> TabRow:
    """One tab's present facts. It can also be brought to the front of its window."""
    if arguments.bring_to_front:
        await tab.session.send(cdp.Page.BringToFront())
    if arguments.committed:
        await tab.loads.settle("commit")
    await tab.refresh()
    return _row(tab)


@tool(CloseArguments, timed=False)
async def web_close(engine: Engine, arguments: CloseArguments) -> CloseTabsResult:
    """Close a tab, or all tabs with a label. Calls in progress on it fail at once."""
    handle = handle_in(arguments)
    if arguments.label is None and handle and handle in engine.service(ExternalTabs).listed:
        tabs, url = [], await engine.service(ExternalTabs).close(handle)
        result = CloseTabsResult(view=handle, url=url, closed=handle)
    elif arguments.label is None:
        tabs = [tab := tabs_of(engine).named(handle)]
        result = CloseTabsResult(view=tab.handle, url=tab.url, closed=tab.handle)
        result.profile = tab.identity.persistence.profile
        result.profile_released = tab.identity.kind == "ephemeral"
    elif handle is None:
        tabs = [tab for tab in tabs_of(engine).open.values() if tab.label == arguments.label]
        closed = [ClosedTab(view=tab.handle, url=tab.url) for tab in tabs]
        result = CloseTabsResult(label=arguments.label, count=len(tabs), closed_tabs=closed)
    else:
        raise InvalidArgsError("give a pane or a label, not both")
    for tab in tabs:
        await tab.finish()
    for tab in tabs:
        # The last page of a profile answers once the profile is on disk and free.
        if tab.identity.kind == "named" and tab.identity.ending:
            await tab.identity.ending
    result.remaining = len(tabs_of(engine).open)
    result.current = next(iter(tabs_of(engine).open)) if result.remaining == 1 else 0
    return result
