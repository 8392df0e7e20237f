"""TodoMVC keeps its list in local storage, so a profile must keep what was added last."""

import pytest

from sketerm_async import expect, open_browser
from tests.cli.running import on_asyncio
from tests.field.installs import node_modules
from tests.field.serving import serve_folder


@on_asyncio
@pytest.mark.parametrize("kind", ["shell", "full"])
async def test_a_todo_added_just_before_the_close_is_there_next_time(site, tmp_path, kind):
    url = serve_folder(site, node_modules("todomvc") / "todomvc" / "examples" / "backbone")
    todos = ["Buy milk", "Walk the dog", "Oil the lock"]
    async with open_browser(data_dir=tmp_path, chromium=kind) as browser:
        for count, todo in enumerate(todos):
            async with browser.open_page(url, profile="todos") as page:
                await expect(page.locator("#todo-list label")).to_have_text(todos[:count])
                new = page.get_by_placeholder("What needs to be done?")
                await new.fill(todo)
                await new.press("Enter")
        page = await browser.new_page(url, profile="todos")
        await expect(page.locator("#todo-list label")).to_have_text(todos)
