"""Scrolling, and collecting the rows of lists that change as they scroll."""

import re

import pytest

from sketerm_async import InvalidArgsError

# 15 elements show any of 300 items. `draw` runs as `schedule` says.
VIRTUAL = """<!doctype html><div id=box style="height:300px;overflow:auto">
<ul id=list style="position:relative;height:9000px;margin:0"></ul></div><script>
const rows = Array.from({length: 15}, () => list.appendChild(document.createElement("li")));
const draw = () => {
  const first = Math.min(Math.floor(box.scrollTop / 30), 285);
  for (let n = first; n < first + 15; n++) {
    rows[n % 15].style.cssText = `position:absolute;height:30px;top:${n * 30}px`;
    rows[n % 15].innerHTML = `<a href="/item/${n}">Item ${n >> 1}</a>`;
  }
};
box.onscroll = () => SCHEDULE(draw); draw()</script>"""
ENDLESS = """<!doctype html><ul id=list></ul><p id=end>Loading</p><script>
let count = 0;
const more = () => { for (let n = 0; n < 60; n++) list.innerHTML += `<li>Post ${count++}` };
new IntersectionObserver(([e]) => e.isIntersecting && setTimeout(more, 20)).observe(end);
more()</script>"""


@pytest.mark.parametrize(
    "schedule", ["(f => f())", "(f => setTimeout(f, 25))"], ids=["now", "late"]
)
async def test_s30_a_virtual_list_gives_each_row_once(any_browser, site, schedule):
    page = await any_browser.new_page(site.add("/", VIRTUAL.replace("SCHEDULE", schedule)))
    await page.locator("#box").scroll(dy=4000)
    found = await page.get_by_role("listitem").collect(idle=0.6)
    assert found.complete
    # Neighbours share their text, and both are kept.
    assert found.texts == [f"Item {n // 2}" for n in range(300)]
    assert [row.links for row in found.rows] == [(site.url(f"/item/{n}"),) for n in range(300)]


async def test_a_row_is_collected_once_its_cells_are_drawn(browser, site):
    late = """const row = rows[n % 15], text = `Item ${n}`;
    if (row.n !== n) row.replaceChildren(), setTimeout(() => row.n === n && row.append(text), 40);
    row.n = n;"""
    html = re.sub(r"rows\[n % 15\].innerHTML.*", late, VIRTUAL.replace("SCHEDULE", "(f => f())"))
    page = await browser.new_page(site.add("/", html))

    found = await page.get_by_role("listitem").collect(max_rows=100, idle=4)

    assert found.texts == [f"Item {n}" for n in range(100)]


async def test_s30_an_endless_list_stops_at_its_bound(any_browser, site):
    page = await any_browser.new_page(site.add("/", ENDLESS))
    posts = page.get_by_role("listitem")
    found = await posts.collect(max_rows=200)
    assert (found.stopped, found.complete) == ("max_rows", False)
    assert found.texts == [f"Post {n}" for n in range(200)]
    assert (await posts.collect(timeout=4, idle=30)).stopped == "timeout"


async def test_a_list_whose_end_never_left_the_window_is_approached_again(browser, site):
    short = ENDLESS.replace("n < 60", "n < (count < 60 ? 60 : 1)").replace(
        "<p id=end>", "<p id=end style='height:90vh'>"
    )
    page = await browser.new_page(site.add("/", short))
    found = await page.get_by_role("listitem").collect(max_rows=62)
    assert (found.stopped, found.texts[-1]) == ("max_rows", "Post 61")


async def test_a_page_too_busy_to_give_rows_has_not_ended(browser, site):
    busy = """const work = (left) => {
      for (const until = Date.now() + 700; Date.now() < until;);
      setTimeout(() => left ? work(left - 1) : more());
    };"""
    html = ENDLESS.replace("setTimeout(more, 20)", "work(2)").replace(
        "let count", f"{busy} let count"
    )
    page = await browser.new_page(site.add("/", html))
    found = await page.get_by_role("listitem").collect(max_rows=70)
    assert (found.stopped, found.texts[-1]) == ("max_rows", "Post 69")


@pytest.mark.parametrize("kind", ["virtual", "endless"])
@pytest.mark.parametrize("place", ["box", "frame"])
async def test_a_list_below_the_fold_is_collected(browser, site, place, kind):
    html = VIRTUAL.replace("SCHEDULE", "requestAnimationFrame") if kind == "virtual" else ENDLESS
    if place == "frame":
        site.add("/list", html)
        html = f"<iframe height=350 src={site.url('/list', host='localhost')}></iframe>"
    above = "<!doctype html><p style=height:3000px></p><div style=height:400px;overflow:auto>"
    page = await browser.new_page(site.add("/", above + html))
    found = await page.get_by_role("listitem").collect(max_rows=130)
    assert (found.stopped, len(found.rows)) == ("max_rows", 130)


async def test_the_window_and_a_box_scroll(any_browser, site):
    html = """<!doctype html><div id=box style="height:50px;overflow:auto"><p style="height:500px">A
    </div><div style="height:3000px"></div><button>End</button><div style="height:3000px"></div>"""
    page = await any_browser.new_page(site.add("/", html))
    assert (await page.scroll(dy=200)).y == 200
    bottom = await page.scroll(to="bottom")
    assert (bottom.y, (await page.scroll(to="bottom")).moved) == (bottom.max_y, False)
    assert 2000 < (await page.scroll(to=page.get_by_role("button"))).y < 3100
    assert (await page.locator("#box p").scroll(dy=70)).y == 70
    with pytest.raises(InvalidArgsError):
        await page.scroll(to="top", dy=5)
