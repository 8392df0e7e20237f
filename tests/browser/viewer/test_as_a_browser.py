"""The viewer does what a browser would. Its judge is the same input sent straight to the page."""

import anyio
import pytest

from sketerm_async import KeyEvent, expect
from tests.browser.stream.test_streams import SMALL, until
from tests.browser.viewer.test_signing_in import AT, FIRST, SECOND, holds
from tests.browser.viewer.test_viewer import CANVAS, says
from tests.leaks import eventually

COUNTRIES = ["France", "Georgia", "Germany", "Ghana", "United Arab Emirates", "United Kingdom"]
OPTIONS = "".join(f"<option>{name}" for name in COUNTRIES)
SELECT = f"<select name=a {{}}>{OPTIONS}</select>"
# Each is a control, and what is done after a click on it: keys, or a text in a list.
CASES = [
    (SELECT, ["United Kingdom"], "Enter"),
    (SELECT, ["Ger"], "Tab"),
    (SELECT, ["ggg"], "Enter"),
    (SELECT, "ArrowDown ArrowDown ArrowUp Enter"),
    (SELECT, "End Enter"),
    (f"<select name=a multiple {{}}>{OPTIONS}</select>", "Home Shift+ArrowDown Shift+ArrowDown"),
    ("<input name=a value=old {}>", "Control+a", ["Größe 1"], "Home Delete End Backspace"),
    ("<input name=a {}>", ["one two"], "Control+Backspace Shift+ArrowLeft", ["X"], "Control+z"),
    ("<input name=a type=number value=5 {}>", "ArrowUp ArrowUp", ["x0"]),
    ("<input name=a type=date {}>", ["05062031"], "ArrowUp"),
    ("<input name=a type=time {}>", ["0930P"]),
    ("<input name=a type=range {}>", "Home ArrowRight PageUp"),
    ("<input name=a type=checkbox {}>", "Space Space"),
    ("<input name=a type=radio value=1 {}><input name=a type=radio value=2>", "ArrowRight"),
    (
        "<textarea name=a {}></textarea>",
        ["a"],
        "Enter Enter",
        ["b"],
        "ArrowUp",
        ["c"],
        "Tab",
        ["d"],
    ),
]


def ticket(site):
    return f"<a href={site.add('/t', b'x', headers={'Content-Disposition': 'attachment'})}"


async def play(hands, steps):
    for step in steps:
        await (hands.type(step[0]) if isinstance(step, list) else hands.press(step))


async def test_a_form_gets_the_values_that_the_same_input_gives_it_directly(viewing, browser, site):
    site.add("/sent", "<title>Sent</title>")
    async with viewing("") as (page, person), browser.open_page(viewport=SMALL) as direct:
        for number, (control, *steps) in enumerate(CASES):
            send = "<button style='position:absolute;left:250px;top:200px'>Send</button>"
            form = f"<form action=/sent>{control.format(AT.format(10))}<input name=b>{send}</form>"
            url = site.add(f"/{number}", form)
            await direct.goto(url)
            # By keys alone, a closed list chooses what the open one does.
            await (direct.focus("[name=a]") if control is SELECT else direct.mouse.click(*FIRST))
            for step in steps:
                is_text = isinstance(step, list)
                keys = step if is_text or control is not SELECT else step.replace("Enter", "Shift")
                await (direct.type(":focus", step[0]) if is_text else direct.press(keys))
            await direct.click("button")

            await page.goto(url)
            await person.click(*FIRST)
            if control is SELECT:
                await until(page, "document.activeElement.localName == 'option'")
            await play(person.hands, steps)
            await person.click(260, 210)
            await holds(page, "Sent")
            assert page.url == direct.url, (control, steps)


