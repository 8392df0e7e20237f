"""A context, and the handing out of its pages' events."""

import msgspec

import sketerm_async as sk

from .common import Base, Held, Record, after_call, calls, options
from .events import ConsoleMessage, Dialog, Download, WebSocket, Worker, error_of, location_of
from .hooks import Hooks
from .page import Page
from .requests import Request, Response


@calls
class Credentials(Base):
    def __init__(self, raw):
        self._raw = raw

    async def install(self):
        await self._raw.enable()

    async def create(self, rp_id):
        return msgspec.to_builtins(await self._raw.create(rp_id))

    async def get(self):
        return msgspec.to_builtins(await self._raw.all())

    async def delete(self, id):
        await self._raw.remove(id)


@calls
class BrowserContext(Hooks):
    """One of the library's event streams feeds the listeners of the context and of its pages."""

    def __init__(self, raw, browser, page_options):
        super().__init__(raw, self)
        self.browser, self._options, self._is_closed = browser, page_options, False
        self._pages, self._requests, self._sockets, self._workers = {}, {}, {}, {}
        self._streams, self._dialogs, self._credentials = [], None, None

    @property
    def pages(self):
        return [page for page in self._pages.values() if not page.is_closed()]

    @property
    def credentials(self):
        self._credentials = self._credentials or Credentials(self._raw.passkeys)
        return self._credentials

    def is_closed(self):
        return self._is_closed

    def expect_page(self, predicate=None, timeout=None):
        return self.expect_event("page", predicate, timeout)

    async def new_page(self):
        return self._page(await self._raw.new_page())

    async def close(self, reason=None):
        if self._is_closed:
            return
        self._is_closed = True
        if self in self.browser.contexts:
            self.browser.contexts.remove(self)
        await self._raw.aclose()
        await self._hand_out()
        after_call.discard(self._hand_out)
        for owner in (*self._pages.values(), self):
            await owner._release()
        self._emit("close", self)

    async def cookies(self, urls=None):
        return msgspec.to_builtins(await self._raw.cookies(urls or None))

    async def add_cookies(self, cookies):
        await self._raw.add_cookies(cookies)

    async def clear_cookies(self, **given):
        await self._raw.clear_cookies(**given)

    async def storage_state(self, path=None, **given):
        ours = options("storage_state", given, ["indexed_db"], credentials="passkeys")
        return await self._raw.storage_state(path, **ours)

    async def set_storage_state(self, storage_state):
        await self._raw.set_storage_state(storage_state)

    async def set_offline(self, offline):
        await self._raw.set_offline(offline)

    async def set_geolocation(self, geolocation=None):
        await self._raw.set_geolocation(geolocation)

    async def grant_permissions(self, permissions, origin=None):
        await self._raw.grant_permissions(permissions, origin=origin)

    async def clear_permissions(self):
        await self._raw.clear_permissions()

    def _page(self, raw):
        if raw not in self._pages:
            self._pages[raw] = Page(raw, self)
        return self._pages[raw]

    def _request(self, raw):
        if raw not in self._requests:
            self._requests[raw] = Request(raw, self)
        elif isinstance(raw, sk.InterceptedRequest):
            self._requests[raw]._raw = raw
        return self._requests[raw]

    def _response(self, raw):
        if raw is None:
            return None
        request = self._request(raw.request)
        if raw.url != request.url or not isinstance(request._raw, sk.InterceptedRequest):
            request._raw = raw.request
        request.existing_response = request.existing_response or Response(raw, request)
        return request.existing_response

    def _worker(self, raw):
        return raw and self._workers.setdefault(raw, Worker(raw))

    def _listening(self, name):
        async def answer(raw, raw_page):
            dialog = Dialog(raw, page := self._page(raw_page))
            if not (self._has_listener("dialog") or page._has_listener("dialog")):
                return raw.type == "beforeunload"
            page._emit("dialog", dialog)
            self._emit("dialog", dialog)
            return await dialog._answer

        if name == "dialog" and not self._dialogs:
            self._dialogs = Held(self._raw.handle_dialogs(answer))
            self._held.append(self._dialogs)

    async def _follow(self, raw):
        async def read(stream):
            async for event in stream:
                self._dispatch(event)

        held = await self._hold(raw.events(buffer=100_000), read)
        self._streams.append(held.ready.result())
        after_call.add(self._hand_out)

    async def _hand_out(self):
        """In Playwright, a call's events come before its result."""
        for stream in self._streams:
            for event in await stream.drain():
                self._dispatch(event)

    def _dispatch(self, event):
        page = self._page(event.page)

        def tell(name, value, to_context=None):
            if not (event.request and event.request.by_service_worker):
                page._emit(name, value)
            self._emit(to_context or name, value)

        match event.kind:
            case "request":
                tell("request", self._request(event.request))
            case "response":
                tell("response", self._response(event.response))
            case "request_finished" | "request_failed":
                request = self._request(event.request)
                request._transfer, request.failure = event.transfer, event.transfer.error
                tell(event.kind.replace("_", ""), request)
            case "console":
                message = ConsoleMessage(event.message, page, worker := self._worker(event.worker))
                if worker:
                    worker._emit("console", message)
                tell("console", message)
            case "error":
                page._emit("pageerror", error := error_of(event.message))
                place = location_of(event.message)
                self._emit("weberror", Record(error=error, page=page, location=place))
            case "download":
                tell("download", Download(event.download, page))
            case "page":
                page._opener = event.opener and self._page(event.opener)
                self._emit("page", page)
                if page._opener:
                    page._opener._emit("popup", page)
            case "close" | "load" | "domcontentloaded":
                tell(event.kind, page, f"page{event.kind}")
            case "frame_attached" | "frame_navigated" | "frame_detached":
                name = event.kind.replace("_", "")
                if page._has_listener(name) or self._has_listener(name):
                    tell(name, page._frame(event.frame))
            case "navigation":
                page._emit("navigation", event)
            case "worker":
                page.workers.append(worker := self._worker(event.worker))
                page._emit("worker", worker)
            case "worker_closed":
                page.workers.remove(worker := self._worker(event.worker))
                worker._emit("close", worker)
            case "websocket_opened":
                self._sockets[page, event.seq] = WebSocket(event.url)
                page._emit("websocket", self._sockets[page, event.seq])
            case "websocket":
                data = event.text if event.data is None else event.data
                self._sockets[page, event.seq]._emit(f"frame{event.direction}", data)
            case "websocket_closed":
                socket = self._sockets[page, event.seq]
                socket._is_closed = True
                if event.text:
                    socket._emit("socketerror", event.text)
                socket._emit("close", socket)


@calls
class PersistentContext(BrowserContext):
    """A profile is an option of each page, and a page has the methods of a context."""

    def __init__(self, first, browser, page_options):
        super().__init__(first, browser, page_options)
        self._page(first)

    async def new_page(self):
        await self._follow(raw := await self.browser._raw.new_page(**self._options))
        return self._page(raw)

    async def close(self, reason=None):
        await super().close()
        await self.browser.close()
