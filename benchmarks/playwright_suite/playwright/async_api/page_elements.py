"""The part of a page that deals with elements, scripts, frames and input."""

from .common import Base, calls


@calls
class PageElements(Base):
    """Its subclass sets `_raw`, the library's page, and `_timeout`, in milliseconds or None."""

    async def evaluate(self, expression, arg=None):
        return await self._raw.evaluate(expression, *(() if arg is None else (arg,)))

    async def content(self):
        return await self._raw.html()


class Selectors(Base):
    """`playwright.selectors`."""

    def __init__(self):
        # Options for each new context.
        self._options = {}
