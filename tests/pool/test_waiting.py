"""What a fetch waits for, and what it says of a page that never gets there."""

import pytest

from sketerm_async import FetchOutcome, InvalidArgsError, crawl, open_pool
from sketerm_async._wire.page import settling
from sketerm_async._wire.page.wanted import parse_wanted

PROSE = f"<p>{'A page with enough to say. ' * 50}</p>"
ENDLESS = """<style>li {height: 90px} #box {height: 600px; overflow: %s}</style>
<div id=box><ul id=list></ul><div id=end style="height: 1px"></div></div><script>
const more = async () => {
  const from = list.children.length;
  if (from < 100) list.innerHTML += await (await fetch("/items?n=" + from)).text();
};
more().then(() => new IntersectionObserver(([end]) => end.isIntersecting && more()).observe(end));
</script>"""


@pytest.fixture(scope="module")
async def pool(anyio_backend):
    async with open_pool() as pool:
        yield pool


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        ("selector", [".price", "#app > ul li:nth-child(2)", "table", "my-app", "a[href='x y']"]),
        ("text", ["In stock", "Details", "$12.99", "12.99", "sold out", "Total: 3", "example.com"]),
    ],
)
def test_a_selector_is_told_from_a_text(kind, texts):
    assert [parse_wanted(text) for text in texts] == [(kind, text) for text in texts]
    assert parse_wanted("text=table") == ("text", "table")
    assert parse_wanted("css=TABLE") == ("selector", "TABLE")


@pytest.mark.parametrize("wanted", ["b.price", "only 12"])
async def test_wait_for(pool, site, wanted):
    late = "const add = () => document.querySelector('p').innerHTML += '<b class=price>Only 12'"
    url = site.add("/", f"{PROSE}<script>{late}; setTimeout(add, 700)</script>")
    result = await pool.fetch(url, wait_for=wanted)
    assert (result.ok, result.warnings, result.rendered) == (True, (), True)
    assert "Only 12" in result.markdown


async def test_what_never_comes_is_a_timeout_with_the_page(pool, site):
    result = await pool.fetch(site.add("/", PROSE), wait_for=".price", timeout=2)
    assert result.outcome is FetchOutcome.TIMEOUT
    assert result.error == "the selector '.price' did not appear in time"
    assert "enough to say" in result.markdown
    with pytest.raises(InvalidArgsError, match="wait_for"):
        await pool.fetch(site.url(), wait_for="text=")


@pytest.mark.parametrize(("overflow", "scroll"), [("visible", True), ("auto", 2)])
async def test_scrolling_an_endless_list(pool, site, overflow, scroll):
    def items(request):
        first = int(request.query["n"])
        return "".join(f"<li>Item number {n}" for n in range(first, first + 20))

    site.add("/items", items)
    below = "<p style=height:3000px>The box is out of sight from down here." * (overflow == "auto")
    result = await pool.fetch(site.add("/", ENDLESS % overflow + below), scroll=scroll)
    found = result.markdown.count("Item number"), result.warnings
    assert found == ((100, ()) if scroll is True else (60, (settling.MORE_TO_SCROLL,)))


async def test_a_crawl_counts_its_warnings(pool, site):
    site.add("/empty", "<title>App</title><div id=app></div>")
    site.add("/stuck", "<p>Loading...</p>")
    home = site.add("/", "<a href=empty>one</a> <a href=stuck>two</a>")
    async with crawl(home, pool=pool) as results:
        warned = {each.url: each.warnings async for each in results if each.warnings}
    assert warned == {
        site.url("/empty"): (settling.EMPTY,),
        site.url("/stuck"): (settling.STILL_LOADING,),
    }
    assert results.statistics().warnings == {settling.EMPTY: 1, settling.STILL_LOADING: 1}


@pytest.mark.parametrize(
    "script",
    [
        "setTimeout(() => price.textContent = 'Now 59', 900)",
        "const show = () => price.append('Now 59'); setTimeout(() => show(), 900)",
        "new Promise((go) => setTimeout(go, 900)).then(() => price.append('Now 59'))",
        "Array.from = Array.prototype.toJSON = () => 1; setTimeout('price.append(`Now 59`)', 900)",
    ],
)
async def test_a_timer_that_brings_text_is_waited_for(pool, site, script):
    url = site.add("/", f"{PROSE}<p id=price>Price: </p><script>{script}</script>")
    for _ in range(2):
        result = await pool.fetch(url)
        assert ("Now 59" in result.markdown, result.warnings) == (True, ())


async def test_a_timer_that_brought_none_is_waited_for_once(pool, site):
    script = "const tell = () => document.title = 'Late'; setTimeout(() => tell(), 2500)"
    url = site.add("/", f"<title>Early</title>{PROSE}<script>{script}</script>")
    assert [(await pool.fetch(url)).title for _ in range(2)] == ["Late", "Early"]


async def test_a_timer_too_long_to_wait_for_is_a_warning(pool, site):
    script = "setTimeout(() => document.body.append('Late'), 20000)"
    result = await pool.fetch(site.add("/", f"{PROSE}<script>{script}</script>"))
    assert result.warnings == (settling.TIMER_PENDING,)
