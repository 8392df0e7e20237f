"""One tab: its targets, its features, and the order and fate of the calls on it."""

from __future__ import annotations

import asyncio
import contextlib
import math
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, TypeVar, cast

from ..._wire.arguments.facts import LoadResult, TabFacts
from ..._wire.arguments.opening import OpenOptions
from ..._wire.arguments.tabs import NavigateArguments
from ..._wire.credentials import without_credentials
from ..._wire.errors import PageClosedError, PageCrashedError, SketermError
from .. import cdp
from ..chromium import open_files
from ..chromium.devtools import DevToolsError, Session, Target
from ..chromium.pages import auto_attach
from ..engine import Engine
from ..feature_list import FeatureList
from ..tasks import TaskGroup, run_all
from .conditions import Conditions
from .frames import Frame, Frames
from .identity import Identity
from .loads import Loads
from .missed_events import recall_response, replay_commits, replay_load, replay_restored
from .registry import Tool
from .requests import Requests

F = TypeVar("F", bound="Feature")
LoadArguments = OpenOptions[Any] | NavigateArguments

_DRIVEN_SECONDS = 2.0
# These workers also serve the tabs of a browser's owner, and so must not be paused or changed.
_NO_SHARED_WORKERS = [
    *(cdp.TargetFilter(kind, exclude=True) for kind in ("service_worker", "shared_worker")),
    *(cdp.TargetFilter(kind, exclude=True) for kind in ("browser", "tab")),
    cdp.TargetFilter(),
]


class Feature:
    """State that each tab has one of, as `tab.feature(cls)`.

    One that overrides a hook must be listed in `features.py`.
    """

    def __init__(self, tab: Tab) -> None:
        self.tab = tab

    async def configure(self, arguments: OpenOptions) -> None:
        """Take options from `web_open`, before anything is opened. Raise to refuse them."""

    def inherit(self, opener: Tab) -> None:
        """Stands in for `configure` in a popup."""

    def joined(self) -> None:
        """The tab's identity has started, and its page is about to be created."""

    def refuses_load(self, url: str) -> str | None:
        """A reason not to send the tab to `url`, which makes that load a blocked one."""
        return None

    async def sent_to(self, url: str, *, is_new_job: bool) -> None:
        """The caller asks for `url`. In a new job, as of a pool, earlier loads count no more."""

    def attach(self, target: Target) -> Iterable[Awaitable[object]] | None:
        """Set up one of the tab's targets, which is still paused.

        It resumes once all that is returned has finished. If any of that fails, the tab closes.
        """
        return None

    async def loaded(self, arguments: LoadArguments, result: LoadResult) -> None:
        """Add to the result of `web_open` or `web_navigate`."""

    def head(self, facts: TabFacts) -> None:
        """Add to the facts that lead every answer about the tab. This is on the hot path."""

    def check(self, tool: Tool) -> None:
        """Raise to refuse a call on the tab."""

    async def finish(self) -> None:
        """The tab or the engine is about to be closed, which waits for this: for seconds only."""

    def close(self) -> None:
        """The tab is gone. Called once, even if it never opened."""


