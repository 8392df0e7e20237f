"""Launching, and browsers."""

import contextlib
from typing import ClassVar

import sketerm_async as sk

from .common import TIMEOUT, Base, Held, Record, calls, missing, options
from .context import BrowserContext, PersistentContext
from .events import Emitter
from .page_elements import Selectors
from .requests import APIRequestContext

# No name resolves but loopback's, so no page can reach another host.
FENCE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"
_SAME = [
    *("device_scale_factor", "color_scheme", "reduced_motion", "forced_colors", "contrast"),
    *("user_agent", "locale", "accept_downloads", "storage_state", "base_url", "is_mobile"),
    *("has_touch", "offline", "geolocation", "permissions", "http_credentials", "bypass_csp"),
    *("device", "viewport", "service_workers"),
]
_RENAMED = {
    "extra_http_headers": "headers",
    "timezone_id": "timezone",
    "java_script_enabled": "javascript",
}


def page_options(given):
    if "device" not in given:
        given = {"viewport": {"width": 1280, "height": 720}} | given
    ours = options("new_context", given, _SAME, **_RENAMED)
    if "service_workers" in ours:
        ours["service_workers"] = ours["service_workers"] == "allow"
    return ours


def har_options(given):
    """Takes Playwright's options for recording out of `given`."""
    names = [name for name in given if name.startswith("record_har_")]
    har = {name.removeprefix("record_har_"): given.pop(name) for name in names}
    bodies = "omit" if har.get("omit_content") else har.get("content")
    ours = {"path": har.get("path"), "urls": har.get("url_filter"), "bodies": bodies}
    return har and ours | {"credentials": True}


@calls
class Browser(Emitter):
    all: ClassVar = []

    def __init__(self, held, raw, browser_type):
        super().__init__()
        self._held, self._raw, self.browser_type, self.contexts = held, raw, browser_type, []
        self._lax = None
        Browser.all.append(self)

    def is_connected(self):
        return self._raw.is_alive

    async def new_context(self, ignore_https_errors=None, **given):
        if ignore_https_errors:
            # Here it is an option of the browser.
            self._lax = self._lax or await self.browser_type.launch(ignore_https_errors=True)
            return await self._lax.new_context(**given)
        har = har_options(given)
        ours = page_options(given) | self.browser_type._selectors._options
        context = BrowserContext(await self._raw.new_context(**ours), self, ours)
        self.contexts.append(context)
        await context._follow(context._raw)
        if har:
            await context._hold(context._raw.record_har(**har))
        self._emit("context", context)
        return context

    async def new_page(self, **given):
        page = await (await self.new_context(**given)).new_page()
        page._owns_context = True
        return page

    async def close(self, reason=None):
        if self._lax:
            await self._lax.close()
        for context in list(self.contexts):
            await context.close()
        await self._raw.aclose()
        await self._held.release()


@calls
class BrowserType(Base):
    name = "chromium"

    def __init__(self, selectors):
        self._selectors = selectors

    async def launch(self, args=(), **given):
        ours = options("launch", given, ["headless", "ignore_https_errors"])
        limits = {"timeout": TIMEOUT, "start_timeout": 60}
        held = Held(sk.open_browser(**limits | ours, extra_args=[FENCE, *args]))
        return Browser(held, await held.ready, self)

    async def launch_persistent_context(self, user_data_dir, **given):
        names = given.keys() & {"args", "headless", "ignore_https_errors"}
        launching = {name: given.pop(name) for name in names}
        ours = page_options(given) | {"profile_dir": user_data_dir}
        browser = await self.launch(**launching)
        context = PersistentContext(await browser._raw.new_page(**ours), browser, ours)
        await context._follow(context._raw)
        return context


class Devices:
    """A device is one option here, and its parts cannot be read."""

    class Device(dict):
        def __missing__(self, key):
            missing("the parts of a device")

    def __getitem__(self, name):
        return self.Device(device=name)


class Playwright(Base):
    def __init__(self):
        self.selectors, self.devices = Selectors(), Devices()
        self.chromium = BrowserType(self.selectors)
        self.request = Record(new_context=self._request_context)
        self._browser = None

    async def _request_context(self, **given):
        """API requests go through a browser's context."""
        names = given.keys() & {"timeout", "max_redirects", "fail_on_status_code"}
        defaults = {name: given.pop(name) for name in names}
        self._browser = self._browser or await self.chromium.launch()
        return APIRequestContext(await self._browser.new_context(**given), **defaults)


@contextlib.asynccontextmanager
async def async_playwright():
    playwright = Playwright()
    try:
        yield playwright
    finally:
        if playwright._browser:
            await playwright._browser.close()
