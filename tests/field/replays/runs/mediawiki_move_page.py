"""A recorded browser run. Its argument is the address of another copy of the site."""

import asyncio
import os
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
        page = await context.new_page(BASE + "/index.php/Special:UserLogin", wait_until="settled")

        await expect(page.get_by_role("button", name="Log in", exact=True).first).to_be_visible()
        await expect(page.get_by_role("textbox", name="Username", exact=True).first).to_be_visible()

        await page.get_by_role("textbox", name="Username", exact=True).fill("Admin")
        await expect(page.get_by_role("textbox", name="Username", exact=True)).to_have_value(
            "Admin"
        )

        await page.get_by_role("textbox", name="Password", exact=True).fill(
            os.environ["SKETERM_SECRET_PASSWORD"], secret=True
        )

        await page.get_by_role("button", name="Log in", exact=True).click(wait_until="settled")
        await expect(page).to_have_url(re.compile("//[^/]+/index\\.php/Main_Page([?#]|$)"))
        await expect(
            page.get_by_text(
                "In 1702 the boatyard measured the outer channel with little delay, which took 556 days. In 1949 the "
            )
            .filter(visible=True)
            .first
        ).to_be_visible()
        await expect(page.get_by_role("link", name="Pier 0", exact=True).first).to_be_visible()

        await page.get_by_role("searchbox", name="Search Harbour Wiki", exact=True).click()

        await page.locator(":focus").type("Buoy")

        await page.wait_for(text="Buoy 4", timeout=60)

        await (
            page.get_by_role("option", name="Buoy 4", exact=True)
            .get_by_role("link", name="Buoy 4", exact=True)
            .click(wait_until="settled")
        )
        await expect(page).to_have_url(re.compile("//[^/]+/index\\.php/Buoy_4([?#]|$)"))
        await expect(
            page.get_by_role("heading", name="History[edit]", exact=True).first
        ).to_be_visible()
        await expect(
            page.get_by_role("heading", name="See also[edit]", exact=True).first
        ).to_be_visible()

        await page.get_by_role("button", name="More", exact=True).click()

        await page.get_by_role("link", name="Move", exact=True).click(wait_until="settled")
        await expect(page).to_have_url(
            re.compile("//[^/]+/index\\.php/Special:MovePage/Buoy_4([?#]|$)")
        )
        await expect(
            page.get_by_text("No matching items in log.", exact=True).filter(visible=True).first
        ).to_be_visible()
        await expect(
            page.get_by_role("heading", name="Move Buoy 4", exact=True).first
        ).to_be_visible()

        await page.get_by_role("combobox", name="(Main)", exact=True).select("Help")
        await page.locator('input[name="wpNewTitleMain"]').fill("Buoys")
        await page.get_by_role("checkbox", name="Leave a redirect behind", exact=True).uncheck()
        await expect(
            page.get_by_role("checkbox", name="Leave a redirect behind", exact=True)
        ).to_be_checked(checked=False)
        await expect(page.get_by_role("combobox", name="(Main)", exact=True)).to_have_count(0)

        await page.get_by_role("button", name="Move page", exact=True).click(wait_until="settled")
        await expect(page).to_have_url(re.compile("//[^/]+/index\\.php([?#]|$)"))
        await expect(page.get_by_role("link", name="Help:Buoys", exact=True).first).to_be_visible()
        await expect(
            page.get_by_text("The creation of a redirect has been suppressed.", exact=True)
            .filter(visible=True)
            .first
        ).to_be_visible()

        # An app may save a moment after the last step.
        await asyncio.sleep(2)


if __name__ == "__main__":
    asyncio.run(main())
