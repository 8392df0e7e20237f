"""What the public `Page` and `Browser` stand on: each is a face of a core, and has no state."""

from types import TracebackType
from typing import Generic, Self, TypeVar

import sketerm_async

from .core import CloseResult, PageCore

C = TypeVar("C")


class Face(Generic[C]):
    def __init__(self, core: C) -> None:
        self._core = core


def core_of(face: Face[C]) -> C:
    """What is behind a `Page`, a `Browser` or a `Pool`."""
    return face._core  # noqa: SLF001


class PageBase(Face[PageCore]):
    """Facts and closing."""

    def __repr__(self) -> str:
        return f"<Page {self.handle}{' (closed)' * self.is_closed}>"

    @property
    def browser(self) -> "sketerm_async.Browser":
        """The browser that this page belongs to."""
        return self._core.browser.face

    @property
    def handle(self) -> int:
        """The page's id on the server."""
        return self._core.handle

    @property
    def url(self) -> str:
        """The page's current URL. On a Sketerm it is as of the last call."""
        return self._core.url

    @property
    def title(self) -> str:
        """The page's current title. On a Sketerm it is as of the last call."""
        return self._core.title

    @property
    def profile(self) -> str | None:
        """The name of the page's stored profile, if it has one."""
        return self._core.profile

    @property
    def route(self) -> str:
        """How the page connects, such as `"direct"` or `"proxy:URL"`, without any proxy login.

        With no `route=` it is what the environment's proxy variables say for the page's URL.
        """
        return self._core.route

    @property
    def is_loading(self) -> bool:
        """Whether the page is loading. On a Sketerm it is as of the last call."""
        return self._core.is_loading

    @property
    def is_closed(self) -> bool:
        """True once the page is known to be closed, for any reason."""
        return self._core.is_closed

    async def aclose(self) -> CloseResult:
        """Close the page. Its pending and later calls raise `PageClosedError`.

        The page closes even if this call is cancelled. Closing again returns the first result.
        """
        return await self._core.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if kind is None:
            await self._core.aclose()
            return
        try:
            await self._core.browser.report_failure(error)
        finally:
            await self._core.discard()
