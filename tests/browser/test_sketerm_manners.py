"""A real Sketerm is slower and stricter than the engine. Time here is trio's virtual clock."""

import functools

import anyio
import pytest
import trio
import trio.testing

from sketerm_async import (
    PageClosedError,
    ProtocolMismatchError,
    SketermTimeoutError,
    UnansweredCallError,
    UnavailableError,
)
from sketerm_async.testing import ScriptedSketerm
from tests.cancelling import walk


@pytest.fixture(params=["concurrent", "serial"])
def server(request):
    server = ScriptedSketerm(concurrent=request.param == "concurrent")
    server.on_eval("answer", 42)
    return server


def virtual(test):
    @functools.wraps(test)
    def run(**fixtures):
        clock = trio.testing.MockClock(autojump_threshold=0)
        trio.run(functools.partial(test, **fixtures), clock=clock)

    return run


@virtual
async def test_calls_wait_their_turn_and_do_not_time_out(server):
    answers = []

    async def use(page):
        await page.snapshot(timeout=10)
        answers.append(await page.evaluate("answer", timeout=1))

    async with server.connect() as browser, anyio.create_task_group() as tasks:
        pages = [await browser.new_page(server.url) for _ in range(20)]
        server.delay("web_snapshot", 9, times=None)
        for page in pages:
            tasks.start_soon(use, page)
        await anyio.wait_all_tasks_blocked()
        counts = browser.statistics()
        assert (counts.calls_in_flight, counts.calls_waiting) == (1, 19)
    assert answers == [42] * 20


@virtual
async def test_a_cancelled_call_keeps_the_server_until_it_is_answered(server):
    async with server.connect() as browser, browser.open_page(server.url) as page:
        server.delay("web_snapshot", 25)
        with anyio.move_on_after(1):
            await page.snapshot()
        assert await page.evaluate("answer", timeout=1) == 42


@virtual
async def test_an_unanswered_call_is_not_the_end(server):
    async with server.connect() as browser, browser.open_page(server.url) as page:
        stall = server.stall("web_eval")
        with pytest.raises(UnansweredCallError, match="unknown"):
            await page.evaluate("answer", timeout=1)
        stall.release()
        assert await page.evaluate("answer") == 42


@virtual
async def test_the_default_timeout_and_the_margin_past_it(server):
    async with server.connect() as browser, browser.open_page(server.url) as page:
        stall, started = server.stall("web_read"), trio.current_time()
        with pytest.raises(UnansweredCallError):
            await page.read()
        assert trio.current_time() - started == pytest.approx(30 + 5)
        assert server.calls_to("web_read")[0].arguments["timeout_ms"] == 30_000
        assert issubclass(SketermTimeoutError, TimeoutError)
        stall.release()


@virtual
async def test_a_wait_lets_actions_pass(server):
    async def wait():
        with pytest.raises(SketermTimeoutError):
            await page.wait_for(text="never", timeout=300)
        assert trio.current_time() - started >= 300

    async with (
        server.connect() as browser,
        browser.open_page(server.url) as page,
        anyio.create_task_group() as tasks,
    ):
        started = trio.current_time()
        tasks.start_soon(wait)
        await anyio.wait_all_tasks_blocked()
        await page.evaluate("answer")
        assert trio.current_time() - started <= 3


@pytest.mark.parametrize("patience", [1, 600])
@virtual
async def test_an_open_answered_late_gets_its_tab_closed(server, patience):
    async with server.connect() as browser:
        stall = server.stall("web_open")
        with anyio.move_on_after(patience), pytest.raises(UnansweredCallError):
            await browser.new_page(server.url)
        stall.release()
        await anyio.sleep(1)
        assert server.tabs == {}
        assert browser.statistics().pages_open == 0


async def test_cancellation_at_every_await_leaves_no_tab(server):
    async def work():
        async with browser.open_page(server.url) as page:
            await page.reload()
            await page.snapshot()

    async def check():
        await anyio.wait_all_tasks_blocked()
        counts = browser.statistics()
        assert (server.tabs, counts.calls_in_flight, counts.pages_closing) == ({}, 0, 0)

    async with server.connect() as browser:
        assert await walk(work, check) >= 5


async def test_a_phantom_handle_is_refused(server):
    async with server.connect() as browser:
        server.answer("web_tabs", {"views": []})
        with pytest.raises(UnavailableError, match="does not hold") as raised:
            await browser.new_page(server.url)
        assert raised.value.retryable
        assert server.tabs == {}


async def test_an_idle_closed_tab_is_a_closed_page(server):
    async with server.connect() as browser, browser.open_page(server.url) as page:
        server.tabs[page.handle].expire()
        with pytest.raises(PageClosedError, match="closed automatically"):
            await page.evaluate("answer")
        calls = len(server.calls)
        with pytest.raises(PageClosedError):
            await page.reload()
        assert (page.is_closed, len(server.calls)) == (True, calls)


@pytest.mark.parametrize(
    ("options", "facts"),
    [
        ({"color_scheme": "dark"}, {"color_scheme": "light"}),
        ({"ephemeral": True}, {"profile_kind": "default"}),
        ({"profile": "work"}, {"profile": ""}),
        ({}, {"navigation": {"outcome": "teleported", "url": "x"}}),
    ],
)
async def test_an_open_that_is_not_confirmed_is_closed(server, options, facts):
    async with server.connect() as browser:
        server.answer("web_open", facts)
        with pytest.raises(ProtocolMismatchError):
            await browser.new_page(server.url, **options)
        assert server.tabs == {}
