"""The live session and the agent's session, on their named pipes."""

import json
import msvcrt
import os

import anyio
import pytest

from sketerm_async import LiveSessionError, attach
from tests.cli.running import started
from tests.leaks import eventually
from tests.windows.support import COMMAND, alive, others_with_access, sketerm, tree

FORM = "<title>Grüße</title><label>Name <input></label>"


def browse(url, control, *flags):
    words = ("browse", url, "--login", "--viewer", "--control-file", control, *flags)
    return started(*words, command=COMMAND)


def exchange(address, request):
    """As any other program would, with a pipe that blocks."""
    with open(address, "r+b", buffering=0) as pipe:  # noqa: PTH123
        assert others_with_access(msvcrt.get_osfhandle(pipe.fileno())) == set()
        pipe.write(json.dumps(request).encode() + b"\n")
        return json.loads(pipe.readline())


async def test_a_live_session_from_start_to_end(site, tmp_path):
    control, cookies = tmp_path / "control é.json", tmp_path / "cookies.txt"
    url = site.add("/", FORM, headers={"Set-Cookie": "login=1"})
    async with browse(url, control, "--export-cookies", cookies) as child:
        await child.wait_for_stderr("session ready")
        descriptor = json.loads(control.read_bytes())
        kind, address = descriptor["transport"].values()
        assert (kind, address[:9], others_with_access(control)) == ("pipe", "\\\\.\\pipe\\", set())
        request = {"version": 1, "id": "1", "action": "tabs", "args": {}}
        answer = exchange(address, request | {"token": descriptor["token"]})
        assert answer["result"][0]["title"] == "Grüße"

        async with attach(control) as session:
            await session.fill("漢" * 20_000, label="Name")
            assert (await session.inspect()).controls[0].has_value
            async with anyio.create_task_group() as tasks:
                for _ in range(40):
                    tasks.start_soon(session.status)
            await session.goto(site.add("/long", "<p>" + "word " * 50_000))
            assert len((await session.inspect()).text) == 249_999
            control.write_text(json.dumps(descriptor | {"token": "x" * 43}), "utf-8")
            with pytest.raises(LiveSessionError, match="token"):
                await session.status()
            control.write_text(json.dumps(descriptor), "utf-8")

        done = await sketerm("browse-session", "inspect", "--control-file", control)
        assert len(done.json_lines[0]["text"]) == 249_999
        await child.process.stdin.send(b"\r\n")
        assert (await child.finished()).status == 0
    assert (control.exists(), others_with_access(cookies)) == (False, set())
    assert cookies.read_bytes().endswith(b"\tlogin\t1\n")


@pytest.mark.parametrize(
    ("address", "complaint"), [(r"\\.\pipe\gone", "is stale"), ("{}", "no local pipe")]
)
async def test_a_request_goes_only_to_a_pipe_that_is_served(tmp_path, address, complaint):
    (victim := tmp_path / "victim").touch()
    transport = {"kind": "pipe", "address": address.format(victim)}
    descriptor = {"version": 1, "pid": 4, "created_at": "2025-01-01", "token": "x" * 43}
    (control := tmp_path / "c.json").write_text(json.dumps(descriptor | {"transport": transport}))
    with pytest.raises(LiveSessionError, match=complaint):
        async with attach(control):
            pass
    assert victim.read_bytes() == b""


async def test_the_agent_command_starts_replaces_and_stops_a_session(site, tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", os.environ["LOCALAPPDATA"] + r"\ms-playwright")
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path))
    control = tmp_path / "sketerm-async/sessions/default.json"
    opening = ("agent", "open", site.add("/", FORM), "--allow-private", f"127.0.0.1:{site.port}")

    def members():
        return tree(json.loads(control.read_bytes())["pid"])

    try:
        assert "Grüße" in (await sketerm(*opening)).stdout
        first = members()
        first[0].kill()
        await eventually(lambda: not alive(first))
        # Its id has gone to a later process.
        stale = json.loads(control.read_bytes()) | {"pid": os.getpid(), "created_at": "2020-01-01"}
        control.write_text(json.dumps(stale), "utf-8")
        assert (await sketerm(*opening)).status == 0
        assert "漢字" in (await sketerm("agent", "fill", "漢字", "--name", "Name")).stdout
        assert (await sketerm("agent", "sessions")).stdout == f"default {site.url()}\n"
        assert others_with_access(control.parent) == set()
        second = members()
    finally:
        done = await sketerm("agent", "stop")
    assert (done.stdout, done.stderr, control.exists()) == ("Stopped session default.\n", "", False)
    await eventually(lambda: not alive(second))
