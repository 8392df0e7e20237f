"""A recorded browser run. Its argument is the address of another copy of the site."""

import asyncio
import sys
from pathlib import Path

from sketerm_async import NetworkPolicy, expect, open_browser

BASE = sys.argv[1].rstrip("/") if len(sys.argv) > 1 else "http://127.0.0.1:42269"
HOST = BASE.partition("://")[2]
FILES = Path("files")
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

        await page.get_by_role("tab", name="Manifest", exact=True).click()
        await expect(page.get_by_role("combobox", name="Berth", exact=True).first).to_be_visible()
        await expect(
            page.get_by_role("region", name="Cargo list", exact=True).first
        ).to_be_visible()
        await expect(page.get_by_role("textbox", name="Boat", exact=True)).to_have_count(0)

        await page.get_by_role("combobox", name="Berth", exact=True).select(["Berth 250"])

        await page.get_by_role("button", name="Upload", exact=True).upload([FILES / "cargo.csv"])
        await expect(
            page.get_by_text("cargo.csv", exact=True).filter(visible=True).first
        ).to_be_visible()
        await expect(
            page.get_by_text("14.0B", exact=True).filter(visible=True).first
        ).to_be_visible()
        await expect(page.get_by_role("button", name="Upload", exact=True)).to_have_count(0)

        await page.get_by_role("switch", name="Urgent", exact=True).click()

        await page.get_by_role("button", name="Send", exact=True).click()
        await expect(
            page.get_by_text("The manifest is saved.", exact=True).filter(visible=True).first
        ).to_be_visible()

        # An app may save a moment after the last step.
        await asyncio.sleep(2)


if __name__ == "__main__":
    asyncio.run(main())
