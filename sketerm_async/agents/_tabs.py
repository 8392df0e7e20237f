"""The tabs of one toolset: their numbers, their identity and their limit."""

import contextlib
from collections.abc import AsyncIterator, Callable, Iterable, Mapping

import anyio

from .. import Browser, Context, Page, PageOptions
from .._browser.base.faces import core_of
from .._wire.errors import BrowserExitedError, InvalidArgsError, NotFoundError
from .._wire.page.navigation import WaitUntil
from .._wire.secrets.headers import CredentialScope
from ._activity import Activity
from ._answers import Mistake
from ._files import FileFolder
from ._view import View


class AgentTab:
    def __init__(
        self, number: int, page: Page, view: View, activity: Activity, wait_until: WaitUntil | None
    ) -> None:
        self.number = number
        self.page = page
        self.view = view
        self.activity = activity
        self.wait_until = wait_until
        self.reported_url = ""
        # Whether the last screenshot's corner was not the window's.
        self.is_picture_offset = False
        # For the owner's page if it has no policy: the address that it was handed over at.
        self.home: str | None = None
        # The answer to a dialog of the next action: whether it is OK, and a prompt's text.
        self.dialog: tuple[bool, str | None] | None = None
        # An action and the look that follows it are one turn.
        self.turn = anyio.Lock()


