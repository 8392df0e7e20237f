"""A person's own Chrome: we use what we are asked to, and leave the rest alone."""

import os
import signal

import anyio
import pytest

from sketerm_async import NetworkPolicy, PageClosedError, RefusedError, open_browser
from tests.attaching.chrome import Chrome
from tests.cli.running import on_asyncio
from tests.live.desktop import screen

ATTACHMENT = {"Content-Disposition": "attachment; filename=report.txt"}


async def titled(browser, title):
    (page,) = [page for page in await browser.pages() if page.title == title]
    return page


async def test_their_tabs_are_listed_and_driven_and_outlast_us(chrome, site, other_site):
    other_site.add("/inner", "<button onclick=\"this.textContent='Paid'\">Pay</button>")
    other_site.add("/", "<iframe src=/inner></iframe>")
    frame = f"<iframe src={other_site.url(host='localhost')}></iframe>"
    html = f"<title>Mail</title><h1>Inbox</h1>{frame}<a href=/next>Next</a>"
    theirs = chrome.open(site.add("/", html, headers={"Set-Cookie": "who=ada"}))
    site.add("/next", lambda request: f"<title>Hello {request.cookies['who']}</title>")
    await other_site.requested("/inner")
    before = chrome.tabs().keys()
    async with open_browser(cdp_url=chrome.url) as browser:
        page = await titled(browser, "Mail")
        assert page.url == site.url()
        assert not any(tab["attached"] for tab in chrome.tabs().values())
        assert "Inbox" in (await page.read()).markdown
        assert (page.navigation.status, page.navigation.ok) == (200, True)
        await page.get_by_role("button", name="Pay").click()
        assert "Paid" in (await page.snapshot()).text
        await page.get_by_role("link").click()
        assert page.title == "Hello ada"
        # From the back/forward cache, which our own Chromium has off.
        assert (await page.back()).ok
        assert "Paid" in (await page.snapshot()).text
        with pytest.raises(RefusedError, match="sign"):
            await page.clear_cookies()
        assert (await browser.new_page(site.url("/next"))).title == "Hello ada"
        await browser.new_page(site.url(), ephemeral=True)
    assert chrome.tabs().keys() == before
    chrome.until(lambda: not chrome.tabs()[theirs]["attached"])
    assert chrome.send("Target.getBrowserContexts")["browserContextIds"] == []


async def test_a_cancellation_closes_our_pages_and_popups_and_no_others(chrome, site):
    gate = site.gate("/slow")
    site.add("/popup", "<title>Popup</title>")
    async with anyio.create_task_group() as tasks, open_browser(cdp_url=chrome.url) as browser:
        chrome.open(site.add("/theirs", "<title>Theirs</title>"))
        before = chrome.tabs().keys()
        page = await browser.new_page(site.add("/", "<a href=/popup target=_blank>Open</a>"))
        for modifiers in ([], ["Control"]):
            (popup,) = (await page.get_by_role("link").click(modifiers=modifiers)).popups
            assert (popup.title, popup.navigation.status) == ("Popup", 200)
        for _ in range(3):
            tasks.start_soon(browser.new_page, gate.url)
        await gate.reached()
        tasks.cancel_scope.cancel()
    chrome.until(lambda: chrome.tabs().keys() == before)


@on_asyncio
async def test_other_tabs_work_while_our_engine_stands_still(attached, chrome, site):
    policy = NetworkPolicy(allow_private_addresses=True)
    await attached.new_page(site.add("/"), policy=policy, ephemeral=True)
    await attached.new_page(site.url(), skip_resources=["image"])
    site.add("/file", "text", headers=ATTACHMENT)
    site.add("/popup", "<title>Popup</title>")
    os.kill(attached.pid, signal.SIGSTOP)
    try:
        with chrome.using(chrome.open(site.add("/theirs", "<title>Theirs</title>"))) as run:
            run("open('/popup'); location = '/file'")
            chrome.until(lambda: "Popup" in [tab["title"] for tab in chrome.tabs().values()])
            chrome.until((chrome.downloads / "report.txt").exists)
    finally:
        os.kill(attached.pid, signal.SIGCONT)
    assert {"Theirs", "Popup"} <= {page.title for page in await attached.pages()}


@on_asyncio
async def test_hooks_dialogs_and_downloads_keep_to_the_tabs_that_we_drive(attached, chrome, site):
    site.add("/data", "real")
    site.add("/file", "text", headers=ATTACHMENT)
    theirs = chrome.open(site.add("/", "<title>Theirs</title>"))
    fetch = "fetch('/data').then((response) => response.text())"
    ours = await attached.new_page(site.url())
    async with ours.intercept("**/data", lambda request: request.fulfill(body="mock")):
        await attached.pages()
        assert await ours.evaluate(fetch) == "mock"
        with chrome.using(theirs) as run:
            assert run(fetch) == "real"
            chrome.send("Page.enable", run.session)
            run("setTimeout(() => (window.answer = confirm('Sure?')))")
            chrome.until(lambda: chrome.tabs() and "DialogOpening" in str(chrome.events))
            assert await ours.evaluate("confirm('Sure?')") is False
            chrome.send("Page.handleJavaScriptDialog", run.session, accept=True)
            assert run("answer") is True
            run("location = '/file'")
            chrome.until((chrome.downloads / "report.txt").exists)


@on_asyncio
async def test_a_tab_of_theirs_closes_when_they_or_the_caller_close_it(attached, chrome, site):
    tabs = {
        name: chrome.open(site.add(f"/{name}", f"<title>Tab {name}</title>")) for name in "abcd"
    }
    pages = {name: await titled(attached, f"Tab {name}") for name in tabs}
    for name in "bd":
        assert await pages[name].evaluate("document.title") == f"Tab {name}"
    for name in "ab":
        await pages[name].aclose()
    for name in "cd":
        chrome.send("Target.closeTarget", targetId=tabs[name])
    chrome.until(lambda: not chrome.tabs().keys() & tabs.values())
    assert len(await attached.pages()) == 1
    for page in pages.values():
        with pytest.raises(PageClosedError):
            await page.evaluate("1")


@on_asyncio
async def test_with_a_screen_our_tab_works_behind_theirs(tmp_path, site):
    html = "<title>Shop</title><button onclick=\"document.title='Bought'\">Buy</button>"
    with screen() as display, Chrome(tmp_path, display=display) as chrome:
        theirs = chrome.open(site.add("/", html))
        window = chrome.send("Browser.getWindowForTarget", targetId=theirs)
        async with open_browser(cdp_url=chrome.url) as browser:
            page = await browser.new_page(site.url(), viewport=(500, 400))
            await page.get_by_role("button").click()
            assert await page.evaluate("document.title") == "Bought"
            assert [(await page.screenshot()).width for _ in range(10)] == [500] * 10
            with chrome.using(theirs) as run:
                assert run("document.visibilityState") == "visible"
        assert chrome.send("Browser.getWindowForTarget", targetId=theirs) == window
