"""`Viewer`."""

import contextlib
from collections.abc import AsyncIterator

import sketerm_async

from ..._wire.public import public
from ..base.core import PageCore
from ..base.faces import Face, core_of
from .presentation import Presentation


@public
class Viewer(Face[Presentation]):
    """A local web page on which a person watches and controls a `Page`. See `Page.viewer`.

    While a person is in control, the page's dialogs, popups, file choosers and downloads go to
    them, except those that your own calls cause.
    """

    def __repr__(self) -> str:
        return f"<Viewer of page {self._core.page.handle} on port {self.port}>"

    @property
    def url(self) -> str:
        """The URL for the person to open. The token after `#` is secret, and stays out of logs."""
        return f"http://127.0.0.1:{self.port}/#{self._core.server.token}"

    @property
    def port(self) -> int:
        """The loopback port that the viewer listens on. Forward it with `ssh -L`."""
        return self._core.server.port

    @property
    def watchers(self) -> int:
        """How many browsers are connected."""
        return len(self._core.feed.watchers)

    async def show(self, page: "sketerm_async.Page") -> None:
        """Switch the viewer to another page, at the same URL. If this raises, nothing changes."""
        await self._core.switch(core_of(page), [])

    async def wait_for_handback(self) -> None:
        """Show a "Hand back" button, and wait until a person presses it.

        If the page closes or crashes first, this raises the error that ended it.
        """
        await self._core.wait_for_handback()

    async def wait_closed(self) -> None:
        """Wait until the viewer has no page left to show. A crash is raised, but not a close."""
        await self._core.wait_closed()


@contextlib.asynccontextmanager
async def open_viewer(
    page: PageCore, *, port: int, interactive: bool, max_fps: int | None
) -> AsyncIterator[Viewer]:
    page.check_open()
    presentation = Presentation(page, port, interactive, max_fps)
    async with presentation.running():
        yield Viewer(presentation)
