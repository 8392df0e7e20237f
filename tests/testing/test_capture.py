"""Capture, alike on the engine and on the scripted server."""

import hashlib

import pytest

from sketerm_async import (
    CaptureFilter,
    ConflictError,
    FailedError,
    NetworkPolicy,
    NotFoundError,
    SketermTimeoutError,
)


def paths(exchanges):
    return [each.url.rpartition("/")[2] for each in exchanges]


async def test_a_response_is_caught_with_both_bodies(web):
    web.add("/cart", '{"items": ["é"]}', content_type="application/json", status=201)
    async with web.browser.open_page(web.add("/", ""), capture=CaptureFilter()) as page:
        await web.fetch(page, "/cart?before")
        async with page.expect_response(url_contains="/cart", status=201) as pending:
            await web.fetch(page, web.add("/other", ""))
            await web.fetch(page, "/cart", method="POST", body="add=é")
        with pytest.raises(SketermTimeoutError, match="others finished: 1"):
            async with page.expect_response(methods=["put"], timeout=0.1):
                await web.fetch(page, "/cart")
        async with page.expect_response() as failing:
            await web.fetch(page, web.failure("/broken"))
    assert await pending.json() == {"items": ["é"]}
    assert (await pending.request_body()).text() == "add=é"
    assert ("Content-Type", "application/json") in (await pending.body()).headers
    caught = pending.value
    assert (caught.method, caught.cursor, caught.size, caught.request_size) == ("POST", 3, 17, 6)
    assert failing.value.status is None
    with pytest.raises(FailedError, match="net::ERR_"):
        await failing.text()


async def test_paging_marks_clearing_and_disabling(web, tmp_path):
    web.add("/n", "[1]", content_type="application/ld+json")
    async with web.browser.open_page(web.add("/", ""), capture=CaptureFilter()) as page:
        capture = page.capture
        start = await capture.mark()
        for number in range(4):
            await web.fetch(page, f"/n?{number}")
        await capture.clear(upto=start)
        first = await capture.exchanges(limit=3)
        assert (paths(first), first.more, first.stored_bytes) == (["n?0", "n?1", "n?2"], True, 12)
        assert paths(await capture.exchanges(since=first.cursor)) == ["n?3"]
        assert paths([await capture.wait_for(since=1, url_regex=r"n\?[0-2]$")]) == ["n?1"]

        await capture.clear(upto=first.cursor)
        with pytest.raises(NotFoundError):
            await capture.body(first.exchanges[0])
        await capture.disable()
        await web.fetch(page, "/n?late")
        ((exchange, saved),) = (await capture.save_all(tmp_path / "new")).items()
        assert (saved.path.name, saved.path.read_text()) == (f"{exchange.seq}.json", "[1]")
        with pytest.raises(ConflictError, match="disabled"):
            await capture.wait_for()

        call, wire = web.browser.session.call, {"pane": page.handle, "out_dir": str(tmp_path)}
        (row,) = (await call("web_capture", wire)).facts["exchanges"]
        assert (
            row["sha256"] == hashlib.sha256((tmp_path / saved.path.name).read_bytes()).hexdigest()
        )
        await capture.clear()
        log = await capture.exchanges()
        assert (len(log), log.active, log.stored_bytes, await capture.mark()) == (0, False, 0, 4)


async def test_every_cap_is_reported(web):
    web.add("/ten", "0123456789")
    wanted = CaptureFilter(max_body_bytes=8, max_total_bytes=20)
    async with web.browser.open_page(web.add("/", ""), capture=wanted) as page:
        await web.fetch(page, "/ten", method="POST", body="x" * 9)
        await page.capture.mark()
        for _ in range(2):
            await web.fetch(page, "/ten")
            log = await page.capture.exchanges()
        cuts = [(each.request_truncated, each.truncated, each.size) for each in log]
        assert cuts == [("body_cap", "body_cap", 10), (None, "total_cap", 10)]
        assert (log.dropped, log.stored_bytes) == ({"total_full": 1}, 20)
        body = await page.capture.body(log.exchanges[1])
        assert body.data == b"0123"
        with pytest.raises(FailedError, match=r"4 of the body's 10 bytes.*total_cap"):
            body.json()


async def test_the_filter_and_the_policy_decide_what_is_kept(web):
    wanted = CaptureFilter(types=["document", "xhr"], mime_prefixes=["Text/"], methods=["get"])
    policy = NetworkPolicy(allow_private_addresses=True)
    web.add("/home", "<p>Source")
    start = web.redirect("/start", "/home")
    async with web.browser.open_page(start, capture=wanted, policy=policy) as page:
        await web.fetch(page, web.file("/file", b"\0"))
        await web.fetch(page, "/home", method="POST")
        await web.fetch(page, web.url("/home", "localhost"))
        log = await page.capture.exchanges(in_flight=True)
        assert [(each.status, each.type) for each in log] == [(302, "document"), (200, "document")]
        assert (await page.capture.body(log.exchanges[1].seq)).text() == "<p>Source"


async def test_a_page_without_a_capture_says_how_to_get_one(web):
    async with web.browser.open_page() as page:
        for call in (page.capture.mark, page.capture.clear, page.capture.wait_for):
            with pytest.raises(ConflictError, match="capture="):
                await call()
