"""Actions on other people's editors, masks, dropdowns and grids, judged by each library itself."""

import os
import subprocess
from pathlib import Path

import pytest

from sketerm_async import NotFoundError
from sketerm_async.agents import BrowserTools
from tests.field.installs import built, node_modules
from tests.field.serving import serve_folder

BOX = "<!doctype html><meta charset=utf-8><div id=box style='width:700px;height:300px'></div>"
BUNDLED = "<link rel=stylesheet href=/built/widgets.css><script src=/built/widgets.js></script>"
MONACO = """<script src=/npm/monaco-editor/min/vs/loader.js></script><script>
require.config({paths: {vs: "/npm/monaco-editor/min/vs"}});
require(["vs/editor/editor.main"], () => {
  const editor = monaco.editor.create(box, {value: "old", language: "python", editContext: %s});
  window.truth = () => editor.getValue();
})</script>"""
CHOICES = """<link rel=stylesheet href=/npm/choices.js/public/assets/styles/choices.css>
<script src=/npm/choices.js/public/assets/scripts/choices.js></script><script>
box.innerHTML = "<select aria-label=Port %s></select>";
const choices = Array.from({length: 200}, (_, n) => ({value: `Port ${n}`, label: `Port ${n}`}));
const list = new Choices(box.firstChild, {choices, renderChoiceLimit: 20, shouldSort: false});
window.truth = () => list.getValue(true)</script>"""
PAGES = {
    "choices": CHOICES % "",
    "choices_multiple": CHOICES % "multiple",
    "autocomplete": """<link rel=stylesheet href=/npm/jquery-ui-dist/jquery-ui.min.css>
        <script src=/npm/jquery-ui-dist/external/jquery/jquery.js></script>
        <script src=/npm/jquery-ui-dist/jquery-ui.min.js></script><script>
        box.innerHTML = "<input aria-label=From><br><button>Start</button>";
        $("input").autocomplete({delay: 0, source: ["Eureka, CA", "Eureka, NV"]})</script>""",
    "monaco": MONACO % "true",
    "monaco_textarea": MONACO % "false",
    "ace": """<script src=/npm/ace-builds/src-min/ace.js></script><script>
        const editor = ace.edit(box, {value: "old", mode: "ace/mode/python"});
        window.truth = () => editor.getValue()</script>""",
    "ag_grid": """<script src=/npm/ag-grid-community/dist/ag-grid-community.min.js></script><script>
        agGrid.createGrid(box, {
          columnDefs: [{field: "name", sort: "asc"}, {field: "n"}, {field: "square"}],
          rowData: Array.from({length: 1000}, (_, n) => ({name: `r${1000 + n}`, n, square: n * n})),
        })</script>""",
}
CODE = 'def f(x):\n    if x:\n        return ("é", [1\n\nprint(f(2))'
CODE_EDITORS = ["codemirror5", "codemirror6", "monaco", "monaco_textarea", "ace"]


@pytest.fixture(scope="module")
def anyio_backend():
    """What is tested here happens in the engine and the page, whatever the client's loop."""
    return "asyncio"


@pytest.fixture(scope="session")
def bundle():
    here, libraries = Path(__file__).parent, node_modules("widgets")

    def build(folder):
        command = [libraries / ".bin/esbuild", "--bundle", "--jsx=automatic", "--minify"]
        env = os.environ | {"NODE_PATH": str(libraries)}
        subprocess.run(
            [*command, f"--outdir={folder}", "widgets.jsx"], cwd=here, env=env, check=True
        )

    return built("widgets-bundle", [here / "widgets.jsx", here / "package-lock.json"], build)


@pytest.fixture
def show(browser, site, bundle):
    serve_folder(site, bundle, "/built/")
    serve_folder(site, node_modules("widgets"), "/npm/")
    return lambda name: browser.new_page(f"{site.add('/', BOX + PAGES.get(name, BUNDLED))}#{name}")


@pytest.mark.parametrize("name", [*CODE_EDITORS, "quill", "tiptap"])
async def test_an_editor_holds_exactly_what_it_is_filled_with(show, name):
    page = await show(name)
    editor = page.get_by_role("textbox")
    await page.wait_for(text="old")

    for text in ("new", CODE, "("):
        assert (await editor.fill(text)).value is None
        assert await page.evaluate("truth()") == text
        assert await editor.value() == text
    await page.fill("#box", CODE)
    await page.press("Control+Home")
    await page.wait_for(text="def f(x)")
    node = (await page.snapshot()).find(role="textbox")
    assert node.value == await page.expand(node) == CODE
    assert [found.id for found in await page.query("print(f(2))")] == [node.id]
    await editor.fill("")
    assert await page.evaluate("truth()") == await editor.value() == ""


