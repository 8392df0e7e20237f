"""Handles. That of an element is a pinned locator."""

from .common import Base, Wording, calls
from .elements import Element
from .locators import Querying
from .values import InPage, arguments, theirs


@calls
class JSHandle(Base, InPage):
    def __init__(self, raw, page):
        self._argument, self._page = raw, page

    def __str__(self):
        return self._argument.description

    def as_element(self):
        return None

    async def json_value(self):
        return theirs(await self._argument.value())

    async def evaluate(self, expression, arg=None):
        return theirs(await self._argument.evaluate(expression, *arguments(arg)))

    async def evaluate_handle(self, expression, arg=None):
        raw = await self._argument.evaluate_handle(expression, *arguments(arg))
        return await self._page._handle(raw)

    async def get_property(self, name):
        return await self._page._handle(await self._argument.member(name))

    async def get_properties(self):
        members = await self._argument.members()
        return {name: await self._page._handle(raw) for name, raw in members.items()}

    async def dispose(self):
        await self._argument.aclose()


@calls
class ElementHandle(Element, Querying, InPage):
    def __init__(self, raw, page):
        self._raw = self._argument = raw
        self._page = page

    def __str__(self):
        return Wording(repr(self._raw))

    def as_element(self):
        return self

    async def dispose(self):
        """A pinned locator holds nothing."""

    async def content_frame(self):
        return self._page._frame(await self._raw.content_frame())

    async def owner_frame(self):
        return self._page._frame(await self._raw.owner_frame())

    async def wait_for_element_state(self, state, **given):
        state = "steady" if state == "stable" else state
        await self._raw.wait_for(state, **self._options("wait_for_element_state", given))
