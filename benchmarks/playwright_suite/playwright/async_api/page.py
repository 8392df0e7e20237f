"""A page's life, navigation, waits, media, clock and storage."""

import asyncio
import contextlib
import functools
import tempfile
from pathlib import Path

import sketerm_async as sk

from .common import TIMEOUT, Base, Error, TimeoutError, calls, limit, options, seconds
from .events import ConsoleMessage, error_of
from .hooks import Hooks
from .page_elements import PageElements
from .requests import listed


def response_or_error(navigation):
    """Playwright raises for a load that brought no response, or did not finish."""
    has_response = navigation.outcome in ("page", "http_error")
    if navigation.outcome == "pending" or (has_response and not navigation.settled):
        raise TimeoutError(f"not settled: {navigation.cause}")
    if not (has_response or navigation.ok):
        raise Error(f"{navigation.outcome}: {navigation.cause} {navigation.url}")
    return navigation.response()


@calls
class Clock(Base):
    def __init__(self, raw):
        self._raw = raw

    async def install(self, time=None):
        await self._raw.install(time)

    async def pause_at(self, time):
        await self._raw.pause_at(time)

    async def resume(self):
        await self._raw.resume()

    async def set_fixed_time(self, time):
        await self._raw.set_fixed_time(time)

    async def set_system_time(self, time):
        await self._raw.set_time(time)

    async def run_for(self, ticks):
        await self._raw.run_for(self._seconds(ticks))

    async def fast_forward(self, ticks):
        await self._raw.fast_forward(self._seconds(ticks))

    @staticmethod
    def _seconds(ticks):
        """From milliseconds, or from text such as "01:30"."""
        if not isinstance(ticks, str):
            return seconds(ticks)
        parts = ticks.split(":")
        if len(parts) > 3 or not all(map(str.isdigit, parts)):
            return ticks
        return functools.reduce(lambda total, part: total * 60 + int(part), parts, 0)


@calls
class WebStorage(Base):
    def __init__(self, raw):
        self._raw = raw

    async def get_item(self, name):
        return await self._raw.get(name)

    async def set_item(self, name, value):
        await self._raw.set(name, value)

    async def remove_item(self, name):
        await self._raw.remove(name)

    async def clear(self):
        await self._raw.clear()

    async def items(self):
        return listed((await self._raw.items()).items())


