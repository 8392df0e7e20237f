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
            BASE + "/user/login?redirect_to=/pilot/harbour/issues", wait_until="settled"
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
        await expect(page).to_have_url(re.compile("//[^/]+/pilot/harbour/issues([?#]|$)"))
        await expect(page.get_by_role("link", name="Milestones", exact=True).first).to_be_visible()
        await expect(page.get_by_role("link", name="pilot", exact=True).first).to_be_visible()

        await page.get_by_role("searchbox", name="Search…", exact=True).fill("Berth 7")
        await page.press("Enter", wait_until="settled")
        await expect(page.get_by_role("link", name="1 Open", exact=True).first).to_be_visible()

        await page.get_by_role("link", name="Berth 7 is silted up", exact=True).click(
            wait_until="settled"
        )
        await expect(page).to_have_url(re.compile("//[^/]+/pilot/harbour/issues/7([?#]|$)"))
        await expect(
            page.get_by_role("heading", name="Berth 7 is silted up #7", exact=True).first
        ).to_be_visible()
        await expect(page.get_by_role("button", name="Edit", exact=True).first).to_be_visible()

        await page.get_by_role("combobox").filter(has_text="Labels").select(["dredging"])
        await expect(
            page.get_by_role("textbox", name="Filter Label", exact=True).first
        ).to_be_visible()
        await expect(
            page.get_by_role("link", name="Clear labels", exact=True).first
        ).to_be_visible()

        began = await page.evaluate("performance.timeOrigin")
        await page.get_by_role("textbox", name="Leave a comment", exact=True).click()
        await page.wait_for_function("(old) => performance.timeOrigin > old", began)
        await page.wait_for(state="load")

        await page.get_by_role("textbox", name="Leave a comment", exact=True).fill("Done.")
        await expect(page.get_by_role("textbox", name="Leave a comment", exact=True)).to_have_value(
            "Done."
        )
        await expect(
            page.get_by_role("button", name="Close with Comment", exact=True).first
        ).to_be_visible()
        await expect(page.get_by_role("button", name="Close Issue", exact=True)).to_have_count(0)

        began = await page.evaluate("performance.timeOrigin")
        await page.get_by_role("button", name="Close with Comment", exact=True).click()
        await page.wait_for_function("(old) => performance.timeOrigin > old", began)
        await page.wait_for(state="load")
        await expect(
            page.get_by_text("Closed", exact=True).filter(visible=True).first
        ).to_be_visible()
        await expect(
            page.get_by_text("Done.", exact=True).filter(visible=True).first
        ).to_be_visible()

        # An app may save a moment after the last step.
        await asyncio.sleep(2)


if __name__ == "__main__":
    asyncio.run(main())
