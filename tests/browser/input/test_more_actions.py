"""Waiting actions, overlays, files from memory, and the finer options of input."""

import io

import anyio
import pytest
from PIL import Image

from sketerm_async import (
    FailedError,
    FilePayload,
    InvalidArgsError,
    SketermTimeoutError,
    expect,
)
from tests.cancelling import walk
from tests.leaks import eventually

BANNER = """<button id=go onclick="went++">Go</button>
<div id=banner style="position:fixed;inset:0;background:#fff">
<button onclick="banner.hidden = true">Accept</button></div><script>went = 0</script>"""
FILES = "(files) => Promise.all([...files].map(async (f) => [f.name, f.type, await f.text()]))"
NOTE = FilePayload("größe.csv", b"a,b")
NOTED = ["größe.csv", "text/csv", "a,b"]


async def test_an_action_that_waits_lets_other_calls_go_ahead(browser, site):
    page = await browser.new_page(site.add("/", BANNER))
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(page.click, "#go")
        await anyio.wait_all_tasks_blocked()
        assert await page.evaluate("went") == 0
        await page.click("text=Accept")
    assert await page.evaluate("went") == 1


async def test_cancelling_an_action_that_waits_leaves_one_turn(browser, site):
    page = await browser.new_page(site.add("/", BANNER))
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(page.click, "#go")
        await anyio.wait_all_tasks_blocked()
        await page.evaluate("1")
        tasks.cancel_scope.cancel()
    await page.click("text=Accept")
    assert await page.evaluate("went") == 0
    async with anyio.create_task_group() as tasks:
        gate = site.gate("/slow")
        tasks.start_soon(page.goto, gate.url)
        await gate.reached()
        tasks.start_soon(page.evaluate, "1")
        await eventually(lambda: browser.statistics().calls_waiting == 1)
        tasks.cancel_scope.cancel()


async def test_an_overlay_is_handled_before_actions_and_assertions(any_browser, site):
    page, calls = await any_browser.new_page(site.add("/", BANNER)), []

    async def accept(banner):
        calls.append(banner)
        await banner.get_by_role("button").click()

    async with page.handle_overlay("#banner", accept, times=2):
        await page.click("#go")
        await page.click("#go")
        await page.evaluate("banner.hidden = false")
        await expect(page.locator("#banner")).to_be_hidden()
        await page.evaluate("banner.hidden = false")
        with pytest.raises(SketermTimeoutError):
            await page.click("#go", timeout=0.2)
    assert (len(calls), await page.evaluate("went")) == (2, 2)


async def test_what_goes_wrong_with_an_overlay_comes_out_of_the_action(browser, site):
    page = await browser.new_page(site.add("/", BANNER))
    async with page.handle_overlay("#banner", lambda _: 1 / 0):
        with pytest.raises(ZeroDivisionError):
            await page.click("#go")
    for handler in (lambda _: None, lambda _: anyio.sleep_forever()):
        async with page.handle_overlay("#banner", handler):
            with pytest.raises(SketermTimeoutError):
                await page.click("#go", timeout=0.3)
    assert await page.evaluate("went") == 0


async def test_cancelling_in_an_overlays_handler(browser, site):
    page = await browser.new_page(site.add("/", BANNER))

    async def work():
        await page.evaluate("banner.hidden = false")
        await page.click("#go")

    async with page.handle_overlay("#banner", lambda it: it.get_by_role("button").click()):
        assert await walk(work, anyio.lowlevel.checkpoint) >= 4
        await page.evaluate("went = 0")
        await work()
    assert await page.evaluate("went") == 1


async def test_files_from_memory_reach_inputs_and_drop_zones(browser, site, tmp_path):
    (path := tmp_path / "disk.txt").write_text("disk")
    zone = """ondragover="return false" ondrop="self.got = [[...event.dataTransfer.files],
    event.dataTransfer.getData('text/plain')]; return false" """
    html = f"<input id=f type=file multiple><div {zone}>Drop</div><p>Not here"
    page = await browser.new_page(site.add("/", html))
    await page.upload("#f", [NOTE, path])
    assert await page.evaluate(f"({FILES})(f.files)") == [NOTED, ["disk.txt", "text/plain", "disk"]]
    await page.upload("div", NOTE)
    assert await page.evaluate(f"({FILES})(got[0])") == [NOTED]
    await page.locator("div").drop(data={"text/plain": "words"})
    assert await page.evaluate("got") == [[], "words"]
    with pytest.raises(FailedError, match="took no drop"):
        await page.locator("p").drop(NOTE)
    with pytest.raises(InvalidArgsError, match="give paths"):
        await page.upload("#f", FilePayload("big", bytes(100 * 2**20 + 1)))


