"""URL to Markdown, eight pages at once, against crawl4ai and Crawlee on the same Chromium.

Crawlee makes no Markdown, so its handler gives the page's HTML to trafilatura in a thread.
"""

import argparse
import asyncio
import json
import os
import statistics
import tempfile
import time

from measuring import alternate, chromium, megabytes, print_table, spread
from pages import site

AT_ONCE = 8


async def ours(urls, executable, got):
    from sketerm_async import crawl

    options = {"concurrency": AT_ONCE, "host_concurrency": AT_ONCE, "executable": executable}
    async with crawl(urls, max_depth=0, **options) as results:
        async for result in results:
            got(result.url, result.markdown)


def run_chromium_from(executable):
    """crawl4ai has no option for the binary, so Playwright is given it directly."""
    from playwright.async_api import BrowserType

    launch = BrowserType.launch
    BrowserType.launch = lambda self, **options: launch(
        self, **options | {"executable_path": executable, "channel": None}
    )


async def with_crawl4ai(urls, executable, got):
    import crawl4ai

    run_chromium_from(executable)
    config = crawl4ai.CrawlerRunConfig(cache_mode=crawl4ai.CacheMode.BYPASS, verbose=False)
    left = iter(urls)

    # `arun_many` would add its own pauses between the requests to one host.
    async def worker():
        for url in left:
            got(url, str((await crawler.arun(url, config=config)).markdown))

    async with crawl4ai.AsyncWebCrawler(config=crawl4ai.BrowserConfig(verbose=False)) as crawler:
        await asyncio.gather(*(worker() for _ in range(AT_ONCE)))


async def with_crawlee(urls, executable, got):
    import trafilatura
    from crawlee import ConcurrencySettings
    from crawlee.crawlers import PlaywrightCrawler
    from crawlee.storage_clients import MemoryStorageClient

    async def handle(context):
        html = await context.page.content()
        options = {"output_format": "markdown", "fast": True, "include_links": True}
        got(context.request.url, await asyncio.to_thread(trafilatura.extract, html, **options))

    await PlaywrightCrawler(
        request_handler=handle,
        browser_launch_options={"executable_path": executable, "chromium_sandbox": False},
        concurrency_settings=ConcurrencySettings(AT_ONCE, AT_ONCE, desired_concurrency=AT_ONCE),
        storage_client=MemoryStorageClient(),
        configure_logging=False,
    ).run(urls)


SIDES = {"sketerm-async": ours, "crawl4ai": with_crawl4ai, "Crawlee": with_crawlee}


def run_side(name, base, executable, count):
    urls = [f"{base}/news/{number}" for number in range(count)]
    arrivals, memory = {}, []

    def got(url, markdown):
        assert f"This story ends at number {url.rpartition('/')[2]}." in markdown
        arrivals[url] = time.perf_counter()
        if len(arrivals) == count - AT_ONCE:
            memory.extend(megabytes())

    began = time.perf_counter()
    asyncio.run(SIDES[name](urls, executable, got))
    whole = time.perf_counter() - began
    assert arrivals.keys() == set(urls)
    steady = sorted(arrivals.values())[2 * AT_ONCE : -AT_ONCE]
    return {
        "Import to exit (s)": whole,
        "A page, once running (ms)": 1000 * (steady[-1] - steady[0]) / (len(steady) - 1),
        "Memory outside Chromium (MB)": memory[0],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--pages", type=int, default=100)
    parser.add_argument("--side", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.side:
        print(json.dumps(run_side(options.side[0], *json.loads(options.side[1]))))
        return
    with site() as base, tempfile.TemporaryDirectory() as home:
        # Otherwise crawl4ai writes to the home directory, and a library of its fetches prices.
        os.environ.update(CRAWL4_AI_BASE_DIRECTORY=home, LITELLM_LOCAL_MODEL_COST_MAP="True")
        job = json.dumps([base, chromium()[0], options.pages])
        results = alternate(__file__, list(SIDES), options.rounds, job)
    rows = []
    for measure, runs in results.items():
        first, *peers = (statistics.median(runs[side]) for side in SIDES)
        rows.append([measure, *(spread(runs[side]) for side in SIDES), f"{first / min(peers):.2f}"])
    print_table([f"{options.pages} news pages", *SIDES, "Ours of the better peer"], rows)


if __name__ == "__main__":
    main()
