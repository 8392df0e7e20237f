"""Popups and dialogs."""

import anyio
import pytest

from sketerm_async import PageClosedError, SketermTimeoutError, UnavailableError

REMOVE = """<button onclick="out.value = confirm('Remove it?')">Remove</button>
<button onclick="out.value = prompt('Name?', 'Ann')">Rename</button><output id=out></output>"""


async def test_s13_an_alert_during_the_load(any_browser, wire, site):
    page = await any_browser.new_page(site.add("/", "<script>alert('Hello')</script><h1>After"))
    assert page.navigation.ok
    assert page.navigation.settled
    assert "After" in (await page.read()).text
    if wire == "engine":
        assert [(each.type, each.message) for each in await page.dialogs()] == [("alert", "Hello")]
    else:
        with pytest.raises(UnavailableError):
            await page.dialogs()


@pytest.mark.parametrize(
    "opener",
    [
        "<a href=/other target=_blank>Open</a>",
        """<button onclick="window.open('/other', 'w', 'width=400')">Open</button>""",
        "<form action=/other target=_blank><button>Open</button></form>",
    ],
    ids=["link", "script", "form"],
)
async def test_s23_a_click_names_the_page_that_it_opened(any_browser, site, opener):
    site.add("/other", "<title>Other</title><h1>The other page</h1>")
    page = await any_browser.new_page(site.add("/", f"<title>Home</title>{opener}"))
    (popup,) = (await page.get_by_text("Open").click()).popups
    assert "The other page" in (await popup.read()).text
    assert await any_browser.pages() == [page, popup]
    await popup.aclose()
    assert await any_browser.pages() == [page]
    assert await page.evaluate("document.title") == "Home"


async def test_a_sign_in_popup_that_opens_late_and_closes_itself(any_browser, site):
    site.add("/in", """<button onclick="opener.postMessage('Ann', '*'); window.close()">Allow""")
    gate = site.gate("/wait")
    home = """<button onclick="fetch('/wait').then(() => window.open('/in'))">Sign in</button>
    <script>onmessage = (event) => document.body.append(`Welcome, ${event.data}`)</script>"""
    page = await any_browser.new_page(site.add("/", home))
    async with page.expect_popup() as pending:
        assert not (await page.click("button")).popups
        gate.open()
    await pending.value.get_by_role("button", name="Allow").click()
    await page.wait_for(text="Welcome, Ann")
    with pytest.raises(PageClosedError):
        await pending.value.wait_for(text="never")
    with pytest.raises(SketermTimeoutError, match="no popup"):
        async with page.expect_popup(timeout=0.2):
            pass


async def test_s24_the_caller_answers_a_confirm(browser, site):
    page = await browser.new_page(site.add("/", REMOVE))
    remove, out = page.get_by_role("button", name="Remove"), page.get_by_role("status")
    for accept in (False, True):
        async with page.expect_dialog(accept=accept) as pending:
            result = await remove.click()
        assert result.dialogs == (pending.value,)
        assert (pending.value.message, pending.value.accepted) == ("Remove it?", accept)
        assert await out.text() == str(accept).lower()
    (unexpected,) = (await remove.click()).dialogs
    assert (unexpected.accepted, await out.text()) == (False, "false")


async def test_s24_over_the_plain_wire_a_confirm_is_dismissed(plain_browser, site):
    page = await plain_browser.new_page(site.add("/", REMOVE))
    await page.get_by_role("button", name="Remove").click()
    assert await page.get_by_role("status").text() == "false"
    with pytest.raises(UnavailableError):
        async with page.expect_dialog():
            pass


async def test_a_prompt_is_answered_by_text_or_by_a_function(browser, site):
    page = await browser.new_page(site.add("/", REMOVE))
    rename, out = page.get_by_role("button", name="Rename"), page.get_by_role("status")

    async def decide(dialog):
        return dialog.message.upper()

    for rule, answer in [({}, "Ann"), ({"text": "Bo"}, "Bo"), ({"accept": decide}, "NAME?")]:
        async with page.expect_dialog(**rule):
            await rename.click()
        assert await out.text() == answer
    with pytest.raises(ZeroDivisionError):
        async with page.expect_dialog(accept=lambda _: 1 / 0):
            await rename.click()


async def test_a_cancelled_block_accepts_no_later_question(browser, site):
    page = await browser.new_page(site.add("/", REMOVE))
    with anyio.CancelScope() as scope:
        async with page.expect_dialog():
            scope.cancel()
    await page.get_by_role("button", name="Remove").click()
    assert await page.get_by_role("status").text() == "false"


async def test_a_page_that_asks_before_it_is_left_holds_nothing_up(any_browser, site):
    guard = "<input><a href=/b>On</a><script>onbeforeunload = e => e.preventDefault()</script>"
    page = await any_browser.new_page(site.add("/", guard))
    site.add("/b", guard)
    await page.fill("input", "unsaved")
    assert (await page.click("a")).url == site.url("/b")
    await page.type("input", "unsaved")
    assert (await page.goto(site.url("/"))).ok
    await page.type("input", "unsaved")
    await page.aclose()
    assert await any_browser.pages() == []


async def test_a_dialog_in_a_frame_of_another_site(browser, site):
    site.add("/inner", REMOVE)
    inner = site.url("/inner", "localhost")
    page = await browser.new_page(site.add("/", f"<iframe src={inner}></iframe>"))
    async with page.expect_dialog():
        await page.get_by_role("button", name="Remove").click()
    assert await page.get_by_role("status").text() == "true"
