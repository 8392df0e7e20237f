"""The same crawl on a real Dask scheduler and worker processes, all on loopback."""

import itertools
import os
import signal
import threading
import time
from decimal import Decimal

import distributed
import psutil
import pytest

from sketerm_async import UnavailableError, crawl
from tests.cli.running import on_asyncio, sketerm
from tests.crawler.sites import add_numbered, add_robots, linking, paths
from tests.crawler.test_refresh import PRICES, Pages
from tests.leaks import eventually, running, tree


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            host="127.0.0.1",
            n_workers=2,
            threads_per_worker=1,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            memory_limit=None,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def worker_pids(client):
    client.wait_for_workers(2)
    return set(client.run(os.getpid).values())


@pytest.mark.parametrize("anyio_backend", ["trio"])
async def test_each_worker_has_a_pool_and_a_host_is_paced_across_them(client, site, other_site):
    async def handler(page, visit):
        return os.getpid(), await page.evaluate("document.title")

    times, pids = [], worker_pids(client)
    add_robots(site, "User-agent: *\nCrawl-delay: 0.2\nDisallow: /4")
    starts = [add_numbered(site, 4, lambda n: times.append(time.monotonic()))]
    starts.append(add_numbered(other_site, 8))
    async with crawl(
        starts, cluster=client, concurrency=2, handler=handler, markdown=False
    ) as results:
        found = [result async for result in results if result.ok]
    assert results.statistics().outcomes == {"page": 13, "robots": 1}
    assert {result.data[0] for result in found} == pids
    assert all(result.data[1] == result.title for result in found)
    assert min(late - early for early, late in itertools.pairwise(times)) >= 0.2
    assert [running(psutil.Process(pid).children()) for pid in pids] == [[], []]


@on_asyncio
async def test_a_worker_is_killed_in_mid_crawl(client, site):
    release, victim = threading.Event(), min(worker_pids(client))
    start = add_numbered(site, 16, lambda n: n <= 4 or release.wait())
    found = []
    async with crawl(start, cluster=client, concurrency=2, markdown=False) as results:
        async for result in results:
            found.append(result)
            if len(found) == 5:
                await eventually(lambda: len(paths(site)) == 9)
                processes = tree(victim)
                os.kill(victim, signal.SIGKILL)
                await eventually(lambda: not running(processes))  # noqa: B023
                release.set()
    assert sorted(result.title for result in found[1:]) == sorted(f"/{n}" for n in range(1, 17))
    assert len(paths(site)) == 17 + 2


@on_asyncio
async def test_the_command_takes_a_scheduler_s_address(client, site):
    address = client.scheduler.address
    done = await sketerm("crawl", add_numbered(site, 2), "--scheduler", address, "--no-markdown")
    assert (done.status, [line["ok"] for line in done.json_lines]) == (0, [True] * 3)


@on_asyncio
async def test_a_worker_with_no_browser_stops_the_crawl(client, site, tmp_path):
    with pytest.raises(UnavailableError):
        async with crawl(site.url(), cluster=client, executable=tmp_path / "absent") as results:
            await anext(results)


@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_what_workers_learn_about_rendering_is_kept_in_the_state(client, site, tmp_path):
    page = f"<p>{'Some words to read. ' * 20}</p><script>window.ready = true</script>"
    urls, rendered = [site.add(f"/{n}", page) for n in range(12)], []
    for limit in (8, 12):
        options = {"state_path": tmp_path / "crawl.db", "max_pages": limit, "render": "auto"}
        async with crawl(urls, cluster=client, host_concurrency=1, **options) as results:
            rendered.append(sum([each.rendered async for each in results]))
    assert 2 <= rendered[0] <= 4
    assert rendered[1] == 0


@on_asyncio
async def test_records_duplicates_downloads_and_a_refresh(client, site, tmp_path):
    item = "<li><b>a</b><i>$46<sup>75</sup></i>"
    pages = Pages(site, {"/": linking("/a", "/copy", "/f.zip"), "/a": item, "/copy": item})
    site.add("/f.zip", b"PK", content_type="application/zip")
    options = {"cluster": client, "concurrency": 1, "host_concurrency": 1, "render": "never"}
    options |= {"extract": PRICES, "dedupe": True, "download_dir": tmp_path / "d"}
    for change in ("new", "unchanged"):
        pages.sent.clear()
        async with crawl(site.url(), state_path=tmp_path / "s", refresh=True, **options) as results:
            found = [(each.change, each.records, each.download_path) async for each in results]
        assert found == [
            (change, [], None),
            (change, [{"name": "a", "price": Decimal("46.75")}], None),
            (change, [], str(tmp_path / "d/f.zip")),
        ]
    assert pages.sent == ["/copy"]
