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

        await page.get_by_role("link", name="ann", exact=True).click(wait_until="settled")
        await expect(page).to_have_url(re.compile("//[^/]+/auth/user/2/change/([?#]|$)"))
        await expect(
            page.get_by_role("heading", name="Change user", exact=True).first
        ).to_be_visible()
        await expect(
            page.get_by_role("heading", name="Personal info", exact=True).first
        ).to_be_visible()

        await page.get_by_role("textbox", name="Last name:", exact=True).fill("O'Neill")
        await page.get_by_role("checkbox", name="Staff status", exact=True).check()
        await expect(page.get_by_role("textbox", name="Last name:", exact=True)).to_have_value(
            "O'Neill"
        )
        await expect(page.get_by_role("checkbox", name="Staff status", exact=True)).to_be_checked()

        await page.locator('a[id="calendarlink1"]').click()
        await expect(page.get_by_role("columnheader", name="S", exact=True).first).to_be_visible()
        await expect(page.get_by_role("columnheader", name="M", exact=True).first).to_be_visible()

        await page.get_by_role("link", name="15", exact=True).click()
        await expect(page.get_by_role("columnheader", name="S", exact=True)).to_have_count(0)

        await page.get_by_role("button", name="Save", exact=True).click(wait_until="settled")
        await expect(page).to_have_url(re.compile("//[^/]+/auth/user/([?#]|$)"))
        await expect(
            page.get_by_role("heading", name="Select user to change", exact=True).first
        ).to_be_visible()
        await expect(page.get_by_role("link", name="Add user", exact=True).first).to_be_visible()

        # An app may save a moment after the last step.
        await asyncio.sleep(2)


if __name__ == "__main__":
    asyncio.run(main())
