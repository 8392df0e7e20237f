"""Launching, browsers and contexts."""

import contextlib
from typing import ClassVar

import sketerm_async as sk

from .common import TIMEOUT, Base, Held, calls, options
from .page import Page
from .page_elements import Selectors

# No name resolves but loopback's, so no page can reach another host.
FENCE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"


@calls
class BrowserContext(Base):
    def __init__(self, raw, browser):
        self._raw, self.browser = raw, browser

    async def new_page(self):
        return Page(await self._raw.new_page(), self)

    async def close(self):
        if self in self.browser.contexts:
            self.browser.contexts.remove(self)
        await self._raw.aclose()


@calls
class Browser(Base):
    all: ClassVar = []

    def __init__(self, held, raw, selectors):
        self._held, self._raw, self._selectors, self.contexts = held, raw, selectors, []
        Browser.all.append(self)

    def is_connected(self):
        return self._raw.is_alive

    async def new_context(self, viewport=None, **given):
        size = (viewport["width"], viewport["height"]) if viewport else (1280, 720)
        ours = options("new_context", given, ["has_touch", "is_mobile", "device_scale_factor"])
        raw = await self._raw.new_context(viewport=size, **ours, **self._selectors._options)
        self.contexts.append(context := BrowserContext(raw, self))
        return context

    async def new_page(self, **given):
        return await (await self.new_context(**given)).new_page()

    async def close(self):
        await self._raw.aclose()
        await self._held.release()


@calls
class BrowserType(Base):
    name = "chromium"

    def __init__(self, selectors):
        self._selectors = selectors

    async def launch(self, args=(), **given):
        ours = {"timeout": TIMEOUT, "start_timeout": 60} | options("launch", given, ["headless"])
        held = Held(sk.open_browser(**ours, extra_args=[FENCE, *args]))
        return Browser(held, await held.ready, self._selectors)


class Playwright(Base):
    def __init__(self):
        self.selectors = Selectors()
        self.chromium = BrowserType(self.selectors)


@contextlib.asynccontextmanager
async def async_playwright():
    yield Playwright()
