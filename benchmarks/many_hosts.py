"""A crawl of 40 hosts that each answer in 100 ms: `render="auto"` beside Scrapy with trafilatura.

Neither is given an option for speed. Each side is a new process, and its start counts. With
`--memory PAGES` there is only our crawl, of hosts that answer at once, and its memory as it goes.
"""

import argparse
import asyncio
import contextlib
import json
import random
import statistics
import subprocess
import sys
import time

from measuring import alternate, megabytes, print_table, spread

HOSTS = 40
WORDS = "the tide ferry pier harbour council repaired after storm pilot boat channel market in of a"
SHEET = b".menu a { float: left } .skip { display: none } .old { text-decoration: line-through }"


def page(host, number, count):
    """An article of 5 kB, with a menu and links to eight others."""
    pick, words = random.Random(f"{host}/{number}"), WORDS.split()
    text = "".join(f"<p>{' '.join(pick.choices(words, k=90)).capitalize()}.</p>" for _ in range(8))
    later = [n % count for n in range(4 * number + 1, 4 * number + 9)]
    links = "".join(f"<li><a href=/{n}>Report {n}</a>" for n in later)
    return (
        f"<!doctype html><meta charset=utf-8><title>Report {number}</title>"
        "<link rel=stylesheet href=/style.css><nav class=menu><a class=skip href=#main>Skip</a>"
        f"<a href=/0>Home</a></nav><main id=main><article><h1>Report {number}</h1>{text}</article>"
        f"</main><aside><ul>{links}</ul></aside><footer>Harbour {host}</footer></html>"
    ).encode()


class Host(asyncio.Protocol):
    def __init__(self, host, count, delay):
        self.host, self.count, self.delay, self.data = host, count, delay, b""

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        *requests, self.data = (self.data + data).split(b"\r\n\r\n")
        for request in requests:
            asyncio.get_running_loop().call_later(self.delay, self.answer, request.split()[1][1:])

    def answer(self, path):
        status, kind, body = b"404 Not Found", b"plain", b"None"
        if path.isdigit():
            status, kind, body = b"200 OK", b"html", page(self.host, int(path), self.count)
        elif path == b"style.css":
            status, kind, body = b"200 OK", b"css", SHEET
        head = b"HTTP/1.1 %s\r\nContent-Type: text/%s\r\nContent-Length: %d\r\n\r\n"
        self.transport.write(head % (status, kind, len(body)) + body)


async def serve(count, delay):
    """Prints the start URLs, and serves until its input ends."""
    loop, urls = asyncio.get_running_loop(), []
    for n in range(2, 2 + HOSTS):
        server = await loop.create_server(lambda n=n: Host(n, count, delay), f"127.0.0.{n}", 0)
        urls.append(f"http://127.0.0.{n}:{server.sockets[0].getsockname()[1]}/0")
    print(json.dumps(urls), flush=True)
    await asyncio.to_thread(sys.stdin.read)


@contextlib.contextmanager
def hosts(pages, delay):
    command = [sys.executable, __file__, "--serve", str(delay), "--pages", str(pages)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        yield json.loads(server.stdout.readline())


async def ours(urls, on_page=lambda count: None):
    from sketerm_async import crawl

    count = 0
    async with crawl(urls, render="auto") as results:
        async for result in results:
            count += len(result.markdown or "") > 2000
            on_page(count)
    return count


def scrapy(urls):
    import scrapy.crawler
    import trafilatura

    found = set()

    class Spider(scrapy.Spider):
        name, start_urls = "pages", urls

        def parse(self, response):
            if len(trafilatura.extract(response.text, output_format="markdown") or "") > 2000:
                found.add(response.url)
            yield from response.follow_all(css="a")

    process = scrapy.crawler.CrawlerProcess({"LOG_ENABLED": False, "TELNETCONSOLE_ENABLED": False})
    process.crawl(Spider)
    process.start()
    return len(found)


SIDES = {"auto": lambda urls: asyncio.run(ours(urls)), "scrapy": scrapy}


def compare(sides, pages, rounds):
    with hosts(pages, 0.1) as urls:
        results = alternate(__file__, sides, rounds, "--urls", *urls)
    assert {n for runs in results["pages"].values() for n in runs} == {pages // HOSTS * HOSTS}
    rates = results["rate"]
    print_table([f"{pages} pages", "Pages a second"], [[s, spread(rates[s])] for s in sides])
    if len(sides) == 2:
        ratio = statistics.median(rates["auto"]) / statistics.median(rates["scrapy"])
        print(f"auto is {ratio:.2f} times as fast")


def watch_memory(pages):
    rows = {}

    def note(count):
        if count % (pages // 10) == 0:
            rows[count] = [count, *(round(each) for each in megabytes())]

    with hosts(pages, 0) as urls:
        asyncio.run(ours(urls, note))
    print_table(["Pages", "MB outside Chromium, with the server", "MB in Chromium"], rows.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", choices=SIDES, help=argparse.SUPPRESS)
    parser.add_argument("--urls", nargs="+", help=argparse.SUPPRESS)
    parser.add_argument("--serve", type=float, help=argparse.SUPPRESS)
    parser.add_argument("--sides", nargs="+", choices=SIDES, default=list(SIDES))
    parser.add_argument("--pages", type=int, default=6000, help="in all")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--memory", type=int, metavar="PAGES")
    given = parser.parse_args()
    if given.serve is not None:
        asyncio.run(serve(given.pages // HOSTS, given.serve))
    elif given.side:
        began = time.perf_counter()
        count = SIDES[given.side](given.urls)
        print(json.dumps({"pages": count, "rate": count / (time.perf_counter() - began)}))
    elif given.memory:
        watch_memory(given.memory)
    else:
        compare(given.sides, given.pages, given.rounds)
