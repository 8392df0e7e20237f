import gzip
import pickle
import threading

import pytest

from sketerm_async import (
    FailedError,
    InterceptedRequest,
    InvalidArgsError,
    NetworkPolicy,
    SketermTimeoutError,
    UnavailableError,
)
from tests.loopback import Response

BLANK = "<link rel=icon href=data:,>"
POST = "([url, body]) => fetch(url, {method: 'POST', body}).then((r) => r.text())"


def named(pairs, name):
    return [value for key, value in pairs if key.lower() == name]


async def test_a_load_has_its_response_and_the_hops_before_it(browser, site):
    cookies = [("Set-Cookie", "a=1"), ("Set-Cookie", "b=2"), ("Location", "/data")]
    packed = {"Content-Encoding": "gzip", "Cache-Control": "no-store"}
    body = gzip.compress('{"tea": "thé"}'.encode())
    site.add("/data", body, content_type="application/json", headers=packed)
    page = await browser.new_page(ephemeral=True)
    navigation = await page.goto(site.add("/from", status=302, headers=cookies) + "#part")
    response = await navigation.response()
    assert (response.url, response.status, response.ok) == (site.url("/data"), 200, True)
    assert await response.json() == {"tea": "thé"}
    assert (response.remote_port, response.protocol) == (site.port, "http/1.1")
    request = response.request
    assert (request.page, request.frame.url, request.is_navigation) == (page, page.url, True)
    sent = {name.lower(): value for name, value in await request.all_headers()}
    assert sent == site.requests_to("/data")[0].headers
    assert sent["cookie"] == "a=1; b=2"
    assert (await request.finished()).response_body_size == len(body)
    earlier = await request.redirected_from.response()
    assert (earlier.status, earlier.header("set-cookie")) == (302, None)
    assert named(await earlier.all_headers(), "set-cookie") == ["a=1", "b=2"]
    assert named(await earlier.request.all_headers(), "cookie") == []
    with pytest.raises(FailedError, match="redirect has no body"):
        await earlier.body()
    assert pickle.loads(pickle.dumps(navigation)) == navigation
    assert await (await page.goto("about:blank")).response() is None


@pytest.mark.parametrize("declared", ["text/html; charset=shift_jis", "text/html"])
async def test_a_documents_body_is_its_own_bytes(browser, site, declared):
    body = "<meta charset=shift_jis><p>日本語".encode("shift_jis")
    page = await browser.new_page(site.add("/", body, content_type=declared))
    assert await (await page.navigation.response()).body() == body


async def test_one_request_shows_as_the_same_everywhere(browser, site):
    site.add("/in", '{"id": 7}', content_type="application/json")
    page, paused = await browser.new_page(site.add("/", BLANK)), []
    async with (
        page.events("request", "response", "request_finished") as events,
        page.intercept("**/in", paused.append),
        page.expect_request("**/in", method="post") as asked,
        page.expect_response("**/in") as answered,
    ):
        await page.evaluate("fetch('/other').then((r) => r.text())")
        await page.evaluate(POST, ["/in", '{"name": "é"}'])
    seen = [event async for event in events if event.url.endswith("/in")]
    response = await answered.response()
    assert [event.kind for event in seen] == ["request", "response", "request_finished"]
    assert isinstance(paused[0], InterceptedRequest)
    requests = [asked.value, response.request, *paused, *(event.request for event in seen)]
    assert set(requests) == {(await page.requests())[-1]}
    assert [each.json() for each in requests] == [{"name": "é"}] * 6
    assert (seen[0].response, seen[1].response) == (None, response)
    assert [await each.json() for each in (response, seen[1].response)] == [{"id": 7}] * 2
    assert seen[2].transfer.request_body_size == len('{"name": "é"}'.encode())


async def test_a_request_that_fails_or_is_refused(browser, site, other_site):
    site.add("/dead", lambda request: None)
    policy = NetworkPolicy(allow_hosts=[f"127.0.0.1:{site.port}"], allow_private_addresses=True)
    page = await browser.new_page(site.add("/", BLANK), policy=policy)
    for url, cause in (("/dead", "ERR_EMPTY_RESPONSE"), (other_site.url(), "blocked by policy")):
        async with page.expect_event("request_failed") as failed:
            await page.evaluate("(url) => fetch(url).catch(() => {})", url)
        assert await failed.value.request.response() is None
        assert cause in (await failed.value.request.finished()).error


async def test_a_body_is_waited_for(browser, site):
    rest = threading.Event()

    def parts():
        yield b"a" * 2000
        rest.wait(60)
        yield b"end"

    site.add("/slow", lambda _: Response(parts(), headers={"Cache-Control": "no-store"}))
    page = await browser.new_page(site.add("/", BLANK))
    async with page.expect_event("response") as pending:
        await page.evaluate("void (self.kept = fetch('/slow'))")
    with pytest.raises(SketermTimeoutError, match=r"^Response\.body\(\) did not finish"):
        await pending.value.response.body(timeout=0.2)
    rest.set()
    assert await pending.value.response.body() == b"a" * 2000 + b"end"


