"""External tabs: those of the owner of a browser that we attached to.

Such a tab has a handle and a line in the list, and nothing more until a call names it. Only then
is it attached to. It is closed by no one but a caller who asks for just that.
"""

import asyncio
import functools
from typing import NamedTuple

from ..._wire.arguments.tabs import TabRow
from ..._wire.credentials import without_credentials
from ..._wire.errors import PageClosedError, SketermError, SketermTimeoutError
from .. import cdp
from ..chromium.pages import Pages
from ..chromium.remote.pages import RemotePages
from ..engine import Engine
from ..tasks import Shared
from .adoption import PageBindings
from .identity import Identity, identities_of, persistence, running_in
from .tabs import tabs_of


class ExternalIdentity(Identity):
    """A profile or a private window of the browser's owner. Nothing is set on it."""

    is_external = True

    def __init__(self, engine: Engine, context_id: str | None) -> None:
        super().__init__(engine, ("theirs", context_id), "default", None)
        self.context_id = context_id

    async def start(self) -> None:
        self.pages = await self.engine.shared_chromium((), ())

    async def stop(self) -> None:
        pass


def external_identity(engine: Engine, context_id: str | None = None) -> Identity:
    identity = identities_of(engine).get(("theirs", context_id))
    if identity is None or identity.ending:
        identity = ExternalIdentity(engine, context_id)
        identities_of(engine)[identity.key] = identity
    return identity


class _Listed(NamedTuple):
    pages: RemotePages
    target_id: str


class ExternalTabs:
    """A service. `listed` has the tabs that no call has named yet, by handle."""

    def __init__(self, engine: Engine) -> None:
        self.listed: dict[int, _Listed] = {}
        self._engine = engine
        self._bindings = engine.service(PageBindings)
        self._attaching: dict[int, Shared[None]] = {}

    def watch(self, pages: Pages) -> None:
        """Follows `PageBindings.watch`, for a browser that we have just attached to."""
        assert isinstance(pages, RemotePages)
        tab_gone = pages.on_gone

        def gone(target_id: str, error: SketermError) -> None:
            tab_gone(target_id, error)
            for handle in [h for h, each in self.listed.items() if each.target_id == target_id]:
                self._unlist(handle, error)

        def lost(error: SketermError) -> None:
            for handle in list(self.listed):
                self._unlist(handle, error)

        pages.on_seen, pages.on_gone = functools.partial(self._seen, pages), gone
        pages.chromium.on_exit.append(lost)

    async def rows(self, timeout: float) -> list[TabRow]:
        """The listed tabs, as `web_tabs` gives them. This connects, if that is yet to be done."""
        try:
            async with asyncio.timeout(timeout * 0.9):
                pages = await self._engine.shared_chromium((), ())
        except TimeoutError:
            raise SketermTimeoutError(
                f"the browser at cdp_url did not take our connection in {timeout:g} s. It may be "
                "asking its owner whether to allow that"
            ) from None
        # No event tells of a new title.
        infos = (await pages.root.send(cdp.Target.GetTargets())).target_infos
        by_id = {info.target_id: info for info in infos}
        listed = [(handle, by_id.get(each.target_id)) for handle, each in self.listed.items()]
        return [_row(handle, info) for handle, info in listed if info]

    async def attach(self, handle: int, timeout: float) -> None:
        """Make a listed tab one that calls can work on."""
        if handle not in self._attaching:
            work = self._engine.tasks.start(self._attach(handle))
            work.add_done_callback(lambda _: self._attaching.pop(handle))
            self._attaching[handle] = Shared(work, self._engine.tasks)
        borrowing = self._attaching[handle]
        if not await borrowing.ended(timeout):
            raise SketermTimeoutError(
                "the tab does not answer: it shows a dialog, is busy, or was put to sleep"
            )
        borrowing.result()

    async def close(self, handle: int) -> str:
        """Close a listed tab, and return its address."""
        pages, target_id = self.listed[handle]
        url = without_credentials(pages.infos[target_id].url)
        self._unlist(handle, PageClosedError("the page was closed"))
        await pages.root.send(cdp.Target.CloseTarget(target_id=target_id))
        return url

    def _seen(self, pages: RemotePages, info: cdp.TargetInfo) -> None:
        identity = running_in(self._engine, pages).get(info.browser_context_id)
        opener = self._bindings.bound.get(info.opener_id or "") or self._bindings.asker(info)
        is_in_ours = bool(identity and not identity.is_external)
        # A person may be using one of our tabs, or we one of theirs.
        if is_in_ours or (opener and (opener.is_driven or opener.is_unattended)):
            if is_in_ours or (opener and not opener.is_external):
                pages.ours.add(info.target_id)
            pages.tasks.start(self._adopt(pages, info))
        elif info.opener_id in pages.ours and not opener:
            pages.root.post(cdp.Target.CloseTarget(target_id=info.target_id))
        else:
            self._list(pages, info.target_id, tabs_of(self._engine).next_handle())

    async def _adopt(self, pages: RemotePages, info: cdp.TargetInfo) -> None:
        target_id = info.target_id
        session = await pages.take(target_id)
        is_external = target_id not in pages.ours
        if not self._bindings.adopt(pages, session, info, is_external=is_external) and is_external:
            pages.detach(session)
            self._list(pages, target_id, tabs_of(self._engine).next_handle())

    async def _attach(self, handle: int) -> None:
        pages, target_id = self.listed[handle]
        info, tabs = pages.infos[target_id], tabs_of(self._engine)
        context, default = info.browser_context_id, pages.chromium.default_context
        identity = external_identity(self._engine, None if default in (None, context) else context)
        await identity.started()
        session = await pages.take(target_id)
        tab = tabs.new(handle, is_external=True)
        tabs.join(tab, identity)
        self._bindings.bind(tab, session, info, is_running=True)
        try:
            with tab.tasks.joined():
                await tab.ready.wait()
        except SketermError:
            tab.close()
            raise
        await tab.refresh()
        self.listed.pop(handle, None)
        if not tab.closed:
            tabs.publish(tab)

    def _list(self, pages: RemotePages, target_id: str, handle: int) -> None:
        if target_id in pages.infos:
            self.listed[handle] = _Listed(pages, target_id)

    def _unlist(self, handle: int, error: SketermError) -> None:
        del self.listed[handle]
        tabs_of(self._engine).report_closed(handle, error)


def _row(handle: int, info: cdp.TargetInfo) -> TabRow:
    url = without_credentials(info.url) or "about:blank"
    return TabRow(view=handle, url=url, title=info.title, persistence=persistence("default"))
