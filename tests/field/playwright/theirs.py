"""Run in Playwright's own environment: `names`, or `record` or `replay` with CHROMIUM URL HAR."""

import json
import sys

from playwright import sync_api


def names():
    classes = (sync_api.Page, sync_api.Locator, sync_api.BrowserContext)
    return {cls.__name__: [name for name in dir(cls) if name[0] != "_"] for cls in classes}


def load(action, chromium, url, har):
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        context = browser.new_context(record_har_path=har if action == "record" else None)
        if action == "replay":
            context.route_from_har(har)
        page = context.new_page()
        page.goto(url)
        result = page.evaluate("done")
        page.wait_for_load_state("networkidle")
        context.close()
        return result


print(json.dumps(names() if sys.argv[1] == "names" else load(*sys.argv[1:])))
