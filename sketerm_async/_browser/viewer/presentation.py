"""Which page a viewer shows, and what a person's input does to it.

Its work runs in the browser's task group, so the caller's block has no group to wrap its errors.
"""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, cast

import anyio

from ..._rpc.owner import outlast_cancellation
from ..._wire.arguments.input import DialogArguments
from ..._wire.arguments.person import Fit, Go, Paste, ScrollbarsArguments, SignIn, Touch, Unfit
from ..._wire.errors import InvalidArgsError, PageCrashedError, SketermError, UnavailableError
from ..._wire.input.events import events_to_wire
from ..._wire.page.addresses import with_scheme
from ..._wire.stream.events import MAX_VIEWPORT, MIN_VIEWPORT
from ..._wire.urls import normalize_url
from ..base.core import PageCore
from ..stream.methods import Streams
from ..stream.page_stream import PageStream, ending_of
from . import messages
from .feed import Feed
from .offers import Offers
from .presence import Presence
from .problems import asks_to_sign_in, problem_of
from .server import ViewerServer
from .watcher import Scene, Watcher

_REFRESH_SECONDS = 0.4
_SCROLLBAR_SECONDS = 0.15
# How long the page stays a person's with no browser connected, as while they reload the viewer.
_ABSENCE_SECONDS = 15.0
_CLOSE_SECONDS = 1.0


