"""One program on the engine and on the scripted engine: the same calls, and the same results."""

import pytest

from sketerm_async import NetworkPolicy, NotFoundError, PageClosedError, open_pool
from sketerm_async._browser.base.faces import core_of
from sketerm_async.agents import BrowserTools, Secret
from sketerm_async.testing import ScriptedSketerm
from tests.testing.conftest import ScriptedWeb
from tests.testing.test_same_behaviour import ARTICLE, FORM, outline

PAGES = {
    "/": ARTICLE,
    "/form": FORM,
    "/done": "<title>Done</title><a href=/ target=_blank>Home</a>",
}


async def program(browser, url):
    cookie = {"name": "a", "value": "1", "domain": "127.0.0.1", "path": "/"}
    async with browser.open_context() as context, context.open_page(url("/")) as page:
        with pytest.raises(NotFoundError):
            await page.back()
        article = await page.read()
        yield article.title, article.markdown, article.links, page.navigation.status
        yield await page.extract({"item": "main", "fields": {"title": "h1"}})
        yield (await page.evidence(parts=["screenshot"])).missing
        await context.add_cookies([cookie])
        yield await page.cookies(), await page.evaluate("document.title")
        await page.goto(url("/form"), wait_until="settled")
        await page.get_by_label("Email").fill("a@b.test")
        await page.get_by_label("Password").fill("hunter2")
        yield [(field.name, field.value) for field in await page.form_fields()]
        yield outline((await page.snapshot()).find_all(role="button"))
        result = await page.press("Enter")
        await page.wait_for(url="/done")
        yield result.navigation.url, page.url, page.title, await page.dialogs()
        async with page.expect_popup() as popup:
            await page.click("a")
        yield popup.value.title, len(await context.pages())
        picture = await page.screenshot(clip=(0, 0, 40, 30), format="jpeg")
        yield picture.width, picture.height, picture.format, await page.resize(200, 100)
    with pytest.raises(PageClosedError):
        await popup.value.read()


async def recorded(browser, url):
    tools = []

    def watch(page, arguments, ordered, send):
        tools.append(arguments.tool)
        return send

    core_of(browser).watchers.append(watch)
    try:
        return [each async for each in program(browser, url)], tools
    finally:
        core_of(browser).watchers.remove(watch)


@pytest.fixture
def server(site):
    server = ScriptedSketerm(backend="chromium")
    for path, html in PAGES.items():
        server.add_page(site.add(path, html), html)
    return server


async def test_a_program_makes_the_same_calls_and_gets_the_same_results(browser, site, server):
    async with server.connect() as scripted:
        assert await recorded(scripted, site.url) == await recorded(browser, site.url)
    assert not server.tabs


async def test_a_pool_gets_the_same_results(site, server):
    async def fetched(**options):
        async with open_pool(**options) as pool:
            results = [await pool.fetch(site.url(path)) for path in PAGES]
        return [(each.outcome, each.title, each.markdown, each.links) for each in results[::2]]

    assert await fetched(connect=server.connect) == await fetched()
    assert len(server.calls_to("web_visit")) == len(PAGES)


async def test_an_agents_tools_work_on_it(server):
    policy = NetworkPolicy(allow_hosts=["127.0.0.1"], allow_private_addresses=True)
    secrets = {"key": Secret("hunter2", hosts=["127.0.0.1"])}
    async with (
        server.connect() as browser,
        BrowserTools(browser, policy=policy, secrets=secrets) as tools,
    ):
        await tools.open(ScriptedWeb(browser, server).add("/form", FORM))
        assert "(7 chars)" in await tools.fill_secret("key", name="Email")
        assert "done" in await tools.click(name="Send")
