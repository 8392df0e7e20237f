"""The console, the network log and the page review."""

import random

import pytest

from sketerm_async import NotFoundError
from sketerm_async._browser.sketerm.logs import parse_lines


async def test_the_console_keeps_levels_and_uncaught_errors_across_loads(any_browser, site):
    body = """<link rel=icon href=data:,><script>console.log("%s has %d", "Ann", 3, {a: "b"}, [1]);
        console.warn("two\\n[9] error: lines"); throw new Error("boom")</script>"""
    page = await any_browser.new_page(site.add("/", body))
    await page.goto(site.add("/next", "<link rel=icon href=data:,>"))
    log = await page.console()
    assert [(each.level, each.text.partition("\n    at")[0]) for each in log] == [
        ("log", "Ann has 3 {a: 'b'} [1]"),
        ("warn", "two\n[9] error: lines"),
        ("error", "Uncaught Error: boom"),
    ]
    assert not await page.console(since=log.cursor)
    await page.evaluate("for (let n = 1; n <= 1200; n++) console.debug(n)")
    later = await page.console(since=log.cursor)
    assert (later.messages[-1].text, later.dropped + len(later)) == ("1200", 1200)
    assert later.dropped


async def test_the_console_hears_frames_workers_and_the_browser(browser, site):
    site.add("/frame", "<script>console.log('from a frame')</script>")
    site.add(
        "/w.js", "console.log('from a worker'); postMessage(1)", content_type="text/javascript"
    )
    body = f"<iframe src={site.url('/frame', 'localhost')}></iframe><img src=/gone.png>"
    page = await browser.new_page(site.add("/", body))
    await page.evaluate("new Promise(done => new Worker('/w.js').onmessage = () => done())")
    texts = []
    while "from a worker" not in texts:
        texts = [each.text for each in await page.console()]
    assert texts.count("from a frame") == texts.count("from a worker") == 1
    assert any("404" in text and "/gone.png" in text for text in texts)


def test_any_text_survives_sketerms_console_rows():
    choose = random.Random(5)
    pieces = ["\n", "[1] log: ", "[99] warn: ", "a", " ", "\r", "]"]
    for _ in range(300):
        texts = ["".join(choose.choices(pieces, k=4)) for _ in range(choose.randrange(5))]
        lines = "".join(f"[{n}] log: {text}\n" for n, text in enumerate(texts, 7))
        assert [each["text"] for each in parse_lines(lines, 6 + len(texts), len(texts))] == texts


async def test_the_network_log_tells_how_each_request_stands(any_browser, site):
    site.add("/", "<link rel=icon href=data:,><iframe src=/frame></iframe>")
    site.add("/drop", lambda _: None)
    held = site.gate("/held")
    page = await any_browser.new_page(site.redirect("/start", "/"))
    await page.evaluate("fetch('/drop', {method: 'POST'}).catch(() => {})")
    await page.evaluate(
        "new Promise(done => new WebSocket(`ws://${location.host}/ws`).onclose = () => done())"
    )
    await page.evaluate("void fetch('/held')")
    await held.reached()
    log = await page.network()
    hop, document, frame, dropped, socket, waiting = log
    assert (hop.status, hop.redirected, document.previous_seq) == (302, True, hop.seq)
    assert (document.type, document.status, document.content_type) == ("document", 200, "text/html")
    assert document.size > 0
    assert document.duration >= 0
    assert (frame.type, frame.status) == ("subdocument", 404)
    assert (dropped.method, dropped.type, dropped.error) == (
        "POST",
        "xhr",
        "net::ERR_EMPTY_RESPONSE",
    )
    assert (socket.type, socket.pending) == ("websocket", False)
    assert (waiting.url, waiting.pending) == (held.url, True)
    assert (log.total, log.blocked, log.dropped) == (6, 0, 0)
    assert not await page.network(since=log.cursor)


async def test_inspect_reviews_structure_and_errors_without_secrets(any_browser, site):
    body = """<link rel=icon href=data:,><main><input aria-label=Name id=n><main>Inner</main></main>
        <div style="width:2000px">Wide</div>
        <script>n.focus(); console.error("token=abc"); throw new Error("boom")</script>"""
    page = await any_browser.new_page(site.add("/", body) + "?key=abc")
    report = await page.inspect()
    assert (report.url, report.viewport, report.truncated) == (site.url(), (1280, 800), False)
    assert (report.focus.name, report.controls) == ("Name", (report.focus,))
    assert [issue.kind for issue in report.issues] == ["nested_main", "horizontal_overflow"]
    assert "boom" in report.page_errors[0]
    assert report.console_errors == ("[sensitive text redacted]",)
    assert "abc" not in repr(report)
    with pytest.raises(NotFoundError):
        await page.inspect(selector="#absent")


async def test_filter_lists_can_be_switched(browser, site, tmp_path):
    (tmp_path / "list.txt").write_text("/advert.js\n")
    url = site.add("/", "<script src=/advert.js></script>")
    page = await browser.new_page(url, filter_lists=[tmp_path / "list.txt"])
    await page.set_filtering(False)
    await page.reload()
    log = await page.network()
    scripts = [each.blocked_reason for each in log if each.type == "script"]
    assert (scripts, log.blocked) == (["filter_list", None], 1)
