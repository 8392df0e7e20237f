import anyio
import pytest

from sketerm_async import FailedError, InvalidArgsError, NotFoundError
from tests.browser.hooks.sockets import echo
from tests.loopback import Response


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


async def test_a_pages_life(browser, site):
    url = site.add("/", "<link rel=icon href=data:,><iframe src=/frame></iframe>")
    kinds = "page", "frame_attached", "frame_detached", "domcontentloaded", "load", "close"
    async with browser.open_context() as context, context.events(*kinds) as events:
        page = await context.new_page()
        await page.goto(url)
        await page.evaluate("document.querySelector('iframe').remove()")
        async with context.expect_event("page") as opened:
            await page.evaluate("void open('/popup')")
        assert (opened.value.opener, opened.value.page.url) == (page, site.url("/popup"))
        await page.aclose()
        seen = [event for event in await events.drain() if event.page is page]
    assert [event.kind for event in seen] == [*kinds[:2], *kinds[3:5], kinds[2], kinds[5]]
    attached, detached = (event.frame for event in seen if event.frame)
    assert (attached, attached.url) == (detached, site.url("/frame"))
    assert page.is_closed


async def test_console_lines_and_errors_say_where_they_are_from(browser, site):
    script = "console.info(window)\nconst e = new RangeError('too: far'); e.name = 'Own'; throw e"
    source = site.add("/a.js", script, content_type="text/javascript")
    page = await browser.new_page()
    await page.evaluate("console.log('earlier')")
    async with page.events("console", "error") as events:
        await page.goto(site.add("/", "<link rel=icon href=data:,><script src=/a.js></script>"))
        said, thrown = (event.message for event in await events.drain())
    assert (said.method, said.text, said.url, said.line) == ("info", "Window", source, 1)
    assert (thrown.error_name, thrown.error_message, thrown.line) == ("Own", "too: far", 2)
    assert "a.js:2" in thrown.stack
    log = await page.console(this_document=True)
    assert (list(log), log.dropped) == ([said, thrown], 0)


async def test_workers(browser, site):
    url = site.add("/w.js", "self.base = 40", content_type="text/javascript")
    page = await browser.new_page(site.add("/", "<link rel=icon href=data:,>"))
    async with page.events("worker", "console", "worker_closed") as events:
        await page.evaluate("void (self.worker = new Worker('/w.js'))")
        worker = (await anext(events)).worker
        assert (worker.url, await page.workers()) == (url, [worker])
        assert await worker.evaluate("async (n) => (console.log(n), [base + n])", 2) == [42]
        assert (await anext(events)).worker == worker
        with pytest.raises(FailedError, match=r"threw: Error: no$"):
            await worker.evaluate("throw new Error('no')")
        await page.evaluate("worker.terminate()")
        assert (await anext(events)).kind == "worker_closed"
    with pytest.raises(NotFoundError, match="has ended"):
        await worker.evaluate("1")
    assert not page.is_closed


async def test_a_socket_that_fails_says_why(browser, site):
    page = await browser.new_page(site.add("/", "x"))
    async with page.events("websocket_opened", "websocket_closed") as events:
        await page.evaluate("(url) => void new WebSocket(url)", "ws" + site.url("/none")[4:])
        opened, closed = await anext(events), await anext(events)
    assert (opened.kind, opened.seq) == ("websocket_opened", closed.seq)
    assert "404" in closed.text


async def test_a_started_download_is_waited_for_or_cancelled(browser, site):
    def endless():
        yield b"x" * 10_000
        site.closing.wait()

    attachment = {"Content-Disposition": "attachment; filename=a.txt"}
    site.add("/whole", "rows", headers=attachment)
    site.add("/endless", lambda _: Response(endless(), headers=attachment))
    page = await browser.new_page(site.add("/", "<a id=a href=/whole>a</a><a id=b href=/endless>b"))
    async with page.events("download") as events:
        await page.click("#a")
        assert (await (await anext(events)).download.finished()).path.read_text() == "rows"
        await page.click("#b")
        cancelled = await (await anext(events)).download.cancel()
    assert (cancelled.ok, cancelled.reason) == (False, "it was cancelled")


async def test_a_context_answers_the_dialogs_of_its_popups(browser):
    asked = []

    async def answer(dialog, page):
        asked.append(page)
        return dialog.message.upper()

    async with browser.open_context() as context:
        page = await context.new_page()
        async with context.handle_dialogs(answer):
            assert await page.evaluate("[prompt('a'), open('').prompt('b')]") == ["A", "B"]
        assert asked == await context.pages()
        assert await page.evaluate("prompt('c')") is None
        with pytest.raises(ZeroDivisionError):
            async with page.handle_dialogs(lambda *_: 1 / 0):
                assert await page.evaluate("confirm('d')") is False
