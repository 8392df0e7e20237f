"""The live viewer, in place of a window."""

import contextlib
from collections.abc import Callable

import anyio
import anyio.abc

from .. import SketermError
from .._browser.base.faces import core_of
from .tabs import WindowTabs

_FOLLOW_INTERVAL = 0.1


async def serve_viewer(
    tabs: WindowTabs,
    port: int,
    tell: Callable[[str], None],
    *,
    task_status: anyio.abc.TaskStatus[None],
) -> None:
    """Show whichever tab is active, at one link, until cancelled."""
    shown = tabs.active
    async with shown.viewer(port=port) as viewer:
        await core_of(viewer).give_to_person()
        tell(f"viewer: {viewer.url}")
        tell(f"from another machine, first run: ssh -L {viewer.port}:127.0.0.1:{viewer.port} HOST")
        task_status.started()
        while True:
            await anyio.sleep(_FOLLOW_INTERVAL)
            # A tab may close at any moment, and the next round then finds another.
            with contextlib.suppress(SketermError):
                if (active := tabs.active) is not shown:
                    await viewer.show(active)
                    shown = active
