"""An answer says what happened, no more and no less."""

import re

import pytest

from sketerm_async.agents import BrowserTools
from tests.agents.test_tools import parts, ref

EDITOR = "<div contenteditable role=textbox aria-label=Intro>The quick ferry leaves.</div>"
WINDOWED = """<input id=c role=combobox aria-label=City aria-controls=l aria-expanded=false
onclick=draw() oninput=draw() READONLY><div id=l role=listbox hidden onscroll=draw()
style="height:200px;overflow:auto"><div id=w style=position:relative></div></div><script>
function draw() {
  const all = [...Array(200).keys()].map((n) => 'Port ' + n).filter((p) => p.includes(c.value));
  const first = l.scrollTop / 20 | 0;
  [l.hidden, c.ariaExpanded] = [false, true];
  w.style.height = Math.min(all.length, MOST) * 20 + 'px';
  w.innerHTML = all.slice(0, MOST).slice(first, first + 11).map((p, n) => `<div role=option
    style="position:absolute;height:20px;top:${(first + n) * 20}px"
    onclick="c.value=textContent;l.hidden=true;c.ariaExpanded=false">${p}</div>`).join('');
}</script>"""


@pytest.fixture
async def tools(browser, policy, tmp_path):
    async with BrowserTools(browser, policy=policy, files_dir=tmp_path) as tools:
        yield tools


@pytest.fixture
def show(tools, site):
    return lambda html: tools.open(site.add("/", f"<!doctype html>{html}"))


@pytest.mark.parametrize(("event", "wanted"), [("keyup", 37), ("keyup", 1), ("mouseup", 100)])
async def test_a_slider_is_let_go(tools, show, event, wanted):
    await show(
        f"""<input type=range aria-label=Seats min=1 value=10
        on{event}="kept.textContent = 'Kept ' + value"><p id=kept>"""
    )
    assert f'"Kept {wanted}"' in await tools.fill(str(wanted), name="Seats")


async def test_a_slider_made_of_a_role_is_moved_by_its_keys(tools, show):
    await show(
        """<div role=slider tabindex=0 aria-label=Heat aria-valuemin=0 aria-valuemax=500
        aria-valuenow=20 onkeydown="ariaValueNow -= event.key == 'ArrowUp' ? -5 : 5">o</div>"""
    )
    assert 'value="335"' in await tools.fill("335", name="Heat")
    assert 'holds "10"' in await tools.fill("11", name="Heat")
    assert "from 0 to 500" in await tools.fill("501", name="Heat")


@pytest.mark.parametrize(
    ("effect", "told"),
    [
        ("classList.toggle('ticked')", '"urgent": class +ticked'),
        ("style.color = 'red'", "style changed"),
        ("append(document.createElement('i'))", "its parts changed"),
        ("getSelection().selectAllChildren(this)", "selected: urgent"),
        ("classList.add('is-hovered')", None),
    ],
)
async def test_nothing_changed_only_if_nothing_did(tools, show, effect, told):
    await show(f"""<div onmousedown="return false" onclick="this.{effect}">urgent</div>""".replace(
        "this.getS", "getS"
    ))  # fmt: skip
    answer = await tools.click(name="urgent")
    assert ("Nothing changed" in answer) == (told is None)
    assert (told or "") in answer


async def test_of_a_canvas_nothing_is_claimed(tools, show):
    tree = await show("<canvas onclick='getContext(`2d`).fillRect(0, 0, 9, 9)'></canvas>")
    assert "Only a screenshot" in await tools.click(ref(tree, "canvas"))


async def test_a_selection_and_a_format_are_told(tools, show):
    tree = await show(EDITOR)
    await tools.press("Home Control+ArrowRight Control+ArrowRight ArrowRight", ref(tree, "textbox"))
    assert re.search("selected .ferry", await tools.press("Control+Shift+ArrowRight"))
    assert re.search("bold .ferry", await tools.press("Control+b"))


@pytest.mark.parametrize(
    ("readonly", "most", "listed"), [("readonly", 200, "and 150 more"), ("", 8, "Before a search")]
)
async def test_an_option_that_is_not_drawn_is_found(tools, show, readonly, most, listed):
    await show(WINDOWED.replace("READONLY", readonly).replace("MOST", str(most)))
    assert listed in await tools.select("Nowhere", name="City")
    assert 'value="Port 150"' in await tools.select("Port 150", name="City")


async def test_a_list_of_links_is_not_mixed_up_with_another_list(tools, show):
    await show(
        """<div role=listbox aria-label=Other><div role=option>Alien</div></div>
        <div role=combobox aria-label=Sort tabindex=0 onclick="menu.hidden ^= 1"><b id=now>Sort</b>
        <div id=menu role=listbox hidden><a href=#a onclick="now.textContent = text">Oldest</a>"""
    )
    assert 'The choices are: "Oldest"\n' in await tools.select("Alien", name="Sort")
    assert not (await tools.select("Oldest", name="Sort")).is_error


