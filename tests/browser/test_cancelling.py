"""Cancellation at every await, and many tasks at once."""

import asyncio
import random
import threading

import anyio
import pytest

from sketerm_async import open_browser, start_browser
from tests.cancelling import walk
from tests.leaks import Baseline


async def settled(browser):
    """The server's pages, once it has seen every cancellation and we have seen its answers."""
    await browser.session.ping()
    await anyio.wait_all_tasks_blocked()
    pages = await browser.pages()
    counts = browser.statistics()
    assert (counts.pages_opening, counts.calls_waiting) == (0, 0)
    return pages


async def test_start_and_shutdown():
    baseline = Baseline()

    async def work():
        async with open_browser():
            pass

    assert await walk(work, baseline.assert_restored) >= 2


async def test_a_cancelled_close_still_ends_the_tree():
    baseline = Baseline()
    browsers = [await start_browser()]

    async def check():
        await baseline.assert_restored()
        browsers[0] = await start_browser()
        await browsers[0].new_page()

    assert await walk(lambda: browsers[0].aclose(), check) >= 1
    await browsers[0].aclose()


async def test_open_navigate_evaluate_and_close(any_browser, site):
    first, second = site.add("/1", "one"), site.add("/2", "two")

    async def work():
        async with any_browser.open_page(first) as page:
            await page.goto(second)
            assert await page.evaluate("document.body.innerText") == "two"

    async def check():
        assert await settled(any_browser) == []

    assert await walk(work, check) >= 4


async def test_contexts(browser, site):
    url = site.add("/", "x")
    state = {"cookies": [{"name": "a", "value": "1", "url": url}]}

    async def work():
        async with browser.open_context(storage_state=state) as context:
            await context.new_page(url)

    async def check():
        assert await settled(browser) == []

    assert await walk(work, check) >= 4


async def test_the_page_works_after_each_cancelled_call(any_browser, site):
    first, second = site.add("/1", "<title>1</title>"), site.add("/2", "<title>2</title>")
    page = await any_browser.new_page(first)

    async def work():
        await page.goto(second)
        await page.back()
        await page.reload()
        await page.evaluate("'x'.repeat(70000)")

    async def check():
        navigation = await page.goto(first)
        assert (navigation.ok, navigation.settled, page.title) == (True, True, "1")

    assert await walk(work, check) >= 4


async def test_a_cancelled_action_leaves_no_key_or_button_down(any_browser, site):
    form = """<label>Name <input></label><button>Add</button><script>
      const held = new Set();
      onmousedown = () => held.add("mouse"); onmouseup = () => held.delete("mouse");
      onkeydown = (e) => held.add(e.code); onkeyup = (e) => held.delete(e.code);
    </script>"""
    page = await any_browser.new_page(site.add("/", form))
    field = page.get_by_label("Name")

    async def work():
        await page.get_by_role("button").click()
        await field.press("Control+a")

    async def check():
        await field.fill("after")
        assert await field.value() == "after"
        assert await page.evaluate("[...held]") == []

    assert await walk(work, check) >= 2


async def test_an_open_cancelled_while_loading_leaves_no_tab(any_browser, site):
    slow = site.gate("/slow")
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(any_browser.new_page, slow.url)
        await slow.reached()
        assert any_browser.statistics().pages_opening == 1
        tasks.cancel_scope.cancel()
    assert await settled(any_browser) == []


async def test_the_event_loops_own_deadline(browser, site, anyio_backend_name):
    async def briefly(call):
        if anyio_backend_name == "asyncio":
            return await asyncio.wait_for(call, 0.1)
        with anyio.fail_after(0.1):
            return await call

    page = await browser.new_page()
    for call in (browser.new_page, page.goto):
        with pytest.raises(TimeoutError):
            await briefly(call(site.gate("/slow").url))
    assert await settled(browser) == [page]
    assert await page.evaluate("1") == 1


async def test_calls_on_a_page_run_in_order(any_browser):
    page = await any_browser.new_page()
    await page.evaluate("window.seen = []")
    code = "async n => { await new Promise(go => setTimeout(go, 20 - n)); seen.push(n) }"
    async with anyio.create_task_group() as tasks:
        for n in range(20):
            called = anyio.Event()

            async def call(n=n, called=called):
                called.set()
                await page.evaluate(code, n)

            tasks.start_soon(call)
            await called.wait()
    assert await page.evaluate("seen") == list(range(20))


async def test_a_timeout_does_not_count_the_wait_for_a_turn(any_browser):
    page = await any_browser.new_page()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(page.evaluate, "new Promise(go => setTimeout(go, 2500))")
        await anyio.wait_all_tasks_blocked()
        assert await page.evaluate("1", timeout=2) == 1


async def test_a_thousand_tasks_each_get_their_own_answer(browser):
    pages = [await browser.new_page() for _ in range(8)]
    rng = random.Random(1)
    answers = {}

    async def ask(n):
        code = "(n, ms) => new Promise(go => setTimeout(go, ms, n))"
        answers[n] = await rng.choice(pages).evaluate(code, n, rng.randrange(3))

    async with anyio.create_task_group() as tasks:
        for n in range(1000):
            tasks.start_soon(ask, n)
    assert answers == {n: n for n in range(1000)}
    counts = browser.statistics()
    assert (counts.pages_open, counts.calls_in_flight, counts.calls_waiting) == (8, 0, 0)


async def test_a_waiting_call_is_never_sent_and_a_running_script_goes_on(browser, site):
    page, held = await browser.new_page(site.add("/")), site.gate("/held")
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(page.evaluate, "fetch('/held').then(() => fetch('/went-on'))")
        await held.reached()
        tasks.start_soon(page.evaluate, "self.sent = true")
        await anyio.wait_all_tasks_blocked()
        assert browser.statistics().calls_waiting == 1
        tasks.cancel_scope.cancel()
    held.open()
    await site.requested("/went-on")
    assert await page.evaluate("'sent' in self") is False


async def test_a_cancelled_load_is_stopped(browser, site):
    page, hung_up = await browser.new_page(site.add("/", "<title>Old</title>")), threading.Event()

    def never(request):
        request.handler.rfile.read()
        hung_up.set()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(page.goto, site.add("/never", never))
        await site.requested("/never")
        tasks.cancel_scope.cancel()
    assert await anyio.to_thread.run_sync(hung_up.wait, 60)
    assert await page.evaluate("document.title") == "Old"


async def test_six_connections_to_a_host_for_each_identity(browser, site):
    # Each URL differs, or the cache would make the requests wait for one another.
    held = site.gate("/held")
    async with anyio.create_task_group() as tasks:
        page = await browser.new_page(site.add("/"))
        await page.evaluate("for (let n = 0; n < 7; n++) void fetch('/held?' + n)")
        await held.reached(6)
        assert (await browser.new_page(site.url(), ephemeral=True)).navigation.ok
        tasks.start_soon(browser.new_page, site.add("/waits"))
        assert (await browser.new_page(site.url(), ephemeral=True)).navigation.ok
        assert (len(site.requests_to("/held")), site.requests_to("/waits")) == (6, [])
        held.open()
    assert len(site.requests_to("/waits")) == 1
