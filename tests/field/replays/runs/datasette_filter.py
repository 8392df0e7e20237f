"""A recorded browser run. Its argument is the address of another copy of the site."""

import asyncio
import sys

from sketerm_async import NetworkPolicy, expect, open_browser

BASE = sys.argv[1].rstrip("/") if len(sys.argv) > 1 else "http://127.0.0.1:40013"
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
        page = await context.new_page(BASE + "/harbour/boats", wait_until="settled")

        await expect(page.get_by_role("heading", name="boats", exact=True).first).to_be_visible()
        await expect(page.get_by_role("heading", name="900 rows", exact=True).first).to_be_visible()

        await page.locator(
            "html > body > div:nth-of-type(1) > section > form > div:nth-of-type(1) > div:nth-of-type(1) > select"
        ).select("port")

        await page.locator(
            "html > body > div:nth-of-type(1) > section > form > div:nth-of-type(1) > div:nth-of-type(2) > select"
        ).select("=")

        await page.get_by_role("textbox").fill("Wick")
        await expect(page.get_by_role("textbox")).to_have_value("Wick")

        await page.get_by_role("button", name="Apply", exact=True).click(wait_until="settled")
        await expect(
            page.get_by_role(
                "heading", name='180 rows where port = "Wick" sorted by id', exact=True
            ).first
        ).to_be_visible()
        await expect(
            page.get_by_role("link", name="Remove this filter", exact=True).first
        ).to_be_visible()

        await page.locator(
            "html > body > div:nth-of-type(1) > section > form > div:nth-of-type(2) > div:nth-of-type(1) > select"
        ).select("length")

        await page.locator(
            "html > body > div:nth-of-type(1) > section > form > div:nth-of-type(2) > div:nth-of-type(2) > select"
        ).select(">")

        await page.locator(
            "html > body > div:nth-of-type(1) > section > form > div:nth-of-type(2) > input"
        ).fill("25")
        await expect(
            page.locator(
                "html > body > div:nth-of-type(1) > section > form > div:nth-of-type(2) > input"
            )
        ).to_have_value("25")

        await page.get_by_role("button", name="Apply", exact=True).click(wait_until="settled")
        await expect(
            page.get_by_role(
                "heading",
                name='4 rows where length > 25 and port = "Wick" sorted by id',
                exact=True,
            ).first
        ).to_be_visible()
        await expect(page.get_by_text("Boat 3444").filter(visible=True).first).to_be_visible()

        await page.locator(
            "html > body > div:nth-of-type(1) > section > div:nth-of-type(2) > table > thead > tr > th:nth-of-type(5) > svg"
        ).click()
        await expect(
            page.get_by_role("link", name="Sort ascending", exact=True).first
        ).to_be_visible()
        await expect(
            page.get_by_role("link", name="Sort descending", exact=True).first
        ).to_be_visible()

        await page.get_by_role("link", name="Sort descending", exact=True).click(
            wait_until="settled"
        )
        await expect(
            page.get_by_role(
                "heading",
                name='4 rows where length > 25 and port = "Wick" sorted by length descending',
                exact=True,
            ).first
        ).to_be_visible()
        await expect(page.get_by_role("link", name="length ▲", exact=True).first).to_be_visible()

        # An app may save a moment after the last step.
        await asyncio.sleep(2)


if __name__ == "__main__":
    asyncio.run(main())
