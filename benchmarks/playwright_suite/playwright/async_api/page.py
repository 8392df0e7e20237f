"""A page's life and navigation."""

from .common import calls, options
from .page_elements import PageElements


@calls
class Page(PageElements):
    def __init__(self, raw, context):
        self._raw, self.context, self._timeout = raw, context, None

    @property
    def url(self):
        return self._raw.url

    async def title(self):
        return self._raw.title

    async def goto(self, url, **given):
        await self._raw.goto(url, **options("goto", given, ["wait_until"]))

    async def set_content(self, html, **given):
        await self._raw.set_content(html, **options("set_content", given))

    async def close(self):
        await self._raw.aclose()
