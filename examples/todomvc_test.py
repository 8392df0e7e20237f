"""Test an app with a mocked API.

This tests TodoMVC's AngularJS build with `intercept`, `expect` and a trace. No server runs: the
app's own files are answered from a folder too.

    npm install todomvc@0.1.1
    python examples/todomvc_test.py node_modules
"""

import os
import sys
from pathlib import Path
from urllib.parse import urlsplit

import anyio

from sketerm_async import expect, open_browser


async def check_todos(page, app):
    saved = [{"id": 1, "title": "Buy milk", "completed": False}]

    async def files(request):
        path = app / urlsplit(request.url).path.lstrip("/")
        await (request.fulfill(path=path) if path.is_file() else request.fulfill(status=404))

    async def api(request):
        if request.method == "POST":
            saved.append(request.json() | {"id": len(saved) + 1})
        await request.fulfill(json=saved if request.method == "GET" else saved[-1])

    async with page.intercept("**/*", files), page.intercept("**/api{,/**}", api):
        await page.goto("/index.html")
        items = page.locator("#todo-list").get_by_role("listitem")
        await expect(items).to_have_text(["Buy milk"])

        new = page.get_by_placeholder("What needs to be done?")
        await new.fill("Walk the dog")
        await new.press("Enter")
        await expect(items).to_have_text(["Buy milk", "Walk the dog"])
        await expect(new).to_have_value("")

        await items.filter(has_text="milk").get_by_role("checkbox").check()
        await expect(items.first).to_contain_class("completed")
        await expect(page.locator("#todo-count")).to_have_text("1 item left")
    assert saved[-1]["title"] == "Walk the dog"


async def main(modules, trace):
    async with (
        open_browser() as browser,
        browser.open_page(base_url="http://todos.test/", viewport=(760, 560)) as page,
        page.trace(trace, title="TodoMVC"),
    ):
        await check_todos(page, modules / "todomvc/examples/angularjs")
    print(f"Passed. The trace is {trace}")


if __name__ == "__main__":
    folder = sys.argv[1] if sys.argv[1:] else os.environ.get("NODE_PATH", "node_modules")
    if not Path(folder, "todomvc").is_dir():
        sys.exit(__doc__)
    anyio.run(main, Path(folder), Path("todomvc.html"))