class Presentation:
    """What is behind a `Viewer`."""

    def __init__(self, page: PageCore, port: int, interactive: bool, max_fps: int | None) -> None:
        self.page = page
        self._max_fps = max_fps
        self.feed = Feed(Scene(interactive))
        self.feed.on_watchers = self._update_presence
        self._offers = Offers()
        self.server = ViewerServer(port, self.feed, self._offers, self._act)
        self._stream: PageStream | None = None
        # The pages to go back to, oldest first.
        self._openers: list[PageCore] = []
        self._presence: Presence | None = None
        # Whether the page is a person's even before one connects.
        self._is_theirs = False
        self._absence = anyio.CancelScope()
        self._pointer = (-1.0, -1.0)
        self._fitter: Watcher | None = None
        self._told: object = None
        self._challenged: object = None
        self._challenges = 0
        self._stale = anyio.Event()
        self._handbacks = self._awaiting = 0
        self._is_blank = False
        self._switching = anyio.Lock()
        self._changed = anyio.Event()
        self._navigation = anyio.CancelScope()
        self._running = anyio.CancelScope()
        self._tasks = anyio.create_task_group()
        self._started = anyio.Event()
        self._ended = anyio.Event()

    async def wait_for_handback(self) -> None:
        if not self.feed.scene.interactive:
            raise InvalidArgsError("a viewer that is not interactive has no buttons to press")
        before = self._handbacks
        self._awaiting += 1
        try:
            self.feed.update(awaited=True)
            self._update_presence()
            while self._handbacks == before:
                if self._is_blank:
                    await self.wait_closed()
                    self.page.check_open()
                    raise UnavailableError("the viewer has no page to show", retryable=False)
                await self._changed.wait()
        finally:
            self._awaiting -= 1
            self.feed.update(awaited=self._awaiting > 0)
            self._update_presence()

    async def wait_closed(self) -> None:
        while not self._is_blank:
            await self._changed.wait()
        if self._stream:
            ending_of(self._stream).raise_failure()

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        if not self.page.browser.spawn(self._run):
            self._end()
        try:
            await self._started.wait()
            await self.switch(self.page, [])
            yield
        finally:
            self._running.cancel()
            await outlast_cancellation(self._ended, _CLOSE_SECONDS)

    def _notify(self, *, blank: bool) -> None:
        self._is_blank = blank
        self._changed.set()
        self._changed = anyio.Event()

    async def _run(self) -> None:
        try:
            with self._running:
                async with self._tasks:
                    self._started.set()
                    await self.server.serve()
        finally:
            self._end()

    def _end(self) -> None:
        if self._stream:
            ending_of(self._stream).close()
        self.server.close()
        self._started.set()
        self._ended.set()
        self._notify(blank=True)

    async def switch(self, page: PageCore, openers: list[PageCore]) -> None:
        async with self._switching:
            if page is self.page and self._stream and not self._stream.is_closed:
                return
            stream = await page.part(Streams).open(self._max_fps, False, None)
            if self._running.cancel_called or self._ended.is_set():
                ending_of(stream).close()
                raise UnavailableError("the viewer has ended", retryable=False)
            before, self._stream, self.page, self._openers = self._stream, stream, page, openers
            if before:
                ending_of(before).close()
            self._told = self._challenged = None
            self.feed.update(problem="", popup=bool(openers), page=page.handle, bars=[])
            self._update_presence()
            self._show_facts()
            self._notify(blank=False)
            self._tasks.start_soon(self._present, page, stream)

    async def _present(self, page: PageCore, stream: PageStream) -> None:
        async with anyio.create_task_group() as tasks:
            ending_of(stream).on_close.append(tasks.cancel_scope.cancel)
            tasks.start_soon(self._follow_page, page, stream)
            if page.backend.supports("engine"):
                tasks.start_soon(self._follow_scrollbars, page)
            try:
                await self.feed.follow(page, stream)
            except SketermError as error:
                ending_of(stream).close(error)
            tasks.cancel_scope.cancel()
        while self._stream is stream and self._openers:
            with contextlib.suppress(SketermError):
                await self.switch(self._openers.pop(), self._openers)
        if self._stream is stream:
            problem = getattr(ending_of(stream).failure, "message", "The page was closed.")
            self.feed.update(
                viewport=None, popup=False, loading=False, dialog=None, problem=problem
            )
            self._notify(blank=True)

    async def _follow_page(self, page: PageCore, stream: PageStream) -> None:
        while True:
            with anyio.move_on_after(_REFRESH_SECONDS):
                await self._stale.wait()
            self._stale = anyio.Event()
            try:
                await page.face.refresh_facts()
                self._show_facts()
            except PageCrashedError as error:
                # A stream that rests would not say so.
                ending_of(stream).close(error)
            except SketermError:
                continue

    async def _follow_scrollbars(self, page: PageCore) -> None:
        while True:
            await anyio.sleep(_SCROLLBAR_SECONDS)
            if self.feed.watchers:
                with contextlib.suppress(SketermError):
                    arguments = ScrollbarsArguments(x=self._pointer[0], y=self._pointer[1])
                    self.feed.update(bars=(await page.run(arguments, ordered=False)).bars)

    def _show_facts(self) -> None:
        page, presence = self.page, self._presence
        self.feed.update_address(page)
        self._show_dialog()
        navigation = page.navigation
        # Only on a change, so that it does not wipe out what they were told of their own input.
        load = (navigation.outcome, navigation.url, navigation.error, page.receipt)
        if load != self._told:
            self._told = load
            self.feed.update(problem=problem_of(navigation))
        if load != self._challenged:
            self._challenged = load
            origin = asks_to_sign_in(navigation) if presence else None
            self._challenges += 1
            sign_in = (origin, self._challenges) if origin else None
            self.feed.update(sign_in=sign_in)

    def _asker(self) -> PageCore:
        """An opener's dialog stops its popup too."""
        dialogs = self._presence.dialogs if self._presence else {}
        return next((p for p in (self.page, *self._openers) if dialogs.get(p.handle)), self.page)

    def _show_dialog(self) -> None:
        self.feed.update(dialog=self._presence and self._presence.dialogs.get(self._asker().handle))

    def _changed_in_page(self) -> None:
        self._show_dialog()
        self._stale.set()

    def _update_presence(self) -> None:
        """Give the page to the person, or take it back once they have been away for a while."""
        if self._running.cancel_called or self._ended.is_set():
            return
        root = (self._openers or [self.page])[0]
        if self._presence and self._presence.root is not root:
            self._presence.scope.cancel()
            self._presence = None
        self._absence.cancel()
        if not (self._is_theirs or self._awaiting or self.feed.watchers):
            self._absence = anyio.CancelScope()
            self._tasks.start_soon(self._end_presence, self._absence)
        elif not self._presence and self.feed.scene.interactive and root.backend.supports("engine"):
            self._presence = Presence(
                root, self.feed, self._offers, self._follow_popup, self._changed_in_page
            )
            self._challenged = None
            self._tasks.start_soon(self._presence.run)

    async def _end_presence(self, scope: anyio.CancelScope) -> None:
        with scope:
            await anyio.sleep(_ABSENCE_SECONDS)
            if self._presence:
                self._presence.scope.cancel()
                self._presence = None

    async def give_to_person(self, url: str | None = None) -> None:
        """From now on the page is a person's, connected or not. Then load `url`, if given."""
        self._is_theirs = True
        self._update_presence()
        if url is None:
            return
        if self._presence:
            await self._presence.do(self.page, Go("url", url))
        else:
            await self.page.face.goto(url, wait_until="commit")

    def _follow_popup(self, popup: PageCore, opener: PageCore) -> None:
        async def switch() -> None:
            with contextlib.suppress(SketermError):
                await self.switch(popup, [*self._openers, self.page])

        if not (self._running.cancel_called or self._ended.is_set()):
            popup.opened_by(opener)
            self._tasks.start_soon(switch)

    async def _act(self, message: messages.Message, watcher: Watcher) -> None:
        if not (stream := self._stream) or stream.is_closed:
            return
        page, presence = self.page, self._presence
        if isinstance(message, messages.Pointer | messages.Wheel | Touch):
            self._pointer = (message.x, message.y)
        if presence and _is_gesture(message):
            presence.note_gesture(watcher)
        try:
            match message:
                case messages.Pointer() | messages.Wheel() | messages.Key() | messages.Text():
                    if presence:
                        events = events_to_wire([message.event()])
                        await presence.do(page, events=events)
                    else:
                        await stream.send(message.event())
                case messages.Answer(number, accept, text):
                    answer = DialogArguments(
                        action="answer", number=number, accept=accept, text=text
                    )
                    await self._asker().call(answer, ordered=False)
                case messages.Release():
                    await stream.blur()
                    await stream.focus()
                    if presence and watcher is self._fitter and watcher not in self.feed.watchers:
                        await presence.do(page, Unfit())
                case Fit(width, height, is_automatic):
                    sides = zip((width, height), MIN_VIEWPORT, MAX_VIEWPORT, strict=True)
                    width, height = (min(max(n, low), high) for n, low, high in sides)
                    fit, self._fitter = Fit(width, height, is_automatic), watcher
                    await (presence.do(page, fit) if presence else stream.resize(width, height))
                case messages.Press("handback"):
                    self._handbacks += 1
                    self._notify(blank=False)
                case messages.Press("close"):
                    if self._openers:
                        page.begin_close()
                case messages.Press() | messages.Goto():
                    await self._navigate(_step_of(message))
                case Paste(text) if not presence:
                    await stream.insert_text(text)
                case _ if presence and not isinstance(message, messages.Drawn):
                    await presence.do(page, message)
        except SketermError as error:
            # What was meant for a page that has just closed or gone is simply lost.
            if page is self.page and not (page.is_closed or stream.is_closed):
                self.feed.update(problem=error.message)

    async def _navigate(self, step: Go) -> None:
        page, scope = self.page, anyio.CancelScope()

        async def over_the_plain_wire() -> None:
            steps: dict[str, Callable[[], Awaitable[object]]] = {
                "back": page.face.back,
                "forward": page.face.forward,
                "reload": page.face.reload,
                "resend": page.face.reload,
                "stop": page.face.stop,
            }
            with scope, contextlib.suppress(SketermError):
                await (page.face.goto(step.url) if step.step == "url" else steps[step.step]())
                self._stale.set()

        self.feed.update(problem="")
        self._navigation.cancel()
        self._navigation = scope
        if self._presence:
            await self._presence.do(page, step)
        else:
            self._tasks.start_soon(over_the_plain_wire)


def _step_of(message: messages.Press | messages.Goto) -> Go:
    if isinstance(message, messages.Press):
        return Go(cast(Any, message.button))
    url = with_scheme(message.url)
    if not url.lower().startswith(("http://", "https://")):
        # Whoever may drive the page is not thereby given the server's files.
        raise InvalidArgsError("Only http and https addresses can be opened here.")
    if not normalize_url(url):
        raise InvalidArgsError("That is not an address.")
    return Go("url", url)


def _is_gesture(message: messages.Message) -> bool:
    is_pressing = getattr(message, "action", None) in ("down", "up", "end")
    return is_pressing or isinstance(
        message, messages.Goto | messages.Press | messages.Answer | Paste | SignIn
    )
