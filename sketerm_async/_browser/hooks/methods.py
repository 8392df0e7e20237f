"""The hooks that a page and a context share."""

import abc
import contextlib
import os
import re
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import msgspec

import sketerm_async

from ..._wire.arguments.hooks import (
    CallAnswerArguments,
    EmulateArguments,
    ExposeArguments,
    HttpArguments,
    HttpResult,
    InjectArguments,
    InterceptArguments,
    TapArguments,
    WorkersArguments,
)
from ..._wire.codec import encode
from ..._wire.errors import InvalidArgsError
from ..._wire.network.blocking import string_tuple
from ..._wire.page.surroundings import Geolocation
from ..._wire.public import public
from ..base.faces import PageBase
from ..base.frames import frame_of
from ..base.option_checks import check_headers, read_scripts
from ..base.options import check_switch
from ..base.page_options import PageOptions, to_geolocation
from ..base.url_patterns import UrlMatch, url_filter
from .clock import Clock
from .event_methods import EventMethods
from .har import HarMethods
from .hook import Hook, Item, Scope, call_theirs
from .http import HttpClient, merge_headers
from .interception import Interception, Interceptor, RequestHandler
from .websockets import SocketMethods
from .workers import Worker

Change = EmulateArguments | InjectArguments


@public
class Caller(msgspec.Struct, frozen=True):
    """The page and frame that called an exposed function. `frame` is None for a worker."""

    page: "sketerm_async.Page"
    frame: "sketerm_async.Frame | None"


