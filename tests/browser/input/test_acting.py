"""Clicks, fields and keys, and the checks that come before them."""

import logging

import anyio
import pytest

from sketerm_async import (
    AmbiguousMatchError,
    FailedError,
    InvalidArgsError,
    NotFoundError,
    SketermTimeoutError,
    StaleRefError,
    UnavailableError,
)

LOG = """<!doctype html><script>
const log = [];
const record = (...types) => types.forEach(type => addEventListener(type, event => {
  const [target] = event.composedPath();
  log.push([type, event.key ?? target.id, ...(event.isTrusted ? [] : ["untrusted"])].join(" "));
}, true));
</script>"""
BRIEF = 0.4


@pytest.fixture
def show(any_browser, site):
    return lambda html: any_browser.new_page(site.add("/", LOG + html))


async def test_clicks_are_trusted_input(show):
    page = await show(
        "<div style='height:3000px'></div><button id=b>Send</button>"
        "<script>record('mouseover', 'click', 'dblclick', 'contextmenu');"
        "b.onmousedown = e => window.shift = e.shiftKey</script>"
    )
    button = page.get_by_role("button", name="send")
    result = await button.click()
    assert (result.target, result.navigation, result.popups) == ('button "Send"', None, ())
    await page.double_click((await page.snapshot()).find("Send"))
    await page.click("#b", button="right", modifiers=["Shift"])
    assert await page.evaluate("[log, shift]") == [
        ["mouseover b", "click b", "click b", "click b", "dblclick b", "contextmenu b"],
        True,
    ]


async def test_a_click_finds_what_has_no_middle(show):
    page = await show(
        """<svg width=200 height=200><a href=#ring aria-label=Ring>
        <circle cx=100 cy=100 r=80 fill=none stroke=red stroke-width=10 /></a></svg>
        <p><a href=#float><span style="float:left">Floated</span></a>
        <p style="clear:both"><select><option>A<option>B</select>"""
    )
    assert (await page.get_by_role("link", name="Ring").click()).url.endswith("#ring")
    assert (await page.get_by_role("link", name="Floated").click()).url.endswith("#float")
    with pytest.raises(InvalidArgsError, match="use select"):
        await page.get_by_role("option", name="B").click()


async def test_a_timeout_names_the_check_that_failed(show):
    page = await show(
        """<style>@keyframes go { to { margin-left: 900px } }</style>
        <button id=hidden hidden>A</button><button id=off disabled>B</button>
        <p><button id=moving style="animation: go 3s linear infinite">C</button></p>
        <input id=fixed readonly><script>record('click')</script>"""
    )
    await page.locator("#off").hover()
    for selector, check in [
        ("#none", "attached"), ("#hidden", "visible"), ("#off", "enabled"), ("#moving", "steady")
    ]:  # fmt: skip
        with pytest.raises(SketermTimeoutError, match=selector) as caught:
            await page.click(selector, timeout=1 if check == "steady" else BRIEF)
        assert caught.value.details["check"] == check
    with pytest.raises(SketermTimeoutError, match="read-only"):
        await page.fill("#fixed", "x", timeout=BRIEF)
    assert await page.evaluate("log") == []


async def test_a_click_waits_until_every_check_holds(show):
    page = await show(
        """<div id=veil style="position:fixed;inset:0"></div><script>record('click');
        const steps = [
          () => document.body.insertAdjacentHTML('afterbegin', '<button id=b hidden disabled>Go'),
          () => b.hidden = false, () => b.disabled = false, () => veil.remove()];
        setInterval(() => steps.shift()?.(), 50)</script>"""
    )
    await page.get_by_role("button", name="Go").click()
    assert await page.evaluate("log") == ["click b"]


async def test_a_press_that_would_miss_never_reaches_the_page(show):
    page = await show(
        """<button id=b onmouseover="if (!window.once) { once = true; veil.hidden = false;
          setTimeout(() => veil.hidden = true, 150) }">Go</button>
        <div id=veil hidden style="position:fixed;inset:0" onclick="log.push('veil')"></div>
        <script>b.onclick = () => log.push('button')</script>"""
    )
    await page.click("#b")
    assert await page.evaluate("log") == ["button"]


