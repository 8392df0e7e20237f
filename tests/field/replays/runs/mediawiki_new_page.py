"""A recorded browser run. Its argument is the address of another copy of the site."""

import asyncio
import re
import sys

from sketerm_async import NetworkPolicy, expect, open_browser

BASE = sys.argv[1].rstrip("/") if len(sys.argv) > 1 else "http://127.0.0.1:33839"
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
        page = await context.new_page(BASE + "/index.php/Lighthouse", wait_until="settled")

        await expect(
            page.get_by_role("heading", name="Lighthouse", exact=True).first
        ).to_be_visible()
        await expect(
            page.get_by_role("link", name="search for this page title", exact=True).first
        ).to_be_visible()

        await page.get_by_role("link", name="Create", exact=True).click(wait_until="settled")
        await expect(page).to_have_url(re.compile("//[^/]+/index\\.php([?#]|$)"))
        await expect(
            page.get_by_role("heading", name="Creating Lighthouse", exact=True).first
        ).to_be_visible()
        await expect(
            page.get_by_text(
                "You have followed a link to a page that does not exist yet. To create the page, start typing in the "
            )
            .filter(visible=True)
            .first
        ).to_be_visible()

        await page.get_by_role("textbox", name="Wikitext source editor", exact=True).fill(
            "It is white."
        )
        await expect(
            page.get_by_role("textbox", name="Wikitext source editor", exact=True)
        ).to_have_value("It is white.")

        await page.get_by_role("textbox", name="Summary:", exact=True).fill("Start")
        await expect(page.get_by_role("textbox", name="Summary:", exact=True)).to_have_value(
            "Start"
        )

        await page.get_by_role("button", name="Show preview", exact=True).click(
            wait_until="settled"
        )
        await expect(
            page.get_by_text(
                "You are not logged in. Publishing will record your IP address in this page's edit history.",
                exact=True,
            )
            .filter(visible=True)
            .first
        ).to_be_visible()
        await expect(page.get_by_role("heading", name="Preview", exact=True).first).to_be_visible()

        await page.get_by_role("button", name="Save page", exact=True).click(wait_until="settled")
        await expect(page).to_have_url(re.compile("//[^/]+/index\\.php/Lighthouse([?#]|$)"))
        await expect(
            page.get_by_text("The page has been created.").filter(visible=True).first
        ).to_be_visible()
        await expect(
            page.get_by_role("heading", name="Lighthouse", exact=True).first
        ).to_be_visible()

        # An app may save a moment after the last step.
        await asyncio.sleep(2)


if __name__ == "__main__":
    asyncio.run(main())
