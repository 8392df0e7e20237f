"""What locators match."""

import re

import anyio
import pytest

from sketerm_async import AmbiguousMatchError, InvalidArgsError

SHOP = """<!doctype html><h1>Shop</h1><h2>Basket</h2>
<input placeholder="Search the shop"><span id=q>Coupon</span><input aria-labelledby=q value=FREE>
<ul><li>Milk <input type=checkbox checked aria-label=Got> <button>Remove</button>
<li>Oat milk <input type=checkbox aria-label=Got> <button>Remove</button>
<li>Tea <a href=/tea>Details</a></ul>
<button>Save</button><button disabled>Save all</button><button hidden>Save</button>"""


@pytest.fixture
async def page(any_browser, site):
    return await any_browser.new_page(site.add("/", SHOP))


async def test_each_way_to_find_an_element(page):
    assert await page.get_by_role("heading", level=2).text() == "Basket"
    assert await page.get_by_label("coupon").value() == "FREE"
    assert await page.get_by_placeholder("search").is_enabled()
    assert await page.get_by_text("Details").attribute("href") == "/tea"
    assert await page.locator("ul > li").count() == 3
    assert await page.get_by_role("checkbox", checked=True).count() == 1
    assert await page.get_by_role("button", name=re.compile("^save", re.IGNORECASE)).count() == 2


async def test_a_whole_name_wins_and_a_tie_is_refused(page):
    assert await page.get_by_role("button", name="save").text() == "Save"
    assert await page.get_by_role("button", name="save", exact=True).count() == 0
    with pytest.raises(AmbiguousMatchError, match=r"Milk.*Oat milk") as caught:
        await page.get_by_role("button", name="Remove").click()
    assert len(caught.value.details["candidates"]) == 2


async def test_chains_filters_and_places(page):
    rows = page.get_by_role("listitem")
    milk = rows.filter(has_text="milk")
    assert [await row.get_by_label("Got").is_checked() for row in await milk.all()] == [True, False]
    assert await milk.filter(has_not_text="oat").get_by_role("button").count() == 1
    assert await rows.filter(has=page.get_by_role("link")).texts() == ["Tea Details"]
    assert await rows.nth(-1).text() == await rows.last.text() == "Tea Details"
    assert await rows.nth(3).count() == 0
    assert (await rows.last.snapshot()).nodes[0].role == "listitem"


async def test_a_wait_lets_other_calls_pass(page):
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(page.get_by_text("Saved").wait_for)
        tasks.start_soon(page.get_by_role("listitem").wait_for, "detached")
        await anyio.wait_all_tasks_blocked()
        await page.evaluate("document.querySelector('ul').outerHTML = '<p>Saved'")


async def test_a_bad_selector_is_refused_at_once(page):
    with pytest.raises(InvalidArgsError, match="not a valid CSS"):
        await page.click("li[")
    with pytest.raises(InvalidArgsError):
        await page.get_by_role("buton").click()