async def test_an_editor_on_edit_context_is_filled(tools, show):
    await show(
        """<div id=e role=textbox aria-label=Code style=height:40px></div><script>
        const text = e.editContext = new EditContext({text: e.textContent = 'old'});
        text.ontextupdate = () => e.textContent = text.text;
        e.onkeydown = (key) => key.ctrlKey && text.updateSelection(0, text.text.length)</script>"""
    )
    assert 'value="new"' in await tools.fill("new", name="Code")


async def test_a_short_answer_keeps_what_matters(tools, show):
    squares = "".join(
        f"<rect x={n // 7 * 14} y={n % 7 * 14} width=12 height=12 onclick=1 />" for n in range(365)
    )
    tree = await show(
        f"""<style>[data-n]::before {{ content: attr(data-n) }}</style>
        <svg width=760 height=100>{squares}</svg><p id=ago>2 minutes ago<p id=q>Press Start.</p>
        <table><tr><td><i data-n=150></i><td><i data-n=+></i><td>LIMIT = 9</table>
        <button onclick="ago.textContent = '3 minutes ago'; q.textContent = 'Book a room.'"
        >Go</button>"""
    )
    assert "and 362 more like it" in tree
    assert re.search(r'cell "150"\n.*cell "\+"\n.*LIMIT.*\n.*button "Go"', tree)
    answer = await tools.click(name="Go")
    assert ("Book a room." in answer, "minutes" in answer) == (True, False)


async def test_a_big_change_keeps_its_sentence(tools, show):
    await show(
        """<div id=q>Press Start.</div><button onclick="q.textContent = 'Book a room.';
        d.innerHTML = '<p>8h</p><p class=half-hour style=height:20px onclick=1></p>'.repeat(60)"
        >Start</button><div id=d></div>"""
    )
    assert "Book a room." in await tools.click(name="Start")


async def test_a_grid_under_a_transparent_scroller_scrolls(tools, show):
    tree = await show(
        """<div style="position:relative;width:400px"><canvas width=400 height=200></canvas>
        <div style="position:absolute;inset:0;overflow:auto" onscroll="r.textContent = 'Moved'">
        <div style=height:9000px></div></div></div><p id=r>"""
    )
    await tools.scroll("down", ref(tree, "canvas"))
    assert not (await tools.wait("Moved")).is_error


async def test_a_save_picker_gives_a_file(tools, show, tmp_path):
    await show(
        """<button onclick="showSaveFilePicker({suggestedName: 'rows.csv'}).then(async (handle) => {
        const file = await handle.createWritable();
        await file.write('a,'); await new Blob(['b']).stream().pipeTo(file) })">Export</button>"""
    )
    answer = await tools.click(name="Export")
    assert "rows.csv" in (answer if "downloaded" in answer else await tools.wait("never"))
    assert (tmp_path / "rows.csv").read_text() == "a,b"


async def test_logs_say_which_page_they_are_from(tools, show, site):
    await show("<script>console.error('old failure')</script><img src=/gone>")
    await tools.open(site.add("/two", "<script>console.log('new')</script>"), tab=1)
    earlier, here = parts(await tools.logs())[1].split("on this page:\n")
    assert earlier.startswith(f"on the earlier page {site.url('/')}:\n")
    assert "error: old failure" in earlier
    assert f"404: GET {site.url('/gone')}" in earlier
    assert here == "log: new"


async def test_a_request_that_has_no_answer_yet_is_told(tools, show, site):
    site.gate("/save")
    await show("<button onclick=\"fetch('/save', {method: 'POST'})\">Save</button>")
    assert "has not answered yet" in await tools.click(name="Save")


SHORT = f"<title>Early</title><p>{'A page with a little to say. ' * 8}<div id=out></div>"
# Nothing in a timer's own code says that it writes.
TELL = "const tell = () => out.textContent = 'Late';"


@pytest.mark.parametrize(
    "script",
    [
        "setTimeout(() => tell(), 700)",
        "let n = 0; setInterval(() => ++n > 6 && tell(), 100)",
        "const next = n => setTimeout(() => n ? next(n - 1) : tell(), 10); next(70)",
    ],
    ids=["timeout", "interval", "chain"],
)
async def test_a_short_page_is_shown_with_what_its_timers_bring(tools, show, site, script):
    await show("<p>The first page")
    url = site.add("/short", f"{SHORT}<script>{TELL}{script}</script>")
    for _ in range(2):
        assert "Late" in await tools.open(url, tab=1)


async def test_a_short_page_waits_once_for_a_timer_that_brings_no_text(tools, show, site):
    await show("<p>The first page")
    script = "const tell = () => document.title = 'Late'; setTimeout(() => tell(), 1900)"
    url = site.add("/short", f"{SHORT}<script>{script}</script>")
    assert "Late" in await tools.open(url, tab=1)
    assert "Early" in await tools.open(url, tab=1)