class HookMethods(EventMethods, HarMethods, SocketMethods):
    """Interception, functions and surroundings."""

    @abc.abstractmethod
    async def _change(self, change: Change, later: PageOptions) -> None:
        """Apply `change` to the present pages. `later` is the same, for those to come."""

    @abc.abstractmethod
    async def _http(self, arguments: HttpArguments, timeout: float | None) -> HttpResult: ...

    @property
    def request(self) -> HttpClient:
        """An HTTP client with the same cookies, as in `await page.request.get(url)`."""
        return HttpClient(self._http, self._scope.base_url)

    @contextlib.asynccontextmanager
    async def intercept(
        self, url: UrlMatch, handler: RequestHandler, *, times: int | None = None
    ) -> AsyncIterator[Interception]:
        """Mock, modify or block matching requests during the block, like `route`. Engine only.

        It covers frames, workers and popups. Handlers run concurrently, and the newest block is
        asked first. If a handler raises or is cancelled, its request fails, and the first error is
        raised when the block ends. Leaving the block cancels handlers that are still running.

        Args:
            url: A glob such as `"**/api/*"`, a compiled pattern, or a predicate of the URL.
            handler: A function, which may be async, that gets each `InterceptedRequest`.
            times: Handle at most this many requests.
        """
        interception = Interceptor(self._scope, url, handler, times)
        arguments = InterceptArguments(urls=url_filter(url, self._scope.base_url))
        try:
            async with interception.hook.opened(arguments):
                yield Interception(interception)
                await interception.hear_verdicts()
        except Exception:
            # What the block then ran into is most likely a consequence.
            if not interception.errors:
                raise
        if interception.errors:
            raise interception.errors[0]

    @contextlib.asynccontextmanager
    async def expose_function(
        self, name: str, function: Callable[..., Any], *, with_caller: bool = False
    ) -> AsyncIterator[None]:
        """Let the page's scripts call a Python function as `name`, during the block. Engine only.

        Every frame, worker and popup of any origin can call it, so treat its arguments as
        untrusted. Arguments and results are passed as JSON. The function may be async. The page
        gets a promise, which is rejected if the function raises. With `with_caller`, its first
        argument is a `Caller`.
        """
        if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z_$][\w$]*", name, re.ASCII)):
            raise InvalidArgsError(f"{name!r} is not a name in JavaScript")
        if not callable(function):
            raise InvalidArgsError(f"{type(function).__name__} is not a function")

        async def answer(item: Item) -> None:
            args = item["args"]
            if with_caller:
                page, key = hook.page_of(item), item["frame"]
                args = [Caller(page.face, None if key is None else frame_of(page, key)), *args]
            value, error, was_cancelled = await call_theirs(function, *args)
            reply = CallAnswerArguments(token=hook.token, id=item["id"])
            try:
                reply.json = encode(value).decode()
            except InvalidArgsError as fault:
                error = fault
            if error or was_cancelled:
                reply.error = f"{type(error).__name__}: {error}" if error else "it was cancelled"
            await hook.browser.call(reply)

        hook: Hook = Hook(self._scope, lambda item: hook.handle(lambda: answer(item)))
        async with hook.opened(ExposeArguments(name=name)):
            yield

    async def add_init_script(self, script: str | os.PathLike[str]) -> None:
        """Run a script before the page's own, in every later document and worker. Engine only.

        A string is JavaScript, and a `Path` is a file of it.
        """
        (source,) = read_scripts([script])
        change = InjectArguments(name=os.urandom(8).hex(), script=source)
        await self._change(change, {"init_scripts": [source]})

    async def set_offline(self, offline: bool = True) -> None:
        """Emulate being offline, or go back online, `navigator.onLine` included. Engine only."""
        check_switch("offline", offline)
        await self._change(EmulateArguments(offline=bool(offline)), {"offline": offline})

    async def set_geolocation(
        self, place: Geolocation | tuple[float, float] | Mapping[str, float] | None
    ) -> None:
        """Emulate a location, such as `(latitude, longitude)`, or None for no position.

        Engine only. The page also needs the `geolocation` permission.
        """
        found = None if place is None else to_geolocation(place)
        change = EmulateArguments(geolocation=found or "unavailable")
        await self._change(change, {"geolocation": found})

    async def set_headers(self, headers: Mapping[str, str]) -> None:
        """Replace the extra HTTP headers, like `set_extra_http_headers`. Engine only.

        A page's headers are merged with its context's. See the page option `headers`.
        """
        check_headers("headers", headers)
        await self._change(EmulateArguments(headers=dict(headers)), {"headers": headers})

    async def grant_permissions(
        self, permissions: Sequence[str], *, origin: str | None = None
    ) -> None:
        """Grant permissions such as `"geolocation"`, to one origin or to all. Engine only.

        They apply to all pages with the same cookies. So the page must be `ephemeral`, or have a
        profile or a context; otherwise this raises `ConflictError`.
        """
        names = string_tuple("permissions", permissions)
        await self._change(EmulateArguments(grant=names, origin=origin), {})

    async def clear_permissions(self) -> None:
        """Revoke all granted permissions. Engine only."""
        await self._change(EmulateArguments(clear_permissions=True), {"permissions": None})


class PageHookMethods(PageBase, HookMethods):
    """The clock, workers and touch."""

    @cached_property
    def clock(self) -> Clock:
        """The page's fake clock, for a test to set, pause and advance."""
        return Clock(self._core)

    async def workers(self) -> list[Worker]:
        """Return the dedicated workers of the page and its frames. Engine only."""
        listed = await self._core.run(WorkersArguments(), ordered=False)
        return [Worker(self._core, facts) for facts in listed.workers or ()]

    async def tap_at(self, x: float, y: float) -> None:
        """Tap a point of the viewport, in CSS pixels. It needs `has_touch`. Engine only."""
        await self._core.call(TapArguments(x=x, y=y))

    @property
    def _scope(self) -> Scope:
        return Scope(self._core.browser, self._core, None, self._core.options.get("base_url"))

    async def _change(self, change: Change, later: PageOptions) -> None:
        core = self._core
        if isinstance(change, EmulateArguments) and change.headers is not None:
            core.own_headers = change.headers
            change.headers = dict(merge_headers(core.context_headers, change.headers))
        await core.call(change)

    async def _http(self, arguments: HttpArguments, timeout: float | None) -> HttpResult:
        return await self._core.run(arguments, timeout=timeout, ordered=False)
