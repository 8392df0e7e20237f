"""The session's tabs: their indexes, and which one is active."""

import contextlib
import itertools

from .. import Browser, Page, PageClosedError
from .errors import LiveSessionError


class WindowTabs:
    """Follows the browser's pages, whoever opens or closes them."""

    def __init__(self, browser: Browser) -> None:
        self._browser = browser
        self._numbers = itertools.count()
        # In the order in which each was last active.
        self._indexes: dict[Page, int] = {}
        self._last_closed: Page | None = None

    def __len__(self) -> int:
        return len(self._open())

    async def refresh(self) -> None:
        """Learn of new tabs, and of every tab's address, title and receipt."""
        for page in await self._browser.pages():
            self.add(page)

    def add(self, page: Page) -> None:
        """Give a new tab the next index, and make it the active one."""
        if page not in self._indexes:
            self._indexes[page] = next(self._numbers)

    def activate(self, page: Page) -> None:
        index = self.index_of(page)
        del self._indexes[page]
        self._indexes[page] = index

    @property
    def active(self) -> Page:
        for page in reversed(self._open()):
            return page
        raise LiveSessionError("no_active_tab", "Every tab has been closed.")

    def index_of(self, page: Page) -> int:
        if page not in self._indexes:
            raise LiveSessionError("tab_not_found", "The tab closed during the action.")
        return self._indexes[page]

    def at(self, index: int) -> Page:
        for page, its_index in self._open().items():
            if its_index == index:
                return page
        raise LiveSessionError("tab_not_found", f"There is no tab {index}.")

    def by_index(self) -> list[Page]:
        return sorted(self._open(), key=self.index_of)

    async def raise_if_crashed(self) -> None:
        """Raise `BrowserExitedError` if that, and not a person, is what took the last tab."""
        if self._last_closed:
            with contextlib.suppress(PageClosedError):
                await self._last_closed.refresh_facts()

    def _open(self) -> dict[Page, int]:
        for page in [page for page in self._indexes if page.is_closed]:
            del self._indexes[page]
            self._last_closed = page
        return self._indexes