@pytest.mark.parametrize("how", ["mousedown", "touchstart"])
async def test_text_that_is_being_composed_shows_and_lands_in_its_own_field(viewing, how):
    html = f"<input id=user {AT.format(10)}><input id=pw type=password {AT.format(60)}>"
    async with viewing(html) as (page, person):
        await person.click(*FIRST)
        await until(page, "document.activeElement == user")
        await person.window.evaluate(
            "keys.value = 'ann', keys.dispatchEvent(new InputEvent('input', {isComposing: true}))"
        )
        assert await person.window.evaluate("getComputedStyle(keys).opacity") == "1"
        if how == "touchstart":
            await person.window.evaluate("dispatchEvent(new Event('touchstart'))")
        await person.click(*SECOND)
        await person.hands.type("x")
        await until(page, "pw.value")
        assert await page.evaluate("[user.value, pw.value]") == ["ann", "x"]


async def test_a_form_is_sent_again_only_if_they_say_so(viewing, site):
    site.add("/order", "<title>Ordered</title>")
    async with viewing(f"<form method=post action=/order><button {AT.format(10)}>") as (
        page,
        person,
    ):
        await person.click(*FIRST)
        await holds(page, "Ordered")
        for accept in (False, True):
            async with person.window.expect_dialog(accept=accept):
                await person.press_button("Reload")
        await site.requested("/order", 2)
        await page.wait_for(state="load")
    assert len(site.requests_to("/order")) == 2


async def test_a_download_in_a_new_tab_leaves_a_live_page(viewing, site, browser):
    html = f"{ticket(site)} target=_blank {AT.format(10)}>Get</a><input id=f {AT.format(60)}>"
    async with viewing(html) as (page, person):
        async with person.window.expect_download():
            await person.click(*FIRST)
        await person.sees(
            f"document.getElementById('close').hidden && address.value == '{page.url}'"
        )
        await person.click(*SECOND)
        await person.hands.type("x")
        await until(page, "f.value == 'x'")


async def test_eight_downloads_at_once_all_arrive(viewing, site):
    save = """for (let n = 0; n < 8; n++) Object.assign(document.createElement('a'),
    {download: n + '.txt', href: window.URL.createObjectURL(new Blob([n]))}).click()"""
    async with viewing(f'<button onclick="{save}" {AT.format(10)}>') as (_, person):
        await person.click(*FIRST)
        with anyio.fail_after(60):
            while sum(each.ok for each in await person.window.downloads()) < 8:
                await anyio.sleep(0.05)
        assert {each.name for each in await person.window.downloads()} == {
            f"{n}.txt" for n in range(8)
        }


async def test_a_dialog_that_a_chosen_file_raises_is_answered_at_once(viewing, tmp_path):
    (tmp_path / ".env").write_text("x")
    asks = "onchange='document.title = confirm(files[0].name)'"
    async with viewing(f"<input type=file {asks} {AT.format(135)}>") as (page, person):
        await person.window.locator("canvas").upload(tmp_path / ".env")
        await person.sees(says("question", ".env"))
        await person.press_button("OK")
        await holds(page, "true")
        assert await person.window.evaluate("problem.hidden")


async def test_a_dialog_that_a_paste_raises_is_answered_at_once(viewing):
    async with viewing(f"<input onpaste='document.title = confirm(1)' {AT.format(10)}>") as (
        page,
        person,
    ):
        await person.click(*FIRST)
        await person.hands.press("Control+v")
        await person.press_button("OK")
        await holds(page, "true")
        assert await person.window.evaluate("problem.hidden")


async def test_what_they_do_while_a_file_is_sent_waits_for_it(viewing, tmp_path):
    (tmp_path / "large").write_bytes(bytes(20 << 20))
    button = (
        f"<button onclick='document.title = `size ${{f.files[0]?.size}}`' {AT.format(10)}></button>"
    )
    async with viewing(f"{button}<input id=f type=file {AT.format(135)}>") as (page, person):
        await person.window.locator("canvas").upload(tmp_path / "large")
        await person.click(*FIRST)
        await holds(page, "size")
        assert page.title == f"size {20 << 20}"


