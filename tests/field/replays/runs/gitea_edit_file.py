"""A recorded browser run. Its argument is the address of another copy of the site."""

import asyncio
import contextlib
import os
import re
import sys

from sketerm_async import NetworkPolicy, expect, open_browser

BASE = sys.argv[1].rstrip("/") if len(sys.argv) > 1 else "http://127.0.0.1:34381"
HOST = BASE.partition("://")[2]
OPTIONS = {
    "policy": NetworkPolicy(
        allow_hosts=(HOST,),
        allow_schemes=("http", "https", "ws", "wss"),
        public_only=True,
        allow_private_hosts=(HOST,),
    ),
}


async def come_to_rest(page):
    """For a step with no text to wait for."""
    with contextlib.suppress(TimeoutError):
        await page.wait_for(state="idle", timeout=5)


async def main():
    async with open_browser() as browser:
        context = await browser.new_context(**OPTIONS)
        page = await context.new_page(
            BASE + "/user/login?redirect_to=/pilot/harbour/src/branch/main/src/buoy_3.py",
            wait_until="settled",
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
        await expect(page).to_have_url(
            re.compile("//[^/]+/pilot/harbour/src/branch/main/src/buoy_3\\.py([?#]|$)")
        )
        await expect(page.get_by_role("link", name="pilot", exact=True).first).to_be_visible()
        await expect(page.get_by_role("link", name="harbour", exact=True).first).to_be_visible()

        await page.get_by_role("link", name="Edit File", exact=True).click(wait_until="settled")
        await expect(page).to_have_url(
            re.compile("//[^/]+/pilot/harbour/_edit/main/src/buoy_3\\.py([?#]|$)")
        )
        await expect(page.get_by_text("or").filter(visible=True).first).to_be_visible()
        await expect(page.get_by_role("link", name="Cancel", exact=True).first).to_be_visible()

        await page.get_by_role("textbox", name="Editor content", exact=True).fill("DEPTH = 30")
        await page.get_by_role("textbox", name="Update src/buoy_3.py", exact=True).fill(
            "Fix the depth"
        )
        await expect(page.get_by_role("textbox", name="Editor content", exact=True)).to_have_value(
            "DEPTH = 30"
        )
        await expect(
            page.get_by_role("textbox", name="Update src/buoy_3.py", exact=True)
        ).to_have_value("Fix the depth")

        began = await page.evaluate("performance.timeOrigin")
        await page.get_by_role("button", name="Commit Changes", exact=True).click()
        await page.wait_for_function("(old) => performance.timeOrigin > old", began)
        await page.wait_for(state="load")
        await expect(page).to_have_url(
            re.compile("//[^/]+/pilot/harbour/src/branch/main/src/buoy_3\\.py([?#]|$)")
        )
        await expect(
            page.get_by_role("button", name="Hide file tree", exact=True).first
        ).to_be_visible()
        await expect(page.get_by_text("Files").filter(visible=True).first).to_be_visible()

        await page.wait_for(text="Blame", timeout=60)
        await come_to_rest(page)

        await page.get_by_role("link", name="Fix the depth", exact=True).click(wait_until="settled")
        await expect(page).to_have_url(re.compile("//[^/]+/pilot/harbour/commit/[^/]+([?#]|$)"))
        await expect(
            page.get_by_role(
                "heading",
                name="6 6 changes: 1 additions and 5 deletions src/buoy_3.py Copy path",
                exact=True,
            ).first
        ).to_be_visible()
        await expect(
            page.get_by_role("link", name="Browse Source", exact=True).first
        ).to_be_visible()

        # An app may save a moment after the last step.
        await asyncio.sleep(2)


if __name__ == "__main__":
    asyncio.run(main())
