"""What someone who comes from Playwright reaches for, or trips over."""

import dataclasses
import datetime
import json
from typing import Literal

import anyio
import attrs
import pytest

from sketerm_async import FailedError, InvalidArgsError, SketermTimeoutError, start_pool
from sketerm_async._browser.base.structuring import structure


@attrs.frozen
class Item:
    name: str
    price: float
    tags: tuple[str, ...] = ()
    count: int | None = None


@dataclasses.dataclass
class Order:
    items: list[Item]
    day: datetime.date
    state: Literal["open", "sent"] = "open"


async def test_a_value_becomes_the_callers_type(any_browser):
    page = await any_browser.new_page()
    script = "({day: '2030-01-02', items: [{name: 'Tea', price: 2, tags: ['a'], more: 1}]})"
    order = Order([Item("Tea", 2.0, ("a",))], datetime.date(2030, 1, 2))
    assert await page.evaluate(script, into=Order) == order
    with pytest.raises(FailedError, match=r"expected float, found str @ \$\[0\]\.price"):
        await page.evaluate("[{name: 'Tea', price: '2'}]", into=list[Item])


@pytest.mark.parametrize(
    ("value", "into"),
    [
        ("3", int),
        (2.5, int),
        (True, int),
        (None, str),
        (3, str),
        ("false", bool),
        ("abc", list[str]),
        ("abc", tuple[str, ...]),
        ({"a": 1}, set[str]),
        ("3", int | None),
        ({"price": 1}, Item),
        (None, Item),
        ([1, 2, 3], tuple[int, int]),
    ],
)
def test_nothing_is_coerced(value, into):
    with pytest.raises(FailedError, match="does not fit"):
        structure(value, into)


def test_collections_keep_their_kind():
    assert structure([1, "a"], tuple[int, str]) == (1, "a")
    assert structure([1, 1], frozenset[int]) == frozenset([1])
    assert structure({"a": [1.0]}, dict[str, list[int]]) == {"a": [1]}


async def test_content_is_set_and_a_function_awaited(any_browser):
    page = await any_browser.new_page()
    await page.set_content("<p>Hi</p><script>setTimeout(() => self.ready = [], 50)</script>")
    assert await page.wait_for_function("self.ready") == []
    assert await page.locator("p").text() == "Hi"
    with pytest.raises(SketermTimeoutError):
        await page.wait_for_function("(n) => n > 1", 1, timeout=0.1)


async def test_both_spellings_of_an_idle_network_work_everywhere(any_browser, site):
    url = site.add("/", "<a href=/?next>Next</a>")
    page = await any_browser.new_page(url, wait_until="networkidle")
    await page.wait_for(state="networkidle")
    assert (await page.click("a", wait_until="networkidle")).navigation.settled


async def test_a_selector_is_not_typed_unnoticed(browser, site):
    page = await browser.new_page(site.add("/", "<input id=q>"))
    with pytest.raises(InvalidArgsError, match="selector"):
        await page.type("#q")
    await page.focus("#q")
    await page.type("#tag")
    with pytest.warns(UserWarning, match="selector"):
        await page.type("#q")
    assert await page.locator("#q").value() == "#tag#q"


async def test_a_pool_is_started_in_one_task_and_closed_in_another(site):
    pool = await start_pool(concurrency=1)
    assert (await pool.fetch(site.add("/", "home"))).ok
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(pool.aclose)
    assert pool.statistics().browsers == 0


async def test_evidence_has_the_console(any_browser, site, tmp_path):
    page = await any_browser.new_page(site.add("/", "<script>console.warn('careful')</script>"))
    await page.evidence(tmp_path, parts=["console"])
    console = json.loads((tmp_path / "evidence.json").read_text())["console"]
    assert {"level": "warn", "text": "careful"} in console["messages"]
