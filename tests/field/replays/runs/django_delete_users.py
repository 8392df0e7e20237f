"""A recorded browser run. Its argument is the address of another copy of the site."""

import asyncio
import os
import re
import sys

from sketerm_async import NetworkPolicy, expect, open_browser

BASE = sys.argv[1].rstrip("/") if len(sys.argv) > 1 else "http://127.0.0.1:34643"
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
        page = await context.new_page(BASE + "/auth/user/", wait_until="settled")

        await expect(page).to_have_url(re.compile("//[^/]+/login/([?#]|$)"))
        await expect(
            page.get_by_role("textbox", name="Username:", exact=True).first
        ).to_be_visible()
        await expect(
            page.get_by_role("textbox", name="Password:", exact=True).first
        ).to_be_visible()

        await page.get_by_role("textbox", name="Username:", exact=True).fill("root")
        await expect(page.get_by_role("textbox", name="Username:", exact=True)).to_have_value(
            "root"
        )

        await page.get_by_role("textbox", name="Password:", exact=True).fill(
            os.environ["SKETERM_SECRET_PASSWORD"], secret=True
        )

        await page.get_by_role("button", name="Log in", exact=True).click(wait_until="settled")
        await expect(page).to_have_url(re.compile("//[^/]+/auth/user/([?#]|$)"))
        await expect(
            page.get_by_role("heading", name="Select user to change", exact=True).first
        ).to_be_visible()
        await expect(
            page.get_by_role("button", name="Toggle navigation", exact=True).first
        ).to_be_visible()

        await page.get_by_role("textbox", name="Search", exact=True).fill("temp")
        await page.press("Enter", wait_until="settled")
        await expect(page.get_by_role("link", name="6 total", exact=True).first).to_be_visible()
        await expect(
            page.get_by_text("0 of 3 selected", exact=True).filter(visible=True).first
        ).to_be_visible()

        await page.get_by_role(
            "checkbox", name="Select this object for an action - temp-1", exact=True
        ).click()
        await expect(
            page.get_by_role(
                "checkbox", name="Select this object for an action - temp-1", exact=True
            )
        ).to_be_checked()
        await expect(
            page.get_by_text("1 of 3 selected", exact=True).filter(visible=True).first
        ).to_be_visible()
        await expect(
            page.get_by_text("0 of 3 selected", exact=True).filter(visible=True)
        ).to_have_count(0)

        await page.get_by_role(
            "checkbox", name="Select this object for an action - temp-3", exact=True
        ).click()
        await expect(
            page.get_by_role(
                "checkbox", name="Select this object for an action - temp-3", exact=True
            )
        ).to_be_checked()
        await expect(
            page.get_by_text("2 of 3 selected", exact=True).filter(visible=True).first
        ).to_be_visible()
        await expect(
            page.get_by_text("1 of 3 selected", exact=True).filter(visible=True)
        ).to_have_count(0)

        await page.get_by_role("combobox", name="Action:", exact=True).select(
            "Delete selected users"
        )

        await page.get_by_role("button", name="Go", exact=True).click(wait_until="settled")
        await expect(
            page.get_by_role("heading", name="Delete multiple objects", exact=True).first
        ).to_be_visible()
        await expect(page.get_by_role("heading", name="Summary", exact=True).first).to_be_visible()

        await page.get_by_role("button", name="Yes, I’m sure", exact=True).click(
            wait_until="settled"
        )
        await expect(
            page.get_by_text("Successfully deleted 2 users.", exact=True).filter(visible=True).first
        ).to_be_visible()
        await expect(
            page.get_by_role("heading", name="Select user to change", exact=True).first
        ).to_be_visible()

        # An app may save a moment after the last step.
        await asyncio.sleep(2)


if __name__ == "__main__":
    asyncio.run(main())