@pytest.mark.parametrize("name", CODE_EDITORS)
async def test_a_text_longer_than_an_editor_draws_is_replaced_and_read_whole(show, name):
    page = await show(name)
    editor = page.get_by_role("textbox")
    text = "\n".join(f"    line_{n} = {n}" for n in range(500))

    assert (await editor.fill(text)).value is None
    assert await editor.value() == await page.evaluate("truth()") == text
    await editor.fill("short")
    assert await page.evaluate("truth()") == "short"


async def test_an_agent_scrolls_and_reads_an_editor(show, browser):
    page = await show("monaco")
    text = "\n".join(f"line_{n}" for n in range(100))
    await page.get_by_role("textbox").fill(text)
    await page.press("Control+Home")
    editor = await page.get_by_role("textbox").ref()

    async with BrowserTools(browser, page=page) as tools:
        assert "<only the lines in view>" in await tools.snapshot()
        scrolled = await tools.scroll("down", editor)
        assert "Turned the wheel" in scrolled
        assert '"line_0␤' not in await tools.snapshot()
        assert text in await tools.read(editor)


async def test_a_terminal_is_typed_in_and_read(show):
    page = await show("xterm")

    await page.get_by_role("textbox").click()
    await page.type("frob\n")
    await page.wait_for(text="no such command")

    (screen,) = await page.query("no such command")
    assert screen.value == "Welcome\n\n$ frob\n  no such command\n$"


@pytest.mark.parametrize("name", ["imask", "inputmask"])
@pytest.mark.parametrize("action", ["type", "fill"])
async def test_a_mask_takes_the_digits_and_the_result_says_how(show, name, action):
    page = await show(name)

    result = await getattr(page, action)("input", "5550100")

    assert result.value == await page.evaluate("truth()") == "555-0100"


@pytest.mark.parametrize("name", ["radix", "react_select", "react_select_fixed"])
async def test_a_dropdown_is_chosen_in(show, name):
    page = await show(name)

    for fruit in ("Cherry", "Apple", "Apple"):
        await page.get_by_role("combobox").select(fruit, timeout=20)
        assert await page.evaluate("truth()") == fruit.lower()


async def test_a_dropdown_takes_several(show):
    page = await show("react_select_multi")

    await page.get_by_role("combobox").select(["Cherry", "Apple"], timeout=20)

    assert await page.evaluate("truth()") == "cherry,apple"


async def test_every_row_of_a_grid_is_collected(show):
    page = await show("ag_grid")
    rows = page.get_by_role("row").filter(has_not=page.get_by_role("columnheader"))

    found = await rows.collect(timeout=100)

    assert found.texts == [f"r{1000 + n} {n} {n * n}" for n in range(1000)]
    assert found.stopped == "end"
    snapshot = await page.snapshot(hints=True)
    assert snapshot.find(role="grid").hint.startswith("1001 rows")
    assert "ascending" in snapshot.find_all(role="columnheader")[0].states


async def test_a_list_is_sorted_by_dragging(show):
    page = await show("sortable")

    await page.get_by_text("Apple").drag_to(page.get_by_text("Cherry"))

    assert await page.evaluate("truth()") == ["Banana", "Cherry", "Apple"]


async def test_a_zone_with_no_picker_takes_files_and_folders(show, tmp_path):
    (tmp_path / "album").mkdir()
    for name in ("note.txt", "album/one.txt"):
        (tmp_path / name).write_text(name)
    page = await show("dropzone")

    await page.get_by_text("Drop files").upload([tmp_path / "note.txt", tmp_path / "album"])

    await page.wait_for(text="one.txt")
    assert await page.evaluate("truth()") == ["album/one.txt", "note.txt"]


@pytest.mark.parametrize("several", [False, True])
async def test_choices_js_takes_an_option_that_it_lists_or_finds(show, several):
    page = await show("choices_multiple" if several else "choices")
    dropdown = page.locator(".choices")
    for port in ("Port 3", "Port 150"):
        await dropdown.select(port)
    assert await page.evaluate("truth()") == (["Port 3", "Port 150"] if several else "Port 150")
    with pytest.raises(NotFoundError, match=r'"Port 1", "Port 2"'):
        await dropdown.select("Nowhere")


async def test_a_suggestion_is_chosen_and_not_the_one_that_came_under_the_pointer(show):
    page = await show("autocomplete")
    await page.get_by_role("button").click()
    await page.get_by_label("From").fill("Eur")
    await page.locator(".ui-menu").get_by_text("Eureka, NV").click()
    assert await page.get_by_label("From").value() == "Eureka, NV"


async def test_a_virtual_grid_is_given_whole(show, browser):
    async with BrowserTools(browser, page=await show("ag_grid")) as tools:
        await tools.wait("r1000")
        rows = (await tools.table()).data
    assert rows[0] == ["Name", "N", "Square"]
    assert rows[1:] == [[f"r{1000 + n}", str(n), str(n * n)] for n in range(1000)]
