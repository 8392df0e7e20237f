"""Locators, pools and crawls on the scripted server. Locators do the same as on Chromium."""

import re

import pytest

from sketerm_async import (
    AmbiguousMatchError,
    NotFoundError,
    SketermTimeoutError,
    crawl,
    expect,
    open_pool,
)
from sketerm_async.testing import ScriptedSketerm

FORM = """<title>Order</title><h2>Order</h2><form action=/done>
<label>Name <input name=n placeholder="Your name"></label>
<label>Size <select name=s><option value=1>Small<option value=2>Large</select></label>
<ul><li>Milk <label><input type=checkbox name=m value=y>Gift</label>
<li data-testid=eggs>Eggs <label><input type=checkbox name=e value=y>Gift</label></ul>
<button disabled>Save all</button><button>Save</button></form><p hidden>Gone</p>"""


@pytest.fixture(params=["scripted", "engine"])
def order(request, scripted_sketerm, scripted_browser, browser, site):
    url = site.add("/", FORM)
    site.add("/done", "<title>Done</title>")
    scripted_sketerm.add_page(url, FORM)
    scripted_sketerm.add_page(site.url("/done"), "<title>Done</title>")
    return (scripted_browser if request.param == "scripted" else browser), url


async def test_a_form_is_found_filled_and_sent(order):
    page = await order[0].new_page(order[1])
    await page.get_by_label("name").fill("An")
    await page.get_by_placeholder("Your name").type("n")
    await page.get_by_role("combobox").select("Large")
    await page.get_by_role("listitem").filter(has_text="eggs").get_by_label("Gift").check()
    await expect(page.get_by_test_id("eggs").locator("input")).to_be_checked()
    await expect(page.get_by_role("heading", level=2, name=re.compile("^Ord"))).to_have_count(1)
    await expect(page.locator("li")).to_contain_text(["Milk", "Eggs"])
    await expect(page.locator("//button").first).to_be_disabled()
    await expect(page.get_by_text("Gone")).to_be_hidden()
    assert await page.get_by_role("checkbox", checked=True).attribute("name") == "e"
    result = await page.get_by_role("button", name="save").click()
    assert (result.target, result.navigation.status, page.title) == ('button "Save"', 200, "Done")
    assert page.url.endswith("/done?n=Ann&s=2&e=y")


async def test_what_cannot_be_done_raises_the_same(order):
    page = await order[0].new_page(order[1])
    with pytest.raises(AmbiguousMatchError):
        await page.get_by_label("Gift").check()
    for locator, check in (("nav", "attached"), ("p", "visible"), ("[disabled]", "enabled")):
        with pytest.raises(SketermTimeoutError) as caught:
            await page.click(locator, timeout=1)
        assert caught.value.details["check"] == check
    with pytest.raises(NotFoundError, match="Small"):
        await page.select("select", "Huge")


async def test_a_pool_and_a_crawl(scripted_sketerm):
    scripted_sketerm.add_page("https://a.test/", "<h1>Home</h1><p><a href=/b>The other page</a>")
    scripted_sketerm.add_page("https://a.test/b", "<h1>B</h1><p>Text</p>")
    async with open_pool(connect=scripted_sketerm.connect) as pool:
        assert "Text" in (await pool.fetch("https://a.test/b")).markdown
    async with crawl(["https://a.test/"], connect=scripted_sketerm.connect) as results:
        found = {result.url: result.ok async for result in results}
    assert found == {"https://a.test/": True, "https://a.test/b": True}


@pytest.mark.parametrize("backend", ["sketerm", "chromium"])
async def test_a_crawl_reads_robots_txt_and_sitemaps(backend):
    server = ScriptedSketerm(backend=backend)
    rules = "User-agent: *\nDisallow: /b\nSitemap: https://a.test/map"
    server.add_page("https://a.test/robots.txt", rules, content_type="text/plain")
    server.add_redirect("https://a.test/map", "/map.txt")
    server.add_page("https://a.test/map.txt", "https://a.test/c", content_type="text/plain")
    server.add_page("https://a.test/", "<h1>Home</h1><p><a href=/b>The other page</a>")
    server.add_page("https://a.test/c", "<h1>Only in the sitemap</h1>")
    options = {"connect": server.connect, "sitemaps": True, "render": "auto"}
    async with crawl("https://a.test/", **options) as results:
        found = {result.url[14:]: result.outcome async for result in results}
    assert found == {"/": "page", "/b": "robots", "/c": "page"}
