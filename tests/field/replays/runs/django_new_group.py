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
        page = await context.new_page(BASE + "/", wait_until="settled")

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
        await expect(page).to_have_url(re.compile("//[^/]+/([?#]|$)"))
        await expect(
            page.get_by_role("heading", name="Site administration", exact=True).first
        ).to_be_visible()
        await expect(
            page.get_by_role("heading", name="Recent actions", exact=True).first
        ).to_be_visible()

        await (
            page.get_by_role("row")
            .filter(has_text="Groups")
            .get_by_role("link", name="Add", exact=True)
            .click(wait_until="settled")
        )
        await expect(page).to_have_url(re.compile("//[^/]+/auth/group/add/([?#]|$)"))
        await expect(
            page.get_by_role("heading", name="Add group", exact=True).first
        ).to_be_visible()
        await expect(
            page.get_by_role("button", name="Toggle navigation", exact=True).first
        ).to_be_visible()

        await page.locator('select[id="id_permissions_from"]').select(
            [
                "Authentication and Authorization | user | Can view user",
                "Authentication and Authorization | user | Can change user",
            ]
        )

        await page.get_by_role("textbox", name="Name:", exact=True).fill("Clerks")
        await expect(page.get_by_role("textbox", name="Name:", exact=True)).to_have_value("Clerks")

        await page.get_by_role("button", name="Choose selected permissions", exact=True).click()

        await page.get_by_role("button", name="Save", exact=True).click(wait_until="settled")
        await expect(page).to_have_url(re.compile("//[^/]+/auth/group/([?#]|$)"))
        await expect(
            page.get_by_role("heading", name="Select group to change", exact=True).first
        ).to_be_visible()
        await expect(page.get_by_role("link", name="Clerks", exact=True).first).to_be_visible()

        # An app may save a moment after the last step.
        await asyncio.sleep(2)


if __name__ == "__main__":
    asyncio.run(main())
