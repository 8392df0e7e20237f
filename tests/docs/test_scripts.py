"""Every script in examples/ runs to its end, with no argument and no network."""

import sys
from pathlib import Path

import pytest

from tests.cli.running import on_asyncio, sketerm
from tests.field.installs import node_modules

EXAMPLES = Path(__file__).parents[2] / "examples"
SCRIPTS = sorted(path for path in EXAMPLES.rglob("*.py") if "__main__" in path.read_text())
# It serves until it is stopped. The examples of the manual run it.
SCRIPTS.remove(DEMO_SITE := EXAMPLES / "demo_site.py")


def test_only_helpers_are_left_out():
    sources = "".join(path.read_text() for path in SCRIPTS)
    for helper in set(EXAMPLES.rglob("*.py")) - {*SCRIPTS, DEMO_SITE}:
        assert f"from {helper.stem} import" in sources, f"{helper} is neither run nor imported"


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
@on_asyncio
async def test_the_example_runs(script, tmp_path):
    env = {"NODE_PATH": node_modules("todomvc")}
    done = await sketerm(command=(sys.executable, script), cwd=tmp_path, env=env)
    assert done.status == 0, done.stderr
    assert done.stdout
    assert "Traceback" not in done.stderr


@on_asyncio
async def test_the_demo_reads_a_page_of_yours(site):
    address = site.add("/", "<h1>Mine</h1>").removeprefix("http://")
    done = await sketerm(address, command=(sys.executable, EXAMPLES / "demo.py"))
    assert (done.status, done.stdout) == (0, "# Mine\n")
