"""A recorded browser run. Its argument is the address of another copy of the site."""

import asyncio
import sys

from sketerm_async import NetworkPolicy, expect, open_browser

BASE = sys.argv[1].rstrip("/") if len(sys.argv) > 1 else "http://127.0.0.1:45073"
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
            page.get_by_role("heading", name="My TiddlyWiki", exact=True).first
        ).to_be_visible()
        await expect(page.get_by_role("heading", name="Chores", exact=True).first).to_be_visible()

        await page.get_by_role("button", name="new tiddler", exact=True).click()
        await expect(
            page.get_by_text("Draft of 'New Tiddler'", exact=True).filter(visible=True).first
        ).to_be_visible()
        await expect(page.get_by_role("region", name="Editor", exact=True).first).to_be_visible()

        await page.locator(
            "html > body > div:nth-of-type(1) > div > div > div > section > div:nth-of-type(1) > div > div > input"
        ).fill("Knots")
        await expect(
            page.locator(
                "html > body > div:nth-of-type(1) > div > div > div > section > div:nth-of-type(1) > div > div > input"
            )
        ).to_have_value("Knots")

        await page.get_by_role("textbox", name="Type the text for this tiddler", exact=True).fill(
            "Learn the bowline."
        )
        await expect(
            page.get_by_role("textbox", name="Type the text for this tiddler", exact=True)
        ).to_have_value("Learn the bowline.")

        await page.get_by_role("button", name="tag list", exact=True).click()
        await expect(
            page.get_by_text("Safety", exact=True).filter(visible=True).first
        ).to_be_visible()
        await expect(
            page.get_by_text("Sailing", exact=True).filter(visible=True).first
        ).to_be_visible()

        await page.get_by_text("Sailing", exact=True).click()

        await page.get_by_role("button", name="Confirm changes to this tiddler", exact=True).click()
        await expect(page.get_by_role("heading", name="Knots", exact=True).first).to_be_visible()
        await expect(
            page.get_by_text("Learn the bowline.", exact=True).filter(visible=True).first
        ).to_be_visible()
        await expect(
            page.get_by_text("Draft of 'New Tiddler'", exact=True).filter(visible=True)
        ).to_have_count(0)

        # An app may save a moment after the last step.
        await asyncio.sleep(2)


if __name__ == "__main__":
    asyncio.run(main())
