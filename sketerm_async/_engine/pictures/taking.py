"""Asking Chromium for a picture, also of a tab that is behind another."""

import asyncio
import contextlib

from .. import cdp
from ..chromium.devtools import DevToolsError
from ..core.side_sessions import side_session
from ..core.tab import Tab
from ..tasks import TaskGroup

_FORCE_AFTER = 0.25


async def take_picture(tab: Tab, command: cdp.Page.CaptureScreenshot) -> str:
    """The picture in base64."""
    reply = tab.session.send(command)
    settings = tab.engine.settings
    async with TaskGroup(tab.tasks) as group:
        if settings.is_attached or not settings.headless:
            group.start(_force_frames(tab))
        return (await reply).data


async def _force_frames(tab: Tab) -> None:
    """With no screencast, a tab behind another may never show the frame that is waited for."""
    await asyncio.sleep(_FORCE_AFTER)
    with contextlib.suppress(DevToolsError):
        async with side_session(tab) as session:
            await session.send(cdp.Page.StartScreencast(max_width=16, max_height=16))
            await asyncio.Event().wait()
