"""`Viewer`: which page is shown, and what a person's input does to it.

Its work runs in the browser's task group, so the caller's block has no group to wrap its errors.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import AsyncIterator

import anyio

import sketerm_async

from ..._rpc.owner import outlast_cancellation
from ..._wire.capabilities import Extension
from ..._wire.errors import InvalidArgsError, PageCrashedError, SketermError, UnavailableError
from ..._wire.page.addresses import with_scheme
from ..._wire.public import public
from ..._wire.stream.events import MAX_VIEWPORT, MIN_VIEWPORT
from ..stream.methods import StreamMethods
from ..stream.page_stream import PageStream
from . import messages
from .dialogs import DialogRelay
from .door import Door
from .feed import Feed
from .watcher import Scene

_REFRESH_SECONDS = 0.4
# A popup or dialog that opens within this time of a person's click or key is taken to be theirs.
_ACTING_SECONDS = 5.0
_CLOSE_SECONDS = 1.0


@public
class Viewer:
    """A web page on loopback that shows a running page. Get one from `Page.viewer`.

    It follows a popup that the person opens, and goes back when that closes. It lets them answer
    a dialog that their input opens.
    """

    def __init__(
        self, page: StreamMethods, port: int, interactive: bool, max_fps: int | None
    ) -> None:
        self._page = page
        self._max_fps = max_fps
        self._feed = Feed(Scene(interactive))
        self._door = Door(port, self._feed, self._act)
        self._stream: PageStream | None = None
        # The pages to go back to, oldest first.
        self._openers: list[StreamMethods] = []
        self._seen = {page.handle}
        self._acted = -math.inf
        self._dialogs: DialogRelay | None = None
        self._handbacks = self._awaiting = 0
        self._is_blank = False
        self._switching = anyio.Lock()
        self._changed = anyio.Event()
        self._navigation = anyio.CancelScope()
        self._running = anyio.CancelScope()
        self._tasks = anyio.create_task_group()
        self._started = anyio.Event()
        self._ended = anyio.Event()

    def __repr__(self) -> str:
        return f"<Viewer of page {self._page.handle} on port {self.port}>"

    @property
    def url(self) -> str:
        """Where to open it. The part after `#` is the token, which stays out of request logs."""
        return f"http://127.0.0.1:{self.port}/#{self._door.token}"

    @property
    def port(self) -> int:
        """The port to forward, as in `ssh -L`."""
        return self._door.port

    @property
    def watchers(self) -> int:
        """How many browsers are connected."""
        return len(self._feed.watchers)

    async def show(self, page: sketerm_async.Page) -> None:
        """Show another page at the same URL. If this raises, nothing has changed."""
        await self._switch(page, [])

    async def wait_for_handback(self) -> None:
        """Show a "Hand back" button, and return when a person presses it.

        Raises what ended the page, if it ends first.
        """
        if not self._feed.scene.interactive:
            raise InvalidArgsError("a viewer that is not interactive has no buttons to press")
        before = self._handbacks
        self._awaiting += 1
        try:
            self._feed.update(awaited=True)
            while self._handbacks == before:
                if self._is_blank:
                    await self.wait_closed()
                    self._page._check_open()
                    raise UnavailableError("the viewer has no page to show", retryable=False)
                await self._changed.wait()
        finally:
            self._awaiting -= 1
            self._feed.update(awaited=self._awaiting > 0)

    async def wait_closed(self) -> None:
        """Return once no page is left to show. Raises the cause, unless the page was closed."""
        while not self._is_blank:
            await self._changed.wait()
        if self._stream:
            self._stream._raise_failure()

    def _notify(self, *, blank: bool) -> None:
        self._is_blank = blank
        self._changed.set()
        self._changed = anyio.Event()

    async def _run(self) -> None:
        try:
            with self._running:
                async with self._tasks:
                    self._started.set()
                    await self._door.serve()
        finally:
            self._end()

    def _end(self) -> None:
        if self._stream:
            self._stream._close()
        self._door.close()
        self._started.set()
        self._ended.set()
        self._notify(blank=True)

    async def _switch(self, page: StreamMethods, openers: list[StreamMethods]) -> None:
        async with self._switching:
            if page is self._page and self._stream and not self._stream.is_closed:
                return
            stream = await page._open_stream(self._max_fps, False, None)
            if self._running.cancel_called or self._ended.is_set():
                stream._close()
                raise UnavailableError("the viewer has ended", retryable=False)
            before, self._stream, self._page, self._openers = self._stream, stream, page, openers
            if before:
                before._close()
            self._feed.update(problem="", popup=bool(openers))
            self._feed.update_address(page)
            self._notify(blank=False)
            self._tasks.start_soon(self._present, page, stream)

    async def _present(self, page: StreamMethods, stream: PageStream) -> None:
        async with anyio.create_task_group() as tasks:
            stream._on_close = tasks.cancel_scope.cancel
            tasks.start_soon(self._follow_page, page, stream)
            try:
                await self._feed.follow(stream)
            except SketermError as error:
                stream._close(error)
            tasks.cancel_scope.cancel()
        while self._stream is stream and self._openers:
            with contextlib.suppress(SketermError):
                await self._switch(self._openers.pop(), self._openers)
        if self._stream is stream:
            problem = getattr(stream._failure, "message", "The page was closed.")
            self._feed.update(viewport=None, popup=False, problem=problem)
            self._notify(blank=True)

    async def _follow_page(self, page: StreamMethods, stream: PageStream) -> None:
        while True:
            await anyio.sleep(_REFRESH_SECONDS)
            try:
                await page.refresh_facts()
                self._feed.update_address(page)
                if self._is_acting():
                    await self._follow_popup(page)
            except PageCrashedError as error:
                # A stream that rests would not say so.
                stream._close(error)
            except SketermError:
                continue

    async def _follow_popup(self, page: StreamMethods) -> None:
        for handle, view in (await page.browser._views()).items():
            if view.get("opener") == page.handle and handle not in self._seen:
                self._seen.add(handle)
                self._tasks.start_soon(self._try_popup, page.browser._page(handle), page)

    async def _try_popup(self, popup: StreamMethods, opener: StreamMethods) -> None:
        with contextlib.suppress(SketermError):
            await self._switch(popup, [*self._openers, opener])

    def _is_acting(self) -> bool:
        return anyio.current_time() < self._acted + _ACTING_SECONDS

    async def _begin_acting(self) -> None:
        self._acted = anyio.current_time()
        page, relay = self._page.browser._page(self._page.handle), self._dialogs
        if page._has(Extension.DIALOGS) and (
            not relay or relay.has_ended or relay.page is not page
        ):
            relay = self._dialogs = DialogRelay(page, self._feed, self._is_acting)
            self._tasks.start_soon(relay.run)
            await relay.armed.wait()

    async def _act(self, message: messages.Message) -> None:
        if not (stream := self._stream) or stream.is_closed:
            return
        try:
            match message:
                case messages.Pointer() | messages.Wheel() | messages.Key() | messages.Text():
                    if getattr(message, "action", None) == "down":
                        await self._begin_acting()
                    await stream.send(message.event())
                case messages.Answer():
                    if self._dialogs:
                        self._acted = anyio.current_time()
                        self._dialogs.answer(message)
                case messages.Release():
                    await stream.blur()
                    await stream.focus()
                case messages.Fit(width, height):
                    sides = zip((width, height), MIN_VIEWPORT, MAX_VIEWPORT, strict=True)
                    await stream.resize(*(min(max(n, low), high) for n, low, high in sides))
                case messages.Press("handback"):
                    self._handbacks += 1
                    self._notify(blank=False)
                case messages.Press("close"):
                    if self._openers:
                        self._page._begin_close()
                case messages.Press() | messages.Goto():
                    self._navigation.cancel()
                    self._navigation = anyio.CancelScope()
                    self._tasks.start_soon(self._navigate, message, self._navigation)
        except SketermError as error:
            self._feed.update(problem=error.message)

    async def _navigate(
        self, message: messages.Press | messages.Goto, scope: anyio.CancelScope
    ) -> None:
        page = self._page
        with scope:
            try:
                if isinstance(message, messages.Press):
                    steps = {"back": page.back, "forward": page.forward, "reload": page.reload}
                    navigation = await steps[message.button]()
                elif (url := with_scheme(message.url)).lower().startswith(("http://", "https://")):
                    navigation = await page.goto(url)
                else:
                    # Whoever may drive the page is not thereby given the server's files.
                    raise InvalidArgsError("Only http and https addresses can be opened here.")
                self._feed.update(problem=navigation.error or "")
            except SketermError as error:
                self._feed.update(problem=error.message)
            self._feed.update_address(page)


@contextlib.asynccontextmanager
async def open_viewer(
    page: StreamMethods, *, port: int, interactive: bool, max_fps: int | None
) -> AsyncIterator[Viewer]:
    page._check_open()
    viewer = Viewer(page, port, interactive, max_fps)
    if not page.browser._connection.owner.spawn(viewer._run):
        viewer._end()
    try:
        await viewer._started.wait()
        await viewer._switch(page, [])
        yield viewer
    finally:
        viewer._running.cancel()
        await outlast_cancellation(viewer._ended, _CLOSE_SECONDS)
