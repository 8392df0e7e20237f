"""The size of a click's answer on a page with 2,000 links, against Playwright's ARIA snapshot.

python benchmarks/agent_answers.py
"""

import asyncio

from playwright.async_api import async_playwright
from snapshots import PAGE, serve

from sketerm_async import NetworkPolicy, open_browser
from sketerm_async.agents import BrowserTools

TARGET = 1 / 20


async def main(url):
    policy = NetworkPolicy.public_web(allow_private_hosts=[url.removeprefix("http://")])
    async with open_browser() as browser, async_playwright() as playwright:
        executable = (await browser.capabilities()).raw["web_helper"]
        peer = await playwright.chromium.launch(executable_path=executable)
        page = await peer.new_page()
        await page.goto(url)
        theirs = len(await page.locator("body").aria_snapshot())
        await peer.close()
        async with BrowserTools(browser, policy=policy) as tools:
            await tools.open(url)
            in_place = await tools.click(name="Add to cart")
            onward = await tools.click(name="Item number 7")
    assert "One item in the cart" in in_place
    assert "new page" in onward
    print(f"Playwright's ARIA snapshot: {theirs:,} characters; the target is {TARGET} of that")
    for what, answer in ("changes the page", in_place), ("loads another like it", onward):
        print(f"A click that {what}: {len(answer):,} characters, ratio {len(answer) / theirs:.4f}")


if __name__ == "__main__":
    with serve({"/": PAGE, "/item/7": PAGE}) as base:
        asyncio.run(main(base))
