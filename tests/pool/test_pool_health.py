"""A pool under strain: its queue, cancellation, and tabs and browsers that die or hang."""

import math
import signal

import anyio
import psutil
import pytest

from sketerm_async import (
    BrowserExitedError,
    QueueTimeoutError,
    ServerExitedError,
    open_pool,
)
from sketerm_async._pool import member as pool_member
from sketerm_async._pool.member import own_memory
from tests.cancelling import walk
from tests.cli.running import on_asyncio
from tests.leaks import Baseline, chromium_processes, eventually, running, tree


def browser_of(pool):
    [member] = [member for member in pool._core._members if not member.retiring]
    return member.browser


async def fetch_all(pool, urls, **options):
    results = {}

    async def fetch(url):
        results[url] = await pool.fetch(url, markdown=False, **options)

    async with anyio.create_task_group() as tasks:
        for url in urls:
            tasks.start_soon(fetch, url)
    return [results[url] for url in urls]


async def test_the_queue_is_fair_and_bounded(site):
    site.fallback = lambda request: "x"
    async with open_pool(concurrency=1, max_waiting=3) as pool:
        async with anyio.create_task_group() as tasks, pool.lease():
            with pytest.raises(QueueTimeoutError, match="came free"):
                await pool.fetch(site.url("/late"), queue_timeout=0.01)
            for number in range(4):
                patience = math.inf if number == 3 else None
                url = site.url(f"/{number}")
                tasks.start_soon(lambda u=url, q=patience: fetch_all(pool, [u], queue_timeout=q))
                await eventually(lambda n=number: pool.statistics().waiting == n + 1)
            with pytest.raises(QueueTimeoutError, match="full"):
                await pool.fetch(site.url("/late"))
        assert [request.path for request in site.requests] == ["/0", "/1", "/2", "/3"]


async def test_cancelling_at_any_await_leaves_no_slot_or_tab(site):
    url = site.add("/", "<title>Here</title>")

    async def lease():
        async with pool.lease() as page:
            await page.evaluate("1")

    async def queued():
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(fetch_all, pool, [url])
            await anyio.wait_all_tasks_blocked()
            await pool.fetch(url, markdown=False)

    async def check():
        now = pool.statistics()
        assert (now.leased, now.waiting) == (0, 0)
        with anyio.fail_after(30):
            while len(await browser_of(pool).pages()) > pool.statistics().idle_tabs:
                await anyio.lowlevel.checkpoint()

    async with open_pool(concurrency=1) as pool:
        for work in (lambda: pool.fetch(url, markdown=False, ephemeral=True), lease, queued):
            assert await walk(work, check) > 0
        assert (await pool.fetch(url, markdown=False)).title == "Here"


async def test_a_cancelled_opening_leaves_nothing():
    baseline = Baseline()

    async def open_and_close():
        async with open_pool():
            pass

    await walk(open_and_close, baseline.assert_restored)


async def test_closing_fails_every_caller_and_leaves_nothing(site):
    baseline, gate = Baseline(), site.gate("/")

    async def fetch():
        with pytest.raises(ServerExitedError, match="pool was closed"):
            await pool.fetch(gate.url)

    with pytest.raises(ValueError, match="mine"):  # noqa: PT012
        async with open_pool(concurrency=1) as pool:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(fetch)
                tasks.start_soon(fetch)
                await gate.reached()
                processes = tree(browser_of(pool).pid)
                await pool.aclose()
            await fetch()
            raise ValueError("mine")
    assert running(processes) == []
    assert pool.statistics().leased == pool.statistics().restarts == 0
    await baseline.assert_restored()


@pytest.mark.parametrize(
    ("victim", "number"),
    [
        ("chromium", signal.SIGKILL),
        ("engine", signal.SIGKILL),
        ("chromium", signal.SIGSTOP),
        ("engine", signal.SIGSTOP),
    ],
)
async def test_a_dead_or_silent_browser_is_replaced_once(site, victim, number):
    gate = site.gate("/", "<title>Again</title>")

    async def strike():
        await gate.reached(3)
        pid = browser_of(pool).pid
        doomed.extend(tree(pid)[1:])
        [process] = chromium_processes(pid, None) if victim == "chromium" else [psutil.Process(pid)]
        process.send_signal(number)
        await gate.reached(6)
        gate.open()

    doomed = []
    async with open_pool(concurrency=3, silence_timeout=2, close_timeout=0.5) as pool:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(strike)
            results = await fetch_all(pool, [f"{gate.url}?{n}" for n in range(3)])
        assert [result.title for result in results] == ["Again"] * 3
        assert (pool.statistics().restarts, pool.statistics().retries) == (1, 3)
        await eventually(lambda: not running(doomed))


@on_asyncio
async def test_a_url_that_always_kills_the_browser_is_tried_twice(site):
    def kill(request):
        for process in chromium_processes(browser_of(pool).pid, None):
            process.kill()
        site.closing.wait()

    async with open_pool() as pool:
        assert (await pool.fetch(site.add("/", kill))).outcome == "browser_exited"
        assert len(site.requests_to("/")) == 2
        async with pool.lease() as page:
            with pytest.raises(BrowserExitedError):
                await page.goto(site.url())
        async with pool.lease() as page:
            assert await page.evaluate("1") == 1


