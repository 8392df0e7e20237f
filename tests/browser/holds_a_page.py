"""Prints the server's pid, then waits on a load until it is interrupted."""

import sys

import anyio

from sketerm_async import open_browser


async def main(url):
    async with open_browser() as browser, browser.open_page() as page:
        print(browser.pid, flush=True)
        try:
            await page.goto(url, timeout=600)
        finally:
            with anyio.CancelScope(shield=True):
                print("saved", await page.evaluate("6 * 7"), flush=True)


try:
    anyio.run(main, sys.argv[2], backend=sys.argv[1])
except KeyboardInterrupt:
    print("interrupted")
