"""Listeners and waits for events, and the objects that events carry."""

import asyncio
import contextlib
import inspect
from pathlib import Path

from .common import (
    TIMEOUT,
    Base,
    Error,
    EventInfo,
    Log,
    TimeoutError,
    Wording,
    blocks_opened,
    calls,
    invoke,
    limit,
    spawn,
)


class Emitter(Base):
    """`_emit` gets its events from the library's stream. A `close` event fails the open waits."""

    _timeout = None

    def __init__(self):
        self._listeners, self._waits = [], []

    def on(self, name, handler, *, once=False):
        self._listeners.append((name, handler, once))
        self._listening(name)

    def once(self, name, handler):
        self.on(name, handler, once=True)

    def remove_listener(self, name, handler):
        self._listeners = [each for each in self._listeners if each[:2] != (name, handler)]

    def wait_for_event(self, event, predicate=None, timeout=None):
        info = self._wait_for(event, predicate, timeout)

        async def wait():
            return await info.value

        return wait()

    @contextlib.asynccontextmanager
    async def expect_event(self, event, predicate=None, timeout=None):
        info = self._wait_for(event, predicate, timeout)
        await blocks_opened()
        try:
            yield info
            await info.value
        finally:
            info.value.cancel()

    def expect_console_message(self, predicate=None, timeout=None):
        return self.expect_event("console", predicate, timeout)

    def _listening(self, name):
        """For the events that take a block of their own."""

    def _has_listener(self, name):
        return any(each[0] == name for each in self._listeners)

    def _emit(self, name, value):
        for listener in [each for each in self._listeners if each[0] == name]:
            if listener[2]:
                self._listeners.remove(listener)
            try:
                if inspect.isawaitable(result := invoke(listener[1], value)):
                    spawn(result)
            except Exception as error:
                Log.background.append(repr(error)[:200])
        for future in self._waits if name == "close" else ():
            if not future.done():
                future.set_exception(Error("it was closed"))

    def _wait_for(self, name, predicate, timeout):
        info, loop = EventInfo(), asyncio.get_running_loop()

        def settle(value, is_wanted):
            if is_wanted and not info.is_done():
                info.value.set_result(value)

        async def settle_later(value, answer):
            settle(value, await answer)

        def see(value):
            try:
                answer = info.is_done() or predicate is None or predicate(value)
            except Exception as error:
                return info.value.set_exception(error)
            is_later = inspect.isawaitable(answer)
            return settle_later(value, answer) if is_later else settle(value, answer)

        def give_up():
            if not info.is_done():
                info.value.set_exception(TimeoutError(f"no {name} event"))

        timer = loop.call_later(
            limit(self._timeout if timeout is None else timeout) or TIMEOUT, give_up
        )
        self.on(name, see)
        self._waits.append(info.value)
        info.value.add_done_callback(lambda _: (timer.cancel(), self.remove_listener(name, see)))
        return info


def location_of(message):
    """Playwright counts from 0."""
    line, column = (message.line or 1) - 1, (message.column or 1) - 1
    place = {"url": message.url or "", "line": line, "column": column}
    return place | {"lineNumber": line, "columnNumber": column}


def error_of(message):
    error = Error(message.error_message, name=message.error_name or "", stack=message.stack or "")
    if message.error_name:
        # These are the page's own words, and must be exact.
        error.message = message.error_message
    return error


class ConsoleMessage(Base):
    def __init__(self, raw, page, worker=None):
        self.text, self.page, self.worker = raw.text, page, worker
        self.type = {"warn": "warning"}.get(kind := raw.method or raw.level, kind)
        self.timestamp, self.location = raw.timestamp * 1000, location_of(raw)

    def __str__(self):
        return self.text


class Dialog(Base):
    """`_answer` is what the library's handler waits for."""

    def __init__(self, raw, page):
        self.type, self.message, self.default_value = raw.type, raw.message, raw.default_text
        self.page, self._answer = page, asyncio.get_running_loop().create_future()

    async def accept(self, prompt_text=None):
        self._answer.set_result(True if prompt_text is None else prompt_text)

    async def dismiss(self):
        if not self._answer.done():
            self._answer.set_result(False)


@calls
class Download(Base):
    def __init__(self, raw, page):
        self._raw, self.page, self.url, self.suggested_filename = raw, page, raw.url, raw.name

    def __repr__(self):
        return f"<Download url={self.url!r} suggested_filename={self.suggested_filename!r}>"

    async def path(self):
        download = await self._raw.finished()
        download.raise_for_status()
        return download.path

    async def save_as(self, path):
        await (await self._raw.finished()).save(path)

    async def failure(self):
        download = await self._raw.finished()
        return None if download.ok else Wording(download.reason)

    async def cancel(self):
        await self._raw.cancel()

    async def delete(self):
        await asyncio.to_thread(Path.unlink, await self.path())


class WebSocket(Emitter):
    def __init__(self, url):
        super().__init__()
        self.url, self._is_closed = url, False

    def __repr__(self):
        return f"<WebSocket url={self.url!r}>"

    def is_closed(self):
        return self._is_closed


@calls
class Worker(Emitter):
    def __init__(self, raw):
        super().__init__()
        self._raw, self.url = raw, raw.url

    def __repr__(self):
        return f"<Worker url={self.url!r}>"

    async def evaluate(self, expression, arg=None):
        return await self._raw.evaluate(expression, *(() if arg is None else (arg,)))
