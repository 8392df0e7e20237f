"""URL to Markdown with `render=` each way, beside httpx, Scrapy, Lightpanda and Crawlee.

Each side is a new process that is given the same list of URLs, eight at once. Its CPU time is that
of its whole process tree, start-up included. The manuals are Debian's `python3.11-doc` and
`postgresql-doc-15`. In the shop, a script brings the price of every fifth page, and in the
app of each.
"""

import argparse
import asyncio
import contextlib
import ctypes
import json
import mimetypes
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from measuring import chromium, print_table, spread

AT_ONCE = 8
PRICE = "42.50 EUR"
MANUALS = {
    "python": (Path("/usr/share/doc/python3.11/html"), 100),
    "postgresql": (Path("/usr/share/doc/postgresql-doc-15/html"), 200),
}
# For each, one in how many pages needs a browser.
SHOPS = {"shop": 5, "app": 1}
_PR_SET_CHILD_SUBREAPER = 36


def ours(render):
    async def run(urls):
        from sketerm_async import crawl

        options = {"concurrency": AT_ONCE, "host_concurrency": AT_ONCE, "robots": False}
        async with crawl(urls, max_depth=0, render=render, **options) as results:
            found = {each.url: each.markdown async for each in results}
        return found, results.statistics().rendered

    return lambda urls: asyncio.run(run(urls))


def extract(html):
    import trafilatura

    return trafilatura.extract(html, output_format="markdown", include_links=True)


def with_httpx(urls):
    import httpx

    async def run():
        found, left = {}, iter(urls)

        async def work():
            for url in left:
                found[url] = extract((await client.get(url)).text)

        async with httpx.AsyncClient(timeout=60) as client:
            await asyncio.gather(*(work() for _ in range(AT_ONCE)))
        return found, 0

    return asyncio.run(run())


def with_scrapy(urls):
    import scrapy.crawler

    found = {}

    class Spider(scrapy.Spider):
        name, start_urls = "pages", urls

        def parse(self, response):
            found[response.url] = extract(response.text)

    settings = {"CONCURRENT_REQUESTS_PER_DOMAIN": AT_ONCE, "TELNETCONSOLE_ENABLED": False}
    process = scrapy.crawler.CrawlerProcess(settings | {"LOG_ENABLED": False})
    process.crawl(Spider)
    process.start()
    return found, 0


def with_lightpanda(urls):
    """Its own program, on the whole page: it does not look for the main content."""
    import importlib.util

    program = Path(importlib.util.find_spec("lightpanda").origin).with_name("lightpanda")
    env = os.environ | {"LIGHTPANDA_DISABLE_TELEMETRY": "true"}
    found = {}
    for start in range(0, len(urls), AT_ONCE):
        batch = urls[start : start + AT_ONCE]
        command = [program, "fetch", "--json", "--dump", "markdown", *batch]
        answer = json.loads(subprocess.run(command, env=env, capture_output=True).stdout)
        found |= {each["url"]: each["content"] for each in answer.get("results", [answer])}
    return found, len(urls)


def with_crawlee(urls):
    from crawlee import ConcurrencySettings
    from crawlee.crawlers import AdaptivePlaywrightCrawler
    from crawlee.storage_clients import MemoryStorageClient

    async def run():
        launch = {"executable_path": os.environ["SKETERM_CHROMIUM"], "chromium_sandbox": False}
        crawler = AdaptivePlaywrightCrawler.with_parsel_static_parser(
            playwright_crawler_specific_kwargs={"browser_launch_options": launch},
            concurrency_settings=ConcurrencySettings(AT_ONCE, AT_ONCE, desired_concurrency=AT_ONCE),
            storage_client=MemoryStorageClient(),
            configure_logging=False,
        )

        @crawler.router.default_handler
        async def handle(context):
            text = extract(context.parsed_content.get())
            await context.push_data({"url": context.request.url, "text": text})

        await crawler.run(urls)
        items = (await crawler.get_data()).items
        rendered = crawler.statistics.state.browser_request_handler_runs
        return {each["url"]: each["text"] for each in items}, rendered

    return asyncio.run(run())


SIDES = {
    **{render: ours(render) for render in ("always", "auto", "never")},
    "httpx": with_httpx,
    "scrapy": with_scrapy,
    "lightpanda": with_lightpanda,
    "crawlee": with_crawlee,
}


