import anyio
import pytest

from sketerm_async import InvalidArgsError
from tests.browser.hooks.sockets import echo


async def until(events, kind):
    return await anext(event async for event in events if event.kind == kind)


async def test_requests_and_their_ends_come_in_order(browser, site):
    site.add("/dead", lambda request: None)
    url = site.redirect("/from", site.add("/", "<link rel=icon href=data:,><img src=/dead>"))
    page = await browser.new_page()
    async with page.events("request", "response", "request_failed", "navigation") as events:
        await page.goto(url)
    seen = [(e.kind, e.url.removeprefix(site.url("")), e.status) async for e in events]
    assert [each for each in seen if each[0] != "navigation"] == [
        ("request", "/from", None),
        ("response", "/from", 302),
        ("request", "/", None),
        ("response", "/", 200),
        ("request", "/dead", None),
        ("request_failed", "/dead", None),
    ]
    assert ("navigation", "/", None) in seen


async def test_every_other_kind(browser, site):
    site.add("/socket", echo)
    site.add("/file", "x", headers={"Content-Disposition": "attachment; filename=a.txt"})
    site.add("/w.js", "console.log('in a worker')", content_type="text/javascript")
    site.add("/popup", "<script>console.warn('in a popup')</script>")
    page = await browser.new_page(
        site.add("/", "<link rel=icon href=data:,><a href=/file>File</a>")
    )
    async with page.events() as events:
        await page.evaluate("void new Worker('/w.js')")
        assert (await until(events, "console")).text == "in a worker"
        await page.evaluate("void setTimeout(() => null.x)")
        assert "TypeError" in (await until(events, "error")).text
        await page.evaluate("confirm('Sure?')")
        dialog = (await until(events, "dialog")).dialog
        assert (dialog.message, dialog.accepted) == ("Sure?", False)
        await page.click("a")
        assert (await until(events, "download")).text == "a.txt"
        await page.evaluate("void open('/popup')")
        popup = (await until(events, "popup")).popup
        said = await until(events, "console")
        assert (said.page, said.level, said.text) == (popup, "warn", "in a popup")
        await page.evaluate(
            """(url) => { const s = new WebSocket(url);
            s.onopen = () => { s.send('hi'); s.send(new Uint8Array([0, 255])) } }""",
            site.url("/socket").replace("http", "ws"),
        )
        frames = [await until(events, "websocket") for _ in range(4)]
        assert {(frame.direction, frame.text or frame.data) for frame in frames} == {
            (direction, content)
            for direction in ("sent", "received")
            for content in ("hi", b"\0\xff")
        }


async def test_a_full_buffer_counts_what_it_drops(browser):
    page = await browser.new_page()
    async with page.events("console", buffer=10) as events:
        await page.evaluate("for (let n = 0; n < 2500; n++) console.log(n)")
    assert [event.text async for event in events] == [str(n) for n in range(2490, 2500)]
    assert events.dropped == 2490


async def test_a_cancelled_wait_loses_nothing_and_a_closed_page_ends_the_stream(browser):
    page = await browser.new_page()
    async with page.events("console") as events:
        await page.evaluate("console.log('one')")
        with anyio.CancelScope() as scope:
            scope.cancel()
            await anext(events)
        await page.aclose()
        assert [event.text async for event in events] == ["one"]
    with pytest.raises(InvalidArgsError, match="kinds of event"):
        await (await browser.new_page()).events("click").__aenter__()
