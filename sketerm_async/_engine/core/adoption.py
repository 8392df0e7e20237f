"""Which tab each page belongs to: those we create, popups, and those that a person opens."""

import contextlib
import functools
from collections.abc import AsyncIterator

from ..._wire.errors import SketermError
from .. import cdp
from ..chromium.devtools import Session
from ..chromium.pages import Pages
from ..engine import Engine
from . import realms
from .identity import Identity, running_in
from .missed_events import replay_commits, replay_load
from .tab import Tab
from .tabs import tabs_of

MAX_UNSEEN_POPUPS = 32


async def create_page(tab: Tab) -> None:
    """Give a tab that has joined its identity a new page, and wait until that runs."""
    identity = tab.identity
    tab.engine.service(PageBindings).bind(tab, *await identity.pages.create(identity.context_id))
    await tab.ready.wait()
    await tab.session.required_answered()


def new_hidden_tab(tab: Tab) -> Tab:
    """A tab that no call can name, with all that a popup would inherit. It has no page yet."""
    hidden = tabs_of(tab.engine).new()
    try:
        tabs_of(tab.engine).join(hidden, tab.identity)
        hidden.inherit(tab)
    except BaseException:
        hidden.close()
        raise
    return hidden


@contextlib.asynccontextmanager
async def hidden_tab(tab: Tab) -> AsyncIterator[Tab]:
    """For the length of a block, which is cancelled and raises the cause if it closes first."""
    with contextlib.closing(new_hidden_tab(tab)) as hidden, hidden.tasks.joined():
        yield hidden


class PageBindings:
    """A service. `bound` has every tab with a page, published or not, by target id."""

    def __init__(self, engine: Engine) -> None:
        self.bound: dict[str, Tab] = {}
        self._engine = engine
        self._last_opener: dict[Identity, Tab] = {}
        self._last_asked_for = ""

    def watch(self, pages: Pages) -> None:
        """Take charge of the pages of a Chromium that has just been launched."""

        def exited(error: SketermError) -> None:
            for identity in running_in(self._engine, pages).values():
                identity.lost(error)

        pages.on_found = functools.partial(self.adopt, pages)
        pages.on_gone = self._gone
        pages.chromium.on_exit.append(exited)

    def asker(self, info: cdp.TargetInfo) -> Tab | None:
        """The tab that asked for this page, though the page does not name it as its opener."""
        is_asked_for = info.url == self._last_asked_for
        return next(reversed(self._last_opener.values()), None) if is_asked_for else None

    def bind(
        self, tab: Tab, session: Session, info: cdp.TargetInfo, *, is_running: bool = False
    ) -> None:
        def may_open(event: cdp.Page.FrameRequestedNavigation) -> None:
            if event.disposition != "currentTab" and not tab.closed:
                self._last_opener.pop(tab.identity, None)
                self._last_opener[tab.identity], self._last_asked_for = tab, event.url

        def unbind() -> None:
            del self.bound[info.target_id]
            if self._last_opener.get(tab.identity) is tab:
                del self._last_opener[tab.identity]

        self.bound[info.target_id] = tab
        tab.on_close.append(unbind)
        # A link opened with a modifier key gives a page that does not name its opener.
        session.on(cdp.Page.FrameRequestedNavigation, may_open)
        tab.attach(session, info, is_running=is_running)

    def adopt(
        self, pages: Pages, session: Session, info: cdp.TargetInfo, *, is_external: bool = False
    ) -> bool:
        """Give a page that we did not create a tab. If it gets none and is ours, it is closed."""
        tab = self._tab_for(pages, info, is_external)
        if tab is None:
            if not is_external:
                _close_unwanted(pages, session, info)
            return False
        settings = self._engine.settings
        self.bind(tab, session, info, is_running=settings.is_attached)
        if not (settings.headless or settings.is_attached):
            tab.tasks.start(_replay_missed(tab))
        tabs_of(self._engine).publish(tab)
        return True

    def _tab_for(self, pages: Pages, info: cdp.TargetInfo, is_external: bool) -> Tab | None:
        running, tabs = running_in(self._engine, pages), tabs_of(self._engine)
        identity = running.get(info.browser_context_id) or running.get(None)
        if identity is None:
            return None
        if info.opener_id:
            opener = self.bound.get(info.opener_id)
        else:
            opener = self._last_opener.pop(identity, None)
        if opener and opener.identity is not identity:
            opener = None
        # With no window there is no person, so a page with no opener has escaped a closed one
        # and its policy.
        orphan = opener is None and (self._engine.settings.headless or info.opener_id)
        if orphan or sum(not tab.known for tab in tabs.of(identity)) >= MAX_UNSEEN_POPUPS:
            return None
        tab = tabs.new(is_external=is_external)
        tab.opener, tab.known = opener, opener is None
        tabs.join(tab, identity)
        try:
            if opener:
                tab.inherit(opener)
        except SketermError as error:
            tab.close(error)
            return None
        return tab

    def _gone(self, target_id: str, error: SketermError) -> None:
        if tab := self.bound.get(target_id):
            tab.close(error)


async def _replay_missed(tab: Tab) -> None:
    await replay_commits(tab.targets[tab.session.id], tab.frames)
    await replay_load(tab.main, tab.loads)


def _close_unwanted(pages: Pages, session: Session, info: cdp.TargetInfo) -> None:
    """Close a paused popup. It must run first, or its opener would stay paused with it."""
    realms.cut_off(session)
    session.post(cdp.Runtime.RunIfWaitingForDebugger())
    pages.begin_close(info.target_id, session)
