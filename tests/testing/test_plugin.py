"""Our fixtures in a user's own suite, under each of the plugins that run async tests."""

import subprocess
import sys

import pytest

SUITE = """
import pytest
from sketerm_async import expect

pytestmark = {marks}

async def test_scripted(scripted_sketerm, scripted_browser):
    scripted_sketerm.add_page("https://a.test/", "<h1>Hi</h1>")
    async with scripted_browser.open_page("https://a.test/") as page:
        await expect(page.get_by_role("heading")).to_have_text("Hi")

async def test_real(sketerm_browser):
    page = await sketerm_browser.new_page()
    await page.set_content("<h1>Hi</h1>")
    await expect(page.locator("h1")).to_have_text("Bye", timeout=0.01)
"""
SETUPS = {
    "anyio": ("pytest.mark.anyio", ["-k", "asyncio"]),
    "asyncio-strict": ("pytest.mark.asyncio", []),
    "asyncio-one-loop": ("pytest.mark.asyncio(loop_scope='module')", []),
    "asyncio-auto": ("[]", ["-o", "asyncio_mode=auto"]),
    "trio": ("pytest.mark.trio", []),
    "trio-mode": ("[]", ["-o", "trio_mode=true", "-p", "no:asyncio"]),
}


@pytest.mark.parametrize("setup", SETUPS)
def test_both_browsers_work_and_a_failure_leaves_a_trace(setup, tmp_path):
    marks, flags = SETUPS[setup]
    (tmp_path / "test_mine.py").write_text(SUITE.format(marks=marks))
    (tmp_path / "pytest.ini").write_text("[pytest]\n")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:langsmith_plugin", *flags]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert said.splitlines()[-1].startswith("1 failed, 1 passed"), said
    assert "error" not in said.splitlines()[-1], said
    (trace,) = (tmp_path / "sketerm-traces").iterdir()
    assert f"trace: {trace}" in said
    assert "Expected: &#x27;Bye" in trace.read_text()
    assert "data:image/jpeg" in trace.read_text()


def test_tests_whose_ids_differ_in_punctuation_have_a_trace_each(tmp_path):
    (tmp_path / "test_mine.py").write_text(
        "import pytest\n@pytest.mark.asyncio\n@pytest.mark.parametrize('sum', ['a+b', 'a*b'])\n"
        "async def test_it(sketerm_browser, sum): assert not sum\n"
    )
    (tmp_path / "pytest.ini").write_text("[pytest]\n")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:langsmith_plugin"]
    subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert len(list((tmp_path / "sketerm-traces").iterdir())) == 2
