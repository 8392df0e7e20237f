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
    """A web page on loopback that shows a running page. Get one from `Page.viewer`.

    While a person has the page, its dialogs, popups, pickers and downloads go to them, except those
    that your own calls cause.
    """

    def __repr__(self) -> str:
        return f"<Viewer of page {self._core.page.handle} on port {self.port}>"

    @property
    def url(self) -> str:
        """Where to open it. The part after `#` is the token, which stays out of request logs."""
        return f"http://127.0.0.1:{self.port}/#{self._core.server.token}"

    @property
    def port(self) -> int:
        """The port to forward, as in `ssh -L`."""
        return self._core.server.port

    @property
    def watchers(self) -> int:
        """How many browsers are connected."""
        return len(self._core.feed.watchers)

    async def show(self, page: "sketerm_async.Page") -> None:
        """Show another page at the same URL. If this raises, nothing has changed."""
        await self._core.switch(core_of(page), [])

    async def wait_for_handback(self) -> None:
        """Show a "Hand back" button, and return when a person presses it.

        Raises what ended the page, if it ends first.
        """
        await self._core.wait_for_handback()

    async def wait_closed(self) -> None:
        """Return once no page is left to show. Raises the cause, unless the page was closed."""
        await self._core.wait_closed()


@contextlib.asynccontextmanager
async def open_viewer(
    page: PageCore, *, port: int, interactive: bool, max_fps: int | None
) -> AsyncIterator[Viewer]:
    page.check_open()
    presentation = Presentation(page, port, interactive, max_fps)
    async with presentation.running():
        yield Viewer(presentation)
