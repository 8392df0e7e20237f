import asyncio
import gzip
import mimetypes
import re

import anyio
import pytest

from sketerm_async import (
    ConflictError,
    FailedError,
    FilePayload,
    InvalidArgsError,
    NetworkPolicy,
    Outcome,
    UnavailableError,
    expect,
)
from sketerm_async._browser.base.url_patterns import url_matcher
from tests.cancelling import walk
from tests.loopback import Response

GET = "(url, init) => fetch(url, init).then((r) => r.text(), () => 'failed')"
ASK = "fetch('/api').then((r) => r.text())"


async def mocked(request):
    await request.fulfill(body="mocked")


@pytest.fixture
async def page(browser, site):
    site.add("/api", "real")
    return await browser.new_page(site.add("/", "<h1>Home</h1>"))


async def test_a_mock_holds_for_its_block_alone(page, site):
    async with page.intercept("**/api", mocked):
        assert await page.evaluate(GET, "/api") == "mocked"
        assert await page.evaluate(GET, "/") == "<h1>Home</h1>"
    assert site.requests_to("/api") == []
    assert await page.evaluate(GET, "/api") == "real"
    assert page.browser.statistics().calls_in_flight == 0


@pytest.mark.parametrize(
    ("glob", "url", "fits"),
    [
        ("**/api", "http://a/x/api", True),
        ("**/api", "http://a/api?x=1", False),
        ("**/api?x=*", "http://a/api?x=1", True),
        ("http://a/*.js", "http://a/b/c.js", False),
        ("http://a/**/c.js", "http://a/c.js", True),
        ("**/*.{png,jpg}", "http://a/b.jpg", True),
        ("**/a,b", "http://a/a,b", True),
        ("http://a", "http://a/", True),
        ("/api/*", "http://base/api/1", True),
        ("**/a.b", "http://a/axb", False),
    ],
)
def test_globs(glob, url, fits):
    assert bool(url_matcher(glob, "http://base/x/")(url)) is fits


async def test_a_glob_that_can_never_match_is_refused(page):
    with pytest.raises(InvalidArgsError, match="can match no URL"):
        async with page.intercept("/api", mocked):
            pass


async def test_the_newest_block_is_asked_first(page):
    async def second(request):
        if request.method == "POST":
            await request.fulfill(json={"got": request.json()}, status=201)

    async with (
        page.intercept(re.compile("api$"), mocked, times=1),
        page.intercept(lambda url: "api" in url, second),
    ):
        posted = await page.evaluate(GET, "/api", {"method": "POST", "body": '["é"]'})
        assert posted == '{"got":["é"]}'
        assert [await page.evaluate(GET, "/api") for _ in range(2)] == ["mocked", "real"]


async def test_a_request_is_changed_and_sent(page, site):
    site.add("/other", lambda r: f"{r.method} {r.headers['x-a']} {r.body.decode()} {r.cookies}")
    await page.evaluate("document.cookie = 'c=1'")

    async def change(request):
        await request.proceed(url="/other", method="put", headers={"X-A": "1"}, body="new")
        with pytest.raises(ConflictError):
            await request.abort()

    async with page.intercept("**/api", change):
        assert await page.evaluate(GET, "/api") == "PUT 1 new {'c': '1'}"


async def test_an_answer_is_fetched_and_changed(page, site):
    packed = gzip.compress(b'{"items": [1]}')
    site.redirect("/api", site.add("/final", packed, headers={"Content-Encoding": "gzip"}))
    site.add("/dead", lambda request: None)

    async def add_one(request):
        try:
            response = await request.fetch()
        except FailedError:
            await request.fulfill(body="stand-in")
        else:
            await request.fulfill(response=response, json=[*response.json()["items"], response.url])

    async with page.intercept("**/{api,dead}", add_one):
        assert await page.evaluate(GET, "/api") == f'[1,"{site.url("/final")}"]'
        assert await page.evaluate(GET, "/dead") == "stand-in"
    assert len(site.requests_to("/final")) == 1


async def test_a_host_that_is_not_there_can_be_mocked_whole(browser, site, tmp_path):
    (tmp_path / "app.js").write_text("document.title = 'Größe'")
    gone = site.url("/", host="localhost")

    async def serve(request):
        if request.url.endswith(".js"):
            await request.fulfill(path=tmp_path / "app.js")
        else:
            await request.fulfill(body="<script src=app.js></script>Größe")

    page = await browser.new_page()
    async with page.intercept("**/*", serve):
        assert (await page.goto(site.url("/"))).status == 200
        assert page.title == "Größe"
        # This one needs a preflight.
        assert "Größe" in await page.evaluate(GET, gone, {"method": "PUT", "headers": {"x-a": "1"}})
    assert site.requests == []