async def test_a_dialog_names_its_frame_and_an_opener_s_shows_over_its_popup(viewing, site):
    frame = site.add("/frame", "<body onclick='prompt(`Key?`)' style=height:100vh>")
    site.add(
        "/popup",
        f"<button onclick='opener.setTimeout(`document.title = confirm(2)`)' {AT.format(10)}>",
    )
    html = f"""<iframe src={frame.replace("127.0.0.1", "localhost")} {AT.format(10)}></iframe>
    <button onclick="window.open('/popup')" {AT.format(60)}>"""
    async with viewing(html) as (page, person):
        await person.click(*FIRST)
        await person.sees(says("asker", f"localhost:{site.port} asks"))
        await person.press_button("Cancel")
        await person.sees("!dialog.open")
        await person.click(*SECOND)
        await person.sees("address.value.endsWith('/popup') && state.textContent == 'Live'")
        await person.click(*FIRST)
        await person.press_button("OK")
        await holds(page, "true")


async def test_a_shortcut_on_a_cyrillic_layout_goes_by_the_key_s_place(viewing):
    async with viewing(f"<input id=f value=old {AT.format(10)}>") as (page, person):
        await person.click(*FIRST)
        await until(page, "document.activeElement == f")
        press = """(key, code) => keys.dispatchEvent(new KeyboardEvent('keydown',
        {key, code, ctrlKey: true, cancelable: true}))"""
        assert await person.window.evaluate(press, "м", "KeyV"), "the browser may not paste"
        await person.window.evaluate(press, "ф", "KeyA")
        await person.hands.send(KeyEvent(key="Delete"))
        await until(page, "f.value == ''")


async def test_a_press_on_a_scrollbar_s_track_turns_a_page(viewing):
    html = """<div id=list style="position:absolute;inset:0 auto auto 0;width:200px;height:200px;
    overflow:auto"><div style=height:2000px onmousedown="document.title = 'row'">"""
    async with viewing(html) as (page, person):
        await person.hands.move(*await person.at(195, 150))
        await person.sees("bars.children.length")
        await person.click(195, 150)
        await until(page, "list.scrollTop")
        assert await page.evaluate("[Math.round(list.scrollTop), document.title]") == [175, ""]


async def test_a_load_can_be_stopped_and_a_declined_leave_ends_it(viewing, site):
    slow = site.gate("/slow")
    html = f"""<a href=/slow {AT.format(10)}>Slow</a>
    <button onclick="onbeforeunload = () => true" {AT.format(60)}>"""
    async with viewing(html) as (_, person):
        await person.click(*FIRST)
        await slow.reached()
        await person.press_button("Stop")
        await expect(person.window.locator("#state")).to_have_text("Live", timeout=20)
        await person.click(*SECOND)
        await person.click(*FIRST)
        await person.press_button("Cancel")
        await person.sees("!dialog.open")
        await expect(person.window.locator("#state")).to_have_text("Live", timeout=20)


async def test_a_lost_connection_comes_back_and_a_phone_s_size_leaves_with_it(
    browser, theirs, site
):
    keeps = (
        "WebSocket = class extends WebSocket { constructor(...a) { window.socket = super(...a) } }"
    )
    async with browser.open_page(site.add("/", "x")) as page, page.viewer() as viewer:
        async with theirs.open_page(viewer.url, device="phone", init_scripts=[keeps]) as phone:
            await until(page, "innerWidth < 500")
            await phone.evaluate("window.first = socket, socket.close()")
            await until(phone, f"socket != first && state.textContent == 'Live' && {CANVAS}.width")
            await until(page, "innerWidth < 500")
        await eventually(lambda: not viewer.watchers)
        await page.wait_for_function("innerWidth == 1280", timeout=10)


async def test_view_only_shows_on_a_phone(browser, theirs):
    async with browser.open_page() as page, page.viewer(interactive=False) as viewer:
        phone = await theirs.new_page(viewer.url, device="phone")
        await until(phone, says("state", "view only"))
        assert (await phone.locator("#state").box()).width > 80
