"""Run in Playwright's own environment: `names`; `record` or `replay` with CHROMIUM URL HAR;
`state` with CHROMIUM URL SCRIPT, a state to load and a file to save it to; or
`survey` with CHROMIUM, a JSON list of selectors, a script for their matches, and URLs.
"""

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


def state(chromium, url, script, given, saved):
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(storage_state=given)
        page.goto(url)
        page.context.storage_state(path=saved, indexed_db=True)
        return page.evaluate(script)


def survey(chromium, selectors, script, *urls):
    with sync_api.sync_playwright() as playwright:
        page, found = playwright.chromium.launch(executable_path=chromium).new_page(), []
        for url in urls:
            page.goto(url)
            matches = {s: page.locator(s).evaluate_all(script) for s in json.loads(selectors)}
            found.append([matches, page.locator("body").aria_snapshot()])
        return found


action, *args = sys.argv[1:]
own = {"names": names, "state": state, "survey": survey}
print(json.dumps(own[action](*args) if action in own else load(action, *args)))
