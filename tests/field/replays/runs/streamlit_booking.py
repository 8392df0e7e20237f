"""A recorded browser run. Its argument is the address of another copy of the site."""

import asyncio
import sys

from sketerm_async import NetworkPolicy, expect, open_browser

BASE = sys.argv[1].rstrip("/") if len(sys.argv) > 1 else "http://127.0.0.1:42269"
HOST = BASE.partition("://")[2]
OPTIONS = {
    "policy": NetworkPolicy(
        allow_hosts=(HOST,),
        allow_schemes=("http", "https", "ws", "wss"),
        public_only=True,
        allow_private_hosts=(HOST,),
    ),
}


async def main():
    async with open_browser() as browser:
        context = await browser.new_context(**OPTIONS)
        page = await context.new_page(BASE + "/", wait_until="settled")

        await expect(
            page.get_by_role("heading", name="Harbour office", exact=True).first
        ).to_be_visible()
        await expect(page.get_by_role("tabpanel", name="Booking", exact=True).first).to_be_visible()

        await page.wait_for(text="Boat", timeout=60)
        await expect(page.get_by_role("textbox", name="Boat", exact=True).first).to_be_visible()
        await expect(page.get_by_role("group", name="Length", exact=True).first).to_be_visible()

        await page.get_by_role("textbox", name="Boat", exact=True).fill("Heron")
        await page.get_by_role("slider", name="Length Length", exact=True).fill("37")
        await page.get_by_role("radio", name="Starboard", exact=True).check()
        await expect(page.get_by_role("textbox", name="Boat", exact=True)).to_have_value("Heron")
        await expect(page.get_by_role("radio", name="Starboard", exact=True)).to_be_checked()

        await page.get_by_role("combobox", name="Services", exact=True).select(["Fuel"])
        await expect(
            page.get_by_role("listbox", name="Services Open", exact=True).first
        ).to_be_visible()
        await expect(page.get_by_role("button", name="Dismiss", exact=True).first).to_be_visible()
        await expect(page.get_by_role("heading", name="Harbour office", exact=True)).to_have_count(
            0
        )

        await page.get_by_role("combobox", name="Services", exact=True).select(["Power"])

        await page.locator(
            'div[data-testid="stDateInputFieldsScroller"] > div > div:nth-of-type(1) > div > span:nth-of-type(5)'
        ).fill("17")
        await expect(
            page.get_by_role("heading", name="Harbour office", exact=True).first
        ).to_be_visible()
        await expect(page.get_by_role("tab", name="Manifest", exact=True).first).to_be_visible()
        await expect(page.get_by_role("listbox", name="Services Open", exact=True)).to_have_count(0)

        await page.get_by_role("button", name="Friday, May 17, 2030 selected", exact=True).click()
        await expect(page.get_by_role("button", name="Next", exact=True)).to_have_count(0)

        await page.get_by_role("button", name="Book", exact=True).click()
        await expect(
            page.get_by_text("The booking is saved.", exact=True).filter(visible=True).first
        ).to_be_visible()

        # An app may save a moment after the last step.
        await asyncio.sleep(2)


if __name__ == "__main__":
    asyncio.run(main())
