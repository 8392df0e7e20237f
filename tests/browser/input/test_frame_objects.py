"""Frames as objects, and scripts that are given elements and handles."""

import gc
import math
from datetime import UTC, datetime

import anyio
import pytest

from sketerm_async import (
    FailedError,
    InvalidArgsError,
    StaleRefError,
    UnavailableError,
    open_browser,
)
from tests.cancelling import walk


@pytest.fixture(params=["127.0.0.1", "localhost"])
async def page(browser, site, request):
    site.add("/leaf", "<title>Leaf</title><p>leaf<input type=password value=hunter2>")
    site.add("/pay", "<script>where = 'pay'</script><p>pay</p><iframe id=leaf src=/leaf></iframe>")
    inner = site.url("/pay", request.param)
    return await browser.new_page(
        site.add("/", f"<p>top</p><iframe name=pay src={inner}></iframe>")
    )


async def test_frames_follow_the_page(page, site):
    main, pay, leaf = page.frames
    assert (main, pay, leaf) == (page.main_frame, page.frame("pay"), page.frame(url="**/leaf"))
    assert (leaf.name, leaf.parent, pay.parent, main.parent) == ("leaf", pay, main, None)
    assert (main.url, main.children, page.frame("none")) == (page.url, [pay], None)
    await (await pay.element()).evaluate("(el) => el.remove()")
    assert (page.frames, pay.is_detached, leaf.is_detached) == ([main], True, True)
    for call in (lambda: pay.evaluate("1"), pay.locator("p").text, lambda: pay.goto(site.url())):
        with pytest.raises(StaleRefError):
            await call()
    await page.reload()
    assert [each.name for each in page.frames] == ["", "pay", "leaf"]


async def test_a_frame_is_scripted_and_searched_alone(page):
    main, pay, leaf = page.frames
    assert await pay.evaluate("let x = 2; where + x") == "pay2"
    assert await pay.evaluate("typeof where", isolated=True) == "undefined"
    assert [await each.locator("p").text() for each in page.frames] == ["top", "pay", "leaf"]
    assert await pay.locator("q").evaluate_all("(all) => [all, where]") == [[], "pay"]
    assert await page.locator("iframe").content_frame() is pay
    assert await page.get_by_text("leaf").owner_frame() is leaf
    assert await main.locator(":root").content_frame() is None
    assert await leaf.title() == "Leaf"
    assert "<p>leaf" in await leaf.html()
    assert "hunter2" not in await leaf.html() + await leaf.locator("p").inner_html()
    with pytest.raises(InvalidArgsError, match="same frame"):
        page.locator("p").filter(has=pay.locator("b"))
    with pytest.raises(InvalidArgsError, match="runs in one frame"):
        await page.evaluate("(el) => 1", pay.locator("p"))


async def test_a_frame_goes_elsewhere(page, site):
    frame, address = page.frame("pay"), page.url
    for host in ("localhost", "127.0.0.1"):
        loaded = await frame.goto(site.url("/leaf", host))
        assert (loaded.ok, loaded.status, frame.url) == (True, 200, site.url("/leaf", host))
        assert (await frame.title(), frame.children, page.url) == ("Leaf", [], address)
        assert (await loaded.response()).request.frame is frame
    assert (await frame.goto(site.add("/missing", "no", status=404))).outcome == "http_error"
    image = site.gate("/image")
    assert (await frame.goto(site.add("/slow", "<img src=/image>"), wait_until="commit")).settled
    await frame.wait_for(state="domcontentloaded")
    image.open()
    await frame.wait_for()
    assert await frame.evaluate("document.readyState") == "complete"
    with pytest.raises(InvalidArgsError, match="http"):
        await frame.goto("data:text/html,x")


async def test_the_plain_wire_has_no_frames_or_handles(plain_browser, site):
    page = await plain_browser.new_page(site.add("/", "<p>x"))
    with pytest.raises(UnavailableError):
        page.frames  # noqa: B018
    for call in (lambda: page.evaluate_handle("1"), page.locator("p").pin):
        with pytest.raises(UnavailableError):
            await call()


async def test_arguments_keep_what_json_would_lose(any_browser, site):
    page, moment = await any_browser.new_page(site.add("/", "x")), datetime(2030, 1, 2, tzinfo=UTC)
    value = {"when": moment, "far": [math.inf, -math.inf], "mine": {"__kind": "date", "a": moment}}
    assert await page.evaluate("(v) => v", value) == value
    assert await page.evaluate("(d, n) => [d.getUTCDate(), n !== n]", moment, math.nan) == [2, True]
    with pytest.raises(FailedError, match=r"^the page threw: TypeError: no$") as raised:
        await page.evaluate("function inner() { throw new TypeError('no') }")
    assert "inner" in raised.value.details["stack"]


