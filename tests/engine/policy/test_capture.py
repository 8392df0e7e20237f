"""What capture takes from a real Chromium: exact bytes, from every source, holding nothing up."""

import gzip
import random
import threading

import anyio
import pytest

from sketerm_async import CaptureFilter, ConflictError, InvalidArgsError, open_pool
from tests.engine.policy.support import FETCH
from tests.loopback import Response

BODIES = {
    "bom": (b"\xef\xbb\xbf{}", "application/json", "{}"),
    "undeclared": ("café".encode(), "text/plain", "café"),
    "latin": (b"caf\xe9 \x80\x81", "text/plain; charset=ISO-8859-1", "café €\x81"),
    "japanese": ("日本".encode("shift_jis"), 'text/html; charset="Shift_JIS"', "日本"),
    "binary": (b"\xff\0\xfe", "image/png", "\ufffd\0\ufffd"),
    "empty": (b"", "text/plain; charset=nonsense", ""),
}
READERS = {
    "fetch": "url => fetch(url).then(response => response.text()).then(() => 0)",
    "blob": "url => fetch(url).then(response => response.blob()).then(() => 0)",
    "sync": "url => { const x = new XMLHttpRequest(); x.open('GET', url, false); x.send() }",
    "worker": """url => new Promise(done => new Worker(URL.createObjectURL(new Blob(
        [`fetch("${url}").then(r => r.text()).then(() => postMessage(0))`]
    ))).onmessage = () => done())""",
}


@pytest.mark.parametrize("reader", READERS)
async def test_bodies_are_the_bytes_that_were_sent(browser, site, reader):
    async with browser.open_page(site.add("/"), capture=CaptureFilter()) as page:
        for name, (data, kind, text) in BODIES.items():
            async with page.expect_response() as pending:
                await page.evaluate(READERS[reader], site.add(f"/{name}", data, content_type=kind))
            assert ((await pending.body()).data, await pending.text()) == (data, text)


@pytest.mark.parametrize("reader", ["fetch", "sync"])
async def test_mocked_bodies_are_the_bytes_that_were_given(browser, site, reader):
    wide = ("\ufeffcafé".encode("utf-16-le"), "text/plain; charset=utf-16le", "café")

    async def captured(data, kind):
        answer = page.intercept("**/mock", lambda r: r.fulfill(body=data, content_type=kind))
        async with answer, page.expect_response() as pending:
            await page.evaluate(READERS[reader], "/mock")
        return await pending.body()

    async with browser.open_page(site.add("/"), capture=CaptureFilter()) as page:
        for data, kind, text in (*BODIES.values(), wide):
            body = await captured(data, kind)
            assert (body.data, body.text()) == (data, text)
        broken = b"\x93\xfa\xff"
        body = await captured(broken, "text/plain; charset=shift_jis")
        assert body.data == broken or body.truncated == "unknown"


async def test_large_bodies_come_whole_or_keep_their_start(any_browser, site):
    data = random.Random(0).randbytes(3 << 20)
    site.add("/whole", data, content_type="application/pdf")
    site.add("/packed", gzip.compress(b"x" * (5 << 20)), headers={"Content-Encoding": "gzip"})
    wanted = CaptureFilter(max_body_bytes=4 << 20)
    async with any_browser.open_page(site.add("/"), capture=wanted) as page:
        async with page.expect_response() as whole:
            await page.evaluate(READERS["fetch"], "/whole")
        async with page.expect_response() as packed:
            await page.evaluate(READERS["fetch"], "/packed")
    assert (await whole.body()).data == data
    cut = await packed.body()
    assert (cut.data == b"x" * (4 << 20), cut.size, cut.truncated) == (True, 5 << 20, "body_cap")


async def test_request_bodies_of_every_kind(browser, site):
    bodies = ["new Uint8Array([255, 0])", "new Blob([new Uint8Array([254])])", "'y'.repeat(2e6)"]
    bodies.append("(form => (form.append('file', new Blob(['inside'])), form))(new FormData())")
    site.add("/in", "ok")
    async with browser.open_page(site.add("/"), capture=CaptureFilter()) as page:
        for body in bodies:
            async with page.expect_response() as pending:
                await page.evaluate(f"void fetch('/in', {{method: 'POST', body: {body}}})")
            assert (await pending.request_body()).data == site.requests_to("/in")[-1].body


