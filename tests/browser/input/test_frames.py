"""Locators and actions across frames and shadow roots."""

import pytest

from sketerm_async import (
    AmbiguousMatchError,
    FailedError,
    SketermTimeoutError,
    UnavailableError,
)

FORM = """<!doctype html><title>Inner</title><script>self.where = "inner"</script>
<form onsubmit="out.value = `sent ${this.who.value} ${this.size.value}`; return false">
<div style="height:300px"></div><label>Name <input name=who></label>
<label>Size <select name=size><option>S<option>L</select></label>
<label>File <input type=file></label><button>Send</button> <output id=out></output></form>"""
CARD = """<!doctype html><x-card><span slot=label>Save draft</span></x-card><script>
customElements.define("x-card", class extends HTMLElement {
  connectedCallback() {
    const root = this.attachShadow({mode: "open"});
    root.innerHTML = `<p>Unsaved</p><label>Note <input></label>
      <button><slot name=label></slot></button>`;
    root.querySelector("button").onclick = (event) => root.querySelector("p").textContent =
      `Saved ${root.querySelector("input").value} ${event.isTrusted}`;
  }
})</script>"""


def frame(url, style=""):
    return f"<iframe src='{url}' style='width:500px;height:200px;{style}'></iframe>"


@pytest.fixture(params=["127.0.0.1", "localhost"])
def nested(site, request):
    """A page with an offset frame of another site, which holds one more frame with a form."""
    site.add("/form", FORM)
    site.add("/middle", "<h2>Middle</h2>" + frame(site.url("/form", request.param), "padding:9px"))
    outer = frame(site.url("/middle", "localhost"), "margin:1200px 150px;border:20px solid")
    return site.add("/", f"<!doctype html><title>Top</title><h1>Top</h1>{outer}")


async def test_s25_refs_land_in_a_frame_inside_a_frame(any_browser, nested):
    page = await any_browser.new_page(nested)
    snapshot = await page.snapshot()
    await page.fill(snapshot.find("Name", role="textbox"), "Ann")
    await page.click(snapshot.find("Send", role="button"))
    assert "sent Ann S" in (await page.snapshot()).text


async def test_s25_locators_land_in_a_frame_inside_a_frame(browser, nested, tmp_path):
    (tmp_path / "a.txt").write_text("a")
    page = await browser.new_page(nested)
    await page.get_by_label("Name").type("Ann")
    await page.get_by_label("Size").select("L")
    await page.get_by_label("File").upload(tmp_path / "a.txt")
    await page.locator("iframe").get_by_role("button", name="Send").click()
    assert await page.get_by_role("status").text() == "sent Ann L"
    assert await page.get_by_role("heading").texts() == ["Top", "Middle"]
    assert await page.get_by_label("File").evaluate("input => input.files[0].text()") == "a"
    with pytest.raises(AmbiguousMatchError, match=r"Top.*Middle"):
        await page.get_by_role("heading").click()


async def test_the_plain_wire_says_that_a_locator_cannot_enter_frames(plain_browser, nested):
    page = await plain_browser.new_page(nested)
    with pytest.raises(UnavailableError, match="frames"):
        await page.get_by_label("Name").fill("Ann", timeout=0.3)
    with pytest.raises(UnavailableError):
        await page.get_by_role("heading").evaluate("h => h.id")


async def test_a_banner_over_a_frame_is_named(browser, site):
    site.add("/form", FORM)
    banner = "<div role=alert style='position:fixed;inset:0'>Cookies</div>"
    page = await browser.new_page(site.add("/", frame(site.url("/form", "localhost")) + banner))
    with pytest.raises(SketermTimeoutError, match="covered by alert"):
        await page.get_by_role("button", name="Send").click(timeout=1)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize(
    "how", ["document.designMode = 'on'", "document.body.contentEditable = true"]
)
async def test_an_editor_that_is_a_frames_whole_body(browser, site, host, how):
    site.add("/editor", f"<!doctype html><p>Old</p><script>{how}</script>")
    page = await browser.new_page(site.add("/", "<input>" + frame(site.url("/editor", host))))
    subject, body = page.locator("input"), page.locator("iframe").locator("body")
    for text in ("New", ""):
        await subject.fill("Subject")
        await body.fill(text)
        assert (await subject.value(), await body.value()) == ("Subject", text)


async def test_a_script_gets_the_element_in_its_own_frame(browser, nested):
    page = await browser.new_page(nested)
    send = page.get_by_role("button", name="Send")
    code = "async (button, n) => [button.textContent, n + 1, self.where]"
    assert await send.evaluate(code, 1) == ["Send", 2, "inner"]
    assert await send.evaluate(code, 1, isolated=True) == ["Send", 2, None]
    assert page.title == "Top"
    for code, why in [("1 + 1", "function"), ("b => b.no.such", "TypeError"), ("b =>", "Syntax")]:
        with pytest.raises(FailedError, match=why):
            await send.evaluate(code)
    with pytest.raises(SketermTimeoutError, match="did not finish"):
        await send.evaluate("() => new Promise(() => {})", timeout=0.5)


async def test_s26_a_button_in_a_shadow_root_with_a_slotted_label(any_browser, site):
    page = await any_browser.new_page(site.add("/", CARD))
    await page.get_by_label("Note").fill("one")
    await page.get_by_role("button", name="Save draft").click()
    assert await page.locator("x-card p").text() == "Saved one true"
    snapshot = await page.snapshot()
    assert snapshot.text.count("Save draft") == 1
    await page.fill(snapshot.find("Note", role="textbox"), "two")
    await page.click(snapshot.find("Save draft"))
    assert await page.get_by_text("Saved two true").is_visible()
    await page.get_by_label("Note").fill("three")
    await page.get_by_text("Save draft").click()
    assert await page.get_by_text("Saved").text() == "Saved three true"