async def test_frames_workers_and_popups_are_covered(page, site):
    site.add(
        "/worker.js", f"onmessage = () => {ASK}.then(postMessage)", content_type="text/javascript"
    )
    site.add("/show", f"<p id=p></p><script>{ASK}.then((t) => p.textContent = t)</script>")
    site.add(
        "/sw.js",
        f"onmessage = (e) => {ASK}.then((t) => e.source.postMessage(t))",
        content_type="text/javascript",
    )
    ask = """(name) => new Promise((resolve) => {
      self[name].onmessage = (e) => resolve(e.data);
      self[name].postMessage(0);
    })"""
    await page.evaluate("void (self.early = new Worker('/worker.js'))")
    assert await page.evaluate(ask, "early") == "real"
    async with page.intercept("**/api", mocked):
        await page.evaluate("void (self.late = new Worker('/worker.js'))")
        assert [await page.evaluate(ask, name) for name in ("early", "late")] == ["mocked"] * 2
        frame = f"<iframe src='{site.url('/show', host='localhost')}'></iframe>"
        await page.evaluate("(html) => void (document.body.innerHTML = html)", frame)
        await expect(page.locator("#p")).to_have_text("mocked", timeout=30)
        async with page.expect_popup() as opened:
            await page.evaluate("void open('/show')")
        await expect(opened.value.locator("#p")).to_have_text("mocked", timeout=30)
        from_service_worker = """async () => {
          await navigator.serviceWorker.register('/sw.js');
          const registration = await navigator.serviceWorker.ready;
          registration.active.postMessage(0);
          const event = await new Promise((r) => navigator.serviceWorker.onmessage = r);
          await registration.unregister();
          return event.data;
        }"""
        assert await page.evaluate(from_service_worker) == "mocked"
    assert len(site.requests_to("/api")) == 1


async def test_a_context_covers_the_pages_to_come_and_no_other(page, browser, site):
    async with browser.open_context() as context, context.intercept("**/api", mocked):
        inside = await context.new_page(site.url("/api"))
        assert await inside.locator("body").text() == "mocked"
        assert await page.evaluate(GET, "/api") == "real"


async def test_the_policy_judges_what_leaves(browser, site, other_site):
    policy = NetworkPolicy(allow_hosts=["127.0.0.1"], allow_private_addresses=True)
    forbidden = other_site.url("/", host="localhost")
    page = await browser.new_page(site.add("/", "home"), policy=policy)

    async def divert(request):
        if request.url.endswith("fetch"):
            with pytest.raises(FailedError):
                await request.fetch(url=forbidden)
        else:
            await request.proceed(url=forbidden)

    async with page.intercept("**/{proceed,fetch}", divert), page.intercept(forbidden, mocked):
        for path in ("/proceed", "/fetch"):
            assert await page.evaluate(GET, path, {"mode": "no-cors"}) == "failed"
        assert await page.evaluate(GET, forbidden) == "mocked"
        assert not (await page.goto(site.url("/proceed"))).ok
    assert (await page.goto(forbidden)).outcome is Outcome.BLOCKED
    assert other_site.requests == []


async def test_a_handlers_error_fails_the_request_and_reaches_the_block(page, site):
    def broken(request):
        raise KeyError("mine")

    seen = []
    with pytest.raises(KeyError, match="mine"):
        async with page.intercept("**/api", broken):
            seen.append(await page.evaluate(GET, "/api"))
    with pytest.raises(pytest.fail.Exception):
        async with page.intercept("**/api", lambda request: pytest.fail("no")):
            await page.evaluate(ASK)
    with pytest.raises(InvalidArgsError, match="refused"):
        async with page.intercept("**/api", lambda r: r.proceed(headers={"Content-Length": "9"})):
            seen.append(await page.evaluate(GET, "/api"))
    assert (seen, site.requests_to("/api")) == (["failed"] * 2, [])


async def test_a_cancelled_handler_leaves_no_request_hanging(page, site, anyio_backend):
    entered = anyio.Event()

    async def forever(request):
        entered.set()
        await anyio.sleep_forever()

    async with page.intercept("**/api", forever):
        await page.evaluate(f"void (self.answer = ({GET})('/api'))")
        await entered.wait()
    assert await page.evaluate("answer") == "failed"

    async def gives_up(request):
        raise asyncio.CancelledError

    if anyio_backend == "asyncio":
        async with page.intercept("**/api", gives_up):
            assert await page.evaluate(GET, "/api") == "failed"
    assert site.requests_to("/api") == []


async def test_a_page_may_close_under_its_handler(page, site):
    held = site.gate("/slow")
    async with page.intercept("**/slow", lambda request: request.fetch()):
        await page.evaluate("void fetch('/slow')")
        await held.reached()
        await page.aclose()
    assert page.is_closed


async def test_cancelling_anywhere_leaves_the_page_as_it_was(page):
    async def work():
        async with page.intercept("**/api", mocked):
            assert await page.evaluate(GET, "/api") == "mocked"

    async def check():
        assert await page.evaluate(GET, "/api") == "real"

    assert await walk(work, check) >= 3


async def test_a_response_from_the_cache_is_intercepted_too(page, site):
    site.add(
        "/kept.js", lambda r: Response("self.v = 'real'", headers={"Cache-Control": "max-age=99"})
    )
    url = site.add("/uses", "<script src=/kept.js></script>")
    await page.goto(url)
    async with page.intercept("**/kept.js", lambda r: r.fulfill(body="self.v = 'mocked'")):
        await page.goto(url)
        assert await page.evaluate("v") == "mocked"