@pytest.mark.parametrize("redraw", ["rebuild", "reuse"])
async def test_s18_a_ref_into_a_removed_row_is_stale(show, redraw):
    page = await show(
        """<ul id=list></ul><script>
        let items = ['milk', 'eggs', 'tea'];
        const rebuild = () => list.innerHTML = items.map(item =>
          `<li><span>${item}</span> <button onclick="log.push('deleted')">Delete</button>`)
          .join('');
        const reuse = () => {
          list.lastChild.remove();
          items.forEach((item, at) => list.children[at].firstChild.textContent = item) };
        rebuild()</script>"""
    )
    second = (await page.snapshot()).find_all("Delete", role="button")[1]
    await page.evaluate(f"items.splice(1, 1), {redraw}()")
    with pytest.raises(StaleRefError):
        await page.click(second)
    assert await page.evaluate("log") == []


async def test_s19_refs_after_going_back(show, site):
    site.add("/b", "<button>On B</button>")
    page = await show(
        "<a href=/b>Next</a><button id=a>On A</button><script>record('click')</script>"
    )
    await page.click((await page.snapshot()).find("Next"))
    on_b = (await page.snapshot()).find("On B")
    await page.back()
    await page.click((await page.snapshot()).find("On A"))
    with pytest.raises(StaleRefError):
        await page.click(on_b)
    assert await page.evaluate("log") == ["click a"]


async def test_s20_a_banner_over_the_button_is_named(show):
    page = await show(
        """<button id=buy>Buy</button><div role=dialog aria-label="Cookie consent" id=banner
        style="position:fixed;inset:0 0 50% 0;background:gray"><p>We use cookies</div>
        <script>record('mousedown', 'click')</script>"""
    )
    for target in (page.get_by_role("button"), (await page.snapshot()).find("Buy")):
        with pytest.raises(
            SketermTimeoutError, match='covered by dialog "Cookie consent"'
        ) as caught:
            await page.click(target, timeout=BRIEF)
        assert caught.value.details["check"] == "uncovered"
    assert await page.evaluate("log") == []
    await page.click("#buy", force=True)
    assert len(await page.evaluate("log")) == 2


async def test_s20_a_checkbox_under_its_own_label_is_not_covered(show):
    page = await show(
        """<p style="position:relative"><input type=checkbox id=a>
        <label for=a style="position:absolute;inset:0;background:gray">Under</label>
        <p><label><input type=checkbox id=b hidden>
        I accept <a href=/terms>the terms of use</a></label>
        <p><span role=switch aria-checked=false onclick="this.ariaChecked = true">Dark</span>
        <input type=checkbox id=stuck onclick="return false">"""
    )
    for box in (
        page.get_by_label("Under"),
        page.get_by_label("accept"),
        page.get_by_role("switch"),
    ):
        await box.check()
        await box.check()
        assert await box.is_checked()
    await page.uncheck((await page.snapshot()).find("Under", role="checkbox"))
    assert await page.evaluate("[a.checked, b.checked, location.pathname]") == [False, True, "/"]


async def test_a_checkbox_that_does_not_change_is_an_error(browser, site):
    page = await browser.new_page(site.add("/", "<input type=checkbox onclick='return false'>"))
    with pytest.raises(FailedError, match="did not change"):
        await page.check("input")


async def test_s21_a_field_that_reformats_itself(show):
    page = await show(
        """<label>Price <input id=price value=5.00
        onchange="log.push(this.value); this.value = Number(this.value).toFixed(2)"></label>"""
    )
    for target in (
        page.get_by_label("Price"),
        (await page.snapshot()).find("Price", role="textbox"),
    ):
        await page.evaluate("price.value = '5.00'")
        await page.fill(target, "12")
        await page.press("Tab")
        assert await page.get_by_label("Price").value() == "12.00"
    assert set(await page.evaluate("log")) <= {"12", "12.00"}


