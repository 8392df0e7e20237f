"""A recorded browser run. Its argument is the address of another copy of the site."""

import asyncio
import os
import re
import sys
from pathlib import Path

from sketerm_async import NetworkPolicy, expect, open_browser

BASE = sys.argv[1].rstrip("/") if len(sys.argv) > 1 else "http://127.0.0.1:42507"
HOST = BASE.partition("://")[2]
FILES = Path("files")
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
            BASE + "/user/login?redirect_to=/pilot/harbour", wait_until="settled"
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
        await expect(page).to_have_url(re.compile("//[^/]+/pilot/harbour([?#]|$)"))
        await expect(
            page.get_by_role("heading", name="README.md Edit File", exact=True).first
        ).to_be_visible()
        await expect(page.get_by_role("heading", name="Harbour", exact=True).first).to_be_visible()

        await (
            page.get_by_role("menu")
            .filter(has_text="Add File")
            .select(["Upload File"], wait_until="settled")
        )
        await expect(page).to_have_url(re.compile("//[^/]+/pilot/harbour/_upload/main/([?#]|$)"))
        await expect(page.get_by_role("link", name="Cancel", exact=True).first).to_be_visible()
        await expect(
            page.get_by_role("button", name="Drop files or click here to upload.", exact=True).first
        ).to_be_visible()

        await page.get_by_role(
            "button", name="Drop files or click here to upload.", exact=True
        ).upload([FILES / "cargo.csv"])
        await expect(
            page.get_by_text("14 b", exact=True).filter(visible=True).first
        ).to_be_visible()
        await expect(
            page.get_by_text("cargo.csv", exact=True).filter(visible=True).first
        ).to_be_visible()
        await expect(
            page.get_by_role("button", name="Drop files or click here to upload.", exact=True)
        ).to_have_count(0)

        began = await page.evaluate("performance.timeOrigin")
        await page.get_by_role("button", name="Commit Changes", exact=True).click()
        await page.wait_for_function("(old) => performance.timeOrigin > old", began)
        await page.wait_for(state="load")
        await expect(page).to_have_url(re.compile("//[^/]+/pilot/harbour/src/branch/main([?#]|$)"))
        await expect(page.get_by_role("heading", name="Harbour", exact=True).first).to_be_visible()
        await expect(page.get_by_role("heading", name="Use", exact=True).first).to_be_visible()

        await page.wait_for(text="Go to file", timeout=60)
        await expect(
            page.get_by_role("heading", name="README.md Edit File", exact=True).first
        ).to_be_visible()
        await expect(page.get_by_role("link", name="RSS Feed", exact=True).first).to_be_visible()

        # An app may save a moment after the last step.
        await asyncio.sleep(2)


if __name__ == "__main__":
    asyncio.run(main())