def shop(every):
    prose = (
        "<p>This kettle holds two litres, and switches itself off once the water boils.</p>" * 20
    )
    files = {
        "/shop.js": "document.documentElement.className = 'js'",
        "/price.js": f"document.querySelector('main p').append(' It costs {PRICE}.')",
    }
    for number in range(200):
        is_live = number % every == every - 1
        files[f"/product/{number}.html"] = (
            f"<!doctype html><meta charset=utf-8><title>Kettle {number}</title>"
            f"<nav><a href=/>Shop</a></nav><main><h1>Kettle {number}</h1>"
            f"<p>Kettle {number} is in stock, and comes with a guarantee of five years."
            f"{'' if is_live else f' It costs {PRICE}.'}</p>{prose}</main>"
            f"<script src=/shop.js></script>{'<script src=/price.js></script>' * is_live}"
        )
    return {path: text.encode() for path, text in files.items()}


def site_named(name, count):
    """Its files by path, and the paths of the pages to read."""
    if name in SHOPS:
        files = shop(SHOPS[name])
        return files, [path for path in files if path.endswith(".html")][: count or None]
    root, usual = MANUALS[name]
    if not root.is_dir():
        sys.exit(f"there is no manual at {root}: `make bench` installs it")
    paths = [path for path in root.rglob("*") if path.is_file()]
    files = {f"/{path.relative_to(root)}": path.read_bytes() for path in paths}
    pages = sorted(path for path in files if path.endswith(".html"))
    return files, random.Random(1).sample(pages, min(count or usual, len(pages)))


def serve(files):
    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_GET(self):
            path = self.path.partition("?")[0]
            body = files.get(path, b"")
            self.send_response(200 if path in files else 404)
            self.send_header("Content-Type", mimetypes.guess_type(path)[0] or "text/plain")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Cache-Control", "max-age=600")
            self.send_header("Content-Security-Policy", "default-src 'self' 'unsafe-inline' data:")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *args):
            pass

    ThreadingHTTPServer.request_queue_size = 128
    ThreadingHTTPServer.handle_error = lambda *_: None
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def measure(side, urls):
    """CPU ms a page, pages a second, pages rendered, and each page's Markdown."""

    def cpu():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before, began = cpu(), time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, Path(__file__).resolve(), "--side", side]
        options = {"input": json.dumps(urls).encode(), "stdout": subprocess.PIPE, "cwd": folder}
        output = subprocess.run(command, check=True, **options).stdout
    seconds = time.perf_counter() - began
    with contextlib.suppress(ChildProcessError):
        while os.wait():
            pass
    found, rendered = json.loads(output.splitlines()[-1])
    assert found.keys() == set(urls), f"{side} lost pages"
    return 1000 * (cpu() - before) / len(urls), len(urls) / seconds, rendered, found


def compare(name, sides, rounds, count):
    files, pages = site_named(name, count)
    origin = serve(files)
    urls = [origin + path for path in pages]
    runs = {side: [] for side in sides}
    for number in range(rounds):
        for side in sides[:: -1 if number % 2 else 1]:
            runs[side].append(measure(side, urls))
    rows = []
    for side, (cpu, rate, rendered, found) in ((s, zip(*runs[s], strict=True)) for s in sides):
        if name in SHOPS:
            wrong = max(sum(PRICE not in (text or "") for text in each.values()) for each in found)
        elif side in ("auto", "never") and "always" in runs:
            shown = runs["always"][0][3]
            wrong = max(sum(each[url] != shown[url] for url in urls) for each in found)
        else:
            wrong = ""
        rows.append([side, spread(cpu), spread(rate), round(statistics.median(rendered)), wrong])
    check = "Without their price" if name in SHOPS else "Unlike always"
    print()
    print_table(
        [f"{name}, {len(urls)} pages", "CPU ms a page", "Pages a second", "Rendered", check], rows
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", choices=SIDES, help=argparse.SUPPRESS)
    parser.add_argument("--sides", nargs="+", choices=SIDES, default=list(SIDES))
    parser.add_argument("--sites", nargs="+", default=[*MANUALS, *SHOPS])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--pages", type=int, help="of each site")
    given = parser.parse_args()
    if given.side:
        print(json.dumps(SIDES[given.side](json.load(sys.stdin))))
    else:
        # A browser's processes outlive their parent, and their time would go uncounted.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        os.environ["SKETERM_CHROMIUM"] = chromium()[0]
        for name in given.sites:
            compare(name, given.sides, given.rounds, given.pages)
