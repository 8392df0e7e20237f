"""Snapshots of a page with 2,000 links, against Playwright's ARIA snapshot on the same Chromium.

python benchmarks/snapshots.py [ROUNDS]
"""

import asyncio
import statistics
import sys
import time
from pathlib import Path

from playwright.async_api import async_playwright

from sketerm_async import open_browser

sys.path.insert(0, str(Path(__file__).parents[1] / "examples"))
from local_site import serve

LINKS = "".join(f'<li><a href="/item/{n}">Item number {n}</a></li>' for n in range(2000))
PAGE = f"""<title>Catalogue</title><h1>Catalogue</h1>
<button onclick="cart.textContent = 'One item in the cart'">Add to cart</button>
<p id="cart" role="status">The cart is empty</p><ul>{LINKS}</ul>"""


async def timed(call):
    began = time.perf_counter()
    await call()
    return 1000 * (time.perf_counter() - began)


def report(what, pairs):
    ours, theirs = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"{what}: {ours:.0f} ms, Playwright {theirs:.0f} ms, ratio {ours / theirs:.2f}")


async def main(url, rounds):
    async with open_browser() as browser, async_playwright() as playwright:
        executable = (await browser.capabilities()).raw["web_helper"]
        peer = await playwright.chromium.launch(executable_path=executable)
        page, peer_page = await browser.new_page(), await peer.new_page()
        aria_snapshot = peer_page.locator("body").aria_snapshot

        async def snapshot_and_parse():
            return (await page.snapshot()).nodes

        first, again, parsed = [], [], []
        for _ in range(rounds):
            await page.goto(url)
            ours = await timed(page.snapshot)
            await peer_page.goto(url)
            first.append((ours, await timed(aria_snapshot)))
        for _ in range(rounds):
            again.append((await timed(page.snapshot), await timed(aria_snapshot)))
            parsed.append((await timed(snapshot_and_parse), again[-1][1]))
        report("First snapshot of a document", first)
        report("Later snapshots", again)
        report("Later snapshots, parsed into nodes", parsed)
        await peer.close()


if __name__ == "__main__":
    with serve({"/": PAGE}) as base:
        asyncio.run(main(base, int(sys.argv[1]) if sys.argv[1:] else 15))