async def test_the_plain_wire_says_that_it_cannot(plain_browser):
    page = await plain_browser.new_page()
    blocks = [page.intercept("**", mocked), page.events(), page.expose_function("f", print)]
    for block in blocks:
        with pytest.raises(UnavailableError):
            await block.__aenter__()
    for call in (page.clock.pause, page.set_offline, lambda: page.request.get("http://a.test/")):
        with pytest.raises(UnavailableError):
            await call()
    for name, value in {"device": "phone", "init_scripts": ["1"], "replay_har": "a.har"}.items():
        with pytest.raises(UnavailableError):
            await plain_browser.new_page(**{name: value})


async def test_a_fallback_hands_its_changes_to_the_older_handler(browser, site):
    site.add("/new", "done")
    page, seen = await browser.new_page(site.add("/", "x")), []

    async def older(request):
        seen.append((request.method, request.body, request.header("X-One")))
        await request.proceed(headers={"x-two": "2"})

    async def newer(request):
        await request.fallback(url="/new", method="put", body="b", headers={"X-One": "1"})

    async with (
        page.intercept("**/new", older),
        page.intercept("**/old", newer),
        page.expect_event("response") as pending,
    ):
        assert await page.evaluate("fetch('/old').then((r) => r.text())") == "done"
    (sent,) = site.requests_to("/new")
    assert seen == [(sent.method, sent.body, sent.headers["x-one"])] == [("PUT", b"b", "1")]
    assert (sent.headers["x-two"], pending.value.response.url) == ("2", site.url("/new"))


async def test_finishing_waits_for_running_handlers_and_takes_no_more(browser, site):
    site.add("/data", "real")
    page, began, go_on = await browser.new_page(site.add("/", "x")), anyio.Event(), anyio.Event()

    async def slow(request):
        began.set()
        await go_on.wait()
        await request.fulfill(body="mock")

    async with page.intercept("**/data", slow) as interception:
        await page.evaluate("void (self.first = fetch('/data').then((r) => r.text()))")
        await began.wait()
        interception.stop()
        assert await page.evaluate("fetch('/data').then((r) => r.text())") == "real"
        go_on.set()
        await interception.finish()
    assert await page.evaluate("first") == "mock"


async def test_a_handler_reads_all_headers_and_cannot_send_to_a_file(browser, site):
    page = await browser.new_page()

    async def handler(request):
        assert dict(await request.all_headers()) == request.headers
        await request.proceed(url="file:///etc/hostname")

    with pytest.raises(InvalidArgsError, match="http or https"):
        async with page.intercept("**", handler):
            await page.goto(site.url())


async def test_requests_that_match_no_glob_do_not_wait_for_the_caller(browser, site):
    page = await browser.new_page()
    async with page.intercept("**/api/*", lambda request: request.abort()):
        await page.evaluate("0")
        before = browser.statistics().calls_total
        await page.goto(site.add("/", "<img src=/a><img src=/b><img src=/c>"))
        assert browser.statistics().calls_total == before + 1


@pytest.mark.parametrize("name", ["record_har", "handle_dialogs", "expect_request", "sockets"])
async def test_other_blocks_leave_nothing_wherever_they_are_cancelled(
    browser, page, tmp_path, name
):
    blocks = {
        "record_har": lambda: page.record_har(tmp_path / "a.har"),
        "handle_dialogs": lambda: page.handle_dialogs(lambda *_: True),
        "expect_request": lambda: page.expect_request("**/api"),
        "sockets": lambda: page.intercept_websockets("**", anyio.sleep_forever),
    }
    left = "[confirm(), Object.keys(self).filter((key) => key.startsWith('__sockets'))]"
    idle = browser.statistics().background_tasks

    async def work():
        async with blocks[name]():
            assert await page.evaluate(ASK) == "real"

    async def check():
        while browser.statistics().background_tasks > idle:
            await browser.session.ping()
        assert await page.evaluate(left) == [False, []]

    assert await walk(work, check) >= 3


async def test_a_common_type_does_not_depend_on_the_machine(browser, site, tmp_path, monkeypatch):
    types = {"a.MJS": "text/javascript", "a.woff2": "font/woff2", "a.tar.gz": "application/gzip"}
    types |= {"a.csv": "text/csv", "a.nosuch": "application/octet-stream", "a.au": "audio/basic"}
    mimetypes.init()
    page = await browser.new_page(site.add("/"))
    ask = "(name) => fetch(name).then((response) => response.headers.get('content-type'))"
    for name, kind in types.items():
        (file := tmp_path / name).write_bytes(b"1")
        if name not in ("a.nosuch", "a.au"):
            monkeypatch.setitem(mimetypes.types_map, file.suffix.lower(), "text/plain")
        async with page.intercept(f"**/{name}", lambda request, f=file: request.fulfill(path=f)):
            assert await page.evaluate(ask, name) == kind
        assert FilePayload(name, b"1").content_type == kind