@on_asyncio
@pytest.mark.parametrize(
    ("script", "requests"),
    [
        ("fetch('/go').then(() => { navigator.sendBeacon('/spins'); for (;;); })", 1),
        ("navigator.sendBeacon('/spins'); onbeforeunload = () => { for (;;); }", 1),
        ("navigator.sendBeacon('/spins'); onpagehide = () => { for (;;); }", 2),
    ],
)
async def test_a_tab_whose_last_page_spins_is_replaced(site, script, requests):
    gate = site.gate("/go")
    async with open_pool(concurrency=1) as pool:
        assert (await pool.fetch(site.add("/", f"<script>{script}</script>"), markdown=False)).ok
        gate.open()
        await site.requested("/spins")
        result = await pool.fetch(site.add("/next", "<title>Next</title>"), markdown=False)
        assert (result.ok, result.title) == (True, "Next")
        assert len(site.requests_to("/next")) == requests
        assert (pool.statistics().tabs_opened, pool.statistics().restarts) == (2, 0)


@on_asyncio
async def test_popups_end_with_the_fetch_or_lease_that_opened_them(site):
    opener = site.add("/", "<script>open('/popup')</script>")
    async with open_pool(concurrency=1) as pool:
        async with pool.lease(opener) as page:
            assert len(await page.browser.pages()) == 2
        assert await page.browser.pages() == []
        await fetch_all(pool, [opener])
        assert len(await page.browser.pages()) == 2
        await fetch_all(pool, [site.add("/plain", "x")])
        assert len(await page.browser.pages()) == 1


async def test_browsers_share_the_work_and_are_recycled_by_page_count(site):
    site.fallback = lambda request: "x"
    async with open_pool(concurrency=2, browsers=2, recycle_pages=4) as pool:
        async with pool.lease() as kept:
            async with pool.lease() as other:
                assert kept.browser is not other.browser
            results = await fetch_all(pool, [site.url(f"/{n}") for n in range(5)])
            assert all(result.ok for result in results)
            assert await kept.evaluate("1") == 1
        assert (pool.statistics().recycles, pool.statistics().restarts) == (1, 0)
        assert (kept.browser.is_alive, other.browser.is_alive) == (True, False)


@on_asyncio
async def test_a_heavy_browser_is_recycled_but_not_under_a_lease(monkeypatch):
    monkeypatch.setattr(pool_member, "TICK", 0.05)
    async with open_pool(recycle_memory=1 << 20) as pool:
        async with pool.lease() as page:
            await eventually(lambda: pool.statistics().recycles == 1)
            assert await page.evaluate("1") == 1
        await eventually(lambda: not page.browser.is_alive)


@on_asyncio
async def test_a_profile_keeps_its_login_across_leases_and_browsers(site, tmp_path):
    headers = [("Set-Cookie", "brief=1"), ("Set-Cookie", "lasting=1; Max-Age=999")]
    async with open_pool(profile_dir=tmp_path, recycle_pages=2) as pool:
        async with pool.lease(site.add("/login", "x", headers=headers)):
            pass
        for _ in range(2):
            await fetch_all(pool, [site.add("/", "x")])
    before, after = (request.cookies for request in site.requests_to("/"))
    assert (before, after["lasting"]) == ({"brief": "1", "lasting": "1"}, "1")


@on_asyncio
async def test_s39_a_long_session_stays_level(site):
    """1,000 small pages, of which one in ten never answers."""
    site.fallback = lambda request: "<p>small"
    never = site.gate("/never")
    levels = []

    async def work(numbers):
        for number in numbers:
            if number % 10:
                assert (await pool.fetch(site.url(f"/{number}"), markdown=False)).ok
            else:
                url = f"{never.url}?{number}".replace("127.0.0.1", "localhost")
                assert (await pool.fetch(url, markdown=False, timeout=0.05)).outcome == "timeout"

    async with open_pool(concurrency=4, recycle_pages=0, recycle_memory=0) as pool:
        browser, ours = browser_of(pool), psutil.Process()
        for numbers in (iter(range(300)), iter(range(300, 1000))):
            async with anyio.create_task_group() as tasks:
                for _ in range(4):
                    tasks.start_soon(work, numbers)
            assert len(await browser.pages()) <= 4
            await eventually(lambda: len(chromium_processes(browser.pid, "renderer")) <= 6)
            engine = psutil.Process(browser.pid)
            # The site's sockets are in this process, and it never lets the unanswered ones go.
            files = ours.num_fds() - len(ours.net_connections("tcp"))
            levels.append((files, engine.num_fds(), engine.memory_info().rss, own_memory(ours.pid)))
    (*descriptors, engine_before, all_before), (*after, engine_after, all_after) = levels
    assert all(late <= early + 2 for early, late in zip(descriptors, after, strict=True))
    assert engine_after < 1.15 * engine_before
    assert all_after < 1.4 * all_before
