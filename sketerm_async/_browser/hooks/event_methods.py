"""Following a page's or a context's events, waiting for one, and answering dialogs."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable

import anyio

import sketerm_async

from ..._wire.arguments.hooks import MAX_BUFFER, DialogsArguments, EventKind, EventsArguments
from ..._wire.arguments.input import DialogArguments
from ..._wire.codec import parse
from ..._wire.errors import ClosedError, InvalidArgsError, PageClosedError, SketermTimeoutError
from ..._wire.page.dialogs import Dialog
from ..base.pending import Pending
from ..base.url_patterns import UrlMatch, url_matcher
from ..network.requests import Request
from .hook import Hook, HookOwner, Item, call_theirs


class EventMethods(HookOwner):
    """Events."""

    @contextlib.asynccontextmanager
    async def events(
        self, *kinds: EventKind, buffer: int = 1000
    ) -> AsyncIterator[sketerm_async.EventStream]:
        """Listen to events during the block, in place of Playwright's `on`. Engine only.

        Read them with `async for`. With no `kinds`, all come. Events of frames, workers and popups
        are included. Up to `buffer` unread events are kept; then the oldest are dropped and counted
        in the stream's `dropped`. A slow reader never delays the page.
        """
        from .events import check_kinds

        if not (type(buffer) is int and 1 <= buffer <= MAX_BUFFER):
            raise InvalidArgsError(f"buffer must be from 1 to {MAX_BUFFER}, not {buffer!r}")
        arguments = EventsArguments(kinds=check_kinds(kinds), buffer=max(buffer, 1000))
        hook = Hook(self._scope)
        stream = sketerm_async.EventStream(hook, buffer)
        async with hook.opened(arguments):
            yield stream

    @contextlib.asynccontextmanager
    async def expect_event(
        self,
        kind: EventKind,
        where: Callable[[sketerm_async.PageEvent], object] | None = None,
        *,
        timeout: float | None = None,
    ) -> AsyncIterator[Pending[sketerm_async.PageEvent]]:
        """Wait for the first event of this kind after the block starts. Engine only.

        `where` is a predicate that selects the event. Leaving the block waits up to `timeout`
        seconds, and raises `SketermTimeoutError` if none comes. The event is then in `.value`.
        """
        from .events import check_kinds, read_event

        if not (where is None or callable(where)):
            raise InvalidArgsError("where must be a function of the event")
        seconds, ended = self._scope.browser.seconds(timeout), anyio.Event()
        caught, errors = list[sketerm_async.PageEvent](), list[Exception]()

        def look(item: Item) -> None:
            try:
                if not ended.is_set():
                    event = read_event(hook, item)
                    caught.extend([event] if where is None or where(event) else [])
            except Exception as error:
                errors.append(error)
            if caught or errors:
                ended.set()

        hook = Hook(self._scope, look)
        hook.on_end = ended.set
        async with hook.opened(EventsArguments(kinds=check_kinds((kind,)), buffer=MAX_BUFFER)):
            yield Pending(caught)
            with anyio.move_on_after(seconds):
                await ended.wait()
            if errors:
                raise errors[0]
            if not ended.is_set():
                raise SketermTimeoutError(f"no matching {kind} event came in {seconds:g} s")
        if not caught:
            closed = PageClosedError(f"it was closed before any matching {kind} event")
            raise hook.failure.copy() if hook.failure else closed

    @contextlib.asynccontextmanager
    async def expect_request(
        self, url: UrlMatch, *, method: str | None = None, timeout: float | None = None
    ) -> AsyncIterator[Pending[Request]]:
        """Wait for the first matching request after the block starts. Engine only.

        `url` is a glob, a compiled pattern or a predicate of the URL. Leaving the block waits up to
        `timeout` seconds, and raises `SketermTimeoutError` if none comes. The `Request` is then in
        `.value`.
        """
        matches, caught = url_matcher(url, self._scope.base_url), list[Request]()

        def is_wanted(event: sketerm_async.PageEvent) -> object:
            return (method is None or method.upper() == event.method) and matches(event.url)

        async with self.expect_event("request", is_wanted, timeout=timeout) as pending:
            yield Pending(caught)
        caught.extend(filter(None, [pending.value.request]))

    @contextlib.asynccontextmanager
    async def handle_dialogs(
        self,
        handler: Callable[[Dialog, sketerm_async.Page], bool | str | Awaitable[bool | str]],
        *,
        timeout: float | None = None,
    ) -> AsyncIterator[None]:
        """Answer every alert, confirm and prompt during the block, in popups too. Engine only.

        `handler` gets the `Dialog` and its page, and returns True for OK, False for Cancel, or a
        prompt's text. It may be async, but must not use that page, which the dialog blocks. After
        `timeout` seconds a dialog gets the default answer: an alert is accepted, and a confirm or a
        prompt is dismissed. If the handler raises, the dialog is dismissed, and the first such
        error is raised when the block ends.
        """
        if not callable(handler):
            raise InvalidArgsError("the handler must be a function of the dialog and its page")
        errors: list[BaseException] = []

        async def answer(item: Item) -> None:
            page, dialog = hook.page_of(item), parse(item["dialog"], Dialog)
            choice, error, _ = await call_theirs(handler, dialog, page.face)
            if error and not isinstance(error, ClosedError):
                errors.append(error)
            text = choice if isinstance(choice, str) else None
            accept = text is not None or bool(choice)
            reply = DialogArguments(action="answer", number=dialog.number, accept=accept, text=text)
            await page.call(reply, ordered=False)

        hook: Hook = Hook(self._scope, lambda item: hook.handle(lambda: answer(item)))
        async with hook.opened(DialogsArguments(), timeout):
            yield
        if errors:
            raise errors[0]
