"""A second DevTools session with a target, whose settings are apart from those of the first."""

import contextlib
from collections.abc import AsyncIterator

from .. import cdp
from ..chromium.devtools import DevToolsError, Session, Target
from ..chromium.pages import Pages
from ..tasks import Shared
from .tab import Tab


async def attach_side_session(tab: Tab, target: Target) -> Session:
    browser = await _second_browser_session(tab)
    return await browser.attach(target.id)


async def detach_side_session(tab: Tab, session: Session) -> None:
    browser = await _second_browser_session(tab)
    browser.post(cdp.Target.DetachFromTarget(session_id=session.id))


@contextlib.asynccontextmanager
async def side_session(tab: Tab) -> AsyncIterator[Session]:
    """One with the tab's page. It ends with the block, whenever that is cancelled."""
    tasks = tab.identity.pages.tasks
    attaching = tasks.share(attach_side_session(tab, tab.targets[tab.session.id]))

    async def detach() -> None:
        await detach_side_session(tab, await attaching)

    try:
        yield await attaching
    finally:
        tasks.start(detach())


def _second_browser_session(tab: Tab) -> Shared[Session]:
    return tab.identity.pages.service(_browser_session)


def _browser_session(pages: Pages) -> Shared[Session]:
    """What is attached through this is not taken for a new page."""

    async def attach() -> Session:
        def detached(event: cdp.Target.DetachedFromTarget) -> None:
            if session := browser.connection.sessions.get(event.session_id):
                session.end(DevToolsError("the page is gone"))

        reply = await pages.root.send(cdp.Target.AttachToBrowserTarget())
        browser = pages.root.connection.session(reply.session_id)
        browser.on(cdp.Target.DetachedFromTarget, detached)
        return browser

    return pages.tasks.share(attach())
