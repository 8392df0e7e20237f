"""What a page and a context share: routes, exposed functions, scripts and headers."""

import inspect
from pathlib import Path

from .common import Held, calls, invoke, missing, options, spawn
from .events import Emitter
from .requests import APIRequestContext, Route, WebSocketRoute


class Disposable:
    def __init__(self, undo):
        self.dispose = undo

    async def __aenter__(self):
        return self

    async def __aexit__(self, *error):
        await self.dispose()


@calls
class Hooks(Emitter):
    """Each of the library's blocks is held open until it is undone, or its owner closes."""

    def __init__(self, raw, context):
        super().__init__()
        self._raw, self._context, self._held, self._routes = raw, context, [], []
        self._own_timeout = self._navigation_timeout = None

    async def __aenter__(self):
        return self

    async def __aexit__(self, *error):
        await self.close()

    @property
    def request(self):
        return APIRequestContext(self)

    @property
    def _timeout(self):
        return self._context._own_timeout if self._own_timeout is None else self._own_timeout

    def set_default_timeout(self, timeout):
        self._own_timeout = timeout

    def set_default_navigation_timeout(self, timeout):
        self._navigation_timeout = timeout

    async def route(self, url, handler, times=None):
        async def answer(raw):
            route = Route(raw, self._context._request(raw))
            if inspect.isawaitable(result := invoke(handler, route, route.request)):
                await result
            await route._answered.wait()

        self._routes.append(
            (url, handler, await self._hold(self._raw.intercept(url, answer, times=times)))
        )
        return Disposable(lambda: self.unroute(url, handler))

    async def route_web_socket(self, url, handler):
        async def serve(raw):
            route = WebSocketRoute(raw)
            if inspect.isawaitable(result := handler(route)):
                await result
            await route._run()

        await self._hold(self._raw.intercept_websockets(url, serve))

    async def route_from_har(self, har, not_found=None, update_mode=None, **given):
        if content := given.pop("update_content", None):
            block = self._raw.record_har(har, urls=given.get("url"), bodies=content)
        else:
            ours = options("route_from_har", given, ["update"], url="urls")
            block = self._raw.replay_har(har, fallback=not_found == "fallback", **ours)
        self._routes.append((None, None, await self._hold(block)))

    async def unroute(self, url, handler=None):
        chosen = [each for each in self._routes if each[0] == url and handler in (None, each[1])]
        await self._unroute(chosen, None)

    async def unroute_all(self, behavior=None):
        await self._unroute(list(self._routes), behavior)

    async def expose_function(self, name, callback):
        block = self._raw.expose_function(name, lambda *args: invoke(callback, *args))
        return Disposable((await self._hold(block)).release)

    async def expose_binding(self, name, callback):
        def call(caller, *args):
            page = self._context._page(caller.page)
            source = {"context": self._context, "page": page, "frame": page._frame(caller.frame)}
            return invoke(callback, source, *args)

        block = self._raw.expose_function(name, call, with_caller=True)
        return Disposable((await self._hold(block)).release)

    async def add_init_script(self, script=None, path=None):
        await self._raw.add_init_script(Path(path) if path else script)
        return Disposable(lambda: missing("removing an init script"))

    async def set_extra_http_headers(self, headers):
        await self._raw.set_headers(headers)

    async def _hold(self, block, body=None):
        self._held.append(held := Held(block, body))
        await held.ready
        return held

    async def _unroute(self, routes, behavior):
        async def finish(held):
            await held.ready.result().finish()
            await held.release()

        self._routes = [each for each in self._routes if each not in routes]
        intercepting = [held for _, handler, held in routes if handler]
        for held in intercepting:
            held.ready.result().stop()
        for *_, held in routes:
            if held not in intercepting:
                await held.release()
            elif behavior == "wait":
                await finish(held)
            else:
                spawn(finish(held))

    async def _release(self):
        while self._held:
            await self._held.pop().release()
