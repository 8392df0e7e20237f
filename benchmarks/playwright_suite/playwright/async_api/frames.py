"""Frames, and what a page shares with one."""

import contextlib
import functools

from .common import Record, calls, missing, options, seconds
from .locators import Querying
from .values import arguments, theirs

BY_SELECTOR = (
    *("click", "dblclick", "hover", "tap", "fill", "type", "press", "check", "uncheck"),
    *("set_checked", "focus", "select_option", "set_input_files", "dispatch_event"),
    *("inner_text", "inner_html", "text_content", "input_value", "get_attribute"),
    *("is_visible", "is_hidden", "is_enabled", "is_disabled", "is_checked", "is_editable"),
)


@calls
class Document(Querying):
    """`_raw` is the library's page or frame."""

    def _timed(self, timeout):
        return options("", {"timeout": self._page._timeout if timeout is None else timeout})

    async def content(self):
        return await self._raw.html()

    async def evaluate(self, expression, arg=None):
        return theirs(await self._raw.evaluate(expression, *arguments(arg)))

    async def evaluate_handle(self, expression, arg=None):
        raw = await self._raw.evaluate_handle(expression, *arguments(arg))
        return await self._page._handle(raw)

    async def wait_for_function(self, expression, arg=None, polling="raf", timeout=None):
        ours = self._timed(timeout)
        if polling != "raf":
            ours["interval"] = polling if isinstance(polling, str) else seconds(polling)
        value = await self._raw.wait_for_function(expression, *arguments(arg), **ours)

        async def json_value():
            return theirs(value)

        return Record(json_value=json_value)

    async def add_script_tag(self, type=None, **source):
        if type not in (None, "module"):
            missing("option add_script_tag(type=)")
        return self._page._element(await self._raw.add_script_tag(module=bool(type), **source))

    async def add_style_tag(self, **source):
        return self._page._element(await self._raw.add_style_tag(**source))

    async def drag_and_drop(self, source, target, strict=None, **given):
        await self._one(source, strict).drag_to(self._one(target, strict), **given)


def _by_selector(name):
    async def method(self, selector, *args, strict=None, **given):
        return await getattr(self._one(selector, strict), name)(*args, **given)

    return method


for _name in BY_SELECTOR:
    setattr(Document, _name, _by_selector(_name))


@calls
class Frame(Document):
    def __init__(self, raw, page):
        self._raw = raw
        self._page = self.page = page

    url = property(lambda self: self._raw.url)
    name = property(lambda self: self._raw.name)
    parent_frame = property(lambda self: self._page._frame(self._raw.parent))
    child_frames = property(lambda self: [self._page._frame(each) for each in self._raw.children])

    def is_detached(self):
        return self._raw.is_detached

    async def frame_element(self):
        return self._page._element(await self._raw.element())

    async def title(self):
        return await self._raw.title()

    async def set_content(self, html, wait_until="load", timeout=None):
        await self._raw.set_content(html, wait_until=wait_until, **self._timed(timeout))

    async def wait_for_load_state(self, state="load", timeout=None):
        await self._raw.wait_for(state=state, **self._timed(timeout))

    async def goto(self, url, wait_until="load", timeout=None):
        load = functools.partial(self._raw.goto, url)
        return await self._page._load(load, {"wait_until": wait_until, "timeout": timeout})

    @contextlib.asynccontextmanager
    async def expect_navigation(self, wait_until="load", timeout=None):
        def is_ours(response):
            return response.frame is self and response.request.is_navigation_request()

        async with (
            self._page.expect_event("framenavigated", lambda frame: frame is self, timeout),
            self._page.expect_event("response", is_ours, timeout) as info,
        ):
            yield info
        await self.wait_for_load_state(wait_until, timeout)
