"""The keyboard, the mouse and the touch screen."""

from .common import Base, calls, options


class Device(Base):
    def __init__(self, raw):
        self._raw = raw


@calls
class Keyboard(Device):
    async def down(self, key):
        await self._raw.down(key)

    async def up(self, key):
        await self._raw.up(key)

    async def press(self, key, **given):
        await self._raw.press(key, **options("keyboard.press", given))

    async def insert_text(self, text):
        await self._raw.insert_text(text)

    async def type(self, text, **given):
        await self._raw.type(text, **options("keyboard.type", given, ["delay"]))


@calls
class Mouse(Device):
    async def move(self, x, y, **given):
        await self._raw.move(x, y, **options("mouse.move", given, ["steps"]))

    async def down(self, **given):
        await self._raw.down(**options("mouse.down", given, ["button"]))

    async def up(self, **given):
        await self._raw.up(**options("mouse.up", given, ["button"]))

    async def click(self, x, y, **given):
        ours = options("mouse.click", given, ["button"], click_count="count")
        await self._raw.click(x, y, **ours)

    async def dblclick(self, x, y, **given):
        await self._raw.double_click(x, y, **options("mouse.dblclick", given, ["button"]))

    async def wheel(self, delta_x, delta_y):
        await self._raw.wheel(dx=delta_x, dy=delta_y)


@calls
class Touchscreen(Device):
    async def tap(self, x, y):
        await self._raw.tap_at(x, y)
