"""The libraries under comparison, behind one set of methods. Each is imported when it starts."""

import contextlib
import importlib
import os

VIEWPORT = {"width": 1280, "height": 800}


class Ours:
    def __init__(self, executable, flags):
        self.executable, self.flags = executable, flags

    @contextlib.asynccontextmanager
    async def launch(self):
        from sketerm_async import open_browser

        async with open_browser(executable=self.executable) as self.browser:
            yield

    async def open(self, url):
        return await self.browser.new_page(url)

    async def close(self, page):
        await page.aclose()

    async def goto(self, page, url):
        await page.goto(url)

    async def evaluate(self, page, code):
        return await page.evaluate(code)

    async def click(self, page, role, name):
        await page.get_by_role(role, name=name).click()

    async def snapshot(self, page):
        return (await page.snapshot()).text

    async def screenshot(self, page):
        return (await page.screenshot()).data

    async def html(self, page):
        return await page.html()


class Playwright(Ours):
    package = "playwright"

    def arguments(self):
        return []

    @contextlib.asynccontextmanager
    async def launch(self):
        api = importlib.import_module(f"{self.package}.async_api")
        async with api.async_playwright() as playwright:
            options = {"executable_path": self.executable, "args": self.arguments()}
            browser = await playwright.chromium.launch(**options)
            self.context = await browser.new_context(viewport=VIEWPORT)
            yield
            await browser.close()

    async def open(self, url):
        page = await self.context.new_page()
        await page.goto(url)
        return page

    async def close(self, page):
        await page.close()

    async def snapshot(self, page):
        return await page.locator("body").aria_snapshot()

    async def screenshot(self, page):
        return await page.screenshot()

    async def html(self, page):
        return await page.content()


class PlaywrightWithOurFlags(Playwright):
    def arguments(self):
        return [flag for flag in self.flags if not flag.startswith("--remote-debugging")]


class Rustwright(Playwright):
    package = "rustwright"

    def launch(self):
        os.environ["DISABLE_TELEMETRY"] = "1"
        return super().launch()


class Zendriver(Ours):
    """It has no roles and no snapshots, and its screenshot hangs on the headless shell.

    Its `get` waits by polling, so this waits on the event.
    """

    click = snapshot = screenshot = None

    @contextlib.asynccontextmanager
    async def launch(self):
        import zendriver

        self.cdp = zendriver.cdp
        self.browser = await zendriver.start(
            headless=True,
            sandbox="--no-sandbox" not in self.flags,
            browser_executable_path=self.executable,
            browser_args=["--window-size=1280,800"],
        )
        yield
        await self.browser.stop()

    async def open(self, url):
        page = await self.browser.get("about:blank", new_tab=True)
        await page.send(self.cdp.page.enable())
        await self.goto(page, url)
        return page

    async def close(self, page):
        await page.close()

    async def goto(self, page, url):
        import asyncio

        loaded = asyncio.Event()

        async def on_load(event):
            loaded.set()

        page.add_handler(self.cdp.page.LoadEventFired, on_load)
        await page.send(self.cdp.page.navigate(url))
        await loaded.wait()
        page.remove_handlers(self.cdp.page.LoadEventFired)

    async def html(self, page):
        return await page.evaluate("document.documentElement.outerHTML")


SIDES = {
    "sketerm-async": Ours,
    "Playwright": Playwright,
    "Playwright, our flags": PlaywrightWithOurFlags,
    "Rustwright": Rustwright,
    "zendriver": Zendriver,
}