async def test_fill_suits_each_kind_of_field(show):
    page = await show(
        """<textarea>old</textarea><div contenteditable>old <b>bold</b></div><input type=date>
        <input type=range><input type=number value=1><input id=short maxlength=3 value=abc><h1>x"""
    )
    for selector, text in {
        "textarea": "two\nlines, 日本語 🎉" * 400,
        "div": "new",
        "[type=date]": "2030-12-31",
        "[type=range]": "70",
        "[type=number]": "-2.5",
        "#short": "",
    }.items():
        await page.fill(selector, text)
        assert await page.locator(selector).value() == text
    for selector, text, why in [
        ("[type=date]", "31/12/2030", "YYYY-MM-DD"),
        ("[type=number]", "many", "number"),
        ("#short", "four", "at most 3"),
        ("h1", "text", "not a text field"),
    ]:
        with pytest.raises(InvalidArgsError, match=why):
            await page.fill(selector, text)
    assert await page.locator("[type=date]").value() == "2030-12-31"


async def test_typing_and_chords(show):
    page = await show(
        "<input id=a value=ab><input id=b><script>record('keydown', 'keyup')</script>"
    )
    await page.type("#a", "C é")
    assert await page.locator("#a").value() == "abC é"
    await page.evaluate("log.length = 0")
    await page.press("Control+a")
    assert await page.evaluate("log") == [
        "keydown Control",
        "keydown a",
        "keyup a",
        "keyup Control",
    ]
    await page.press("x Home + Tab")
    await page.type("next")
    await page.press((await page.snapshot()).find_all(role="textbox")[1], "Backspace")
    assert await page.evaluate("[a.value, b.value]") == ["+x", "nex"]
    with pytest.raises(InvalidArgsError, match="use type or fill"):
        await page.press("Enter hello")


async def test_s22_an_unclear_option_changes_nothing(show):
    page = await show(
        """<label>Size <select id=s><option value=0>None<option value=1>2<option value=2>Large
        </select></label><script>record('change')</script>"""
    )
    size = page.get_by_label("Size")
    for target in (size, (await page.snapshot()).find("Size", role="combobox")):
        with pytest.raises(AmbiguousMatchError, match=r'"None".*"2".*"Large"'):
            await page.select(target, "2")
    with pytest.raises(NotFoundError, match=r'"None".*"2".*"Large"'):
        await size.select("Larg", timeout=BRIEF)
    assert await page.evaluate("[s.value, log]") == ["0", []]
    for choice, value in [({"label": "2"}, "1"), ({"value": "2"}, "2"), ({"index": 0}, "0")]:
        await size.select(**choice)
        assert await size.value() == value


async def test_select_several_and_in_an_aria_dropdown(show):
    page = await show(
        """<select multiple id=m><option>a<option>b<option>c</select>
        <button role=combobox aria-label=Fruit aria-controls=list aria-expanded=false id=box
          onclick="list.hidden = false; this.ariaExpanded = true">Pick</button>
        <ul role=listbox id=list hidden onclick="box.textContent = event.target.textContent">
        <li role=option>Apple<li role=option>Pear</ul>"""
    )
    await page.select("#m", ["a", "c"])
    await page.get_by_role("combobox", name="Fruit").select("pear")
    chosen = "[[...m.selectedOptions].map(o => o.text), box.textContent]"
    assert await page.evaluate(chosen) == [["a", "c"], "Pear"]