@calls
class Page(Hooks, PageElements):
    def __init__(self, raw, context):
        super().__init__(raw, context)
        self.context, self.workers = context, []
        self.viewport_size = context._options.get("viewport")
        self._opener = self._choosers = None
        self._owns_context = False
        self._cursors = {"console": 0, "errors": 0}

    def __repr__(self):
        return f"<Page url={self.url!r}>"

    url = property(lambda self: self._raw.url)
    clock = functools.cached_property(lambda self: Clock(self._raw.clock))
    local_storage = functools.cached_property(lambda self: WebStorage(self._raw.local_storage))
    session_storage = functools.cached_property(lambda self: WebStorage(self._raw.session_storage))

    def is_closed(self):
        return self._raw.is_closed

    async def close(self, reason=None, **given):
        options("close", given)
        await self._raw.aclose()
        if self._owns_context:
            await self.context.close()

    async def opener(self):
        return None if self._opener is None or self._opener.is_closed() else self._opener

    async def title(self):
        return self._raw.title

    async def bring_to_front(self):
        await self._raw.bring_to_front()

    async def goto(self, url, **given):
        return await self._load(functools.partial(self._raw.goto, url), given)

    async def reload(self, **given):
        return await self._load(self._raw.reload, given)

    async def go_back(self, **given):
        # At either end of the history Playwright returns None.
        with contextlib.suppress(sk.NotFoundError):
            return await self._load(self._raw.back, given)

    async def go_forward(self, **given):
        with contextlib.suppress(sk.NotFoundError):
            return await self._load(self._raw.forward, given)

    async def set_content(self, html, **given):
        await self._raw.set_content(html, **self._load_options(given))

    async def wait_for_timeout(self, timeout):
        await asyncio.sleep(seconds(timeout))

    async def wait_for_load_state(self, state="load", **given):
        await self._raw.wait_for(state=state, **self._load_options(given))

    async def wait_for_url(self, url, wait_until="load", timeout=None):
        matches = self._matcher(url)
        if not matches(self.url):
            await self.wait_for_event("navigation", lambda event: matches(event.url), timeout)
        await self.wait_for_load_state(wait_until, timeout=timeout)

    @contextlib.asynccontextmanager
    async def expect_navigation(self, url=None, wait_until="load", timeout=None):
        matches, before = self._matcher(url or "**"), self._raw.navigation
        async with self.expect_event("navigation", lambda e: matches(e.url), timeout) as info:
            yield info
        await self.wait_for_load_state(wait_until, timeout=timeout)
        after, info.value = self._raw.navigation, asyncio.get_running_loop().create_future()
        if after.seq != before.seq and not after.ok and after.outcome != "http_error":
            raise Error(f"{after.outcome}: {after.cause}")
        response = None if after.seq == before.seq else await after.response()
        info.value.set_result(self.context._response(response))

    def expect_request(self, url_or_predicate, timeout=None):
        return self.expect_event("request", self._about(url_or_predicate), timeout)

    def expect_response(self, url_or_predicate, timeout=None):
        return self.expect_event("response", self._about(url_or_predicate), timeout)

    def expect_request_finished(self, predicate=None, timeout=None):
        return self.expect_event("requestfinished", predicate, timeout)

    def expect_popup(self, predicate=None, timeout=None):
        return self.expect_event("popup", predicate, timeout)

    def expect_download(self, predicate=None, timeout=None):
        return self.expect_event("download", predicate, timeout)

    def expect_websocket(self, predicate=None, timeout=None):
        return self.expect_event("websocket", predicate, timeout)

    def expect_worker(self, predicate=None, timeout=None):
        return self.expect_event("worker", predicate, timeout)

    async def requests(self):
        return [self.context._request(each) for each in await self._raw.requests()]

    async def console_messages(self, filter=None):
        log = await self._log("console", filter)
        return [ConsoleMessage(each, self) for each in log if not each.thrown]

    async def page_errors(self, filter=None):
        return [error_of(each) for each in await self._log("errors", filter) if each.thrown]

    async def clear_console_messages(self):
        self._cursors["console"] = (await self._raw.console()).cursor

    async def clear_page_errors(self):
        self._cursors["errors"] = (await self._raw.console()).cursor

    async def set_viewport_size(self, viewport_size):
        await self._raw.resize(viewport_size["width"], viewport_size["height"])
        self.viewport_size = viewport_size

    async def pdf(self, path=None, **given):
        ours = options("pdf", given, ["landscape"], print_background="background")
        with tempfile.TemporaryDirectory() as folder:
            await self._raw.pdf(path := path or Path(folder, "page.pdf"), **ours)
            return await asyncio.to_thread(Path(path).read_bytes)

    def _listening(self, name):
        if name == "filechooser" and not self._choosers:
            self._choosers = self._file_choosers(functools.partial(self._emit, name))
            self._held.append(self._choosers)
        self.context._listening(name)

    def _log(self, cursor, chosen):
        is_recent = chosen == "since-navigation"
        return self._raw.console(since=self._cursors[cursor], this_document=is_recent)

    def _matcher(self, url):
        return sk.url_matcher(url, base_url=self.context._options.get("base_url"))

    def _about(self, wanted):
        """A function gets the request or the response, and anything else is for its URL."""
        return wanted if callable(wanted) else lambda each: self._matcher(wanted)(each.url)

    def _load_options(self, given):
        context = self.context
        timeouts = (
            *(given.get("timeout"), self._navigation_timeout, self._own_timeout),
            *(context._navigation_timeout, context._own_timeout),
        )
        chosen = limit(next((each for each in timeouts if each is not None), None)) or TIMEOUT
        return options("goto", given, ["wait_until", "referer"]) | {"timeout": chosen}

    async def _load(self, method, given):
        navigation = await method(**self._load_options(given))
        return self.context._response(await response_or_error(navigation))