async def test_a_file_picker_is_caught_whatever_opens_it(browser, site):
    opens = "self.f = document.createElement('input'); f.type = 'file'; f.click()"
    page = await browser.new_page(site.add("/", f'<body onkeydown="{opens}">x'))
    async with page.expect_file_chooser() as pending:
        await page.press("o")
    with pytest.raises(InvalidArgsError, match="takes one file"):
        await pending.value.upload([NOTE, NOTE])
    await pending.value.upload(NOTE)
    assert (pending.value.is_multiple, pending.value.page) == (False, page)
    assert await page.evaluate(f"({FILES})(f.files)") == [NOTED]
    with pytest.raises(SketermTimeoutError, match="no file picker"):
        async with page.expect_file_chooser(timeout=0.1):
            pass


async def test_the_options_of_a_click(browser, site):
    html = """<body style=margin:0><p style="margin:0 90px;width:20px;height:20px">x</p>
    <div style=margin-top:3000px>far</div><script>seen = []
    for (const type of ["mousemove", "click"])
      addEventListener(type, (e) => seen.push(type == "click" ? e.shiftKey : e.clientX))</script>"""
    page = await browser.new_page(site.add("/", html))
    target = page.locator("p")
    await target.click(trial=True)
    await page.mouse.move(20, 10)
    await page.keyboard.down("Shift")
    await target.click(steps=4, delay=0.01)
    await target.click(modifiers=[])
    assert await page.evaluate("seen") == [20, 40, 60, 80, 100, True, 100, False]
    with pytest.raises(SketermTimeoutError):
        await page.locator("div").click(scroll=False, timeout=0.2)
    assert await page.evaluate("scrollY") == 0


async def test_everyday_questions_and_actions(any_browser, site):
    html = """<p>Tea <b hidden>hot</b></p><input id=a value=one><input id=b readonly>
    <select><option>S<option selected>L</select><div id=empty tabindex=0></div>"""
    page = await any_browser.new_page(site.add("/", html))
    text, field = page.locator("p"), page.locator("#a")
    assert await text.text_content() == "Tea hot"
    assert await text.inner_html() == 'Tea <b hidden="">hot</b>'
    assert [await page.locator(each).is_editable() for each in ("#a", "#b")] == [True, False]
    await text.select_text()
    assert (await page.evaluate("getSelection().toString()")).strip() == "Tea"
    await field.clear()
    await field.blur()
    assert await page.evaluate("[a.value, document.activeElement.localName]") == ["", "body"]
    await page.focus("#empty")
    await expect(page.locator("#empty")).to_be_focused()
    assert await page.locator("select").values() == ["L"]
    await page.select("select", [])
    assert await page.locator("select").values() == []


async def test_events_that_a_script_makes(browser, site):
    html = "<p hidden onclick='seen = event' onkeydown='seen = event' ondrop='seen = event'>"
    page = await browser.new_page(site.add("/", html))
    target, data = page.locator("p"), await page.evaluate_handle("self.data = new DataTransfer()")
    await target.dispatch_event("click", {"clientX": 7})
    assert await page.evaluate("seen.clientX") == 7
    await target.dispatch_event("keydown", {"key": "a"})
    assert await target.wait_for_function("(el, name) => seen[name]", "key") == "a"
    await target.dispatch_event("drop", {"dataTransfer": data})
    assert await page.evaluate("seen.dataTransfer === data")


@pytest.mark.parametrize("full_page", [False, True])
async def test_a_picture_masks_elements(browser, site, full_page):
    html = """<body style="margin:0;height:2000px"><p style="margin:0;position:absolute;left:10px;
    top:520px;width:30px;height:20px">pin</p><script>scrollTo(0, 500)</script>"""
    page = await browser.new_page(site.add("/", html), viewport=(320, 240), device_scale_factor=2)
    shot = await page.screenshot(full_page=full_page, mask=[page.locator("p"), page.locator("q")])
    green = Image.open(io.BytesIO(shot.data)).getchannel("G")
    top = 1040 if full_page else 40
    assert green.point(lambda level: 255 - level).getbbox() == (20, top, 80, top + 40)
    assert green.crop((20, top, 80, top + 40)).getextrema() == (0, 0)


async def test_media_can_be_emulated_and_reset(browser, site):
    page = await browser.new_page(site.add("/", "x"))
    asks = "['print', '(forced-colors)', '(prefers-contrast)'].map((q) => matchMedia(q).matches)"
    await page.emulate_media(media="print", forced_colors="active", contrast="more")
    assert await page.evaluate(asks) == [True, True, True]
    await page.emulate_media(media="default", forced_colors="default")
    assert await page.evaluate(asks) == [False, False, True]


async def test_a_path_that_goes_up_a_folder_can_be_read(browser, site, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "a.txt").write_text("up")
    page = await browser.new_page(site.add("/", "<input id=f type=file>"))
    await page.upload("#f", tmp_path / "in" / ".." / "a.txt")
    assert await page.evaluate(f"({FILES})(f.files)") == [["a.txt", "text/plain", "up"]]
