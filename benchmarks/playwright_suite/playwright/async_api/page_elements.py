"""The part of a page that deals with elements, scripts, frames and input."""

import contextlib
import inspect
from functools import cached_property

from .common import Base, EventInfo, Held, Wording, calls, options, translated
from .devices import Keyboard, Mouse, Touchscreen
from .elements import screenshot_options
from .frames import Document, Frame
from .handles import ElementHandle, JSHandle
from .values import uploads


@calls
class FileChooser(Base):
    def __init__(self, raw, page):
        self._raw, self.page, self.element = raw, page, page._element(raw.element)

    def __repr__(self):
        return Wording(repr(self._raw))

    def is_multiple(self):
        return self._raw.is_multiple

    async def set_files(self, files, **given):
        await self._raw.upload(uploads(files), **options("set_files", given))


@calls
class PageElements(Document):
    """Its subclass sets `_raw`, the library's page, and `_timeout`, in milliseconds or None."""

    _page = property(lambda self: self)
    _frames = cached_property(lambda self: {})
    _overlays = cached_property(lambda self: [])
    keyboard = cached_property(lambda self: Keyboard(self._raw.keyboard))
    mouse = cached_property(lambda self: Mouse(self._raw.mouse))
    touchscreen = cached_property(lambda self: Touchscreen(self._raw))
    main_frame = property(lambda self: self._frame(self._raw.main_frame))
    frames = property(lambda self: [self._frame(each) for each in self._raw.frames])

    def _frame(self, raw):
        return raw and self._frames.setdefault(raw, Frame(raw, self))

    def _element(self, pinned):
        return ElementHandle(pinned, self)

    async def _handle(self, raw):
        pinned = await raw.element()
        return self._element(pinned) if pinned else JSHandle(raw, self)

    def frame(self, name=None, url=None):
        with translated():
            return self._frame(self._raw.frame(name, url=url))

    async def screenshot(self, path=None, **given):
        return (await self._raw.screenshot(path, **screenshot_options(given))).data

    async def emulate_media(self, **given):
        same = ["color_scheme", "reduced_motion", "media", "forced_colors", "contrast"]
        given = {name: "default" if value == "null" else value for name, value in given.items()}
        await self._raw.emulate_media(**options("emulate_media", given, same))

    async def aria_snapshot(self, **given):
        return await self._raw.aria_snapshot(**options("aria_snapshot", given, ["depth"]))

    @contextlib.asynccontextmanager
    async def expect_file_chooser(self, timeout=None):
        info = EventInfo()
        with translated():
            async with self._raw.expect_file_chooser(**self._timed(timeout)) as pending:
                yield info
        info.value.set_result(FileChooser(pending.value, self))

    def _file_choosers(self, fire):
        """A listener is a block that ends, and so waits for its picker, as soon as it is open."""

        @contextlib.asynccontextmanager
        async def listening():
            async with contextlib.AsyncExitStack() as block:
                yield block, await block.enter_async_context(catching())

        async def hand_on(opened):
            block, pending = opened
            while True:
                await block.aclose()
                fire(FileChooser(pending.value, self))
                pending = await block.enter_async_context(catching())

        def catching():
            return self._raw.expect_file_chooser(timeout=3600)

        return Held(listening(), hand_on)

    async def add_locator_handler(self, locator, handler, times=None, no_wait_after=False):
        kinds = [each.kind for each in inspect.signature(handler).parameters.values()]
        args = [locator] if kinds and kinds[0] < inspect.Parameter.KEYWORD_ONLY else []
        block = self._raw.handle_overlay(
            locator._raw, lambda _: handler(*args), times=times, wait_until_hidden=not no_wait_after
        )
        self._overlays.append((repr(locator._raw), held := Held(block)))
        await held.ready

    async def remove_locator_handler(self, locator):
        for name, held in self._overlays:
            if name == repr(locator._raw):
                await held.release()


class Selectors(Base):
    """`playwright.selectors`."""

    def __init__(self):
        # Options for each new context.
        self._options = {}

    def set_test_id_attribute(self, name):
        self._options["test_id_attribute"] = name
