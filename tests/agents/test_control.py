"""Steps, approval, dialogs, tables, responses and parts of pictures."""

import json
import re

import pytest

from sketerm_async.agents import BrowserTools, Secret, Step
from tests.agents.test_tools import SHOP, parts, ref

GRID = """<div role=grid aria-label=Boats aria-rowcount=301><div role=row aria-rowindex=1>
<b role=columnheader>Boat</b> <b role=columnheader>Crew</b></div>
<div id=box style="height:200px;overflow:auto" onscroll=draw()>
<div id=rows style="position:relative;height:6000px"></div></div></div><script>
function draw() {
  const first = box.scrollTop / 20 | 0;
  rows.innerHTML = [...Array(300).keys()].slice(first, first + 12).map((n) =>
    `<div role=row aria-rowindex=${n + 2} style="position:absolute;height:20px;top:${n * 20}px">
    <i role=gridcell>Boat ${n}</i> <i role=gridcell>${n % 7}</i></div>`).join('');
}
draw()</script>"""


@pytest.fixture
async def tools(browser, policy):
    async with BrowserTools(browser, policy=policy, show_image=lambda image, _: image) as tools:
        yield tools


async def test_steps_answer_once_with_all_that_changed(tools, site):
    await tools.open(site.add("/", SHOP))
    answer = await tools.steps(
        [
            Step("select", name="Size", text="Large"),
            {"tool": "fill", "name": "Item", "text": "tea", "submit": True},
            Step("wait", text="Added tea"),
        ]
    )
    lead, text, _ = parts(answer)
    assert lead.startswith("Tab 1. Did all 3 steps.")
    assert ('value="Large"' in text, "Added tea" in text) == (True, True)


@pytest.mark.parametrize(
    ("surprise", "told"),
    [
        (Step("click", name="Absent"), "Error. Step 2 of 3 failed"),
        (Step("click", name="Empty"), "confirm (Cancel): Sure?"),
        (Step("click", name="Aside"), "opened tab 2"),
        (Step("press", text="Shift"), "Nothing changed"),
    ],
)
async def test_steps_stop_at_the_first_surprise(tools, site, surprise, told):
    await tools.open(site.add("/", SHOP))
    steps = [Step("fill", name="Item", text="tea"), surprise, Step("fill", name="Item", text="no")]
    answer = await tools.steps(steps)
    assert (told in answer, "the rest were not run" in answer) == (True, True)
    assert 'value="tea"' in answer
    assert 'value="tea"' in await tools.snapshot(tab=1)


async def test_a_step_that_does_not_fit_stops_all_before_the_first(tools, site):
    await tools.open(site.add("/", SHOP))
    answer = await tools.steps([Step("fill", name="Item", text="tea"), Step("fill", name="Item")])
    assert "Nothing was done: step 2" in answer
    assert "tea" not in await tools.snapshot()


async def test_each_action_is_approved_first(browser, policy, site):
    asked = []

    async def approve(call):
        asked.append((call.name, call.url, call.target))
        return "Delete" not in call.target

    url = site.add("/", SHOP)
    async with BrowserTools(browser, policy=policy, approve=approve) as tools:
        tree = await tools.open(url)
        delete = ref(tree, 'button "Delete"')
        steps = [Step("fill", name="Item", text="tea"), Step("click", ref=delete)]
        refused = [await tools.steps(steps)]
        (page,) = await browser.pages()
        x, y, *_ = await page.locator(delete).box()
        await page.focus(delete)
        refused += [await tools.click(x=x + 5, y=y + 5), await tools.press("Enter")]
        assert all("did not approve" in each for each in refused)
        assert (await tools.snapshot()).count("Delete") == 2
    assert asked == [
        ("browser_open", url, ""),
        ("browser_fill", url, 'textbox "Item"'),
        *((f"browser_{name}", url, 'button "Delete"') for name in ("click", "click", "press")),
    ]


async def test_a_dialog_is_answered_for_the_next_action_only(tools, site):
    asks = "onchange=\"said.textContent = 'Why: ' + prompt('Why?')\""
    await tools.open(
        site.add("/", f"<select aria-label=State {asks}><option>A<option>B</select><p id=said>")
    )
    await tools.dialog("Done")
    assert "Why: Done" in await tools.select("B", name="State")
    again = await tools.select("A", name="State")
    assert ("Why: null" in again, "browser_dialog" in again) == (True, True)


async def test_a_table_comes_whole(tools, site):
    rows = "".join(f"<tr><td>{n}<td><input value='a|{n}'>" for n in range(900))
    await tools.open(site.add("/", f"<table><tr><th colspan=2>Stock{rows}</table>"))
    answer = await tools.table()
    assert answer.data == [["Stock", ""], *([str(n), f"a|{n}"] for n in range(900))]
    assert parts(answer)[1].startswith("Stock | \n0 | a\\|0\n")


async def test_a_virtual_grid_comes_whole(tools, site):
    await tools.open(site.add("/", GRID + "<table><tr><th>Other<tr><td>1</table>"))
    assert "2 tables" in await tools.table()
    answer = await tools.table(name="Boats")
    assert answer.data == [["Boat", "Crew"], *([f"Boat {n}", str(n % 7)] for n in range(300))]
    assert not (await tools.wait("Boat 0", seconds=20)).is_error


async def test_a_response_is_fenced_and_masked(browser, policy, site):
    body = {"left": 3, "access_token": "eyJhbGciOi9x7Q2", "echo": "hunter2!"}
    site.add("/api", json.dumps(body), content_type="application/json")
    page = "<button onclick=\"fetch('/api?token=9f8e7d6c5b4a3').then((r) => r.text())\">Go</button>"
    secrets = {"pw": Secret("hunter2!", hosts=[site.host])}
    async with BrowserTools(browser, policy=policy, secrets=secrets) as tools:
        await tools.open(site.add("/", page))
        await tools.click(name="Go")
        listed = await tools.requests(url_contains="/api")
        text = parts(await tools.requests(listed.data[0]["id"]))[1]
    assert re.search(r"\d+: GET \S+/api\S* 200", listed)
    assert (json.loads(text)["left"], json.loads(text)["echo"]) == (3, "[secret pw]")
    assert not re.search("9f8e7d|eyJhb", listed + text)


async def test_a_picture_of_a_part_can_be_zoomed(tools, site):
    tree = await tools.open(site.add("/", "<button style='width:80px;height:30px'>Go</button>"))
    part = await tools.screenshot(ref=ref(tree, "button"), zoom=2)
    region = await tools.screenshot(region=[10, 10, 50, 20], zoom=4)
    assert [(each.width, each.height) for each in (part, region)] == [(160, 60), (200, 80)]
    assert "not the window's" in await tools.click(x=5, y=5)
