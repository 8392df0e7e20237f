"""Showing a page in the viewer."""

import contextlib
from collections.abc import AsyncIterator

import sketerm_async

from ..stream.methods import StreamMethods


class ViewerMethods(StreamMethods):
    """The viewer."""

    @contextlib.asynccontextmanager
    async def viewer(
        self, *, port: int = 0, interactive: bool = True, max_fps: int | None = None
    ) -> AsyncIterator["sketerm_async.Viewer"]:
        """Show the page live at `viewer.url`, on loopback, for the length of the block.

        Whoever opens that URL can use the page's mouse and keyboard, unless `interactive` is
        false, so treat it as a password. `port` is a free one by default. The viewer takes the
        page's one stream.
        """
        from .viewer import open_viewer

        async with open_viewer(
            self._core, port=port, interactive=interactive, max_fps=max_fps
        ) as viewer:
            yield viewer
