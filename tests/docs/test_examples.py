"""The examples of each page run in order, as a reader would paste them, on the demo site.

A block after "as `NAME`:" is saved under that name, and one after "prints:" is the output of the
block before it, with `...` for what is left out. One after `<!-- not run: WHY -->` is skipped.
"""

import ast
import inspect
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.cli.running import on_asyncio, sketerm

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"([^\n]*)\n+```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
LANGUAGES = ("python", "sh", "console")
# That of testing.md is a test file, and has a test of its own.
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    if page.name != "testing.md"
    and any(
        language in LANGUAGES and "not run:" not in before
        for before, language, _ in BLOCK.findall(page.read_text())
    )
]


@pytest.fixture(scope="module")
def address():
    command = [sys.executable, ROOT / "examples/demo_site.py", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as site:
        yield site.stdout.readline().strip().rpartition("//")[2]
        site.terminate()


@pytest.fixture
async def names(tmp_path, monkeypatch):
    """The variables of a page's examples. What they leave running is ended."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    with tempfile.TemporaryDirectory() as short_path:
        monkeypatch.setenv("XDG_RUNTIME_DIR", short_path)
        yield (names := {"__name__": "example"})
        if "browser" in names:
            await names["browser"].aclose()
        if any(Path(short_path).rglob("*.json")):
            await sketerm("agent", "stop")


async def run_python(code, names):
    result = eval(compile(code, "<example>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
    if inspect.iscoroutine(result):
        await result


async def run_shell(code):
    done = await sketerm(f"exec 2>&1\n{code}", command=("bash", "-eo", "pipefail", "-c"))
    assert done.status == 0, f"{code}\n{done.stdout}"
    return done.stdout.replace("\r\n", "\n")


def as_pattern(expected):
    return ".*".join(re.escape(part.strip()) for part in expected.split("..."))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
@on_asyncio
async def test_the_examples_run(page, address, names, capsys):
    printed = ""
    for before, language, code in BLOCK.findall(
        page.read_text().replace("localhost:8000", address)
    ):
        if "not run:" in before:
            continue
        if saved := re.search(r"as `([\w.]+)`:$", before):
            Path(saved[1]).write_text(code)
        elif before.endswith("prints:"):
            assert re.fullmatch(as_pattern(code), printed.strip(), re.DOTALL), printed
        elif language == "python":
            await run_python(code, names)
            printed = capsys.readouterr().out
        elif language in LANGUAGES:
            printed = await run_shell(code)
