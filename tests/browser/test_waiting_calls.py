"""Calls that wait for each other, and a page's facts between calls."""

import anyio
import pytest

from tests.leaks import eventually

CLICKED = (
    "new Promise((done) => (addEventListener('click', () => done('clicked')), fetch('/ready')))"
)


async def test_a_handler_may_use_the_page_that_waits_for_it(browser, site):
    page = await browser.new_page(site.add("/", "<h1>Ferry</h1>"))

    async def answer(request):
        await request.fulfill(body=f"window.said = {await page.evaluate('6 * 7')}")

    site.add("/next", "<script async src=/api></script><h1>Next</h1>")
    async with (
        page.intercept("**/api", answer),
        page.expose_function("h1", page.locator("h1").text),
    ):
        assert await page.evaluate("fetch('/api').then((r) => r.text())") == "window.said = 42"
        assert await page.evaluate("h1()") == "Ferry"
        assert (await page.goto(site.url("/next"))).settled
    assert await page.evaluate("said") == 42


async def test_a_script_that_only_waits_does_not_hold_the_page(browser, site):
    page, got = await browser.new_page(site.add("/", "<button>Go</button>")), []

    async def listen():
        got.append(await page.evaluate(CLICKED))

    async with anyio.create_task_group() as tasks:
        ready = site.gate("/ready")
        tasks.start_soon(listen)
        await ready.reached()
        await page.get_by_role("button").click()
    assert got == ["clicked"]


async def test_a_script_that_works_keeps_its_place(browser, site):
    page = await browser.new_page(site.add("/", "<button onclick=order.push(2)>Go</button>"))
    busy = "order = []; for (const end = Date.now() + 400; Date.now() < end; ); order.push(1)"
    async with anyio.create_task_group() as tasks:
        started = anyio.Event()

        async def work():
            started.set()
            await page.evaluate(busy)

        tasks.start_soon(work)
        await started.wait()
        await page.mouse.click(15, 15)
    assert await page.evaluate("order") == [1, 2]


@pytest.mark.parametrize("has_let_go", [False, True])
async def test_cancelling_a_waiting_script_leaves_one_turn(browser, site, has_let_go):
    page = await browser.new_page(site.add("/", "x"))
    async with anyio.create_task_group() as tasks:
        ready = site.gate("/ready")
        tasks.start_soon(page.evaluate, CLICKED)
        await ready.reached()
        if has_let_go:
            await page.evaluate("1")
        tasks.cancel_scope.cancel()
    async with anyio.create_task_group() as tasks:
        gate = site.gate("/slow")
        tasks.start_soon(page.goto, gate.url)
        await gate.reached()
        tasks.start_soon(page.evaluate, "1")
        await eventually(lambda: browser.statistics().calls_waiting == 1)
        tasks.cancel_scope.cancel()


async def test_the_address_and_the_title_follow_the_page(browser, site):
    first, second = site.gate("/first"), site.gate("/second")
    site.add("/next", "<title>Next</title>")
    moves = """<title>One</title><script>fetch('/first').then(() => {
    document.title = 'Two'; history.pushState(0, '', '/two');
    return fetch('/second') }).then(() => location = '/next')</script>"""
    page = await browser.new_page(site.add("/", moves))
    first.open()
    await eventually(lambda: (page.url, page.title) == (site.url("/two"), "Two"))
    second.open()
    await eventually(lambda: (page.url, page.title) == (site.url("/next"), "Next"))
    assert page.navigation.url == site.url("/next")
