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

        await page.get_by_role("searchbox").fill("Warning")
        await expect(page.get_by_role("button", name="1 matches", exact=True).first).to_be_visible()
        await expect(
            page.get_by_text("Title matches:", exact=True).filter(visible=True).first
        ).to_be_visible()

        await page.get_by_role("link", name="Warning", exact=True).nth(0).click()
        await expect(
            page.get_by_text("Safety", exact=True).filter(visible=True).first
        ).to_be_visible()
        await expect(
            page.get_by_text("Mind the gap", exact=True).filter(visible=True).first
        ).to_be_visible()

        await (
            page.get_by_role("article")
            .filter(has_text="Safety")
            .get_by_role("button", name="Edit this tiddler", exact=True)
            .click()
        )
        await expect(page.get_by_role("button", name="2 matches", exact=True).first).to_be_visible()
        await expect(
            page.get_by_text("Draft of 'Warning'", exact=True).filter(visible=True).first
        ).to_be_visible()
        await expect(page.get_by_role("button", name="1 matches", exact=True)).to_have_count(0)

        await page.get_by_role("textbox", name="Type the text for this tiddler", exact=True).click()

        await page.press("Control+a")

        await page.get_by_role(
            "button", name="Apply bold formatting to selection - [ctrl-B]", exact=True
        ).click()

        await page.get_by_role("button", name="Confirm changes to this tiddler", exact=True).click()
        await expect(page.get_by_role("heading", name="Warning", exact=True).first).to_be_visible()
        await expect(page.get_by_role("button", name="1 matches", exact=True).first).to_be_visible()
        await expect(page.get_by_role("button", name="2 matches", exact=True)).to_have_count(0)

        # An app may save a moment after the last step.
        await asyncio.sleep(2)


if __name__ == "__main__":
    asyncio.run(main())
