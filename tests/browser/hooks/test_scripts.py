import datetime

import anyio
import pytest

from sketerm_async import ConflictError, FailedError, expect

SHOW = "<p id=p></p><script>Promise.resolve({}).then((v) => p.textContent = v)</script>"
IN_WORKER = "new Promise((r) => new Worker('/w.js').onmessage = (e) => r(e.data))"


async def everywhere(page, site, expression):
    """The expression's value in a new worker, a frame of another site, and a popup."""
    site.add(
        "/w.js", f"Promise.resolve({expression}).then(postMessage)", content_type="text/javascript"
    )
    site.add("/show", SHOW.format(expression))
    found = [str(await page.evaluate(IN_WORKER))]
    frame = f"<iframe src='{site.url('/show', host='localhost')}'></iframe>"
    await page.evaluate("(html) => void (document.body.innerHTML = html)", frame)
    async with page.expect_popup() as opened:
        await page.evaluate("void open('/show')")
    for each in (page, opened.value):
        await expect(each.locator("#p")).not_to_have_text("", timeout=30)
        found.append(await each.locator("#p").text())
    return found


async def test_init_scripts_run_first_and_in_order(browser, site, tmp_path):
    (tmp_path / "second.js").write_bytes(b"\xef\xbb\xbfglobalThis.seen += 'b'\r\n")
    url = site.add("/", "<script>document.title = seen</script>")
    scripts = ["globalThis.seen = 'a'", tmp_path / "second.js"]
    page = await browser.new_page(url, init_scripts=scripts)
    assert page.title == "ab"
    await page.add_init_script("globalThis.seen += 'c'")
    await page.reload()
    assert page.title == "abc"
    assert await everywhere(page, site, "seen") == ["abc"] * 3


async def test_a_contexts_script_reaches_old_and_new_pages_once(browser, site):
    url = site.add("/", "<script>document.title = self.n</script>")
    async with browser.open_context() as context:
        old = await context.new_page()
        await context.add_init_script("self.n = (self.n ?? 0) + 1")
        await old.goto(url)
        assert (old.title, (await context.new_page(url)).title) == ("1", "1")


async def test_a_function_is_exposed_for_its_block(browser, site):
    async def add(a, b):
        await anyio.lowlevel.checkpoint()
        return a + b

    page = await browser.new_page(site.add("/", "home"))
    async with page.expose_function("add", add):
        assert await page.evaluate("add(1, 2)") == 3
        await page.reload()
        assert await page.evaluate("Promise.all([add('a', 'b'), add([1], [2])])") == ["ab", [1, 2]]
        with pytest.raises(FailedError, match="TypeError"):
            await page.evaluate("add(1)")
        assert await everywhere(page, site, "add(20, 22)") == ["42"] * 3
        with pytest.raises(ConflictError):
            await page.expose_function("add", add).__aenter__()
    assert await page.evaluate("typeof add") == "undefined"
    await page.reload()
    assert await page.evaluate("typeof add") == "undefined"


async def test_a_call_that_outlasts_the_block_is_rejected(browser):
    page = await browser.new_page()
    async with page.expose_function("never", anyio.sleep_forever):
        await page.evaluate("void (self.answer = never().catch((error) => error.message))")
    assert await page.evaluate("answer") == "never is no longer exposed"


async def test_the_clock_is_set_stopped_and_moved(browser, site):
    ticking = """<body><script>self.ticks = 0; setInterval(() => ticks++, 1000);
    setTimeout(async () => { await 0; setTimeout(() => self.chained = Date.now(), 500) }, 1000)
    </script>"""
    start = datetime.datetime(2030, 1, 1, tzinfo=datetime.UTC)
    ms = start.timestamp() * 1000
    page = await browser.new_page(timezone="UTC")
    await page.clock.pause_at(start)
    await page.goto(site.add("/", ticking))
    assert await page.evaluate("[new Date(), ticks, new Date() instanceof Date]") == [
        start,
        0,
        True,
    ]
    await page.clock.run_for(3)
    assert await page.evaluate("[Date.now(), ticks, chained]") == [ms + 3000, 3, ms + 1500]
    await page.clock.fast_forward(datetime.timedelta(hours=1))
    assert await page.evaluate("[Date.now(), ticks]") == [ms + 3_603_000, 4]
    assert await page.evaluate("new Intl.DateTimeFormat('en').format()") == "1/1/2030"
    assert await everywhere(page, site, "Date.now()") == [str(int(ms + 3_603_000))] * 3
    await page.clock.set_fixed_time("2001-02-03T04:05:06Z")
    await page.clock.resume()
    await page.wait_for_function("ticks > 4")
    assert await page.evaluate("new Date().toISOString()") == "2001-02-03T04:05:06.000Z"


async def test_actions_work_while_the_clock_stands(browser, site):
    page = await browser.new_page()
    await page.clock.pause()
    await page.goto(site.add("/", "<button onclick='setTimeout(() => this.remove(), 9e4)'>Go"))
    await page.click("button")
    await expect(page.locator("button")).to_be_visible()
    await page.clock.run_for(90)
    await expect(page.locator("button")).to_be_hidden()


async def test_an_exposed_function_learns_who_calls(browser, site):
    site.add("/w.js", "who().then(postMessage)", content_type="text/javascript")
    frame = site.url("/frame", host="localhost")
    site.add("/frame", "<script>who().then((url) => parent.postMessage(url, '*'))</script>")
    heard = "<script>self.heard = new Promise((r) => onmessage = (e) => r(e.data))</script>"
    page = await browser.new_page()

    def who(caller):
        assert caller.page is page
        return caller.frame and caller.frame.url

    async with page.expose_function("who", who, with_caller=True):
        await page.goto(site.add("/", f"{heard}<iframe src={frame}></iframe>"))
        assert await page.evaluate(f"Promise.all([who(), heard, {IN_WORKER}])") == [
            page.url,
            frame,
            None,
        ]


async def test_a_chain_of_timers_with_no_delay_lets_time_pass(browser):
    page = await browser.new_page()
    await page.clock.pause()
    await page.evaluate("self.n = 0; (function again() { n++; setTimeout(again) })()")
    await page.clock.run_for(0.01)
    assert await page.evaluate("n") in (11, 12)


async def test_a_context_with_no_page_refuses_a_name_twice(browser):
    async with browser.open_context() as context, context.expose_function("f", print):
        with pytest.raises(ConflictError, match="exposed already"):
            async with context.expose_function("f", print):
                pass