async def test_frames_and_a_form_that_leaves_the_site(browser, site, other_site):
    inner = "<script>fetch('/data').then(r => r.text()).then(() => parent.postMessage(0, '*'))"
    other_site.add("/frame", f"{inner}</script>")
    other_site.add("/data", "from the frame")
    other_site.add("/done", "Thanks")
    other_site.redirect("/submit", "/done")
    site.add(
        "/",
        f"<form method=post action={other_site.url('/submit', 'localhost')}><input name=a value=b>"
        f"<script>onmessage = () => document.forms[0].submit()</script></form>"
        f"<iframe src={other_site.url('/frame', 'localhost')}></iframe>",
    )
    wanted = CaptureFilter(types=["document", "subdocument", "xhr"], hosts=["localhost"])
    async with browser.open_page(site.url(), capture=wanted) as page:
        await page.capture.wait_for(since=0, url_contains="/done")
        log = {each.url.rpartition("/")[2]: each for each in await page.capture.exchanges()}
        texts = {name: (await page.capture.body(each)).text() for name, each in log.items()}
        assert (await page.capture.body(log["submit"], part="request")).data == b"a=b"
    frame = f"{inner}</script>"
    assert texts == {"frame": frame, "data": "from the frame", "submit": "", "done": "Thanks"}


async def test_a_stream_is_readable_in_flight_and_reaches_the_page_at_once(browser, site):
    go_on = threading.Event()

    def events():
        yield b"data: one\n\n"
        go_on.wait(60)
        yield b"data: two\n\n"

    site.add("/events", lambda request: Response(events(), content_type="text/event-stream"))
    listen = """new Promise(done => { const source = new EventSource('/events');
        source.onmessage = () => done(); source.onerror = () => source.close() })"""
    async with browser.open_page(site.add("/"), capture=CaptureFilter()) as page:
        await page.evaluate(listen)
        (open_one,) = await page.capture.exchanges(in_flight=True)
        while not (body := await page.capture.body(open_one)).data:
            pass
        assert (open_one.cursor, body.complete, body.data) == (0, False, b"data: one\n\n")
        go_on.set()
        done = await page.capture.wait_for(since=0)
        assert (await page.capture.body(done)).data == b"data: one\n\ndata: two\n\n"


async def test_too_many_unanswered_requests_are_counted(browser, site):
    gate = site.gate("/held")
    async with browser.open_page(site.add("/"), capture=CaptureFilter()) as page:
        await page.evaluate("for (let n = 0; n < 260; n++) fetch('/held?' + n); 0")
        await gate.reached()
        log = await page.capture.exchanges()
        assert (log.in_flight, log.dropped) == (256, {"pending_full": 4})


async def test_the_engine_needs_no_capture_to_expect_a_response(browser, plain_browser, site):
    site.add("/a", "é".encode(), content_type="text/plain")
    site.add("/b", "b")
    async with browser.open_page(site.add("/")) as page:
        for _ in range(2):
            with anyio.CancelScope() as scope:
                async with page.expect_response():
                    scope.cancel()
            async with page.expect_response(url_contains="/b") as outer:
                async with page.expect_response(url_contains="/a") as inner:
                    await page.evaluate(READERS["sync"], "/a")
                    assert await inner.text() == "é"
                await page.goto(site.url("/b"))
            assert await outer.text() == "b"
        with pytest.raises(InvalidArgsError, match="groups"):
            await page.expect_response(url_regex="(a|b)").__aenter__()
    async with plain_browser.open_page() as page:
        with pytest.raises(ConflictError, match="capture="):
            await page.expect_response().__aenter__()


async def test_a_popup_captures_like_its_opener(browser, site):
    site.add("/data", "popup's")
    async with browser.open_page(site.add("/"), capture=CaptureFilter()) as page:
        async with page.expect_popup() as popup:
            await page.evaluate("void open('/')")
        await popup.value.evaluate(FETCH, "/data")
        exchange = await popup.value.capture.wait_for(since=0)
        assert (await popup.value.capture.body(exchange)).text() == "popup's"
        assert len(await page.capture.exchanges()) == 0


async def test_a_pooled_page_starts_with_an_empty_capture(site):
    async with open_pool(concurrency=1, capture=CaptureFilter(types=["document"])) as pool:
        await pool.fetch(site.add("/first"))
        async with pool.lease(site.add("/second")) as page:
            assert [each.url for each in await page.capture.exchanges()] == [page.url]
