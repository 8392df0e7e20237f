"""`doctor --thorough`."""

import sys
from pathlib import Path

from tests.cli.running import on_asyncio, sketerm


@on_asyncio
async def test_the_engine_s_plain_wire_passes():
    done = await sketerm("doctor", "--thorough", "--json")
    assert [each for each in done.json_lines if each["state"] != "ok"] == []
    assert (done.status, done.json_lines[-1]["name"]) == (0, "Tool list")
    assert len(done.json_lines) > 20


@on_asyncio
async def test_a_server_that_deviates_is_caught_in_a_report_fit_to_share(tmp_path):
    program = tmp_path / "sketerm"
    program.write_text(f"#!/bin/sh\nexec {sys.executable} {Path(__file__).parent}/deviating.py\n")
    program.chmod(0o755)
    words = ("doctor", "--backend", "sketerm", "--executable", program, "--thorough", "--json")
    done = await sketerm(*words, env={"HOME": tmp_path})
    problems = {(e["name"], e["detail"]) for e in done.json_lines if e["state"] == "problem"}
    assert (done.status, done.stderr) == (1, "")
    assert ("Tool list", "web_console is not offered") in problems
    assert dict(problems)["Open and close"].startswith("the title: expected 'Harbour', got '~ at")
    assert "s3cr3t" not in done.stdout