class Tab:
    """Exists before its page does, so that features can refuse an open that has cost nothing."""

    identity: Identity
    session: Session
    # The tabs of its identity, itself included.
    siblings: set[Tab]

    def __init__(
        self, engine: Engine, handle: int, listed: FeatureList, *, is_external: bool
    ) -> None:
        self.engine = engine
        self.handle = handle
        # Whether its page is somebody else's, in a browser that we attached to, and so outlasts it.
        self.is_external = is_external
        # Whether no person can be at it.
        self.is_unattended = engine.settings.headless and not is_external
        self.calls = 0
        self.called_at = -math.inf
        # What the client last heard of `state()`, and how often it has been told with no call.
        self.told: object = None
        self.moment = 0
        self.label: str | None = None
        self.opener: Tab | None = None
        # False for a popup until the client has heard of it. Until then it closes with its opener.
        self.known = True
        # Whether it has a policy or a route, and so must close if Chromium will not enforce that.
        self.is_guarded = False
        self.can_back = self.can_forward = False
        self.targets: dict[str, Target] = {}
        self.call_lock = asyncio.Lock()
        self.closed = False
        # Calls on the tab join it. It is cancelled when the tab crashes or closes.
        self.tasks = TaskGroup(engine.tasks)
        self.ready = asyncio.Event()
        self.on_close: list[Callable[[], None]] = []
        conditions = Conditions()
        self.until, self.notify = conditions.until, conditions.notify
        self.frames = Frames(conditions, lambda origin: self.identity.visited(origin))
        self.requests = Requests(self.frames, conditions)
        self.loads = Loads(self.frames, self.requests, conditions)
        # Those with hooks, in the order that they run.
        self.features: tuple[Feature, ...] = ()
        self._features: dict[type[Feature], Feature] = {}
        self._placed: dict[int, Feature] = {}
        self._listed = listed
        for cls in listed.of_every_tab:
            self.feature(cls)

    def feature(self, cls: type[F]) -> F:
        if cls not in self._features:
            made = self._features[cls] = cls(self)
            if (place := self._listed.place_of(cls)) is not None:
                self._placed[place] = made
                self.features = tuple(self._placed[each] for each in sorted(self._placed))
        return cast(F, self._features[cls])

    def add_features_for(self, arguments: LoadArguments) -> None:
        for cls in self._listed.asked_for_by(arguments):
            self.feature(cls)

    async def configure(self, arguments: OpenOptions) -> None:
        self.add_features_for(arguments)
        for feature in self.features:
            await feature.configure(arguments)

    def inherit(self, opener: Tab) -> None:
        for theirs in opener.features:
            self.feature(type(theirs))
        for feature in self.features:
            feature.inherit(opener)

    @property
    def failure(self) -> SketermError | None:
        """Why no call can work any more. A crashed tab has this but is not yet closed."""
        return self.tasks.cause

    @property
    def main(self) -> Frame:
        return self.frames.main

    @property
    def title(self) -> str:
        return self.frames.title

    @property
    def url(self) -> str:
        return without_credentials(self.main.url) or "about:blank"

    @property
    def is_driven(self) -> bool:
        """Whether what happens in it now is likely to come of a call, and not of a person."""
        return bool(self.calls) or time.monotonic() - self.called_at < _DRIVEN_SECONDS

    @property
    def route(self) -> str:
        return self.identity.egress.route_to(self.url) if self.identity.egress else "direct"

    def state(self) -> object:
        return self.main.url, self.title, self.loads.loading

    def head(self) -> TabFacts:
        """The facts that lead every answer about this tab."""
        url = self.url
        scheme, slashes, rest = url.partition("://")
        has_host = slashes and scheme.isalpha()
        facts = TabFacts(
            backend="headless",
            view=self.handle,
            url=url,
            origin=f"{scheme}://{rest.partition('/')[0]}"
            if has_host
            else f"{url.partition(':')[0]}:",
            title=self.title,
            loading=self.loads.loading,
            route=self.route,
            persistence=self.identity.persistence,
            label=self.label or None,
            last_navigation=self.loads.report(),
            receipt=self.loads.receipt,
            moment=self.moment,
        )
        for feature in self.features:
            feature.head(facts)
        return facts

    async def refresh(self) -> cdp.History | None:
        """Update the title and history from the browser process, which a busy page cannot hold."""
        try:
            history = await self.session.send(cdp.Page.GetNavigationHistory())
        except DevToolsError:
            # Between two documents there is no history to read.
            return None
        index, entries = history.current_index, history.entries
        if entries:
            self.frames.title = "" if self.loads.shown.is_error_page else entries[index].title
        first = 1 if entries and entries[0].url in ("", "about:blank") else 0
        self.can_back, self.can_forward = index > first, index < len(entries) - 1
        return history

    async def history_entry(self, direction: str) -> cdp.HistoryEntry | None:
        """The one that `back` or `forward` leads to."""
        history, is_back = await self.refresh(), direction == "back"
        if history and (self.can_back if is_back else self.can_forward):
            return history.entries[history.current_index + (-1 if is_back else 1)]
        return None

    def attach(self, session: Session, info: cdp.TargetInfo, *, is_running: bool = False) -> None:
        """Take on a target, set it up and let it run. It is paused, unless it `is_running`."""
        target = self.targets[session.id] = Target(info.target_id, info.type, session, info)
        if target.type == "page":
            self.session = session
            session.on(cdp.Inspector.TargetCrashed, self._crashed)
        # A worklet knows few commands, and one that is kept waiting can hang or crash its page.
        # It has no interface to the network, and starts nothing.
        if self.is_guarded and not target.type.endswith("worklet"):
            session.on_rejection = self.close_as_unsafe
        session.on(cdp.Target.AttachedToTarget, self._child_attached)
        session.on(cdp.Target.DetachedFromTarget, self._child_detached)
        for part in (self.frames, self.requests, self.loads):
            part.attach(target)
        session.on(cdp.Page.FrameNavigated, self._navigated)
        steps = [step for feature in self.features for step in feature.attach(target) or ()]
        needed = [self.tasks.start(step) for step in steps]
        if is_running:
            self.tasks.start(self._replay_missed(needed, target))
            return
        self._attach_children(session)
        if needed or session.on_rejection:
            self.tasks.start(self._resume_after(needed, target))
        else:
            self._resume(target)

    async def finish(self) -> None:
        """Close the tab at the caller's wish, once its features have stored what they hold."""
        try:
            await self.prepare_to_close()
        finally:
            self.is_external = False
            self.close()

    async def prepare_to_close(self) -> None:
        for feature in self.features:
            await feature.finish()

    def close(self, error: SketermError | None = None) -> None:
        """Unregister the tab at once. Its page closes in the background."""
        if not self.closed:
            self.closed = True
            self.tasks.cancel(error or PageClosedError("the page was closed"))
            for feature in self.features:
                feature.close()
            for callback in self.on_close:
                callback()
            if self.targets:
                for target in self.targets.values():
                    if target.type != "page":
                        target.session.end(DevToolsError("the page was closed"))
                if self.is_external:
                    self.identity.pages.detach(self.session)
                else:
                    self.identity.pages.begin_close(self.main.id, self.session)

    def close_as_unsafe(self, error: SketermError) -> None:
        """Close the tab and its openers, which can script it, and are paused while it is."""
        opener = self.opener
        self.close(error)
        if opener:
            opener.close_as_unsafe(error)

    def _attach_children(self, session: Session) -> None:
        session.require(auto_attach(_NO_SHARED_WORKERS if self.identity.is_external else None))

    async def _replay_missed(self, needed: list[asyncio.Future[object]], target: Target) -> None:
        """A commit empties its frame, so frames in other processes are asked for after it."""
        try:
            await run_all(needed)
            with contextlib.suppress(DevToolsError):
                await replay_commits(target, self.frames)
            self._attach_children(target.session)
            await target.session.browser_answered()
        except SketermError as error:
            if target.type == "page" or not target.session.ended:
                self.close(error)
            return
        if target.type == "page":
            with contextlib.suppress(DevToolsError):
                await recall_response(self.main, self.loads)
            self.ready.set()
            # A popup's first load may still be on its way.
            await self.until(lambda: bool(self.loads.shown.loader_id))
            await replay_load(self.main, self.loads)

    async def _resume_after(self, needed: list[asyncio.Future[object]], target: Target) -> None:
        try:
            await run_all(needed)
            if target.session.on_rejection:
                # What goes to a renderer is not answered while a frame or a popup is paused. But
                # the tab's first page has shown that those commands are known.
                await target.session.browser_answered()
        except SketermError as error:
            if target.type == "page" or not target.session.ended:
                self.close(error)
        else:
            self._resume(target)

    def _resume(self, target: Target) -> None:
        running = target.session.send(cdp.Runtime.RunIfWaitingForDebugger())
        if target.type == "page":
            # A load begun before the renderer has taken its set-up would go unreported.
            running.add_done_callback(lambda _: self.ready.set())

    def _navigated(self, event: cdp.Page.FrameNavigated) -> None:
        if event.type == "BackForwardCacheRestore":
            self.tasks.start(replay_restored(list(self.targets.values()), self.frames, self.loads))

    def _child_attached(self, event: cdp.Target.AttachedToTarget) -> None:
        info = event.target_info
        is_late = self.engine.settings.is_attached and not event.waiting_for_debugger
        session = self.session.connection.session(event.session_id)
        self.attach(session, info, is_running=is_late and info.type == "iframe")

    def _child_detached(self, event: cdp.Target.DetachedFromTarget) -> None:
        if target := self.targets.pop(event.session_id, None):
            target.session.end(DevToolsError("the frame or worker is gone"))
        # Its own children are never reported.
        for child in list(self.targets.values()):
            if target and child.info.parent_id == target.id:
                self._child_detached(cdp.Target.DetachedFromTarget(child.session.id))
        self.notify()

    def _crashed(self, event: cdp.Inspector.TargetCrashed) -> None:
        message = f"the page's renderer crashed; close it and open another{open_files.advice()}"
        self.tasks.cancel(PageCrashedError(message))
