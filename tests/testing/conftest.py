"""A browser and a web to fill with pages: the engine's, or the scripted server's."""

import pytest

from sketerm_async._wire.tool_schemas import TOOLS
from sketerm_async.testing import ScriptedSketerm
from sketerm_async.testing._schemas import check_result


class RealWeb:
    def __init__(self, browser, site):
        self.browser = browser
        self.url = site.url
        self.redirect = site.redirect
        self._site = site

    def add(self, path, body, **response):
        return self._site.add(path, body, **response)

    def file(self, path, data):
        return self._site.add(path, data, content_type="application/octet-stream")

    def failure(self, path):
        return self._site.add(path, lambda request: None)

    def endless(self, path):
        return self._site.gate(path).url

    async def fetch(self, page, url, **options):
        code = "(url, options) => fetch(url, options).then(r => r.text()).then(() => 0, () => 0)"
        await page.evaluate(code, url, options)


class ScriptedWeb:
    def __init__(self, browser, server):
        self.browser = browser
        self._server = server

    def url(self, path="/", host="127.0.0.1"):
        return f"http://{host}:8000{path}"

    def add(self, path, body, **response):
        self._server.add_page(self.url(path), body, **response)
        return self.url(path)

    def file(self, path, data):
        return self.add(path, data, content_type="application/octet-stream")

    def redirect(self, path, to):
        self._server.add_redirect(self.url(path), to)
        return self.url(path)

    def failure(self, path):
        self._server.add_failure(self.url(path))
        return self.url(path)

    def endless(self, path):
        return self.add(path, "", delay=3600)

    async def fetch(self, page, url, **options):
        self._server.tabs[page.handle].fetch(url, **options)


class CheckedSketerm(ScriptedSketerm):
    """Holds its own answers to Sketerm's schemas, as `tests/conftest.py` does the engine's."""

    async def _play(self, call):
        facts = await super()._play(call)
        if call.tool.startswith("web_") and call.tool in TOOLS:
            check_result(call.tool, facts)
        return facts


@pytest.fixture(params=["engine", "scripted engine", "scripted", "scripted serial"])
async def web(request, browser, site):
    if request.param == "engine":
        yield RealWeb(browser, site)
        return
    backend = "chromium" if request.param == "scripted engine" else "sketerm"
    server = CheckedSketerm(backend=backend, concurrent="serial" not in request.param)
    async with server.connect() as scripted:
        yield ScriptedWeb(scripted, server)
