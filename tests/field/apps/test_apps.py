"""An agent finishes a task in each of three real apps, judged by what the app then holds."""

import contextlib
import json
import sqlite3

import anyio
import pytest

from sketerm_async.agents import BrowserTools
from tests.field.apps.servers import only, serving
from tests.field.apps.tasks import CODE, TASKS, Agent


@pytest.fixture(scope="module")
def anyio_backend():
    """The apps are slow to start, and tests/agents has the tools on both loops."""
    return "asyncio"


@pytest.fixture
async def do(browser, tmp_path):
    """Does an app's task, and leaves the app running."""
    (tmp_path / "files").mkdir()
    (tmp_path / "files/notes.txt").write_text("one two three")
    async with contextlib.AsyncExitStack() as running:

        async def do(app):
            url = running.enter_context(serving(app, tmp_path))
            tools = BrowserTools(browser, policy=only(url), files_dir=tmp_path / "files")
            agent = Agent(await running.enter_async_context(tools))
            await TASKS[app](agent, url)
            return agent

        yield do


async def test_a_user_is_added_in_the_django_admin(do, tmp_path):
    agent = await do("django")

    with contextlib.closing(sqlite3.connect(tmp_path / "site.db")) as data:
        users = data.execute("select email, is_staff from auth_user where username = 'ann'")
        assert users.fetchall() == [("ann@example.test", 1)]
    assert "The user “ ann ” was added successfully" in "".join(agent.answers)


async def test_a_file_goes_through_a_gradio_app(do, tmp_path):
    agent = await do("gradio")

    assert "downloaded: converted.txt" in agent.answers[-1]
    assert (tmp_path / "files/converted.txt").read_text() == "ONE TWO THREE"


async def test_a_notebook_is_run_and_saved_in_jupyterlab(do, tmp_path):
    agent = await do("jupyterlab")

    saved = tmp_path / "answer.ipynb"
    while not (saved.exists() and "42" in saved.read_text()):
        await anyio.sleep(0.1)
    cell = json.loads(saved.read_text())["cells"][0]
    assert ("".join(cell["source"]), cell["outputs"][0]["text"]) == (CODE, ["21\n", "42\n"])
    assert '"21␤42"' in await agent.tools.find("42")