async def test_upload(show, wire, tmp_path):
    first, second = tmp_path / "é one.txt", tmp_path / "two.txt"
    first.write_text("first")
    second.write_text("second")
    page = await show(
        """<label>Photo <input type=file id=one></label><input type=file id=many multiple hidden>
        <button onclick="many.click()">Attach</button>"""
    )
    contents = "id => Promise.all([...self[id].files].map(async f => [f.name, await f.text()]))"
    await page.get_by_label("Photo").upload(first)
    await page.get_by_role("button", name="Attach").upload([first, str(second)])
    assert await page.evaluate(contents, "one") == [["é one.txt", "first"]]
    assert len(await page.evaluate(contents, "many")) == 2
    for files, why in [([first, second], "one file"), (tmp_path, "regular"), ("gone", "No such")]:
        with pytest.raises(InvalidArgsError, match=why):
            await page.upload("#one", files)
    assert (await page.click((await page.snapshot()).find("Attach"))).file_chooser
    if wire == "engine":
        await page.upload("#many", [])
        assert await page.evaluate(contents, "many") == []
    else:
        with pytest.raises(UnavailableError):
            await page.upload("#many", first)


async def test_drag(show):
    page = await show(
        """<p draggable=true id=card ondragstart="event.dataTransfer.setData('text', 'card')">Card
        <p id=knob onpointerdown="log.push('held')">Knob<div style="height:2000px"></div>
        <p id=bin ondragover="return false" onpointerup="log.push('let go')"
          ondrop="log.push(event.dataTransfer.getData('text')); return false">Bin"""
    )
    await page.drag("#card", "#bin")
    await page.drag("#knob", "#bin")
    assert await page.evaluate("log") == ["card", "held", "let go"]


async def test_a_cancelled_drag_leaves_no_button_held(show, site):
    page = await show(
        """<p id=knob onmousedown="fetch('/held')">Knob<p id=bin hidden>Bin</p>
        <button id=b>B</button>
        <script>record('mouseup'); b.onmousemove = e => window.buttons = e.buttons</script>"""
    )
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(page.drag, "#knob", "#bin")
        await site.requested("/held")
        tasks.cancel_scope.cancel()
    await page.hover("#b")
    assert await page.evaluate("[log.length, buttons]") == [1, 0]


async def test_cancelled_keys_stop_and_leave_none_held(show, site):
    page = await show(
        """<input autofocus onkeyup="this.onkeyup = null; fetch('/begun')">
        <script>record('keydown', 'keyup')</script>"""
    )
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(page.press, "input", "Control+Shift+x " * 5000)
        await site.requested("/begun")
        tasks.cancel_scope.cancel()
    await page.press("Escape")
    edges = [entry.split()[0] for entry in await page.evaluate("log")]
    assert edges.count("keydown") == edges.count("keyup") < 15_000


async def test_actions_run_in_the_order_they_were_called(show):
    page = await show("<input>")
    async with anyio.create_task_group() as tasks:
        for letter in "abcd":
            tasks.start_soon(page.type, "input", letter)
            await anyio.wait_all_tasks_blocked()
    assert await page.locator("input").value() == "abcd"


async def test_s31_a_password_is_in_no_result_error_or_log(show, caplog):
    caplog.set_level(logging.DEBUG)
    page = await show(
        """<label>Password <input type=password id=ours maxlength=20></label>
        <label>Password <input type=password id=theirs></label>
        <script>theirs.value = 'hunter' + 2</script>"""
    )
    ours, snapshot = page.get_by_label("Password").first, await page.snapshot()
    said = [await ours.fill("hunter1"), await ours.type("hunter1"), ours]
    said.append(await page.fill(snapshot.find_all(role="textbox")[0], "hunter1"))
    for attempt in (
        lambda: page.get_by_label("Password").fill("hunter1"),
        lambda: ours.fill("hunter1" * 9),
        lambda: ours.press("hunter1"),
        lambda: page.fill("#none", "hunter1", timeout=BRIEF),
    ):
        with pytest.raises((AmbiguousMatchError, InvalidArgsError, SketermTimeoutError)) as caught:
            await attempt()
        said += [caught.value, caught.value.details]
    said += [(await page.snapshot(delta=True)).text, (await page.snapshot()).text]
    assert "hunter" not in repr(said) + caplog.text


async def test_a_secret_is_masked_in_any_field(browser, site):
    page = await browser.new_page(site.add("/", "<input aria-label=Key>"))
    await page.fill("input", "hunter1", secret=True)
    assert "hunter" not in (await page.snapshot()).text
