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
        """Let a person watch and control the page in their own browser, during the block.

        They open `viewer.url`, which is served on loopback. Anyone with that URL can use the page's
        mouse and keyboard, unless `interactive` is false, so treat it as a password. `port` is any
        free one by default. A page can have one stream or viewer at a time.
        """
        from .viewer import open_viewer

        async with open_viewer(
            self._core, port=port, interactive=interactive, max_fps=max_fps
        ) as viewer:
            yield viewer
