"""What a locator and an element handle share: acting on an element and asking about it."""

from .common import Base, calls, options
from .values import arguments, theirs, uploads

POINTER = ("modifiers", "position", "force", "wait_until")


def screenshot_options(given):
    ours = options("screenshot", given, ["full_page", "quality", "clip", "mask"], type="format")
    return ours | {"mask": [locator._raw for locator in ours.get("mask", ())]}


@calls
class Element(Base):
    """`_raw` is the library's locator, and `_page` the adapter's page."""

    def _options(self, where, given, same=(), **renamed):
        timeout = self._page._timeout if given.get("timeout") is None else given["timeout"]
        return options(where, given | {"timeout": timeout}, same, **renamed)

    async def click(self, scroll=None, **given):
        same = [*POINTER, "button", "delay", "steps", "trial"]
        ours = self._options("click", given, same, click_count="count")
        await self._raw.click(scroll=scroll != "none", **ours)

    async def dblclick(self, **given):
        ours = self._options("dblclick", given, [*POINTER, "button", "delay"])
        await self._raw.double_click(**ours)

    async def hover(self, **given):
        await self._raw.hover(**self._options("hover", given, ["modifiers", "position", "force"]))

    async def tap(self, **given):
        await self._raw.tap(**self._options("tap", given, POINTER))

    async def fill(self, value, **given):
        await self._raw.fill(value, **self._options("fill", given))

    async def clear(self, **given):
        await self._raw.clear(**self._options("clear", given))

    async def type(self, text, **given):
        await self._raw.type(text, **self._options("type", given, ["delay", "wait_until"]))

    press_sequentially = type

    async def press(self, key, **given):
        await self._raw.press(key, **self._options("press", given, ["wait_until"]))

    async def set_checked(self, checked, **given):
        ours = self._options("check", given, ["position", "force", "trial"])
        await self._raw.check(checked, **ours)

    async def check(self, **given):
        await self.set_checked(True, **given)

    async def uncheck(self, **given):
        await self.set_checked(False, **given)

    async def focus(self, **given):
        await self._raw.focus(**self._options("focus", given))

    async def blur(self, **given):
        await self._raw.blur(**self._options("blur", given))

    async def select_text(self, **given):
        await self._raw.select_text(**self._options("select_text", given))

    async def scroll_into_view_if_needed(self, **given):
        await self._raw.scroll_into_view(**self._options("scroll_into_view_if_needed", given))

    async def select_option(self, value=None, **given):
        ours = self._options("select_option", given, ["index", "label", "wait_until"])
        is_none = value is None and not {"index", "label"} & ours.keys()
        await self._raw.select([] if is_none else value, **ours)
        return await self._raw.values() if await self._raw.count() else None

    async def set_input_files(self, files, **given):
        await self._raw.upload(uploads(files), **self._options("set_input_files", given))

    async def dispatch_event(self, type, event_init=None, **given):
        ours = self._options("dispatch_event", given)
        await self._raw.dispatch_event(type, *arguments(event_init), **ours)

    async def inner_text(self, **given):
        return await self._raw.text(**self._options("inner_text", given))

    async def text_content(self, **given):
        return await self._raw.text_content(**self._options("text_content", given))

    async def inner_html(self, **given):
        return await self._raw.inner_html(**self._options("inner_html", given))

    async def input_value(self, **given):
        return await self._raw.value(**self._options("input_value", given))

    async def get_attribute(self, name, **given):
        return await self._raw.attribute(name, **self._options("get_attribute", given))

    async def bounding_box(self, **given):
        box = await self._raw.box(**self._options("bounding_box", given))
        return box and box._asdict()

    async def is_visible(self, timeout=None):
        """Playwright ignores this timeout."""
        return await self._raw.is_visible()

    async def is_hidden(self, timeout=None):
        return await self._raw.is_hidden()

    async def is_enabled(self, **given):
        return await self._raw.is_enabled(**self._options("is_enabled", given))

    async def is_disabled(self, **given):
        return await self._raw.is_disabled(**self._options("is_disabled", given))

    async def is_checked(self, **given):
        return await self._raw.is_checked(**self._options("is_checked", given))

    async def is_editable(self, **given):
        return await self._raw.is_editable(**self._options("is_editable", given))

    async def screenshot(self, path=None, **given):
        return (await self._raw.screenshot(path, **screenshot_options(given))).data

    async def evaluate(self, expression, arg=None, **given):
        ours = self._options("evaluate", given)
        return theirs(await self._raw.evaluate(expression, *arguments(arg), **ours))

    async def evaluate_handle(self, expression, arg=None, **given):
        ours = self._options("evaluate_handle", given)
        raw = await self._raw.evaluate_handle(expression, *arguments(arg), **ours)
        return await self._page._handle(raw)