async def test_handles_and_locators_are_arguments(browser, site):
    policy = {"Content-Security-Policy": "script-src 'none'"}
    page = await browser.new_page(site.add("/", "<li>a<li>b", headers=policy))
    seen = await page.evaluate_handle("const made = new Map(); made")
    last = page.locator("li").last
    await page.evaluate("({seen, el}) => void seen.set('el', el)", {"seen": seen, "el": last})
    assert (seen.description, await seen.element()) == ("Map(0)", None)
    found = await (await seen.evaluate_handle("(map, key) => map.get(key)", "el")).element()
    assert await found.text() == "b"
    assert await page.locator("li").evaluate_all("(all, el) => all.indexOf(el)", found) == 1
    pair = await page.evaluate_handle("[Infinity, undefined]")
    assert [await each.value() for each in (await pair.members()).values()] == [math.inf, None]
    await pair.aclose()
    with pytest.raises(InvalidArgsError, match="closed"):
        await pair.value()
    await page.reload()
    with pytest.raises(StaleRefError):
        await seen.value()


async def test_closed_dropped_and_cancelled_handles_are_freed(site):
    make = "() => { const value = {}; (self.made ??= []).push(new WeakRef(value)); return value }"
    alive = (
        "gc({type: 'major', execution: 'async'}).then(() => made.filter((r) => r.deref()).length)"
    )
    async with open_browser(extra_args=["--js-flags=--expose-gc"]) as browser:
        page = await browser.new_page(site.add("/", "x"))
        kept = await page.evaluate_handle(make)
        async with await page.evaluate_handle(make):
            assert await page.evaluate(alive) == 2
        assert await page.evaluate(alive) == 1
        await walk(lambda: page.evaluate_handle(make), anyio.lowlevel.checkpoint)
        gc.collect()
        await kept.value()
        assert await page.evaluate(alive) == 1


async def test_script_and_style_tags(browser, site, tmp_path):
    page = await browser.new_page(site.add("/", "<p>x"))
    (path := tmp_path / "größe.js").write_bytes("\ufeffself.a = 'ß'\r\n".encode())
    await page.add_script_tag(path=path)
    await page.add_script_tag("a += 2")
    module = site.add("/m.js", "a += import.meta.url.at(-1)", content_type="text/javascript")
    await page.add_script_tag(url=module, module=True)
    assert await page.evaluate("a") == "ß2s"
    style = await page.add_style_tag("p { display: none }")
    assert await page.locator("p").is_hidden()
    await style.evaluate("(el) => el.remove()")
    assert await page.locator("p").is_visible()
    with pytest.raises(FailedError, match="did not load"):
        await page.add_style_tag(url=site.add("/none.css", "", status=404))
    await page.goto(
        site.add("/strict", "x", headers={"Content-Security-Policy": "default-src 'self'"})
    )
    for add in (page.add_script_tag, page.add_style_tag):
        with pytest.raises(FailedError, match="Content-Security-Policy"):
            await add("a")


async def test_content_and_styles_with_scripts_off(browser, site):
    page = await browser.new_page(javascript=False)
    await page.set_content("<p>x")
    await page.add_style_tag(url=site.add("/s.css", "p { display: none }", content_type="text/css"))
    assert await page.locator("p").text_content() == "x"
    assert await page.locator("p").is_hidden()


async def test_a_script_that_never_yields_is_stopped_at_its_timeout(page):
    frame = page.frames[1]
    async with page.expect_event("worker") as started:
        await page.evaluate("void new Worker('data:text/javascript,onmessage = () => {}')")
    places = frame, frame.locator("p").first, await frame.evaluate_handle("({})")
    for place in (*places, started.value.worker):
        for spin in ("() => { for (;;); }", "async () => { for (;;) await 0; }"):
            with pytest.raises(TimeoutError):
                await place.evaluate(spin, timeout=0.2)
            assert await place.evaluate("() => 1") == 1


async def test_the_pages_own_script_is_not_stopped_at_our_timeout(page, site):
    frame, gate = page.frames[1], site.gate("/held")
    handle = await frame.evaluate_handle("({})")
    hold = "const r = new XMLHttpRequest(); r.open('GET', '/held', false); r.send(); where = 'done'"
    await frame.evaluate(f"void setTimeout(() => {{ {hold} }})")
    await gate.reached()
    with pytest.raises(TimeoutError):
        await handle.evaluate("() => { for (;;); }", timeout=0.2)
    gate.open()
    assert await frame.evaluate("where") == "done"
