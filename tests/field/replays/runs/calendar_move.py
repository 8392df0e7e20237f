"""A recorded browser run. Its argument is the address of another copy of the site."""

import asyncio
import sys

from sketerm_async import NetworkPolicy, expect, open_browser

BASE = sys.argv[1].rstrip("/") if len(sys.argv) > 1 else "http://127.0.0.1:36279"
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

        await expect(
            page.get_by_role("button", name="Previous month", exact=True).first
        ).to_be_visible()
        await expect(
            page.get_by_role("button", name="Next month", exact=True).first
        ).to_be_visible()

        await (
            page.locator("a")
            .filter(has_text="Regatta")
            .drag_to(
                page.get_by_role("gridcell", name="May 23, 2030", exact=True).get_by_label(
                    "May 23, 2030", exact=True
                )
            )
        )
        await expect(
            page.get_by_role("gridcell", name="May 23, 2030", exact=True)
            .get_by_text("Regatta")
            .first
        ).to_be_visible()

        async with page.expect_dialog(accept=True):
            await page.get_by_text("Night cruise", exact=True).filter(visible=True).click()
        await expect(page.get_by_text("Night cruise").filter(visible=True)).to_have_count(0)

        # An app may save a moment after the last step.
        await asyncio.sleep(2)


if __name__ == "__main__":
    asyncio.run(main())
