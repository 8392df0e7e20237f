"""The engine as any MCP client sees it."""

import json
import subprocess
import sys

import pytest

from sketerm_async import (
    InvalidArgsError,
    NotFoundError,
    RefusedError,
    TargetRequiredError,
    UnknownToolError,
    open_session,
)
from sketerm_async.testing._schemas import check_result
from tests.rpc.recordings import lines, runs

ENGINE = [sys.executable, "-m", "sketerm_async", "engine"]


def outline(line):
    reply = json.loads(line)
    return json.dumps([reply["id"], reply.get("error", {}).get("code")])


@pytest.mark.parametrize("name", ["capabilities", "malformed", "ping", "pipelined"])
def test_it_answers_piped_requests_as_sketerm_did(name):
    run = next(runs(name))
    # Half a character is replaced here, where Sketerm refuses the whole line.
    sent = [line.replace("\\ud800", "\\ud8") for line in lines(run, "send")]
    done = subprocess.run(ENGINE, input="\n".join(sent), capture_output=True, text=True, check=True)
    assert sorted(map(outline, done.stdout.splitlines())) == sorted(
        map(outline, lines(run, "recv"))
    )


@pytest.mark.parametrize("flags", [["--nonsense"], ["--tools", "web,core"]])
def test_a_bad_flag_is_status_2(flags):
    done = subprocess.run([*ENGINE, *flags], capture_output=True, text=True, input="")
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)


@pytest.mark.parametrize("flags", [["--structured"], []])
async def test_handles_and_errors(site, flags):
    async with open_session(
        [*ENGINE, "mcp", "--tools", "browser,core,-web_eval", *flags]
    ) as session:
        check_result("capabilities", (await session.call("capabilities")).facts)
        names = {tool.name for tool in await session.list_tools()}
        assert ("web_open" in names, "web_eval" in names) == (True, False)
        with pytest.raises(NotFoundError):
            await session.call("web_navigate", {"action": "reload"})
        for _ in range(2):
            opened = await session.call("web_open", {"url": site.add("/", "x"), "label": "ours"})
            check_result("web_open", opened.facts)
        for tool, arguments, error in (
            ("web_navigate", {"action": "reload"}, TargetRequiredError),
            ("web_navigate", {"action": "reload", "pane": -1}, InvalidArgsError),
            ("web_navigate", {"action": "reload", "pane": 0}, NotFoundError),
            ("web_eval", {"code": "1"}, RefusedError),
            ("web_nothing", {}, UnknownToolError),
        ):
            with pytest.raises(error):
                await session.call(tool, arguments)
        assert (await session.call("web_close", {"label": "ours"})).facts["count"] == 2


def test_it_answers_with_a_protocol_version_that_it_supports():
    known = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
    unknown = ["1999-01-01", "2999-01-01", "", None, 7, ["2025-06-18"], {}]
    sent = [
        json.dumps({"id": 1, "method": "initialize", "params": {"protocolVersion": version}})
        for version in known + unknown
    ]
    done = subprocess.run(ENGINE, input="\n".join(sent), capture_output=True, text=True, check=True)
    answers = [json.loads(line)["result"]["protocolVersion"] for line in done.stdout.splitlines()]
    assert answers == known + [known[-1]] * len(unknown)


def test_chromium_can_start_before_the_slow_imports():
    code = "import sys, sketerm_async._engine.main; print({'asyncio', 'msgspec'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