class AgentTabs:
    def __init__(
        self,
        browser: Browser,
        options: PageOptions,
        limit: int,
        mask: Callable[[str], str],
        files: FileFolder | None,
    ) -> None:
        self._browser = browser
        self._options = options
        self._credential_scope: CredentialScope | None = None
        self._limit = limit
        self._mask = mask
        self._files = files
        self._borrowed: AgentTab | None = None
        self._is_borrowed_new = False
        # In the order of their last use.
        self._tabs: dict[int, AgentTab] = {}
        self._issued = 0
        self._opening = 0
        self._context: Context | None = None
        self._making_context = anyio.Lock()
        self._closed = False

    def borrow(self, page: Page) -> None:
        """Make the owner's page a tab. It is never closed here."""
        if not isinstance(page, Page) or page.browser is not self._browser or page.is_closed:
            raise InvalidArgsError("page must be an open page of the same browser")
        self._borrowed, self._is_borrowed_new = self._add(page, is_ours=False), True

    async def close(self, tab: AgentTab) -> None:
        if tab is self._borrowed:
            self._tabs.pop(tab.number, None)
        else:
            await tab.page.aclose()

    def all(self) -> list[AgentTab]:
        self._tabs = {number: tab for number, tab in self._tabs.items() if not tab.page.is_closed}
        return list(self._tabs.values())

    @contextlib.asynccontextmanager
    async def use(self, number: int | None, *, acting: bool) -> AsyncIterator[AgentTab]:
        """A tab's turn. Nothing is awaited before queueing, so calls keep their order."""
        tabs = self.all()
        numbers = ", ".join(map(str, sorted(self._tabs)))
        if not tabs:
            raise Mistake("No tab is open. Use browser_open.")
        if number is None and acting and len(tabs) > 1:
            # Every tab has a ref 5, so a guess could act on the wrong page.
            raise Mistake(f"Tabs {numbers} are open, and nothing was done. Say which with tab=.")
        tab = tabs[-1] if number is None else self._tabs.pop(number, None)
        if tab is None:
            raise Mistake(f"That tab is not open. The open tabs are {numbers}.")
        self._tabs[tab.number] = tab
        async with tab.turn:
            if tab is self._borrowed and self._is_borrowed_new:
                await tab.activity.skip()
                tab.home = None if (await tab.page.policy.status()).active else tab.page.url
                self._is_borrowed_new = False
            yield tab

    @contextlib.asynccontextmanager
    async def open(self, url: str) -> AsyncIterator[AgentTab]:
        """A new tab's first turn. If that fails, the model never learns of it, so it closes."""
        self._check_open()
        if len(self.all()) + self._opening >= self._limit:
            raise Mistake(
                f"The limit of {self._limit} tabs is reached. "
                "Use browser_close, or give browser_open a tab to reuse."
            )
        self._opening += 1
        try:
            page = await self._new_page(url)
        finally:
            self._opening -= 1
        async with contextlib.AsyncExitStack() as undo:
            undo.push_async_exit(page)
            self._check_open()
            tab = self._add(page)
            async with tab.turn:
                yield tab
            undo.pop_all()

    async def adopt_popups(self, known: Iterable[Page] = ()) -> str:
        """Give numbers to the tabs that pages have opened, and say so."""
        pages = list(known)
        if self._context:
            issued = self._issued
            listed = await self._context.pages()
            # While one of ours is opening, it cannot be told from a popup.
            pages += [] if self._opening or issued != self._issued else listed
        notes = []
        for page in pages:
            if page.is_closed or any(page is tab.page for tab in self.all()):
                continue
            if len(self._tabs) + self._opening < self._limit:
                notes.append(f"A page opened tab {self._add(page).number}.")
            else:
                await page.aclose()
                notes.append(f"A new tab was closed, as {self._limit} are open already.")
        return " ".join(dict.fromkeys(notes))

    async def aclose(self) -> None:
        self._closed = True
        if self._borrowed:
            await self.close(self._borrowed)
        async with contextlib.AsyncExitStack() as closing:
            for owned in filter(None, [self._context, *(tab.page for tab in self.all())]):
                closing.push_async_callback(owned.aclose)

    def _check_open(self) -> None:
        if self._closed:
            raise Mistake("The owner has closed the browser tools. Do not try again.")

    def _add(self, page: Page, *, is_ours: bool = True) -> AgentTab:
        self._issued += 1
        view = View(page, self._mask)
        activity = Activity(page, self._files, self._mask, owns_capture=is_ours)
        tab = AgentTab(self._issued, page, view, activity, self._options.get("wait_until"))
        self._tabs[tab.number] = tab
        return tab

    def _headers_for(self, url: str) -> Mapping[str, str]:
        """A model can be talked into any address, so only its first counts as the caller's."""
        if self._credential_scope is None:
            hosts = self._options.get("header_hosts") or ()
            self._credential_scope = CredentialScope(() if hosts else [url], hosts)
        return self._credential_scope.headers_for(url, self._options.get("headers") or {})

    async def _new_page(self, url: str) -> Page:
        headers = self._headers_for(url)
        named = any(self._options.get(name) for name in ("profile", "profile_dir", "ephemeral"))
        if named or not core_of(self._browser).backend.supports("engine"):
            page = await self._browser.new_page(url, **self._options | {"headers": headers})
            if not self._options.get("ephemeral"):
                # Given again with a later tab, it would undo what the site has changed since.
                self._options.pop("storage_state", None)
            return page
        context = await self._live_context(None)
        try:
            return await context.new_page(url, headers=headers)
        except (NotFoundError, BrowserExitedError):
            # The context went with a Chromium that died.
            return await (await self._live_context(context)).new_page(url, headers=headers)

    async def _live_context(self, dead: Context | None) -> Context:
        async with self._making_context:
            if self._context is None or self._context is dead:
                self._check_open()
                options = self._options.copy()
                # Each tab is given those that are meant for its site.
                options.pop("headers", None)
                is_attached = core_of(self._browser).backend.supports("web_attached")
                if self._borrowed and not self._borrowed.page.is_closed:
                    login = (
                        options.get("storage_state") or await self._borrowed.page.storage_state()
                    )
                    options["storage_state"] = login
                elif is_attached and not options.get("storage_state"):
                    # A policy cannot hold in its owner's profile, so the tabs get a copy of that.
                    async with self._browser.open_page() as blank:
                        options["storage_state"] = await blank.storage_state()
                self._context = await self._browser.new_context(**options)
            if self._closed:
                await self._context.aclose()
            return self._context
