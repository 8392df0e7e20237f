"""A crawl that is left, cancelled or robbed of its browser, on both event loops."""

import signal
import threading

import anyio
import pytest

from sketerm_async import (
    ConflictError,
    crawl,
    open_pool,
)
from tests.cancelling import walk
from tests.crawler.sites import add_links, add_numbered, paths
from tests.leaks import Baseline, chromium_processes, eventually
from tests.pool.test_pool_health import browser_of


async def test_s37_leaving_the_block_stops_everything(pool, site, other_site):
    release = threading.Event()
    add_numbered(site, 50, lambda number: number == 1 or release.wait())
    urls = [site.url(f"/{n}", host=f"h{n % 4}.localhost") for n in range(1, 51)]
    await pool.fetch(other_site.url(), markdown=False)
    tasks, others = set(anyio.get_running_tasks()), pool.statistics().idle_tabs
    async with crawl(urls, pool=pool, markdown=False) as results:
        async for _ in results:
            await eventually(lambda: len(paths(site)) == 9)
            break
    await anyio.wait_all_tasks_blocked()
    assert (set(anyio.get_running_tasks()) - tasks, pool.statistics().leased) == (set(), 0)
    assert len(await browser_of(pool).pages()) <= others
    with pytest.raises(ConflictError, match="inside"):
        await anext(results)
    release.set()

    everyone = threading.Barrier(8, timeout=60)
    add_numbered(other_site, 8, lambda number: everyone.wait())
    urls = [other_site.url(f"/{n}", host=f"h{n % 4}.localhost") for n in range(1, 9)]
    async with crawl(urls, pool=pool, markdown=False) as results:
        assert [result.ok async for result in results] == [True] * 8
    assert len(paths(site)) == 9


async def test_s38_chromium_is_killed_in_mid_crawl(site):
    def kill_once(number):
        if number == 10 and len(site.requests_to("/10")) == 1:
            [chromium] = chromium_processes(browser_of(pool).pid, None)
            chromium.send_signal(signal.SIGKILL)

    async with (
        open_pool() as pool,
        crawl(add_numbered(site, 29, kill_once), pool=pool, markdown=False) as results,
    ):
        found = [result async for result in results]
    assert sorted(result.title for result in found[1:]) == sorted(f"/{n}" for n in range(1, 30))
    assert pool.statistics().restarts == 1
    assert max(map(paths(site).count, paths(site))) == 2


async def test_cancelling_at_any_await_frees_the_pool_and_the_state(pool, site, tmp_path):
    start = add_links(site, {"/": []})

    async def work():
        async with crawl(start, pool=pool, markdown=False, state_path=tmp_path / "db") as results:
            async for _ in results:
                pass

    async def check():
        assert pool.statistics().leased == 0
        (tmp_path / "db").unlink(missing_ok=True)

    assert await walk(work, check) > 2


async def test_an_error_in_the_block_comes_out_as_itself(site):
    baseline = Baseline()
    with pytest.raises(ValueError, match="mine"):  # noqa: PT012
        async with crawl(add_numbered(site, 5), markdown=False) as results:
            async for _ in results:
                raise ValueError("mine")
    await baseline.assert_restored()
