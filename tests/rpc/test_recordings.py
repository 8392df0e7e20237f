"""The client against what a real Sketerm really said."""

import contextlib
import json
import sys
from pathlib import Path

import pytest

from sketerm_async import (
    FailedError,
    ProtocolMismatchError,
    ServerExitedError,
    open_session,
)
from tests.rpc.recordings import FOLDER, lines, runs

GREETING = json.loads(lines(next(runs("initialize")), "recv")[0])


def exchanges(run):
    """(request, reply) pairs after the handshake, the handshake's reply, and replies to nobody."""
    requests = {}
    for line in lines(run, "send"):
        with contextlib.suppress(ValueError, KeyError, TypeError):
            requests[json.loads(line)["id"]] = json.loads(line)
    replies = [json.loads(line) for line in lines(run, "recv")]
    pairs = [(requests[each["id"]], each) for each in replies if each["id"] is not None]
    greetings = [reply for request, reply in pairs if request.get("method") == "initialize"]
    calls = [pair for pair in pairs if pair[0].get("method") != "initialize"]
    stray = [json.dumps(each) for each in replies if each["id"] is None]
    return calls, (greetings or [GREETING])[0], stray


def replaying(tmp_path, recorded, argv):
    scripts = []
    for run in recorded:
        calls, greeting, stray = exchanges(run)
        replies = [greeting, *(reply for _, reply in calls)]
        scripts.append(
            run[-1] | {"replies": replies, "stray": stray, "stderr": lines(run, "stderr")}
        )
    (tmp_path / "runs.json").write_text(json.dumps(scripts))
    program = Path(__file__).with_name("replay.py")
    return open_session([sys.executable, "-S", program, tmp_path / "runs.json", *argv[1:]])


async def check(session, request, reply):
    if "error" in reply:
        with pytest.raises(ProtocolMismatchError, match=reply["error"]["message"]):
            await session.call("any")
        return
    result = reply["result"]
    if request["method"] == "ping":
        await session.ping()
    elif request["method"] == "tools/list":
        names = [tool.name for tool in await session.list_tools()]
        assert names == [tool["name"] for tool in result["tools"]]
    elif result.get("isError"):
        with pytest.raises(FailedError) as raised:
            await session.call(request["params"]["name"])
        assert raised.value.message == result["content"][0]["text"]
    elif request["params"]["name"] == "capabilities":
        report = await session.capabilities()
        assert report.raw == json.loads(result["content"][0]["text"])
        assert report.overlapping_tools == report.extensions == set()
    else:
        answer = await session.call(request["params"]["name"])
        assert answer.text == result["content"][0]["text"]
        with pytest.raises(ProtocolMismatchError, match="--structured"):
            _ = answer.facts


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.iterdir()))
async def test_transcript(tmp_path, name):
    for run in runs(name):
        if run[-1]["code"] == 0:
            async with replaying(tmp_path, [run], run[-1]["argv"]) as session:
                assert session.server_info.name == "sketerm"
                for request, reply in exchanges(run)[0]:
                    await check(session, request, reply)
        elif "--structured" not in run[-1]["argv"]:
            with pytest.raises(ServerExitedError) as raised:
                async with replaying(tmp_path, [run], run[-1]["argv"]):
                    pass
            assert raised.value.returncode == run[-1]["code"]
            assert list(raised.value.stderr_tail) == lines(run, "stderr")
        else:
            second = next(runs("tools-browser-core"))
            async with replaying(tmp_path, [run, second], run[-1]["argv"]) as session:
                await check(session, *exchanges(second)[0][0])
