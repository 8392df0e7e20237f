"""A second DevTools session with a target, whose settings are apart from those of the first."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from .. import cdp
from ..chromium.devtools import DevToolsError, Session, Target
from ..chromium.pages import Pages
from ..engine import Engine
from .tab import Tab


async def attach_beside(tab: Tab, target: Target) -> Session:
    browser = await asyncio.shield(_second_browser_session(tab))
    return await browser.attach(target.id)


async def detach_beside(tab: Tab, session: Session) -> None:
    browser = await asyncio.shield(_second_browser_session(tab))
    browser.post(cdp.Target.DetachFromTarget(session_id=session.id))


@contextlib.asynccontextmanager
async def session_beside(tab: Tab) -> AsyncIterator[Session]:
    """One with the tab's page. It ends with the block, whenever that is cancelled."""
    attaching = tab.engine.spawn(attach_beside(tab, tab.targets[tab.session.id]))

    async def detach() -> None:
        await detach_beside(tab, await attaching)

    try:
        yield await asyncio.shield(attaching)
    finally:
        tab.engine.spawn(detach())


def _browser_sessions(engine: Engine) -> dict[Pages, asyncio.Task[Session]]:
    return {}


def _second_browser_session(tab: Tab) -> asyncio.Task[Session]:
    """What is attached through this is not taken for a new page."""
    pages, known = tab.identity.pages, tab.engine.service(_browser_sessions)

    async def attach() -> Session:
        def detached(event: cdp.Target.DetachedFromTarget) -> None:
            if session := browser.connection.sessions.get(event.session_id):
                session.end(DevToolsError("the page is gone"))

        reply = await pages.root.send(cdp.Target.AttachToBrowserTarget())
        browser = pages.root.connection.session(reply.session_id)
        browser.on(cdp.Target.DetachedFromTarget, detached)
        return browser

    if pages not in known:
        if not pages.chromium.alive:
            return tab.engine.spawn(attach())
        known[pages] = tab.engine.spawn(attach())
        pages.chromium.on_exit.append(lambda _: known.pop(pages))
    return known[pages]
