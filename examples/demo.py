"""Read many pages at once.

Each task opens a page of its own in one browser, so six slow pages take about as long as one.

    python examples/demo.py          # a small site on this machine
    python examples/demo.py URL      # a page of yours
"""

import asyncio
import subprocess
import sys
import time

from local_site import Request, serve

from sketerm_async import Article, Browser, open_browser

HARBOURS = {
    "Bergen": "rain, easing after noon",
    "Cork": "a fresh south-westerly",
    "Gdansk": "fog until ten",
    "Genoa": "calm and clear",
    "Porto": "a long swell on the bar",
    "Tallinn": "thin ice in the inner basin",
}
DELAY = 1.0


def index(request: Request) -> str:
    links = "".join(f'<li><a href="/report?harbour={name}">{name}</a>' for name in HARBOURS)
    return f"<title>Harbour reports</title><main><h1>Harbour reports</h1><ul>{links}</ul></main>"


def report(request: Request) -> str:
    """A slow page whose text is written by a script, so that only a browser can read it."""
    time.sleep(DELAY)
    name = request.query["harbour"]
    return f"""<title>{name}</title>
    <nav><a href="/">All harbours</a></nav>
    <main><h1>{name}</h1><p id="today"></p></main>
    <script>today.innerHTML = "Today in {name}: <b>{HARBOURS[name]}</b>."</script>"""


async def read(browser: Browser, url: str) -> Article:
    async with browser.open_page(url) as page:
        page.navigation.raise_for_status()
        return await page.read()


async def main(base: str) -> None:
    async with open_browser() as browser:
        async with browser.open_page(base) as page:
            print("The index, as a program or a model sees it:\n")
            print((await page.snapshot()).text)
            links = await page.links()

        started = time.monotonic()
        articles = await asyncio.gather(*(read(browser, link.url) for link in links))
        elapsed = time.monotonic() - started

    for article in articles:
        print(article.markdown.strip(), end="\n\n")
    print(f"Read {len(articles)} pages in {elapsed:.1f} s. The server held each for {DELAY:g} s.")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        # The command takes a bare host name, and keeps a strange page from steering the terminal.
        sys.exit(subprocess.call([sys.executable, "-m", "sketerm_async", "read", *sys.argv[1:]]))
    with serve({"/": index, "/report": report}) as base:
        asyncio.run(main(base))