@pytest.mark.parametrize("size", [0, 5, 100_000, 9_000_000])
@pytest.mark.parametrize("is_mocked", [False, True])
async def test_a_response_that_the_page_never_reads(browser, site, size, is_mocked):
    body, headers = b"\xff" * size, {"Cache-Control": "no-store"}
    site.add("/save", body, headers=headers)
    page = await browser.new_page(site.add("/", BLANK))
    mocked = "**/save" if is_mocked else "**/nothing"
    async with (
        page.intercept(mocked, lambda request: request.fulfill(body=body, headers=headers)),
        page.expect_response("**/save") as pending,
    ):
        await page.evaluate("void (self.kept = fetch('/save'))")
    assert ((await pending.body()).data, pending.value.status) == (body, 200)
    assert await page.evaluate("kept.then((r) => r.bytes()).then((b) => b.length)") == size


@pytest.mark.parametrize("where", ["page", "frame", "worker"])
async def test_a_large_response_that_the_page_drops(browser, site, where):
    body = bytes(range(256)) * 20_000
    site.add("/save", body, headers={"Cache-Control": "no-store"})
    site.add("/inner", "<script>early = fetch</script>")
    site.add("/worker.js", "early = fetch", content_type="text/javascript")
    inner = f"<iframe name=inner src={site.url('/inner', 'localhost')}></iframe>"
    page = await browser.new_page(site.add("/", f"{inner}<script>early = fetch</script>"))
    async with page.expect_event("worker") as started:
        await page.evaluate("void new Worker('/worker.js')")
    place = {"page": page, "frame": page.frame("inner"), "worker": started.value.worker}[where]
    async with page.expect_response("**/save") as pending:
        assert await place.evaluate("early('/save#part').then((r) => 'then' in r)") is False
    assert (await pending.body()).data == body


async def test_a_stream_that_the_page_reads_late_is_left_to_it(browser, site):
    for path in ("/late", "/dropped"):
        site.add(path, bytes(5_000_000), headers={"Cache-Control": "no-store"})
    page = await browser.new_page(site.add("/", BLANK))
    async with page.expect_response("**/late") as pending:
        await page.evaluate("fetch('/late').then((response) => void (self.kept = response.body))")
        async with page.expect_response("**/dropped"):
            await page.evaluate("void fetch('/dropped')")
        assert await page.evaluate("new Response(kept).bytes().then((b) => b.length)") == 5_000_000
    assert pending.value.size == 5_000_000


async def test_a_response_that_does_not_finish_is_given_at_the_timeout(browser, site):
    def endless():
        yield b"data: first\n\n"
        site.closing.wait()

    site.add("/feed", lambda _: Response(endless(), content_type="text/event-stream"))
    page = await browser.new_page(site.add("/", BLANK))
    listen = "new Promise((done) => new EventSource('/feed').onmessage = () => done())"
    async with page.expect_response("**/feed", status=200, timeout=0.2) as pending:
        await page.evaluate(listen)
    assert (pending.value.status, (await pending.body()).complete) == (200, False)
    with pytest.raises(FailedError, match="had not finished"):
        await pending.text()
    with pytest.raises(SketermTimeoutError):
        async with page.expect_response("**/feed", status=201, timeout=0.2):
            await page.evaluate(listen)


async def test_a_form_and_a_body_that_chromium_leaves_out(browser, site):
    page = await browser.new_page(site.add("/", BLANK))
    async with page.expect_request("**/in") as pending:
        await page.evaluate(POST, ["/in", "a=1&a=%C3%A9&b="])
    assert pending.value.form() == [("a", "1"), ("a", "é"), ("b", "")]
    async with page.expect_request("**/in") as pending:
        await page.evaluate(POST, ["/in", "x" * 2_000_000])
    assert await pending.value.read_body() == b"x" * 2_000_000


async def test_waits_say_what_did_not_come(browser):
    page = await browser.new_page()
    with pytest.raises(SketermTimeoutError, match="no matching request event"):
        async with page.expect_request("**/never", timeout=0.05):
            pass
    with pytest.raises(ZeroDivisionError):
        async with page.expect_event("console", lambda event: 1 / 0):
            await page.evaluate("console.log(1)")
    with pytest.raises(InvalidArgsError):
        await page.requests(limit=0)


async def test_the_plain_wire_has_none(plain_browser, site):
    page = await plain_browser.new_page(site.add("/", BLANK))
    for call in (page.requests, page.navigation.response, page.workers):
        with pytest.raises(UnavailableError, match="needs the engine"):
            await call()


async def test_the_network_is_idle_beside_a_response_that_is_never_read(browser, site):
    site.add("/save", "saved", headers={"Cache-Control": "no-store"})
    url = site.add("/", f"{BLANK}<script>self.kept = fetch('/save')</script>")
    assert (await browser.new_page(url, wait_until="network_idle")).navigation.settled
