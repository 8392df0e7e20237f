"""Timeouts, backoff and politeness, to the second, on pytest-trio's clock. No time passes."""

import itertools

import pytest
import trio

from sketerm_async import QueueTimeoutError, SketermTimeoutError, crawl, open_pool
from sketerm_async.testing import ScriptedSketerm

pytestmark = [pytest.mark.trio, pytest.mark.parametrize("anyio_backend", ["trio"])]

HOME = "https://a.test/"


@pytest.fixture
def server():
    """Its `loads` has the time and the address of each load."""
    server = ScriptedSketerm()
    server.loads = []

    def note(call):
        if "a.test" in call.arguments.get("url", ""):
            server.loads.append((trio.current_time(), call.arguments["url"]))
        return {}

    server.answer("web_navigate", note, times=None)
    return server


def gaps(server):
    return [late[0] - early[0] for early, late in itertools.pairwise(server.loads)]


async def collect(server, urls, **options):
    options = {"robots": False, "markdown": False, "wait_until": "load", **options}
    async with crawl(urls, connect=server.connect, **options) as results:
        return [result async for result in results]


async def test_a_delay_is_kept_between_loads_of_one_host(autojump_clock, server):
    await collect(server, [f"{HOME}{n}" for n in range(4)], delay=30, max_depth=0)
    assert gaps(server) == [pytest.approx(30, abs=1)] * 3


async def test_a_busy_host_is_tried_again_ever_later(autojump_clock, server):
    server.add_page(HOME, "Busy", status=503)
    (result,) = await collect(server, [HOME], retries=4)
    waits = gaps(server)
    assert (result.ok, len(waits)) == (False, 4)
    assert waits[0] >= 1
    assert waits[-1] > 2 * waits[0]


async def test_a_slow_load_ends_at_its_timeout(autojump_clock, server):
    server.add_page(HOME, "Slow", delay=3600)
    async with open_pool(connect=server.connect, wait_until="load") as pool:
        result = await pool.fetch(HOME, timeout=45, markdown=False)
    assert result.outcome == "timeout"
    assert result.elapsed == pytest.approx(45, abs=1)


async def test_the_wait_for_a_tab_ends_at_its_own_timeout(autojump_clock, server):
    async with open_pool(connect=server.connect, concurrency=1) as pool, pool.lease(HOME) as page:
        with pytest.raises(QueueTimeoutError):
            await pool.fetch(HOME, queue_timeout=600)
        assert trio.current_time() == pytest.approx(600, abs=1)
        with pytest.raises(SketermTimeoutError):
            await page.locator("nav").wait_for()
        assert trio.current_time() == pytest.approx(630, abs=1)
