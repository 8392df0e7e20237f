"""An action checks what became of it."""

import anyio
import pytest

from sketerm_async import FailedError, InvalidArgsError, SketermTimeoutError


@pytest.fixture
def show(any_browser, site):
    return lambda html: any_browser.new_page(site.add("/", f"<!doctype html>{html}"))


async def test_text_that_the_page_keeps_out_is_an_error(show):
    page = await show(
        """<input id=off onfocus="this.disabled = true">
        <input id=deaf value=old onbeforeinput="return false">
        <input id=undone value=old oninput="setTimeout(() => this.value = 'old')">
        <input id=digits value=1 oninput="this.value = this.value.replace(/\\D/g, '')">
        <input id=key type=password onbeforeinput="return false">
        <div id=editor contenteditable onbeforeinput="return false">old</div>"""
    )
    for selector, why in [
        ("#off", "became disabled"),
        ("#deaf", 'it holds "old"'),
        ("#undone", 'it holds "old"'),
        ("#digits", "it holds nothing"),
        ("#key", r"\(0 chars\)"),
        ("#editor", 'it holds "old"'),
    ]:
        with pytest.raises(FailedError, match=why) as caught:
            await page.fill(selector, "new")
        assert "new" not in str(caught.value)
    with pytest.raises(FailedError, match="did not take the keys"):
        await page.type("#deaf", "new")
    with pytest.raises(FailedError, match="did not take the keys"):
        await page.type("again")


async def test_text_that_the_page_changes_is_reported(show):
    page = await show(
        """<input id=plain><input id=upper oninput="this.value = this.value.toUpperCase()">
        <input id=tags oninput="made.append(this.value); this.value = ''"><p id=made>
        <input id=short maxlength=2><input id=all value=old onfocus="this.select()">"""
    )
    assert (await page.fill("#plain", "same")).value is None
    assert (await page.type("#plain", " more")).value is None
    for _ in range(2):
        assert (await page.fill("#upper", "abc")).value == "ABC"
    assert (await page.fill("#tags", "red")).value == ""
    assert (await page.type("#short", "abc")).value == "ab"
    await page.type("#all", "new")
    assert await page.locator("#all").value() == "new"


async def test_a_choice_that_the_page_undoes_is_an_error(show):
    page = await show(
        """<select id=stuck onchange="this.selectedIndex = 0"><option>A<option>B</select>
        <select id=menu onchange="said.append(this.value); this.selectedIndex = 0">
        <option>Add<option>B</select><p id=said></p>
        <div role=listbox><p role=option>Deaf</div>"""
    )
    with pytest.raises(FailedError, match='did not keep the choice: it holds "A"'):
        await page.select("#stuck", "B")
    assert (await page.select("#menu", "B")).value == "Add"
    with pytest.raises(FailedError, match="ignored it"):
        await page.select("div", "Deaf")


async def test_options_with_no_role_beside_a_list_for_screen_readers(show):
    page = await show(
        """<button role=combobox aria-controls=list id=box onclick="popup.hidden = 0">Pick</button>
        <div id=popup hidden onclick="box.textContent = event.target.textContent">
        <div role=listbox id=list style="height:0;width:0;overflow:hidden"><p role=option>A</div>
        <p style="cursor:pointer">Apple<p style="cursor:pointer">Pear</div>"""
    )
    await page.select("#box", "Pear")

    assert await page.locator("#box").text() == "Pear"


async def test_a_click_outlasts_a_hover_style_that_swaps_the_picture(show, site):
    picture = '<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20"/>'
    site.add("/icon.svg", picture, content_type="image/svg+xml")
    page = await show(
        """<style>i { content: url(/icon.svg?1) } i:hover { content: url(/icon.svg?2) }</style>
        <p><i onclick="self.clicks = (self.clicks ?? 0) + 1"></i>"""
    )
    await page.click("i")

    assert await page.evaluate("clicks") == 1


async def test_xpath(show):
    page = await show("<ul><li>a <b>one</b><li id=x>b <b>two</b></ul>")

    assert await page.locator("//li/b").texts() == ["one", "two"]
    assert await page.locator("(//b)[2]").locator("..").attribute("id") == "x"
    assert await page.locator("#x").locator("//b").texts() == ["two"]
    assert await page.locator("#x").locator("xpath=preceding-sibling::li").text() == "a one"
    assert await page.locator("//*").count() == 8
    for bad, why in [("//li[", "not an XPath"), ("//li/@id", "attributes"), ("xpath=1", "XPath")]:
        with pytest.raises(InvalidArgsError, match=why):
            await page.locator(bad).count()


async def test_xpath_reaches_into_a_frame(browser, site):
    page = await browser.new_page(site.add("/", "<iframe srcdoc='<b>inside</b>'></iframe>"))

    assert await page.locator("//b").text() == "inside"


async def test_a_folder_is_uploaded_and_a_drop_must_be_taken(browser, site, tmp_path):
    (tmp_path / "sub").mkdir()
    (file := tmp_path / "sub/a.txt").write_text("a")
    page = await browser.new_page(
        site.add(
            "/",
            """<input type=file webkitdirectory id=folder><p id=zone>Zone</p><p id=wall>Wall<script>
            document.ondragover = document.ondrop = (event) => event.preventDefault();
            zone.ondrop = (e) => (e.preventDefault(), self.got = e.dataTransfer.files[0])
            </script>""",
        )
    )
    await page.upload("#folder", tmp_path)
    assert await page.evaluate("folder.files[0].webkitRelativePath") == f"{tmp_path.name}/sub/a.txt"
    with pytest.raises(InvalidArgsError, match="one folder"):
        await page.upload("#folder", file)
    await page.upload("#zone", file)
    assert await page.evaluate("got.text()") == "a"
    with pytest.raises(FailedError, match="took no drop"):
        await page.upload("#wall", file)


@pytest.mark.parametrize("cleared", [False, True])
async def test_a_copy_button_works_and_the_page_cannot_read_the_clipboard(browser, site, cleared):
    page = await browser.new_page(
        site.add(
            "/",
            """<button onclick="navigator.clipboard.writeText('one\\ntwo')
                .then(() => this.textContent = 'Copied')">Copy</button>
            <textarea></textarea><iframe srcdoc="<input>"></iframe>""",
        )
    )
    if cleared:
        await page.clear_permissions()
    await page.click("button")
    await page.wait_for(text="Copied")

    assert await page.clipboard_text() == "one\ntwo"
    for field in ("textarea", "input"):
        await page.focus(field)
        assert await page.clipboard_text() == "one\ntwo"
        assert await page.locator(field).value() == ""
    await page.press("textarea", "Control+v")
    assert await page.locator("textarea").value() == "one\ntwo"
    reading = "navigator.clipboard.readText().catch((error) => error.name)"
    assert await page.evaluate(reading) == "NotAllowedError"


@pytest.mark.parametrize("method", ["snapshot", "screenshot"])
async def test_the_steps_of_one_call_share_its_timeout(browser, site, monkeypatch, method):
    page = await browser.new_page(site.add("/", "<p>Here"))
    call, given = page._core.call, []

    async def slow(arguments, *, timeout, **options):
        given.append(timeout)
        result = await call(arguments, timeout=30, **options)
        await anyio.sleep(0.3)
        return result

    monkeypatch.setattr(page._core, "call", slow)
    with pytest.raises(SketermTimeoutError, match=r"after 0\.25 s"):
        await getattr(page.locator("p"), method)(timeout=0.25)
    assert len(given) == 1
