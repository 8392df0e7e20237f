"""A recorded browser run. Its argument is the address of another copy of the site."""

import asyncio
import contextlib
import sys

from sketerm_async import NetworkPolicy, expect, open_browser

BASE = sys.argv[1].rstrip("/") if len(sys.argv) > 1 else "http://127.0.0.1:33375"
HOST = BASE.partition("://")[2]
OPTIONS = {
    "policy": NetworkPolicy(
        allow_hosts=(HOST,),
        allow_schemes=("http", "https", "ws", "wss"),
        public_only=True,
        allow_private_hosts=(HOST,),
    ),
}


async def come_to_rest(page):
    """For a step with no text to wait for."""
    with contextlib.suppress(TimeoutError):
        await page.wait_for(state="idle", timeout=5)


async def main():
    async with open_browser() as browser:
        context = await browser.new_context(**OPTIONS)
        page = await context.new_page(BASE + "/", wait_until="settled")

        await expect(
            page.get_by_role("heading", name="Harbour office", exact=True).first
        ).to_be_visible()
        await expect(page.get_by_role("tabpanel", name="Booking", exact=True).first).to_be_visible()

        await page.wait_for(text="Boat", timeout=60)
        await come_to_rest(page)

        await page.get_by_role("tab", name="Stock", exact=True).click()
        await expect(
            page.get_by_role("button", name="Show/hide columns", exact=True).first
        ).to_be_visible()
        await expect(
            page.get_by_role("button", name="Download as CSV", exact=True).first
        ).to_be_visible()
        await expect(page.get_by_role("textbox", name="Boat", exact=True)).to_have_count(0)

        await come_to_rest(page)
        await page.mouse.click(900.0, 364.0, count=2)
        await come_to_rest(page)

        await page.get_by_role("textbox").fill("15")
        await page.press("Enter")
        await come_to_rest(page)

        await page.get_by_role("button", name="Save stock", exact=True).click()
        await expect(
            page.get_by_text("The stock is saved.", exact=True).filter(visible=True).first
        ).to_be_visible()

        # An app may save a moment after the last step.
        await asyncio.sleep(2)


if __name__ == "__main__":
    asyncio.run(main())
