"""A recorded browser run. Its argument is the address of another copy of the site."""

import asyncio
import os
import re
import sys

from sketerm_async import NetworkPolicy, expect, open_browser

BASE = sys.argv[1].rstrip("/") if len(sys.argv) > 1 else "http://127.0.0.1:36383"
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
        page = await context.new_page(
            BASE + "/user/login?redirect_to=/pilot/harbour/issues/3", wait_until="settled"
        )

        await expect(page.get_by_role("button", name="Sign In", exact=True).first).to_be_visible()
        await expect(
            page.get_by_role("textbox", name="Username or Email Address *", exact=True).first
        ).to_be_visible()

        await page.get_by_role("textbox", name="Username or Email Address *", exact=True).fill(
            "pilot"
        )
        await expect(
            page.get_by_role("textbox", name="Username or Email Address *", exact=True)
        ).to_have_value("pilot")

        await page.get_by_role("textbox", name="Password", exact=True).fill(
            os.environ["SKETERM_SECRET_PASSWORD"], secret=True
        )

        await page.get_by_role("button", name="Sign In", exact=True).click(wait_until="settled")
        await expect(page).to_have_url(re.compile("//[^/]+/pilot/harbour/issues/3([?#]|$)"))
        await expect(
            page.get_by_role("heading", name="Berth 3 is silted up #3", exact=True).first
        ).to_be_visible()
        await expect(
            page.get_by_text("Notifications", exact=True).filter(visible=True).first
        ).to_be_visible()

        await page.locator(
            'div[id="issuecomment-3"] > div > div:nth-of-type(1) > div:nth-of-type(2) > div:nth-of-type(4)'
        ).click()
        await expect(
            page.get_by_role("menuitem", name="Copy Link", exact=True).first
        ).to_be_visible()
        await expect(
            page.get_by_role("menuitem", name="Quote Reply", exact=True).first
        ).to_be_visible()

        async with page.expect_dialog(accept=True):
            await page.get_by_role("menuitem", name="Delete", exact=True).click()
        await expect(page.get_by_role("menuitem", name="Copy Link", exact=True)).to_have_count(0)

        await page.get_by_role("button", name="Edit", exact=True).click()
        await expect(page.get_by_role("button", name="Cancel", exact=True).first).to_be_visible()
        await expect(page.get_by_role("button", name="Save", exact=True).first).to_be_visible()
        await expect(
            page.get_by_role("heading", name="Berth 3 is silted up #3", exact=True)
        ).to_have_count(0)

        began = await page.evaluate("performance.timeOrigin")
        await (
            page.get_by_role("form")
            .filter(has_text="Cancel")
            .get_by_role("textbox")
            .fill("Berth 3 is clear")
        )
        await page.press("Enter")
        await page.wait_for_function("(old) => performance.timeOrigin > old", began)
        await page.wait_for(state="load")
        await expect(
            page.get_by_role("heading", name="Berth 3 is clear #3", exact=True).first
        ).to_be_visible()
        await expect(page.get_by_role("button", name="Edit", exact=True).first).to_be_visible()

        # An app may save a moment after the last step.
        await asyncio.sleep(2)


if __name__ == "__main__":
    asyncio.run(main())
