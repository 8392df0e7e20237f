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
            BASE + "/user/login?redirect_to=/pilot/harbour/issues/new", wait_until="settled"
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
        await expect(page).to_have_url(re.compile("//[^/]+/pilot/harbour/issues/new([?#]|$)"))
        await expect(page.get_by_role("image", name="pilot", exact=True).first).to_be_visible()
        await expect(page.get_by_role("link", name="harbour", exact=True).first).to_be_visible()

        await page.get_by_role("textbox", name="Title", exact=True).fill("Crane is stuck")
        await page.get_by_role("textbox", name="Leave a comment", exact=True).fill(
            "It stopped at noon."
        )
        await expect(page.get_by_role("textbox", name="Title", exact=True)).to_have_value(
            "Crane is stuck"
        )
        await expect(page.get_by_role("textbox", name="Leave a comment", exact=True)).to_have_value(
            "It stopped at noon."
        )

        await page.get_by_role("combobox").filter(has_text="Labels").select(["bug"])
        await expect(
            page.get_by_role("textbox", name="Filter Label", exact=True).first
        ).to_be_visible()
        await expect(
            page.get_by_role("link", name="Clear labels", exact=True).first
        ).to_be_visible()

        await page.get_by_role("textbox", name="Leave a comment", exact=True).click()
        await expect(page.get_by_role("textbox", name="Filter Label", exact=True)).to_have_count(0)

        await page.get_by_role("combobox").filter(has_text="Assignees").select(["pilot"])
        await expect(
            page.get_by_role("textbox", name="Filter Assignee", exact=True).first
        ).to_be_visible()
        await expect(
            page.get_by_text("Clear assignees", exact=True).filter(visible=True).first
        ).to_be_visible()

        began = await page.evaluate("performance.timeOrigin")
        await page.get_by_role("button", name="Create Issue", exact=True).click()
        await page.wait_for_function("(old) => performance.timeOrigin > old", began)
        await page.wait_for(state="load")
        await expect(page).to_have_url(re.compile("//[^/]+/pilot/harbour/issues/9([?#]|$)"))
        await expect(
            page.get_by_role("heading", name="Crane is stuck #9", exact=True).first
        ).to_be_visible()
        await expect(page.get_by_role("button", name="Edit", exact=True).first).to_be_visible()

        # An app may save a moment after the last step.
        await asyncio.sleep(2)


if __name__ == "__main__":
    asyncio.run(main())
